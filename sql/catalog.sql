-- What CREATE EXTENSION makes.
\i sql/include/helpers.sql

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'approx_rank');
CREATE VIEW functions AS SELECT p.* FROM pg_proc p JOIN members ON classid = 'pg_proc'::regclass AND objid = p.oid;
\pset format unaligned

-- The interface, as callers depend on it.
SELECT format('%s(%s) -> %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid)) COLLATE "C" AS function
FROM functions ORDER BY 1;
SELECT relname, string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum) AS columns
FROM members JOIN pg_class c ON classid = 'pg_class'::regclass AND objid = c.oid
JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
GROUP BY 1 ORDER BY 1;
\pset format aligned

-- The labels that the planner trusts, and who may call what.
SELECT DISTINCT proname, provolatile, proparallel, prosecdef, proleakproof,
       has_function_privilege('public', oid, 'EXECUTE') AS public
FROM functions ORDER BY 1;

-- Every object has a comment and the extension's prefix.  Row types come with their relations.
SELECT count(*) > 20 AS found, string_agg(identity, ', ') FILTER (WHERE description IS NULL) AS uncommented,
       string_agg(identity, ', ') FILTER (WHERE identity NOT LIKE '%public.approx\_rank%') AS unprefixed
FROM members, pg_identify_object(classid, objid, 0), obj_description(objid, classid::regclass::name) description
WHERE classid <> 'pg_type'::regclass;

-- Metrics hold on to the extension, and go with it.  Their tables stay writable.
CALL create_scores('scores', 10);
SELECT approx_rank_track('m', 'scores', 'id', 'points');
SELECT outcome('DROP EXTENSION approx_rank');
SET client_min_messages = warning;
BEGIN;
DELETE FROM scores WHERE id = 1;
DROP EXTENSION approx_rank CASCADE;
DELETE FROM scores WHERE id = 2;
COMMIT;
CREATE EXTENSION approx_rank SCHEMA public;
SELECT count(*) AS metrics FROM approx_rank_metrics;
SELECT approx_rank_track('m', 'scores', 'id', 'points');
SELECT approx_rank_count('m');
