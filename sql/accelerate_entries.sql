-- approx_rank.accelerate where rows and entries differ: NULLs, exclusions, conditions, boards and types.
\i sql/include/helpers.sql
\i sql/include/accelerate.sql

-- Rows with no score are counted in the table.  Rows with no id cannot be.
CREATE TABLE loose (id int, points bigint, banned boolean);
INSERT INTO loose SELECT nullif(i, 7), CASE WHEN i % 20 > 0 THEN floor(1e4 * noise(i) ^ 2) END,
       CASE i % 9 WHEN 0 THEN true WHEN 1 THEN NULL ELSE false END FROM generate_series(1, 3000) i;
CREATE INDEX ON loose (points);
CREATE VIEW named AS SELECT * FROM loose WHERE id IS NOT NULL;
SELECT approx_rank_track('loose', 'loose', 'id', 'points', top_size => 10, low_max => 5);
CALL build();
SELECT * FROM unless('served', $$
    SELECT count(id) FROM loose
    SELECT count(points) FROM named
    SELECT count(*) FROM named WHERE points < 5000
    SELECT * FROM named ORDER BY points DESC, id LIMIT 9 OFFSET 151
    SELECT id, rank() OVER (ORDER BY points DESC) FROM named ORDER BY points DESC, id LIMIT 9 OFFSET 2995
    SELECT * FROM named ORDER BY points DESC NULLS LAST, id LIMIT 9 OFFSET 2840
    SELECT * FROM named WHERE points IS NOT NULL ORDER BY points DESC, id LIMIT 9 OFFSET 2845
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM named) r WHERE id = 21
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC NULLS LAST) FROM named) r WHERE id = 21
$$);
SELECT * FROM unless('fell back', $$
    SELECT * FROM named ORDER BY points DESC, id LIMIT 9 OFFSET 149
    SELECT * FROM named ORDER BY points DESC NULLS LAST, id LIMIT 9 OFFSET 2841
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM named) r WHERE id = 20
$$);
SELECT * FROM unless('left alone', $$
    SELECT count(*) FROM loose
    SELECT count(*) FROM loose WHERE points > 5
    SELECT count(*) FROM named WHERE points IS NULL
    SELECT id, rank() OVER (ORDER BY points DESC) FROM named ORDER BY points DESC NULLS LAST, id LIMIT 9 OFFSET 500
$$);

-- An id may have several rows.
INSERT INTO loose VALUES (21, 3, false), (22, 4, false), (22, 4, false);
DELETE FROM loose WHERE id = 22 AND points <> 4;
SELECT fate('SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM named) r WHERE id = 21') AS two_scores,
       fate('SELECT * FROM (SELECT id, row_number() OVER (ORDER BY points DESC, id) FROM named) r WHERE id = 22') AS one_score;

-- NOT banned drops the NULLs that exclude_column keeps.
SELECT approx_rank_untrack('loose');
SELECT approx_rank_track('fair', 'loose', 'id', 'points', exclude_column => 'banned', top_size => 10, low_max => 5);
CALL build();
SELECT * FROM unless('served', $$
    SELECT count(*) FROM named WHERE points > 2000 AND banned IS NOT TRUE
    SELECT count(*) FROM named WHERE points > 2000 AND NOT coalesce(banned, false)
    SELECT count(*) FROM named WHERE points > 2000 AND (banned = false OR banned IS NULL)
    SELECT count(*) FROM named WHERE points > 2000 AND NOT (banned AND banned IS NOT NULL)
$$);
SELECT * FROM unless('left alone', $$
    SELECT count(*) FROM named WHERE points > 2000
    SELECT count(*) FROM named WHERE points > 2000 AND NOT banned
    SELECT count(*) FROM named WHERE points > 2000 AND banned IS FALSE
    SELECT count(*) FROM named WHERE points > 2000 AND NOT coalesce(banned, true)
    SELECT count(*) FROM named WHERE points > 2000 AND banned IS NOT FALSE
$$);
SET approx_rank.accelerate = 'check';
SELECT count(*) > 0 FROM loose WHERE banned IS NOT TRUE;
SELECT count(*) > 0 FROM named;
RESET approx_rank.accelerate;
UPDATE loose SET banned = false WHERE banned IS NULL;
ALTER TABLE loose ALTER banned SET NOT NULL;
CALL build();
SELECT * FROM unless('served', $$
    SELECT count(*) FROM named WHERE points > 2000 AND NOT banned
    SELECT count(*) FROM named WHERE points > 2000 AND banned = false
    SELECT count(*) FROM named WHERE points > 2000 AND banned IS FALSE
$$);

-- Metrics that are defined by a query: a condition, directions, several keys and dense ranks
CREATE TABLE runs (id int PRIMARY KEY, status text NOT NULL, level int, laps int NOT NULL, ms int);
INSERT INTO runs SELECT i, (ARRAY['ok', 'ok', 'late', 'void'])[1 + i % 4], nullif(i % 7, 0), floor(300 * noise(i)),
       nullif(i % 5, 0) FROM generate_series(1, 3000) i;
CREATE INDEX ON runs (laps);
SELECT approx_rank_define('valid', $$SELECT id, rank() OVER (ORDER BY laps) FROM runs WHERE status IN ('ok', 'late') AND level >= 2$$),
       approx_rank_define('dense', $$SELECT id, dense_rank() OVER (ORDER BY laps DESC, ms) FROM runs WHERE laps > 10$$);
CALL build();
SELECT * FROM unless('served', $$
    SELECT count(*) FROM runs WHERE level >= 2 AND status IN ('late', 'ok') AND laps < 100
    SELECT count(*) FROM runs WHERE 2 <= level AND (status = 'ok' OR status = 'late')
    SELECT * FROM runs WHERE status IN ('ok', 'late') AND level >= 2 ORDER BY laps, id LIMIT 9 OFFSET 700
    SELECT count(*) FROM runs WHERE laps > 200
    SELECT count(*) FROM runs WHERE laps > 200 OR (laps = 200 AND ms < 3)
    SELECT id, rank() OVER w, dense_rank() OVER w FROM runs WHERE laps > 10 WINDOW w AS (ORDER BY laps DESC, ms) ORDER BY 2, 1 LIMIT 30 OFFSET 700
    SELECT id, dense_rank() OVER (ORDER BY laps DESC, ms) FROM runs WHERE laps BETWEEN 20 AND 250 ORDER BY 2, 1 LIMIT 30 OFFSET 700
    SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY laps DESC, ms) FROM runs WHERE laps > 10) r WHERE id = 9
$$);
SELECT * FROM unless('left alone', $$
    SELECT count(*) FROM runs WHERE level >= 2 AND status = 'ok'
    SELECT count(*) FROM runs WHERE level >= 1 AND status IN ('ok', 'late')
    SELECT count(*) FROM runs WHERE (level >= 2) IS NOT FALSE AND status IN ('ok', 'late')
    SELECT count(*) FROM runs WHERE laps > 5
    SELECT count(*) FROM runs WHERE laps > (SELECT 5)
    SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY laps DESC) FROM runs WHERE laps > 10) r WHERE id = 9
    SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY laps DESC, level) FROM runs WHERE laps > 10) r WHERE id = 9
    SELECT CASE WHEN false THEN (SELECT count(*) FROM runs WHERE level >= 1 / 0) END
$$);

-- A custom plan knows its parameters, so they can be a part of the condition.
SET approx_rank.accelerate = on;
PREPARE of_level(int) AS SELECT count(*) FROM runs WHERE level >= $1 AND status IN ('ok', 'late');
SELECT served AS before FROM counters() \gset
EXECUTE of_level(2);
EXECUTE of_level(3);
RESET approx_rank.accelerate;
SELECT served - :before AS served FROM counters();
SELECT count(*) FILTER (WHERE level >= 2), count(*) FILTER (WHERE level >= 3) FROM runs WHERE status IN ('ok', 'late');

-- Boards, in partitions
CREATE TYPE class AS ENUM ('gt3', 'gt4');
CREATE TABLE laps (id int NOT NULL, day date, track varchar(9), class class, wet boolean, ms int NOT NULL) PARTITION BY LIST (day);
CREATE TABLE laps_1 PARTITION OF laps FOR VALUES IN ('2030-01-01') PARTITION BY HASH (id);
CREATE TABLE laps_1a PARTITION OF laps_1 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE laps_1b PARTITION OF laps_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE laps_2 PARTITION OF laps FOR VALUES IN ('2030-01-02');
INSERT INTO laps SELECT i, d, t, c, w, floor(9e4 * noise(i + 1000 * length(t)))
FROM generate_series(1, 400) i, unnest('{2030-01-01,2030-01-02}'::date[]) d, unnest('{spa,monza}'::text[]) t,
     unnest(enum_range(NULL::class)) c, unnest('{t,f}'::boolean[]) w;
CREATE INDEX ON laps (wet, track, class, ms);
CREATE VIEW spa AS SELECT * FROM laps WHERE track = 'spa' AND class = 'gt3' AND NOT wet;
CREATE VIEW places AS SELECT *, rank() OVER (PARTITION BY day, track, class, wet ORDER BY ms) FROM laps;
SELECT approx_rank_track('laps', 'laps', 'id', 'ms', ascending => true, board_columns => '{day,track,class,wet}', top_size => 10);
CALL build();
SELECT * FROM unless('served', $$
    SELECT count(*) FROM spa WHERE day = '2030-01-01' AND ms < 44444
    SELECT count(*) FROM spa WHERE day = '2031-01-01' AND ms < 44444
    SELECT count(*) FROM laps WHERE day = '2030-01-02' AND 'monza' = track AND class = 'gt4' AND wet = true
    SELECT id, ms FROM spa WHERE day = '2030-01-01' ORDER BY ms, id LIMIT 9 OFFSET 200
    SELECT id, ms FROM spa WHERE day = '2031-01-01' ORDER BY ms, id LIMIT 9 OFFSET 200
    SELECT * FROM places WHERE day = '2030-01-01' AND track = 'spa' AND class = 'gt3' AND wet = false AND id = 9
    SELECT (SELECT count(*) FROM laps b WHERE b.day = a.day AND b.track = a.track AND b.class = a.class AND b.wet = a.wet AND b.ms < a.ms) FROM laps a WHERE id = 9 ORDER BY 1
$$);
SELECT * FROM unless('left alone', $$
    SELECT count(*) FROM spa
    SELECT count(*) FROM spa WHERE day = timestamp '2030-01-01'
    SELECT count(*) FROM spa WHERE day IN ('2030-01-01', '2030-01-02')
    SELECT count(*) FROM spa WHERE day >= '2030-01-01'
    SELECT count(*) FROM spa WHERE day = '2030-01-01' AND day = '2030-01-02'
    SELECT count(*) FROM laps WHERE day = '2030-01-01' AND track = 'spa '::char(4) AND class = 'gt3' AND wet
    SELECT count(*) FROM ONLY laps WHERE day = '2030-01-01' AND track = 'spa' AND class = 'gt3' AND wet
    SELECT count(*) FROM laps_1a WHERE day = '2030-01-01' AND track = 'spa' AND class = 'gt3' AND wet
    SELECT * FROM places WHERE day = '2030-01-01' AND track = 'spa' AND class = 'gt3' AND id = 9 ORDER BY wet
    SELECT * FROM (SELECT *, rank() OVER (ORDER BY ms) FROM spa) r WHERE day = '2030-01-01' AND id = 9
$$);
DROP INDEX laps_wet_track_class_ms_idx;
SELECT fate($$SELECT id, ms FROM spa WHERE day = '2030-01-01' ORDER BY ms, id LIMIT 9 OFFSET 200$$) AS no_index;

-- Inside a large bucket, a page starts close to its first row.
CREATE TABLE crowd AS SELECT i AS id, floor(1e7 * noise(i))::int AS points FROM generate_series(1, 100000) i;
ALTER TABLE crowd ALTER id SET NOT NULL, ALTER points SET NOT NULL;
CREATE INDEX ON crowd (points);
ANALYZE crowd;
SELECT approx_rank_track('crowd', 'crowd', 'id', 'points');
CALL build();
CREATE FUNCTION rows_passed(place int) RETURNS numeric LANGUAGE plpgsql SET approx_rank.accelerate = on AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM crowd ORDER BY points DESC LIMIT 1 OFFSET %s', place) INTO plan;
    RETURN (SELECT max(r::numeric) FROM jsonb_path_query(plan, 'strict $.**."Actual Rows"', silent => true) r);
END $$;
SELECT avg(rows_passed(k)) < 100 AS close FROM generate_series(90000, 99000, 100) k;
SET approx_rank.accelerate = on;
CREATE TABLE pages AS SELECT k, p.id FROM generate_series(0, 99999, 97) k,
    LATERAL (SELECT id FROM crowd ORDER BY points DESC, id LIMIT 1 OFFSET k) p;
RESET approx_rank.accelerate;
SELECT count(*) AS right_pages FROM pages
JOIN (SELECT id, row_number() OVER (ORDER BY points DESC, id) - 1 AS k FROM crowd) truth USING (id, k);

-- Each type of score, in both directions, with its extremes.  Stored values are tried as bounds.
CREATE DOMAIN stars AS smallint;
CREATE FUNCTION fates(direction text, bounds text[]) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT fate(q), ', ') FROM (
        SELECT format('SELECT (SELECT count(*) FROM typed WHERE score %s b.score) FROM typed b
                       WHERE (id %% 9 = 0 OR id > 500) AND score::text !~ ''years'' ORDER BY id', o)
        FROM unnest('{<,<=,=,>=,>}'::text[]) o
        UNION ALL SELECT format('SELECT count(*) FROM typed WHERE score %s %s', o, b)
        FROM unnest('{<,<=,=,>=,>}'::text[]) o, unnest(bounds) b
        UNION ALL SELECT format('SELECT ARRAY(SELECT id FROM typed ORDER BY score %s, id LIMIT 7 OFFSET k)
                                 FROM generate_series(0, 530, 7) k', direction)) queries(q)
$$;
CREATE TABLE cases (type text, formula text, extremes text[], bounds text[]);
INSERT INTO cases VALUES
    ('stars', 'x * 6e4', '{-32768,32767}', '{32768,-32769,0.5}'),
    ('bigint', 'x * 1e19', '{-9223372036854775808,9223372036854775807}', ARRAY['1e19', '-1e19', '''NaN''::numeric', '5']),
    ('real', 'x / 3', '{NaN,Infinity,-Infinity,0,-0,0.1,3.4e38}', ARRAY['0.1', '0.1::real', '1e300', '0', '''NaN''']),
    ('float8', 'x * 1e9', '{NaN,Infinity,-Infinity,0,-0,5e-324}', ARRAY['0.1::real', '0', '''Infinity''']),
    ('numeric(9, 2)', 'x * 1e5', '{NaN,0,9999999.99}', ARRAY['0.001', '-0.001', '7', '1e30', '''Infinity''', '''-Infinity''']),
    ('interval', 'x * interval ''90 days''', '{1 mon,30 days,400000 years,500000 years,-400000 years}', ARRAY['''720:00''']),
    ('numeric', 'x', '{1.00000000000000000001,1.00000000000000000002}', '{1.00000000000000000001}');
CREATE PROCEDURE try_all(INOUT report text DEFAULT '') LANGUAGE plpgsql AS $$
DECLARE
    c record;
    direction text;
BEGIN
    FOR c IN SELECT * FROM cases LOOP
        EXECUTE format('CREATE TABLE typed (id serial PRIMARY KEY, score %s NOT NULL)', c.type);
        EXECUTE format('INSERT INTO typed (score) SELECT %s FROM generate_series(1, 500) i, LATERAL (SELECT noise(i) - 0.5) n(x)', c.formula);
        EXECUTE format('INSERT INTO typed (score) SELECT e::%s FROM unnest($1 || $1) e', c.type) USING c.extremes;
        CREATE INDEX ON typed (score);
        FOREACH direction IN ARRAY '{DESC,ASC}'::text[] LOOP
            PERFORM approx_rank_track('typed', 'typed', 'id', 'score', ascending => direction = 'ASC', top_size => 1);
            COMMIT;
            PERFORM approx_rank_rebuild('typed');
            report := concat_ws(E'\n', nullif(report, ''), format('%s %s: %s', c.type, direction, fates(direction, c.bounds)));
            PERFORM approx_rank_untrack('typed');
        END LOOP;
        DROP TABLE typed;
    END LOOP;
END $$;
SET client_min_messages = warning;
CALL try_all();

-- An index may take two boards' names for one.  A server without ICU tries "C".
DO $$
BEGIN
    CREATE COLLATION any_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN OTHERS THEN
    CREATE COLLATION any_case FROM "C";
END $$;
CREATE TABLE cased (id int PRIMARY KEY, board text NOT NULL, points int NOT NULL);
INSERT INTO cased SELECT i, CASE WHEN i % 2 = 0 THEN 'a' ELSE 'A' END, i FROM generate_series(1, 4000) i;
CREATE INDEX ON cased (board COLLATE any_case, points);
SELECT approx_rank_track('cased', 'cased', 'id', 'points', board_column => 'board', top_size => 10, low_max => 5);
SELECT approx_rank_rebuild('cased') IS NOT NULL AS built;
SELECT * FROM unless('served', $$
    SELECT count(*) FROM cased WHERE board = 'a' AND points BETWEEN 2000 AND 2003
    SELECT count(*) FROM cased WHERE board = 'a' AND points > 2001
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM cased WHERE board = 'a') r WHERE id = 2002
$$);
