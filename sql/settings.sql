-- The settings.  Tests that change them need a server of their own, and are in test/tap.
\i sql/include/helpers.sql

SELECT name, vartype, unit, boot_val, min_val, enumvals, context, short_desc <> '' AS described
FROM pg_settings WHERE name LIKE 'approx\_rank.%' ORDER BY name COLLATE "C";

-- They hold for the whole server.  A superuser's session may set only source_name.
SELECT name, outcome(format('SET %s TO DEFAULT', name))
FROM pg_settings WHERE name LIKE 'approx\_rank.%' ORDER BY name COLLATE "C";

-- Bad values are refused before they reach the configuration.
\set VERBOSITY sqlstate
ALTER SYSTEM SET approx_rank.max_memory = '63kB';
ALTER SYSTEM SET approx_rank.tolerance = 0;
ALTER SYSTEM SET approx_rank.tolerance = 2;
ALTER SYSTEM SET approx_rank.publish = 'sometimes';
ALTER SYSTEM SET approx_rank.publish_rate = -1;
