# Promise 8: ranking never queues a writer behind another transaction.  No
# step here may wait.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int, team text);
	INSERT INTO scores SELECT i, i * 10, 'red' FROM generate_series(1, 300) i;
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', board_column => 'team', top_size => 5);
}

teardown
{
	DROP TABLE IF EXISTS scores, results;
	DROP EXTENSION approx_rank;
}

session slow
setup { BEGIN; }
step write { UPDATE scores SET points = 9000 WHERE id = 1; INSERT INTO scores VALUES (301, 1, 'blue'); }
step read { SELECT id FROM approx_rank_around('m', 50, 0, 'red'); }
step rebuild { SELECT FROM approx_rank_rebuild('m'); }
step verify { SELECT ok FROM approx_rank_verify('m'); }
step finalize { SELECT approx_rank_finalize('m', 'results'); }
step commit { COMMIT; }

session quick
step take_lead { UPDATE scores SET points = 9001 WHERE id = 2; INSERT INTO scores VALUES (302, 2, 'blue'); }
step rebuild_too { SELECT FROM approx_rank_rebuild('m'); }
step look
{
	SELECT (SELECT array_agg(id) FROM approx_rank_top('m', 2, 0, 'red')) AS red,
		(SELECT array_agg(id) FROM approx_rank_top('m', 2, 0, 'blue')) AS blue;
}

# Both take the lead of one board, and both open another.
permutation look write take_lead look commit look

# Whatever else the open transaction has done with the metric.
permutation read take_lead look commit
permutation rebuild take_lead rebuild_too look commit
permutation verify take_lead rebuild_too look commit
permutation finalize take_lead look commit
