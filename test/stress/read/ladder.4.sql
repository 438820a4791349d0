-- Promise 10: a window is of one state, in the list, below it and across its end.
\set exact random(0, 1)
\set id random_exponential(0, 1999, 30)
SELECT expect(count(DISTINCT id) = 11 AND max(place) - min(place) = 10
		AND count(*) FILTER (WHERE id::integer = :id) = 1
		AND bool_and(score = 1000 - (place - 1) / 4 AND rank = (place - 1) / 4 * 4 + 1
			AND id::integer / 20 = (place - 1) / 20), 'a window around a climber'),
	expect(min(place) FILTER (WHERE id::integer = :id) = approx_rank_place(min(metric), :id),
		'a place that agrees with its window'),
	reach(CASE WHEN :exact = 1 THEN 'windows on an exact board'
		WHEN min(place) > 100 THEN 'windows below the list' ELSE 'windows near the list' END)
FROM (SELECT (ARRAY['ladder', 'exact ladder'])[:exact + 1]) AS chosen (metric),
	approx_rank_page_around(metric, :id);
SELECT expect(array_agg(id::integer ORDER BY id::integer)
		= ARRAY(SELECT generate_series(:id / 20 * 20, :id / 20 * 20 + 19)),
	'a page with no climber missing or repeated')
FROM approx_rank_page((ARRAY['ladder', 'exact ladder'])[:exact + 1], 20, :id / 20 * 20 + 1);
