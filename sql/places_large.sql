-- Places on large boards and beside a big tie, and how many rows they read.
\i sql/include/helpers.sql

-- 200,000 players have no points.  Of 30,000 others, player i has place 230,001 - i.
CREATE TABLE scores (id int, points int) WITH (autovacuum_enabled = false);
INSERT INTO scores SELECT i, CASE WHEN i > 200000 THEN 10 * i ELSE 0 END FROM generate_series(1, 230000) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points'),
       approx_rank_track('long', 'scores', 'id', 'points', top_size => 5000),
       approx_rank_track('exact', 'scores', 'id', 'points', exact => true);
SELECT sum(approx_rank_count(metric)) FROM approx_rank_metrics;

-- For the first place, the lists' ends, both sides of the tie's edge, its middle and the last place.
CREATE VIEW agreement AS
SELECT metric, count(*) FILTER (WHERE approx_rank_place(metric, id) = place) AS places,
       count(*) FILTER (WHERE (place, least(place, 30001), id::text) IN
                              (SELECT place, rank, id FROM approx_rank_page(metric, 3, place - 1))) AS pages,
       count(*) FILTER (WHERE (place, least(place, 30001), id::text) IN
                              (SELECT place, rank, id FROM approx_rank_page_around(metric, id))) AS windows
FROM unnest('{2,1129,5200,30000,30001,130000,230000}'::int[]) place,
     int4(CASE WHEN place > 30000 THEN place - 30000 ELSE 230001 - place END) id,
     unnest('{m,long,exact}'::text[]) metric
GROUP BY metric ORDER BY metric;
SELECT * FROM agreement WHERE metric <> 'long';

-- The cost of a call, to the next power of ten.
CREATE VIEW costs AS
SELECT call, scans, CASE WHEN rows > 0 THEN 10 ^ ceil(log(rows)) ELSE 0 END AS rows_at_most
FROM unnest(ARRAY[$$of('m', 210000)$$, $$place('m', 229500)$$, $$place('m', 210000)$$, $$page('m', 10, 500)$$,
                  $$page('m', 10, 20000)$$, $$page_around('m', 210000)$$, $$page_around('m', 200001)$$,
                  $$page_around('m', 20)$$, $$page('m', 10, 229990)$$, $$around('m', 100000)$$,
                  $$page('long', 10, 4900)$$, $$page('exact', 10, 130000)$$, $$page_around('exact', 100000)$$]) call,
     reads_of('SELECT approx_rank_' || call);
TABLE costs;

-- With the score alone, the primary key finds the few that are wanted from the tie.
ALTER TABLE scores ADD PRIMARY KEY (id);
CREATE INDEX by_score ON scores (points);
ANALYZE scores;
SELECT scans, rows < 1000 AS few FROM reads_of($$SELECT approx_rank_around('m', 200001)$$);
SELECT scans, rows < 1000 AS few FROM reads_of($$SELECT approx_rank_around('m', 100000)$$);
SELECT * FROM approx_rank_page_around('m', 1, 3);
DROP INDEX by_score;

CREATE INDEX ON scores (points DESC, id);
TABLE costs;
TABLE agreement;
SELECT * FROM approx_rank_page_around('m', 200000, 2);

-- An exact list comes whole, in more than one step.
SELECT count(*), count(*) FILTER (WHERE rank = least(place, 30001) AND id::int =
                                  CASE WHEN place > 30000 THEN place - 30000 ELSE 230001 - place END) AS agree
FROM approx_rank_top('exact', 1000000) WITH ORDINALITY t(rank, id, score, place);

-- Far down, small ties lie inside the board's segments, so only the table knows where they begin.
CREATE TABLE ties AS
SELECT i AS id, (1e9 * noise(i % 4000))::int AS points, i % 3 AS reached FROM generate_series(1, 20000) i;
CREATE INDEX ON ties (points DESC, reached, id);
CREATE INDEX ON ties (id);
SELECT approx_rank_track('ties', 'ties', 'id', 'points', tie_break_column => 'reached'),
       approx_rank_track('ties ascending', 'ties', 'id', 'points', ascending => true);
SELECT count(*) > 10000 AS mostly_estimated FROM ties, approx_rank_detail('ties', points) WHERE best < worst;
CALL check_places('ties%', 100);
BEGIN;
UPDATE ties SET points = 1e9 * noise(id % 100) WHERE id % 40 = 0;
CALL check_places('ties', 100);
COMMIT;
