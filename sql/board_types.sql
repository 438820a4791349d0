-- Every board type, given in that type or as text.
\i sql/include/helpers.sql

CREATE TYPE league AS ENUM ('gold', 'silver', 'bronze');
CREATE TYPE colour AS ENUM ('gold');
CREATE DOMAIN season AS date;
CREATE DOMAIN tier AS league;
CREATE TABLE scores (id int, points int, int2 smallint, int4 integer, int8 bigint, uuid uuid, text text,
                     "varchar" varchar(5), date date, enum league, bool boolean,
                     domain_date season, domain_enum tier);
CREATE PROCEDURE add_players(first int, last int) LANGUAGE sql AS $$
    INSERT INTO scores
    SELECT i, 1000 * noise(i), -b, b, 9007199254740992 + b, repeat(b::text, 32)::uuid,
           (ARRAY['', '東京', repeat('long', 5000)])[b + 1], 'v' || b,
           ('{2030-01-02,-infinity,0044-03-15 BC}'::date[])[b + 1], (enum_range(NULL::league))[b + 1], b = 0,
           date '2030-01-01' + b, (enum_range(NULL::league))[b + 1]
    FROM generate_series(first, last) i, mod(i, 3) b
$$;
CALL add_players(1, 30);
SELECT count(approx_rank_track(attname, 'scores', 'id', 'points', board_column => attname))
FROM pg_attribute WHERE attrelid = 'scores'::regclass AND attnum > 2;
SELECT count(*) FROM approx_rank_boards;
CALL add_players(31, 61);
DELETE FROM scores WHERE id IN (2, 3, 6);
CALL check_ranks();

-- The view spells a board in a way that the functions read back.
SELECT metric, string_agg(left(board, 20) || '=' || entries, ', ' ORDER BY entries) AS boards,
       bool_and(approx_rank_count(metric, board) = entries) AS read_back
FROM approx_rank_boards GROUP BY metric ORDER BY metric COLLATE "C";

-- One board is finalized by the same spelling.
SELECT count(*) AS boards,
       bool_and(approx_rank_finalize(metric, 'results', board => board, replace => true) = entries) AS finalized
FROM approx_rank_boards;

-- Text is parsed, so every spelling of a value finds its board.
SELECT approx_rank_count('int4', ' +01') AS int4, approx_rank_count('bool', 'yes') AS bool,
       approx_rank_count('date', 'January 2, 2030') AS date, approx_rank_count('enum', 'silver') AS enum,
       approx_rank_count('uuid', repeat('2', 32)) AS uuid;
SET datestyle = 'SQL, DMY';
SELECT approx_rank_count('date', '02/01/2030') AS day_first;
SET datestyle = 'ISO, MDY';

-- Integers of any width are one kind.  A value that the column cannot hold has an empty board.
SELECT approx_rank_count('int2', -1::bigint) AS wider, approx_rank_count('int4', 1::smallint) AS narrower,
       approx_rank_count('int4', 4294967297) AS too_big, approx_rank_count('varchar', 'v1    x') AS too_long,
       approx_rank_count('text', ''::varchar) AS varchar, approx_rank_count('domain_enum', 'gold'::league) AS base,
       approx_rank_count('enum', 'gold'::tier) AS domain;
SELECT approx_rank_count('int4', 1.0) AS whole, approx_rank_count('int4', 1.5) AS fraction,
       approx_rank_count('enum', 'tin') AS no_such_label, approx_rank_count('varchar', 'v1'::char(5)) AS padded;

-- A renamed label keeps its board, and a new label gets one.
ALTER TYPE league RENAME VALUE 'gold' TO 'platinum';
ALTER TYPE league ADD VALUE 'wood' BEFORE 'silver';
UPDATE scores SET enum = 'wood' WHERE id = 1;
SELECT board, entries, approx_rank_count('enum', board) FROM approx_rank_boards WHERE metric = 'enum' ORDER BY 1;
CALL check_ranks('%enum');

-- Values of another kind are refused.
SELECT approx_rank_count('date', 20300102); \echo :SQLSTATE
SELECT call, outcome('SELECT approx_rank_count' || call) FROM (VALUES
    ($$('enum', 'gold'::colour)$$), ($$('int4', true)$$), ($$('bool', 1)$$),
    ($$('uuid', current_date)$$), ($$('int4', ARRAY[1])$$),
    ($$('int4', 'one')$$), ($$('date', 'someday')$$)) c(call);
CALL check_faults();
