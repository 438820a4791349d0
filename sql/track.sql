-- Defining and removing metrics.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int, level int, banned boolean, name text, at timestamptz, tags int[]);
CREATE TABLE others (LIKE scores);
INSERT INTO scores VALUES (1, 10, 1), (2, 20, 1);
CREATE VIEW triggers AS SELECT count(*) AS triggers FROM pg_trigger WHERE tgfoid = 'approx_rank_trigger'::regproc;

-- Tracking scans nothing, and locks as CREATE TRIGGER does.
BEGIN;
SELECT pg_stat_get_xact_numscans('scores'::regclass) AS scans \gset
SELECT approx_rank_track('weekly', 'scores', 'id', 'points');
SELECT pg_stat_get_xact_numscans('scores'::regclass) - :scans AS scans;
SELECT mode FROM pg_locks
WHERE relation = 'scores'::regclass AND pid = pg_backend_pid() AND mode <> 'AccessShareLock';

-- Its own transaction can use the metric, and a rollback takes it away.
INSERT INTO scores VALUES (3, 30);
CALL check_ranks();
ROLLBACK;
SELECT approx_rank_count('weekly'); \echo :SQLSTATE
TABLE triggers;

-- Writes before and after tracking, in the same transaction, count once.
BEGIN;
INSERT INTO scores VALUES (3, 30);
SELECT approx_rank_track('weekly', 'scores', 'id', 'points');
INSERT INTO scores VALUES (4, 40);
COMMIT;
CALL check_ranks();

-- Tracking again does nothing, or is an error if anything differs.
SELECT approx_rank_track('weekly', 'scores', 'id', 'points', false, NULL, NULL, 1000, 300, false);
TABLE triggers;
SELECT approx_rank_track('weekly', 'scores', 'id', 'level'); \echo :SQLSTATE
SELECT arguments, outcome(format($$SELECT approx_rank_track('weekly', %s)$$, arguments)) FROM (VALUES
    ($$'others', 'id', 'points'$$), ($$'scores', 'level', 'points'$$),
    ($$'scores', 'id', 'points', ascending => true$$), ($$'scores', 'id', 'points', board_column => 'level'$$),
    ($$'scores', 'id', 'points', exclude_column => 'banned'$$), ($$'scores', 'id', 'points', top_size => 999$$),
    ($$'scores', 'id', 'points', low_max => NULL$$), ($$'scores', 'id', 'points', public_read => true$$)) a(arguments);

-- Names are case sensitive, and a near miss gets a hint.
SELECT approx_rank('Weekly', 1); \echo :SQLSTATE
SELECT approx_rank('weeky', 1); \echo :SQLSTATE
SELECT approx_rank('all time', 1); \echo :SQLSTATE
SELECT approx_rank_track('Weekly', 'others', 'id', 'points');
SELECT approx_rank_count('weekly'), approx_rank_count('Weekly');

-- Columns that are missing or of the wrong type.
SELECT approx_rank_track('m', 'scores', 'id', 'pionts'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'ID', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'tournament'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'points = 0'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'baned'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'name'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'tags', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'tags'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'level'); \echo :SQLSTATE
SELECT outcome($$SELECT approx_rank_track('m', 'scores', 'ctid', 'points')$$) AS system_column;

-- Renaming changes nothing.
ALTER TABLE scores RENAME TO results;
ALTER TABLE results RENAME points TO total;
ALTER TABLE results RENAME level TO points;
UPDATE results SET total = -total;
SELECT score_table, score_column FROM approx_rank_metrics WHERE metric = 'weekly';
SELECT approx_rank_track('weekly', 'results', 'id', 'total');
CALL check_ranks('weekly');

-- A metric can be made again around a change of its table, in one transaction.
BEGIN;
UPDATE results SET total = total + 1;
SELECT approx_rank_untrack('weekly');
ALTER TABLE results ALTER total TYPE float8 USING total / 4.0;
SELECT approx_rank_track('weekly', 'results', 'id', 'total');
UPDATE results SET total = total + 1;
CALL check_ranks('weekly');
COMMIT;
SELECT * FROM approx_rank_top('weekly');

-- An untrack that is rolled back loses no change.
BEGIN;
INSERT INTO results VALUES (5, 50);
SAVEPOINT a;
SELECT approx_rank_untrack('weekly');
INSERT INTO results VALUES (6, 60);
SELECT outcome($$SELECT approx_rank_count('weekly')$$);
ROLLBACK TO a;
COMMIT;
CALL check_ranks('weekly');

-- While a trigger is disabled reads fail.  Tracking again switches it on.
ALTER TABLE results DISABLE TRIGGER USER;
INSERT INTO results VALUES (7, 70);
SELECT approx_rank_count('weekly'); \echo :SQLSTATE
SELECT approx_rank_track('weekly', 'results', 'id', 'total');
SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'results'::regclass;
CALL check_ranks('weekly');
CALL check_faults();

-- Untracking says whether there was such a metric.
SELECT approx_rank_untrack('weekly'), approx_rank_untrack('weekly', missing_ok => true);
SELECT approx_rank_untrack('weekly'); \echo :SQLSTATE

-- A metric goes with its table.
DROP TABLE others;
SELECT count(*) AS metrics FROM approx_rank_metrics;
TABLE triggers;
