\set metric random(1, 3)
SELECT expect(ok, 'verify: ' || problem)
FROM approx_rank_verify((ARRAY['seasons', 'weeks', 'exact weeks'])[:metric]);
