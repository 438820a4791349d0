-- One line for each name of a function or view of the extension: its signatures, or its columns.
-- Users' calls, views and grants depend on these, so an update may add lines and change none.
WITH members AS (
    SELECT classid, objid FROM pg_depend JOIN pg_extension AS e ON (refclassid, refobjid) = (e.tableoid, e.oid)
    WHERE extname = 'approx_rank' AND deptype = 'e')
SELECT proname, string_agg(signature, '; ' ORDER BY signature)
FROM pg_proc, concat(pg_get_function_identity_arguments(oid), ' -> ', pg_get_function_result(oid)) AS signature
WHERE (tableoid, oid) IN (TABLE members) GROUP BY proname
UNION ALL
SELECT relname, string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid
WHERE relkind = 'v' AND (c.tableoid, c.oid) IN (TABLE members) GROUP BY relname;
