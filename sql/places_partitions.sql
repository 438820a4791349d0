-- Places over many partitions: the same answers as from one table, for about as many index entries.
\i sql/include/helpers.sql

-- A quarter of the players have no points.
CREATE TABLE whole (id int PRIMARY KEY, points int) WITH (autovacuum_enabled = false);
CREATE TABLE parts (id int PRIMARY KEY, points int) PARTITION BY HASH (id);
DO $$ BEGIN
    FOR i IN 0..99 LOOP
        EXECUTE format('CREATE UNLOGGED TABLE part%s PARTITION OF parts
                        FOR VALUES WITH (MODULUS 100, REMAINDER %1$s) WITH (autovacuum_enabled = false)', i);
    END LOOP;
END $$;
INSERT INTO whole SELECT i, CASE WHEN i % 4 > 0 THEN 1 + 1e9 * noise(i) ELSE 0 END FROM generate_series(1, 60000) i;
INSERT INTO parts TABLE whole;
CREATE INDEX ON whole (points DESC, id);
CREATE INDEX ON parts (points DESC, id);
SELECT count(approx_rank_track(t, t::regclass, 'id', 'points')) FROM unnest('{whole,parts}'::text[]) t;
SELECT approx_rank_count('whole'), approx_rank_count('parts');

-- Runs a call for 10 values of n.  Returns a digest of its answers, and the entries that it read.
CREATE FUNCTION run(call text, metric text, OUT answers text, OUT scans bigint, OUT rows bigint)
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT md5(string_agg(r::text, '' '')) FROM generate_series(1, 10) n, approx_rank_'
                         || call || ' r', metric);
BEGIN
    EXECUTE query INTO answers;
    SELECT r.scans, r.rows / 10 INTO scans, rows FROM reads_of(query) r;
END $$;

-- Inside the tie the board cannot tell how far a few neighbours reach, so more are read.
SELECT call, w.answers = p.answers AS same, w.scans + p.scans AS scans,
       p.rows BETWEEN 1 AND factor * w.rows AS few
FROM (VALUES ('page(%L, 10, 40000 + 333 * n)', 3), ('page(%L, 100, 5000 + 777 * n)', 3),
             ('page(%L, 1000, 5000 + 777 * n)', 3), ('place(%L, 4 * n + 1)', 3),
             ('page_around(%L, 4 * n + 1)', 3), ('around(%L, 4 * n + 1, 5)', 3),
             ('around(%L, 4 * n + 1, 50)', 3), ('page(%L, 10, 45500 + 77 * n)', 3),
             ('page(%L, 10, 59500 - 77 * n)', 3), ('place(%L, 2000 + 4 * n)', 3),
             ('around(%L, 4000 * n, 5)', 5), ('around(%L, 4000 * n, 50)', 5)) c(call, factor),
     run(call, 'whole') w, run(call, 'parts') p;

-- When the leaders leave, the list is refilled from the indexes: 2,000 entries of one table.
-- The lock keeps the worker from doing so first.
CREATE FUNCTION refill(metric text) RETURNS bigint LANGUAGE sql AS $$
    SELECT rows FROM reads_of(format('SELECT approx_rank_top(%L, 1000)', metric))
$$;
BEGIN;
DELETE FROM whole WHERE points > 0.98e9;
DELETE FROM parts WHERE points > 0.98e9 \; COMMIT \; BEGIN \; LOCK whole, parts;
SELECT refill('whole') < 2100 AS whole, refill('parts') < 3 * 2000 AS parts;
COMMIT;
SELECT metric, last_build_reason FROM approx_rank_metrics ORDER BY 1;
SELECT ARRAY(SELECT r::text FROM approx_rank_top('whole', 1000) r)
       = ARRAY(SELECT r::text FROM approx_rank_top('parts', 1000) r) AS same;
CALL check_faults();
