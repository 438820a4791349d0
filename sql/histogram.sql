-- approx_rank_histogram: bins that do not overlap and sum to the count.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points bigint);
SELECT approx_rank_track('m', 'scores', 'id', 'points'),
       approx_rank_track('lowest', 'scores', 'id', 'points', ascending => true);
SELECT * FROM approx_rank_histogram('m');
INSERT INTO scores VALUES (1, 7);
SELECT * FROM approx_rank_histogram('m');

-- Score s is held by s + 1 players.
TRUNCATE scores;
INSERT INTO scores SELECT s * 100 + i, s FROM generate_series(0, 19) s, generate_series(0, s) i;
SELECT * FROM approx_rank_histogram('m', 4);
SELECT * FROM approx_rank_histogram('lowest', 4);
SELECT low, high, entries FROM approx_rank_histogram('m', 1);
SELECT count(*) AS default_bins FROM approx_rank_histogram('m');

-- What must hold of any picture.  A bin's error is at most that of the ranks at its two ends.
CREATE FUNCTION picture(metric text, bins int, OUT few_enough boolean, OUT apart boolean,
                        OUT sums_up boolean, OUT covers boolean, OUT true_to_table boolean)
LANGUAGE sql AS $$
    SELECT count(*) <= bins, bool_and(low <= high AND (next_low > high) IS NOT FALSE),
           sum(entries) = approx_rank_count(metric),
           sum(held) = approx_rank_count(metric), bool_and(abs(entries - held) <= 100)
    FROM (SELECT *, lead(low) OVER (ORDER BY low) AS next_low,
                 (SELECT count(*) FROM scores WHERE points BETWEEN low AND high) AS held
          FROM approx_rank_histogram(metric, bins)) h
$$;

-- More bins than scores.
SELECT * FROM picture('m', 100);

-- A board that is mostly histogram.
TRUNCATE scores;
INSERT INTO scores SELECT i, 1e6 * noise(i) ^ 3 - 1000 FROM generate_series(1, 2500) i;
SELECT metric, bins, p.*
FROM unnest('{m,lowest}'::text[]) metric, unnest('{1,2,20,97}'::int[]) bins, picture(metric, bins) p
ORDER BY 1, 2;

-- The widest range there is.
INSERT INTO scores VALUES (-1, 9223372036854775807), (-2, -9223372036854775808);
SELECT bins, p.* FROM unnest('{1,2,20}'::int[]) bins, picture('m', bins) p;

-- Floats: values that are not finite must not swallow the picture.
CREATE TABLE times (id int, seconds float8);
INSERT INTO times SELECT i, i / 4.0 FROM generate_series(0, 40) i;
SELECT approx_rank_track('times', 'times', 'id', 'seconds');
SELECT low, high, entries FROM approx_rank_histogram('times', 4);
INSERT INTO times VALUES (-1, 'Infinity'), (-2, '-Infinity'), (-3, 'NaN');
SELECT low, high, entries FROM approx_rank_histogram('times', 4);
INSERT INTO times VALUES (-4, 1.7976931348623157e308), (-5, -1.7976931348623157e308);
SELECT sum(entries) FROM approx_rank_histogram('times', 4);
DELETE FROM times WHERE id <> -3;
SELECT low, high, entries FROM approx_rank_histogram('times', 4);
