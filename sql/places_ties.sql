-- Places inside a big tie, and among values that only the index can tell apart.
\i sql/include/helpers.sql

-- Player i has place i.
CREATE TABLE scores (id int PRIMARY KEY, points int) WITH (autovacuum_enabled = false);
INSERT INTO scores SELECT i, 0 FROM generate_series(1, 20000) i;
CREATE INDEX ON scores (points DESC, id);
SELECT approx_rank_track('m', 'scores', 'id', 'points');
SELECT approx_rank_count('m');
CREATE VIEW near_the_end AS
SELECT approx_rank_place('m', 19990) AS place, (SELECT id FROM approx_rank_page('m', 1, 19990)) AS id;
CREATE VIEW cost AS SELECT scans, rows < 300 AS few FROM reads_of('TABLE near_the_end');

-- The end of the tie is counted from its end, also after a write to another table or to this one.
CREATE TABLE log (place bigint, id text);
TABLE cost;
BEGIN;
INSERT INTO log TABLE near_the_end;
TABLE cost;
INSERT INTO scores VALUES (0, 0), (30000, 0), (30001, 0);
TABLE cost;
TABLE near_the_end;
ROLLBACK;

-- This trigger fires before the metric's, so it sees rows that the board does not count.
-- They come after player 19990, and must not move that player up.
CREATE FUNCTION log_place() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO log TABLE near_the_end;
    RETURN NULL;
END $$;
CREATE TRIGGER a_log AFTER INSERT ON scores FOR EACH ROW EXECUTE FUNCTION log_place();
INSERT INTO scores SELECT i, 0 FROM generate_series(30001, 30003) i;
TABLE log;

-- As doubles, players 501 to 3000 all have 0.  The index puts those up to 1000 last, and those
-- from 2501 on first.  Whether that is the score or the tie-break, player i has place i.
CREATE TABLE tiny (id int PRIMARY KEY, points numeric, same int, reached numeric);
INSERT INTO tiny SELECT i, points, 0, -points FROM generate_series(1, 3000) i,
    LATERAL (SELECT CASE WHEN i <= 500 THEN 501 - i WHEN i <= 1000 THEN -1e-400 WHEN i > 2500 THEN 1e-400
                         ELSE 0 END) p(points);
CREATE INDEX ON tiny (points DESC, id);
CREATE INDEX ON tiny (same DESC, reached, id);
SELECT approx_rank_track('score', 'tiny', 'id', 'points', top_size => 1),
       approx_rank_track('ascending', 'tiny', 'id', 'reached', ascending => true, top_size => 1),
       approx_rank_track('tie-break', 'tiny', 'id', 'same', top_size => 1, tie_break_column => 'reached');
CREATE INDEX ON tiny (reached, id);
SELECT metric, bool_and(approx_rank_place(metric, i) = i) AS places,
       bool_and((SELECT id::int FROM approx_rank_page(metric, 1, i)) = i) AS pages,
       bool_and(ARRAY(SELECT id::int FROM approx_rank_around(metric, i, 1)) = ARRAY[i - 1, i, i + 1]) AS neighbours,
       (reads_of(format('SELECT approx_rank_place(%L, 1500)', metric))).scans
FROM unnest('{score,ascending,tie-break}'::text[]) metric,
     unnest('{400,500,501,900,1000,1001,1500,2500,2501,2999}'::int[]) i
GROUP BY metric ORDER BY metric;
