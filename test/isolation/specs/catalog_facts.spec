# A reader that waits behind a migration may have a snapshot from before it.  What the
# migration made true of the table is then not true of the rows that the reader sees.
# Player i has place 601 - i, before and after each migration.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE flagged (id int PRIMARY KEY, points int, banned boolean);
	INSERT INTO flagged SELECT i, i, CASE WHEN i % 2 = 0 THEN false END FROM generate_series(1, 600) i;
	CREATE INDEX ON flagged (points DESC, id) WHERE NOT banned;
	SELECT FROM approx_rank_track('flagged', 'flagged', 'id', 'points', exclude_column => 'banned', top_size => 5);
	CREATE TABLE leagues (league int, id int, points int) PARTITION BY LIST (league);
	CREATE TABLE hot PARTITION OF leagues FOR VALUES IN (1, 2);
	CREATE TABLE rest PARTITION OF leagues DEFAULT;
	INSERT INTO leagues SELECT league, i, i FROM generate_series(1, 2) league, generate_series(1, 600) i;
	SELECT FROM approx_rank_track('leagues', 'leagues', 'id', 'points', board_column => 'league', top_size => 5);
}
setup { SELECT FROM approx_rank_metrics, approx_rank_rebuild(metric); }

teardown
{
	DROP TABLE flagged, leagues;
	DROP EXTENSION approx_rank;
}

session migration
setup { BEGIN; }
step set_not_null
{
	UPDATE flagged SET banned = false WHERE banned IS NULL;
	ALTER TABLE flagged ALTER banned SET NOT NULL;
}
step narrow_bound
{
	ALTER TABLE leagues DETACH PARTITION hot;
	WITH moved AS (DELETE FROM hot WHERE league = 1 RETURNING *) INSERT INTO leagues TABLE moved;
	ALTER TABLE leagues ATTACH PARTITION hot FOR VALUES IN (2);
}
step commit { COMMIT; }

session reader
step flagged_page { SELECT place, id FROM approx_rank_page('flagged', 4, 400); }
step flagged_around { SELECT id FROM approx_rank_around('flagged', 201, 1); }
step league_place
{
	SELECT approx_rank_place('leagues', 201, 1) AS place,
		(SELECT count(*) FROM approx_rank_page('leagues', 10, 400, 1)) AS page_rows;
}

permutation set_not_null flagged_page commit
permutation set_not_null flagged_around commit
permutation narrow_bound league_place commit
