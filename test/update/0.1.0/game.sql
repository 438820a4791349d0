-- An application's database, as 0.1.0 makes it: a metric for each option, and views,
-- functions and rights that depend on the extension's objects.
CREATE EXTENSION approx_rank;

CREATE TABLE scores (id bigint PRIMARY KEY, dropped int, pts bigint, country text, banned boolean);
ALTER TABLE scores DROP COLUMN dropped;
INSERT INTO scores
SELECT id, id * id % 10007, 'c' || id % 3, id % 50 = 0 FROM generate_series(1, 6000) AS id;

CREATE TABLE laps (driver text, seconds numeric(8, 3)) PARTITION BY HASH (driver);
CREATE TABLE laps_0 PARTITION OF laps FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE laps_1 PARTITION OF laps FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO laps SELECT 'd' || n, 60 + n * 7919 % 10007 / 7.0 FROM generate_series(1, 3000) AS n;

CREATE TABLE tickets (number integer);
INSERT INTO tickets SELECT generate_series(1, 500);

SELECT approx_rank_track('global', 'scores', 'id', 'pts');
SELECT approx_rank_track('countries', 'scores', 'id', 'pts', board_column => 'country',
    exclude_column => 'banned', top_size => 200, low_max => 50, public_read => true);
SELECT approx_rank_track('laps', 'laps', 'driver', 'seconds', ascending => true, low_max => NULL);
SELECT approx_rank_track('tickets', 'tickets', 'number', 'number');
ALTER TABLE scores RENAME pts TO points;
SELECT approx_rank_finalize('global', 'results');

CREATE VIEW first_ranks AS
SELECT 'global' AS metric, NULL AS board, points::numeric AS score,
    rank() OVER (ORDER BY points DESC) AS exact
FROM scores
UNION ALL
SELECT 'countries', country, points, rank() OVER (PARTITION BY country ORDER BY points DESC)
FROM scores WHERE NOT banned
UNION ALL
SELECT 'laps', NULL, seconds, rank() OVER (ORDER BY seconds) FROM laps
UNION ALL
SELECT 'tickets', NULL, number, rank() OVER (ORDER BY number DESC) FROM tickets;

-- Later releases add their metrics to this view.
CREATE VIEW true_ranks AS TABLE first_ranks;

-- Whether every entry ranks as promised: exactly at the top, and within bounds below it.
-- With a suffix, it asks the clones that have these metrics' names and that suffix.
CREATE FUNCTION ranks_are_right(suffix text DEFAULT '') RETURNS boolean
BEGIN ATOMIC
    SELECT bool_and((exact BETWEEN best AND worst AND (exact > 200 OR rank = exact)) IS TRUE)
    FROM (SELECT * FROM true_ranks WHERE board IS NULL) AS t,
        approx_rank_detail(metric || suffix, score)
    HAVING (
        SELECT bool_and((exact BETWEEN best AND worst AND (exact > 200 OR rank = exact)) IS TRUE)
        FROM (SELECT * FROM true_ranks WHERE board IS NOT NULL) AS t,
            approx_rank_detail(metric || suffix, score, board));
END;

CREATE VIEW my_metrics AS SELECT * FROM approx_rank_metrics;
CREATE VIEW my_metric_rows AS SELECT * FROM approx_rank_list_metrics();
CREATE VIEW my_boards AS SELECT * FROM approx_rank_boards;
CREATE VIEW my_info AS SELECT * FROM approx_rank_info;
CREATE VIEW my_info_row AS SELECT * FROM approx_rank_get_info();
CREATE VIEW my_sources AS SELECT * FROM approx_rank_sources;
CREATE VIEW my_top AS SELECT * FROM approx_rank_top('countries', 3, board => 'c1');
CREATE VIEW my_around AS SELECT * FROM approx_rank_around('tickets', 250, 1);
CREATE VIEW my_histogram AS SELECT * FROM approx_rank_histogram('tickets', 2);
CREATE VIEW my_figures AS
SELECT approx_rank('tickets', 7), approx_rank('tickets', '8') AS from_text,
    approx_rank_count('laps'), approx_rank_score_at('laps', 2), (approx_rank_verify('laps')).ok;

CREATE FUNCTION start_event(event text) RETURNS void
BEGIN ATOMIC
    SELECT approx_rank_track(event, 'tickets', 'number', 'number', top_size => 10);
END;

CREATE FUNCTION end_event(event text) RETURNS bigint
BEGIN ATOMIC
    SELECT approx_rank_rebuild(event);
    SELECT approx_rank_finalize(event, 'event_results', replace => true);
END;

-- Both roles own a table. Only the organizer may track and finalize.
CREATE SCHEMA organizer AUTHORIZATION organizer CREATE TABLE own (id int, points int);
CREATE SCHEMA player AUTHORIZATION player CREATE TABLE own (id int, points int);
SELECT approx_rank_track('players_own', 'player.own', 'id', 'points');
REVOKE EXECUTE ON FUNCTION
    approx_rank_track(text, regclass, name, name, boolean, name, name, integer, integer, boolean),
    approx_rank_finalize(text, text, name, anycompatible, regclass, boolean),
    approx_rank_histogram, approx_rank_get_info FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    approx_rank_track(text, regclass, name, name, boolean, name, name, integer, integer, boolean),
    approx_rank_finalize(text, text, name, anycompatible, regclass, boolean),
    approx_rank_import, approx_rank_get_info TO organizer;
REVOKE SELECT ON approx_rank_metrics FROM PUBLIC;
GRANT SELECT ON approx_rank_metrics, approx_rank_images TO organizer;
GRANT SELECT (metric) ON approx_rank_metrics TO player;
