-- A partitioned table is ranked as one.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int, region int) PARTITION BY LIST (region);
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 10),
       approx_rank_track('regional', 'scores', 'id', 'points', board_column => 'region', top_size => 10);
CALL check_ranks();

-- Partitions come later: a plain one, one partitioned by the score, and one
-- with rows and its columns in other places.
CREATE TABLE north PARTITION OF scores FOR VALUES IN (1);
CREATE TABLE south PARTITION OF scores FOR VALUES IN (2) PARTITION BY RANGE (points);
CREATE TABLE south_low PARTITION OF south FOR VALUES FROM (MINVALUE) TO (5000);
CREATE TABLE south_high PARTITION OF south DEFAULT;
INSERT INTO scores SELECT i, 1e4 * noise(i), 1 + i % 2 FROM generate_series(1, 400) i;
CALL check_ranks();
CREATE TABLE east (gone text, region int, points int, id int);
ALTER TABLE east DROP gone;
INSERT INTO east SELECT 3, 1e4 * noise(i), i FROM generate_series(401, 600) i;
BEGIN;
ALTER TABLE scores ATTACH PARTITION east FOR VALUES IN (3);
CALL check_ranks();
COMMIT;
CALL check_ranks();

-- Rows move between partitions, at both levels.
BEGIN;
UPDATE scores SET region = region % 3 + 1 WHERE id % 5 = 0;
UPDATE south SET points = 10000 - points WHERE id % 3 = 0;
CALL check_ranks();
COMMIT;
CALL check_ranks();

-- Writes straight to a partition.
INSERT INTO east VALUES (3, 20000, 601);
UPDATE south_low SET points = points / 2;
DELETE FROM north WHERE id % 4 = 0;
COPY east FROM stdin;
3	30000	602
\.
SELECT * FROM approx_rank_top('m', 2);
CALL check_ranks();
CALL check_faults();

-- One partition is truncated, twice in one transaction.
BEGIN;
TRUNCATE north;
INSERT INTO north VALUES (1, 1, 1), (2, 2, 1);
CALL check_ranks();
TRUNCATE north;
CALL check_ranks();
INSERT INTO north VALUES (3, 3, 1);
COMMIT;
CALL check_ranks();

-- A detached partition no longer counts, nor do writes to it.
ALTER TABLE scores DETACH PARTITION east;
INSERT INTO east VALUES (3, 40000, 603);
CALL check_ranks();
SELECT count(*) AS triggers_left FROM pg_trigger WHERE tgrelid = 'east'::regclass;

-- A partition may have a metric of its own, fed through its parent.
SELECT approx_rank_track('south', 'south', 'id', 'points'), approx_rank_track('north', 'north', 'id', 'points');
INSERT INTO scores VALUES (700, 7, 1), (701, 7000, 2);
UPDATE scores SET region = 1 WHERE region = 2 AND id % 7 = 0;
CALL check_ranks();
SELECT metric, score_table FROM approx_rank_metrics ORDER BY 1;
CALL check_faults();

DROP TABLE south;
CALL check_ranks();
TRUNCATE scores;
CALL check_ranks();

-- Untracking leaves nothing on the partitions.
SELECT approx_rank_untrack(metric) FROM approx_rank_metrics;
SELECT count(*) AS triggers_left FROM pg_trigger WHERE tgfoid = 'approx_rank_trigger'::regproc;
