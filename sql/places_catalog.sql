-- An index or a partition bound is trusted only as far as it holds for the rows that a scan sees.
\i sql/include/helpers.sql

-- Half the flags are NULL.  Those rows are entries, but are not in the indexes.
CREATE TABLE scores (team int, id int, points int, banned boolean) WITH (autovacuum_enabled = false);
INSERT INTO scores SELECT 1, i, i, CASE WHEN i % 2 = 0 THEN false END FROM generate_series(1, 3000) i;
CREATE INDEX ON scores (team, points DESC, id) WHERE NOT banned;
CREATE INDEX ON scores (team, id) WHERE banned IS FALSE;
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'team', exclude_column => 'banned',
                         top_size => 10);
CALL check_places();

-- From version 18 on, NOT NULL can be declared without a look at the rows.
SELECT outcome('ALTER TABLE scores ADD CONSTRAINT flagged NOT NULL banned NOT VALID')
       = CASE WHEN :major >= 18 THEN 'ok' ELSE '42601' END AS declared_where_possible;
CALL check_places();
ALTER TABLE scores ALTER banned DROP NOT NULL;

-- A build for everyone hides this transaction's commands, and so still sees the NULLs.
-- The bulk load leaves the board to be built, and the lock keeps the worker from doing so.
BEGIN;
INSERT INTO scores SELECT 1, i, i, CASE WHEN i % 100 > 0 THEN false END
FROM generate_series(3001, 40000) i \; COMMIT \; BEGIN \; LOCK scores;
UPDATE scores SET banned = false WHERE banned IS NULL;
ALTER TABLE scores ALTER banned SET NOT NULL;
SELECT approx_rank_count('m', 1);

-- Later commands see none, and use the indexes.
SELECT scans FROM reads_of($$SELECT approx_rank_page_around('m', 1001, 3, 1)$$);
COMMIT;
SELECT scans FROM reads_of($$SELECT approx_rank_page_around('m', 1001, 3, 1)$$);
SELECT approx_rank_count('m', 1), ok FROM approx_rank_verify('m');
CALL check_faults();

-- This partition key ignores trailing spaces, so one value of its bound admits two boards.
CREATE TABLE padded (team text, id int, points int) PARTITION BY LIST (team bpchar_ops);
CREATE TABLE padded_a PARTITION OF padded FOR VALUES IN ('a');
INSERT INTO padded SELECT CASE WHEN i % 3 = 0 THEN 'a ' ELSE 'a' END, i, i FROM generate_series(1, 1500) i;
SELECT approx_rank_track('padded', 'padded', 'id', 'points', board_column => 'team', top_size => 10);
SELECT approx_rank_count('padded', 'a') AS plain, approx_rank_count('padded', 'a ') AS padded;
CALL check_places('padded');
CALL check_faults();
