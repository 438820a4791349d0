-- Arguments that are left out or NULL: the board, and the size of the top.
\i sql/include/helpers.sql

CREATE TABLE scores AS SELECT i AS id, i AS points, nullif(i % 2, 0) AS team FROM generate_series(1, 120) i;
SELECT approx_rank_track('teams', 'scores', 'id', 'points', board_column => 'team', top_size => 20),
       approx_rank_track('all', 'scores', 'id', 'points', top_size => 20);

-- A NULL board gives NULL or no rows, however it is written.  One that is left out is an error.
CREATE FUNCTION answers(call text, board text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT count(*) FILTER (WHERE NOT r IS NULL) FROM scores s, approx_rank%s r WHERE s.id = 2',
                   format(call, '''teams''', board))
    INTO result USING NULL::int;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SELECT call, answers(call, ', 1') AS given, answers(call, ', NULL') AS "null", answers(call, ', NULL::text') AS text,
       answers(call, ', board => team') AS "column", answers(call, ', $1') AS parameter,
       answers(call, '') AS left_out
FROM unnest(ARRAY['(%s, 1%s)', '_detail(%s, 1%s)', '_count(%s%s)', '_top(%s, 3, 0%s)', '_around(%s, 1, 1%s)',
                  '_score_at(%s, 1%s)', '_histogram(%s, 1%s)', '_of(%s, 1%s)', '_place(%s, 1%s)',
                  '_page(%s, 3, 1%s)', '_page_around(%s, 1, 3%s)']) call;
SELECT id, approx_rank('teams', points, team), approx_rank_place('teams', id, team) FROM scores WHERE id <= 4;

-- Also in the default's own collation, which a PL/pgSQL function passes on to its parameters.
CREATE FUNCTION leader(who text, team text) RETURNS text LANGUAGE plpgsql STABLE AS
$$ BEGIN RETURN (SELECT id FROM approx_rank_top('teams', 1, 0, team)); END $$;
SELECT leader('x' COLLATE "C", NULL), leader('x' COLLATE "POSIX", NULL), leader('x' COLLATE "POSIX", '1'),
       approx_rank_count('teams', NULL::text COLLATE "POSIX"),
       outcome($$SELECT approx_rank_count('teams' COLLATE "C")$$) AS left_out;

-- A metric with one board ignores it.
SELECT approx_rank('all', 1, NULL), approx_rank_place('all', 1, NULL::int);

-- A board in the place of "skip" gets a hint.
SELECT * FROM approx_rank_top('teams', 5, 1);

-- The default n gives all of a top that is shorter.
SELECT count(*), max(rank) FROM approx_rank_top('all');
SELECT count(*), max(rank) FROM approx_rank_top('all', skip => 15);
SELECT count(*), max(rank) FROM approx_rank_top('teams', board => 1);
SELECT * FROM approx_rank_top('all', 21);
SELECT * FROM approx_rank_top('all', skip => 20);
