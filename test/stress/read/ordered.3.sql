-- Promises 3 and 6.  The pause invites a commit between two calls.
\set step random_exponential(1, 100000, 6)
\set region random(0, 7)
SELECT expect(bool_and(rank <= worse AND rank BETWEEN 1 AND entries + 1), 'ranks are ordered'),
	expect(min(entries) = max(entries) AND min(probe) = max(probe), 'one statement, one state')
FROM (
	SELECT *, lag(rank, 1, rank) OVER (ORDER BY i) AS worse
	FROM (
		SELECT i, pg_sleep(CASE i WHEN 20 THEN 0.001 ELSE 0 END),
			approx_rank('global', i * :step) AS rank,
			approx_rank_count('global') AS entries,
			approx_rank('regions', :step, :region) AS probe
		FROM generate_series(-1, 40) AS i
	) AS calls
) AS pairs;
