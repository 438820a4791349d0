-- Places are the same with any index or none, and a fitting index spares the table.
\i sql/include/helpers.sql

-- Scores come alone, in small ties and in large ones; so do tie-breaks, some of them NULL.
CREATE TABLE scores (id int, name text, points int, reached int, team int, banned boolean NOT NULL)
    WITH (autovacuum_enabled = false);
CREATE FUNCTION players(first int, last int) RETURNS SETOF scores LANGUAGE sql AS $$
    SELECT i, chr(65 + i % 58) || i,
           CASE i % 4 WHEN 0 THEN 0 WHEN 1 THEN 5000 * (1 + i % 3) ELSE 2e4 * noise(i) ^ 3 END,
           CASE i % 7 WHEN 0 THEN NULL WHEN 1 THEN i WHEN 2 THEN -i ELSE i % 5 / 3 END,
           i % 11 / 7, i % 23 = 0
    FROM generate_series(first, last) i
$$;
INSERT INTO scores SELECT * FROM players(1, 2000);
INSERT INTO scores SELECT id, name, points + id % 2, reached, team, banned FROM players(1, 60);
SELECT count(approx_rank_track(metric || suffix, 'scores', id, 'points', ascending, board, 'banned',
                               top_size => 10, tie_break_column => tie))
FROM (VALUES ('plain', 'id', NULL, NULL), ('tied', 'id', 'reached', NULL), ('text', 'name', NULL, NULL),
             ('teams', 'name', 'reached', 'team')) m(metric, id, tie, board),
     (VALUES ('', false), (' ascending', true)) d(suffix, ascending);
CALL check_places(samples => 10);

-- Checks some metrics while the table has only these indexes.  Returns whether it was then scanned.
CREATE FUNCTION scans_with(pattern text, VARIADIC indexes text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    scans bigint;
BEGIN
    FOR i IN 1..cardinality(indexes) LOOP
        EXECUTE format('CREATE INDEX index%s ON scores %s', i, indexes[i]);
    END LOOP;
    CALL check_places(pattern);
    scans := (reads_of(format($query$
        SELECT count(*) FROM approx_rank_page(%L, 5, 900, %s)$query$,
        rtrim(pattern, '%'), CASE WHEN pattern LIKE 'teams%' THEN '0' ELSE 'NULL' END))).scans;
    FOR i IN 1..cardinality(indexes) LOOP
        EXECUTE format('DROP INDEX index%s', i);
    END LOOP;
    RETURN scans > 0;
END $$;

-- The recommended indexes, whose direction fits one metric of each pair.
SELECT scans_with('plain%', '(points DESC, id)', '(id)');
SELECT scans_with('tied%', '(points DESC, reached, id)', '(id)');
SELECT scans_with('text%', '(points DESC, name COLLATE "C")', '(name)');
SELECT scans_with('teams%', '(team, points DESC, reached, name COLLATE "C")', '(name, team)');

-- Those that fit in part.  After VACUUM, some are read without the table.
VACUUM ANALYZE scores;
SELECT scans_with('plain%', '(points)', '(id DESC)');
SELECT scans_with('text%', '(points)', '(name COLLATE "C")');
SELECT scans_with('tied%', '(points, id)');
SELECT scans_with('tied%', '(points, reached NULLS FIRST) INCLUDE (id, banned)', '(id)');
SELECT scans_with('tied%', '(points DESC NULLS LAST, reached DESC, id DESC) WHERE NOT banned', '(id)');
SELECT scans_with('text%', '(points, name text_pattern_ops) WHERE points IS NOT NULL', '(name)');
SELECT scans_with('teams%', '(points, reached, name)', '(name)');
SELECT scans_with('teams%', '(team)', '(team, name)');

-- An id in another collation is not in list order.  A server without ICU tries its default.
SELECT coalesce(min(collname), 'default') AS collation FROM pg_collation WHERE collname = 'und-x-icu' \gset
SELECT scans_with('text%', format('(points DESC, name COLLATE %I)', :'collation'),
                  format('(name COLLATE %I)', :'collation'));

-- Those that lack some entries, or have another order, are left alone.
SELECT scans_with('plain', '(points DESC, id) WHERE id > 500', '(id) WHERE banned', '((-points), id)',
                  'USING hash (points)', 'USING brin (points)');
SELECT scans_with('tied', '(points DESC, reached, id) WHERE reached IS NOT NULL');

-- The transaction's own changes count, also those of a savepoint until it is rolled back.
CREATE INDEX ON scores (points DESC, reached, id);
CREATE INDEX ON scores (id);
CREATE INDEX ON scores (name);
BEGIN;
UPDATE scores SET points = points + 7 WHERE id % 9 = 0;
UPDATE scores SET reached = 1 - reached WHERE id % 10 = 0;
SAVEPOINT s;
DELETE FROM scores WHERE points > 15000;
INSERT INTO scores SELECT * FROM players(3001, 3200);
CALL check_places(samples => 5);
ROLLBACK TO s;
UPDATE scores SET banned = NOT banned WHERE id % 13 = 0;
CALL check_places(samples => 5);
COMMIT;
CALL check_places(samples => 5);

-- Partitions may cut across boards, order their columns otherwise, and have different indexes.
CREATE TABLE parts (LIKE scores) PARTITION BY LIST (team);
CREATE TABLE team0 PARTITION OF parts FOR VALUES IN (0) PARTITION BY HASH (id);
CREATE TABLE team0a PARTITION OF team0 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE team0b PARTITION OF team0 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE team1 (banned boolean NOT NULL, team int, reached int, points int, name text, id int);
ALTER TABLE parts ATTACH PARTITION team1 FOR VALUES IN (1);
INSERT INTO parts TABLE scores;
CREATE INDEX ON team0a (points DESC, reached, id);
CREATE INDEX ON team1 (points);
CREATE INDEX ON team1 (id);
SELECT count(approx_rank_track('parts ' || metric, 'parts', 'id', 'points', top_size => 10,
                               tie_break_column => 'reached', board_columns => board, exact => exact))
FROM (VALUES ('whole', NULL::name[], false), ('teams', '{team}', false), ('pairs', '{banned,team}', false),
             ('exact', '{banned,team}', true)) m(metric, board, exact);
CALL check_places('parts%', 10);

-- Another board's partition, which has no index, is not read.
SELECT scans FROM reads_of($$SELECT count(*) FROM approx_rank_page_around('parts teams', 1999, 11, 1)$$);
CALL check_faults();
