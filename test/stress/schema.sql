-- The tables and metrics of the stress test.  Each directory here holds the
-- pgbench scripts of one group of connections; a name ends with its weight.

CREATE FUNCTION expect(holds boolean, what text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF holds IS NOT TRUE THEN
		RAISE 'mismatch: %', what;
	END IF;
END $$;

-- Logs that a path was taken, for the test to count.  The log outlives a crash.
CREATE FUNCTION reach(path text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	RAISE LOG 'reached: %', path;
END $$;

-- A rebuild may give up while bulk changes or DDL keep overtaking it.
CREATE FUNCTION try_rebuild(metric text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM approx_rank_rebuild(metric);
EXCEPTION WHEN serialization_failure THEN
	NULL;
END $$;

-- Small top lists run short often, so refills race with everything else.
-- Only writes that are rolled back give a score of a billion or more.
CREATE TABLE players (
	id integer PRIMARY KEY,
	name text,
	region integer,
	banned boolean,
	score integer,
	reached integer
) WITH (fillfactor = 50);
INSERT INTO players
SELECT id, 'player ' || id, id % 8, false, (id * 7919 % 1009) ^ 2, nullif(id % 11, 0)
FROM generate_series(1, 10000) AS id;
SELECT approx_rank_track('global', 'players', 'id', 'score',
	exclude_column => 'banned', top_size => 20);
SELECT approx_rank_track('regions', 'players', 'name', 'score',
	board_column => 'region', top_size => 10, low_max => 20);
SELECT approx_rank_track('event', 'players', 'id', 'score',
	exclude_column => 'banned', tie_break_column => 'reached', exact => true);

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

-- The scripts in ddl discard this table's board.
CREATE TABLE seasons (id integer PRIMARY KEY, score integer) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF seasons FOR VALUES FROM (MINVALUE) TO (1000);
CREATE TABLE late PARTITION OF seasons FOR VALUES FROM (1000) TO (MAXVALUE);
SELECT approx_rank_track('seasons', 'seasons', 'id', 'score', top_size => 5);

-- Members only ever change teams, so the boards' counts have a constant sum.
CREATE TABLE members (id integer PRIMARY KEY, board integer, score integer);
INSERT INTO members SELECT id, id % 10, id FROM generate_series(1, 30) AS id;
SELECT approx_rank_track('teams', 'members', 'id', 'score', board_column => 'board');

-- Climbers only swap rungs, and only within their group of 20.  So each place
-- has a known score, rank and group.  Four rungs share a score.
CREATE TABLE ladder (id integer PRIMARY KEY, score integer, rung integer);
CREATE INDEX ON ladder (score DESC, rung, id);
INSERT INTO ladder SELECT id, 1000 - id / 4, id FROM generate_series(0, 1999) AS id;
SELECT approx_rank_track('ladder', 'ladder', 'id', 'score',
	tie_break_column => 'rung', top_size => 10);
SELECT approx_rank_track('exact ladder', 'ladder', 'id', 'score',
	tie_break_column => 'rung', exact => true);

-- More boards than fit in a round that is short of memory.  Scores only grow.
CREATE TABLE leagues (id integer PRIMARY KEY, board integer, score integer);
CREATE INDEX ON leagues (board);
INSERT INTO leagues SELECT id, id / 30, id % 7 FROM generate_series(0, 17999) AS id;
SELECT approx_rank_track('leagues', 'leagues', 'id', 'score', board_column => 'board');
SELECT approx_rank_track('exact leagues', 'leagues', 'id', 'score',
	board_column => 'board', exact => true);

-- Rows move between days, and a scan of a partition serves several of those.
CREATE TABLE days (board integer, id integer, score integer) PARTITION BY HASH (board);
CREATE TABLE days_0 PARTITION OF days FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE days_1 PARTITION OF days FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO days SELECT id % 20, id, id FROM generate_series(1, 2000) AS id;
SELECT approx_rank_track('days', 'days', 'id', 'score', board_column => 'board', top_size => 5);

-- Weeks 2 to 5 come and go, by the script in partitions.
CREATE TABLE weeks (board integer, id integer, score integer) PARTITION BY LIST (board);
CREATE TABLE week_0 PARTITION OF weeks FOR VALUES IN (0);
CREATE TABLE week_1 PARTITION OF weeks FOR VALUES IN (1);
CREATE FUNCTION week_rows(week integer) RETURNS TABLE (board integer, id integer, score integer)
LANGUAGE sql AS 'SELECT week, week * 1000 + n, n * 7919 % 1009 FROM generate_series(1, 300) AS n';
INSERT INTO weeks SELECT rows.* FROM generate_series(0, 1) AS week, week_rows(week) AS rows;
SELECT approx_rank_track('weeks', 'weeks', 'id', 'score', board_column => 'board', top_size => 5);
SELECT approx_rank_track('exact weeks', 'weeks', 'id', 'score',
	board_column => 'board', exact => true);

-- Counts the places on which a board differs from the rows of a query, which
-- has columns id, score and tie, under the snapshot of its caller.
CREATE FUNCTION wrong_places(metric text, query text, board integer DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
	wrong bigint;
BEGIN
	EXECUTE format('SELECT count(*) FROM (
			SELECT row_number() OVER (ORDER BY score DESC, tie, id) AS place,
				rank() OVER (ORDER BY score DESC), id::text, score::numeric
			FROM (%s) AS rows
		) AS truth FULL JOIN approx_rank_page(%L, 100000, 1%s) AS page USING (place)
		WHERE truth IS DISTINCT FROM page', query, metric, ', ' || board) INTO wrong;
	RETURN wrong;
END $$;
