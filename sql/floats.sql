-- Floats order as in SQL: -0 equals 0, and NaN is above infinity.
\i sql/include/helpers.sql

CREATE TABLE scores (id serial, double float8, single real);
SELECT approx_rank_track('double', 'scores', 'id', 'double', top_size => 20),
       approx_rank_track('double ascending', 'scores', 'id', 'double', true, top_size => 20),
       approx_rank_track('single', 'scores', 'id', 'single', top_size => 20),
       approx_rank_track('single ascending', 'scores', 'id', 'single', true, top_size => 20);
INSERT INTO scores (double, single)
SELECT x, x FROM unnest('{NaN,Infinity,0.1,0,-0,-0.1,-Infinity}'::float8[]) x;

-- A NaN with other bits.
INSERT INTO scores (double, single) VALUES (-'NaN'::float8, -'NaN'::real);
SELECT * FROM approx_rank_top('double', 20);
SELECT * FROM approx_rank_top('single ascending', 20);

-- A change from 0 to -0 is no change.
UPDATE scores SET double = -double, single = -single WHERE double = 0;
CALL check_ranks();

-- Neighbours stay apart and come back without loss, whatever extra_float_digits says.
INSERT INTO scores (double, single) VALUES
    (1.7976931348623157e308, 3.4028235e38), (-1.7976931348623157e308, -3.4028235e38),
    (5e-324, 1e-45), (-5e-324, -1e-45), (1, 1), (1.0000000000000002, 1.0000001),
    (0.1::float8 + 0.2::float8, 16777216), (0.3, 16777218);
SET extra_float_digits = -5;
CALL check_ranks();
SELECT score FROM approx_rank_top('double', 20) WHERE score BETWEEN 0.2 AND 2;
RESET extra_float_digits;

-- Crowds of special values, at the cut and inside the histogram.
INSERT INTO scores (double, single)
SELECT x, x FROM unnest('{NaN,Infinity,0,-0,-Infinity}'::float8[]) x, generate_series(1, 160);
INSERT INTO scores (double, single)
SELECT sign(noise(-i) - 0.5) * 10 ^ (600 * noise(i) - 300), sign(noise(-i) - 0.5) * 10 ^ (70 * noise(i) - 35)
FROM generate_series(1, 700) i;
CALL check_ranks();
DELETE FROM scores WHERE double IN ('NaN', '-Infinity');
CALL check_ranks();
CALL check_faults();
CALL check_ranks();
