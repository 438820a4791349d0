-- Below the list, a tie-break's direction and NULLS order and descending ids hold with any index.
\i sql/include/helpers.sql
\i sql/include/orders.sql

-- Scores come alone, in small ties and in large ones; so do tie-breaks, some of them NULL or extreme.
CREATE TABLE scores (id int, name text COLLATE "C", points int, reached bigint, flag boolean) WITH (autovacuum_enabled = false);
INSERT INTO scores
SELECT i, chr(65 + i % 5) || i, CASE i % 4 WHEN 0 THEN 0 WHEN 1 THEN 5000 WHEN 2 THEN 0 ELSE 2e4 * noise(i) ^ 3 END,
       CASE i % 7 WHEN 0 THEN NULL WHEN 1 THEN i WHEN 2 THEN 9223372036854775807 WHEN 3 THEN -9223372036854775808 ELSE i % 5 / 3 END,
       nullif(i % 3, 2)::boolean
FROM generate_series(1, 1600) i;
SELECT count(define_order(metric, 'scores', '{points DESC}', ties::text[], id, options => '{"top_size": 10}'))
FROM (VALUES ('tied down', '{reached DESC}', 'id DESC'), ('tied down, nulls last', '{reached DESC NULLS LAST}', 'id'),
             ('tied up, nulls first', '{reached NULLS FIRST}', 'id DESC'), ('flag', '{flag DESC}', 'name DESC'),
             ('plain', '{}', 'id DESC'), ('plain text', '{}', 'name DESC')) m(metric, ties, id);
CREATE INDEX ON scores (id);
CREATE INDEX ON scores (name);
VACUUM ANALYZE scores;

CREATE PROCEDURE check_with(pattern text, index text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE INDEX tried ON scores ' || index;
    CALL check_orders(pattern, 25);
    DROP INDEX tried;
END $$;
CALL check_orders();
CALL check_with('%', '(points)');
CALL check_with('tied%', '(points DESC, reached DESC, id DESC)');
CALL check_with('tied%', '(points DESC, reached DESC NULLS LAST, id)');
CALL check_with('tied%', '(points, reached DESC NULLS LAST, id)');
CALL check_with('tied%', '(points, reached NULLS FIRST, id)');
CALL check_with('tied%', '(points, reached)');
CALL check_with('flag', '(points, flag, name)');
CALL check_with('flag', '(points, flag DESC, name DESC)');
CALL check_with('plain', '(points, id)');
CALL check_with('plain', '(points DESC, id)');
CALL check_with('plain text', '(points, name)');

-- Each partition's walk ends at the farthest entry that the others have found, whose tie-break may be NULL.
CREATE TABLE parts (LIKE scores) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT id, name, points, nullif(reached, 9223372036854775807), flag FROM scores;
CREATE INDEX ON parts (id);
CREATE INDEX ON parts (points, reached, id);
SELECT define_order('parts down', 'parts', '{points DESC}', '{reached DESC}', 'id DESC', options => '{"top_size": 10}'),
       define_order('parts flag', 'parts', '{points DESC}', '{flag NULLS FIRST}', 'id DESC', options => '{"top_size": 10}');
CREATE INDEX ON parts (points, flag, id);
CALL check_orders('parts%', 40);
WITH truth AS (SELECT *, row_number() OVER (ORDER BY points DESC, reached DESC, id DESC) AS place FROM parts)
SELECT count(*) AS compared, count(*) FILTER (WHERE r.id IS DISTINCT FROM t.id::text) AS differences
FROM (SELECT * FROM truth WHERE points = 0 AND reached IS NOT NULL ORDER BY place LIMIT 40) p
CROSS JOIN unnest('{4, 20, 40}'::int[]) n
CROSS JOIN approx_rank_around('parts down', p.id, n) WITH ORDINALITY r
LEFT JOIN truth t ON t.place = p.place - n - 1 + r.ordinality;

-- With an index in the metric's order, the neighbours in a large tie cost a few rows.
CREATE INDEX ON scores (points DESC, reached DESC, id DESC);
SELECT scans, rows < 30 AS few FROM reads_of($$SELECT count(*) FROM approx_rank_around('tied down', 700, 2)$$);

-- An exact metric's list lacks a row whose trigger has yet to fire, so its neighbours come from the table.
SELECT define_order('keys', 'scores', '{points DESC, reached DESC, flag}', id => 'id DESC'),
       define_order('keys dense', 'scores', '{points DESC, reached DESC, flag}', id => 'id DESC', function => 'dense_rank');
CREATE TABLE seen (metric text, place bigint, rank bigint, id text);
CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seen SELECT metric, place, rank, r.id
    FROM unnest('{keys, keys dense}'::text[]) metric, approx_rank_page_around(metric, NEW.id, 3) r;
    RETURN NULL;
END $$;
CREATE TRIGGER a_look AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION look();
INSERT INTO scores VALUES (2001, 'new', 0, 0, true);
SELECT count(*) AS agreeing
FROM seen JOIN (SELECT metric, r.* FROM unnest('{keys, keys dense}'::text[]) metric, approx_rank_page_around(metric, 2001, 3) r) later
USING (metric, place, rank, id);
CALL check_orders('keys%');
CALL check_faults();
