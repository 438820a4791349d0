-- Takes banned players off the boards of best_run.sql, which must have run.
-- Read "Derived scores" in docs/recipes.md before you run this on a table that is in use.
\set ON_ERROR_STOP on

-- Step 1: copy players.banned into best_runs, and let a foreign key keep the copy right.  A pair of
-- plain triggers would miss a row that is inserted while its player is being banned.
CREATE UNIQUE INDEX CONCURRENTLY ON players (player_id, banned);

CREATE FUNCTION copy_ban() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SELECT banned INTO NEW.banned FROM players WHERE player_id = NEW.player_id FOR KEY SHARE;
    RETURN CASE WHEN FOUND THEN NEW END;  -- a deleted player gets no row
END $$;

-- This transaction blocks the use of best_runs, and writes to players, while it marks those already banned.
BEGIN;
LOCK players IN SHARE ROW EXCLUSIVE MODE;
ALTER TABLE best_runs ADD banned boolean NOT NULL DEFAULT false,
    ADD FOREIGN KEY (player_id, banned) REFERENCES players (player_id, banned)
        ON UPDATE CASCADE ON DELETE CASCADE NOT VALID;
CREATE TRIGGER copy_ban BEFORE INSERT ON best_runs FOR EACH ROW EXECUTE FUNCTION copy_ban();
UPDATE best_runs SET banned = true WHERE player_id IN (SELECT player_id FROM players WHERE banned);

SELECT approx_rank_untrack('laps');
SELECT approx_rank_define('laps', $$
    SELECT player_id, rank() OVER (PARTITION BY track ORDER BY lap) FROM best_runs WHERE NOT banned
    ORDER BY 2, run_id $$);
COMMIT;
