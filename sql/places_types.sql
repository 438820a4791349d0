-- Places for every type of score, tie-break, id and board: from memory, by a scan and by an index.
\i sql/include/helpers.sql

CREATE TYPE league AS ENUM ('gold', 'silver');
CREATE DOMAIN prize AS numeric(12, 2);
CREATE TABLE scores (
    id int, points int,
    int2 smallint, int4 integer, int8 bigint, float4 real, float8 double precision,
    decimal numeric(18, 9), free numeric, "interval" interval, domain prize,
    date date, "timestamp" timestamp, timestamptz timestamptz,
    uuid uuid, text text, "varchar" varchar(20));

-- Values repeat, a third of them in one tie, and reach each type's ends.
INSERT INTO scores
SELECT i, i % 2, x * 3e4, x * 2e9, x * 9e18, x * 1e5, x / 3, x * 9e8, round(x::numeric, 6),
       x * interval '3 years', x * 1e4, date '2030-01-01' + (x * 1e4)::int,
       timestamp '2030-01-01' + x * interval '1 second', timestamptz '2030-01-01 UTC' + x * interval '90 years',
       md5(x::text)::uuid, chr(65 + i % 58) || i % 150, repeat('é', i % 3) || i
FROM generate_series(1, 300) i, float8(CASE WHEN i % 3 = 0 THEN 0.5 ELSE 2 * noise(i % 170) - 1 END) x;
INSERT INTO scores VALUES
    (301, 0, 32767, 2147483647, 9223372036854775807, 'Infinity', 'Infinity', 999999999.999999999, 'Infinity',
     '290000 years', 'NaN', 'infinity', 'infinity', 'infinity'),
    (302, 0, -32768, -2147483648, -9223372036854775808, '-Infinity', '-Infinity', -999999999.999999999,
     '-Infinity', '-290000 years', 0, '-infinity', '-infinity', '-infinity'),
    (303, 0, 0, 0, 0, 'NaN', 'NaN', 'NaN', 'NaN', '1 month', 'NaN', NULL, NULL, NULL),
    (304, 0, 0, 0, 0, '-0', '-0', 0, 0, '30 days', 0, NULL, NULL, NULL),
    (305, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE boards AS
SELECT id, int4 AS points, b::smallint AS int2, b AS int4, 9007199254740992 + b AS int8,
       repeat(b::text, 32)::uuid AS uuid, repeat('東京', b) AS text, b::varchar AS "varchar",
       date '2030-01-01' + b AS date, (enum_range(NULL::league))[b + 1] AS enum, b = 0 AS bool
FROM scores, div(id, 250) d, int4(d) b;

CREATE TABLE cases (metric text, score_table text, id name, score name, tie name, board name[]);
INSERT INTO cases
SELECT 'score ' || c, 'scores', 'id', c, NULL, NULL::name[]
FROM unnest('{int2,int4,int8,float4,float8,decimal,free,interval,domain}'::text[]) c
UNION ALL
SELECT 'tie ' || c, 'scores', 'id', 'points', c, NULL
FROM unnest('{int2,int4,int8,float4,float8,decimal,free,interval,domain,date,timestamp,timestamptz}'::text[]) c
UNION ALL
SELECT 'id ' || c, 'scores', c, 'points', NULL, NULL FROM unnest('{int2,int8,uuid,text,varchar}'::text[]) c
UNION ALL
SELECT 'board ' || c, 'boards', 'id', 'points', NULL, string_to_array(c, '+')
FROM unnest('{int2,int4,int8,uuid,text,varchar,date,enum,bool,enum+text+date+int2}'::text[]) c;

-- Only a score's keys depend on the direction, so the other cases take turns.
SET client_min_messages = warning;
SELECT count(approx_rank_track(concat_ws(' ', kind, metric, ascending), score_table::regclass, id, score,
                               ascending, top_size => 1, low_max => NULL, tie_break_column => tie,
                               exact => kind = 'exact', board_columns => board))
FROM cases, unnest('{default,exact}'::text[]) kind, unnest('{f,t}'::boolean[]) ascending
WHERE metric LIKE 'score%' OR ascending = (length(metric) % 2 = 0);
RESET client_min_messages;
CALL check_places(samples => 6);

SET client_min_messages = warning;
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN TABLE cases LOOP
        EXECUTE format('CREATE INDEX ON %I (%s)', c.score_table,
                       concat_ws(', ', (SELECT string_agg(quote_ident(b), ', ') FROM unnest(c.board) b),
                                 quote_ident(c.score) || ' DESC', quote_ident(c.tie),
                                 quote_ident(c.id) || CASE WHEN c.id IN ('text', 'varchar')
                                                           THEN ' COLLATE "C"' ELSE '' END));
        EXECUTE format('CREATE INDEX IF NOT EXISTS %I ON %I (%I)', c.score_table || c.id, c.score_table, c.id);
    END LOOP;
END $$;
RESET client_min_messages;
CALL check_places('default%', 12);

-- None of them scans the table now.
SELECT scans, rows > 0 AS read_rows FROM reads_of($$
    SELECT count(*) FROM approx_rank_boards, approx_rank_page(metric, 3, entries - 5, board)
    WHERE metric LIKE 'default%'$$);
CALL check_faults();
