# Promise 10: places are of one state of the table, with every commit that returned
# before the statement.  gate() holds the reader in the middle of a statement.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int PRIMARY KEY, points int);
	INSERT INTO scores SELECT i, 10000 - i * 10 FROM generate_series(1, 600) i;
	CREATE INDEX ON scores (points DESC, id);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points', top_size => 5);
	SELECT FROM approx_rank_track('exact', 'scores', 'id', 'points', exact => true);
	CREATE TABLE members AS SELECT i AS id, i AS points, 1 + i / 1001 AS league FROM generate_series(1, 2000) i;
	SELECT FROM approx_rank_track('leagues', 'members', 'id', 'points', board_column => 'league', top_size => 5);
	CREATE FUNCTION gate() RETURNS text LANGUAGE plpgsql AS
		$$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN 'passed'; END $$;
	CREATE FUNCTION around(metric text) RETURNS text LANGUAGE sql STABLE AS
		$$ SELECT string_agg(place || ':' || id, ' ') FROM approx_rank_page_around(metric, 400, 3) $$;
	CREATE FUNCTION page(metric text) RETURNS text LANGUAGE sql STABLE AS
		$$ SELECT string_agg(place || ':' || id, ' ') FROM approx_rank_page(metric, 3, 399) $$;
}
setup { SELECT FROM approx_rank_metrics, approx_rank_rebuild(metric); }

teardown
{
	DROP TABLE scores, members;
	DROP FUNCTION gate, around, page;
	DROP EXTENSION approx_rank;
}

session writer
setup { SELECT FROM pg_advisory_lock(1); }
step begin_write { BEGIN; }
# Two players overtake player 400, who passes a neighbour: its place goes from 400 to 401.
step overtake
{
	UPDATE scores SET points = CASE id WHEN 400 THEN 6015 ELSE 20000 END WHERE id IN (400, 500, 501);
}
step promote { UPDATE members SET league = 2, points = points + 20000 WHERE id <= 500; }
step commit_write { COMMIT; }
step rebuild { SELECT FROM approx_rank_metrics, approx_rank_rebuild(metric); }
step open_gate { SELECT FROM pg_advisory_unlock(1); }

session reader
step begin { BEGIN; }
step begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step begin_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step windows { SELECT metric, around(metric), page(metric) FROM unnest(ARRAY['m', 'exact']) metric; }
step held
{
	SELECT approx_rank_place('m', 400) AS place, approx_rank_place('exact', 400) AS exact, gate(),
		around('m'), page('m'), around('exact') AS exact_around, approx_rank_of('exact', 500) AS exact_of;
}
step held_after_rank
{
	SELECT approx_rank('m', 6000) AS rank, approx_rank('exact', 6000) AS exact, gate(),
		around('m'), page('m'), around('exact') AS exact_around;
}
step leagues
{
	SELECT approx_rank_count('leagues', 1) AS first, gate(), approx_rank_count('leagues', 2) AS second,
		(SELECT id FROM approx_rank_top('leagues', 1, board => 2)) AS leader;
}
step own_write { UPDATE scores SET points = 30000 WHERE id = 600; }
step declare { DECLARE c CURSOR FOR SELECT around('m'), around('exact') AS exact FROM generate_series(1, 2); }
step fetch { FETCH c; }
step predicate_locks
{
	SELECT count(*) FROM pg_locks JOIN pg_class c ON c.oid = relation
	WHERE mode = 'SIReadLock' AND relname LIKE 'scores%';
}
step commit { COMMIT; }

# A commit is seen whole, and not before it happens.
permutation begin_write overtake windows commit_write windows open_gate

# A statement keeps its state, even if the boards are replaced.
permutation held overtake open_gate held
permutation held overtake rebuild open_gate

# Places are of the same state as a rank that was read before them.
permutation held_after_rank overtake open_gate

# Later statements see later commits at any isolation level, with the reader's own writes.
permutation begin_rr windows overtake windows own_write windows commit open_gate
permutation begin_serializable windows overtake windows predicate_locks commit open_gate

# An idle cursor keeps its state, and holds up no writer.
permutation begin declare fetch overtake rebuild windows fetch commit open_gate

# A commit that moves more entries than a list has room for is not seen in half.
permutation leagues promote open_gate leagues
