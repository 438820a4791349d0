-- A table with a metric, as a reader of the README has.
CREATE TABLE scores (player_id bigint PRIMARY KEY, points bigint, reached_at timestamptz);
INSERT INTO scores
SELECT i, i * 7919 % 10007, timestamptz '2030-01-01 00:00+00' + i * interval '1 minute'
FROM generate_series(1, 5000) i;
CREATE EXTENSION approx_rank;
SELECT approx_rank_define('weekly', 'SELECT player_id, rank() OVER (ORDER BY points DESC) FROM scores');
