-- Every id type: ties go by id, and ids come back whole.
\i sql/include/helpers.sql

CREATE DOMAIN handle AS varchar(40) CHECK (VALUE <> '');
CREATE DOMAIN account AS bigint;
CREATE TABLE scores (points int, int2 smallint, int4 integer, int8 bigint, uuid uuid, text text,
                     "varchar" varchar(20), domain_varchar handle, domain_bigint account);

-- Scores tie heavily, so that the ids decide the order.
CREATE PROCEDURE add_players(first int, last int) LANGUAGE sql AS $$
    INSERT INTO scores
    SELECT 1000 * (i % 3), x * 3e4, x * 2e9, x * 9e18, encode(substr(sha256(int4send(i)), 1, 16), 'hex')::uuid,
           chr(65 + i % 58) || i, i, repeat('é', i % 5) || i, -i
    FROM generate_series(first, last) i, float8(2 * noise(i) - 1) x
$$;
CALL add_players(1, 400);
SELECT count(approx_rank_track(attname, 'scores', attname, 'points', top_size => 10))
FROM pg_attribute WHERE attrelid = 'scores'::regclass AND attnum > 1;
CALL check_ranks();
CALL add_players(401, 500);
DELETE FROM scores WHERE domain_bigint % 4 = 0;
INSERT INTO scores (points, int2, int4, int8, uuid) VALUES
    (2000, -32768, -2147483648, -9223372036854775808, '00000000-0000-0000-0000-000000000000'),
    (2000, 32767, 2147483647, 9223372036854775807, 'ffffffff-ffff-ffff-ffff-ffffffffffff');
CALL check_ranks();

-- An id is given in its type or in any of its spellings.
SELECT id FROM approx_rank_around('uuid', '{FFFFFFFF-FFFFFFFF-FFFFFFFF-FFFFFFFF}', 0);
SELECT id FROM approx_rank_around('int8', '9223372036854775807', 0);
SELECT id FROM approx_rank_around('varchar', 7, 0);
SELECT id FROM approx_rank_around('varchar', repeat('1', 21), 0);
SELECT id FROM approx_rank_around('domain_varchar', '', 0);
SELECT id FROM approx_rank_around('uuid', 7); \echo :SQLSTATE
SELECT id FROM approx_rank_around('uuid', 'seven'); \echo :SQLSTATE

-- Text in any script, in byte order.
CREATE TABLE players (name text, points int);
SELECT approx_rank_track('names', 'players', 'name', 'points', top_size => 20);
INSERT INTO players SELECT unnest(ARRAY['', ' ', 'Zoe', 'a', 'a ', 'ab', 'it''s "x"', 'Émile', 'Дарья', '山田']), 5;
SELECT rank, quote_literal(id) AS id FROM approx_rank_top('names', 20);
INSERT INTO players VALUES (U&'\+01F3C6', 5), (U&'\0645\0631\064A\0645', 5), (U&'e\0301', 5), (E'two\nlines', 5);
CALL check_ranks('names');

-- Long ids that differ in the last byte: inline, compressed, and stored out of line.
INSERT INTO players
SELECT stem || tail, 9
FROM (VALUES (repeat('x', 300)), (repeat('山', 100000)),
             ((SELECT string_agg(encode(sha256(int4send(i)), 'hex'), '') FROM generate_series(1, 1100) i))) s(stem),
     unnest('{b,a}'::text[]) tail;
SELECT rank, octet_length(id), right(id, 1), id IN (SELECT name FROM players) AS whole
FROM approx_rank_top('names', 6);
CALL check_ranks('names');

-- Their scores change while the stored id stays put, and then they go.
UPDATE players SET points = 10 WHERE name LIKE '%b';
CALL check_ranks('names');
CALL check_faults();
DELETE FROM players WHERE length(name) > 100;
CALL check_ranks('names');
CALL check_faults();
