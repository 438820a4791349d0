-- Point events with a deadline.  Each event is a board, on which the earliest wins a tie.
CREATE EXTENSION IF NOT EXISTS approx_rank;

CREATE TABLE events (
    event_id integer PRIMARY KEY,
    ends_at  timestamptz NOT NULL
);

CREATE TABLE event_scores (
    event_id   integer REFERENCES events,
    player_id  bigint,
    points     bigint NOT NULL,
    reached_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    banned     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (event_id, player_id)
);

-- For boards of a fixed size, leave out "exact", and
-- CREATE INDEX ON event_scores (event_id, points DESC, reached_at, player_id);
SELECT approx_rank_define('event', $$
    SELECT player_id, rank() OVER (PARTITION BY event_id ORDER BY points DESC)
    FROM event_scores WHERE NOT banned
    ORDER BY 2, reached_at $$, '{"exact": true}');

CREATE TABLE tiers (
    tier       text PRIMARY KEY,
    last_place bigint NOT NULL UNIQUE,
    coins      integer NOT NULL
);
INSERT INTO tiers VALUES ('champion', 1, 5000), ('gold', 100, 500), ('silver', 5000, 50);

CREATE TABLE payouts (
    event_id  integer REFERENCES events,
    player_id bigint,
    coins     integer NOT NULL,
    PRIMARY KEY (event_id, player_id)
);

-- With now(), a transaction that began in time could write after the results were taken.
CREATE FUNCTION refuse_late_score() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF clock_timestamp() >= (SELECT ends_at FROM events WHERE event_id = NEW.event_id) THEN
        RAISE EXCEPTION 'event % has ended', NEW.event_id;
    END IF;
    RETURN NEW;
END $$;

-- Bans are still allowed after the deadline.
CREATE TRIGGER deadline BEFORE INSERT OR UPDATE OF event_id, points, reached_at ON event_scores
FOR EACH ROW EXECUTE FUNCTION refuse_late_score();
