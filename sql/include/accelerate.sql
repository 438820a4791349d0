\set ECHO none
-- Helpers for the tests of approx_rank.accelerate.  Include this after helpers.sql.

-- A query's rows in their order, or its SQLSTATE, under one value of the setting.
CREATE FUNCTION helpers.rows_with(mode text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before text := current_setting('approx_rank.accelerate');
    r record;
    rows text[] := '{}';
BEGIN
    PERFORM set_config('approx_rank.accelerate', mode, true);
    FOR r IN EXECUTE query LOOP
        rows := rows || r::text;
    END LOOP;
    PERFORM set_config('approx_rank.accelerate', before, true);
    RETURN rows::text;
EXCEPTION WHEN OTHERS THEN
    RETURN 'error ' || SQLSTATE;
END $$;

CREATE FUNCTION helpers.counters(OUT served numeric, OUT fell_back numeric)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT coalesce(sum(queries_served), 0), coalesce(sum(queries_fell_back), 0) FROM approx_rank_status;
END;

-- Runs a query with the setting off and on, and says what became of it.
CREATE FUNCTION helpers.fate(query text, mode text DEFAULT 'on') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text := rows_with('off', query);
    before record := counters();
    found text := rows_with(mode, query);
    after record := counters();
BEGIN
    RETURN CASE WHEN found <> expected THEN format('WRONG: %s, not %s', left(found, 200), left(expected, 200))
                WHEN found LIKE 'error%' THEN found
                WHEN after.fell_back > before.fell_back THEN 'fell back'
                WHEN after.served > before.served THEN 'served'
                ELSE 'left alone' END;
END $$;

-- The queries, one on each line, whose fate is another than expected.  So it should return no row.
CREATE FUNCTION helpers.unless(expected text, queries text) RETURNS TABLE (query text, fate text)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM (SELECT trim(q), fate(q) AS fate FROM string_to_table(queries, E'\n') q
                   WHERE trim(q) <> '' AND trim(q) NOT LIKE '--%' OFFSET 0) tried
    WHERE fate <> expected;
END;

-- Builds every metric's boards, as a query never waits for that.
CREATE PROCEDURE helpers.build() LANGUAGE plpgsql AS $$
BEGIN
    PERFORM approx_rank_rebuild(metric) FROM approx_rank_metrics;
END $$;
\set ECHO all
