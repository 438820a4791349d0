-- A board that comes back has every change that was made while it was away.
\set exact random(0, 1)
\set board random(0, 599)
SELECT expect(count(*) = 30 AND bool_and(listed.score >= leagues.score), 'a league is up to date'),
	sum(listed.score) AS seen
FROM approx_rank_page((ARRAY['leagues', 'exact leagues'])[:exact + 1], 100, 1, :board) AS listed
	JOIN leagues ON leagues.id = listed.id::integer \gset
SELECT expect(sum(score) >= :seen, 'a league is not ahead') FROM leagues WHERE board = :board;
