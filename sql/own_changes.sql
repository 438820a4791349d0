-- Reads in the middle of a transaction's own writes, triggers and rewrites.
\i sql/include/helpers.sql

-- A cursor from before a rewrite does not spoil the statements after it.
CREATE TABLE rewritten AS SELECT i AS id, i AS points, 0 AS note FROM generate_series(1, 400) i;
SELECT approx_rank_track('rewritten', 'rewritten', 'id', 'points', top_size => 10, low_max => 400);
BEGIN;
DECLARE earlier CURSOR FOR SELECT approx_rank('rewritten', 50), approx_rank_place('rewritten', 50);
ALTER TABLE rewritten ALTER note TYPE bigint;
FETCH earlier;
CLOSE earlier;
SELECT approx_rank_count('rewritten'), approx_rank('rewritten', 50), approx_rank_place('rewritten', 50);
CALL check_ranks('rewritten');
ROLLBACK;

-- A row trigger deletes the statement's new rows before ours has fired for them.
-- Its reads must never lack one of the 5,000 older entries.
CREATE TABLE scores (id int, points int) PARTITION BY RANGE (id);
CREATE TABLE all_scores PARTITION OF scores DEFAULT;
INSERT INTO scores SELECT i, i * 10 FROM generate_series(1, 5000) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points'),
       approx_rank_track('m exact', 'scores', 'id', 'points', exact => true);
CALL check_ranks('m%');
CREATE FUNCTION reject() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM scores WHERE id > 9000;
    IF FOUND THEN
        RAISE NOTICE '% entries, rank %, place %; exact: % entries, place %',
            approx_rank_count('m'), approx_rank('m', 100), approx_rank_place('m', 10),
            approx_rank_count('m exact'), approx_rank_place('m exact', 10);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER anticheat AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION reject();
INSERT INTO scores SELECT 9000 + i, 5005 + i * 100 FROM generate_series(1, 300) i;
DROP TRIGGER anticheat ON scores;
CREATE TRIGGER zealous AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION reject();
INSERT INTO scores SELECT 9000 + i, 5005 + i * 100 FROM generate_series(1, 300) i;
DROP TRIGGER zealous ON scores;

-- The same when it changes them twice, and once more in a block that is rolled back.
CREATE FUNCTION demote() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE scores SET points = points + 1 WHERE id > 9000 AND points > 0;
    UPDATE scores SET points = -points WHERE id > 9000 AND points > 0;
    IF FOUND THEN
        BEGIN
            DELETE FROM scores WHERE id > 9000;
            RAISE division_by_zero;
        EXCEPTION WHEN division_by_zero THEN
            RAISE NOTICE 'rank %, exact %', approx_rank('m', 100), approx_rank('m exact', 100);
        END;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER anticheat AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION demote();
INSERT INTO scores SELECT 9000 + i, 5005 + i * 100 FROM generate_series(1, 30) i;
DROP TRIGGER anticheat ON scores;
CALL check_ranks('m%');

-- A row trigger that fires after ours finds its own row's place, whatever rows are still to come.
CREATE FUNCTION say_place() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'player %: place %, exact %', NEW.id,
        approx_rank_place('m', NEW.id), approx_rank_place('m exact', NEW.id);
    RETURN NULL;
END $$;
CREATE TRIGGER tell AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION say_place();
INSERT INTO scores VALUES (6001, 60000), (6002, 25005), (6003, 105);
DROP TRIGGER tell ON scores;

-- A statement trigger sees all of its own command's rows, and those of a WITH query that has run.
-- The triggers of one that nothing reads fire later, so its rows are not counted yet.
CREATE FUNCTION say_count() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% on %: % entries, % rows', TG_OP, TG_TABLE_NAME,
        approx_rank_count('m'), (SELECT count(*) FROM scores);
    RETURN NULL;
END $$;
CREATE TRIGGER after_all AFTER UPDATE OR DELETE ON scores FOR EACH STATEMENT EXECUTE FUNCTION say_count();
WITH added AS (INSERT INTO scores VALUES (7001, 1), (7002, 1)) UPDATE scores SET points = points + 1 WHERE id = 9;
WITH added AS (INSERT INTO scores VALUES (7003, 1), (7004, 1) RETURNING id)
UPDATE scores SET points = points + (SELECT count(*) FROM added) WHERE id = 9;
CREATE TABLE players (id int PRIMARY KEY);
INSERT INTO players SELECT id FROM scores;
ALTER TABLE scores ADD FOREIGN KEY (id) REFERENCES players ON DELETE CASCADE;
DELETE FROM players WHERE id <= 3;
CALL check_ranks('m%');

-- One metric's log nearly fills the transaction's 16 MB.  When a smaller one needs the room,
-- the larger goes, and only its metric is rebuilt.
CREATE TABLE wide (id text, points int);
SELECT approx_rank_track('wide', 'wide', 'id', 'points', top_size => 1);
SELECT approx_rank_count('wide'), approx_rank_count('rewritten');
CREATE TABLE builds_before AS SELECT metric, builds FROM approx_rank_metrics;
BEGIN;
INSERT INTO wide SELECT lpad(i::text, 1000), i FROM generate_series(1, 16100) i;
SELECT scans FROM reads_of($$SELECT approx_rank_count('wide')$$);
DO $$ BEGIN FOR i IN 1..24 LOOP UPDATE rewritten SET points = points + 1; END LOOP; END $$;
SELECT scans FROM reads_of($$SELECT approx_rank_count('rewritten')$$);
COMMIT;
SELECT approx_rank_count('wide'), approx_rank('rewritten', 400);
SELECT metric, m.builds > b.builds AS rebuilt
FROM approx_rank_metrics m JOIN builds_before b USING (metric)
WHERE metric IN ('wide', 'rewritten') ORDER BY metric;
CALL check_faults();
