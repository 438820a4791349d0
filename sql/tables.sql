-- The kinds of table and column that can be tracked, and those that cannot.
\i sql/include/helpers.sql

-- Unlogged, and switched to logged.
CREATE UNLOGGED TABLE fast (id int, points int);
SELECT approx_rank_track('fast', 'fast', 'id', 'points', top_size => 10);
INSERT INTO fast SELECT i, 1e4 * noise(i) FROM generate_series(1, 300) i;
CALL check_ranks('fast');
ALTER TABLE fast SET LOGGED;
DELETE FROM fast WHERE id > 200;
CALL check_ranks('fast');

-- Stored generated columns follow the columns that they are made from.
CREATE TABLE matches (
    id int GENERATED ALWAYS AS IDENTITY, wins int, draws int,
    points int GENERATED ALWAYS AS (3 * wins + draws) STORED,
    league int GENERATED ALWAYS AS (wins / 10) STORED,
    idle boolean GENERATED ALWAYS AS (wins + draws = 0) STORED);
INSERT INTO matches (wins, draws) SELECT i % 30, i % 4 FROM generate_series(1, 120) i;
SELECT approx_rank_track('league', 'matches', 'id', 'points', board_column => 'league', exclude_column => 'idle');
CALL check_ranks('league');
UPDATE matches SET wins = wins + 5 WHERE id % 3 = 0;
CALL check_ranks('league');

-- A virtual one is not stored, so triggers cannot see it.
\if :has_virtual_columns
ALTER TABLE matches ADD played int GENERATED ALWAYS AS (wins + draws) VIRTUAL;
DO $$ BEGIN
    ASSERT outcome($call$SELECT approx_rank_track('v', 'matches', 'id', 'played')$call$) = '42804';
    ASSERT outcome($call$SELECT approx_rank_define('v',
        'SELECT id, rank() OVER (ORDER BY wins) FROM matches WHERE played > 0')$call$) = '0A000';
    ASSERT outcome($call$SELECT approx_rank_define('v',
        'SELECT id, rank() OVER (ORDER BY played) FROM matches')$call$) = '0A000';
END $$;
\endif

-- A column added with a default is not stored in the older rows.
CREATE TABLE grown (gone int, id int);
INSERT INTO grown SELECT i, i FROM generate_series(1, 10) i;
ALTER TABLE grown DROP gone, ADD points int DEFAULT 7, ADD team text DEFAULT 'red';
SELECT approx_rank_track('grown', 'grown', 'id', 'points', board_column => 'team');
CALL check_ranks('grown');
UPDATE grown SET points = points + id WHERE id < 4;
DELETE FROM grown WHERE id = 10;
CALL check_ranks('grown');

-- Relations whose rows the triggers would not see.
CREATE VIEW a_view AS TABLE fast;
CREATE MATERIALIZED VIEW a_snapshot AS TABLE fast;
CREATE TEMPORARY TABLE a_temporary (LIKE fast);
CREATE TABLE a_parent (LIKE fast);
CREATE TABLE a_child () INHERITS (a_parent);
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE a_foreign (id int, points int) SERVER nowhere;
CREATE INDEX an_index ON fast (id, points);
CREATE SEQUENCE a_sequence;
CREATE TYPE a_type AS (id int, points int);
SELECT approx_rank_track('m', 'a_view', 'id', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'a_temporary', 'id', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'a_parent', 'id', 'points'); \echo :SQLSTATE
SELECT relation, outcome(format($$SELECT approx_rank_track('m', %L, 'id', 'points')$$, relation))
FROM unnest('{a_snapshot,a_foreign,an_index,a_sequence,a_type}'::text[]) relation;
SELECT approx_rank_track('m', 'pg_class', 'relpages', 'reltuples'); \echo :SQLSTATE

-- An inheritance child is an ordinary table, also when written through its parent.
SELECT approx_rank_track('child', 'a_child', 'id', 'points');
INSERT INTO a_child VALUES (1, 1), (2, 2);
UPDATE a_parent SET points = -points;
CALL check_ranks('child');

-- A child or a foreign partition that is added later fails reads, and not writes, until it goes.
ALTER TABLE a_child INHERIT fast;
INSERT INTO fast VALUES (1000, 1000);
SELECT approx_rank_count('fast'); \echo :SQLSTATE
ALTER TABLE a_child NO INHERIT fast;
CALL check_ranks('fast');
CREATE TABLE sharded (id int, points int) PARTITION BY RANGE (id);
CREATE TABLE here PARTITION OF sharded DEFAULT;
SELECT approx_rank_track('sharded', 'sharded', 'id', 'points');
CREATE FOREIGN TABLE there PARTITION OF sharded FOR VALUES FROM (100) TO (200) SERVER nowhere;
INSERT INTO sharded VALUES (1, 1);
SELECT approx_rank_count('sharded'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'sharded', 'id', 'points'); \echo :SQLSTATE
DROP FOREIGN TABLE there, a_foreign;
CALL check_ranks('sharded');
DROP SERVER nowhere;
DROP FOREIGN DATA WRAPPER nowhere;
CALL check_faults();
