# Tracking and untracking against each other, and against writers.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int, points int);
	CREATE TABLE others (LIKE scores);
	INSERT INTO scores VALUES (1, 10), (2, 20);
}

teardown
{
	DROP TABLE scores, others;
	DROP EXTENSION approx_rank;
}

session a
step a_begin { BEGIN; }
step a_track { SELECT FROM approx_rank_track('m', 'scores', 'id', 'points'); }
step a_untrack { SELECT approx_rank_untrack('m'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_begin { BEGIN; }
step b_begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM others; }
step b_same { SELECT FROM approx_rank_track('m', 'scores', 'id', 'points'); }
step b_ascending { SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', true); }
step b_elsewhere { SELECT FROM approx_rank_track('m', 'others', 'id', 'points'); }
step b_unrelated { SELECT FROM approx_rank_track('n', 'others', 'id', 'points'); }
step b_untrack { SELECT approx_rank_untrack('m', missing_ok => true); }
step b_insert { INSERT INTO scores VALUES (3, 30); }
step b_count { SELECT approx_rank_count('m'); }
step b_list { SELECT metric, score_table, ascending FROM approx_rank_metrics ORDER BY 1; }
step b_commit { COMMIT; }

# Two connections race for a name: the same definition is no error, another is.
permutation a_begin a_track b_same a_commit b_list b_count
permutation a_begin a_track b_ascending a_commit b_list
permutation a_begin a_track b_elsewhere a_commit b_list
permutation a_begin a_track b_elsewhere a_rollback b_list b_count
permutation b_begin_rr a_track b_elsewhere b_commit b_list

# Another name on another table does not wait.
permutation a_begin a_track b_unrelated a_commit b_list

# A metric is unknown to others until it commits.
permutation a_begin a_track b_count a_commit b_count

# A write counts whether tracking waited for it or it waited for tracking.
permutation b_begin b_insert a_track b_commit b_count
permutation a_begin a_track b_insert a_commit b_count

# Untracking against a writer, another untrack and a new definition.
permutation a_track a_begin a_untrack b_insert a_rollback b_count
permutation a_track a_begin a_untrack b_untrack a_commit b_list
permutation a_track a_begin a_untrack b_elsewhere a_commit b_list b_count
