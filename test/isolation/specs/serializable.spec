# Promise 8: reading a rank, or building a board, makes no SERIALIZABLE
# transaction fail.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int, points int);
	INSERT INTO scores SELECT i, i * 10 FROM generate_series(1, 300) i;
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', top_size => 5);
}

teardown
{
	DROP TABLE scores;
	DROP EXTENSION approx_rank;
}

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_count { SELECT count(*) FROM scores; }
step a_rank { SELECT approx_rank('m', 3000); }
step a_rebuild { SELECT FROM approx_rank_rebuild('m'); }
step a_verify { SELECT ok FROM approx_rank_verify('m'); }
step a_around { SELECT count(*) FROM approx_rank_around('m', 50); }
step a_write { INSERT INTO scores VALUES (301, 4000); }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_count { SELECT count(*) FROM scores; }
step b_write { INSERT INTO scores VALUES (302, 5000); }
step b_commit { COMMIT; }
step b_rank { SELECT approx_rank('m', 3000); }

# If a scans the table as b does, one of them has to fail.  Listing neighbours
# below the top is such a scan: it returns the table's rows.
permutation a_count b_count a_write b_write a_commit b_commit b_rank
permutation a_around b_count a_write b_write a_commit b_commit b_rank

# The extension's own scans are not like that.
permutation a_rank b_count a_write b_write a_commit b_commit b_rank
permutation a_rebuild b_count a_write b_write a_commit b_commit b_rank
permutation b_count b_write a_write a_rebuild b_commit a_commit b_rank
permutation a_verify b_count a_write b_write a_commit b_commit b_rank
