-- Ranks each player's best run on each track.
-- Read "Derived scores" in docs/recipes.md before you run this on a table that is in use.
\set ON_ERROR_STOP on

-- Step 1: after each change to a run, look up that player's best again.  With no run left, the
-- row stays with a NULL lap, and is no entry.
CREATE INDEX CONCURRENTLY ON runs (player_id, track, lap, run_id);
CREATE TABLE best_runs (player_id bigint, track text, lap interval, run_id bigint, PRIMARY KEY (player_id, track));

CREATE FUNCTION find_best_run(player bigint, on_track text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Wait for the player's other writers first, so that the next statement sees their runs.
    INSERT INTO best_runs AS b VALUES (player, on_track)
    ON CONFLICT (player_id, track) DO UPDATE SET lap = b.lap;

    UPDATE best_runs b SET (lap, run_id) = (
        SELECT lap, run_id FROM runs WHERE player_id = player AND track = on_track AND deleted_at IS NULL
        ORDER BY lap, run_id LIMIT 1)
    WHERE player_id = player AND track = on_track;
END $$;

CREATE FUNCTION keep_best_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM find_best_run(player_id, track)
    FROM (SELECT OLD.player_id, OLD.track UNION SELECT NEW.player_id, NEW.track) changed
    WHERE player_id IS NOT NULL ORDER BY player_id, track;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_best_run AFTER INSERT OR UPDATE OR DELETE ON runs
FOR EACH ROW EXECUTE FUNCTION keep_best_run();

-- Serves deep pages.  CONCURRENTLY also waits out the snapshots that are older than the trigger.
CREATE INDEX CONCURRENTLY ON best_runs (track, lap, run_id, player_id);

-- Step 2: backfill, and define the metric.  The earlier run wins a tie.
DO $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT player_id, track FROM runs UNION SELECT player_id, track FROM best_runs LOOP
        PERFORM find_best_run(r.player_id, r.track);
        COMMIT;
    END LOOP;
END $$;

SELECT approx_rank_define('laps', $$
    SELECT player_id, rank() OVER (PARTITION BY track ORDER BY lap) FROM best_runs ORDER BY 2, run_id $$);
