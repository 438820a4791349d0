-- SQL that was written against 0.2.0. It must print the same on every later version.
BEGIN;

SELECT places_are_right();
SELECT metric, tie_break_column, exact, board_columns FROM my_options
WHERE score_table IS NOT NULL ORDER BY metric;
SELECT publishing_note, evictions, loads >= 0 FROM my_counters;
SELECT board, entries, best_score FROM my_boards WHERE metric = 'league' ORDER BY board;
TABLE my_page;
TABLE my_page_around;
TABLE my_standing;

-- A stored definition equals the one that the same call gives today, so this is no error.
SELECT approx_rank_track('sprint', 'sprint', 'id', 'points', tie_break_column => 'reached_at', exact => true);
PREPARE track_all AS SELECT approx_rank_track($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13);
EXECUTE track_all('league', 'league', 'id', 'points', false, NULL, NULL, 200, 300, true, 'tries', false,
    '{season,tier,car}');

-- A stored archive takes another board, and keeps its rows and grants.
PREPARE archive_board AS
SELECT approx_rank_finalize($1::text, 'archive', board => ROW($2::integer, $3::tier, $4::text), append => true);
EXECUTE archive_board('league', 2, 'gold', 'gt 3');
SELECT *, has_table_privilege('player', 'archive', 'SELECT') FROM archive WHERE place <= 2 ORDER BY season, place;

SELECT start_sprint('another');
SELECT end_sprint('another');

PREPARE places_untyped AS
SELECT approx_rank_of($1, $2, $3), approx_rank_place($1, $2, $3),
    (SELECT min(place) FROM approx_rank_page($1, $4, $5, $3)),
    (SELECT min(place) FROM approx_rank_page_around($1, $2, $4, $3));
EXECUTE places_untyped('league', '7', '(2,silver,"gt 3")', 5, 400);
SELECT name, parameter_types FROM pg_prepared_statements ORDER BY name;

SET LOCAL approx_rank.stale_reads = on;
SELECT approx_rank_count('league', ROW(1, 'gold', 'gt 3')), approx_rank_count('league', NULL::text);

ROLLBACK;
