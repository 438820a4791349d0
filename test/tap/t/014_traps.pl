#!/usr/bin/env perl
# Facts about the server that a plausible implementation would get wrong.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => 'max_worker_processes = 0');
my ($one, $two) = (session($node), session($node));
my $count = "SELECT approx_rank_count('m')";
my $track = "SELECT approx_rank_track('m', 'scores', 'id', 'score')";

# A snapshot older than a rewrite sees an empty table, so a build locks first.
for my $level ('READ COMMITTED', 'REPEATABLE READ')
{
	track_scores($node);
	$one->query('BEGIN; ALTER TABLE scores ALTER spare TYPE bigint');
	$two->query("BEGIN ISOLATION LEVEL $level; SELECT 1");
	$two->block_on('Lock', "SELECT approx_rank_rebuild('m')");
	$one->query('COMMIT');
	$two->end_query;
	is($two->query("$count; COMMIT"), 3000, "$level: a build waits for a rewrite");
	ranks_match($one, 'm', "$level: and is right");
}

# RETURNING runs before the AFTER triggers of rows that a new snapshot can see.
for ([ 'a private build', 'BEGIN; ALTER TABLE scores ALTER spare TYPE bigint' ],
	[ 'a shared build', 'VACUUM FULL scores; BEGIN' ])
{
	my ($name, $void) = @{$_};

	track_scores($node);
	$one->query($void);
	is( $one->query(
			q{
WITH raised AS (
  UPDATE scores SET score = score + 500000 WHERE id <= 20
  RETURNING CASE WHEN id > 10 THEN approx_rank('m', 400000) END AS rank)
SELECT max(rank) FROM raised}
		),
		1,
		"$name in RETURNING does not see its own statement");
	ranks_match($one, 'm', "$name in RETURNING counts each row once");
	$one->query('COMMIT');
	ranks_match($two, 'm', "$name in RETURNING, committed");
}

# While ALTER TABLE rewrites, the catalog describes rows that do not exist yet.
$one->query(
	qq{
DROP TABLE scores;
CREATE TABLE scores (spare integer, id text, score integer);
INSERT INTO scores SELECT 2000000000, * FROM (@{[ scores_sql(1, 500) ]}) AS s;
$track});
fails_with($one, "ALTER TABLE scores ALTER spare TYPE text USING approx_rank('m', score)",
	'55006', 'a build inside a rewrite is refused');
ranks_match($two, 'm', 'and leaves no board behind');

# A second TRUNCATE in a transaction empties the same storage in place.
for my $part ('scores', 'part')
{
	$one->query(
		qq{
DROP TABLE scores;
CREATE TABLE scores (id integer, score integer) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF scores DEFAULT;
$track}
	) if $part eq 'part';
	$one->query("BEGIN; TRUNCATE $part; INSERT INTO scores " . scores_sql(1, 1500));
	ranks_match($one, 'm', "one TRUNCATE $part");
	$one->query("TRUNCATE $part; INSERT INTO scores " . scores_sql(2001, 2100));
	ranks_match($one, 'm', "a second TRUNCATE $part");
	$one->query('COMMIT');
	ranks_match($two, 'm', "two of TRUNCATE $part, committed");
}

# Freezing and rewriting pg_trigger move a trigger's row but keep its xmin.
track_scores($node);
follows(
	$one,
	"VACUUM $_ pg_trigger; UPDATE scores SET score = score + 1 WHERE id < 9",
	"VACUUM $_ of the catalog") for qw(FREEZE FULL);
$one->query(
	q{
ALTER TABLE scores DISABLE TRIGGER USER;
DELETE FROM scores WHERE id < 99;
ALTER TABLE scores ENABLE TRIGGER USER;
VACUUM (FULL, FREEZE) pg_trigger}
);
ranks_match($two, 'm', 'a frozen trigger still shows that it was disabled');

# A row trigger without its statement trigger, as DROP COLUMN ... CASCADE left it in version 0.1.0.
my $triggers = q{
SELECT count(*) FROM pg_trigger WHERE tgfoid = 'approx_rank_trigger'::regproc};
fails_with($one, 'ALTER TABLE scores DROP score', '2BP01', 'a tracked column is guarded');
$one->query('DROP TRIGGER approx_rank_m_definition ON scores; ALTER TABLE scores DROP score');
is($two->query($triggers), 1, 'DROP TRIGGER leaves an orphan');
is( $two->query(
		q{
INSERT INTO scores VALUES (0); UPDATE scores SET spare = 1; DELETE FROM scores WHERE id > 2000;
SELECT count(*) FROM scores}
	),
	1903,
	'which fails no write');
fails_with($two, $count, [ '55000', 'missing' ], 'but fails reads');
$one->query("SELECT approx_rank_untrack('m', missing_ok => true)");
is($two->query($triggers), 0, 'untracking removes it');
$one->query("ALTER TABLE scores ADD score integer DEFAULT 7; $track");
ranks_match($two, 'm', 'the name is free, and a default stored in no row counts');

# UPDATE OF may name a column only once.
$one->query(
	q{
SELECT approx_rank_track('same', 'scores', 'id', 'id', board_column => 'score');
SELECT approx_rank_count('same', 7);
UPDATE scores SET id = id + 10000, score = id % 2 WHERE id % 3 = 0}
);
ranks_match(
	$two, 'same', 'one column as id and score',
	from => '(SELECT score AS board, id, id AS score FROM scores) AS s',
	boards => 1);

# Rows that no trigger of ours sees can be added to a table after tracking.
track_scores($node);
ranks_match($two, 'm', 'before a child is added');
$one->query('CREATE TABLE child () INHERITS (scores); INSERT INTO child VALUES (0, 1)');
fails_with($two, $count, [ '42809', 'inherit' ], 'an inheritance child fails reads');
$one->query('UPDATE scores SET score = score + 1 WHERE id < 99; DROP TABLE child');
ranks_match($two, 'm', 'until it is dropped');

$one->query(
	qq{
DROP TABLE scores;
CREATE TABLE scores (id integer, score integer) PARTITION BY RANGE (id);
CREATE TABLE near PARTITION OF scores FOR VALUES FROM (1) TO (5000);
INSERT INTO scores @{[ scores_sql(1, 2000) ]};
$track;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing}
);
ranks_match($two, 'm', 'before a foreign partition is added');
$one->query(
	'CREATE FOREIGN TABLE far PARTITION OF scores FOR VALUES FROM (5000) TO (9000) SERVER nowhere'
);
fails_with($two, $count, [ '42809', 'foreign' ], 'a foreign partition fails reads');
$one->query('DELETE FROM near WHERE id < 99; DROP FOREIGN TABLE far');
ranks_match($two, 'm', 'until it is dropped');

# PL/pgSQL keeps a simple expression's fn_extra from one statement to the next.
track_scores($node);
follows(
	$one, q{
DO $$
DECLARE
  seen bigint;
BEGIN
  FOR i IN 1..5 LOOP
    INSERT INTO scores VALUES (-i, 900000);
    seen := approx_rank('m', 800000);
    ASSERT seen = i + 1, format('rank %s after %s inserts', seen, i);
  END LOOP;
END $$}, 'a simple expression sees each earlier statement');

$one->query(
	q{
CREATE FUNCTION growth() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  seen bigint[];
BEGIN
  FOR i IN 1..2 LOOP
    seen[i] := approx_rank_count('m');
    PERFORM pg_advisory_xact_lock(1);
  END LOOP;
  RETURN seen[2] - seen[1];
END $$}
);
$two->query('SELECT pg_advisory_lock(1)');
$one->block_on('Lock', 'SELECT growth()');
$two->query('INSERT INTO scores VALUES (0, 0); SELECT pg_advisory_unlock(1)');
is($one->end_query, 1, "and another connection's commit");

# Triggers made by hand harm no metric.
for (
	[ '42P17', 'BEFORE INSERT ON scores FOR EACH ROW', "'m'" ],
	[ '42P17', 'AFTER INSERT OR UPDATE OR DELETE ON scores FOR EACH ROW', '' ],
	[ '42710', 'AFTER INSERT OR UPDATE OR DELETE ON scores FOR EACH ROW', "'m'" ])
{
	my ($state, $event, $arguments) = @{$_};
	fails_with(
		$one,
		"CREATE TRIGGER by_hand $event EXECUTE FUNCTION approx_rank_trigger($arguments)",
		$state,
		"a trigger $event with ($arguments)");
}
follows($two, 'INSERT INTO scores VALUES (-9, 9)', 'after the refused triggers');

stop_clean($node);
done_testing();
