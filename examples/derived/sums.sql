-- Ranks the sum of each player's events.
-- Read "Derived scores" in docs/recipes.md before you run this on a table that is in use.
\set ON_ERROR_STOP on

-- Step 1: add each new row to its player's total, and subtract each old one.  The count takes a
-- player off the board with their last event.
CREATE TABLE totals (player_id bigint PRIMARY KEY, points bigint NOT NULL, events bigint NOT NULL);

CREATE FUNCTION add_to_total(bigint, bigint, bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO totals AS t VALUES ($1, $2, $3)
    ON CONFLICT (player_id) DO UPDATE SET points = t.points + $2, events = t.events + $3;
END $$;

CREATE FUNCTION keep_total() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_to_total(player_id, points, n)
    FROM (VALUES (NEW.player_id, NEW.points, 1), (OLD.player_id, -OLD.points, -1)) change (player_id, points, n)
    WHERE player_id IS NOT NULL ORDER BY player_id;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_total AFTER INSERT OR UPDATE OR DELETE ON events
FOR EACH ROW EXECUTE FUNCTION keep_total();

-- Step 2: backfill, and define the metric.  The backfill adds what the totals lack in one snapshot.
-- Writers change both tables alike, so that difference stays right while they go on.
DO $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT player_id, sum(points)::bigint AS points, sum(n)::bigint AS n
             FROM (SELECT player_id, points, 1 AS n FROM events
                   UNION ALL SELECT player_id, -points, -events FROM totals) difference
             GROUP BY player_id HAVING sum(points) <> 0 OR sum(n) <> 0
    LOOP
        PERFORM add_to_total(r.player_id, r.points, r.n);
        COMMIT;
    END LOOP;
END $$;

SELECT approx_rank_define('all_time', $$
    SELECT player_id, rank() OVER (ORDER BY points DESC) FROM totals WHERE events > 0 $$);
