-- Ranks the sum of each player's events in the last seven days, by UTC.
-- Read "Derived scores" in docs/recipes.md before you run this on a table that is in use.
\set ON_ERROR_STOP on

-- Step 1: give each day a board of the seven days that end with it.  An event counts on its own
-- day's board and the next six.  Past days' boards are not kept up.
CREATE TABLE recent (
    day date, player_id bigint, points bigint NOT NULL, events bigint NOT NULL, PRIMARY KEY (day, player_id));

CREATE FUNCTION utc_day(timestamptz) RETURNS date IMMUTABLE RETURN $1 AT TIME ZONE 'UTC';
CREATE FUNCTION days_counting(timestamptz) RETURNS SETOF date STABLE BEGIN ATOMIC
    SELECT utc_day($1) + i FROM generate_series(0, 6) i WHERE utc_day($1) + i >= utc_day(now());
END;

CREATE FUNCTION add_to_recent(date, bigint, bigint, bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO recent AS t VALUES ($1, $2, $3, $4)
    ON CONFLICT (day, player_id) DO UPDATE SET points = t.points + $3, events = t.events + $4;
END $$;

CREATE FUNCTION keep_recent() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_to_recent(day, player_id, points, n)
    FROM (VALUES (NEW.player_id, NEW.at, NEW.points, 1), (OLD.player_id, OLD.at, -OLD.points, -1))
         change (player_id, at, points, n), days_counting(at) day
    ORDER BY player_id, day;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_recent AFTER INSERT OR UPDATE OR DELETE ON events
FOR EACH ROW EXECUTE FUNCTION keep_recent();

-- Step 2: backfill as sums.sql does, and define the metric.
DO $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT day, player_id, sum(points)::bigint AS points, sum(n)::bigint AS n
             FROM (SELECT day, player_id, points, 1 AS n FROM events, days_counting(at) day
                   WHERE at > now() - interval '8 days'
                   UNION ALL SELECT day, player_id, -points, -events FROM recent
                   WHERE day >= utc_day(now())) difference
             GROUP BY day, player_id HAVING sum(points) <> 0 OR sum(n) <> 0
    LOOP
        PERFORM add_to_recent(r.day, r.player_id, r.points, r.n);
        COMMIT;
    END LOOP;
END $$;

SELECT approx_rank_define('seven_days', $$
    SELECT player_id, rank() OVER (PARTITION BY day ORDER BY points DESC) FROM recent WHERE events > 0 $$);
