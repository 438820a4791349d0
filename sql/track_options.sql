-- The options tie_break_column, exact and board_columns, and how a trigger holds them.
\i sql/include/helpers.sql

CREATE DOMAIN moment AS timestamptz;
CREATE TABLE scores (id int, points int, a int, b text, c date, d boolean, e int, at moment, local timestamp,
                     lap interval, ratio real, fixed numeric(10, 2), free numeric, tag uuid);
CREATE VIEW options AS
SELECT substring(definition FROM 'UPDATE OF (.*) OR') AS columns, substring(definition FROM '''(id=.*)''') AS options
FROM pg_trigger, pg_get_triggerdef(oid) definition WHERE tgrelid = 'scores'::regclass AND tgnargs = 2 ORDER BY tgname;

-- Without a new option, the text is the one that version 0.1.0 reads.
BEGIN;
SELECT approx_rank_track('m1', 'scores', 'id', 'points', board_column => 'a', exclude_column => 'd'),
       approx_rank_track('m2', 'scores', 'id', 'points', board_columns => '{a}', exclude_column => 'd', exact => false),
       approx_rank_track('m3', 'scores', 'id', 'points', exact => true),
       approx_rank_track('m4', 'scores', 'id', 'points', tie_break_column => 'at'),
       approx_rank_track('m5', 'scores', 'id', 'points', tie_break_column => 'id', board_columns => '{c,b,a,d}');
TABLE options;

-- Tracking again needs the same options.
SELECT metric, options, outcome(format($$SELECT approx_rank_track(%L, 'scores', 'id', 'points', %s)$$, metric, options))
FROM (VALUES ('m2', $$board_column => 'a', exclude_column => 'd'$$), ('m3', 'exact => true'), ('m3', 'exact => false'),
             ('m4', $$tie_break_column => 'at'$$), ('m4', $$tie_break_column => 'local'$$),
             ('m5', $$tie_break_column => 'id', board_columns => '{c,b,a,d}'$$),
             ('m5', $$tie_break_column => 'id', board_columns => '{c,a,b,d}'$$)) o(metric, options);

-- The new columns are guarded, and can be retyped.
SELECT outcome('ALTER TABLE scores DROP at') AS drop, outcome('ALTER TABLE scores ALTER at TYPE text') AS text,
       outcome('ALTER TABLE scores ALTER at TYPE date, ALTER b TYPE varchar') AS date;
ROLLBACK;

-- Tie-break types.
BEGIN;
SELECT name, outcome(format($$SELECT approx_rank_track(%1$L, 'scores', 'id', 'points', tie_break_column => %1$L)$$, name))
FROM unnest('{a,c,at,local,lap,ratio,fixed,free,b,d,tag,missing}'::text[]) name;
ROLLBACK;
SELECT approx_rank_track('m', 'scores', 'id', 'points', tie_break_column => 'b'); \echo :SQLSTATE

-- Bad arguments.
SELECT options, outcome(format($$SELECT approx_rank_track('m', 'scores', 'id', 'points', %s)$$, options))
FROM (VALUES ('exact => NULL'), ($$board_columns => '{}'$$), ($$board_columns => '{a,b,c,d,e}'$$),
             ($$board_columns => '{a,NULL}'$$), ($$board_columns => '{{a},{b}}'$$), ($$board_columns => '{a,b,a}'$$),
             ($$board_columns => '{a,nope}'$$), ($$board_columns => '{a,ratio}'$$),
             ($$board_columns => '{a,b}', board_column => 'a'$$)) o(options);

-- A trigger's options are read by name.
CREATE FUNCTION read_options(options text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER t AFTER UPDATE OF id, points, a OR TRUNCATE ON scores '
                   'EXECUTE FUNCTION approx_rank_trigger(m, %L)',
                   options || ' public_read=0 low_max=5 top_size=9 ascending=0 exclude=0 score=2 id=1');
    DROP TRIGGER t ON scores;
    RETURN 'ok';
EXCEPTION WHEN invalid_object_definition THEN
    RETURN split_part(SQLERRM, ': ', 2);
END $$;
SELECT options, read_options(options) FROM (VALUES
    ('version=1 board=3'), ('exact=1  board2=1 board=3 version=2'), ('board=0'), ('version=4 board=0'),
    ('version=2 board=0 colour=1'), ('version=1 board=0 exact=1'), ('version=2 board=0 board=0'),
    ('version=2 board'), ('version=2 board=1x'), ('version=2 board=0 exact=2'),
    ('version=2 board=0 tie_break=4'), ('version=2 board=3 board3=1')) o(options);

-- A REVOKE that names the function of 0.1.0 governs the one with the new options too.
CREATE ROLE regress_tracker;
ALTER TABLE scores OWNER TO regress_tracker;
\set released 'FUNCTION approx_rank_track(text, regclass, name, name, boolean, name, name, integer, integer, boolean)'
REVOKE EXECUTE ON :released FROM PUBLIC;
SET ROLE regress_tracker;
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_columns => '{a,b}'); \echo :SQLSTATE
RESET ROLE;
GRANT EXECUTE ON :released TO regress_tracker;
SET ROLE regress_tracker;
SELECT approx_rank_track('m', 'scores', 'id', 'points', board_columns => '{a,b}');
RESET ROLE;
DROP OWNED BY regress_tracker CASCADE;
DROP ROLE regress_tracker;
