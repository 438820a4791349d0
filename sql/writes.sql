-- Every form of write, read inside its transaction and again after the commit.
\i sql/include/helpers.sql

-- "all_top" holds every entry in its list; the others use all three parts of a board.
CALL create_scores('scores', 600);
ALTER TABLE scores ADD note text;
SELECT approx_rank_track('all_top', 'scores', 'id', 'points'),
       approx_rank_track('high', 'scores', 'id', 'points', top_size => 10),
       approx_rank_track('low', 'scores', 'id', 'points', top_size => 10, ascending => true);
CALL check_ranks();
SELECT builds FROM approx_rank_metrics WHERE metric = 'all_top' \gset
\set check_and_commit 'CALL check_ranks(); COMMIT; CALL check_ranks()'

-- INSERT: a new leader, a new last, the middle, the low scores and a non-entry.
BEGIN;
INSERT INTO scores VALUES (601, 5000000), (602, -40), (603, 20000), (604, 0), (605, 300), (606, NULL);
:check_and_commit;

-- UPDATE up, down, and to and from NULL.
BEGIN;
UPDATE scores SET points = points * 3 + 500 WHERE id % 7 = 0;
UPDATE scores SET points = points / 100 - 5 WHERE id % 11 = 0 OR id = 601;
UPDATE scores SET points = CASE WHEN points IS NULL THEN 77 END WHERE id IN (1, 2, 606);
:check_and_commit;

-- An id that changes.
BEGIN;
UPDATE scores SET id = -id WHERE points > 900000;
:check_and_commit;

-- Writes that change nothing, or nothing in the end.
BEGIN;
UPDATE scores SET points = points;
UPDATE scores SET note = 'seen';
UPDATE scores SET points = 1 WHERE false;
UPDATE scores SET points = points + 9;
UPDATE scores SET points = points - 9;
INSERT INTO scores VALUES (700, 9000000);
DELETE FROM scores WHERE id = 700;
:check_and_commit;

-- DELETE.
BEGIN;
DELETE FROM scores WHERE id % 10 = 3;
:check_and_commit;

-- Upserts that insert, update and do neither.
BEGIN;
INSERT INTO scores SELECT i, i * 2000 FROM generate_series(580, 620) i
ON CONFLICT (id) DO UPDATE SET points = excluded.points WHERE scores.points < excluded.points;
INSERT INTO scores VALUES (610, 8000000), (621, 8000000) ON CONFLICT DO NOTHING;
:check_and_commit;

-- MERGE, or the same changes in one statement on a server without it.
BEGIN;
\if :has_merge
MERGE INTO scores USING generate_series(610, 630) i ON id = i
WHEN MATCHED AND i % 2 = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET points = i
WHEN NOT MATCHED THEN INSERT VALUES (i, i * 3000);
\else
WITH deleted AS (DELETE FROM scores WHERE id BETWEEN 610 AND 621 AND id % 2 = 0),
     updated AS (UPDATE scores SET points = id WHERE id BETWEEN 610 AND 621 AND id % 2 = 1)
INSERT INTO scores SELECT i, i * 3000 FROM generate_series(622, 630) i;
\endif
:check_and_commit;

-- COPY.
BEGIN;
COPY scores (id, points) FROM stdin WHERE id <> 803;
800	7000000
801	12
802	\N
803	9000000
\.
:check_and_commit;

-- Through a view, and in a data-modifying WITH.
CREATE VIEW even_players AS SELECT * FROM scores WHERE id % 2 = 0;
BEGIN;
UPDATE even_players SET points = points + 1;
WITH gone AS (DELETE FROM scores WHERE id < 0 RETURNING *)
INSERT INTO scores SELECT 1000 - id, points / 2 FROM gone;
:check_and_commit;

-- A session that replays changes, as logical replication does.
BEGIN;
SET LOCAL session_replication_role = replica;
UPDATE scores SET points = points + 1000 WHERE id % 5 = 0;
:check_and_commit;

-- All of that was followed change by change, with no new scan.
SELECT builds - :builds AS new_builds FROM approx_rank_metrics WHERE metric = 'all_top';
CALL check_faults();

-- TRUNCATE, with writes before and after it, and twice in one transaction.
BEGIN;
INSERT INTO scores VALUES (5000, 1);
TRUNCATE scores;
CALL check_ranks();
INSERT INTO scores VALUES (1, 10), (2, 20);
CALL check_ranks();
TRUNCATE scores;
INSERT INTO scores VALUES (3, 30);
:check_and_commit;
TRUNCATE scores;
CALL check_ranks();

-- Rows that are loaded already frozen.
BEGIN;
TRUNCATE scores;
COPY scores (id, points) FROM stdin (FREEZE);
1	10
2	20
\.
:check_and_commit;
CALL check_faults();
