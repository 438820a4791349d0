-- SQL that was written against 0.1.0. It must print the same on every later version.
BEGIN;

SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger
WHERE tgfoid = 'approx_rank_trigger'::regproc ORDER BY 1;
SELECT metric, score_table, id_column, score_column, ascending, board_column, exclude_column,
    top_size, low_max, public_read
FROM my_metrics WHERE score_table IS NOT NULL ORDER BY metric;
SELECT metric, top_size, last_error FROM my_metric_rows WHERE score_table IS NOT NULL ORDER BY metric;
SELECT board, entries, best_score FROM my_boards WHERE metric = 'countries' ORDER BY board;
SELECT a.memory_allowed, a.faults, b.faults FROM my_info AS a, my_info_row AS b;
SELECT source FROM my_sources WHERE metric = 'global';
TABLE my_top;
TABLE my_around;
TABLE my_histogram;
TABLE my_figures;

-- A stored definition equals the one that the same call gives today, so this is no error.
SELECT approx_rank_track('countries', 'scores', 'id', 'points', false, 'country', 'banned', 200, 50, true);
SELECT approx_rank_track('laps', 'laps', 'driver', 'seconds', true, low_max => NULL);

-- A stored result table may still be replaced.
SELECT approx_rank_finalize('global', 'results', replace => true);
SELECT * FROM results ORDER BY place LIMIT 3;

SELECT start_event('event');
SELECT end_event('event');

-- Every way to pass a metric's name finds one function.
CREATE DOMAIN label AS text;
SELECT approx_rank_track('a', 'tickets', 'number', 'number');
SELECT approx_rank_track('a'::text, 'tickets'::regclass, 'number'::name, 'number'::name);
SELECT approx_rank_track('a'::varchar, 'tickets'::varchar, 'number'::varchar, 'number'::varchar);
SELECT approx_rank_track('a'::name, 'tickets'::text, 'number'::text, 'number'::text);
SELECT approx_rank_track('a'::char(1), 'tickets'::regclass::oid, 'number', 'number');
SELECT approx_rank_track('a'::label, 'tickets', 'number', 'number', top_size => 1000::smallint);
SELECT approx_rank_track(score_column => 'number', id_column => 'number', score_table => 'tickets',
    metric => 'a');
PREPARE track_untyped AS SELECT approx_rank_track($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);
EXECUTE track_untyped('a', 'tickets', 'number', 'number', false, NULL, NULL, 1000, 300, false);
PREPARE track_named AS SELECT approx_rank_track(metric => $1, score_table => $2, id_column => $3,
    score_column => $4, ascending => $5);
EXECUTE track_named('a', 'tickets', 'number', 'number', false);
PREPARE track_typed(varchar, varchar, varchar, varchar) AS SELECT approx_rank_track($1, $2, $3, $4);
EXECUTE track_typed('a', 'tickets', 'number', 'number');

SELECT approx_rank_finalize('a', 'r1'), approx_rank_finalize('a'::text, 'r2'::text),
    approx_rank_finalize('a'::varchar, 'r3'::varchar), approx_rank_finalize('a'::name, 'r4'::name),
    approx_rank_finalize('a'::label, 'r5', 'number'),
    approx_rank_finalize(result_table => 'r6', metric => 'countries', board => 'c1'),
    approx_rank_finalize('countries', 'r7', NULL, 'c2'::varchar, 'scores', false);
PREPARE finalize_untyped AS SELECT approx_rank_finalize($1, $2, $3, $4, $5, $6);
EXECUTE finalize_untyped('countries', 'r8', 'id', 'c0', NULL, true);
PREPARE finalize_typed(varchar, varchar, boolean) AS SELECT approx_rank_finalize($1, $2, replace => $3);
EXECUTE finalize_typed('a', 'r8', true);
SELECT name, parameter_types FROM pg_prepared_statements ORDER BY name;

PREPARE read_untyped AS
SELECT approx_rank($1, $2), approx_rank_count($1), (approx_rank_detail($1, $2)).worst,
    (SELECT count(*) FROM approx_rank_top($1, $3)), (SELECT count(*) FROM approx_rank_around($1, $2));
EXECUTE read_untyped('a', '400', 5);
SELECT approx_rank_untrack('a'), approx_rank_untrack('global');

ROLLBACK;
