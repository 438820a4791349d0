-- Prints "t" if the installed extension ranks a small table as rank() does, after some changes.
CREATE EXTENSION approx_rank;
CREATE TABLE scores AS SELECT id, id * 7919 % 401 AS points FROM generate_series(1, 900) AS id;
SELECT FROM approx_rank_track('weekly', 'scores', 'id', 'points');
SELECT FROM approx_rank_count('weekly');
UPDATE scores SET points = points + 1000 WHERE id % 9 = 0;

SELECT count(*) FILTER (WHERE live = exact) = 900
FROM (SELECT approx_rank('weekly', points) AS live, rank() OVER (ORDER BY points DESC) AS exact
      FROM scores) AS ranks;
