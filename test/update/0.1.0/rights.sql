-- What each role may do with the objects whose rights game.sql changed.
SELECT rolname, signature, has_function_privilege(oid, signature, 'EXECUTE')
FROM pg_roles, unnest(ARRAY[
    'approx_rank_track(text, regclass, name, name, boolean, name, name, integer, integer, boolean)',
    'approx_rank_finalize(text, text, name, anycompatible, regclass, boolean)',
    'approx_rank_histogram(text, bigint, anycompatible)',
    'approx_rank_import(text, text, bytea)',
    'approx_rank_get_info()']) AS signature
WHERE rolname IN ('organizer', 'player') ORDER BY 1, 2;

SELECT rolname, name, has_table_privilege(oid, name, 'SELECT'),
    has_column_privilege(oid, name, 'metric', 'SELECT')
FROM pg_roles, unnest(ARRAY['approx_rank_metrics', 'approx_rank_images']) AS name
WHERE rolname IN ('organizer', 'player') ORDER BY 1, 2;
