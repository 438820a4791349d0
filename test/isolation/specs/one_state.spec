# Promise 6: every call in a statement reads one state of a board.  gate()
# holds the reader in the middle of a statement while the writer commits.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int);
	INSERT INTO scores SELECT i, i * 10 FROM generate_series(1, 300) i;
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', top_size => 5, low_max => 5000);
	CREATE TABLE members AS SELECT i AS id, i AS points, i % 2 AS team FROM generate_series(1, 6) i;
	SELECT FROM approx_rank_track('teams', 'members', 'id', 'points', board_column => 'team');
	CREATE FUNCTION gate() RETURNS text LANGUAGE plpgsql AS
		$$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN 'passed'; END $$;
	CREATE FUNCTION stable_count() RETURNS bigint LANGUAGE plpgsql STABLE AS
		$$ BEGIN RETURN approx_rank_count('m'); END $$;
	CREATE FUNCTION volatile_count() RETURNS bigint LANGUAGE plpgsql VOLATILE AS
		$$ BEGIN RETURN approx_rank_count('m'); END $$;
	CREATE FUNCTION counts_in_a_loop() RETURNS SETOF bigint LANGUAGE plpgsql AS $$
	BEGIN
		FOR i IN 1..2 LOOP
			RETURN NEXT approx_rank_count('m');
			PERFORM gate();
		END LOOP;
	END $$;
}

teardown
{
	DROP TABLE scores, members;
	DROP FUNCTION gate, stable_count, volatile_count, counts_in_a_loop;
	DROP EXTENSION approx_rank;
}

session writer
setup { SELECT FROM pg_advisory_lock(1); }
step write { INSERT INTO scores VALUES (301, 4000), (302, 4001), (303, 1001); }
step drop_top { DELETE FROM scores WHERE id > 100; }
step move { UPDATE members SET team = team + 1 WHERE id <= 3; }
step look { SELECT approx_rank_count('teams', 2); }
step rebuild { SELECT FROM approx_rank_rebuild('m'); }
step open_gate { SELECT FROM pg_advisory_unlock(1); }

session reader
step begin { BEGIN; }
step begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step friends
{
	SELECT s, approx_rank('m', s), CASE WHEN s = 3000 THEN gate() END AS gate
	FROM unnest(ARRAY[3000, 2990, 3000]) s;
}
step every_function
{
	SELECT approx_rank('m', 3000) AS rank, gate(), approx_rank_count('m') AS count,
		(SELECT entries FROM approx_rank_detail('m', 1)) AS detail,
		(SELECT id FROM approx_rank_top('m', 1)) AS top,
		approx_rank_score_at('m', 1) AS score_at,
		(SELECT sum(entries) FROM approx_rank_histogram('m')) AS histogram,
		(SELECT array_agg(rank || ':' || id) FROM approx_rank_around('m', 100, 1)) AS around;
}
step functions
{
	SELECT approx_rank_count('m') AS first, gate(), volatile_count(), stable_count(),
		approx_rank_count('m') AS last;
}
step teams { SELECT approx_rank_count('teams', 0), gate(), approx_rank_count('teams', 1), approx_rank_count('teams', 2); }
step loop { SELECT counts_in_a_loop(); }
step declare { DECLARE c CURSOR FOR SELECT approx_rank_count('m') FROM generate_series(1, 2); }
step fetch { FETCH c; }
step count { SELECT approx_rank_count('m'); }
step commit { COMMIT; }

permutation friends write open_gate friends
permutation every_function write open_gate every_function

# Entries that move between boards are counted once, even after another reader has moved on.
permutation teams move look open_gate teams

# The board itself is replaced in the meantime.
permutation every_function drop_top rebuild open_gate every_function

# Under REPEATABLE READ two statements have equal snapshots, and are still two.
permutation begin_rr friends write open_gate friends commit

# Each statement of a VOLATILE function has its own state, and leaves its caller's alone.
permutation functions write open_gate
permutation loop write open_gate

# A cursor keeps its state while later statements move on.
permutation begin declare fetch write count fetch commit open_gate
