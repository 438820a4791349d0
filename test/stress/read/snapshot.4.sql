-- Promise 6: several boards and metrics equal what the same statement reads from their tables.
-- The pause lets commits come late.  When memory is short, the history may not reach.
\set board random(0, 599)
\set ladder random(1, 8)
SELECT expect(wrong = 0 OR :short_of_memory = 1, format('%s places of %s differ from the table', wrong, metric)),
	reach('boards compared within a statement')
FROM pg_sleep(0.005), LATERAL (
	SELECT metric, wrong_places(metric, 'SELECT id, score, 0 AS tie FROM ' || rows, board)
	FROM (VALUES
		('tallies', 'tallies', NULL),
		('leagues', 'leagues WHERE board = :board', :board),
		('exact leagues', 'leagues WHERE board = :board', :board),
		('teams', 'members WHERE board = :board % 10', :board % 10),
		('days', 'days WHERE board = :board % 20', :board % 20),
		('days', 'days WHERE board = (:board + 1) % 20', (:board + 1) % 20)) AS boards (metric, rows, board)
	WHERE pg_sleep::text = ''
	UNION ALL
	SELECT metric, wrong_places(metric, 'SELECT id, score, rung AS tie FROM ladder')
	FROM (SELECT (ARRAY['ladder', 'exact ladder'])[:ladder]) AS chosen (metric)
	WHERE metric IS NOT NULL) AS compared (metric, wrong);
