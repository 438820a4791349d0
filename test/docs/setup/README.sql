-- The table that a reader of the README is taken to have already.
CREATE TABLE scores (player_id bigint PRIMARY KEY, points bigint, reached_at timestamptz);
INSERT INTO scores
SELECT i, i * 7919 % 10007, timestamptz '2030-01-01 00:00+00' + i * interval '1 minute'
FROM generate_series(1, 5000) i;
