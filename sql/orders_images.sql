-- An image carries a tie-break's order and descending ids.  Metrics with more than that have none.
\i sql/include/helpers.sql
\i sql/include/orders.sql

CREATE TABLE everyone (id int, name text COLLATE "C", tag uuid, points int, reached bigint, flag boolean);
INSERT INTO everyone
SELECT i - 50, repeat('é', i % 3) || i / 3, md5(i::text)::uuid, i % 4,
       ('{NULL, -9223372036854775808, 0, 1, 9223372036854775807}'::bigint[])[1 + i % 5], nullif(i % 3, 2)::boolean
FROM generate_series(1, 120) i;
CREATE TABLE here AS SELECT * FROM everyone WHERE noise(id) < 0.5;
CREATE TABLE there AS SELECT * FROM everyone WHERE noise(id) >= 0.5;
CREATE TABLE kinds (kind text, ties text[], id text);
INSERT INTO kinds VALUES ('as before', '{reached}', 'id'), ('down', '{reached DESC}', 'tag DESC'), ('flag', '{flag}', 'id'),
    ('nulls first', '{reached NULLS FIRST}', 'id'), ('nulls last', '{flag DESC NULLS LAST}', 'id DESC'), ('text', '{}', 'name DESC');
SELECT count(define_order(side || ' ' || kind, side, '{points DESC}', ties, id, options => '{"top_size": 200}'))
FROM kinds, unnest('{here, there}'::text[]) side;
SELECT kind, get_byte(image, 4) AS version, get_byte(image, 5) AS flags
FROM kinds, approx_rank_export('here ' || kind) image ORDER BY kind COLLATE "C";

-- A shard with the other's image, and a clone of both, give the order of all rows.
SELECT count(approx_rank_import('clone ' || kind, side, approx_rank_export(side || ' ' || kind)))
FROM kinds, unnest('{here, there}'::text[]) side;
SELECT count(approx_rank_import('here ' || kind, 'there', approx_rank_export('there ' || kind))) FROM kinds;
INSERT INTO orders SELECT 'clone ' || kind, 'everyone', id, NULL, 'rank', '{points DESC}', ties FROM kinds;
UPDATE orders SET relation = 'everyone' WHERE relation = 'here';
CALL check_orders('clone%');
CALL check_orders('here%');

-- Another order does not count together.
SELECT approx_rank_import('there as before', 'other', approx_rank_export('there nulls first'));
SELECT approx_rank_import('there flag', 'other', approx_rank_export('there nulls last'));

SELECT define_order('keys', 'here', '{points DESC, reached}'), define_order('tie-breaks', 'here', '{points DESC}', '{reached, flag}'),
       define_order('dense', 'here', '{points DESC}', function => 'dense_rank');
SELECT metric, outcome(format('SELECT approx_rank_export(%L)', metric)) AS export,
       outcome(format($$SELECT approx_rank_import(%L, 'other', approx_rank_export('there as before'))$$, metric)) AS import,
       outcome(format($$SELECT approx_rank_attach(%L, 'other')$$, metric)) AS attach
FROM unnest('{keys, tie-breaks, dense}'::text[]) metric;
SELECT approx_rank_export('dense');
SELECT approx_rank_attach('keys', 'other');

-- Nor do the sources of a clone count, if such a metric takes its name.
CREATE UNIQUE INDEX ON here (id);
SELECT approx_rank_define('clone as before', 'SELECT id, rank() OVER (ORDER BY points DESC, reached) FROM here');
SELECT approx_rank_count('clone as before');
