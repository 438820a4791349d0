-- approx_rank.accelerate: the three shapes in their spellings, and the queries that only look like them.
\i sql/include/helpers.sql
\i sql/include/accelerate.sql

CREATE TABLE players (id int PRIMARY KEY, name text NOT NULL UNIQUE, team int, points int NOT NULL);
INSERT INTO players SELECT i, 'p' || i, nullif(i % 12, 0), floor(5e4 * noise(i) ^ 3) FROM generate_series(1, 4000) i;
CREATE INDEX ON players (points);
CREATE TABLE teams (id int PRIMARY KEY, title text, league int);
INSERT INTO teams SELECT i, 't' || i, i % 2 FROM generate_series(1, 10) i;
CREATE VIEW renamed AS SELECT name AS who, points AS score FROM players;
CREATE VIEW ranked AS SELECT id, name, rank() OVER (ORDER BY points DESC) AS place FROM players;
CREATE VIEW tenth_page AS SELECT * FROM players ORDER BY points DESC, id LIMIT 20 OFFSET 180;
ANALYZE players, teams;
SELECT approx_rank_track('points', 'players', 'id', 'points', top_size => 10, low_max => 5);
CALL build();

-- Counts
SELECT * FROM unless('served', $$
    SELECT count(*) FROM players
    SELECT count(*) + 1 FROM players WHERE points > 777
    SELECT count(id), count(id) * 2 FROM players WHERE points >= 777
    SELECT count(DISTINCT name) FROM players WHERE points > 777
    SELECT count(*) FROM (SELECT DISTINCT p.id, t.title FROM players p LEFT JOIN teams t ON t.id = p.team) s
    SELECT count(1) FROM players WHERE 777 > points
    SELECT count(points) FROM players WHERE points <= 3
    SELECT count(*) FROM players WHERE points = 0
    SELECT count(*) FROM players WHERE points BETWEEN 100 AND 30000
    SELECT count(*) FROM players WHERE points BETWEEN 101 AND 102
    SELECT count(*) FROM players WHERE points BETWEEN 200 AND 100
    SELECT count(*) FROM players WHERE points > 776.5 AND points < 9999999999
    SELECT count(*) FROM players WHERE points < 'NaN'::numeric
    SELECT count(*) FROM players WHERE true AND points IS NOT NULL AND id IS NOT NULL
    SELECT count(*) FROM players WHERE points > (SELECT points FROM players WHERE name = 'p7')
    SELECT count(*) FROM players WHERE points > 2 OR (points = 2 AND id < 1000)
    SELECT count(*) FROM players WHERE (name < 'p3' AND points = 2) OR points >= 2
    SELECT count(*) FROM players WHERE points > 2 OR (points = 0 AND team = 1) OR (points = 9 AND team IS NULL)
    SELECT count(*) FROM players WHERE (points, id) >= (2, 1000)
    SELECT count(*) FROM players WHERE (points, team) < (2, 5)
    SELECT count(*) FROM renamed WHERE score > 777
    SELECT count(*) FROM (SELECT * FROM players WHERE points > 5 ORDER BY name) s WHERE points < 900
    SELECT count(*) FROM ranked
    SELECT count(*) FROM players p LEFT JOIN teams t ON t.id = p.team
    SELECT count(*) FROM players ORDER BY count(*) LIMIT 1 OFFSET 1
    SELECT 100.0 * count(*) / (SELECT count(*) FROM players) FROM players WHERE points > 777
    SELECT id, (SELECT count(*) + 1 FROM players b WHERE b.points > a.points) FROM players a WHERE id < 99 ORDER BY id
    SELECT x, n FROM generate_series(0, 9) x, LATERAL (SELECT count(*) n FROM (SELECT * FROM renamed WHERE score > x) s) c
    SELECT team FROM players a GROUP BY team HAVING (SELECT count(*) FROM players WHERE points > max(a.points)) < 9 ORDER BY 1
    WITH c AS (SELECT count(*) FROM players WHERE points > 5) SELECT * FROM c UNION ALL SELECT * FROM c
$$);
SELECT * FROM unless('left alone', $$
    SELECT count(team) FROM players
    SELECT count(NULL) FROM players
    SELECT count(DISTINCT points) FROM players
    SELECT count(DISTINCT 1) FROM players
    SELECT count(*) FILTER (WHERE team = 1) FROM players
    SELECT count(*), max(points) FROM players
    SELECT count(*), (SELECT max(p.id)) FROM players p
    SELECT count(*), count(*) OVER () FROM players
    SELECT sum(points) FROM players
    SELECT count(*) FROM players GROUP BY team ORDER BY 1
    SELECT count(*) FROM players GROUP BY ()
    SELECT count(*) FROM players HAVING count(*) > 5000
    SELECT count(*), generate_series(1, 2) FROM players
    SELECT count(*) FROM players WHERE team = 1
    SELECT count(*) FROM players WHERE false
    SELECT count(*) FROM players WHERE points <> 0
    SELECT count(*) FROM players WHERE points > id
    SELECT count(*) FROM players WHERE points + 1 > 777
    SELECT count(*) FROM players WHERE points::oid > 777::oid
    SELECT count(*) FROM players WHERE points > 777 OR id < 100
    SELECT count(*) FROM players WHERE points > 777 OR points < 5
    SELECT count(*) FROM players WHERE (id, points) > (2000, 0)
    SELECT count(*) FROM players WHERE points > 777 + 0 * random()
    SELECT count(*) FROM players p WHERE points > (SELECT league FROM teams WHERE id = p.team)
    SELECT count(*) FROM players WHERE points > (SELECT id FROM teams WHERE id = 1 FOR SHARE)
    SELECT count(*) FROM players TABLESAMPLE BERNOULLI (50) REPEATABLE (1)
    SELECT count(*) FROM players, teams
    SELECT count(*) FROM players a JOIN players b ON a.id = b.id
    SELECT count(*) FROM teams t RIGHT JOIN players p ON t.id = p.team
    SELECT count(*) FROM players p JOIN teams t ON t.id = p.team
    SELECT count(*) FROM players p LEFT JOIN teams t ON t.league = p.team
    SELECT count(*) FROM players p LEFT JOIN teams t ON t.id > p.team
    SELECT count(*) FROM players p LEFT JOIN teams t ON t.id = t.id
    SELECT count(*) FROM players p FULL JOIN teams t ON t.id = p.id + 3995
    SELECT count(t.id) FROM players p LEFT JOIN teams t ON t.id = p.team
    SELECT count(*) FROM players p LEFT JOIN teams t ON t.id = p.team WHERE t.id IS NOT NULL
    SELECT count(*) FROM (SELECT DISTINCT points FROM players) s
    SELECT count(*) FROM (SELECT * FROM players LIMIT 7) s
    SELECT count(*) FROM (SELECT -points AS points FROM players) s WHERE points > 5
    SELECT count(*) FROM (SELECT id FROM players UNION ALL SELECT 1) s
    SELECT count(*) FROM ranked WHERE place < 10
    SELECT x, (SELECT count(*) FROM players WHERE x > 1) FROM generate_series(1, 2) x
$$);
SELECT fate('SELECT count(*) FROM players WHERE points > NULL');

-- Pages
SELECT * FROM unless('served', $$
    SELECT * FROM players ORDER BY points DESC, id LIMIT 50 OFFSET 2000
    SELECT name FROM players ORDER BY points DESC NULLS LAST, team, name DESC LIMIT 50 OFFSET 3960
    SELECT points FROM players ORDER BY 1 DESC LIMIT 50 OFFSET 4000
    SELECT points FROM players ORDER BY 1 DESC LIMIT 9223372036854775807 OFFSET 9223372036854775807 - 1 + 0 * 1 - 9223372036854775806
    SELECT points FROM players ORDER BY 1 DESC LIMIT 0 OFFSET 100
    SELECT FROM players ORDER BY points DESC LIMIT 5 OFFSET 100
    SELECT points FROM players ORDER BY points DESC OFFSET 3500 FETCH FIRST 3 ROWS WITH TIES
    SELECT p FROM players p WHERE points < 9000 ORDER BY points DESC, id LIMIT 9 OFFSET 700
    SELECT * FROM players WHERE points BETWEEN 50 AND 9000 ORDER BY points DESC, id LIMIT 900 OFFSET 1500
    SELECT * FROM players ORDER BY points DESC, id LIMIT (SELECT 5) OFFSET (SELECT 0)
    SELECT * FROM renamed ORDER BY score DESC, who LIMIT 5 OFFSET 1000
    SELECT * FROM tenth_page
    SELECT json_agg(p)::text FROM tenth_page p WHERE team = 3
    SELECT p.name, t.title FROM tenth_page p JOIN teams t ON t.id = p.team ORDER BY 1
    SELECT p.*, t.title FROM players p LEFT JOIN teams t ON t.id = p.team AND t.league = 1 ORDER BY points DESC, title, p.id LIMIT 50 OFFSET 3000
    SELECT id, rank() OVER (ORDER BY points DESC), row_number() OVER (ORDER BY points DESC, id) FROM players ORDER BY points DESC, id LIMIT 50 OFFSET 3333
    SELECT id, rank() OVER (ORDER BY points DESC) AS r FROM players ORDER BY r, id LIMIT 50 OFFSET 3333
    SELECT id, row_number() OVER (ORDER BY points DESC, id) FROM players LIMIT 50 OFFSET 3333
    SELECT id, (SELECT count(*) FROM players b WHERE b.points > a.points) FROM players a ORDER BY points DESC, id LIMIT 5 OFFSET 999
    SELECT k, p.* FROM generate_series(0, 4100, 410) k, LATERAL (SELECT id, k FROM players ORDER BY points DESC, id LIMIT 3 OFFSET k) p(id, again)
    SELECT x, ARRAY(SELECT id FROM players WHERE points < x ORDER BY points DESC, id LIMIT 3 OFFSET 200) FROM generate_series(0, 900, 300) x
$$);
SELECT * FROM unless('left alone', $$
    SELECT * FROM players ORDER BY points DESC, id LIMIT 50
    SELECT * FROM players ORDER BY points DESC, id LIMIT 50 OFFSET 50
    SELECT * FROM players ORDER BY points DESC, id OFFSET 3990
    SELECT * FROM players ORDER BY points, id LIMIT 5 OFFSET 200
    SELECT * FROM players ORDER BY team, points DESC, id LIMIT 5 OFFSET 200
    SELECT * FROM players ORDER BY points % 7 DESC, id LIMIT 5 OFFSET 200
    SELECT 1 FROM players LIMIT 5 OFFSET 200
    SELECT DISTINCT points FROM players ORDER BY points DESC LIMIT 5 OFFSET 2000
    SELECT points FROM players GROUP BY points ORDER BY points DESC LIMIT 5 OFFSET 2000
    SELECT id, generate_series(1, 2) FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id, random() < 2 FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200 FOR SHARE
    SELECT id FROM players WHERE team = 1 ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id FROM players WHERE points > 2 OR (points = 2 AND id < 5) ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT p.id FROM players p JOIN teams t ON t.id = p.team ORDER BY points DESC, p.id LIMIT 5 OFFSET 200
    SELECT id, count(*) OVER () FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id, lag(id) OVER (ORDER BY points DESC, id) FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id, dense_rank() OVER (ORDER BY points DESC) FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 2000
    SELECT id, rank() OVER (ORDER BY points) FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id, rank() OVER (PARTITION BY team ORDER BY points DESC) FROM players ORDER BY points DESC, id LIMIT 5 OFFSET 200
    SELECT id, rank() OVER (ORDER BY points DESC) AS r FROM players ORDER BY r DESC, id LIMIT 5 OFFSET 200
    SELECT * FROM (SELECT *, rank() OVER (ORDER BY id) FROM players) s ORDER BY points DESC, id LIMIT 5 OFFSET 200
$$);
SELECT fate('SELECT * FROM players ORDER BY points DESC, id LIMIT NULL OFFSET 3990') AS no_limit,
       fate('SELECT * FROM players ORDER BY points DESC LIMIT -1 OFFSET 200') AS negative_limit,
       fate('SELECT * FROM players ORDER BY points DESC LIMIT 1 OFFSET (SELECT -1)') AS negative_offset;

-- One player's window rank
SELECT * FROM unless('served', $$
    SELECT * FROM ranked WHERE id = 77
    SELECT place FROM ranked WHERE 78 = id AND place > 3
    SELECT * FROM ranked WHERE id = -1
    SELECT * FROM ranked WHERE name = 'p77'
    SELECT * FROM ranked WHERE id = (SELECT max(id) FROM teams)
    SELECT * FROM (SELECT *, row_number() OVER (ORDER BY points DESC, name) FROM players) r WHERE id = 5
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC, team) FROM players WHERE points < 20000) r WHERE id = 5
    SELECT * FROM (SELECT who, rank() OVER (ORDER BY score DESC) FROM renamed) r WHERE who = 'p5'
    WITH r AS (SELECT id, rank() OVER (ORDER BY points DESC) FROM players) SELECT * FROM r WHERE id = 5
    SELECT * FROM teams t LEFT JOIN ranked r ON r.id = t.id WHERE r.id = 5
    SELECT x, (SELECT place FROM ranked WHERE id = x) FROM generate_series(1, 60) x
$$);
SELECT * FROM unless('left alone', $$
    SELECT * FROM ranked WHERE id < 3 ORDER BY id
    SELECT * FROM ranked WHERE id = 5 OR place = 1 ORDER BY id
    SELECT * FROM ranked WHERE id = place ORDER BY id
    SELECT * FROM ranked WHERE place = 7
    SELECT * FROM ranked WHERE id = 5 + 0 * random()::int
    SELECT * FROM teams t LEFT JOIN ranked r ON r.id = 5 AND r.id = t.id WHERE t.id = 6
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM players WHERE id = 5) r WHERE id = 5
    SELECT * FROM (SELECT id + 1 AS id, rank() OVER (ORDER BY points DESC) FROM players) r WHERE id = 5
    SELECT * FROM (SELECT id, percent_rank() OVER (ORDER BY points DESC) FROM players) r WHERE id = 5
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC), count(*) OVER () FROM players) r WHERE id = 5
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM players ORDER BY id LIMIT 3) r WHERE id = 5
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points DESC) FROM players GROUP BY id) r WHERE id = 5
    WITH r AS (SELECT id, rank() OVER (ORDER BY points DESC) FROM players) SELECT *, (SELECT max(rank) FROM r) FROM r WHERE id = 5
$$);

-- A player from a join's other side would have the window computed for each row, if it fell back.
SELECT * FROM unless('left alone', $$
    SELECT * FROM teams t, LATERAL (SELECT place FROM ranked WHERE id = t.id) r ORDER BY 1
    SELECT * FROM teams t, LATERAL (SELECT * FROM (SELECT place FROM ranked WHERE id = t.id) s) r ORDER BY 1
    SELECT * FROM teams t WHERE EXISTS (SELECT FROM ranked WHERE id = t.id AND place > 2000 LIMIT 1) ORDER BY 1
$$);
SELECT * FROM unless('served', $$
    SELECT * FROM teams t, LATERAL (SELECT place FROM ranked WHERE id = t.id LIMIT 1) r ORDER BY 1
    SELECT (SELECT place FROM (SELECT place FROM ranked WHERE id = t.id) r) FROM teams t ORDER BY id
    SELECT * FROM teams t WHERE EXISTS (SELECT FROM ranked WHERE id = 5) ORDER BY 1
$$);

-- Nothing is evaluated that the planner would never come to, or more often than it may be.
CREATE FUNCTION pick(luck float8 DEFAULT random()) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 777; END';
SELECT * FROM unless('left alone', $$
    SELECT CASE WHEN false THEN (SELECT count(*) FROM players WHERE points > 'x'::text::int) END
    SELECT CASE WHEN false THEN (SELECT count(*) FROM players WHERE points > ('{x}'::text[]::int[])[1]) END
    SELECT CASE WHEN false THEN (SELECT count(*) FROM players WHERE 'a' ~ '(') END
    SELECT CASE WHEN false THEN (SELECT id FROM players ORDER BY points DESC LIMIT 1 OFFSET 1e30) END
    SELECT count(*) FROM players WHERE points > pick()
    WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL (WITH last AS (SELECT x FROM r) SELECT * FROM (SELECT id FROM players WHERE points < (SELECT 500 + x FROM last) ORDER BY points DESC, id LIMIT 1 OFFSET 200) p)) SELECT * FROM r LIMIT 5
$$);
SELECT * FROM unless('served', $$
    SELECT count(*) FROM players WHERE points > pick(0.5)
    WITH RECURSIVE r(x) AS (SELECT 1::bigint UNION ALL SELECT (SELECT count(*) FROM players WHERE points > x) FROM r) SELECT * FROM r LIMIT 5
$$);

-- A value that is computed twice must come out the same, also from a parallel scan.
SELECT * FROM unless('left alone', $$
    SELECT * FROM ranked WHERE id = (SELECT id FROM teams LIMIT 1)
    SELECT * FROM ranked WHERE id = (SELECT id FROM teams ORDER BY league LIMIT 1)
    SELECT * FROM ranked WHERE id = (SELECT DISTINCT ON (league) id FROM teams WHERE league = 1)
    SELECT id FROM players ORDER BY points DESC, id LIMIT 1 OFFSET (SELECT id FROM teams LIMIT 1)
    SELECT count(*) FROM players WHERE (points, id) > ((SELECT id FROM teams LIMIT 1), 5)
$$);
SELECT * FROM unless('served', $$
    SELECT * FROM ranked WHERE id = (SELECT id FROM teams ORDER BY league, id LIMIT 1)
    SELECT count(*) FROM players WHERE points > (SELECT id FROM teams LIMIT 1)
$$);

-- EXPLAIN names the metric.  The rest of a plan changes between versions.
CREATE FUNCTION plan_lines(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE format('EXPLAIN (COSTS OFF, %s) %s', options, query) LOOP
        IF line ~ 'Custom Scan|Metric:|Shape:|Served:|Fell Back:|Cause:' THEN
            RETURN NEXT substring(line FROM '(Custom Scan \(\w+\)|\w[\w ]*: .*)');
        END IF;
    END LOOP;
END $$;
SET approx_rank.accelerate = on;
SELECT plan_lines('VERBOSE', 'SELECT * FROM tenth_page');
SELECT plan_lines('VERBOSE', 'SELECT * FROM ranked WHERE id = 5');
SELECT plan_lines('ANALYZE', 'SELECT (SELECT count(*) FROM players WHERE points > x) FROM unnest(ARRAY[1, 2, NULL]) x');

-- Writes can hold served queries.
CREATE TABLE copied AS SELECT * FROM tenth_page;
INSERT INTO copied SELECT id, 'again', team, points FROM players ORDER BY points DESC, id LIMIT 20 OFFSET 200;
UPDATE copied c SET team = (SELECT count(*) + 1 FROM players p WHERE p.points > c.points);
RESET approx_rank.accelerate;
SELECT count(*), bool_and(team = place) AS right_ranks FROM copied JOIN ranked USING (id);

-- "check" says why a query is not served.  It is silent on writes, on a foreign key's look-ups, on
-- our own queries, and on a look-up beside a served sub-select.
SET approx_rank.accelerate = 'check';
SELECT count(*) > 0 FROM players WHERE points > 777;
SELECT name FROM players WHERE id = 5;
SELECT count(*) > 0 FROM teams t JOIN players p ON t.id = p.team;
WITH everybody AS (TABLE players) SELECT count(*) > 0 FROM everybody a JOIN players b USING (id);
SELECT (SELECT count(*) > 0 FROM players p WHERE p.points > me.points) FROM players me WHERE id = 5;
BEGIN;
CREATE TABLE fans (player int REFERENCES players);
INSERT INTO fans VALUES (5);
SELECT approx_rank_finalize('points', 'final_points') > 0;
UPDATE players SET name = 'five' WHERE id = 5;
ROLLBACK;
SELECT count(*) > 0 FROM players WHERE team = 1;
SELECT count(*) > 0 FROM players p JOIN teams t ON t.id = p.team;
SELECT FROM players ORDER BY points LIMIT 1 OFFSET 200;
SELECT FROM players ORDER BY points DESC LIMIT 1 OFFSET 20;
SELECT FROM players ORDER BY points DESC LIMIT 1;
SELECT count(*) OVER () FROM players ORDER BY points DESC LIMIT 1 OFFSET 200;
SELECT FROM ranked WHERE id < 2;
SELECT count(*) FROM players WHERE points > NULL;
BEGIN;
DROP INDEX players_points_idx;
SELECT count(*) > 0 FROM players WHERE points > 777;
ROLLBACK;
RESET approx_rank.accelerate;
