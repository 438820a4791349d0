-- Who may define, read and write, and what the others can learn.
\i sql/include/helpers.sql

CREATE ROLE regress_owner;
CREATE ROLE regress_deputy IN ROLE regress_owner;
CREATE ROLE regress_reader;
CREATE ROLE regress_writer;
CREATE ROLE regress_stranger;
CREATE ROLE regress_monitor IN ROLE pg_monitor;
CREATE ROLE regress_read_all IN ROLE pg_read_all_data;

-- An ordinary role tracks its own table.
SET ROLE regress_owner;
CREATE TABLE scores (id int, points int, team text, banned boolean, secret int);
INSERT INTO scores SELECT 770000 + i, 880000 + i, 'hidden', false FROM generate_series(1, 333) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_column => 'team', exclude_column => 'banned', top_size => 10);
GRANT SELECT (id, points, team) ON scores TO regress_reader;
GRANT INSERT, DELETE, TRUNCATE, TRIGGER ON scores TO regress_writer;
RESET ROLE;

-- What comes of each call for the current role.  Nothing that it does is kept.
CREATE FUNCTION attempts(metric text, OUT ok text, OUT denied text, OUT other text) LANGUAGE plpgsql AS $$
BEGIN
    SELECT string_agg(name, ' ') FILTER (WHERE code = 'ok'), string_agg(name, ' ') FILTER (WHERE code = '42501'),
           string_agg(name || ':' || code, ' ') FILTER (WHERE code NOT IN ('ok', '42501'))
    INTO ok, denied, other
    FROM (VALUES ('rank', $c$(%L, 1, 'hidden')$c$), ('detail', $c$_detail(%L, 1, 'hidden')$c$),
                 ('count', $c$_count(%L, 'hidden')$c$), ('top', $c$_top(%L, 1, 0, 'hidden')$c$),
                 ('around', $c$_around(%L, 770050, 1, 'hidden')$c$), ('score_at', $c$_score_at(%L, 1, 'hidden')$c$),
                 ('histogram', $c$_histogram(%L, 2, 'hidden')$c$), ('finalize', $c$_finalize(%L, 'results')$c$),
                 ('verify', '_verify(%L)'), ('rebuild', '_rebuild(%L)'), ('export', '_export(%L)'),
                 ('track', $c$_track(%L || '2', 'scores', 'id', 'points')$c$), ('untrack', '_untrack(%L)')) c(name, call),
         outcome(format('SELECT approx_rank' || call, metric)) code;
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;
CREATE VIEW shown AS
SELECT metric, state, boards, entries, bytes > 0 AS bytes,
       (SELECT array_agg((board, b.entries, best_score, widest_bound IS NOT NULL)::text) FROM approx_rank_boards b WHERE b.metric = m.metric) AS board_rows
FROM approx_rank_metrics m ORDER BY metric;
GRANT SELECT ON shown TO PUBLIC;
SELECT approx_rank_count('m', 'hidden');
\x on

SET ROLE regress_deputy;
SELECT * FROM attempts('m');

-- SELECT on the id, score and board is enough to read.  Finalizing reads the exclude column too.
SET ROLE regress_reader;
SELECT * FROM attempts('m'), shown;
SET ROLE regress_read_all;
SELECT * FROM attempts('m'), shown;

-- Other rights on the table give nothing.
SET ROLE regress_writer;
SELECT *, (SELECT count(*) FROM shown) AS shown FROM attempts('m');

-- pg_monitor sees states and sizes.
SET ROLE regress_monitor;
SELECT * FROM attempts('m'), shown;
\x off

-- Errors say what is missing and give nothing away, whatever the arguments.
SET ROLE regress_stranger;
SELECT approx_rank('m', 880001, 'hidden'); \echo :SQLSTATE
SELECT approx_rank('mm', 880001, 'hidden'); \echo :SQLSTATE
SELECT approx_rank_rebuild('m'); \echo :SQLSTATE
SELECT approx_rank_track('m', 'scores', 'id', 'points'); \echo :SQLSTATE
SELECT call, outcome('SELECT ' || call) FROM (VALUES
    ($$approx_rank_count('m', 'no such board')$$), ($$approx_rank_around('m', 1, 1, 'hidden')$$),
    ($$approx_rank_top('m', 0, 0, 'hidden')$$), ($$approx_rank_score_at('m', 334, 'hidden')$$),
    ($$approx_rank_untrack('m', true)$$), ($$approx_rank_import('m', 'x', '')$$),
    ($$approx_rank_attach('m', 'x')$$), ($$approx_rank_detach('m', 'x')$$), ('FROM approx_rank_images')) c(call);
SELECT (SELECT count(*) FROM approx_rank_boards) AS boards, (SELECT count(*) FROM approx_rank_sources) AS sources;

-- Each of the three columns is needed, and a REVOKE holds from the next statement on.
RESET ROLE;
CREATE FUNCTION without(col name) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    read text := $c$SELECT approx_rank_count('m', 'hidden')$c$;
    result text;
BEGIN
    SET ROLE regress_reader;
    result := outcome(read);
    RESET ROLE;
    EXECUTE format('REVOKE SELECT (%I) ON scores FROM regress_reader', col);
    SET ROLE regress_reader;
    result := result || ', then ' || outcome(read);
    RESET ROLE;
    EXECUTE format('GRANT SELECT (%I) ON scores TO regress_reader', col);
    RETURN result;
END $$;
SELECT col, without(col) FROM unnest('{id,points,team}'::name[]) col;

-- A SECURITY DEFINER wrapper lends its rights to no other call in the statement.
CREATE FUNCTION my_rank(score int) RETURNS bigint LANGUAGE plpgsql STABLE SECURITY DEFINER
AS $$ BEGIN RETURN approx_rank('m', score, 'hidden'); END $$;
ALTER FUNCTION my_rank OWNER TO regress_reader;
SET ROLE regress_stranger;
SELECT my_rank(880333);
SELECT my_rank(880333), approx_rank('m', 880333, 'hidden');

-- Nor when both roles pass through the same call site.
RESET ROLE;
CREATE FUNCTION as_caller() RETURNS bigint LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN approx_rank('m', 1, 'hidden'); END $$;
CREATE FUNCTION as_definer() RETURNS bigint LANGUAGE plpgsql STABLE SECURITY DEFINER
AS $$ BEGIN RETURN as_caller(); END $$;
SET ROLE regress_stranger;
SELECT as_definer();
SELECT as_definer(), as_caller();

-- public_read opens the reads to everyone, and nothing else.
SET ROLE regress_owner;
SELECT approx_rank_track('open', 'scores', 'id', 'points', false, 'team', 'banned', 10, public_read => true);
SET ROLE regress_stranger;
SELECT * FROM approx_rank_around('open', 770050, 1, 'hidden');
\x on
SELECT * FROM attempts('open'), shown WHERE metric = 'open';
\x off

-- It does without USAGE on the table's schema, which other reads need.
RESET ROLE;
REVOKE ALL ON SCHEMA game FROM PUBLIC;
GRANT ALL ON SCHEMA game TO regress_owner;
SET ROLE regress_stranger;
SELECT * FROM approx_rank_around('open', 770050, 0, 'hidden');
SET ROLE regress_reader;
SELECT approx_rank_count('m', 'hidden'); \echo :SQLSTATE
RESET ROLE;
GRANT ALL ON SCHEMA game TO PUBLIC;

-- The results belong to the caller, and nobody else can replace them.
GRANT SELECT (banned) ON scores TO regress_reader;
SET ROLE regress_reader;
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', 'secret')$$) AS unreadable_tie_break,
       outcome($$SELECT approx_rank_finalize('m', 'helpers.results')$$) AS closed_schema;
SELECT approx_rank_finalize('m', 'results');
SELECT relowner::regrole, relacl FROM pg_class WHERE oid = 'results'::regclass;
SET ROLE regress_owner;
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', replace => true)$$);

-- A writer needs no right on the extension.
RESET ROLE;
REVOKE EXECUTE ON FUNCTION approx_rank_trigger FROM PUBLIC;
SET ROLE regress_writer;
DELETE FROM scores;
TRUNCATE scores;
INSERT INTO scores VALUES (1, 1, 'red');
RESET ROLE;
CALL check_ranks();

-- Ownership goes with the table.
ALTER TABLE scores OWNER TO regress_stranger;
SET ROLE regress_owner;
SELECT outcome($$SELECT approx_rank_untrack('m')$$) AS former_owner;
SET ROLE regress_stranger;
SELECT approx_rank_untrack('m');

RESET ROLE;
\set roles 'regress_owner, regress_deputy, regress_reader, regress_writer, regress_stranger, regress_monitor, regress_read_all'
DROP OWNED BY :roles;
DROP ROLE :roles;
