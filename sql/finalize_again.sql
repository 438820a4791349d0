-- approx_rank_finalize on a result table that exists: replace and append.
\i sql/include/helpers.sql

CREATE ROLE regress_keeper;
CREATE ROLE regress_guest;
CREATE TABLE scores (id int, points int, event int);
INSERT INTO scores VALUES (1, 10, 1), (2, 20, 1), (3, 30, 2);
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'event'),
       approx_rank_track('overall', 'scores', 'id', 'points');
CREATE FUNCTION layout(result regclass, OUT columns text, OUT indexes text) LANGUAGE sql AS $$
    SELECT (SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = result AND attnum > 0 AND NOT attisdropped),
           (SELECT string_agg(columns, ', ' ORDER BY columns COLLATE "C")
            FROM pg_index, substring(pg_get_indexdef(indexrelid) FROM 'USING (.*)') columns WHERE indrelid = result)
$$;

-- replace keeps the owner, grants, policies, views and added columns.  The owner cannot read the scores.
SELECT approx_rank_finalize('m', 'results');
ALTER TABLE results OWNER TO regress_keeper, ADD paid boolean DEFAULT false,
    ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
GRANT SELECT, INSERT, DELETE ON results TO regress_guest;
CREATE POLICY winners ON results FOR SELECT USING (place = 1);
CREATE VIEW everyone AS SELECT board, id, place, paid FROM results ORDER BY board, place;
UPDATE scores SET points = 25 WHERE id = 1;
SELECT approx_rank_finalize('m', 'results', replace => true);
TABLE everyone;
SELECT relowner::regrole FROM pg_class WHERE oid = 'results'::regclass;
GRANT SELECT ON scores TO regress_guest;
SET ROLE regress_guest;
SELECT id FROM results ORDER BY id;

-- Only the owner may replace or append.
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', replace => true)$$) AS replace,
       outcome($$SELECT approx_rank_finalize('m', 'results', append => true)$$) AS append;
RESET ROLE;

-- A mistyped board changes nothing.
SELECT approx_rank_finalize('m', 'results', board => 999, replace => true),
       approx_rank_finalize('m', 'results', board => 10000000000, append => true);
SELECT count(*) FROM everyone;

-- The table's triggers fire, as its owner.  A deferred one would run as the caller, so it is refused.
CREATE FUNCTION who() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE NOTICE '% as %', TG_OP, current_user; RETURN NULL; END $$;
CREATE TRIGGER who AFTER INSERT OR DELETE ON results EXECUTE FUNCTION who();
SELECT approx_rank_finalize('m', 'results', replace => true);
DROP TRIGGER who ON results;
CREATE CONSTRAINT TRIGGER who AFTER INSERT ON results INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION who();
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', replace => true)$$);
GRANT SELECT ON scores TO regress_keeper;
SET ROLE regress_keeper;
SELECT approx_rank_finalize('m', 'results', board => 2, append => true);
RESET ROLE;
DROP TRIGGER who ON results;

-- Where the columns no longer fit, a view or policy on them is in the way, and nothing changes.
SELECT outcome($$SELECT approx_rank_finalize('overall', 'results', replace => true)$$);
SELECT count(*) FROM everyone;

-- Only the columns that differ are altered.
CREATE VIEW wide AS SELECT id, points::bigint, event FROM scores;
SELECT approx_rank_finalize('m', 'results', from_table => 'wide', replace => true);
SELECT * FROM layout('results');

-- With other names all are made anew, and the table is still closed to guests.
DROP VIEW everyone;
DROP POLICY winners ON results;
SELECT approx_rank_finalize('overall', 'results', replace => true);
SELECT *, obj_description('results'::regclass) FROM layout('results');
SET ROLE regress_guest;
SELECT count(*) FROM results;
RESET ROLE;

-- append makes the table, replaces the boards that it finalizes, and keeps the others.
SELECT approx_rank_finalize('m', 'archive', board => 1, append => true);
UPDATE scores SET points = points + 100;
SELECT approx_rank_finalize('m', 'archive', board => 2, append => true);
SELECT * FROM archive ORDER BY board, place;
DELETE FROM scores WHERE id IN (1, 3);
INSERT INTO scores VALUES (4, 40, 3);
SELECT approx_rank_finalize('m', 'archive', append => true);
SELECT * FROM archive ORDER BY board, place;

-- A metric without boards has one.
SELECT approx_rank_finalize('overall', 'results', append => true);
SELECT * FROM results ORDER BY place;

-- append alters no column, and writes to no other table.
SELECT approx_rank_finalize('overall', 'archive', append => true); \echo :SQLSTATE
SELECT outcome(format('SELECT approx_rank_finalize(%s)', arguments)), arguments FROM unnest(ARRAY[
    $$'m', 'archive', from_table => 'wide', append => true$$, $$'m', 'wide', append => true$$,
    $$'m', 'archive', append => true, replace => true$$, $$'m', 'archive', append => NULL$$,
    $$'m', 'other', wait => NULL$$]) arguments;

-- Both work in a publication, though the table has no key.
SET client_min_messages = error;
CREATE PUBLICATION regress_archive FOR TABLE archive;
RESET client_min_messages;
SELECT approx_rank_finalize('m', 'archive', append => true);
DROP PUBLICATION regress_archive;

-- Without a board, replace empties the table if there is no entry.
DELETE FROM scores;
SELECT approx_rank_finalize('m', 'archive', replace => true);
SELECT count(*) FROM archive;

-- Texts too long for a B-tree can come later.
CREATE TABLE texts (id text, points int, team text COLLATE "C");
INSERT INTO texts VALUES ('a', 1, 'red');
SELECT approx_rank_track('texts', 'texts', 'id', 'points', board_column => 'team');
SELECT approx_rank_finalize('texts', 'teams');
INSERT INTO texts SELECT long, 2, long FROM (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 300) i) l(long);
SELECT approx_rank_finalize('texts', 'teams', append => true);
SELECT indexes, (SELECT count(*) FROM teams) FROM layout('teams');

-- A board whose type is a domain over an enum
CREATE TYPE colour AS ENUM ('red', 'blue');
CREATE DOMAIN side AS colour;
CREATE TABLE sides AS SELECT 1 AS id, 1 AS points, unnest('{red,blue}'::side[]) AS side;
SELECT approx_rank_track('sides', 'sides', 'id', 'points', board_column => 'side');
SELECT approx_rank_finalize('sides', 'by_side'), approx_rank_finalize('sides', 'by_side', board => 'red', append => true);
SELECT count(*) FROM by_side;

-- wait needs a snapshot that can move.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT approx_rank_finalize('texts', 'other', wait => true); \echo :SQLSTATE
ROLLBACK;

DROP OWNED BY regress_keeper, regress_guest;
DROP ROLE regress_keeper, regress_guest;
