-- approx_rank_define and approx_rank_definition: the query's grammar, options, and triggers.
\i sql/include/helpers.sql
\i sql/include/defined.sql
\pset format unaligned
\pset tuples_only on

-- Contest order: only rows that are equal in both keys share a rank.
CREATE TABLE standings (id int PRIMARY KEY, solved int, penalty int, at date, team text,
                        deleted_at timestamptz, banned boolean);
INSERT INTO standings VALUES (1, 5, 100, '2030-01-01', 'a'), (2, 5, 200, '2030-01-03', 'a'),
                             (3, 5, 200, '2030-01-02', 'a'), (4, 5, 300, NULL, 'a');
INSERT INTO standings VALUES (5, 9, 0, NULL, 'a', '2030-01-01');
SELECT pg_relation_filenode('standings') AS storage \gset
SELECT approx_rank_define('contest', $$
    SELECT id, rank() OVER (ORDER BY solved DESC, penalty) AS r FROM standings
    WHERE deleted_at IS NULL ORDER BY r, at $$);
SELECT pg_relation_filenode('standings') = :storage AS not_rewritten;
SELECT id, approx_rank_of('contest', id), approx_rank_place('contest', id) FROM standings ORDER BY id;
SELECT approx_rank_definition('contest') \gexec
SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgrelid = 'standings'::regclass ORDER BY tgname;

-- The same definition again changes nothing, however it is spelled.  Another is refused.
SELECT approx_rank_define('contest', approx_rank_definition('contest'), '{"exact": true}');
SELECT approx_rank_define('contest', $$
    SELECT s.id AS who, pg_catalog.rank() OVER (ORDER BY s.solved DESC NULLS LAST, penalty ASC, solved)
    FROM game.standings s WHERE NOT (deleted_at IS NOT NULL) AND true ORDER BY rank, penalty, at, who; $$);
SELECT approx_rank_define('contest', replace(approx_rank_definition('contest'), 'at IS', 'at IS NOT')); \echo :SQLSTATE
SELECT approx_rank_untrack('contest');

-- What approx_rank_track can say is stored as it stores it.
SELECT approx_rank_track('old', 'standings', 'id', 'solved', ascending => true, board_column => 'team',
                         exclude_column => 'banned', tie_break_column => 'at', top_size => 5, low_max => NULL);
SELECT approx_rank_definition('old');
SELECT approx_rank_define('new', approx_rank_definition('old'), '{"top_size": 5, "low_max": null}');
SELECT count(*), count(DISTINCT (replace(pg_get_triggerdef(oid), 'new', 'old'), tgenabled))
FROM pg_trigger WHERE tgrelid = 'standings'::regclass;
SELECT approx_rank_define('plain', 'SELECT id, rank() OVER (ORDER BY solved DESC) FROM standings');
SELECT approx_rank_track('plain', 'standings', 'id', 'solved');

-- Directions and NULLS orders are SQL's.  A definition survives odd names.
CREATE TABLE "Odd one" (rank text COLLATE "POSIX" PRIMARY KEY, "select" int, rank_ boolean, "a b" date, dense_rank int);
INSERT INTO "Odd one" SELECT 'p' || i, i % 2, nullif(i % 3, 0) = 1, '2030-01-01'::date + nullif(i % 5, 0), nullif(i % 7, 0)
FROM generate_series(1, 200) i;
CREATE TABLE queries AS SELECT 'q' || n AS metric, query FROM unnest(ARRAY[
    'SELECT rank, rank() OVER (ORDER BY "select") FROM "Odd one" ORDER BY 2, rank_ DESC, 1 DESC',
    'SELECT rank, dense_rank() OVER (ORDER BY "select" DESC, rank_ NULLS FIRST) FROM "Odd one" o ORDER BY 2, o.dense_rank DESC NULLS LAST, "a b", rank',
    'SELECT rank, rank() OVER (ORDER BY "select", "a b" DESC, rank_, dense_rank) r FROM "Odd one" ORDER BY r, rank COLLATE "C"'
    ]) WITH ORDINALITY q(query, n);
SELECT count(approx_rank_define(metric, query)) FROM queries;
SELECT approx_rank_definition(metric) FROM queries;
SELECT count(approx_rank_define(metric, approx_rank_definition(metric))) FROM queries;
SELECT metric, exact, compare(metric, query), compare(metric, approx_rank_definition(metric))
FROM queries JOIN approx_rank_metrics USING (metric) ORDER BY 1;

-- A country code, a period and a soft delete need no new column.
CREATE TABLE seasons (id int PRIMARY KEY, pts int, country char(2), ends timestamptz, deleted_at timestamptz);
INSERT INTO seasons VALUES (1, 5, 'US', '2030-01-01Z', NULL), (2, 7, 'US', '2030-01-01Z', NULL),
                           (3, 9, 'US', '2030-01-01Z', now()), (4, 0, 'US', '2030-01-01Z', NULL), (5, 8, 'DE', '2030-01-01Z', NULL);
SELECT approx_rank_define('seasons', $$SELECT id, rank() OVER (PARTITION BY country, ends ORDER BY pts DESC)
                                       FROM seasons WHERE deleted_at IS NULL AND pts <> 0$$);
SELECT rank, id FROM approx_rank_page('seasons', board => ROW('US', timestamptz '2030-01-01Z'));
SELECT approx_rank_track('x', 'seasons', 'id', 'pts', exclude_column => 'deleted_at');

-- Options
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY solved) FROM standings',
                          '{"exact": true, "top_size": 7.0, "low_max": 0, "public_read": true}');
SELECT ascending, exact, top_size, low_max, public_read FROM approx_rank_metrics WHERE metric = 'm';
SELECT approx_rank_define('x', 'SELECT id, rank() OVER (ORDER BY solved) FROM standings', '{"topsize": 7}'); \echo :SQLSTATE
SELECT approx_rank_define('x', 'SELECT id, dense_rank() OVER (ORDER BY solved) FROM standings', '{"exact": false}'); \echo :SQLSTATE
SELECT options, attempt('SELECT id, rank() OVER (ORDER BY solved) FROM standings', options)
FROM unnest(ARRAY['[]', '3', 'null', NULL, '{"exact": 1}', '{"exact": null}', '{"top_size": "5"}', '{"top_size": 0}',
                  '{"top_size": 1.5}', '{"top_size": 1e30}', '{"low_max": -1}', '{"public_read": {}}',
                  '{"exact": false}']::jsonb[]) options;
SELECT attempt(NULL), outcome('SELECT approx_rank_definition(NULL)'), outcome($$SELECT approx_rank_definition('x')$$);

-- The notice about repeated ids.  Only the last index keeps them out.
CREATE TABLE runs (id int, level int, points int, valid boolean, serial int PRIMARY KEY);
CREATE UNIQUE INDEX ON runs (id, level, points);
CREATE UNIQUE INDEX ON runs (id, level) WHERE points > 0;
CREATE UNIQUE INDEX ON runs (id, (level + 1));
CREATE INDEX ON runs (id);
SELECT approx_rank_define('r1', 'SELECT id, rank() OVER (PARTITION BY level ORDER BY points) FROM runs WHERE valid');
CREATE UNIQUE INDEX ON runs (level, id) INCLUDE (points) WHERE valid;
SELECT approx_rank_define('r2', 'SELECT id, rank() OVER (PARTITION BY level ORDER BY points) FROM runs WHERE valid');

-- Rights: EXECUTE on what the functions stand for, ownership, and SELECT on the condition's columns.
CREATE ROLE regress_definer;
SET ROLE regress_definer;
CREATE TABLE mine (id int PRIMARY KEY, points int);
SELECT attempt(ranking('runs', 'no_such_column')) AS not_owner, attempt(ranking('mine', 'true')) AS owner;
SELECT outcome($$SELECT approx_rank_definition('r2')$$) AS hidden, outcome($$SELECT approx_rank_definition('m')$$) AS public;
RESET ROLE;
GRANT SELECT (id, level, points) ON runs TO regress_definer;
SET ROLE regress_definer;
SELECT approx_rank_count('r2', 1);
SELECT outcome($$SELECT approx_rank_definition('r2')$$);
RESET ROLE;
GRANT SELECT (valid) ON runs TO regress_definer;
REVOKE EXECUTE ON FUNCTION approx_rank_track(approx_rank_name, regclass, name, name, boolean, name, name, integer,
                                             integer, boolean, name, boolean, name[]) FROM PUBLIC;
SET ROLE regress_definer;
SELECT approx_rank_count('r2', 1), outcome($$SELECT approx_rank_definition('r2')$$);
SELECT attempt(ranking('mine', 'true')), attempt(ranking('mine', 'true'), '{"exact": true}');
RESET ROLE;
REVOKE SELECT ON approx_rank_metrics FROM PUBLIC;
SET ROLE regress_definer;
SELECT approx_rank_definition('r2');
RESET ROLE;
GRANT SELECT ON approx_rank_metrics TO PUBLIC;
REVOKE EXECUTE ON FUNCTION approx_rank_list_metrics(),
    approx_rank_track(text, regclass, name, name, boolean, name, name, integer, integer, boolean) FROM PUBLIC;
SET ROLE regress_definer;
SELECT attempt(ranking('mine', 'true')), outcome($$SELECT approx_rank_definition('r2')$$);
RESET ROLE;
DROP OWNED BY regress_definer;
DROP ROLE regress_definer;

BEGIN READ ONLY;
SELECT attempt(ranking('runs', 'valid'));
ROLLBACK;
