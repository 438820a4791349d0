-- An application that was written without the extension. Its scores may be NULL, as Rails has them.
CREATE TABLE teams (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE players (id bigint PRIMARY KEY, team_id bigint REFERENCES teams, points integer);
CREATE INDEX ON players (points);
INSERT INTO teams SELECT i, 'team ' || i FROM generate_series(1, 9) i;
INSERT INTO players
SELECT i, nullif(i % 10, 0), CASE WHEN i % 500 > 0 THEN i * 7919 % 5003 END FROM generate_series(1, 20000) i;
ANALYZE;

-- All that is added
CREATE EXTENSION approx_rank;
SELECT approx_rank_track('points', 'players', 'id', 'points');
SELECT approx_rank_count('points');

CREATE FUNCTION served() RETURNS bigint LANGUAGE sql RETURN (SELECT queries_served FROM approx_rank_status);
