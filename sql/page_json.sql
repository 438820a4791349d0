-- approx_rank_page_json() is approx_rank_page() as one value.
\i sql/include/helpers.sql

CREATE TABLE scores AS
SELECT i AS id, 'p' || i AS name, md5(i::text)::uuid AS uuid, i % 3 AS team, (i * 37) % 101 AS points,
       ((i * 37) % 101 / 8.0)::numeric(9, 3) AS decimal, (i * 37) % 101 / 7::float8 AS float,
       (i * 37) % 101 * interval '1.5 s' AS lap
FROM generate_series(1, 1500) i;
UPDATE scores SET name = E'"quoted"\\ \n\t' || chr(1), points = 500, decimal = 'NaN', float = 'Infinity' WHERE id = 7;
UPDATE scores SET name = '', points = 400, float = 1e300 WHERE id = 8;
UPDATE scores SET name = repeat('long', 5000), points = 50, float = '-Infinity' WHERE id = 9;
SELECT count(approx_rank_track(id || '_' || score, 'scores', id, score, top_size => 20))
FROM unnest('{id,name,uuid}'::text[]) id, unnest('{points,decimal,float,lap}'::text[]) score;
SELECT approx_rank_track('teams', 'scores', 'id', 'points', board_column => 'team');
SELECT approx_rank_define('dense', $$
    SELECT id, dense_rank() OVER (ORDER BY points DESC, team) FROM scores ORDER BY 2, id DESC $$);

SELECT approx_rank_page_json('name_points', 2);
SELECT approx_rank_page_json('id_float', 1) AS infinite, approx_rank_page_json('id_decimal', 1) AS nan;
SELECT approx_rank_page_json('id_points', 0) AS none, approx_rank_page_json('id_points', 5, 1501) AS past_the_end,
       approx_rank_page_json('teams', board => 9) AS no_board, approx_rank_page_json('teams', board => NULL::int) AS null_board,
       json_array_length(approx_rank_page_json('id_points')) AS by_default;

-- The second round finds texts kept, from metrics that differ in as little as one type.
CREATE VIEW differences AS
SELECT count(*) AS pages,
       count(*) FILTER (WHERE approx_rank_page_json(metric, n, start)::jsonb IS DISTINCT FROM
                              (SELECT jsonb_agg(p ORDER BY place) FROM approx_rank_page(metric, n, start) p)) AS wrong
FROM approx_rank_metrics, generate_series(1, 2), (VALUES (1, 1), (10, 1), (10, 2), (100, 700), (30, 1490)) v (n, start)
WHERE metric <> 'teams';
TABLE differences;

-- A kept text shows each kind of change, by SQL's own ranks.
CREATE VIEW leaders AS
SELECT approx_rank_page_json('name_points', 5, 3)::jsonb = jsonb_agg(p ORDER BY place) AS agrees
FROM (SELECT row_number() OVER (ORDER BY points DESC, name COLLATE "C") AS place, rank() OVER (ORDER BY points DESC),
             name AS id, points AS score FROM scores) p
WHERE place BETWEEN 3 AND 7;
TABLE leaders;
UPDATE scores SET name = 'p1042' WHERE name = 'p1040';
TABLE leaders;
UPDATE scores SET points = 100 WHERE id = 8;
TABLE leaders;
BEGIN;
UPDATE scores SET points = 100 WHERE id = 7;
TABLE leaders;
ROLLBACK;
TABLE leaders;
TABLE differences;
SELECT team, approx_rank_page_json('teams', 3, 1, team)::jsonb = (SELECT jsonb_agg(p) FROM approx_rank_page('teams', 3, 1, team) p) AS agrees
FROM generate_series(0, 2) team;

-- A result stays whole while later calls replace the kept text that it came from.
CREATE FUNCTION rename_and_read() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    FOR round IN 1..3 LOOP
        UPDATE scores SET name = 'p' || round || '000' WHERE name = (SELECT id FROM approx_rank_page('name_points', 1, 2));
        PERFORM approx_rank_page_json('name_points', 20);
    END LOOP;
    RETURN true;
END $$;
SELECT approx_rank_page_json('name_points', 20)::text AS before \gset
SELECT json_build_array(approx_rank_page_json('name_points', 20), rename_and_read()) ->> 0 = :'before' AS whole;
SELECT approx_rank_page_json('name_points', 20)::text <> :'before' AS replaced;

SELECT call, outcome('SELECT approx_rank_page_json' || call)
FROM unnest(ARRAY[$$('teams')$$, $$('id_points', -1)$$, $$('id_points', 100001)$$, $$('id_points', 1, 0)$$,
                  $$('id_points', NULL)$$, $$(NULL)$$, $$('nothing')$$]) call;

-- It shows nothing that a REVOKE on approx_rank_page() or on the table hides.
CREATE ROLE regress_json_reader;
GRANT USAGE ON SCHEMA game, helpers TO regress_json_reader;
SET ROLE regress_json_reader;
SELECT outcome($$SELECT approx_rank_page_json('id_points', 10)$$) AS without_select;
RESET ROLE;
GRANT SELECT ON scores TO regress_json_reader;
SET ROLE regress_json_reader;
SELECT json_array_length(approx_rank_page_json('id_points', 10));
RESET ROLE;
REVOKE EXECUTE ON FUNCTION approx_rank_page FROM PUBLIC;
SET ROLE regress_json_reader;
SELECT approx_rank_page_json('id_points', 10);
RESET ROLE;
DROP OWNED BY regress_json_reader;
DROP ROLE regress_json_reader;
CALL check_faults();
