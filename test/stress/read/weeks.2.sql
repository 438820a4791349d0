\set day random(0, 19)
SELECT expect(count(*) = 5, 'a day has its top list') FROM approx_rank_top('days', 5, 0, :day);
\set exact random(0, 1)
\set week random(2, 5)
SELECT expect(count(*) IN (0, 300) AND count(DISTINCT id) = count(*), 'a week is whole or gone')
FROM approx_rank_page((ARRAY['weeks', 'exact weeks'])[:exact + 1], 1000, 1, :week);

-- Its places are of one state, whatever happens to its partition during the pause.
SELECT expect(leader IS NULL AND entries = 0 AND paged = 0
		OR paged = entries AND approx_rank_place(metric, leader, :week) = 1,
	format('%s has %s entries and a page of %s', metric, entries, paged))
FROM (
	SELECT metric, (SELECT id FROM approx_rank_page(metric, 1, 1, :week)) AS leader, pg_sleep(0.005),
		approx_rank_count(metric, :week) AS entries,
		(SELECT count(*) FROM approx_rank_page(metric, 1000, 1, :week)) AS paged
	FROM (SELECT (ARRAY['weeks', 'exact weeks'])[:exact + 1]) AS chosen (metric)
	OFFSET 0) AS reads;
