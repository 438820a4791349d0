-- Names that need quoting work everywhere.
\i sql/include/helpers.sql

CREATE SCHEMA "My ""Game""";
CREATE TABLE "My ""Game"""."High.Scores; --" (
    "Player's id" text, "select" int, "país %s" text, "a,b=c\" boolean, "When?" int);
\set scores '"My ""Game"""."High.Scores; --"'
INSERT INTO :scores SELECT 'p' || i, i * 7, 'it''s ' || i % 2, i % 50 = 0, -i FROM generate_series(1, 400) i;
CREATE TABLE names (name text);
INSERT INTO names VALUES ('it''s'), ('"quoted"'), ('back\slash\000'), ('100%s %n'), (' '), ('週間ランキング'),
    ('top_size=5,ascending'), ('$$; SELECT 1/0; --'), ('NULL'), ('42');
SELECT count(approx_rank_track(name, :'scores', 'Player''s id', 'select', board_column => 'país %s',
                               exclude_column => 'a,b=c\', top_size => 10))
FROM names;
SELECT score_table, id_column, score_column, board_column, exclude_column, count(*)
FROM approx_rank_metrics JOIN names ON name = metric GROUP BY 1, 2, 3, 4, 5;
SELECT count(*) FROM approx_rank_boards JOIN names ON name = metric;
UPDATE :scores SET "select" = "select" / 100;
CALL check_ranks();
SELECT bool_and(ok) FROM names, approx_rank_verify(name);

SELECT approx_rank_finalize('it''s', '"My ""Game"""."Final; %I"', 'When?', 'it''s 1', :'scores');
SELECT * FROM "My ""Game"""."Final; %I" WHERE place <= 3 ORDER BY place;
SELECT DISTINCT approx_rank_finalize(name, '"My ""Game"""."Final; %I"', replace => true) FROM names;
SELECT approx_rank('100%s %', 1);

-- The old string syntax changes nothing.
SET standard_conforming_strings = off;
SELECT approx_rank_track(E'new\\''s', :'scores', 'Player''s id', 'select');
RESET standard_conforming_strings;
SELECT approx_rank_count('new\''s');

-- A user's trigger may already have the name that a metric's would get, and a metric's may be renamed.
CALL create_scores('first', 3);
CALL create_scores('second', 4);
SELECT approx_rank_track('m', 'first', 'id', 'points');
SELECT outcome(format('CREATE TRIGGER %I BEFORE UPDATE ON second FOR EACH ROW
                       EXECUTE FUNCTION suppress_redundant_updates_trigger()', tgname)) AS taken,
       outcome(format('ALTER TRIGGER %I ON first RENAME TO %I', tgname, 'Mine ' || tgtype)) AS renamed
FROM pg_trigger WHERE tgrelid = 'first'::regclass;
DELETE FROM first WHERE id = 1;
CALL check_ranks('m');
SELECT approx_rank_untrack('m');
SELECT approx_rank_track('m', 'second', 'id', 'points');
CALL check_ranks('m');
CALL check_faults();

SELECT bool_and(approx_rank_untrack(metric)) FROM approx_rank_metrics;
DROP TABLE :scores, "My ""Game"""."Final; %I";
DROP SCHEMA "My ""Game""";
