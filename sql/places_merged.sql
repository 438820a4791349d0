-- Partitions are read in turns.  Each may pause and go on at any level of its index.
\i sql/include/helpers.sql

-- Scores come alone, in small ties and in large ones; so do tie-breaks, some of them NULL.
-- Some rows are there several times.  The partitions are of very different sizes.
CREATE TABLE scores (id int, points int, reached int, fraction numeric, part int) PARTITION BY LIST (part);
CREATE TABLE part0 PARTITION OF scores FOR VALUES IN (0);
CREATE TABLE part1 PARTITION OF scores FOR VALUES IN (1);
CREATE TABLE part2 PARTITION OF scores FOR VALUES IN (2);
CREATE TABLE part3 PARTITION OF scores FOR VALUES IN (3);
INSERT INTO scores
SELECT i, points, CASE i % 7 WHEN 0 THEN NULL WHEN 1 THEN i WHEN 2 THEN -i ELSE i % 5 / 3 END, points / 8.0,
       CASE WHEN points > 12000 THEN 3 WHEN i < 300 THEN 2 ELSE (3 * noise(-i) ^ 3)::int END
FROM generate_series(1, 3000) i,
     int4(CASE i % 4 WHEN 0 THEN 0 WHEN 1 THEN 5000 * (1 + i % 3) ELSE 2e4 * noise(i) ^ 3 END) points,
     generate_series(1, CASE WHEN i % 50 = 1 THEN 3 ELSE 1 END) copy;
SELECT count(approx_rank_track(metric || suffix, 'scores', 'id', score, ascending, top_size => 10,
                               tie_break_column => tie))
FROM (VALUES ('plain', 'points', NULL), ('tied', 'points', 'reached'), ('numeric', 'fraction', 'reached'))
     m(metric, score, tie), (VALUES ('', false), (' ascending', true)) d(suffix, ascending);
CREATE INDEX ON scores (id);

-- Checks some metrics with this index.  Returns how often a page then scans a table.
CREATE FUNCTION scans_with(metric text, index text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    scans bigint;
BEGIN
    EXECUTE 'CREATE INDEX by_score ON scores ' || index;
    CALL check_places(metric || '%', 40);
    scans := (reads_of(format('SELECT approx_rank_page(%L, 5, 900)', metric))).scans;
    DROP INDEX by_score;
    RETURN scans;
END $$;

SELECT metric, index, scans_with(metric, index)
FROM (VALUES ('plain', '(points DESC, id)'), ('plain', '(points)'), ('tied', '(points DESC, reached, id)'),
             ('tied', '(points, reached DESC, id DESC)'), ('tied', '(points DESC, reached NULLS FIRST, id)'),
             ('tied', '(points, reached, id DESC)'), ('tied', '(points, reached)'),
             ('numeric', '(fraction DESC, reached, id)')) i(metric, index);
