-- Boards that are named by several columns.
\i sql/include/helpers.sql

CREATE TYPE car AS ENUM ('gt3', 'formula, "one"');
CREATE DOMAIN year AS smallint;
CREATE TABLE laps (id int, took int, season year, car car, track varchar, wet boolean, day date, event uuid);
INSERT INTO laps
SELECT i, floor(100 * noise(i)), 2030 + i % 2, (enum_range(NULL::car))[1 + i / 2 % 2],
       (ARRAY['spa', '', ' a (b) \ "c", d', repeat('long', 40), NULL])[1 + i % 5], i % 3 = 0,
       date '2030-01-01' + i % 2, md5((i % 3)::text)::uuid
FROM generate_series(1, 600) i;
SELECT approx_rank_track('four', 'laps', 'id', 'took', true, board_columns => '{season,track,car,wet}'),
       approx_rank_track('two', 'laps', 'id', 'took', board_columns => '{event,day}'),
       approx_rank_track('one', 'laps', 'id', 'took', board_columns => '{season}');

-- A row and its text name the same board.  A row with a NULL in a board column is no entry.
CREATE VIEW agreement AS
SELECT count(*) AS entries,
       count(*) FILTER (WHERE approx_rank('four', took, ROW(season, track, car, wet)) = four) AS as_row,
       count(*) FILTER (WHERE approx_rank('four', took, ROW(season, track, car, wet)::text) = four) AS as_text,
       count(*) FILTER (WHERE approx_rank_count('four', ROW(season, track, car, wet)) = size) AS counted
FROM (SELECT *, rank() OVER (board ORDER BY took) AS four, count(*) OVER board AS size
      FROM laps WHERE track IS NOT NULL WINDOW board AS (PARTITION BY season, track, car, wet)) l;
TABLE agreement;
SELECT count(*) FILTER (WHERE approx_rank('two', took, ROW(event, day)) = two) AS two,
       count(*) FILTER (WHERE approx_rank('one', took, season) = one) AS one
FROM (SELECT *, rank() OVER (PARTITION BY event, day ORDER BY took DESC) AS two,
             rank() OVER (PARTITION BY season ORDER BY took DESC) AS one FROM laps) l;

-- A change of any one column moves the entry, before and after commit.
BEGIN;
UPDATE laps SET wet = NOT wet WHERE id % 7 = 0;
UPDATE laps SET track = CASE WHEN track IS NULL THEN 'spa' END WHERE id % 11 = 0;
TABLE agreement;
COMMIT;
TABLE agreement;
SELECT ok FROM approx_rank_verify('four');

-- The view shows each board as its row's text.
SELECT count(*) AS boards, count(*) FILTER (WHERE b.entries = l.entries) AS agree
FROM (SELECT * FROM approx_rank_boards WHERE metric = 'four') b
FULL JOIN (SELECT ROW(season, track, car, wet)::text AS board, count(*) AS entries
           FROM laps WHERE track IS NOT NULL GROUP BY 1) l USING (board);

-- An image holds the enum by name, and a clone takes the same rows.
SELECT approx_rank_import('clone', 'elsewhere', approx_rank_export('four'));
SELECT count(*) FILTER (WHERE approx_rank('clone', took, board) = approx_rank('four', took, board)) AS agree
FROM (SELECT took, ROW(season, track, car, wet) AS board FROM laps WHERE track IS NOT NULL) l;
SELECT approx_rank_untrack('clone');

-- Fields take any comparable type.  A board that no row can have is empty.
CREATE TYPE key AS (season bigint, gone int, track text, car text, wet boolean);
ALTER TYPE key DROP ATTRIBUTE gone;
CREATE FUNCTION count_of(board text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format($query$SELECT approx_rank_count('four', %s)$query$, board) INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN 'error ' || SQLSTATE;
END $$;
SELECT count(*) FROM laps WHERE (season, track, car, wet) = (2030, 'spa', 'gt3', false);
SELECT board, count_of(board) FROM (VALUES
    ($$ROW(2030, 'spa', 'gt3', false)$$), ($$ROW('2030', 'spa', 'gt3', 'f')$$),
    ($$ROW(2030.0, 'spa'::char(5), 'gt3'::varchar, false)$$), ($$ROW(2030, 'spa', 'gt3', false)::key$$),
    ($$' (2030,"s"p\a,gt3,false) '$$),
    ($$ROW(2030.5, 'spa', 'gt3', false)$$), ($$ROW(2030, 'spa', 'kart', false)$$),
    ($$ROW(2030, NULL, 'gt3', false)$$), ($$'(2030,,gt3,f)'$$),
    ($$ROW(2030, 'spa', 'gt3')$$), ($$ROW(1, 2, 3, 4, 5, 6)$$), ($$ROW()$$), ($$'(2030,spa)'$$),
    ($$'(1,2,3,4,5,6)'$$), ($$2030$$), ($$'spa'$$), ($$''$$),
    ($$'(2030,spa,gt3,f'$$), ($$'(2030,"spa,gt3,f)'$$), ($$'(2030,spa,gt3,f)x'$$), ($$'(2030,spa,gt3,f\'$$),
    ($$'(soon,spa,gt3,f)'$$), ($$ROW(NULL, 'spa', 'gt3', 1)$$)) b(board);
SELECT approx_rank_count('four', ROW(2030, 'spa')); \echo :SQLSTATE
SELECT approx_rank_count('four'); \echo :SQLSTATE

-- Reading needs SELECT on every board column, and on the tie-break.
SELECT approx_rank_track('tied', 'laps', 'id', 'took', tie_break_column => 'day');
CREATE ROLE regress_fan;
GRANT SELECT (id, took, season, track, car) ON laps TO regress_fan;
SET ROLE regress_fan;
SELECT count_of($$'(2030,spa,gt3,f)'$$), outcome($$SELECT approx_rank_count('tied')$$) AS tied;
RESET ROLE;
GRANT SELECT (wet) ON laps TO regress_fan;
SET ROLE regress_fan;
SELECT count_of($$'(2030,spa,gt3,f)'$$);
RESET ROLE;
DROP OWNED BY regress_fan;
DROP ROLE regress_fan;
SELECT approx_rank_untrack('tied');
CALL check_faults();
