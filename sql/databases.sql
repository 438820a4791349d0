-- A metric belongs to its database.
\i sql/include/helpers.sql

CALL create_scores('scores', 5);
SELECT approx_rank_track('m', 'scores', 'id', 'points'), approx_rank_track('only here', 'scores', 'id', 'points');
CALL check_ranks();

\set first :DBNAME
CREATE DATABASE regress_approx_rank_other TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\connect regress_approx_rank_other
\encoding UTF8
CREATE EXTENSION approx_rank;
CREATE TABLE scores (name text, points float8, town text);
SELECT approx_rank_track('m', 'scores', 'name', 'points', board_column => 'town');
INSERT INTO scores VALUES ('Zoë', 1.5, 'Malmö'), ('Åsa', 2.5, 'Malmö');
SELECT * FROM approx_rank_top('m', board => 'Malmö');
SELECT metric, board, entries FROM approx_rank_boards;
SELECT approx_rank_count('only here'); \echo :SQLSTATE

\connect :first
SET search_path = game, helpers, public;
CALL check_ranks();
DROP DATABASE regress_approx_rank_other;
CALL check_ranks();
