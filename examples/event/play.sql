-- Plays one event of 20,000 players in an empty database.
\set ON_ERROR_STOP on
\set QUIET on
\ir schema.sql
\ir calls.sql
\set ECHO queries

INSERT INTO events VALUES (1, now() + interval '1 day');
INSERT INTO event_scores SELECT 1, player, player * 7919 % 3001 FROM generate_series(1, 20000) AS player;

-- Player 30002 reaches 4000 before 30001 does, and 30003 cheats.
EXECUTE add_points(1, 30001, 1000);
EXECUTE add_points(1, 30002, 4000);
EXECUTE add_points(1, 30001, 3000);
EXECUTE add_points(1, 30003, 999999);
EXECUTE ban(1, 30003);

EXECUTE page(1, 1);
EXECUTE page(1, 1500);
EXECUTE standing(1, 42);
EXECUTE around_me(1, 42);
EXECUTE borders(1);

UPDATE events SET ends_at = now() WHERE event_id = 1;
\set event 1
\ir end.sql

SELECT coins, count(*) AS players FROM payouts GROUP BY coins ORDER BY coins DESC;
SELECT * FROM event_results WHERE board = 1 AND place <= 3 ORDER BY place;
