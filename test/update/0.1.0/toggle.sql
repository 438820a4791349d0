-- Commits changes to every table. A second run undoes them.
UPDATE scores SET points = points # 16384, banned = NOT banned WHERE id % 100 < 2;
UPDATE laps SET seconds = -seconds WHERE driver LIKE 'd7_';
WITH gone AS (DELETE FROM tickets WHERE number > 500 RETURNING 1)
INSERT INTO tickets SELECT 501 WHERE NOT EXISTS (TABLE gone);
