\set ECHO none
-- Helpers for metrics that are defined by a query.  Include helpers.sql first.

-- Says how a metric with no board columns differs from a query that lists ids and ranks in order.
CREATE FUNCTION helpers.compare(metric text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    ids text[];
    ranks bigint[];
BEGIN
    EXECUTE format('SELECT array_agg(id::text), array_agg(rank) FROM (%s) q(id, rank)', query)
    INTO ids, ranks;
    RETURN CASE
        WHEN approx_rank_count(metric) <> coalesce(cardinality(ids), 0) THEN 'the count differs'
        WHEN (SELECT (array_agg(id), array_agg(rank)) IS DISTINCT FROM (ids, ranks)
              FROM approx_rank_page(metric, 100000)) THEN 'the page differs'
        WHEN EXISTS (SELECT FROM generate_subscripts(ids, 1) i
                     WHERE i % 7 = 1 AND approx_rank_place(metric, ids[i]) IS DISTINCT FROM i)
            THEN 'a place differs'
        WHEN NOT (SELECT ok FROM approx_rank_verify(metric)) THEN 'verify fails'
        ELSE 'same' END;
END $$;

-- The query that ranks a table's points under a condition.
CREATE FUNCTION helpers.ranking(relation text, condition text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN format('SELECT id, rank() OVER (ORDER BY points DESC) FROM %s WHERE %s ORDER BY 2, id',
              relation, condition);

-- The SQLSTATE of a definition, which is undone.
CREATE FUNCTION helpers.attempt(query text, options jsonb DEFAULT '{}') RETURNS text
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    PERFORM approx_rank_define('attempt', query, options);
    PERFORM approx_rank_untrack('attempt');
    RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
\set ECHO all
