-- Several keys, directions, NULLS orders, descending ids and dense ranks, against their window queries.
\i sql/include/helpers.sql
\i sql/include/orders.sql

-- A contest: only those who are equal in both keys share a rank.
CREATE TABLE contest (id int PRIMARY KEY, solved int, penalty int);
INSERT INTO contest VALUES (1, 5, 100), (2, 5, 200), (3, 5, 200), (4, 5, 300), (5, 4, 50);
SELECT define_order('contest', 'contest', '{solved DESC, penalty}'),
       define_order('contest dense', 'contest', '{solved DESC, penalty}', id => 'id DESC', function => 'dense_rank');
SELECT id, approx_rank_of('contest', id) AS rank, approx_rank_place('contest', id) AS place,
       approx_rank_of('contest dense', id) AS dense_rank, approx_rank_place('contest dense', id) AS dense_place
FROM contest ORDER BY id;

-- A score gets the best rank that it could have, also one that nobody has or can have.
SELECT score, approx_rank('contest', score) AS rank, approx_rank('contest dense', score) AS dense_rank
FROM unnest('{1e30, 6, 5, 4.5, 4, 3, -1e30}'::numeric[]) score;
SELECT rank, best, worst, entries, top_percent FROM approx_rank_detail('contest dense', 4);
SELECT approx_rank_of('contest', 6), approx_rank_of('contest dense', 1e12), approx_rank_place('contest', -1);
TRUNCATE contest;
SELECT approx_rank('contest dense', -1e30), approx_rank('contest dense', 1), approx_rank_count('contest dense');
DROP TABLE contest;

-- Every type of key, with NULLs, both extremes and many ties.  Ids have every length, and some come twice.
CREATE TABLE scores (id bigint, name text COLLATE "C", code char(4) COLLATE "C", tag uuid, team int, points int,
                     small int2, medium int, big bigint, ratio real, precise float8, fixed numeric(6, 2), lap interval,
                     day date, local timestamp, at timestamptz, flag boolean) WITH (autovacuum_enabled = false);
CREATE FUNCTION pick(seed int, choices text[]) RETURNS text LANGUAGE sql
RETURN (choices || NULL::text)[1 + floor(noise(seed) * (cardinality(choices) + 1))];
CREATE FUNCTION players(first int, last int) RETURNS SETOF scores LANGUAGE sql AS $$
    SELECT CASE i WHEN 1 THEN -9223372036854775808 WHEN 2 THEN 9223372036854775807 ELSE hashint8extended(i, 0) >> (i % 64) END,
           CASE WHEN i = 3 THEN '' ELSE i / 4 || ('{"", "é", "a"}'::text[] || repeat('a', 70))[1 + i % 4] END,
           to_hex(i), md5(i::text)::uuid, i % 3 / 2, floor(12 * noise(i) ^ 3) - 1,
           pick(i + 10000, '{-32768, -1, 0, 32767}')::int2,
           pick(i + 20000, '{-2147483648, -1, 256, 2147483647}')::int,
           pick(i + 30000, '{-9223372036854775808, -9223372036854775807, 0, 9223372036854775806, 9223372036854775807}')::bigint,
           pick(i + 40000, '{-Infinity, -0, 0, 0.1, NaN}')::real,
           pick(i + 50000, '{-1e300, -0, 0, Infinity, NaN}')::float8,
           pick(i + 60000, '{-9999.99, 0.01, 0.02, NaN}')::numeric,
           pick(i + 70000, '{-1 s, 30 days, 1 mon, 721 h}')::interval,
           pick(i + 80000, '{-infinity, 1999-12-31, 2000-01-01, infinity}')::date,
           pick(i + 90000, '{-infinity, 1999-12-31, 2030-01-01, infinity}')::timestamp,
           pick(i + 100000, '{-infinity, 1999-12-31, 2030-01-01, infinity}')::timestamptz,
           pick(i + 110000, '{f, t}')::boolean
    FROM generate_series(first, last) i
$$;
INSERT INTO scores SELECT * FROM players(1, 700);
CREATE INDEX ON scores (id);
CREATE INDEX ON scores (name);

-- Each type comes first, second and third after the score.  The rest of the definition varies with its number.
CREATE FUNCTION key(number int, variant int) RETURNS text LANGUAGE sql
RETURN ('{small, medium, big, ratio, precise, fixed, lap, day, local, at, flag}'::text[])[1 + number % 11]
       || ('{"", " DESC", " NULLS FIRST", " DESC NULLS LAST"}'::text[])[1 + variant % 4];
CREATE FUNCTION id_key(variant int) RETURNS text LANGUAGE sql
RETURN ('{id, name, tag, code}'::text[])[1 + variant % 4] || CASE WHEN variant % 7 < 4 THEN ' DESC' ELSE '' END;
SELECT count(define_order('several ' || n, 'scores', score || keys[:ranked], keys[ranked + 1:], id_key(n),
                          CASE WHEN n % 5 < 2 THEN 'dense_rank' ELSE 'rank' END, CASE WHEN n % 6 = 0 THEN 'team' END))
FROM generate_series(0, 21) n,
     LATERAL (SELECT CASE WHEN n % 3 = 0 THEN 'points' ELSE 'points DESC' END, (n + n / 4) % 4,
                     ARRAY[key(n, n / 2), key(n + 1, n + n / 11 * 2), key(n + 5, n / 3 + n / 11)]) d(score, ranked, keys);
SELECT define_order('dense', 'scores', '{points DESC}', function => 'dense_rank'),
       define_order('dense tied', 'scores', '{points}', '{at DESC}', 'name', 'dense_rank'),
       define_order('two keys', 'scores', '{points DESC, big NULLS FIRST}', '{flag}');

-- With one tie-break, a metric need not be exact.
SELECT count(define_order('one ' || n, 'scores', '{points DESC}', ARRAY[key(n, 1 + n % 3)], id_key(n), options => '{"top_size": 10}'))
FROM generate_series(0, 10) n;
SELECT exact, count(*) FROM approx_rank_metrics GROUP BY 1 ORDER BY 1;
CALL check_orders();

-- A change to any key moves the entry, for its own transaction and then for all.
BEGIN;
UPDATE scores SET small = ~small, big = ~big, precise = -precise, flag = NOT flag, day = NULL WHERE noise(id) < 0.03;
UPDATE scores SET medium = NULL, ratio = 1, fixed = 5, lap = '1 s', at = local, local = at WHERE noise(id) > 0.97;
DELETE FROM scores WHERE code LIKE '1f%';
INSERT INTO scores SELECT * FROM players(701, 720);
CALL check_orders('%1', 4);
COMMIT;
CALL check_orders(samples => 4);
SELECT count(*) FILTER (WHERE v.ok) AS verified FROM approx_rank_metrics, approx_rank_verify(metric) v;

-- Final results follow the definition.  A tie-break that is given replaces the metric's, but not the window's keys.
SELECT count(*) AS metrics, sum(final_differences(metric)) AS differences FROM orders WHERE relation = 'scores';
SELECT approx_rank_finalize('two keys', 'by_code', tie_break_column => 'code') > 0;
SELECT count(*) AS differences
FROM (SELECT id, rank() OVER (ORDER BY points DESC, big NULLS FIRST),
             row_number() OVER (ORDER BY points DESC, big NULLS FIRST, code) FROM scores
      EXCEPT SELECT id, rank, place FROM by_code) d;

-- The view shows the first column that orders only places.
SELECT metric, tie_break_column FROM approx_rank_metrics
WHERE metric IN ('dense', 'dense tied', 'two keys', 'several 3', 'several 0') ORDER BY metric COLLATE "C";
CALL check_faults();
