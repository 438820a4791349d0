-- A score of another type ranks where the comparison operators of SQL put it.
\i sql/include/helpers.sql

CREATE TABLE scores (id serial, int2 smallint, int4 integer, int8 bigint, float4 real, float8 float8,
                     decimal numeric(18, 2));
CREATE TABLE samples (value text);
INSERT INTO samples VALUES ('0'), ('1'), ('-1'), ('10'), ('11'), ('-10'), ('-11'), ('0.1'), ('10.5'), ('-10.5'),
    ('10.004'), ('10.005'), ('10.01'), ('-0.001'), ('1e-30'), ('32767'), ('32768'), ('-32768'), ('-32769'),
    ('16777216'), ('16777217'), ('2147483647'), ('2147483648'), ('-2147483648'), ('-2147483649'),
    ('9007199254740992'), ('9007199254740993'), ('9007199254740994'), ('9007199254740992.5'),
    ('9999999999999999.99'), ('9999999999999999.995'), ('9223372036854775806'), ('9223372036854775807'),
    ('9223372036854775807.5'), ('9223372036854775808'), ('-9223372036854775808'),
    ('-9223372036854775808.5'), ('-9223372036854775809'), ('1e30'), ('-1e30'), ('1e300'),
    ('Infinity'), ('-Infinity'), ('NaN');

-- Each column holds every sample that it can.
CREATE VIEW columns AS SELECT attname FROM pg_attribute WHERE attrelid = 'scores'::regclass AND attnum > 1;
SELECT count(*) FILTER (WHERE outcome(format('INSERT INTO scores (%I) VALUES (%L)', attname, value)) = 'ok')
FROM columns, samples;
SELECT count(approx_rank_track(attname || suffix, 'scores', 'id', attname, ascending))
FROM columns, (VALUES ('', false), (' ascending', true)) d(suffix, ascending);

-- Whether both directions agree with count(*), or NULL if the sample is not of that type.
CREATE FUNCTION agrees(col name, value text, type text, compared_as text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    result boolean;
BEGIN
    IF outcome(format('SELECT %L::%s', value, compared_as)) = 'ok' THEN
        EXECUTE format($query$
            SELECT (approx_rank(%1$L, %2$L::%3$s), approx_rank(%1$L || ' ascending', %2$L::%3$s))
                   IS NOT DISTINCT FROM (1 + count(*) FILTER (WHERE %1$I > %2$L::%4$s),
                                         1 + count(*) FILTER (WHERE %1$I < %2$L::%4$s))
            FROM scores$query$, col, value, type, compared_as) INTO result;
    END IF;
    RETURN result;
END $$;
-- The exception is a numeric between a real and its printed form, which counts as that real.
SELECT attname AS column, type AS argument, count(ok) AS tried,
       string_agg(value, ' ') FILTER (WHERE NOT ok) AS wrong
FROM columns, unnest('{int2,int4,int8,float4,float8,numeric}'::text[]) type, samples,
     agrees(attname, value, type,
            CASE WHEN (attname, type) = ('float4', 'numeric') AND EXISTS (SELECT FROM scores
                      WHERE value::float8 BETWEEN SYMMETRIC float4::text::float8 AND float4::float8)
                 THEN 'float4' ELSE type END) ok
GROUP BY 1, 2 ORDER BY 1, 2;

-- Text is read as the column's type if that is a float, and otherwise as a numeric.
SELECT attname AS column, count(ok) AS tried, string_agg(value, ' ') FILTER (WHERE NOT ok) AS wrong
FROM columns, samples,
     agrees(attname, value, 'text', CASE WHEN attname LIKE 'float%' THEN attname::text ELSE 'numeric' END) ok
GROUP BY 1 ORDER BY 1;

-- An untyped parameter, as drivers send it, is text and loses nothing.
PREPARE untyped AS SELECT approx_rank($1, $2), (approx_rank_detail($1, $2)).rank AS detail;
SELECT parameter_types FROM pg_prepared_statements WHERE name = 'untyped';
EXECUTE untyped('int8', '9007199254740993');
EXECUTE untyped('int8', ' 9007199254740992 ');

-- varchar is text too, and a domain is its base type.
CREATE DOMAIN half_points AS numeric(5, 1);
SELECT approx_rank('int4', '10.5'::varchar) AS varchar, approx_rank('int4', 10.5::half_points) AS domain,
       (SELECT count(*) + 1 FROM scores WHERE int4 > 10.5) AS counted;

-- What SQL cannot compare is refused.
SELECT approx_rank('int4', interval '1 second'); \echo :SQLSTATE
CREATE TABLE laps (id int, took interval);
INSERT INTO laps VALUES (1, '90 seconds');
SELECT approx_rank_track('laps', 'laps', 'id', 'took');
SELECT call, outcome('SELECT ' || call) FROM (VALUES
    ($$approx_rank('int4', true)$$), ($$approx_rank('int4', ARRAY[1])$$), ($$approx_rank('int4', ROW(1))$$),
    ($$approx_rank('float8', current_date)$$), ($$approx_rank('decimal', '1'::jsonb)$$),
    ($$approx_rank_detail('int4', '\x01'::bytea)$$), ($$approx_rank('laps', true)$$),
    ($$approx_rank('int4', 'ten')$$), ($$approx_rank('int4', '')$$),
    ($$approx_rank('float8', '1,5')$$), ($$approx_rank('laps', 'soon')$$)) c(call);
