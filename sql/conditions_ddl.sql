-- A metric with a condition, through migrations and with partial indexes.
\i sql/include/helpers.sql
\i sql/include/defined.sql
\pset format unaligned
\pset tuples_only on

CREATE TABLE scores (id int PRIMARY KEY, points int, level int, status varchar(10), at timestamp) PARTITION BY RANGE (id);
CREATE TABLE low (at timestamp, status varchar(10), level int, points int, id int NOT NULL);
ALTER TABLE scores ATTACH PARTITION low FOR VALUES FROM (0) TO (50);
CREATE TABLE high PARTITION OF scores FOR VALUES FROM (50) TO (200);
INSERT INTO scores SELECT i, i % 17, i % 4, (ARRAY['new', 'active', 'banned'])[i % 3 + 1],
                          timestamp '2030-01-01' + i * interval '1 hour' FROM generate_series(1, 100) i;
SET timezone = 'Asia/Tokyo';
SELECT approx_rank_define('m', ranking('scores', $$level > 0.5 AND status IN ('new', 'active') AND at > '2030-01-01 10:00'$$), '{"top_size": 3}');
CREATE VIEW state AS SELECT substring(d FROM 'points IS NOT NULL AND (.*)\n'), approx_rank_count('m'), compare('m', d)
FROM approx_rank_definition('m') d;
TABLE state;

-- Renames and new types keep the metric, and its entries.
ALTER TABLE scores RENAME level TO stage;
ALTER TABLE scores ALTER stage TYPE float8, ALTER points TYPE bigint;
TABLE state;
ALTER TABLE scores ALTER stage TYPE numeric(5,2);
TABLE state;
CREATE TYPE status AS ENUM ('new', 'active', 'banned');
ALTER TABLE scores ALTER status TYPE status USING status::status, ALTER at TYPE timestamptz;
ALTER TYPE status RENAME VALUE 'new' TO 'fresh';
TABLE state;
ALTER TABLE scores ALTER status TYPE text COLLATE "C";
DROP TYPE status;
TABLE state;

-- New values count, and so do later writes.
ALTER TABLE scores ALTER stage TYPE int USING stage - 1;
UPDATE scores SET stage = 1 WHERE id IN (12, 60);
TABLE state;

-- A type that does not suit the condition is refused before the table is rewritten.
ALTER TABLE scores ALTER stage TYPE jsonb USING to_jsonb(1 / 0); \echo :SQLSTATE
SELECT outcome('ALTER TABLE scores ALTER status TYPE int USING 0'), outcome('ALTER TABLE scores ALTER at TYPE date');

-- The trigger that holds the definition stays disabled, also on new partitions.
ALTER TABLE scores DISABLE TRIGGER ALL;
ALTER TABLE scores ENABLE TRIGGER ALL;
ALTER TABLE low ENABLE TRIGGER ALL;
CREATE TABLE extra (status text COLLATE "C", id int NOT NULL, points bigint, stage int, at timestamptz);
INSERT INTO extra VALUES ('active', 200, 1, 1, '2031-01-01'), ('banned', 201, 1, 1, '2031-01-01');
ALTER TABLE scores ATTACH PARTITION extra DEFAULT;
SELECT DISTINCT tgname, tgenabled FROM pg_trigger WHERE tgname LIKE 'approx\_rank\_m\_%' ORDER BY 1;
TABLE state;
ALTER TABLE scores DETACH PARTITION extra;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'extra'::regclass;
TABLE state;

-- Another relation needs the condition's columns too.
CREATE VIEW narrow AS SELECT id, points FROM scores;
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', from_table => 'narrow')$$);
SELECT approx_rank_finalize('m', 'results', from_table => 'low'),
       (SELECT count(*) FROM approx_rank_page('m') WHERE id::int < 50);

ALTER TABLE scores DROP stage; \echo :SQLSTATE
SET client_min_messages = warning;
ALTER TABLE scores DROP stage CASCADE;
RESET client_min_messages;
SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'approx\_rank\_m\_%';

-- TRUNCATE is noticed without a trigger for it, even if one of the user's reads the board first.
CREATE TABLE season (id int PRIMARY KEY, points int);
INSERT INTO season VALUES (1, 10), (2, 0);
SELECT approx_rank_define('season', ranking('season', 'points > 0'));
CREATE FUNCTION say_count() RETURNS trigger LANGUAGE plpgsql AS
$$BEGIN RAISE NOTICE '%: %', TG_WHEN, approx_rank_count('season'); RETURN NULL; END$$;
CREATE TRIGGER a BEFORE TRUNCATE ON season EXECUTE FUNCTION say_count();
CREATE TRIGGER b AFTER TRUNCATE ON season EXECUTE FUNCTION say_count();
BEGIN;
TRUNCATE season;
SELECT approx_rank_count('season');
INSERT INTO season VALUES (3, 5);
TRUNCATE season;
SELECT approx_rank_count('season');
COMMIT;
SELECT approx_rank_count('season');

-- A partial index serves if the condition implies its predicate.
CREATE TABLE players (id int PRIMARY KEY, points int, level numeric, code varchar(3), deleted_at date) WITH (autovacuum_enabled = off);
INSERT INTO players SELECT i, floor(1000 * noise(i)), i % 5, i % 3, CASE WHEN i % 7 = 0 THEN date '2030-01-01' END
FROM generate_series(1, 2000) i;
SELECT ranking('players', $$deleted_at IS NULL AND level >= 2 AND code IN ('0', '1')$$) AS query \gset
SELECT approx_rank_define('p', :'query', '{"top_size": 3}');
CREATE FUNCTION try_index(predicate text, query text, OUT used boolean, OUT answers text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE INDEX partial ON players (points DESC, id) WHERE ' || predicate;
    answers := compare('p', query);
    used := pg_stat_get_xact_numscans('partial'::regclass) > 0;
    DROP INDEX partial;
END $$;
SELECT predicate, t.* FROM unnest(ARRAY[
    $$code IN ('0', '1') AND level >= 2 AND deleted_at IS NULL$$, 'deleted_at IS NULL', 'level > 1 AND points IS NOT NULL',
    $$code <> '2' OR level = 0$$, 'level > 2', 'deleted_at IS NULL AND points > 0', 'abs(level) >= 2']) predicate,
    try_index(predicate, :'query') t;
CALL check_faults();
