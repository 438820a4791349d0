-- Ranks can be read wherever SQL takes a STABLE function.
\i sql/include/helpers.sql

CREATE TABLE scores (id int PRIMARY KEY, points int, rank_on_arrival bigint);
INSERT INTO scores SELECT i, i * 10 FROM generate_series(1, 5) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points', public_read => true);

-- A view, a materialized view and COPY.
CREATE VIEW ranked AS SELECT id, approx_rank('m', points) AS rank FROM scores;
CREATE MATERIALIZED VIEW podium AS SELECT * FROM approx_rank_top('m', 2);
INSERT INTO scores VALUES (6, 60);
REFRESH MATERIALIZED VIEW podium;
TABLE podium;
COPY (SELECT * FROM ranked WHERE rank <= 2 ORDER BY rank) TO stdout;

-- An index condition, which the planner evaluates too, and partition pruning.
SET enable_seqscan = off;
SELECT id FROM scores WHERE id = approx_rank('m', 50);
RESET enable_seqscan;
CREATE TABLE prizes (rank bigint, prize text) PARTITION BY LIST (rank);
CREATE TABLE first_prize PARTITION OF prizes FOR VALUES IN (1);
CREATE TABLE other_prizes PARTITION OF prizes DEFAULT;
INSERT INTO prizes VALUES (1, 'cup'), (2, 'medal');
SELECT prize FROM prizes WHERE rank = approx_rank('m', 50);

-- A default, a constraint and a procedure's argument.
CREATE TABLE visits (players bigint DEFAULT approx_rank_count('m'), points int CHECK (approx_rank('m', points) <= 2));
INSERT INTO visits (points) VALUES (50) RETURNING players;
SELECT outcome('INSERT INTO visits (points) VALUES (40)');
CREATE PROCEDURE say(n bigint) LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', n; END $$;
CALL say(approx_rank('m', 10));

-- A policy on the ranked table itself.
CREATE ROLE regress_fan;
GRANT SELECT ON scores TO regress_fan;
ALTER TABLE scores ENABLE ROW LEVEL SECURITY;
CREATE POLICY leaders ON scores USING (approx_rank('m', points) <= 2);
SET ROLE regress_fan;
SELECT id FROM scores ORDER BY id;
RESET ROLE;
DROP OWNED BY regress_fan;
DROP ROLE regress_fan;

-- The table's own triggers: before a row, after it, and at commit.
CREATE FUNCTION note_rank() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.rank_on_arrival := approx_rank('m', NEW.points);
    RAISE NOTICE '%: rank % of %', TG_NAME, NEW.rank_on_arrival, approx_rank_count('m');
    RETURN NEW;
END $$;
CREATE TRIGGER before_row BEFORE INSERT ON scores FOR EACH ROW EXECUTE FUNCTION note_rank();
CREATE TRIGGER z_after_row AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION note_rank();
CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON scores INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION note_rank();
BEGIN;
INSERT INTO scores VALUES (7, 55) RETURNING rank_on_arrival;
UPDATE scores SET points = 70 WHERE id = 1;
COMMIT;
SELECT outcome(format('DROP TRIGGER %I ON scores', name)) FROM unnest('{before_row,z_after_row,at_commit}'::text[]) name;

-- A loop over the list that commits its own changes to the board.
DO $$
DECLARE
    entry record;
BEGIN
    FOR entry IN SELECT *, approx_rank_count('m') AS entries FROM approx_rank_top('m', 3) LOOP
        DELETE FROM scores WHERE id = entry.id::int;
        COMMIT;
        RAISE NOTICE '% of %, and % left', entry.rank, entry.entries, approx_rank_count('m');
    END LOOP;
END $$;

-- One expression with another metric, board and score in each round.
CREATE TABLE teams AS SELECT i AS id, i AS points, chr(97 + i % 3) AS team FROM generate_series(1, 8) i;
SELECT approx_rank_track('up', 'teams', 'id', 'points', board_column => 'team'),
       approx_rank_track('dn', 'teams', 'id', 'points', true, 'team');
CREATE FUNCTION rounds() RETURNS SETOF text LANGUAGE plpgsql STABLE AS $$
DECLARE
    metric text;
    team text;
BEGIN
    FOREACH metric IN ARRAY '{up,dn}'::text[] LOOP
        FOREACH team IN ARRAY '{a,b,c}'::text[] LOOP
            RETURN NEXT concat_ws(' ', metric, team, approx_rank(metric, 5, team));
        END LOOP;
    END LOOP;
END $$;
SELECT * FROM rounds();

-- A cursor outlives the metric, and the table, that it has read.
BEGIN;
DECLARE c CURSOR FOR SELECT i, approx_rank('up', 0, 'a') FROM generate_series(1, 2) i;
FETCH c;
DROP TABLE teams;
FETCH c;
ROLLBACK;

-- A table cannot be scanned for a board while it is being rewritten.
CREATE TABLE laps AS SELECT i AS id, i AS took, 0 AS place FROM generate_series(1, 3) i;
BEGIN;
SELECT approx_rank_track('laps', 'laps', 'id', 'took');
ALTER TABLE laps ALTER place TYPE bigint USING approx_rank('laps', took); \echo :SQLSTATE
ROLLBACK;

-- Under a parallel plan, on a board that is not built yet and with writes of its own.
CALL create_scores('many', 900);
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE VIEW agreement AS
SELECT count(*) FILTER (WHERE approx_rank('many', points) = rank) AS agree
FROM (SELECT points, rank() OVER (ORDER BY points DESC) FROM many) r;
BEGIN;
SELECT approx_rank_track('many', 'many', 'id', 'points');
TABLE agreement;
COMMIT;
BEGIN;
DELETE FROM many WHERE id > 800;
TABLE agreement;
SELECT count(*) FROM many WHERE id <= 3 AND EXISTS (SELECT FROM approx_rank_around('many', id));
COMMIT;
CALL check_ranks();
CALL check_faults();
