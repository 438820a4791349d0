-- A transaction that changes too many rows to list leaves a rebuild instead.
\i sql/include/helpers.sql

CALL create_scores('scores', 100);
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 10);
CALL check_ranks();
\set load 'INSERT INTO scores SELECT i, 1e6 * noise(i) FROM generate_series(101, 12100) i'

-- Rolled back to a savepoint, which must not lose the change before it.
BEGIN;
INSERT INTO scores VALUES (0, 2000000);
SAVEPOINT before_load;
:load;
SELECT approx_rank_count('m');
ROLLBACK TO before_load;
CALL check_ranks();
COMMIT;
CALL check_ranks();

-- Rolled back whole.
BEGIN;
:load;
SELECT approx_rank_count('m');
ROLLBACK;
CALL check_ranks();

-- Committed, with small writes after the transaction's first read.
BEGIN;
:load;
SELECT approx_rank_count('m');
DELETE FROM scores WHERE id = 0;
INSERT INTO scores VALUES (-1, 3000000), (-2, 2500000);
SELECT approx_rank_count('m'), approx_rank('m', 2000000);
COMMIT;
CALL check_ranks();

-- Committed without a read.
DELETE FROM scores WHERE id > 500;
CALL check_ranks();
CALL check_faults();
