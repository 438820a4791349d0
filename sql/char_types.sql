-- Ids and boards of type char(n), whose trailing spaces do not count.
\i sql/include/helpers.sql

-- A tab sorts below the space that pads the other ids.
CREATE DOMAIN code AS char(3);
CREATE TABLE scores (id char(8), points int, country char(3), domain code, unpadded bpchar)
WITH (autovacuum_enabled = false);
CREATE PROCEDURE add_players(first int, last int) LANGUAGE sql AS $$
    INSERT INTO scores
    SELECT i / 3 || (ARRAY['', E'\t', ' é'])[i % 3 + 1], 20 * noise(i), c, c, c || repeat(' ', i % 5)
    FROM generate_series(first, last) i, LATERAL (SELECT (ARRAY['FI', ' FI', '', 'é'])[i / 7 % 4 + 1]) c(c)
$$;
CALL add_players(1, 1500);
SELECT count(approx_rank_track(c, 'scores', 'id', 'points', board_column => c, top_size => 5, low_max => NULL))
FROM unnest('{country,domain,unpadded}'::text[]) c;
SELECT approx_rank_track('both', 'scores', 'id', 'points', board_columns => '{domain,country}', exact => true);
SELECT count(*) FROM approx_rank_boards;
CALL add_players(1501, 2800);
UPDATE scores SET unpadded = unpadded::text || '  ', points = points + 1 WHERE id LIKE '1%';
CALL check_ranks();
CALL check_places();
SELECT metric, string_agg(quote_literal(board), ' ' ORDER BY board COLLATE "C") AS boards,
       bool_and(approx_rank_count(metric, board) = entries) AS read_back
FROM approx_rank_boards GROUP BY metric ORDER BY metric COLLATE "C";

-- Nor do they count in an argument, of whatever type.  Each board has 700 entries.
SELECT approx_rank_count('country', 'FI     ') AS text, approx_rank_count('country', 'FI '::varchar) AS varchar,
       approx_rank_count('country', 'FI'::char(9)) AS wider, approx_rank_count('country', 'FI '::name) AS name,
       approx_rank_count('country', '  ') AS blank, approx_rank_count('both', ROW('FI ', 'FI'::code)) AS row,
       approx_rank_count('both', '(FI  ,"FI ")') AS row_text, approx_rank_count('country', ' FI x') AS too_long;
UPDATE scores SET points = 99 WHERE id = '1';
SELECT approx_rank_place('country', '1  ', 'FI') AS text, approx_rank_place('country', '1'::char(4), 'FI') AS char,
       approx_rank_place('country', 1, 'FI') AS number, approx_rank_place('both', '1 ', '(FI,FI)') AS exact,
       (SELECT quote_literal(id) FROM approx_rank_top('country', 1, 0, 'FI')) AS listed;

-- Indexes serve, in the column's collation and in that of the list.
CREATE UNIQUE INDEX ON scores (id);
CREATE INDEX ON scores (country, points DESC, id COLLATE "C");
CALL check_places('country');
SELECT call, scans, rows BETWEEN 1 AND 100 AS few
FROM (VALUES ($$of('country', '800', 'é')$$), ($$page('country', 3, 400, 'FI')$$)) c(call),
     reads_of('SELECT approx_rank_' || call);
SELECT bool_and(ok) AS verified FROM approx_rank_metrics, approx_rank_verify(metric);

-- Final results keep the types and the places, also from a view that shows the padding as text.
SELECT approx_rank_finalize('country', 'results');
SELECT pg_typeof(board), pg_typeof(id), bool_and(place = approx_rank_place('country', id, board)) AS same
FROM results GROUP BY 1, 2;
CREATE VIEW padded AS SELECT concat(id) AS id, points, concat(unpadded) AS unpadded FROM scores;
SELECT approx_rank_finalize('unpadded', 'results', board => 'FI ', from_table => 'padded', replace => true);
SELECT bool_and(place = approx_rank_place('unpadded', id, board)) AS same FROM results;
DROP VIEW padded;

-- A clone knows the type from its image, which has version 3.
SELECT get_byte(image, 4) AS version, approx_rank_import('clone', 'elsewhere', image)
FROM approx_rank_export('country') image;
SELECT approx_rank_count('clone', 'FI  '), approx_rank_of('clone', '1  ', 'FI');
SELECT approx_rank_detach('clone', 'elsewhere');

-- In a varchar the spaces count.  The way back to char rewrites nothing.
ALTER TABLE scores ALTER country TYPE varchar USING country || ' '::text, ALTER id TYPE char(12);
SELECT approx_rank_count('country', 'FI') AS bare, approx_rank_count('country', 'FI ') AS spaced;
ALTER TABLE scores ALTER country TYPE bpchar;
SELECT approx_rank_count('country', 'FI') AS bare, approx_rank_count('country', 'FI ') AS spaced;
CALL check_ranks();

-- A board is read from its own partition, and outlasts the others.
CREATE TABLE listed (country char(3), id char(8), points int) PARTITION BY LIST (country);
CREATE TABLE finland PARTITION OF listed FOR VALUES IN ('FI') PARTITION BY HASH (id);
CREATE TABLE finland0 PARTITION OF finland FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE finland1 PARTITION OF finland FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE others PARTITION OF listed FOR VALUES IN (' FI', '', 'é ');
INSERT INTO listed SELECT country, id, points FROM scores;
SELECT approx_rank_track('listed', 'listed', 'id', 'points', board_column => 'country', top_size => 5);
CALL check_places('listed');
SELECT scans FROM reads_of($$SELECT approx_rank_of('listed', 'nobody', 'FI')$$);
BEGIN;
DROP TABLE others \; COMMIT \; BEGIN \; LOCK listed;
SELECT scans FROM reads_of($$SELECT approx_rank_count('listed', 'FI')$$);
COMMIT;
SELECT approx_rank_count('listed', 'FI') AS kept, approx_rank_count('listed', 'é') AS dropped;
CALL check_faults();
