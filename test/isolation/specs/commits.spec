# Promise 5: a statement sees every earlier commit, whole, and nothing that
# another transaction has yet to commit.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int, banned boolean);
	INSERT INTO scores VALUES (1, 10), (2, 20), (3, 30);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'banned');
	CREATE VIEW both_lists AS SELECT
		(SELECT string_agg(id || '=' || score, ' ' ORDER BY rank, id) FROM approx_rank_top('m')) AS live,
		(SELECT string_agg(id || '=' || points, ' ' ORDER BY points DESC, id)
		 FROM scores WHERE banned IS NOT TRUE) AS stored;
}

teardown
{
	DROP TABLE scores CASCADE;
	DROP EXTENSION approx_rank;
}

session a
setup { BEGIN; }
step a_raise { UPDATE scores SET points = points + 100 WHERE id = 1; }
step a_ban { UPDATE scores SET banned = true WHERE id = 3; }
step a_read { TABLE both_lists; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_begin { BEGIN; }
step b_begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_insert { INSERT INTO scores VALUES (4, 25); }
step b_double { UPDATE scores SET points = points * 2 WHERE id = 1; }
step b_read { TABLE both_lists; }
step b_commit { COMMIT; }

# Two statements appear together at the commit, or never.
permutation b_read a_raise a_ban a_read b_read a_commit b_read
permutation b_read a_raise a_ban a_read a_rollback b_read a_read

# An open transaction sees its own writes on top of each new commit.
permutation a_raise b_begin b_insert a_read b_read b_commit a_read a_commit b_read
permutation a_raise b_begin b_insert b_read a_commit b_read b_commit a_read

# Two writers of one row take turns on the row, and the board follows in that order.
permutation b_read a_raise b_double a_commit b_read
permutation b_read a_raise b_double a_rollback b_read

# Under REPEATABLE READ the ranks move on, while the table stays as it was.
permutation b_begin_rr b_read a_raise a_commit b_read b_insert b_read b_commit b_read

# A write that loses a serialization conflict leaves no trace.
permutation b_begin_rr b_insert a_raise b_double a_commit b_commit b_read
