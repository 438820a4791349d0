-- board_column: one ranking for each value.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int, country text);
INSERT INTO scores VALUES (1, 10, 'fi'), (2, 20, 'fi'), (3, 30, 'jp'), (4, 40, NULL);
SELECT approx_rank_track('by_country', 'scores', 'id', 'points', board_column => 'country', top_size => 10),
       approx_rank_track('world', 'scores', 'id', 'points');
CREATE VIEW countries AS
SELECT board, entries, best_score FROM approx_rank_boards WHERE metric = 'by_country' ORDER BY board;

-- A row with a NULL board is on none.
TABLE countries;
SELECT id, approx_rank('by_country', points, country) AS national, approx_rank('world', points) AS world
FROM scores WHERE country IS NOT NULL ORDER BY id;

-- An unknown board is an empty one.  Values are case sensitive.
SELECT approx_rank('by_country', 0, 'FI'), approx_rank_count('by_country', 'FI'),
       approx_rank_score_at('by_country', 1, 'FI'),
       (SELECT top_percent FROM approx_rank_detail('by_country', 0, 'FI')),
       (SELECT count(*) FROM approx_rank_top('by_country', 10, board => 'FI')) AS top,
       (SELECT count(*) FROM approx_rank_around('by_country', 1, board => 'FI')) AS around,
       (SELECT count(*) FROM approx_rank_histogram('by_country', board => 'FI')) AS histogram;

-- A player is found only on their own board.
SELECT * FROM approx_rank_around('by_country', 1, board => 'fi');
SELECT * FROM approx_rank_around('by_country', 1, board => 'jp');

-- A board is required exactly when the metric has boards.
SELECT approx_rank('by_country', 10); \echo :SQLSTATE
SELECT approx_rank('world', 10, 'fi'); \echo :SQLSTATE
SELECT call, outcome(format('SELECT ' || call, 'by_country', NULL)) AS is_null,
       outcome(format('SELECT ' || call, 'world', 'fi')) AS unwanted
FROM (VALUES ('approx_rank_detail(%L, 1, %L)'), ('approx_rank_count(%L, %L)'), ('approx_rank_top(%L, 1, 0, %L)'),
             ('approx_rank_around(%L, 1, 1, %L)'), ('approx_rank_score_at(%L, 1, %L)'),
             ('approx_rank_histogram(%L, 1, %L)')) c(call);

-- Boards come with their first entry and go with their last, and entries move between them.
BEGIN;
UPDATE scores SET country = 'br' WHERE id IN (3, 4);
UPDATE scores SET country = NULL WHERE id = 1;
SELECT c, approx_rank_count('by_country', c) FROM unnest('{br,fi,jp}'::text[]) c;
CALL check_ranks();
COMMIT;
TABLE countries;
UPDATE scores SET country = 'jp', points = 5 WHERE id = 2;
TABLE countries;
BEGIN;
INSERT INTO scores VALUES (5, 50, 'never');
SELECT approx_rank_count('by_country', 'never');
ROLLBACK;
DELETE FROM scores;
TABLE countries;
SELECT boards, entries FROM approx_rank_metrics WHERE metric = 'by_country';

-- Boards of very different sizes grow, trade entries and lose their tops.
INSERT INTO scores SELECT i, 1e5 * noise(i), floor(-log(3, noise(-i)::numeric)) FROM generate_series(1, 1500) i;
CALL check_ranks('by_country');
UPDATE scores SET country = 1 - country::int WHERE country IN ('0', '1') AND points > 40000;
CALL check_ranks('by_country');
DELETE FROM scores WHERE points > 50000;
CALL check_ranks('by_country');
CALL check_faults();

-- Two thousand boards, read by one statement in no order.
TRUNCATE scores;
INSERT INTO scores SELECT i, 1e5 * noise(i), i % 2000 FROM generate_series(1, 6000) i;
CREATE VIEW agreement AS
SELECT count(*) FILTER (WHERE approx_rank('by_country', points, country) = rank) AS agree
FROM (SELECT *, rank() OVER (PARTITION BY country ORDER BY points DESC) FROM scores ORDER BY noise(-id)) r;
TABLE agreement;
SELECT count(*), min(entries), max(entries) FROM countries;

-- Any number of boards that do not exist.
SELECT approx_rank('by_country', 0, 'none ' || i), count(*) FROM generate_series(1, 50000) i GROUP BY 1;

-- The transaction's own changes, on most of the two thousand.
BEGIN;
UPDATE scores SET points = 1e5 - points WHERE id <= 4500;
TABLE agreement;
DELETE FROM scores WHERE id > 5000;
TABLE agreement;
COMMIT;
TABLE agreement;

-- One column may play two parts.
CREATE TABLE levels AS SELECT i AS id, i % 3 AS level FROM generate_series(1, 9) i;
SELECT approx_rank_track('twice: id and score', 'levels', 'id', 'id'),
       approx_rank_track('twice: score and board', 'levels', 'id', 'level', board_column => 'level'),
       approx_rank_track('twice: all three', 'levels', 'id', 'id', board_column => 'id');
CALL check_ranks('twice%');
UPDATE levels SET id = id + 1, level = id % 2;
CALL check_ranks('twice%');
CALL check_faults();
