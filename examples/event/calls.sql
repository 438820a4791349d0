-- What the game sends while an event runs.  $1 is always the event.

-- Player $2 gains $3 points.  A gain of nothing keeps the player's time.
PREPARE add_points (integer, bigint, bigint) AS
INSERT INTO event_scores AS s (event_id, player_id, points) VALUES ($1, $2, $3)
ON CONFLICT (event_id, player_id) DO UPDATE
SET points = s.points + excluded.points, reached_at = excluded.reached_at
WHERE excluded.points <> 0;

PREPARE ban (integer, bigint) AS
UPDATE event_scores SET banned = true WHERE event_id = $1 AND player_id = $2;

-- The place is NULL for a banned player.
PREPARE standing (integer, bigint) AS
SELECT approx_rank_place('event', $2, $1) AS place, approx_rank_count('event', $1) AS out_of;

-- Page $2, counted from 1, with ten players to a page.
PREPARE page (integer, bigint) AS
SELECT place, id, score FROM approx_rank_page('event', 10, 10 * ($2 - 1) + 1, $1);

PREPARE around_me (integer, bigint) AS
SELECT place, id, score FROM approx_rank_page_around('event', $2, 5, $1);

-- The score to beat for each tier, or NULL while it has room.
PREPARE borders (integer) AS
SELECT tier, last_place, (SELECT score FROM approx_rank_page('event', 1, last_place, $1)) AS border
FROM tiers ORDER BY last_place;
