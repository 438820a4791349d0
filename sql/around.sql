-- approx_rank_around: from memory inside the top, from the table beyond it.
\i sql/include/helpers.sql

-- Player i has place i, but 5 to 7 tie, and so do 500 to 504.
CREATE TABLE scores (id int, points int, banned boolean);
INSERT INTO scores
SELECT i, 600 - CASE WHEN i BETWEEN 5 AND 7 THEN 5 WHEN i BETWEEN 500 AND 504 THEN 500 ELSE i END
FROM generate_series(600, 1, -1) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'banned',
                         top_size => 10, low_max => 600);

-- The first and the last entry have one side only.
SELECT * FROM approx_rank_around('m', 1, 2);
SELECT * FROM approx_rank_around('m', 600, 2);

-- Inside a tie, across the top's edge, and in a tie beyond it.
SELECT * FROM approx_rank_around('m', 6, 1);
SELECT * FROM approx_rank_around('m', 10, 2);
SELECT * FROM approx_rank_around('m', 503, 2);

-- n may be 0, defaults to 5, and may reach past both ends.
SELECT * FROM approx_rank_around('m', 300, 0);
SELECT count(*), min(rank), max(rank) FROM approx_rank_around('m', 300);
SELECT count(*), min(rank), max(rank) FROM approx_rank_around('m', 3, 1000);

-- An id may come as text or in another type.  One that the column cannot hold is absent.
SELECT (SELECT id FROM approx_rank_around('m', '400', 0)) AS untyped,
       (SELECT id FROM approx_rank_around('m', 400::bigint, 0)) AS bigint,
       (SELECT id FROM approx_rank_around('m', 400::smallint, 0)) AS smallint,
       (SELECT id FROM approx_rank_around('m', 4294967696, 0)) AS beyond_integer;

-- Absent, NULL, unscored and banned ids give no rows, and are nobody's neighbours.
UPDATE scores SET points = NULL WHERE id IN (2, 399);
UPDATE scores SET banned = true WHERE id IN (3, 401);
INSERT INTO scores VALUES (NULL, 200);
SELECT wanted, (SELECT count(*) FROM approx_rank_around('m', wanted))
FROM unnest('{9999,NULL,2,399,3,401}'::int[]) wanted;
SELECT * FROM approx_rank_around('m', 400, 1);

-- A repeated id means its best entry, wherever that is.
INSERT INTO scores VALUES (550, 250), (550, 10), (560, 1000);
SELECT * FROM approx_rank_around('m', 550, 1);
SELECT * FROM approx_rank_around('m', 560, 1);

-- Twin rows are each other's neighbours.
INSERT INTO scores VALUES (450, 150), (450, 150);
SELECT * FROM approx_rank_around('m', 450, 3);

-- It sees its own transaction.
BEGIN;
UPDATE scores SET points = 20 WHERE id = 1;
SELECT * FROM approx_rank_around('m', 1, 1);
ROLLBACK;

-- Every entry's neighbours, in both directions, with and without an index.
CALL create_scores('many', 400);
SELECT approx_rank_track('high', 'many', 'id', 'points', top_size => 10, low_max => NULL),
       approx_rank_track('low', 'many', 'id', 'points', top_size => 10, ascending => true);
CREATE VIEW neighbours AS
SELECT metric, count(*) AS entries,
       count(*) FILTER (WHERE expected = ARRAY(SELECT (a.rank, a.id::bigint, a.score::bigint)::text
                                               FROM approx_rank_around(metric, e.id, 3) a)) AS agree
FROM (SELECT metric, id,
             array_agg((approx_rank(metric, points), id, points)::text)
                 OVER (PARTITION BY metric ORDER BY points * sign, id
                       ROWS BETWEEN 3 PRECEDING AND 3 FOLLOWING) AS expected
      FROM many, (VALUES ('high', -1), ('low', 1)) m(metric, sign)) e
GROUP BY metric ORDER BY metric;
TABLE neighbours;
CREATE INDEX ON many (points);
SET enable_seqscan = off;
TABLE neighbours;
RESET enable_seqscan;
CALL check_ranks();
