# Neighbours that come from an index alone count as a read for SERIALIZABLE.  Each
# transaction deletes a neighbour that the other has listed, so one has to fail.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int) WITH (autovacuum_enabled = false);
	CREATE INDEX ON scores (points DESC, id);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', top_size => 5);
}

# FREEZE marks the pages all-visible, whatever other transactions are open.
setup
{
	TRUNCATE scores;
	COPY scores FROM PROGRAM 'seq 3000 | sed "s/.*/&,&/"' WITH (FORMAT csv, FREEZE);
}
setup { SELECT FROM approx_rank_rebuild('m'); }

teardown
{
	DROP TABLE scores;
	DROP EXTENSION approx_rank;
}

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_around { SELECT id FROM approx_rank_around('m', 500, 1); }
step a_place { SELECT approx_rank_place('m', 500), count(*) FROM approx_rank_page_around('m', 500, 3); }
step a_fetched { SELECT pg_stat_get_xact_tuples_fetched('scores_points_id_idx'::regclass) AS from_heap; }
step a_delete { DELETE FROM scores WHERE id = 2001; }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step b_around { SELECT id FROM approx_rank_around('m', 2000, 1); }
step b_delete { DELETE FROM scores WHERE id = 501; }
step b_commit { COMMIT; }

permutation a_around a_fetched b_around a_delete b_delete a_commit b_commit

# Places are no such read.
permutation a_place b_around a_delete b_delete a_commit b_commit
