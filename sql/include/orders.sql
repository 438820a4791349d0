\set ECHO none
-- Helpers for metrics with further keys, directions and dense ranks.  Include helpers.sql first.

-- The pieces of each metric's query.  Keys are written as in ORDER BY, with their directions.
CREATE TABLE helpers.orders (metric text PRIMARY KEY, relation text, id text, board text,
                             function text, window_keys text[], tie_breaks text[]);

CREATE FUNCTION helpers.define_order(metric text, relation text, window_keys text[], tie_breaks text[] DEFAULT '{}',
                                     id text DEFAULT 'id', function text DEFAULT 'rank', board text DEFAULT NULL,
                                     options jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    INSERT INTO orders VALUES (metric, relation, id, board, function, window_keys, tie_breaks);
    PERFORM approx_rank_define(metric,
        format('SELECT %s, %s() OVER (%s ORDER BY %s) FROM %s ORDER BY 2, %s', split_part(id, ' ', 1), function,
               'PARTITION BY ' || board, array_to_string(window_keys, ', '), relation,
               array_to_string(tie_breaks || id, ', ')), options);
END $$;

-- A metric's entries, with ranks and places from SQL's own window functions.
CREATE FUNCTION helpers.order_truth(o helpers.orders) RETURNS text LANGUAGE sql STABLE
RETURN format($query$
    SELECT *, min(rank) OVER (PARTITION BY board, score) AS best_rank,
           min(place) OVER (PARTITION BY board, score) AS score_place,
           min(place) OVER (PARTITION BY board, id) AS best_place
    FROM (SELECT %1$s AS board, %2$s AS id, %3$s AS score, %4$s() OVER (b ORDER BY %5$s) AS rank,
                 row_number() OVER (b ORDER BY %6$s) AS place, count(*) OVER b AS entries
          FROM %7$s WHERE %2$s IS NOT NULL AND %3$s IS NOT NULL WINDOW b AS (PARTITION BY %1$s)) t$query$,
    coalesce(o.board, 'NULL::int'), split_part(o.id, ' ', 1), split_part(o.window_keys[1], ' ', 1), o.function,
    array_to_string(o.window_keys, ', '), array_to_string(o.window_keys || o.tie_breaks || o.id, ', '), o.relation);

-- Holds every read against the truth.  $1 is the metric, $2 its top_size, $3 whether it is exact,
-- and $4 about how many places of a board are probed.
CREATE FUNCTION helpers.order_template() RETURNS text LANGUAGE sql IMMUTABLE
RETURN $query$
    WITH truth AS MATERIALIZED (SELECT *, $3 OR rank <= $2 AS exact FROM (%s) t),
    boards AS (SELECT DISTINCT board, entries FROM truth),
    probes AS MATERIALIZED (
        SELECT *, ('{1,2,3,11,12,70}'::int[])[1 + place %% 6] AS n FROM truth
        WHERE place = best_place AND (place IN (1, $2, $2 + 129, entries) OR noise(place + entries) * entries < $4)),
    windows(call, board, first, size, given_place, rank, id, score, position) AS MATERIALIZED (
        SELECT 'page', board, p.place, least(n, entries - p.place + 1), r.*
        FROM probes p LEFT JOIN approx_rank_page($1, n, p.place, board) WITH ORDINALITY r ON true
        UNION ALL
        SELECT 'page_around', board, greatest(least(p.place - (n - 1) / 2, entries - n + 1), 1), least(n, entries), r.*
        FROM probes p LEFT JOIN approx_rank_page_around($1, p.id, n, board) WITH ORDINALITY r ON true
        UNION ALL
        SELECT 'around', board, greatest(p.place - 2, 1), least(p.place + 2, entries) - greatest(p.place - 3, 0), NULL, r.*
        FROM probes p LEFT JOIN approx_rank_around($1, p.id, 2, board) WITH ORDINALITY r ON true
        UNION ALL
        SELECT 'top', board, 1, n, NULL, r.*
        FROM (SELECT board, CASE WHEN $3 THEN entries ELSE least($2, entries) END AS n FROM boards) b
        LEFT JOIN approx_rank_top($1, n, 0, board) WITH ORDINALITY r ON true),
    problems(problem, place) AS (
        SELECT call, first FROM windows r
        LEFT JOIN truth t ON (coalesce(t.board, 0), t.place) = (coalesce(r.board, 0), first + position - 1)
        WHERE (coalesce(given_place, t.place) = t.place AND r.id = t.id::text AND r.score = t.score
               AND (r.rank = t.rank OR (call = 'around' AND NOT exact)) AND position <= size) IS NOT TRUE
        UNION ALL SELECT 'size of ' || call, min(first) FROM windows GROUP BY call
              HAVING count(*) <> sum(size) FILTER (WHERE position = 1)
        UNION ALL SELECT 'place', place FROM probes WHERE approx_rank_place($1, id, board) IS DISTINCT FROM place
        UNION ALL SELECT 'of', place FROM probes
              WHERE approx_rank_of($1, id, board) IS DISTINCT FROM CASE WHEN exact THEN rank ELSE approx_rank($1, score, board) END
        UNION ALL SELECT 'rank', place FROM truth WHERE exact AND approx_rank($1, score, board) IS DISTINCT FROM best_rank
        UNION ALL SELECT 'detail', place FROM probes p, approx_rank_detail($1, score, board) d
              WHERE exact AND ((d.rank, d.best, d.worst, d.entries) = (best_rank, best_rank, best_rank, p.entries)
                               AND abs(d.top_percent - 100.0 * score_place / p.entries) < 1e-9) IS NOT TRUE
        UNION ALL SELECT 'score_at', place FROM probes
              WHERE exact AND approx_rank_score_at($1, place, board) IS DISTINCT FROM score
        UNION ALL SELECT 'count', 0 FROM boards WHERE approx_rank_count($1, board) IS DISTINCT FROM entries
        UNION ALL SELECT 'histogram', 0 FROM boards b, approx_rank_histogram($1, 4, b.board) h
              WHERE $3 AND h.entries <> (SELECT count(*) FROM truth t
                                         WHERE t.board IS NOT DISTINCT FROM b.board AND score BETWEEN h.low AND h.high))
    SELECT (SELECT count(*) FROM probes) AS probes,
           (SELECT string_agg(problem || ' at ' || place, ', ')
            FROM (SELECT problem, min(place) AS place FROM problems GROUP BY 1 ORDER BY 1) p) AS problems
$query$;

-- Says how many of the metrics whose names are like the pattern agree with their queries.
CREATE PROCEDURE helpers.check_orders(pattern text DEFAULT '%', samples int DEFAULT 12) LANGUAGE plpgsql AS $$
DECLARE
    m record;
    result record;
    agreeing int := 0;
BEGIN
    FOR m IN SELECT metric, top_size, exact, order_truth(o) AS truth
             FROM orders o JOIN approx_rank_metrics USING (metric) WHERE metric LIKE pattern ORDER BY metric COLLATE "C"
    LOOP
        EXECUTE format(order_template(), m.truth) INTO result USING m.metric, m.top_size, m.exact, samples;
        IF result.problems IS NULL AND result.probes > 0 THEN
            agreeing := agreeing + 1;
        ELSE
            RAISE WARNING '%: disagrees with its query in %', m.metric, result.problems;
        END IF;
    END LOOP;
    RAISE NOTICE 'metrics that agree with their queries: %', agreeing;
END $$;

-- Returns in how many rows a metric's final results differ from its query.
CREATE FUNCTION helpers.final_differences(metric text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    differences bigint;
BEGIN
    PERFORM approx_rank_finalize(metric, 'final');
    EXECUTE format('SELECT count(*) FROM (%s) t FULL JOIN final f USING (id, score, rank, place)
                    WHERE t.id IS NULL OR f.id IS NULL',
                   (SELECT order_truth(o) FROM orders o WHERE o.metric = final_differences.metric)) INTO differences;
    DROP TABLE final;
    RETURN differences;
END $$;
\set ECHO all
