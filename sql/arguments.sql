-- NULL and absurd arguments get an error that says so.
\i sql/include/helpers.sql

CALL create_scores('scores', 300);
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 10);
CREATE FUNCTION try(VARIADIC calls text[]) RETURNS TABLE (call text, outcome text) LANGUAGE sql
AS $$ SELECT c, outcome('SELECT * FROM ' || c) FROM unnest(calls) c $$;

-- Every function that takes a metric, with none and with an unknown one.
SELECT call, outcome(format('SELECT ' || call, NULL)) AS "null", outcome(format('SELECT ' || call, '')) AS empty,
       outcome(format('SELECT ' || call, 'other')) AS unknown
FROM (VALUES ('approx_rank(%L, 1)'), ('approx_rank(%L, NULL)'), ('approx_rank_detail(%L, 1)'),
             ('approx_rank_count(%L)'), ('approx_rank_top(%L)'), ('approx_rank_around(%L, 1)'),
             ('approx_rank_score_at(%L, 1)'), ('approx_rank_histogram(%L)'), ('approx_rank_verify(%L)'),
             ('approx_rank_rebuild(%L)'), ('approx_rank_untrack(%L)'), ('approx_rank_export(%L)'),
             ('approx_rank_finalize(%L, ''results'')')) c(call);
SELECT approx_rank(NULL, 1); \echo :SQLSTATE

-- Defining.
SELECT approx_rank_track('', 'scores', 'id', 'points'); \echo :SQLSTATE
SELECT approx_rank_track('n', 'scores', 'id', 'points', top_size => 0); \echo :SQLSTATE
SELECT approx_rank_track('n', 'scores', 'id', 'points', low_max => -1); \echo :SQLSTATE
SELECT * FROM try(
    $$approx_rank_track(NULL, 'scores', 'id', 'points')$$,
    $$approx_rank_track('n', NULL, 'id', 'points')$$,
    $$approx_rank_track('n', 'scores', NULL, 'points')$$,
    $$approx_rank_track('n', 'scores', 'id', NULL)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', ascending => NULL)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', public_read => NULL)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', top_size => NULL)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', top_size => 100001)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', top_size => -2147483648)$$,
    $$approx_rank_track('n', 'scores', 'id', 'points', low_max => 100001)$$,
    $$approx_rank_track('n', 'scores', '', 'points')$$,
    $$approx_rank_track('n', 0, 'id', 'points')$$,
    $$approx_rank_track('n', 4000000000, 'id', 'points')$$,
    $$approx_rank_untrack('m', NULL)$$);

-- Reading.
SELECT * FROM approx_rank_top('m', -1); \echo :SQLSTATE
SELECT * FROM approx_rank_histogram('m', 0); \echo :SQLSTATE
SELECT * FROM try(
    $$approx_rank_top('m', NULL)$$, $$approx_rank_top('m', 1, NULL)$$, $$approx_rank_top('m', 1, -1)$$,
    $$approx_rank_top('m', 9223372036854775807, 9223372036854775807)$$, $$approx_rank_top('m', 1, 4294967296)$$,
    $$approx_rank_around('m', 1, NULL)$$, $$approx_rank_around('m', 1, -1)$$,
    $$approx_rank_around('m', 1, 100001)$$, $$approx_rank_score_at('m', -9223372036854775808)$$,
    $$approx_rank_histogram('m', NULL)$$, $$approx_rank_histogram('m', -1)$$,
    $$approx_rank_histogram('m', 10001)$$);
SELECT count(*) FROM approx_rank_around('m', 1, 100000);
SELECT count(*) <= 10000 AS bins, sum(entries) FROM approx_rank_histogram('m', 10000);
SELECT approx_rank('m', repeat('9', 100000)) AS vast, approx_rank('m', '-1e100000') AS vastly_negative;

-- Finalizing.
SELECT * FROM try(
    $$approx_rank_finalize('m', NULL)$$, $$approx_rank_finalize('m', '')$$,
    $$approx_rank_finalize('m', 'results', replace => NULL)$$,
    $$approx_rank_finalize('m', 'results', from_table => 4000000000)$$,
    $$approx_rank_finalize('m', 'two words')$$, $$approx_rank_finalize('m', '"open')$$,
    $$approx_rank_finalize('m', 'a.b.c.d')$$, $$approx_rank_finalize('m', 'nowhere.results')$$);

-- None of that left anything behind.
SELECT relname FROM pg_class WHERE relnamespace = 'game'::regnamespace ORDER BY 1;
CALL check_ranks();
