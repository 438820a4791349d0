-- Boards whose rows or labels lie where one would not look first.
\i sql/include/helpers.sql

-- A NULL anywhere in a range key sends the row to the default partition.
CREATE TABLE rounds (id int, points int, event int, round int) PARTITION BY RANGE (event, round);
CREATE TABLE early PARTITION OF rounds FOR VALUES FROM (1, 0) TO (10, 0);
CREATE TABLE other PARTITION OF rounds DEFAULT;
INSERT INTO rounds VALUES (1, 10, 5, 1), (2, 20, 5, NULL);
BEGIN;
SELECT approx_rank_track('rounds', 'rounds', 'id', 'points', board_column => 'event');
SELECT approx_rank('rounds', 10, 5) AS second;
COMMIT;
CALL check_ranks();

-- More labels than a walk takes at once have the same first ten bits in their hashes.
CREATE TABLE crowd (id int, points int, team text);
INSERT INTO crowd
SELECT n, n, n::text FROM generate_series(1, 1000000) AS n WHERE hashtext(n::text) >> 22 = 0 LIMIT 600;
SELECT approx_rank_track('crowd', 'crowd', 'id', 'points', board_column => 'team');
SELECT count(*) AS rebuilt FROM approx_rank_rebuild('crowd');
SELECT count(*) AS boards FROM approx_rank_boards WHERE metric = 'crowd';
TRUNCATE crowd;
INSERT INTO crowd VALUES (1, 1, 'red');
SELECT approx_rank_count('crowd', 'red') AS entries;
CALL check_faults();
