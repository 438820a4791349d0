-- approx_rank_of, _place, _page and _page_around: their rows, arguments and rights.
\i sql/include/helpers.sql

-- Player i has place i, except in two ties: 5 to 7, and 500 to 504.  There the earliest wins.
CREATE TABLE scores (id int, points int, reached int, banned boolean);
INSERT INTO scores
SELECT i, 600 - CASE WHEN i BETWEEN 5 AND 7 THEN 5 WHEN i BETWEEN 500 AND 504 THEN 500 ELSE i END,
       CASE WHEN i NOT IN (5, 503) THEN -i END
FROM generate_series(600, 1, -1) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'banned',
                         tie_break_column => 'reached', top_size => 10, low_max => 600),
       approx_rank_track('exact', 'scores', 'id', 'points', exclude_column => 'banned',
                         tie_break_column => 'reached', top_size => 10, exact => true);

-- A page may begin inside a tie.  A NULL tie-break comes last.
SELECT * FROM approx_rank_page('m', 3, 6);
SELECT * FROM approx_rank_page('m', 5, 501);
SELECT id, approx_rank_of('m', id), approx_rank_place('m', id)
FROM unnest('{1,5,7,503,504,600}'::int[]) id;

-- A window stays full at the board's ends.  One of an even size has more after the entry.
SELECT * FROM approx_rank_page_around('m', 1, 3);
SELECT * FROM approx_rank_page_around('m', 600, 3);
SELECT * FROM approx_rank_page_around('m', 300, 4);

-- Defaults, limits and bad arguments.
CREATE FUNCTION extent(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'SELECT coalesce(min(place) || '' to '' || max(place), ''none'') FROM approx_rank_' || call
    INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SELECT call, extent(format(call, '''m''')) AS "default", extent(format(call, '''exact''')) AS exact
FROM unnest(ARRAY['page(%s)', 'page(%s, 0)', 'page(%s, 100000)', 'page(%s, 10, 595)', 'page(%s, 10, 601)',
                  'page(%s, 100000, 9223372036854775807)', 'page(%s, -1)', 'page(%s, 100001)',
                  'page(%s, 1, 0)', 'page(%s, NULL)', 'page(%s, 1, NULL)', 'page(%s, 1, 1, 1)',
                  'page_around(%s, 300)', 'page_around(%s, ''300'', 1)', 'page_around(%s, 300, 0)',
                  'page_around(%s, 300, 100000)', 'page_around(%s, 9999)', 'page_around(%s, NULL)',
                  'page_around(%s, 4294967596)', 'page_around(%s, 300, -1)', 'page_around(%s, 300, 100001)',
                  'page_around(%s, 300, NULL)', 'page_around(%s, ''x'')', 'page_around(%s, 300, 1, 1)']) call;
SELECT * FROM approx_rank_page('m', 100001);
SELECT * FROM approx_rank_page('m', from_place => 0);
SELECT call, outcome(format('SELECT approx_rank_' || call, '''absent''')) AS absent,
       outcome(format('SELECT approx_rank_' || call, 'NULL')) AS "null"
FROM unnest(ARRAY['of(%s, 1)', 'place(%s, 1)', 'page(%s)', 'page_around(%s, 1)']) call;

-- Absent, NULL, unscored and banned ids have no place.
UPDATE scores SET points = NULL WHERE id IN (2, 399);
UPDATE scores SET banned = true WHERE id IN (3, 401);
INSERT INTO scores VALUES (NULL, 200);
SELECT metric, count(approx_rank_of(metric, id)) AS ranks, count(approx_rank_place(metric, id)) AS places,
       sum((SELECT count(*) FROM approx_rank_page_around(metric, id))) AS rows
FROM unnest('{9999,NULL,2,399,3,401}'::int[]) id, unnest('{exact,m}'::text[]) metric
GROUP BY metric ORDER BY metric;

-- A repeated id means its best entry, and twin rows each have a place.
INSERT INTO scores VALUES (550, 250), (550, 10), (560, 1000);
INSERT INTO scores VALUES (450, 150, -450), (450, 150, -450);
SELECT * FROM approx_rank_page_around('m', 550, 3);
SELECT * FROM approx_rank_page_around('m', 450, 7);
CALL check_places(samples => 1000);

-- A change of the tie-break alone moves an entry, and a savepoint takes that back.
CREATE VIEW tied AS
SELECT metric, approx_rank_place(metric, 5) AS listed, approx_rank_place(metric, 503) AS unlisted
FROM unnest('{m,exact}'::text[]) metric;
TABLE tied;
BEGIN;
UPDATE scores SET reached = -1000 WHERE id = 5;
SAVEPOINT s;
UPDATE scores SET reached = -1000 WHERE id = 503;
TABLE tied;
ROLLBACK TO s;
TABLE tied;
COMMIT;
TABLE tied;

-- Like any query, a call sees the transaction's earlier statements, and not its own.
BEGIN;
DECLARE earlier CURSOR FOR SELECT approx_rank_place('m', 300), approx_rank_place('exact', 300);
UPDATE scores SET points = 5000 WHERE id = 300
RETURNING approx_rank_place('m', id), approx_rank_place('exact', id);
SELECT approx_rank_place('m', 300), approx_rank_place('exact', 300);
FETCH earlier;
ROLLBACK;

-- An empty board has no places.
BEGIN;
TRUNCATE scores;
SELECT metric, approx_rank_of(metric, 1), approx_rank_place(metric, 1),
       extent(format('page(%L)', metric)), extent(format('page_around(%L, 1)', metric))
FROM unnest('{m,exact}'::text[]) metric;
ROLLBACK;

-- The rights are those for reading ranks.
CREATE ROLE regress_owner;
CREATE ROLE regress_player;
ALTER TABLE scores OWNER TO regress_owner;
CREATE VIEW rights AS
SELECT metric, code, count(*) AS functions
FROM unnest(ARRAY['of(%L, 300)', 'place(%L, 300)', 'page(%L, 1, 300)', 'page_around(%L, 300)']) call,
     unnest('{m,exact}'::text[]) metric, outcome(format('SELECT approx_rank_' || call, metric)) code
GROUP BY 1, 2 ORDER BY 1, 2;
GRANT SELECT ON rights TO PUBLIC;
\set as_player 'SET ROLE regress_player; TABLE rights; RESET ROLE'
:as_player;

-- The order reveals something of the tie-break, so that column is needed too.
GRANT SELECT (id, points, banned) ON scores TO regress_player;
:as_player;
GRANT SELECT (reached) ON scores TO regress_player;
:as_player;
ALTER TABLE scores ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_row ON scores USING (id = 300);
:as_player;

-- With public_read, hidden rows count, even if the owner has no right to the table's schema.
SELECT approx_rank_track('open', 'scores', 'id', 'points', top_size => 10, low_max => 600, public_read => true);
REVOKE ALL ON SCHEMA game FROM PUBLIC;
SET ROLE regress_player;
SELECT * FROM approx_rank_page_around('open', 300, 3);
SELECT * FROM approx_rank_around('open', 300, 1);
RESET ROLE;

CALL check_ranks();
CALL check_faults();
DROP OWNED BY regress_owner, regress_player CASCADE;
DROP ROLE regress_owner, regress_player;
