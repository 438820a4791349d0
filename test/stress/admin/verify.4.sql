\set metric random(1, 6)
SELECT expect(ok, 'verify: ' || problem)
FROM approx_rank_verify((ARRAY['global', 'regions', 'laps', 'swaps', 'tallies', 'teams'])[:metric]);
