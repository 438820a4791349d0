-- exclude_column: true leaves a row out, and false or NULL leaves it in.
\i sql/include/helpers.sql

CREATE DOMAIN flag AS boolean;
CREATE TABLE scores (id int, points int, banned flag);
INSERT INTO scores VALUES (1, 10, false), (2, 20, NULL), (3, 30, true), (4, 40, false);
SELECT approx_rank_track('fair', 'scores', 'id', 'points', exclude_column => 'banned', top_size => 10),
       approx_rank_track('everyone', 'scores', 'id', 'points', top_size => 10);
SELECT * FROM approx_rank_top('fair', 10);

-- A ban and an unban, rolled back and then committed.
BEGIN;
UPDATE scores SET banned = NOT banned;
SELECT * FROM approx_rank_top('fair', 10);
ROLLBACK;
CALL check_ranks();
UPDATE scores SET banned = (id = 4) WHERE id IN (3, 4);
SELECT * FROM approx_rank_top('fair', 10);

-- Writes to a banned row count for nothing until the ban is lifted.
UPDATE scores SET points = 99 WHERE id = 4;
INSERT INTO scores VALUES (5, 50, true), (6, 60, true);
DELETE FROM scores WHERE id = 5;
CALL check_ranks();
UPDATE scores SET banned = NULL, points = points + 1 WHERE id = 4;
SELECT * FROM approx_rank_top('fair', 10);

-- Exact straight after a wave of bans takes the whole top list.
INSERT INTO scores SELECT i, 1000 + i * 7 FROM generate_series(101, 900) i;
CALL check_ranks();
UPDATE scores SET banned = true WHERE id > 600;
SELECT * FROM approx_rank_top('fair', 2);
CALL check_ranks();
UPDATE scores SET banned = true;
CALL check_ranks();
UPDATE scores SET banned = false;
CALL check_ranks();

-- With boards.
ALTER TABLE scores ADD odd boolean GENERATED ALWAYS AS (id % 2 = 1) STORED;
SELECT approx_rank_track('halves', 'scores', 'id', 'points', board_column => 'odd', exclude_column => 'banned');
CALL check_ranks('halves');
UPDATE scores SET banned = odd;
SELECT board, entries FROM approx_rank_boards WHERE metric = 'halves';
CALL check_faults();
