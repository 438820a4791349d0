-- The same where players come, go and fall.  An absent player has no window.
\set exact random(0, 3)
\set id random(1, 10000)
SELECT expect(count(*) = 0 OR count(*) = 11 AND count(DISTINCT id) = 11
		AND count(*) FILTER (WHERE id::integer = :id) = 1
		AND bool_and(place = place_above + 1 AND score <= score_above
			AND rank = CASE score WHEN score_above THEN rank_above ELSE place END)
			FILTER (WHERE place_above IS NOT NULL),
	'a window around a player')
FROM (
	SELECT *, lag(place) OVER by_place AS place_above, lag(score) OVER by_place AS score_above,
		lag(rank) OVER by_place AS rank_above
	FROM approx_rank_page_around(CASE :exact WHEN 0 THEN 'global' ELSE 'event' END, :id)
	WINDOW by_place AS (ORDER BY place)
) AS pairs;
SELECT expect(count(*) = 20 AND bool_and(rank = approx_rank_of('event', id::integer)
		AND place = approx_rank_place('event', id::integer)), 'a page that agrees with its players')
FROM approx_rank_page('event', 20, :id / 4 + 1);
