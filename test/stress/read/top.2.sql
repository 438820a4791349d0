\set region random(0, 7)
SELECT expect(count(*) = 10 AND bool_and(rank = approx_rank('regions', score, :region)),
	'a full top list that agrees with the ranks')
FROM approx_rank_top('regions', 10, 0, :region);
SELECT expect(count(DISTINCT id) = 10 AND approx_rank_count('laps') = 5000, 'no lap is lost')
FROM approx_rank_top('laps', 10);
SELECT expect(approx_rank('global', 1000000000) = 1, 'nothing rolled back is seen');
