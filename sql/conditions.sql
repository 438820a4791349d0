-- A metric's condition, against the same WHERE clause in SQL.
\i sql/include/helpers.sql
\i sql/include/defined.sql

CREATE TYPE state AS ENUM ('new', 'active', 'banned');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN flag AS boolean;
CREATE TABLE scores (id int NOT NULL, points int NOT NULL, small smallint, big bigint, amount numeric(6,2), ratio real,
                     name text, code varchar(5), country char(2), state state, level positive, shown flag,
                     banned boolean, at timestamptz, day date, took interval, token uuid, tags int[], login name,
                     PRIMARY KEY (id)) PARTITION BY RANGE (id);

-- One partition numbers its columns differently, and one lies a level down.
CREATE TABLE low (junk int, LIKE scores);
ALTER TABLE low DROP junk, DROP small, ADD small smallint;
ALTER TABLE scores ATTACH PARTITION low FOR VALUES FROM (0) TO (60);
CREATE TABLE rest PARTITION OF scores DEFAULT PARTITION BY HASH (id);
CREATE TABLE high PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE INDEX ON low (points DESC, id) INCLUDE (small, login, state);

CREATE FUNCTION pick(seed bigint, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN nullif(floor(noise(seed) * (n + 1))::int, 0);
CREATE FUNCTION make_row(id int, s bigint) RETURNS scores LANGUAGE sql STABLE
RETURN (id, coalesce(pick(s, 20), 0), pick(s + 1, 5), pick(s + 2, 5), pick(s + 3, 5) / 2.0, pick(s + 4, 5) / 10.0,
        (ARRAY['ann', 'o''neil', 'a\b'])[pick(s + 5, 3)], 'c' || pick(s + 6, 3), (ARRAY['US', 'D'])[pick(s + 7, 2)],
        (enum_range(NULL::state))[pick(s + 8, 3)], pick(s + 9, 3), pick(s + 10, 2) = 1, pick(s + 11, 2) = 1,
        timestamptz '2030-02-01 00:00Z' + pick(s + 12, 5) * interval '4 hours', date '2030-02-01' + pick(s + 13, 5),
        pick(s + 14, 5) * interval '-10 hours', md5(pick(s + 15, 2)::text)::uuid, string_to_array(pick(s + 16, 1)::text, ',')::int[],
        'l' || pick(s + 17, 2))::scores;
INSERT INTO scores SELECT r.* FROM generate_series(1, 120) i, make_row(i, i * 100) r;

CREATE TABLE conditions AS SELECT 'c' || n AS metric, ranking('scores', condition) AS query FROM unnest(ARRAY[
    'at IS NULL', 'tags IS NOT NULL', 'points > 0', 'NOT banned', 'banned IS NOT TRUE', 'shown', 'shown IS NOT TRUE',
    'banned IS FALSE OR shown IS TRUE', 'banned = false AND points IS NOT NULL', '(small > 2) IS NOT TRUE', '(small > 2) IS NULL',
    'small BETWEEN 2 AND 4 AND big NOT BETWEEN SYMMETRIC 4 AND 3', 'small IN (1, 2, NULL)', 'big NOT IN (1, -2)',
    'small IN (big, 1)', 'small <= big', '2.5 < small', 'amount >= 1', 'amount <> 1.5::numeric(3,1)', 'ratio > 0.3',
    'ratio < big AND amount < small', $$name IN ('o''neil', 'a\b')$$, $$name < 'b'$$, $$code IN ('c1', 'c2')$$, 'code > name',
    $$code = 'c1'::varchar(2)$$, $$country = 'D'$$, $$country IN ('US', 'FR')$$, 'country < name', $$state <> 'banned'$$,
    $$state IN ('new', 'active'::state)$$, $$state > 'new'$$, 'level IN (1, 3)', 'level > 1.5', 'level IS DISTINCT FROM 2',
    $$at >= '2030-02-01 10:00'$$, $$day < '2030-02-04'$$, $$day > timestamp '2030-02-02 12:00'$$, $$took < '-1 day -1 hour'$$,
    format('token = %L', md5('1')), $$login = 'l1'$$, 'small = ANY (ARRAY[1, 2])', $$small <> ALL ('{1}')$$,
    'NOT (small = 1 OR (big = 2 AND NOT (banned OR level = 1)))', 'id IN (1, 70)', 'true', 'false', 'small = NULL',
    format('id IN (%s)', (SELECT string_agg((pick(i, 2000))::text, ',') FROM generate_series(1, 900) i))
    ]) WITH ORDINALITY c(condition, n);
SET timezone = 'UTC';
SELECT count(approx_rank_define(metric, query, '{"top_size": 3}')) FROM conditions;
CREATE VIEW differences AS SELECT * FROM (SELECT query, compare(metric, query) FROM conditions) c WHERE compare <> 'same';
TABLE differences;

-- All but the last few leave some rows in and some out.
SELECT query FROM conditions WHERE approx_rank_count(metric) IN (0, 120);

-- Each is the same when defined again, also from its own text under other settings.
SELECT count(approx_rank_define(metric, query, '{"top_size": 3}')) FROM conditions;
BEGIN;
CREATE TABLE printed AS SELECT metric, approx_rank_definition(metric) AS text FROM conditions;
SET LOCAL timezone = 'Asia/Kolkata';
SET LOCAL datestyle = 'SQL, DMY';
SET LOCAL intervalstyle = sql_standard;
SET LOCAL extra_float_digits = -14;
SET LOCAL search_path = helpers, public;
SELECT count(approx_rank_define(metric, text, '{"top_size": 3}')) FROM game.printed;
SELECT text FROM game.printed WHERE text <> approx_rank_definition(metric) OR compare(metric, text) <> 'same';
SELECT text FROM game.printed WHERE approx_rank_finalize(metric, 'game.' || metric) <> approx_rank_count(metric);
COMMIT;

-- Rows come and go as any column changes, within a transaction and after it.
BEGIN;
UPDATE scores s SET (small, big, amount, ratio, name, code, country, state, level, shown, banned, at, day, took, token, tags, login) =
    (SELECT small, big, amount, ratio, name, code, country, state, level, shown, banned, at, day, took, token, tags, login
     FROM make_row(s.id, s.id * 100 + 50)) WHERE id % 3 = 0;
UPDATE scores SET id = id + 200 WHERE id % 11 = 0;
DELETE FROM scores WHERE id % 13 = 0;
INSERT INTO scores SELECT r.* FROM generate_series(121, 130) i, make_row(i, i * 100) r;
TABLE differences;
COMMIT;
TABLE differences;
TRUNCATE low;
TABLE differences;
CALL check_faults();
