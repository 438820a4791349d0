-- Boards of type timestamp and timestamptz, under any TimeZone and DateStyle.
\i sql/include/helpers.sql

SET timezone = 'UTC';
CREATE DOMAIN period AS timestamptz;
CREATE TABLE times (n, at) AS VALUES
    (0, timestamp '-infinity'), (1, '4714-11-24 BC'), (2, '0012-03-04 05:06'), (3, '2030-01-02'),
    (4, '2030-01-02 00:00:00.000001'), (5, '2030-01-01 22:00'), (6, '294276-12-31 23:59:59.999999'), (7, 'infinity');
CREATE TABLE scores (id int, points int, plain timestamp, zoned timestamptz, domain period, country char(3));

-- Board n has 10 + n entries.
CREATE PROCEDURE add_players(first int, last int) LANGUAGE sql AS $$
    INSERT INTO scores
    SELECT 100 * n + i, 10 * noise(100 * n + i), at, at AT TIME ZONE 'UTC', at AT TIME ZONE 'UTC', 'FI'
    FROM times, generate_series(first, least(last, 10 + n)) i
$$;
CALL add_players(1, 5);
SELECT count(approx_rank_track(c, 'scores', 'id', 'points', board_column => c))
FROM unnest('{plain,zoned,domain}'::text[]) c;
SELECT approx_rank_track('row', 'scores', 'id', 'points', board_columns => '{zoned,country,plain}');
SELECT count(*) FROM approx_rank_boards;
SET timezone = 'Asia/Kathmandu';
CALL add_players(6, 99);
SET timezone = 'UTC';
CALL check_ranks();

-- A board has one text, which finds it in any session.
SET timezone = 'Europe/Helsinki';
SET datestyle = 'SQL, DMY';
CREATE TABLE shown AS SELECT metric, board, entries FROM approx_rank_boards;
SELECT entries, p.board AS plain, z.board AS zoned, r.board AS row
FROM shown p JOIN shown z USING (entries) JOIN shown r USING (entries)
WHERE (p.metric, z.metric, r.metric) = ('plain', 'zoned', 'row') ORDER BY entries;
SET timezone = 'America/St_Johns';
SET datestyle = 'German';
SELECT count(*) AS boards, bool_and(approx_rank_count(metric, board) = entries) AS read_back,
       bool_and(approx_rank_finalize(metric, 'results', board => board, replace => true) = entries) AS finalized
FROM shown JOIN approx_rank_boards USING (metric, board, entries);

-- Any other time, or text, means what an INSERT would store.  Helsinki is two hours ahead.
SET timezone = 'Europe/Helsinki';
SELECT metric, approx_rank_count(metric, date '2030-01-02') AS date,
       approx_rank_count(metric, timestamp '2030-01-02') AS timestamp,
       approx_rank_count(metric, timestamptz '2030-01-01 22:00Z') AS timestamptz,
       approx_rank_count(metric, '02.01.2030') AS text, approx_rank_count(metric, '2030-01-02 00:00Z') AS with_zone,
       approx_rank_count(metric, date 'infinity') AS infinite, approx_rank_count(metric, now()) AS absent
FROM unnest('{plain,zoned}'::text[]) metric;
SELECT approx_rank_count('row', ROW(date '2030-01-02', 'FI ', timestamptz '2030-01-01 20:00Z'));
SELECT approx_rank_count('zoned', 2030); \echo :SQLSTATE
SELECT call, outcome('SELECT approx_rank_count' || call) FROM (VALUES
    ($$('plain', time '10:00')$$), ($$('zoned', 'someday')$$), ($$('plain', date '300000-01-01')$$)) c(call);
SELECT outcome($$SELECT approx_rank_track('by_time', 'scores', 'zoned', 'points')$$) AS as_id;

-- Messages and clones spell a board in the same way.
SELECT unseen('DELETE FROM scores WHERE id = 301');
SELECT problem FROM approx_rank_verify('zoned');
SELECT approx_rank_untrack(metric) FROM unnest('{plain,zoned,domain}'::text[]) metric;
SELECT unseen($$INSERT INTO scores VALUES (301, 10 * noise(301), '2030-01-02', '2030-01-02Z', NULL, 'FI')$$);
SELECT approx_rank_rebuild('row');
UPDATE faults_at_start SET faults = (SELECT faults FROM approx_rank_info);
SELECT get_byte(image, 4) AS version, approx_rank_import('clone', 'elsewhere', image)
FROM approx_rank_export('row') image;
SELECT count(*) AS boards, bool_and(approx_rank_count('clone', board) = entries) AS read_back
FROM approx_rank_boards b JOIN shown s USING (board, entries) WHERE b.metric = 'clone';
SELECT approx_rank_detach('clone', 'elsewhere');
SET datestyle = 'ISO, MDY';

-- A new type gives new boards, whether or not the table is rewritten.
DELETE FROM scores WHERE id / 100 NOT IN (3, 4, 5);
SELECT approx_rank_untrack('row'), approx_rank_track('plain', 'scores', 'id', 'points', board_column => 'plain');
CREATE VIEW boards AS SELECT string_agg(board || ': ' || entries, ', ' ORDER BY entries) FROM approx_rank_boards;
TABLE boards;
SET timezone = 'UTC';
ALTER TABLE scores ALTER plain TYPE timestamptz;
TABLE boards;
SET timezone = 'Europe/Helsinki';
ALTER TABLE scores ALTER plain TYPE timestamp(0);
TABLE boards;
ALTER TABLE scores ALTER plain TYPE date;
TABLE boards;
DROP TABLE scores;

-- Partitions by time.  January's last board and February's first are a microsecond apart.
SET timezone = 'UTC';
CREATE TABLE ranged (at timestamptz, id int, points int) PARTITION BY RANGE (at);
CREATE TABLE past PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO ('2030-01-01');
CREATE TABLE january PARTITION OF ranged FOR VALUES FROM ('2030-01-01') TO ('2030-02-01');
CREATE TABLE february PARTITION OF ranged FOR VALUES FROM ('2030-02-01') TO ('2030-03-01');
CREATE TABLE future PARTITION OF ranged FOR VALUES FROM ('2030-03-01') TO (MAXVALUE);
INSERT INTO ranged SELECT at, i, 1000 * noise(i) FROM generate_series(1, 400) i,
    unnest('{-infinity,2030-01-01,2030-01-31 23:59:59.999999,2030-02-01,2030-03-01,infinity}'::timestamptz[]) at;
CREATE TABLE listed (at timestamp, id int, points int) PARTITION BY LIST (at);
CREATE TABLE old PARTITION OF listed FOR VALUES IN ('-infinity', '2030-01-01', '2030-01-31 23:59:59.999999');
CREATE TABLE new PARTITION OF listed FOR VALUES IN ('2030-02-01');
CREATE TABLE later PARTITION OF listed DEFAULT;
INSERT INTO listed TABLE ranged;
SELECT count(approx_rank_track(t, t::regclass, 'id', 'points', board_column => 'at', top_size => 5))
FROM unnest('{ranged,listed}'::text[]) t;
SELECT approx_rank_track('rows', 'ranged', 'id', 'points', board_columns => '{id,at}');
SET timezone = 'Asia/Kathmandu';
CALL check_places('%ed');
SELECT metric, scans, rows FROM unnest('{ranged,listed}'::text[]) metric,
    reads_of(format($$SELECT approx_rank_of(%L, 7, '2030-02-01Z')$$, metric));
CREATE INDEX ON ranged (at, points DESC, id);
CALL check_places('ranged');
SELECT scans, rows BETWEEN 1 AND 100 AS few FROM reads_of($$SELECT approx_rank_page('ranged', 3, 300, '2030-02-01Z')$$);

-- February's board needs no build when its neighbours go.  The lock keeps the worker from building.
SELECT count(*) FROM approx_rank_boards;
BEGIN;
DROP TABLE past, january, old;
TRUNCATE future \; COMMIT \; BEGIN \; LOCK ranged, listed;
SELECT * FROM reads_of($$SELECT approx_rank_count('ranged', '2030-02-01Z'), approx_rank_count('listed', '2030-02-01'),
                                approx_rank_count('rows', '(7,2030-02-01Z)')$$);
COMMIT;
SELECT metric, board, entries FROM approx_rank_boards WHERE metric <> 'rows' OR board LIKE '(7,%'
ORDER BY metric, board COLLATE "C";
CALL check_faults();
