-- The tables and metrics of the stress test.  Each directory here holds the
-- pgbench scripts of one group of connections; a name ends with its weight.

CREATE FUNCTION expect(holds boolean, what text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF holds IS NOT TRUE THEN
		RAISE 'mismatch: %', what;
	END IF;
END $$;

-- Small top lists run short often, so refills race with everything else.
-- Only writes that are rolled back give a score of a billion or more.
CREATE TABLE players (
	id integer PRIMARY KEY,
	name text,
	region integer,
	banned boolean,
	score integer
) WITH (fillfactor = 50);
INSERT INTO players
SELECT id, 'player ' || id, id % 8, false, (id * 7919 % 1009) ^ 2
FROM generate_series(1, 10000) AS id;
SELECT approx_rank_track('global', 'players', 'id', 'score',
	exclude_column => 'banned', top_size => 20);
SELECT approx_rank_track('regions', 'players', 'name', 'score',
	board_column => 'region', top_size => 10, low_max => 20);

-- An index on the score gives this one the other way to refill.
CREATE TABLE laps (id integer PRIMARY KEY, score double precision);
CREATE INDEX ON laps (score);
INSERT INTO laps SELECT id, id / 7.0 FROM generate_series(1, 5000) AS id;
SELECT approx_rank_track('laps', 'laps', 'id', 'score', ascending => true, top_size => 10);

-- Scores here are only ever swapped, so no rank may change.
CREATE TABLE swaps (id integer PRIMARY KEY, score integer);
INSERT INTO swaps SELECT id, id FROM generate_series(1, 300) AS id;
SELECT approx_rank_track('swaps', 'swaps', 'id', 'score', top_size => 20);

-- Each writer's committed row changes.  They only grow, which lets a reader
-- tell whether a board is behind or ahead of the table.
CREATE TABLE tallies (id integer PRIMARY KEY, score bigint) WITH (fillfactor = 10);
INSERT INTO tallies SELECT id, 0 FROM generate_series(0, 63) AS id;
SELECT approx_rank_track('tallies', 'tallies', 'id', 'score');

-- Runs a statement and adds its rows to the writer's tally.
CREATE FUNCTION change(writer integer, statement text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	changed bigint;
BEGIN
	EXECUTE statement;
	GET DIAGNOSTICS changed = ROW_COUNT;
	UPDATE tallies SET score = score + changed WHERE id = writer;
END $$;

-- The one table whose boards are discarded, by the scripts in ddl.
CREATE TABLE seasons (id integer PRIMARY KEY, score integer) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF seasons FOR VALUES FROM (MINVALUE) TO (1000);
CREATE TABLE late PARTITION OF seasons FOR VALUES FROM (1000) TO (MAXVALUE);
SELECT approx_rank_track('seasons', 'seasons', 'id', 'score', top_size => 5);

-- Members only ever change teams, so the boards' counts have a constant sum.
CREATE TABLE members (id integer PRIMARY KEY, board integer, score integer);
INSERT INTO members SELECT id, id % 10, id FROM generate_series(1, 30) AS id;
SELECT approx_rank_track('teams', 'members', 'id', 'score', board_column => 'board');
