-- Promise 5: even when memory is short, a board is no older than the statement's
-- snapshot, and no newer than the next one's.
SELECT expect(bool_and(listed.score >= tallies.score), 'every earlier commit is seen'),
	sum(listed.score) AS seen
FROM approx_rank_top('tallies', 64) AS listed JOIN tallies ON tallies.id = listed.id::integer \gset
SELECT expect(sum(score) >= :seen, 'nothing uncommitted is seen') FROM tallies;
