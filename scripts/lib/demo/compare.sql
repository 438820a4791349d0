-- Ranks players from the top, the middle and the bottom in both ways, and times each.

CREATE FUNCTION pg_temp.measure(score anyelement, ascending boolean,
    OUT live bigint, OUT exact bigint, OUT live_us numeric, OUT exact_us numeric)
LANGUAGE plpgsql AS $$
DECLARE
    rounds CONSTANT integer := 5;
    started timestamptz;
BEGIN
    -- Each rank is a statement of its own, and the fastest round counts.
    FOR round IN 1..rounds LOOP
        started := clock_timestamp();
        FOR attempt IN 1..100 LOOP
            SELECT r INTO live FROM approx_rank('weekly', score) AS r;
        END LOOP;
        live_us := least(live_us, extract(epoch FROM clock_timestamp() - started) * 1e6 / 100);

        started := clock_timestamp();
        IF ascending THEN
            SELECT 1 + count(*) INTO exact FROM scores WHERE points < score;
        ELSE
            SELECT 1 + count(*) INTO exact FROM scores WHERE points > score;
        END IF;
        exact_us := least(exact_us, extract(epoch FROM clock_timestamp() - started) * 1e6);
    END LOOP;

    ASSERT (SELECT exact BETWEEN best AND worst FROM approx_rank_detail('weekly', score)),
        format('the true rank of %s is outside the bounds that the board gives', score);
END $$;

\pset numericlocale on

WITH placed AS (
    SELECT player_id, points, count(*) OVER () AS players,
        row_number() OVER (ORDER BY CASE WHEN :ascending THEN points END, points DESC, player_id) AS place
    FROM scores
), chosen AS MATERIALIZED (
    SELECT * FROM placed
    WHERE place IN (1, 100, 1000, players / 100, players / 10, players / 2, players * 9 / 10, players)
)
SELECT player_id::text AS player, points, live AS "live rank", exact AS "exact rank",
    round(100.0 * abs(live - exact) / exact, 3) AS "error %",
    round(live_us, 1) AS "live, us", round(exact_us) AS "exact, us"
FROM chosen, pg_temp.measure(points, :ascending)
ORDER BY place;
