-- The leaders fall, which uses up the top list's slack.
\set score random(0, 400)
SELECT change(:client_id, $$UPDATE players SET score = :score WHERE id IN (
	SELECT id FROM players
	WHERE id = ANY (ARRAY(SELECT id::integer FROM approx_rank_top('global', 20)))
	FOR UPDATE SKIP LOCKED)$$);
