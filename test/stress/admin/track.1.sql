\set table random(1, 2)
SELECT approx_rank_untrack('passing :client_id', missing_ok => true);
SELECT approx_rank_track('passing :client_id', (ARRAY['players', 'laps'])[:table]::regclass,
	'id', 'score', top_size => 5);
SELECT expect(ok, 'verify: ' || problem) FROM approx_rank_verify('passing :client_id');
