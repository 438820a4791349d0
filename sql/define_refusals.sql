-- What a defining query cannot have, and that none of it runs.
\i sql/include/helpers.sql
\i sql/include/defined.sql
\pset format unaligned
\pset tuples_only on

CREATE TABLE t (id int PRIMARY KEY, points int, a int, b int, c int, d int, name text, code text COLLATE "C",
                posix text COLLATE "POSIX", at timestamptz, day date, amount numeric, ratio float8, tags int[], doc jsonb);
CREATE VIEW v AS TABLE t;

-- An error points at the refused part, and its hint names the way out.
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY max(points) DESC) FROM t GROUP BY id'); \echo :SQLSTATE
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY sum(points) DESC) FROM t GROUP BY id');
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY points * 2) FROM t');
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY a) FROM t JOIN v USING (id)');
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY a) FROM t; DROP TABLE t');
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY a, name) FROM t'); \echo :SQLSTATE
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY a) FROM t ORDER BY b');
SELECT approx_rank_define('m', ranking('t', $$at > now() - interval '7 days'$$));
SELECT approx_rank_define('m', ranking('t', $$at > 'Yesterday'$$));
SELECT approx_rank_define('m', ranking('t', 'id NOT IN (SELECT 1)'));
SELECT approx_rank_define('m', ranking('t', $$name LIKE 'a%'$$));
SELECT approx_rank_define('m', ranking('t', $$at > date '2030-01-01'$$));
SELECT approx_rank_define('m', ranking('t', $$a > 'many'$$)); \echo :SQLSTATE
SELECT approx_rank_define('m', 'SELECT id, rank() OVER (ORDER BY) FROM t'); \echo :SQLSTATE

-- All of these are 0A000.
SELECT query, attempt(query) FROM (
    SELECT unnest(ARRAY['', ';', '-- nothing', 'DELETE FROM t', 'VALUES (1, 2)', 'TABLE t', 'SELECT', 'SELECT FROM t',
        'SELECT 1, rank() OVER (ORDER BY 1)', 'SELECT id FROM t', 'SELECT *, rank() OVER (ORDER BY a) FROM t',
        'SELECT rank() OVER (ORDER BY a), id FROM t', 'SELECT id + 1, rank() OVER (ORDER BY a) FROM t',
        'SELECT amount, rank() OVER (ORDER BY a) FROM t', 'SELECT id, rank() OVER (ORDER BY at) FROM t',
        'SELECT id, rank() OVER (PARTITION BY tags ORDER BY a) FROM t', 'SELECT id, rank() OVER (ORDER BY a) FROM t ORDER BY 2, doc',
        'SELECT ctid, rank() OVER (ORDER BY a) FROM t', 'SELECT id, rank() OVER (ORDER BY a), b FROM t',
        'SELECT DISTINCT id, rank() OVER (ORDER BY a) FROM t', 'SELECT DISTINCT ON (id) id, rank() OVER (ORDER BY a) FROM t',
        'SELECT id, rank() OVER (ORDER BY a) INTO u FROM t', 'SELECT id, rank() OVER w FROM t WINDOW w AS (ORDER BY a)',
        'WITH d AS (DELETE FROM t RETURNING *) SELECT id, rank() OVER (ORDER BY a) FROM t'])
    UNION ALL
    SELECT format('SELECT id, %s FROM t', unnest(ARRAY['a', 'rank()', 'row_number() OVER (ORDER BY a)',
        'game.rank() OVER (ORDER BY a)', 'rank(a) OVER (ORDER BY a)', 'rank(*) OVER (ORDER BY a)', 'rank() OVER ()',
        'rank() OVER w', 'rank() FILTER (WHERE true) OVER (ORDER BY a)', 'rank() OVER (ORDER BY a ROWS 1 PRECEDING)',
        'rank() OVER (ORDER BY 1)', 'rank() OVER (ORDER BY a USING >)', 'rank() OVER (ORDER BY t)',
        'rank() OVER (ORDER BY points, a, b, c, d)', 'rank() OVER (PARTITION BY a, b, c, d, name ORDER BY points)',
        'rank() OVER (PARTITION BY a / 2 ORDER BY points)', 'rank() OVER (PARTITION BY name COLLATE "POSIX" ORDER BY a)']))
    UNION ALL
    SELECT format('SELECT id, rank() OVER (ORDER BY points) FROM %s', unnest(ARRAY['ONLY t', 't, v', 't x(p, q)',
        '(TABLE t) s', 'generate_series(1, 2)', 't TABLESAMPLE system (1)', 't LIMIT 1', 't OFFSET 1', 't FOR UPDATE',
        't GROUP BY ()', 't HAVING true', 't UNION SELECT 1, 2', 't ORDER BY 1', 't ORDER BY 2 DESC', 't ORDER BY 2, id, a',
        't ORDER BY 2, -a', 't ORDER BY 2, a, b, c, d', $$t ORDER BY 2, 'a'$$]))
    UNION ALL
    SELECT ranking('t', unnest(ARRAY['a + 1 > 0', '-a > 0', 'abs(a) > 0', 'a = $1', 'tableoid = 0', 't IS NULL', 't.* IS NULL',
        'a::smallint > 0', 'name::int > 0', $$a::text = '1'$$, 'amount > ratio', 'at > day', 'code < posix',
        $$name < 'a' COLLATE "C"$$, $$tags = '{1}'$$, 'a = ANY (tags)', 'a = ANY (ARRAY[b, 1])', 'tags[1] = 1', $$doc = '1'$$,
        '(a, b) > (1, 2)', 'coalesce(a, 0) > 0', 'CASE WHEN a > 0 THEN true END', 'a OPERATOR(game.>) 0', 'name = current_user',
        'day > current_date', $$day IN ('2030-01-01', 'today')$$, $$at > 'now'::text::timestamptz$$,
        $$day = ANY ('{tomorrow}')$$, $$a = 't'::regclass$$, 'EXISTS (SELECT)', 'nullif(a, 1) = 2']))
) q(query) WHERE attempt(query) <> '0A000';

-- Mistakes have the codes that SQL or approx_rank_track gives them.
SELECT attempt(ranking('nowhere', 'true')), attempt(ranking('v', 'true')), attempt(ranking('t', 'e')),
       attempt(ranking('t', 'a')), attempt(ranking('t', 'a = name')), attempt(ranking('t', 'a > 100000::smallint')),
       attempt('SELECT id, rank() OVER (ORDER BY a) FROM t ORDER BY 3'),
       attempt('SELECT id, rank() OVER (ORDER BY a) AS id FROM t ORDER BY id'),
       attempt(ranking('t', $$name = 'today'$$));

-- Limits: 1,000 operands, 32 levels, 16 columns and 65,536 bytes.
SELECT n, attempt(ranking('t', format('a IN (%s)', (SELECT string_agg(i::text, ',') FROM generate_series(1, n) i))))
FROM unnest('{999,1000}'::int[]) n;
SELECT n, attempt(ranking('t', repeat('NOT ', n) || 'a > 0')) FROM unnest('{30,31,3000}'::int[]) n;
SELECT format('CREATE TABLE wide (id int, points int, %s)', string_agg(format('c%s boolean', i), ', ')) AS command
FROM generate_series(1, 17) i \gset
:command;
SELECT n, attempt(ranking('wide', (SELECT string_agg('c' || i, ' OR ') FROM generate_series(1, n) i)))
FROM unnest('{16,17}'::int[]) n;
SELECT n, attempt(rpad(ranking('t', 'true'), n)) FROM unnest('{65536,65537}'::int[]) n;
SELECT attempt(ranking('t', repeat('a + ', 15000) || '1 > 0')), attempt(ranking('t', repeat('(', 30000) || 'a'));

-- Nothing runs: no domain's check, cast, operator or function.  A sequence outlives a rollback.
CREATE SEQUENCE calls;
CREATE FUNCTION noted() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN nextval('game.calls') > 0; END$$;
CREATE DOMAIN checked AS int CHECK (noted());
CREATE TYPE pair AS (x checked);
CREATE TYPE mood AS ENUM ('good');
CREATE TABLE u (id int PRIMARY KEY, points int, one checked, many checked[], pair pair, mood mood, name varchar);
CREATE FUNCTION field(u) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN noted();
CREATE FUNCTION number(mood) RETURNS int LANGUAGE sql IMMUTABLE RETURN noted()::int;
CREATE CAST (mood AS int) WITH FUNCTION number AS IMPLICIT;
CREATE FUNCTION greater(int, int) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN noted();
CREATE FUNCTION among(varchar, checked[]) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN noted();
CREATE OPERATOR > (LEFTARG = int, RIGHTARG = int, FUNCTION = greater);
CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = checked[], FUNCTION = among);
CREATE INDEX ON u (points) WHERE noted();
INSERT INTO u VALUES (1, 5), (2, -5);
SELECT last_value AS before FROM calls \gset
SET search_path = game, pg_catalog, helpers, public;
SELECT condition, attempt(ranking('u', condition))
FROM unnest(ARRAY['points = 1::checked', $$many = '{1}'$$, $$pair = '(1)'::pair$$, $$one = ANY ('{1}'::checked[])$$,
                  'pair IS NULL', 'u.field', $$points = 'good'::mood$$, 'mood::int = 1', 'noted()',
                  'one = 1', $$one IN ('1', '2')$$, $$name = '{1}'$$, 'many IS NULL']) condition;

-- An operator is the built-in one, whatever search_path has now or later.
SELECT approx_rank_define('positive', ranking('u', 'points > 0'));
SELECT id FROM approx_rank_page('positive');
SELECT approx_rank_definition('positive');
DROP INDEX u_points_idx;
SELECT approx_rank_finalize('positive', 'results');

-- IS DISTINCT FROM cannot name its operator's schema.  A closer "=" comes between these two.
CREATE TYPE side AS ENUM ('red', 'blue');
CREATE TABLE games (id int PRIMARY KEY, points int, home side, away side);
INSERT INTO games VALUES (1, 1, 'red', 'red'), (2, 2, 'red', 'blue'), (3, 3, 'red', NULL), (4, 4, NULL, 'red'), (5, 5, NULL, NULL);
SELECT approx_rank_define('earlier', ranking('games', 'home IS DISTINCT FROM away'));
CREATE FUNCTION same(side, side) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN noted();
CREATE OPERATOR = (LEFTARG = side, RIGHTARG = side, FUNCTION = same);
SELECT count(approx_rank_define('later', ranking('games', 'home IS DISTINCT FROM away'))) FROM generate_series(1, 2);
SELECT metric, (SELECT array_agg(id) FROM approx_rank_page(metric)), approx_rank_finalize(metric, metric)
FROM unnest('{earlier,later}'::text[]) metric;
SELECT last_value = :before AS nothing_ran FROM calls;

-- A NULL in a list stays one, whatever array_nulls is.
UPDATE u SET name = CASE id WHEN 1 THEN 'NULL' ELSE 'a' END;
SELECT approx_rank_define('listed', ranking('u', $$name IN ('a', NULL)$$));
SET array_nulls = off;
SELECT approx_rank_count('listed'), approx_rank_finalize('listed', 'listed');
RESET array_nulls;

-- A trigger that is made by hand obeys the same list.
SELECT condition, outcome(format($$CREATE TRIGGER by_hand AFTER UPDATE OF id, points ON u FOR EACH ROW WHEN (%s)
    EXECUTE FUNCTION approx_rank_trigger('h', 'id=1 score=2 board=0 exclude=0 version=3 ascending=0 top_size=5 low_max=0 public_read=0')$$, condition))
FROM unnest(ARRAY['noted()', 'new.points > 0', '1 / new.points = 1', 'new.points = 100000::smallint', 'old.points = 1',
                  'new.name IS NULL', 'new IS NULL', 'new.points = 1']) condition;
SELECT tgenabled FROM pg_trigger WHERE tgname = 'by_hand';
