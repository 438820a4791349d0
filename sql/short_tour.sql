-- One pass through each main path, on a few rows.  It is short enough for scripts/assert-server to
-- run with debug_discard_caches, which makes every statement take seconds.
SET client_min_messages = warning;
DROP EXTENSION IF EXISTS approx_rank CASCADE;
CREATE EXTENSION approx_rank;
CREATE TABLE tour (id text, points int, league int, banned boolean) PARTITION BY LIST (league);
CREATE TABLE tour_1 PARTITION OF tour FOR VALUES IN (1);
INSERT INTO tour VALUES ('a', 40, 1), ('b', 30, 1), ('c', 30, 1), ('d', 10, 1);
SELECT approx_rank_track('tour', 'tour', 'id', 'points', board_column => 'league',
                         exclude_column => 'banned', top_size => 2);
SELECT approx_rank('tour', 10, 1), approx_rank_count('tour', 1), approx_rank_score_at('tour', 2, 1);
SELECT * FROM approx_rank_around('tour', 'd', 1, 1);

BEGIN;
UPDATE tour SET points = 50 WHERE id = 'd';
SELECT * FROM approx_rank_top('tour', 2, board => 1);
SAVEPOINT before_truncate;
TRUNCATE tour;
SELECT approx_rank_count('tour', 1);
ROLLBACK TO before_truncate;
UPDATE tour SET banned = true WHERE id = 'a';
COMMIT;

CREATE TABLE tour_2 PARTITION OF tour FOR VALUES IN (2);
UPDATE tour SET league = 2 WHERE id = 'b';
SELECT board, entries, best_score FROM approx_rank_boards WHERE metric = 'tour' ORDER BY board;
SELECT ok, entries FROM approx_rank_verify('tour');
SELECT approx_rank_finalize('tour', 'tour_results');
SELECT * FROM tour_results ORDER BY board, place;
SELECT approx_rank_import('tour_clone', 'elsewhere', approx_rank_export('tour'));
SELECT approx_rank('tour_clone', 30, 1);
SELECT approx_rank_untrack('tour_clone'), approx_rank_untrack('tour');
DROP TABLE tour, tour_results;
