-- Final places are the live ones, and composite boards keep their columns' names.
\i sql/include/helpers.sql

CREATE FUNCTION agrees(metric text, OUT ids text, OUT as_live boolean) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM approx_rank_finalize(metric, 'results', replace => true);
    SELECT string_agg(r.id || ':' || r.rank, ' ' ORDER BY place),
           bool_and((r.id::text, r.rank) IS NOT DISTINCT FROM (t.id, t.rank)) INTO ids, as_live
    FROM results r FULL JOIN approx_rank_top(metric) WITH ORDINALITY t ON ordinality = place;
END $$;

-- Numerics that are one double tie, also where they round to infinity or to zero.
CREATE TABLE numbers (id int, n numeric, same int DEFAULT 0);
INSERT INTO numbers VALUES (1, 1e20), (2, 1e20 + 1), (3, 1e400), (4, 'Infinity'), (5, 'NaN'), (6, 0), (7, 1e-400),
    (8, -1e401), (9, -1e400), (10, 5e-324), (11, 2::numeric ^ 1024 - 2::numeric ^ 970 - 1),
    (12, 2::numeric ^ 1024 - 2::numeric ^ 970), (13, NULL), (14, 2.47e-324), (15, 2.48e-324);
SET client_min_messages = warning;
SELECT approx_rank_track('numeric', 'numbers', 'id', 'n');
RESET client_min_messages;
SELECT * FROM agrees('numeric');
SELECT score FROM results WHERE id = 2;

-- So do intervals beyond 292,000 years.
CREATE TABLE spans (id int, span interval, same int DEFAULT 0);
INSERT INTO spans VALUES (1, '300000 years'), (2, '400000 years'), (3, '30 days'), (4, '1 month'),
    (5, '-400000 years'), (6, '-300000 years'), (7, NULL);
SELECT approx_rank_track('interval', 'spans', 'id', 'span');
SELECT * FROM agrees('interval');

-- The metric's tie-break is the default, and compares likewise.
SET client_min_messages = warning;
SELECT approx_rank_track('numeric tie', 'numbers', 'id', 'same', tie_break_column => 'n'),
       approx_rank_track('interval tie', 'spans', 'id', 'same', tie_break_column => 'span');
RESET client_min_messages;
SELECT * FROM agrees('numeric tie');
SELECT * FROM agrees('interval tie');

-- Another may be named, and then from_table needs only that one.
CREATE VIEW reversed AS SELECT id, same, -id AS minus FROM spans;
SELECT approx_rank_finalize('interval tie', 'other', from_table => 'reversed'); \echo :SQLSTATE
SELECT approx_rank_finalize('interval tie', 'other', 'minus', from_table => 'reversed');
SELECT array_agg(id ORDER BY place) FROM other;

-- Several board columns
CREATE TABLE laps (driver int, ms int, season int, "Car class" text);
INSERT INTO laps VALUES (1, 90, 2030, 'gt3'), (2, 80, 2030, 'gt3'), (1, 70, 2030, 'f1'), (3, 95, 2031, 'gt3'),
    (4, 60, NULL, 'gt3');
SELECT approx_rank_track('laps', 'laps', 'driver', 'ms', ascending => true, board_columns => '{season,"Car class"}');
SELECT approx_rank_finalize('laps', 'standings');
UPDATE laps SET ms = 50 WHERE driver IN (1, 3);
SELECT approx_rank_finalize('laps', 'standings', board => ROW(2030, 'gt3'), append => true);
SELECT * FROM standings ORDER BY 1, 2, place;
SELECT substring(indexdef FROM '\(.*') FROM pg_indexes WHERE tablename = 'standings' ORDER BY indexname;
SELECT approx_rank_finalize('laps', 'standings', board => '(2031,gt3)', replace => true);
TABLE standings;
SELECT outcome($$SELECT approx_rank_finalize('laps', 'standings', board => ROW(2030), replace => true)$$);

-- A name that the result uses already gets a prefix.
CREATE TABLE leagues (player int, points int, rank int, board_rank int, place text, id int);
INSERT INTO leagues VALUES (1, 10, 2, 3, 'Oslo', 4);
SELECT approx_rank_track('leagues', 'leagues', 'player', 'points', board_columns => '{rank,board_rank,place,id}');
SELECT approx_rank_finalize('leagues', 'tables'), approx_rank_finalize('leagues', 'tables', append => true);
TABLE tables;
