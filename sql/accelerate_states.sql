-- approx_rank.accelerate in every state of a session: rights, own writes, cursors, cached plans and a wrong board.
\i sql/include/helpers.sql
\i sql/include/accelerate.sql

CREATE TABLE players (id int PRIMARY KEY, secret text, points int NOT NULL);
INSERT INTO players SELECT i, 's' || i, i * 3 FROM generate_series(1, 2000) i;
CREATE INDEX ON players (points);
ANALYZE players;
SELECT approx_rank_track('points', 'players', 'id', 'points', top_size => 10, low_max => 5);
CALL build();
CREATE FUNCTION three(source text DEFAULT 'players') RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(fate(format(q, source)), ', ') FROM unnest(ARRAY[
        'SELECT count(*) FROM %s WHERE points > 2000',
        'SELECT id FROM %s ORDER BY points DESC, id LIMIT 5 OFFSET 900',
        'SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM %s) r WHERE id = 700']) q
$$;
SELECT three();

-- A query needs its own rights, and no others.
CREATE ROLE regress_reader;
CREATE VIEW open_view AS SELECT id, points FROM players;
CREATE VIEW barrier WITH (security_barrier) AS SELECT id, points FROM players;
GRANT SELECT ON open_view, barrier TO regress_reader;
SET ROLE regress_reader;
SELECT three(), three('open_view') AS by_view, three('barrier') AS by_barrier;
RESET ROLE;
GRANT SELECT (id) ON players TO regress_reader;
SET ROLE regress_reader;
SELECT three(), fate('SELECT count(*) FROM players') AS total;
RESET ROLE;

-- EXPLAIN ANALYZE would show how many rows have no score.
BEGIN;
ALTER TABLE players ALTER points DROP NOT NULL;
SET ROLE regress_reader;
SELECT fate('SELECT count(*) FROM players') AS total;
ROLLBACK;
GRANT SELECT (points) ON players TO regress_reader;
BEGIN;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
REVOKE ALL ON SCHEMA public FROM PUBLIC;
SET ROLE regress_reader;
SELECT three(), fate('SELECT secret FROM players ORDER BY points DESC LIMIT 5 OFFSET 900') AS secret;
ROLLBACK;

-- Row-level security, also where it begins to apply to a prepared statement
ALTER TABLE players ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON players USING (id % 2 = 0);
SET approx_rank.accelerate = on;
PREPARE above(int) AS SELECT count(*) FROM players WHERE points > $1;
SET plan_cache_mode = force_generic_plan;
EXECUTE above(3000);
SET ROLE regress_reader;
EXECUTE above(3000);
RESET ROLE;
RESET approx_rank.accelerate;
SELECT three() AS as_owner;
SET ROLE regress_reader;
SELECT three();
RESET ROLE;
ALTER TABLE players DISABLE ROW LEVEL SECURITY;

-- A cursor outlives an index that only the board's count was using.
CALL build();
BEGIN;
SET LOCAL approx_rank.accelerate = on;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
DECLARE counts CURSOR FOR SELECT (SELECT count(*) FROM players WHERE points > x) FROM unnest(ARRAY[3000, 3003]) x;
FETCH counts;
DROP INDEX players_points_idx;
FETCH counts;
ROLLBACK;

-- Isolation levels
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT three();
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT three();
COMMIT;

-- The transaction's own writes count, and its rolled back ones do not.
BEGIN;
UPDATE players SET points = points + 3000 WHERE id % 50 = 0;
SELECT three();
SAVEPOINT s;
DELETE FROM players WHERE id BETWEEN 1000 AND 1040;
SELECT three();
ROLLBACK TO s;
SELECT three();
TRUNCATE players;
INSERT INTO players SELECT i, NULL, i FROM generate_series(1, 1000) i;
SELECT three();
ROLLBACK;

-- Inside a write, the log lags the rows.
CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %: %', TG_WHEN, NEW.id, three();
    RETURN NEW;
END $$;
BEGIN;
CREATE TRIGGER a_before BEFORE INSERT ON players FOR EACH ROW EXECUTE FUNCTION say();
CREATE TRIGGER a_after AFTER INSERT ON players FOR EACH ROW EXECUTE FUNCTION say();
INSERT INTO players VALUES (3001, NULL, 5000), (3002, NULL, 5001);
SELECT three();
ROLLBACK;
BEGIN;
CREATE TABLE events (id int);
CREATE TRIGGER other AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION say();
UPDATE players SET points = 9000 WHERE id = 1;
INSERT INTO events VALUES (1);
ROLLBACK;

-- A statement does not see its own changes, nor a cursor later ones.
SET approx_rank.accelerate = on;
SELECT served AS before FROM counters() \gset
BEGIN;
UPDATE players a SET points = 9000 + id WHERE id <= 3
RETURNING id, (SELECT count(*) FROM players b WHERE b.points > 3 * a.id);
DECLARE ranks SCROLL CURSOR FOR SELECT x, (SELECT count(*) FROM players WHERE points > x) FROM generate_series(3000, 3009, 3) x;
DECLARE unread CURSOR WITH HOLD FOR SELECT count(*) FROM players WHERE points > 3000;
FETCH 2 FROM ranks;
DELETE FROM players WHERE id > 1990;
FETCH 2 FROM ranks;
FETCH BACKWARD 2 FROM ranks;
COMMIT;
FETCH unread;
CLOSE unread;
SELECT served - :before AS served FROM counters();

-- A cursor over a page can still be updated, and read backwards.
BEGIN;
DECLARE page CURSOR FOR SELECT id FROM players ORDER BY points DESC LIMIT 5 OFFSET 103;
FETCH 2 FROM page;
FETCH BACKWARD 1 FROM page;
DELETE FROM players WHERE CURRENT OF page RETURNING id;
ROLLBACK;

-- An error in the middle of a served query leaves nothing behind.
SELECT outcome('SELECT 1 / (SELECT count(*) FROM players WHERE points > x) FROM generate_series(8000, 9900, 100) x');
RESET approx_rank.accelerate;

-- "check" finds a board that missed a write, and still gives the right rows.
SELECT faults AS faults_before FROM approx_rank_info \gset
SELECT unseen('DELETE FROM players WHERE id = 1980');
SELECT fate('SELECT count(*) FROM players WHERE points > 2000') AS unchecked;
SELECT fate('SELECT count(*) FROM players WHERE points > 2000', 'check');
SELECT three();
CALL build();
SELECT unseen('DELETE FROM players WHERE id = 1981');
SELECT fate('SELECT id FROM players ORDER BY points DESC LIMIT 5 OFFSET 900', 'check');
CALL build();
SELECT unseen('DELETE FROM players WHERE id = 1982');
SELECT fate('SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM players) r WHERE id = 700', 'check');
CALL build();
SELECT three(), faults - :faults_before AS faults FROM approx_rank_info;

-- A cached plan follows the setting, and outlives the metric.  1,000 rows are above 2,970.
CREATE FUNCTION prepared() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before numeric := (counters()).served;
    result bigint;
BEGIN
    EXECUTE 'EXECUTE above(2970)' INTO result;
    RETURN format('%s rows, served %s', result, (counters()).served - before);
END $$;
SELECT prepared();
SET approx_rank.accelerate = on;
SELECT prepared();
SET approx_rank.accelerate = off;
SELECT prepared();
SET approx_rank.accelerate = on;
BEGIN;
ALTER TABLE players DISABLE TRIGGER USER;
DELETE FROM players WHERE id = 1500;
SELECT prepared();
ROLLBACK;
BEGIN;
CREATE TABLE heirs () INHERITS (players);
INSERT INTO heirs VALUES (0, NULL, 4000);
SELECT prepared();
ROLLBACK;
CALL build();
SELECT prepared();
SELECT approx_rank_untrack('points');
SELECT prepared();
SELECT approx_rank_track('points', 'players', 'id', 'points', exact => true);
CALL build();
SELECT prepared();

-- An exact board counts with no index.
DROP INDEX players_points_idx;
SELECT prepared(), three();
SET client_min_messages = warning;
DROP EXTENSION approx_rank CASCADE;
EXECUTE above(2970);

-- Another trigger's argument is no metric's name.
CREATE TRIGGER other BEFORE UPDATE ON players FOR EACH ROW EXECUTE FUNCTION say('points');
EXECUTE above(2970);

DROP OWNED BY regress_reader;
DROP ROLE regress_reader;
