# approx_rank_finalize beside writers, readers and other calls of itself.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int, points int, event int) PARTITION BY LIST (event);
	CREATE TABLE first PARTITION OF scores FOR VALUES IN (1);
	CREATE TABLE second PARTITION OF scores FOR VALUES IN (2);
	CREATE TABLE abroad (LIKE scores);
	CREATE VIEW everyone AS TABLE scores UNION ALL TABLE abroad;
	INSERT INTO scores VALUES (1, 100, 1), (2, 90, 1), (3, 80, 2);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', board_column => 'event');
}

teardown
{
	DROP VIEW everyone;
	DROP TABLE IF EXISTS scores, abroad, results;
	DROP EXTENSION approx_rank;
}

session early
setup { BEGIN; }
step write { UPDATE scores SET points = 200 WHERE id = 2; }
step write_partition { UPDATE first SET points = 200 WHERE id = 2; }
step write_abroad { INSERT INTO abroad VALUES (9, 900, 1); }
step truncate { TRUNCATE scores; INSERT INTO scores VALUES (5, 5, 1); }
step maintain { ANALYZE scores; }
step append_first { SELECT approx_rank_finalize('m', 'results', board => 1, append => true); }
step replace { SELECT approx_rank_finalize('m', 'results', replace => true); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session judge
step no_wait { SELECT approx_rank_finalize('m', 'results'); }
step wait { SELECT approx_rank_finalize('m', 'results', wait => true); }
step wait_view { SELECT approx_rank_finalize('m', 'results', from_table => 'everyone', wait => true); }
step append_second { SELECT approx_rank_finalize('m', 'results', board => 2, append => true); }
step fix_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM scores; }
step append_first_too { SELECT approx_rank_finalize('m', 'results', board => 1, append => true); }
step end { END; }
step show { SELECT string_agg(id::text, ' ' ORDER BY board, place) AS ids FROM results; }

session late
step write_late { BEGIN; INSERT INTO scores VALUES (4, 400, 1); }
step commit_late { COMMIT; }
step cancel
{
	SELECT pg_cancel_backend(pid) FROM pg_locks WHERE locktype = 'virtualxid' AND NOT granted;
}

# Only wait counts a write that is in flight: player 2 wins.
permutation write no_wait commit show
permutation write wait commit show
permutation write wait rollback show
permutation write_partition wait commit show
permutation write_abroad wait_view commit show

# A new writer is neither blocked nor waited for.
permutation write wait write_late commit commit_late show

# It holds no lock that the writer could need, and ignores maintenance.
permutation write wait truncate commit show
permutation maintain wait commit show

permutation write wait(cancel) cancel commit

# Readers of the result see its old rows until a replacement commits.
permutation no_wait write replace show commit show

# Appends take turns, also to make the table, and never leave a board twice.
permutation append_first append_second commit show
permutation append_second append_first append_first_too commit show
permutation append_second fix_snapshot append_first commit append_first_too end show
