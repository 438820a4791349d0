\set ECHO none
-- Every test includes this file first.  It leaves a new installation of the
-- extension, an empty schema "game" to work in, and the helpers below.
\encoding UTF8
\set SHOW_CONTEXT never
\pset null '(null)'
SET client_min_messages = warning;
DROP EXTENSION IF EXISTS approx_rank CASCADE;
DROP SCHEMA IF EXISTS game, helpers CASCADE;
CREATE EXTENSION approx_rank SCHEMA public;
CREATE SCHEMA game;
CREATE SCHEMA helpers;
GRANT ALL ON SCHEMA game TO PUBLIC;
GRANT USAGE ON SCHEMA helpers TO PUBLIC;
SET search_path = game, helpers, public;
SET datestyle = iso;
SET intervalstyle = postgres;
SET jit = off;
RESET client_min_messages;

SELECT current_setting('server_version_num')::int / 10000 AS major \gset
SELECT :major >= 15 AS has_merge, :major >= 17 AS has_infinite_intervals,
       :major >= 18 AS has_virtual_columns \gset

-- Evenly spread over (0, 1) and, unlike random(), the same on every version.
CREATE FUNCTION helpers.noise(seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN (hashint8(seed)::float8 + 2147483648.5) / 4294967296;

-- A table of players 1 to n, with scores below a million that crowd near 0.
CREATE PROCEDURE helpers.create_scores(name text, n int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %s (id bigint PRIMARY KEY, points bigint)', name);
    EXECUTE format('INSERT INTO %s SELECT i, floor(1e6 * noise(i) ^ 4)
                    FROM generate_series(1, $1) i', name) USING n;
END $$;

-- An interval as SQL compares it: 30 days to the month.
CREATE FUNCTION helpers.seconds(i interval) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN ((extract(year FROM i) * 12 + extract(month FROM i)) * 30 + extract(day FROM i)) * 86400
       + extract(hour FROM i) * 3600 + extract(minute FROM i) * 60 + extract(second FROM i);

-- The SQLSTATE that a command ends with, for errors in the server's own words,
-- which change between versions.
CREATE FUNCTION helpers.outcome(command text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE command;
    RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

-- Runs a write while the trigger function is swapped for one that does nothing.
CREATE FUNCTION helpers.unseen(command text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    original text := pg_get_functiondef('approx_rank_trigger'::regproc);
BEGIN
    CREATE OR REPLACE FUNCTION public.approx_rank_trigger() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN NULL; END';
    EXECUTE command;
    EXECUTE original;
END $$;

-- The type of a column, seen through any domains.
CREATE FUNCTION helpers.base_type(relation regclass, column_name name) RETURNS regtype
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE chain(type) AS (
        SELECT atttypid FROM pg_attribute WHERE attrelid = relation AND attname = column_name
        UNION ALL
        SELECT typbasetype FROM chain JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
    SELECT type FROM chain JOIN pg_type t ON t.oid = type WHERE typtype <> 'd'
$$;

-- A query for a metric's entries, with ranks and places from SQL's own window functions.
-- A board of several columns is given as its row's text.
CREATE FUNCTION helpers.truth_query(m record) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    columns name[] := coalesce(m.board_columns, array_remove(ARRAY[m.board_column], NULL));
    fields text := (SELECT string_agg(quote_ident(c), ', ') FROM unnest(columns) c);
BEGIN
    RETURN format($query$
        SELECT *, rank() OVER (PARTITION BY board ORDER BY score %5$s) AS rank,
               row_number() OVER (PARTITION BY board ORDER BY score %5$s, tie, id) AS place,
               count(*) OVER (PARTITION BY board) AS entries
        FROM (SELECT %2$I %6$s AS id, %3$I AS score, %9$s AS tie, %4$s AS board
              FROM %1$s WHERE %7$s IS NOT TRUE AND ROW(%8$s) IS NOT NULL) e
        WHERE id IS NOT NULL AND score IS NOT NULL$query$,
        m.score_table, m.id_column, m.score_column,
        CASE cardinality(columns) WHEN 0 THEN 'NULL::text'
             WHEN 1 THEN fields || '::' || format_type(base_type(m.score_table, columns[1]), -1)
             ELSE format('ROW(%s)::text', fields) END,
        CASE WHEN m.ascending THEN 'ASC' ELSE 'DESC' END,
        CASE WHEN base_type(m.score_table, m.id_column) IN ('text'::regtype, 'varchar', 'bpchar')
             THEN 'COLLATE "C"' END,
        coalesce(quote_ident(m.exclude_column), 'false'), coalesce(fields, '0'),
        coalesce(quote_ident(m.tie_break_column), '0'));
END $$;

-- Fills a template's %1$s with the truth query.  %2$s and %3$s make a returned
-- score r.score and the column's t.score comparable.  %4$s is true for a low
-- score, and %5$s is the count of a metric that has one board.
CREATE FUNCTION helpers.fill_template(template text, m record) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    type regtype := base_type(m.score_table, m.score_column);
BEGIN
    RETURN format(template, truth_query(m),
        CASE WHEN type = 'interval'::regtype THEN 'r.score' ELSE 'r.score::' || type END,
        CASE WHEN type = 'interval'::regtype THEN 'seconds(t.score)' ELSE 't.score' END,
        CASE WHEN type IN ('int2'::regtype, 'int4', 'int8')
             THEN 't.score BETWEEN 0 AND $3' ELSE 'false' END,
        CASE WHEN m.board_column IS NULL AND m.board_columns IS NULL
             THEN 'approx_rank_count($1)' ELSE '0' END);
END $$;

-- Holds every read function against the truth and against the others.  It is
-- one statement, so a refit in the background cannot come between two calls.
-- $1 is the metric, $2 its top_size, $3 its low_max, and $4 whether it is exact.
CREATE FUNCTION helpers.comparison_template() RETURNS text LANGUAGE sql IMMUTABLE
RETURN $query$
    WITH truth AS MATERIALIZED (
        SELECT t.*, approx_rank($1, t.score, t.board) AS live, d.rank AS detail, d.best, d.worst,
               d.entries AS counted, d.top_percent,
               $4 OR t.rank <= $2 OR coalesce(%4$s, false) AS exact,
               min(place) OVER (PARTITION BY board, id) AS best_place
        FROM (%1$s) t, approx_rank_detail($1, t.score, t.board) d),
    boards AS (SELECT DISTINCT board, entries FROM truth),
    probes AS (
        SELECT * FROM truth
        WHERE place = best_place
          AND (place IN (1, entries / 2, entries) OR place - $2 IN (-1, 0, 1, 2, 128, 129))),
    top AS (
        SELECT board, r.*
        FROM boards,
             approx_rank_top($1, CASE WHEN $4 THEN entries + 1 ELSE $2 END, 0, board) WITH ORDINALITY r),
    around AS (
        SELECT p.board, p.place AS centre, greatest(p.place - 3, 0) + r.ordinality AS place, r.*
        FROM probes p, approx_rank_around($1, p.id, 2, p.board) WITH ORDINALITY r),
    problems(problem) AS (
        SELECT 'count' FROM boards WHERE entries IS DISTINCT FROM approx_rank_count($1, board)
        UNION SELECT 'count' WHERE NOT EXISTS (SELECT FROM truth) AND %5$s <> 0
        UNION SELECT 'exact ranks' FROM truth
              WHERE exact AND (live, best, worst) IS DISTINCT FROM (rank, rank, rank)
        UNION SELECT 'bounds' FROM truth
              WHERE (rank BETWEEN best AND worst AND live BETWEEN best AND worst
                     AND best >= 1 AND worst <= entries + 1) IS NOT TRUE
        UNION SELECT 'detail' FROM truth
              WHERE (detail = live AND counted = entries
                     AND abs(top_percent - least(100, 100.0 * live / entries)) < 1e-9) IS NOT TRUE
        UNION SELECT 'order'
              FROM (SELECT live - lag(live) OVER w AS step, rank = lag(rank) OVER w AS tied
                    FROM truth WINDOW w AS (PARTITION BY board ORDER BY place)) s
              WHERE step < 0 OR (tied AND step <> 0)
        UNION SELECT 'top' FROM (SELECT * FROM truth WHERE $4 OR place <= $2) t
              FULL JOIN top r ON r.ordinality = t.place AND r.board IS NOT DISTINCT FROM t.board
              WHERE (r.rank = t.rank AND r.id = t.id::text AND %2$s = %3$s) IS NOT TRUE
        UNION SELECT 'around' FROM around r
              LEFT JOIN truth t ON t.place = r.place AND t.board IS NOT DISTINCT FROM r.board
              WHERE (r.rank = t.live AND r.id = t.id::text AND %2$s = %3$s) IS NOT TRUE
        UNION SELECT 'around'
              WHERE (SELECT count(*) FROM around) <>
                    (SELECT sum(least(place + 2, entries) - greatest(place - 3, 0)) FROM probes)
        UNION SELECT 'of' FROM probes WHERE approx_rank_of($1, id, board) IS DISTINCT FROM live
        UNION SELECT 'place' FROM probes WHERE approx_rank_place($1, id, board) IS DISTINCT FROM place
        UNION SELECT 'score_at' FROM truth t, approx_rank_score_at($1, place, board) r(score)
              WHERE exact AND (%2$s = %3$s) IS NOT TRUE
        UNION SELECT 'score_at' FROM boards
              WHERE approx_rank_score_at($1, entries, board) IS NULL
                 OR approx_rank_score_at($1, entries + 1, board) IS NOT NULL
        UNION SELECT 'histogram' FROM boards b
              WHERE b.entries IS DISTINCT FROM
                    (SELECT sum(h.entries) FROM approx_rank_histogram($1, 7, board) h))
    SELECT (SELECT count(*) FROM truth) AS entries,
           (SELECT string_agg(problem, ', ' ORDER BY problem COLLATE "C") FROM problems) AS problems
$query$;

-- Says, for each metric whose name is like the pattern, whether it agrees with its table.
CREATE PROCEDURE helpers.check_ranks(pattern text DEFAULT '%') LANGUAGE plpgsql AS $$
DECLARE
    m record;
    result record;
BEGIN
    FOR m IN SELECT * FROM approx_rank_metrics WHERE metric LIKE pattern
             ORDER BY metric COLLATE "C"
    LOOP
        EXECUTE fill_template(comparison_template(), m)
        INTO result USING m.metric, m.top_size, m.low_max, m.exact;
        IF result.problems IS NULL THEN
            RAISE NOTICE '%: % entries agree with rank()', m.metric, result.entries;
        ELSE
            RAISE WARNING '%: disagrees with rank() in %', m.metric, result.problems;
        END IF;
    END LOOP;
    ASSERT FOUND, 'no such metric';
END $$;

-- Holds the reads by id and by place against the truth: at a board's ends, where
-- its list ends, and at about $3 other places.  Windows have several sizes.
CREATE FUNCTION helpers.places_template() RETURNS text LANGUAGE sql IMMUTABLE
RETURN $query$
    WITH truth AS MATERIALIZED (
        SELECT *, dense_rank() OVER (ORDER BY board) AS board_number,
               min(place) OVER (PARTITION BY board, id) AS best_place,
               first_value(score) OVER (PARTITION BY board, id ORDER BY place) AS best_score
        FROM (%1$s) t),
    probes AS MATERIALIZED (
        SELECT *, ('{1,2,3,11,12,70}'::int[])[1 + place %% 6] AS n FROM truth
        WHERE place IN (1, $2, $2 + 128, $2 + 129, entries - 1, entries)
           OR noise(place + entries) * entries < $3),
    windows AS MATERIALIZED (
        SELECT 'page' AS call, board_number, place AS first, least(n, entries - place + 1) AS size,
               r.*
        FROM (SELECT board_number, place, n, entries, board FROM probes) p
        LEFT JOIN LATERAL (SELECT * FROM approx_rank_page($1, n, p.place, board) WITH ORDINALITY)
             r(given_place, rank, id, score, position) ON true
        UNION ALL
        SELECT 'page_around', board_number,
               greatest(least(best_place - (n - 1) / 2, entries - n + 1), 1), least(n, entries), r.*
        FROM probes p
        LEFT JOIN approx_rank_page_around($1, p.id, n, board) WITH ORDINALITY r ON true),
    problems(problem, place) AS (
        SELECT call, first FROM windows r
        LEFT JOIN truth t ON (t.board_number, t.place) = (r.board_number, first + position - 1)
        WHERE (given_place = t.place AND r.rank = t.rank AND r.id = t.id::text AND %2$s = %3$s
               AND position <= size) IS NOT TRUE
        UNION ALL SELECT 'size of ' || call, min(first) FROM windows GROUP BY call
              HAVING count(*) <> sum(size) FILTER (WHERE position = 1)
        UNION ALL SELECT 'past the end', place FROM probes
              WHERE place = entries AND EXISTS (SELECT FROM approx_rank_page($1, 5, place + 1, board))
        UNION ALL SELECT 'place', place FROM probes
              WHERE approx_rank_place($1, id, board) IS DISTINCT FROM best_place
        UNION ALL SELECT 'of', place FROM probes
              WHERE approx_rank_of($1, id, board) IS DISTINCT FROM approx_rank($1, best_score, board))
    SELECT (SELECT count(*) FROM probes) AS probes,
           (SELECT string_agg(problem || ' at ' || place, ', ')
            FROM (SELECT problem, min(place) AS place FROM problems GROUP BY 1 ORDER BY 1) p) AS problems
$query$;

-- Says how many of the metrics whose names are like the pattern give the places of row_number().
CREATE PROCEDURE helpers.check_places(pattern text DEFAULT '%', samples int DEFAULT 20)
LANGUAGE plpgsql AS $$
DECLARE
    m record;
    result record;
    agreeing int := 0;
BEGIN
    FOR m IN SELECT * FROM approx_rank_metrics WHERE metric LIKE pattern
             ORDER BY metric COLLATE "C"
    LOOP
        EXECUTE fill_template(places_template(), m) INTO result USING m.metric, m.top_size, samples;
        IF result.problems IS NULL AND result.probes > 0 THEN
            agreeing := agreeing + 1;
        ELSE
            RAISE WARNING '%: disagrees with row_number() in %', m.metric, result.problems;
        END IF;
    END LOOP;
    RAISE NOTICE 'metrics that agree with row_number(): %', agreeing;
END $$;

-- What a command reads in the schema "game": table scans, and rows from them and from indexes.
CREATE FUNCTION helpers.reads_of(command text, OUT scans bigint, OUT rows bigint)
LANGUAGE plpgsql AS $$
DECLARE
    so_far CONSTANT text := $query$
        SELECT sum(pg_stat_get_xact_numscans(oid)) FILTER (WHERE relkind = 'r') - $1,
               sum(pg_stat_get_xact_tuples_returned(oid)) - $2
        FROM pg_class WHERE relnamespace = 'game'::regnamespace$query$;
BEGIN
    EXECUTE so_far INTO scans, rows USING 0, 0;
    EXECUTE command;
    EXECUTE so_far INTO scans, rows USING scans, rows;
END $$;

-- A rebuild repairs a damaged board before a test can see it, but counts a
-- fault.  Tests that write end by rebuilding everything and asking for these.
CREATE TABLE helpers.faults_at_start AS SELECT faults FROM approx_rank_info;
CREATE PROCEDURE helpers.check_faults() LANGUAGE plpgsql AS $$
BEGIN
    PERFORM approx_rank_rebuild(metric) FROM approx_rank_metrics;
    RAISE NOTICE '% faults', (SELECT i.faults - s.faults FROM approx_rank_info i, faults_at_start s);
END $$;
\set ECHO all
