-- What 0.2.0 adds to the application: tie-breaks, exact boards, a long top list, several board
-- columns, places, an archive of results, and rights on the new functions.
CREATE TABLE sprint (id uuid PRIMARY KEY, points integer, reached_at timestamptz);
INSERT INTO sprint
SELECT md5(n::text)::uuid, n % 50, timestamptz '2030-01-01 00:00Z' + nullif(n % 7, 0) * interval '1 hour'
FROM generate_series(1, 1500) AS n;

CREATE TYPE tier AS ENUM ('gold', 'silver');
CREATE TABLE league (season integer, tier tier, car text, id integer PRIMARY KEY, points real, tries smallint);
INSERT INTO league
SELECT 1 + n % 2, CASE WHEN n % 100 < 2 THEN tier 'gold' ELSE 'silver' END, 'gt 3', n, n * n % 211 / 4.0, n % 5
FROM generate_series(1, 1200) AS n;
CREATE INDEX ON league (season, tier, car, points DESC, tries, id);

SELECT approx_rank_track('sprint', 'sprint', 'id', 'points', tie_break_column => 'reached_at', exact => true);
SELECT approx_rank_track('league', 'league', 'id', 'points', top_size => 200, tie_break_column => 'tries',
    board_columns => '{season,tier,car}', public_read => true);
SELECT approx_rank_track('exact', 'scores', 'id', 'points', exact => true);
SELECT approx_rank_track('long', 'scores', 'id', 'points', top_size => 2500);

SELECT approx_rank_finalize('league', 'archive', board => '(1,gold,"gt 3")'::text, wait => true, append => true);
GRANT SELECT ON archive TO player;

CREATE VIEW true_places AS
SELECT 'sprint' AS metric, NULL AS board, id::text, points::numeric AS score,
    rank() OVER (ORDER BY points DESC),
    row_number() OVER (ORDER BY points DESC, reached_at, id) AS place
FROM sprint
UNION ALL
SELECT 'league', (season, tier, car)::text, id::text, points::numeric,
    rank() OVER (PARTITION BY season, tier, car ORDER BY points DESC),
    row_number() OVER (PARTITION BY season, tier, car ORDER BY points DESC, tries, id)
FROM league
UNION ALL
SELECT metric, NULL, id::text, points,
    rank() OVER (PARTITION BY metric ORDER BY points DESC),
    row_number() OVER (PARTITION BY metric ORDER BY points DESC, id)
FROM scores, unnest('{exact,long}'::text[]) AS metric;

CREATE OR REPLACE VIEW true_ranks AS
TABLE first_ranks UNION ALL SELECT metric, board, score, rank FROM true_places;

-- Whether the pages list every entry in its true place.
CREATE FUNCTION places_are_right() RETURNS boolean
BEGIN ATOMIC
    WITH truth AS (TABLE true_places),
    pages AS (
        SELECT metric, board, id, score, rank, place
        FROM (SELECT DISTINCT metric, board FROM truth WHERE board IS NULL) AS boards,
            approx_rank_page(metric, 10000)
        UNION ALL
        SELECT metric, board, id, score, rank, place
        FROM (SELECT DISTINCT metric, board FROM truth WHERE board IS NOT NULL) AS boards,
            approx_rank_page(metric, 10000, 1, board))
    SELECT (SELECT count(*) FROM pages) = (SELECT count(*) FROM truth)
        AND NOT EXISTS (TABLE truth EXCEPT TABLE pages);
END;

CREATE VIEW my_options AS SELECT * FROM approx_rank_list_metrics_v2();
CREATE VIEW my_counters AS SELECT * FROM approx_rank_get_info_v2();
CREATE VIEW my_page AS SELECT * FROM approx_rank_page('sprint', 3, from_place => 1200);
CREATE VIEW my_page_around AS SELECT * FROM approx_rank_page_around('league', 7, 3, '(2,silver,"gt 3")'::text);
CREATE VIEW my_standing AS
SELECT approx_rank_of('exact', 7), approx_rank_of('long', '7') AS from_text, approx_rank_place('long', 7);

CREATE FUNCTION start_sprint(event text) RETURNS void
BEGIN ATOMIC
    SELECT approx_rank_track(event, 'sprint', 'id', 'points', tie_break_column => 'reached_at', exact => true);
END;

CREATE FUNCTION end_sprint(event text) RETURNS bigint
BEGIN ATOMIC
    SELECT approx_rank_finalize(event, 'sprint_results', wait => true, append => true);
END;

-- Only the organizer may list ids.
REVOKE EXECUTE ON FUNCTION approx_rank_page, approx_rank_place(text, anyelement, anycompatible) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION approx_rank_page TO organizer;
