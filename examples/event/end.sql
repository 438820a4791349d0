-- Usage: psql -v event=ID -f end.sql
--
-- Archives an event's results, pays its players and deletes its scores, all or nothing.
-- Running it again changes nothing.
\set ON_ERROR_STOP on

BEGIN ISOLATION LEVEL READ COMMITTED;

-- "wait" counts the scores that were accepted in time and have not committed yet.  Before the
-- deadline this returns no row, and \gset stops the script.
SELECT approx_rank_finalize('event', 'event_results', board => event_id, wait => true, append => true)
FROM events WHERE event_id = :event AND ends_at <= clock_timestamp() \gset

INSERT INTO payouts
SELECT board, id, coins
FROM event_results,
    LATERAL (SELECT coins FROM tiers WHERE place <= last_place ORDER BY last_place LIMIT 1) AS tier
WHERE board = :event
ON CONFLICT DO NOTHING;

DELETE FROM event_scores WHERE event_id = :event;

COMMIT;
