-- Ranks by a formula, without the rewrite of the table that adding a generated column takes.
-- Read "Derived scores" in docs/recipes.md before you run this on a table that is in use.
\set ON_ERROR_STOP on

-- Step 1: add a plain column, and set it in a trigger.
ALTER TABLE duels ADD net_wins integer;

CREATE FUNCTION set_net_wins() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.net_wins := 2 * NEW.wins - NEW.games;
    RETURN NEW;
END $$;
CREATE TRIGGER set_net_wins BEFORE INSERT OR UPDATE ON duels FOR EACH ROW EXECUTE FUNCTION set_net_wins();

-- Step 2: backfill, and define the metric.
DO $$
DECLARE
    player bigint;
BEGIN
    FOR player IN SELECT player_id FROM duels WHERE net_wins IS NULL LOOP
        UPDATE duels SET wins = wins WHERE player_id = player;
        COMMIT;
    END LOOP;
END $$;

SELECT approx_rank_define('net_wins', $$ SELECT player_id, rank() OVER (ORDER BY net_wins DESC) FROM duels $$);
