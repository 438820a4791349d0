-- Every score type, in both directions, built from the table and then written to.
\i sql/include/helpers.sql

CREATE DOMAIN points AS int CHECK (VALUE > -1000000);
CREATE DOMAIN strict_points AS points NOT NULL;
CREATE DOMAIN prize AS numeric(12, 2);
CREATE DOMAIN lap AS interval;
CREATE TABLE scores (
    id int, int2 smallint, int4 integer, int8 bigint, float4 real, float8 double precision,
    numeric_18_0 numeric(18), numeric_18_9 numeric(18, 9), "interval" interval,
    domain_int strict_points, domain_numeric prize, domain_interval lap);
CREATE PROCEDURE add_players(first int, last int) LANGUAGE sql AS $$
    INSERT INTO scores
    SELECT i, x * 3e4, x * 2e9, x * 9e18, x * 1e5, x / 3, x * 9e17, x * 9e8,
           x * interval '3 years', x * 500, x * 1e4, (2 + x) * interval '1 minute'
    FROM generate_series(first, last) i, float8(2 * noise(i) - 1) x
$$;
CALL add_players(1, 300);
SELECT count(approx_rank_track(attname || suffix, 'scores', 'id', attname, ascending, top_size => 10))
FROM pg_attribute, (VALUES ('', false), (' ascending', true)) d(suffix, ascending)
WHERE attrelid = 'scores'::regclass AND attnum > 1;
SELECT sum(approx_rank_count(metric)) FROM approx_rank_metrics;
CALL add_players(301, 400);
DELETE FROM scores WHERE id % 8 = 0;
CALL check_ranks();
CALL check_faults();

-- Bigints keep all 64 bits: at both ends, and above 2^53.
CREATE TABLE big (id serial, points bigint);
SELECT approx_rank_track('big', 'big', 'id', 'points'),
       approx_rank_track('big ascending', 'big', 'id', 'points', ascending => true);
INSERT INTO big (points) VALUES (9223372036854775807), (9223372036854775806), (9007199254740993),
    (9007199254740992), (-9223372036854775807), (-9223372036854775808);
SELECT *, approx_rank('big', score::text) AS by_text, approx_rank('big ascending', score) AS ascending
FROM approx_rank_top('big');
INSERT INTO big (points) SELECT 9007199254740992 + i FROM generate_series(2, 1400) i;
CALL check_ranks('big%');

-- A numeric of up to 18 digits is exact, and NaN is above every number.
CREATE TABLE decimals (id serial, exact numeric(18, 4), wide numeric(19, 4), free numeric);
INSERT INTO decimals (exact) VALUES (99999999999999.9999), (99999999999999.9998), (0.0001), (0),
    (-99999999999999.9999), ('NaN');
SELECT approx_rank_track('exact', 'decimals', 'id', 'exact');
SELECT * FROM approx_rank_top('exact');
CALL check_ranks('exact');

-- Other numerics compare as double precision, and tracking says so.
SELECT approx_rank_track('wide', 'decimals', 'id', 'wide');
SELECT approx_rank_track('free', 'decimals', 'id', 'free');
TRUNCATE decimals RESTART IDENTITY;
INSERT INTO decimals (free) VALUES (0.1), (0.10000000000000000001), (-2.5), ('Infinity'), ('-Infinity'), ('NaN');
SELECT * FROM approx_rank_top('free');

-- One beyond that type's range fails no write, and keeps its order among the rest.
INSERT INTO decimals (free) VALUES (1e400), (-1e400), (1e-400);
SELECT approx_rank_count('free'), approx_rank('free', 1e300) AS huge, approx_rank('free', 0.01) AS small,
       approx_rank('free', -1e300) AS hugely_negative;

-- Intervals come back as seconds, with 30 days to the month.
CREATE TABLE laps (id serial, took interval);
SELECT approx_rank_track('laps', 'laps', 'id', 'took', ascending => true);
INSERT INTO laps (took) VALUES ('1 month'), ('30 days'), ('720 hours'), ('1 year'), ('361 days'),
    ('1 day -1 microsecond'), ('1 microsecond'), ('-1.5 seconds'), ('290000 years');
SELECT * FROM approx_rank_top('laps');
SELECT approx_rank('laps', '29 days 24:00') AS untyped, approx_rank('laps', interval '360 days') AS typed;
CALL check_ranks('laps');

-- Those beyond 64 bits of microseconds tie, as do infinite ones where they exist.
INSERT INTO laps (took) VALUES ('300000 years'), ('178000000 years'), ('-300000 years');
\if :has_infinite_intervals
INSERT INTO laps (took) VALUES ('infinity'), ('-infinity');
\else
INSERT INTO laps (took) VALUES ('1000000 years'), ('-1000000 years');
\endif
SELECT id, approx_rank('laps', took) FROM laps WHERE id >= 9 ORDER BY id;
