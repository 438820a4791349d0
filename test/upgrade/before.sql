-- Live metrics of several kinds, on the old server.
CREATE EXTENSION approx_rank;

CREATE TABLE scores (id bigint PRIMARY KEY, dropped int, pts bigint, country text, banned boolean);
ALTER TABLE scores DROP COLUMN dropped;
INSERT INTO scores
SELECT id, id::bigint * id % 100003, 'c' || id % 3, id % 50 = 0 FROM generate_series(1, 30000) AS id;

CREATE TABLE laps (id bigint, seconds float8) PARTITION BY HASH (id);
CREATE TABLE laps_0 PARTITION OF laps FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE laps_1 PARTITION OF laps FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO laps SELECT id, 60 + id * 7919 % 10007 / 7.0 FROM generate_series(1, 20000) AS id;

SELECT FROM approx_rank_track('global', 'scores', 'id', 'pts');
SELECT FROM approx_rank_track('countries', 'scores', 'id', 'pts',
    board_column => 'country', exclude_column => 'banned');
SELECT FROM approx_rank_track('laps', 'laps', 'id', 'seconds', ascending => true);
SELECT FROM approx_rank_define('defined', $$
    SELECT id, dense_rank() OVER (ORDER BY pts DESC, banned) FROM scores
    WHERE country IN ('c0', 'c1') AND NOT banned AND pts BETWEEN -0.5 AND 1e9 $$);
ALTER TABLE scores RENAME pts TO points;

-- A clone, which exists only as an image.
CREATE TABLE frozen AS SELECT id, points FROM scores;
SELECT FROM approx_rank_import('clone', 'old', approx_rank_export('global'));

-- For each metric, the entries that rank as promised: exactly at the top, within bounds below it.
CREATE VIEW right_ranks AS
WITH ranks AS (
    SELECT 'global' AS metric, rank() OVER (ORDER BY points DESC) AS exact, d.*
    FROM scores, approx_rank_detail('global', points) AS d
    UNION ALL
    SELECT 'countries', rank() OVER (PARTITION BY country ORDER BY points DESC), d.*
    FROM scores, approx_rank_detail('countries', points, country) AS d WHERE NOT banned
    UNION ALL
    SELECT 'defined', dense_rank() OVER (ORDER BY points DESC), d.*
    FROM scores, approx_rank_detail('defined', points) AS d WHERE country <> 'c2' AND NOT banned
    UNION ALL
    SELECT 'laps', rank() OVER (ORDER BY seconds), d.*
    FROM laps, approx_rank_detail('laps', seconds) AS d
    UNION ALL
    SELECT 'clone', rank() OVER (ORDER BY points DESC), d.*
    FROM frozen, approx_rank_detail('clone', points) AS d
)
SELECT metric, count(*) FROM ranks
WHERE exact BETWEEN best AND worst AND (exact > 1000 OR rank = exact)
GROUP BY metric ORDER BY metric;
