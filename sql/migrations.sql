-- A metric follows its columns through a migration, as an index does.
\i sql/include/helpers.sql

CREATE VIEW triggers AS
SELECT tgrelid::regclass::text COLLATE "C" AS relation, tgname, tgenabled FROM pg_trigger
WHERE tgfoid = 'approx_rank_trigger'::regproc ORDER BY 1, 2;
CREATE TABLE scores (id int, points int, league int, banned boolean, note text);
INSERT INTO scores SELECT i, floor(1e4 * noise(i)), i % 3, i % 50 = 0 FROM generate_series(1, 600) i;
SELECT approx_rank_track('all', 'scores', 'id', 'points', top_size => 20),
       approx_rank_track('leagues', 'scores', 'id', 'points', board_column => 'league', exclude_column => 'banned');
COMMENT ON TRIGGER approx_rank_all_definition ON scores IS 'kept';
CALL check_ranks();

-- Each kind of column can change its type, alone or among other subcommands.
ALTER TABLE scores ALTER points TYPE bigint;
UPDATE scores SET points = 5000000000 WHERE id = 7;
CALL check_ranks();
ALTER TABLE scores ALTER points TYPE float8 USING points / -4.0, ADD extra int,
                   ALTER id TYPE text USING 'p' || id, ALTER league TYPE date USING date '2030-01-01' + league;
UPDATE scores SET points = 0.5 WHERE id = 'p8';
CALL check_ranks();
SELECT * FROM approx_rank_top('leagues', 1, board => '2030-01-03');
SELECT obj_description(oid, 'pg_trigger') FROM pg_trigger WHERE tgname = 'approx_rank_all_definition';

-- A change that rewrites nothing can still change how scores compare.
ALTER TABLE scores ALTER points TYPE numeric(14, 2);
CALL check_ranks();
SELECT pg_relation_filenode('scores') AS before \gset
ALTER TABLE scores ALTER points TYPE numeric;
SELECT pg_relation_filenode('scores') = :before AS same_storage;
CALL check_ranks();

-- Among the transaction's own reads and writes, and rolled back.
BEGIN;
UPDATE scores SET points = 1 WHERE id = 'p9';
CALL check_ranks('all');
ALTER TABLE scores ALTER points TYPE bigint;
UPDATE scores SET points = 2 WHERE id = 'p10';
CALL check_ranks('all');
SAVEPOINT a;
ALTER TABLE scores ALTER points TYPE real USING -points;
CALL check_ranks('all');
ROLLBACK TO a;
COMMIT;
CALL check_ranks();

-- A type that cannot be ranked is refused whole.  So is a read of the half-changed table.
ALTER TABLE scores ALTER id TYPE varchar(20), ALTER points TYPE text; \echo :SQLSTATE
ALTER TABLE scores ALTER banned TYPE int USING banned::int; \echo :SQLSTATE
SELECT outcome('ALTER TABLE scores ALTER points TYPE smallint') AS overflow,
       outcome($$ALTER TABLE scores ALTER points TYPE float8 USING approx_rank('all', points)$$) AS read;
SELECT pg_typeof(id), pg_typeof(points) FROM scores LIMIT 1;
CALL check_ranks();

-- Only the owner gets as far as that, and only where writing is allowed.
CREATE ROLE regress_migrator;
SET ROLE regress_migrator;
SELECT outcome('ALTER TABLE scores ALTER points TYPE text') AS retype, outcome('ALTER TABLE scores DROP points') AS drop;
RESET ROLE;
BEGIN READ ONLY;
SELECT outcome('ALTER TABLE scores ALTER points TYPE numeric(18)');
ROLLBACK;
ALTER TABLE IF EXISTS nowhere ALTER points TYPE bigint;

-- A disabled metric stays disabled.
ALTER TABLE scores DISABLE TRIGGER USER;
ALTER TABLE scores ALTER points TYPE numeric(18);
SELECT DISTINCT tgenabled FROM triggers;
ALTER TABLE scores ALTER points TYPE bigint, ENABLE TRIGGER USER;
CALL check_ranks();

-- Dropping a column needs CASCADE, also once it was retyped, and takes just the metrics that use it.
ALTER TABLE scores DROP points; \echo :SQLSTATE
ALTER TABLE scores DROP note;
ALTER TABLE scores DROP league CASCADE, ALTER points TYPE float8;
TABLE triggers;
CALL check_ranks();
ALTER TABLE scores DROP points CASCADE;
SELECT (SELECT count(*) FROM triggers) AS triggers, (SELECT count(*) FROM approx_rank_metrics) AS metrics;

-- A partitioned table, with another metric on a partition that numbers its columns differently.
CREATE DOMAIN flag AS boolean;
ALTER DOMAIN flag OWNER TO regress_migrator;
CREATE TABLE weeks (id int, points int, week int, banned flag) PARTITION BY LIST (week);
CREATE TABLE week1 PARTITION OF weeks FOR VALUES IN (1);
CREATE TABLE week2 (banned flag, week int, points int, id int);
ALTER TABLE weeks ATTACH PARTITION week2 FOR VALUES IN (2);
INSERT INTO weeks SELECT i, floor(1e4 * noise(i)), 1 + i % 2, false FROM generate_series(1, 200) i;
SELECT approx_rank_track('weeks', 'weeks', 'id', 'points', board_column => 'week', exclude_column => 'banned'),
       approx_rank_track('week2', 'week2', 'id', 'points');
CALL check_ranks();
ALTER TABLE weeks ALTER points TYPE interval USING points * interval '1 ms';
INSERT INTO weeks VALUES (0, '1 hour', 2);
CALL check_ranks();
ALTER TABLE weeks ALTER id TYPE date USING current_date; \echo :SQLSTATE
SELECT outcome('ALTER TABLE week2 DROP points') AS inherited;

-- Dropping a type drops its columns' metrics, even for a role that does not own the table.
SET ROLE regress_migrator;
\set VERBOSITY terse
DROP DOMAIN flag CASCADE;
\set VERBOSITY default
RESET ROLE;
TABLE triggers;
ALTER TABLE weeks DROP points; \echo :SQLSTATE
CALL check_faults();
ALTER TABLE weeks DROP points CASCADE;
SELECT count(*) FROM triggers;
DROP ROLE regress_migrator;

-- A name that another table has: the hint leaves that metric alone.
CREATE SCHEMA tenant;
CREATE TABLE runs AS SELECT 1 AS id, 10 AS points;
CREATE TABLE tenant.runs AS SELECT 2 AS id, 20 AS points;
SELECT approx_rank_track('weekly', 'game.runs', 'id', 'points');
SELECT approx_rank_track('weekly', 'tenant.runs', 'id', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('tenant.weekly', 'tenant.runs', 'id', 'points');
SELECT a.id, b.id FROM approx_rank_top('weekly') a, approx_rank_top('tenant.weekly') b;
DROP SCHEMA tenant CASCADE;
