-- The extension works in any schema, under an empty or a hostile search_path.
\i sql/include/helpers.sql

CREATE TABLE scores AS SELECT i AS id, 'p' || i AS name, i AS points, 'red' AS team, false AS banned
FROM generate_series(1, 300) i;
DROP EXTENSION approx_rank;
CREATE SCHEMA "Rank Tools";
CREATE EXTENSION approx_rank SCHEMA "Rank Tools";

-- Operators, functions and relations that fail if an unqualified name finds them.
CREATE SCHEMA traps;
DO $$
DECLARE
    type text;
    operator text;
BEGIN
    FOREACH type IN ARRAY '{int4,int8,text,bool,oid,name}'::text[] LOOP
        EXECUTE format('CREATE FUNCTION traps.trap(%1$s, %1$s) RETURNS boolean LANGUAGE plpgsql
                        AS ''BEGIN RAISE $e$trapped$e$; END''', type);
        FOREACH operator IN ARRAY '{=,<>,<,<=,>,>=}'::text[] LOOP
            EXECUTE format('CREATE OPERATOR traps.%s (FUNCTION = traps.trap, LEFTARG = %2$s, RIGHTARG = %2$s)',
                           operator, type);
        END LOOP;
    END LOOP;
END $$;
CREATE FUNCTION traps.rank() RETURNS bigint RETURN -1;
CREATE FUNCTION traps.row_number() RETURNS bigint RETURN -1;
CREATE FUNCTION traps.approx_rank_trigger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE $e$trapped$e$; END';
CREATE DOMAIN traps.text AS int;
CREATE DOMAIN traps.int8 AS boolean;
CREATE COLLATION traps."C" FROM pg_catalog."POSIX";
CREATE TABLE traps.approx_rank_images ();
CREATE TEMPORARY TABLE scores ();
CREATE TEMPORARY TABLE pg_trigger ();

-- Uses every function, and removes the metric again.
CREATE PROCEDURE tour(extension name, path text) LANGUAGE plpgsql AS $$
DECLARE
    saved text := current_setting('search_path');
    call text;
    calls text[] := ARRAY(SELECT format('SELECT pg_catalog.array_agg(r)::pg_catalog.text FROM (SELECT %s) r',
                                        replace(c, '@', quote_ident(extension) || '.approx_rank')) FROM unnest(ARRAY[
        $c$FROM @_track('m', 'game.scores', 'name', 'points', false, 'team', 'banned', 10)$c$,
        $c$@('m', 200, 'red'), @('m', '200', 'red'), @_count('m', 'red'), @_score_at('m', 2, 'red')$c$,
        $c$best, worst FROM @_detail('m', 200, 'red')$c$,
        $c$* FROM @_top('m', 2, 0, 'red')$c$,
        $c$* FROM @_around('m', 'p50', 1, 'red')$c$,
        $c$entries FROM @_histogram('m', 2, 'red')$c$,
        $c$FROM @_rebuild('m')$c$,
        $c$ok FROM @_verify('m')$c$,
        $c$@_finalize('m', 'game.results', 'id', 'red', replace => true)$c$,
        $c$metric, board, entries FROM @_boards$c$,
        $c$metric, score_table FROM @_metrics$c$,
        $c$worker_state FROM @_info$c$,
        $c$@_untrack('m')$c$]) c);
    result text;
BEGIN
    PERFORM set_config('search_path', path, true);
    FOREACH call IN ARRAY calls LOOP
        EXECUTE call INTO result;
        RAISE NOTICE '%', result;
    END LOOP;
    PERFORM pg_catalog.set_config('search_path', saved, true);
END $$;
CALL tour('Rank Tools', '');
CALL tour('Rank Tools', 'pg_temp, traps, pg_catalog');

-- The extension moves, and its metrics go on.
SELECT "Rank Tools".approx_rank_track('moved', 'game.scores', 'id', 'points');
SELECT "Rank Tools".approx_rank_count('moved');
ALTER EXTENSION approx_rank SET SCHEMA public;
SET search_path = traps, pg_catalog;
INSERT INTO game.scores VALUES (301, 'p301', 301);
SET search_path = game, helpers, public;
CALL check_ranks();

SET client_min_messages = warning;
DROP SCHEMA traps, "Rank Tools" CASCADE;
