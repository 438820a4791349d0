-- The ends of each stated range work, and what lies beyond is refused.
\i sql/include/helpers.sql

CALL create_scores('scores', 500);
SELECT approx_rank_track('least', 'scores', 'id', 'points', top_size => 1, low_max => 0),
       approx_rank_track('most', 'scores', 'id', 'points', top_size => 100000, low_max => 100000),
       approx_rank_track('no low', 'scores', 'id', 'points', top_size => 1, low_max => NULL),
       approx_rank_track('wide low', 'scores', 'id', 'points', top_size => 1, low_max => 100000);
CALL check_ranks();
UPDATE scores SET points = 100001 - points WHERE id % 2 = 0;
CALL check_ranks();
CALL check_faults();

-- A name has up to 255 bytes, and all of them count.
SELECT approx_rank_track(repeat('n', 254) || 'a', 'scores', 'id', 'points'),
       approx_rank_track(repeat('n', 254) || 'b', 'scores', 'id', 'points', ascending => true),
       approx_rank_track(repeat('山', 85), 'scores', 'id', 'points');
SELECT length(metric), right(metric, 1), approx_rank(metric, 2000000)
FROM approx_rank_metrics WHERE octet_length(metric) = 255 ORDER BY metric COLLATE "C";
SELECT approx_rank_track(repeat('n', 256), 'scores', 'id', 'points'); \echo :SQLSTATE
SELECT outcome($$SELECT approx_rank_track(repeat('山', 86), 'scores', 'id', 'points')$$) AS multibyte,
       outcome($$SELECT approx_rank(repeat('n', 254) || 'ab', 1)$$) AS one_more,
       outcome($$SELECT approx_rank(repeat('n', 1000000), 1)$$) AS vast;

-- A hundred metrics on one table, all changed by one write.
CREATE TABLE busy AS SELECT i AS id, i AS points FROM generate_series(1, 5) i;
SELECT count(approx_rank_track('busy ' || i, 'busy', 'id', 'points')) FROM generate_series(1, 100) i;
CREATE VIEW busy_ranks AS
SELECT approx_rank('busy ' || i, 5), count(*) FROM generate_series(1, 100) i GROUP BY 1;
TABLE busy_ranks;
UPDATE busy SET points = points + 2;
TABLE busy_ranks;

-- There is no limit to the boards, but for an image.
CREATE UNLOGGED TABLE crowd AS SELECT generate_series(0, 1000000) AS id;
SELECT approx_rank_track('crowd', 'crowd', 'id', 'id', board_column => 'id');
SELECT approx_rank_count('crowd', 1), approx_rank_count('crowd', 1000000), approx_rank_count('crowd', -1);
SELECT approx_rank_export('crowd'); \echo :SQLSTATE
INSERT INTO crowd VALUES (-1);
SELECT approx_rank_count('crowd', -1);
TRUNCATE crowd;
INSERT INTO crowd VALUES (1);
CALL check_ranks('crowd');
