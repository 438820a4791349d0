-- A score that we return ranks as its entry does, and casts back to the column's value.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, int8 bigint, float4 real, float8 float8, fixed numeric(18, 3), free numeric, lap interval);
INSERT INTO scores
SELECT i, x * 9e18, x * 10 ^ (i % 70 - 35), x * 10 ^ (3 * i - 300), x * 1e14, x::numeric / 7,
       x * 10 ^ (i % 12) * interval '1 second'
FROM generate_series(1, 200) i, LATERAL (SELECT 2 * noise(i) - 1) n(x);
INSERT INTO scores (id, float4, lap) VALUES
    (201, 83.456, '83.456 s'), (202, 'NaN', '1 mon 1 day'), (203, '-Infinity', '300000 years'),
    (204, '3.4028235e38', '-300000 years'), (205, '1e-45', '0'), (206, '7.038531e-26', '-0.000001 s');
SET client_min_messages = warning;
SELECT count(approx_rank_track(name || suffix, 'scores', 'id', name, ascending))
FROM unnest('{int8,float4,float8,fixed,free,lap}'::text[]) name, (VALUES ('', false), (' up', true)) d(suffix, ascending);
RESET client_min_messages;

SELECT metric, count(*) AS entries, count(*) FILTER (WHERE approx_rank(metric, score) = rank) AS as_numeric,
       count(*) FILTER (WHERE approx_rank(metric, score::text) = rank) AS as_text
FROM approx_rank_metrics, approx_rank_top(metric, 1000) GROUP BY 1 ORDER BY metric COLLATE "C";

-- A number is seconds to an interval metric, whatever its type.
SELECT seconds, (SELECT 1 + count(*) FROM scores WHERE seconds(lap) > seconds) AS counted,
       approx_rank('lap', seconds) AS numeric, approx_rank('lap', seconds::float8) AS float8,
       CASE WHEN scale(seconds) = 0 THEN approx_rank('lap', seconds::bigint) END AS bigint
FROM unnest('{-5, 0, 83.455999, 83.4559995, 83.456, 2678400}'::numeric[]) seconds;

-- The casts that the reference shows.
SELECT count(*) FILTER (WHERE score::real = float4) AS real FROM approx_rank_top('float4', 1000) t JOIN scores s ON s.id = t.id::int;
SELECT score, score * interval '1 second' = lap AS same FROM approx_rank_top('lap', 1000) t JOIN scores s ON s.id = t.id::int
WHERE s.id IN (201, 202, 206) ORDER BY s.id;
