-- approx_rank_verify and approx_rank_rebuild.
\i sql/include/helpers.sql

CALL create_scores('scores', 3000);
ALTER TABLE scores ADD team int DEFAULT 1;
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'team', top_size => 10);

-- The errors that it reports are those of approx_rank against rank().
SELECT ok, entries, problem, max_error > 0 AS estimated,
       abs(mean_error - mean) < 1e-6 AS mean_agrees, abs(max_error - max) < 1e-6 AS max_agrees
FROM approx_rank_verify('m'),
     (SELECT avg(error) AS mean, max(error)
      FROM (SELECT 100.0 * abs(approx_rank('m', points, 1) - rank() OVER w) / rank() OVER w AS error
            FROM scores WINDOW w AS (ORDER BY points DESC)) e) s;

-- No false alarm from the caller's own writes, nor from a snapshot that is old.
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE scores SET points = points + 1 WHERE id <= 50;
SELECT ok, entries, problem FROM approx_rank_verify('m');
ROLLBACK;
BEGIN;
TRUNCATE scores;
SELECT * FROM approx_rank_verify('m');
ROLLBACK;

-- Write while the trigger function is swapped for one that does nothing.
-- Each such write is reported, and a rebuild repairs it.
CALL check_ranks();
\set verify_and_repair 'SELECT ok, problem FROM approx_rank_verify(''m''); SELECT FROM approx_rank_rebuild(''m'')'

SELECT FROM unseen('INSERT INTO scores VALUES (0, 2000000)');
CALL check_ranks();
:verify_and_repair;
SELECT ok, entries, problem FROM approx_rank_verify('m');

-- The count stays the same from here on: a score in the middle, by one point.
SELECT FROM unseen('UPDATE scores SET points = points + 1
                    WHERE id = (SELECT id FROM scores ORDER BY points DESC, id OFFSET 1000 LIMIT 1)');
:verify_and_repair;

-- The leader's id.
SELECT FROM unseen('UPDATE scores SET id = -1 WHERE id = 0');
:verify_and_repair;

-- A board that only the table has, and then one that only memory has.
SELECT FROM unseen('INSERT INTO scores VALUES (-2, 5, 2)');
:verify_and_repair;
SELECT FROM unseen('DELETE FROM scores WHERE team = 2');
:verify_and_repair;

SELECT ok, entries, problem FROM approx_rank_verify('m');
CALL check_ranks();

-- Each of the five was counted as a fault, once.
CALL check_faults();

-- A rebuild by a writer neither publishes its rows early nor counts them twice.
BEGIN;
INSERT INTO scores VALUES (-3, 3000000);
SELECT approx_rank_rebuild('m');
CALL check_ranks();
ROLLBACK;
CALL check_ranks();
BEGIN;
INSERT INTO scores VALUES (-3, 3000000);
SELECT approx_rank_rebuild('m');
COMMIT;
CALL check_ranks();
