-- Where the README leaves its reader: a tracked table.
\ir README.sql
CREATE EXTENSION approx_rank;
SELECT approx_rank_track('weekly', 'scores', 'player_id', 'points');
