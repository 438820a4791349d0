\set metric random(1, 12)
SELECT expect(ok, 'verify: ' || problem)
FROM approx_rank_verify((ARRAY['global', 'regions', 'laps', 'swaps', 'tallies', 'teams',
	'event', 'ladder', 'exact ladder', 'leagues', 'exact leagues', 'days'])[:metric]);
