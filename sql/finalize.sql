-- approx_rank_finalize: exact results in a table.
\i sql/include/helpers.sql

CREATE DOMAIN handle AS varchar(10);
CREATE TABLE scores (name handle, points numeric(6, 1), level smallint, reached_at date, banned boolean, notes json);
INSERT INTO scores VALUES
    ('ann', 50, 1, '2030-01-03', false), ('bob', 50, 1, '2030-01-01', NULL), ('Zoe', 50, 1, NULL, false),
    ('cat', 70, 2, '2030-01-05', false), ('dan', 10, 2, '2030-01-02', false), ('eve', 99, 1, '2030-01-01', true),
    ('fay', NULL, 1, '2030-01-01', false), (NULL, 60, 1, '2030-01-01', false), ('gus', 5, NULL, NULL, false);
SELECT approx_rank_track('m', 'scores', 'name', 'points', exclude_column => 'banned'),
       approx_rank_track('levels', 'scores', 'name', 'points', true, 'level', 'banned');
CREATE FUNCTION layout(result regclass, OUT columns text, OUT indexes text) LANGUAGE sql AS $$
    SELECT (SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = result AND attnum > 0),
           (SELECT string_agg(columns, ' ' ORDER BY columns COLLATE "C")
            FROM pg_index, substring(pg_get_indexdef(indexrelid) FROM '\(.*\)') columns WHERE indrelid = result)
$$;

-- Ties share a rank, and places go by id, as in the live list.
SELECT approx_rank_finalize('m', 'results');
SELECT * FROM results ORDER BY place;
SELECT * FROM layout('results');
SELECT ARRAY(SELECT id::text FROM results ORDER BY place) = ARRAY(SELECT id FROM approx_rank_top('m')) AS same_order;

-- The smaller tie-break wins, and NULL loses.  Ranks are not affected.
SELECT approx_rank_finalize('m', 'earliest', tie_break_column => 'reached_at');
SELECT * FROM earliest ORDER BY place;
SELECT approx_rank_finalize('m', 'other', 'reachedat'); \echo :SQLSTATE
SELECT approx_rank_finalize('m', 'other', 'notes'); \echo :SQLSTATE

-- Every board, or one.  This metric is ascending.
SELECT approx_rank_finalize('levels', 'all_levels', 'reached_at');
SELECT * FROM all_levels ORDER BY board, place;
SELECT * FROM layout('all_levels');
SELECT approx_rank_finalize('levels', 'typed', board => 2) AS typed,
       approx_rank_finalize('levels', 'untyped', board => '2') AS untyped,
       approx_rank_finalize('levels', 'unknown', board => 100000) AS unknown;
SELECT * FROM typed UNION SELECT * FROM untyped ORDER BY place;
SELECT approx_rank_finalize('m', 'other', board => 2); \echo :SQLSTATE
SELECT approx_rank_finalize('levels', 'other', board => true); \echo :SQLSTATE

-- from_table needs the same columns, by name.
CREATE TABLE abroad (banned boolean, points numeric(6, 1), name handle);
INSERT INTO abroad VALUES (false, 60, 'hal'), (true, 80, 'ivy');
CREATE VIEW worldwide AS SELECT banned, points, name FROM scores UNION ALL TABLE abroad;
SELECT approx_rank_finalize('m', 'world', from_table => 'worldwide');
SELECT * FROM world ORDER BY place;
SELECT approx_rank_finalize('levels', 'other', from_table => 'worldwide'); \echo :SQLSTATE
CREATE VIEW as_text AS SELECT name, points::text, banned FROM scores;
SELECT approx_rank_finalize('m', 'other', from_table => 'as_text'); \echo :SQLSTATE

-- The table is a record: later writes change it only through replace.
UPDATE scores SET points = 100 WHERE name = 'gus';
SELECT approx_rank_finalize('m', 'results'); \echo :SQLSTATE
SELECT id FROM results WHERE place = 1;
SELECT approx_rank_finalize('m', 'results', replace => true), approx_rank_finalize('m', 'fresh', replace => true);
SELECT id FROM results WHERE place = 1;

-- replace writes only to what this function made, and views of that go on working.
CREATE TABLE lookalike (LIKE results INCLUDING ALL);
SELECT approx_rank_finalize('m', 'lookalike', replace => true); \echo :SQLSTATE
CREATE VIEW podium AS SELECT * FROM results WHERE place <= 3;
SELECT target, outcome(format($$SELECT approx_rank_finalize('m', %L, replace => true)$$, target))
FROM unnest('{scores,worldwide,results}'::text[]) target;
SELECT (SELECT count(*) FROM scores) AS scores, (SELECT count(*) FROM podium) AS podium;

-- It sees its own transaction, locks out no writer, and is undone by a rollback.
BEGIN;
DELETE FROM scores WHERE level = 1;
SELECT approx_rank_finalize('m', 'world', replace => true);
SELECT mode FROM pg_locks WHERE relation = 'scores'::regclass AND pid = pg_backend_pid() ORDER BY 1;
ROLLBACK;
SELECT count(*) FROM world;
BEGIN READ ONLY;
SELECT outcome($$SELECT approx_rank_finalize('m', 'other')$$);
COMMIT;

-- The result's name is read as in SQL.
SELECT approx_rank_finalize('m', name)
FROM unnest(ARRAY['Folded', '"Week 1; ""final"""', 'helpers.qualified', 'pg_temp.scratch', 'select']) name;
SELECT count(*) FROM folded NATURAL JOIN "Week 1; ""final""" NATURAL JOIN helpers.qualified
                     NATURAL JOIN pg_temp.scratch NATURAL JOIN "select";

-- It needs no board, and is exact where the live ranks are not.
CALL create_scores('many', 5000);
SELECT approx_rank_track('many', 'many', 'id', 'points', top_size => 1);
ALTER TABLE many DISABLE TRIGGER USER;
SELECT approx_rank_finalize('many', 'many_results');
SELECT count(*) AS agree FROM many_results NATURAL JOIN (
    SELECT id, points AS score, rank() OVER (ORDER BY points DESC),
           row_number() OVER (ORDER BY points DESC, id) AS place FROM many) r;

-- Repeated ids, and columns named like the result's.
CREATE TABLE awkward (rank int, place int, board int, score int, id int);
INSERT INTO awkward VALUES (7, 10, 2, 1, 0), (7, 10, 1, 1, 0), (7, 20, 3, 1, 0), (6, 10, 3, 1, 0);
SELECT approx_rank_track('awkward', 'awkward', 'rank', 'place', board_column => 'score');
SELECT approx_rank_finalize('awkward', 'awkward_results', 'board');
SELECT * FROM awkward_results ORDER BY place;
