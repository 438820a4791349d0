-- Promises 1 to 4 and 9 on boards that are hard to keep.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points bigint);
SELECT approx_rank_track('m', 'scores', 'id', 'points');

-- Everyone starts at 0, and scores grow a millionfold.
INSERT INTO scores SELECT i, 0 FROM generate_series(1, 3000) i;
CALL check_ranks();
UPDATE scores SET points = 10 * noise(id);
CALL check_ranks();
UPDATE scores SET points = points * 1000 + 1000 * noise(-id);
CALL check_ranks();
UPDATE scores SET points = points * 1000 + 1000 * noise(id + 5000);
CALL check_ranks();

-- The top 2,000 go in one statement, and the next is exact.
INSERT INTO scores SELECT i, 1e7 * noise(i) FROM generate_series(3001, 4000) i;
DELETE FROM scores WHERE id IN (SELECT id FROM scores ORDER BY points DESC, id LIMIT 2000);
CALL check_ranks();

-- The whole top falls to the bottom.
UPDATE scores SET points = -points
WHERE id IN (SELECT id FROM scores ORDER BY points DESC, id LIMIT 1200);
CALL check_ranks();
CALL check_faults();

-- 100,000 tie at the cut, below 990 leaders.
TRUNCATE scores;
INSERT INTO scores SELECT i, 5000 + greatest(0, 991 - i) FROM generate_series(1, 100990) i;
INSERT INTO scores VALUES (0, 4000);
CREATE VIEW cut AS
SELECT s, best, worst FROM unnest('{5001,5000,4999,4000,3999}'::int[]) s, approx_rank_detail('m', s);
TABLE cut;

-- The listed part of the tie leaves, and those with the next ids take its place.
DELETE FROM scores WHERE id BETWEEN 991 AND 1500;
TABLE cut;
SELECT * FROM approx_rank_top('m', 3, 989);
CALL check_faults();

-- Accuracy and size, on 30,000 entries in each of several shapes.
CREATE TABLE shapes AS
SELECT id, (1e9 * u)::bigint AS uniform,
       (1e5 * exp(1.5 * sqrt(-2 * ln(u)) * cos(2 * pi() * v)))::bigint AS log_normal,
       (1e3 / u ^ 0.9)::bigint AS power_law,
       (1e6 - 1e6 * u ^ 6)::bigint AS capped,
       (CASE WHEN v < 0.4 THEN 1e5 * ceil(u * 5) ELSE 6e5 * u END)::bigint AS spiked,
       60 + 30 * u * v AS lap_time
FROM (SELECT id, noise(id) AS u, noise(-id - 7777777) AS v FROM generate_series(1, 30000) id) n;
CREATE FUNCTION accuracy(shape text, ascending boolean, OUT mean_ok boolean, OUT worst_ok boolean,
                         OUT bounded boolean, OUT narrow boolean) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        SELECT avg(error) <= 0.05, max(error) <= 1, bool_and(exact BETWEEN best AND worst),
               bool_and(worst - best <= greatest(50, 0.02 * exact))
        FROM (SELECT %1$I AS score, rank() OVER (ORDER BY %1$I %2$s) AS exact FROM shapes) t,
             approx_rank_detail(%1$L, score), float8(100.0 * abs(rank - exact) / exact) error
        $query$, shape, CASE WHEN ascending THEN 'ASC' ELSE 'DESC' END)
    INTO mean_ok, worst_ok, bounded, narrow;
END $$;
SELECT count(approx_rank_track(attname, 'shapes', 'id', attname, ascending => attname = 'lap_time'))
FROM pg_attribute WHERE attrelid = 'shapes'::regclass AND attnum > 1;
SELECT metric, a.* FROM approx_rank_metrics, accuracy(metric, ascending) a
WHERE metric <> 'm' ORDER BY metric COLLATE "C";
SELECT count(*), bool_and(bytes <= 30 * 1024) AS within_30_kib FROM approx_rank_boards;
