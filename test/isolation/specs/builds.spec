# A build that overlaps a writer's transaction counts its rows once if it
# commits and not at all if it rolls back.  Neither waits for the other.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int);
	INSERT INTO scores SELECT i, i * 10 FROM generate_series(1, 400) i;
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', top_size => 5);
	CREATE VIEW summary AS SELECT
		approx_rank_count('m') AS live, (SELECT count(*) FROM scores) AS stored,
		(SELECT array_agg(id) FROM approx_rank_top('m', 2)) AS top;
}

teardown
{
	DROP TABLE scores CASCADE;
	DROP EXTENSION approx_rank;
}

session writer
setup { BEGIN; }
step write { INSERT INTO scores VALUES (401, 9000); UPDATE scores SET points = 1 WHERE id = 400; }
step write_more { INSERT INTO scores VALUES (402, 9001); }
step drop_top { DELETE FROM scores WHERE id > 200; }
step load { INSERT INTO scores SELECT i, i * 10 FROM generate_series(1001, 12000) i; }
step w_rebuild { SELECT FROM approx_rank_rebuild('m'); }
step w_read { TABLE summary; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session builder
step begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM scores; }
step rebuild { SELECT FROM approx_rank_rebuild('m'); }
step read { TABLE summary; }
step verify { SELECT ok, entries, problem FROM approx_rank_verify('m'); }
step end { COMMIT; }

# The first build, and a later one.
permutation write read write_more commit read verify
permutation read write rebuild read verify write_more commit read verify
permutation read write rebuild rollback read verify

# The writer does the build, which must not show its rows to anyone else.
permutation write w_read read commit read verify
permutation read write w_rebuild read w_read commit read verify
permutation read write w_rebuild rollback read verify

# The builder's snapshot is older than the commit.  The board is not.
permutation begin_rr write commit rebuild verify w_read end read

# The writer uses up the top list, or changes too much to list, and reads.
permutation read drop_top w_read read commit read verify
permutation read load w_read rebuild read commit read verify
permutation read load w_read rollback read verify
