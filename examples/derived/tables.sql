-- Sample tables, in place of those that you have.  The other files here start from them.
CREATE EXTENSION IF NOT EXISTS approx_rank;

CREATE TABLE players (player_id bigint PRIMARY KEY, name text NOT NULL, banned boolean NOT NULL DEFAULT false);
INSERT INTO players VALUES (1, 'Ada'), (2, 'Bo'), (3, 'Cy');

CREATE TABLE runs (
    run_id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    player_id  bigint NOT NULL REFERENCES players ON DELETE CASCADE,
    track      text NOT NULL,
    lap        interval NOT NULL,
    deleted_at timestamptz);
INSERT INTO runs (player_id, track, lap) VALUES (1, 'spa', '2:19.5'), (2, 'spa', '2:18.25'), (1, 'spa', '2:17');

CREATE TABLE events (
    event_id  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    player_id bigint NOT NULL,
    points    bigint NOT NULL,
    at        timestamptz NOT NULL DEFAULT now());
INSERT INTO events (player_id, points, at) VALUES (1, 50, now() - interval '10 days'), (2, 30, now());

CREATE TABLE duels (player_id bigint PRIMARY KEY, wins integer NOT NULL, games integer NOT NULL);
INSERT INTO duels VALUES (1, 12, 20), (2, 1, 1), (3, 30, 40);
