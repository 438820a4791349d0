#!/usr/bin/env perl
# Schema changes, each rolled back and then committed.  Three connections
# compare: the one that changes, one with warm caches, and a new one.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main');
my ($admin, $reader) = (session($node), session($node));
$admin->query('CREATE SCHEMA other');

my $serial = 100_000;

# Compares, writes and compares again.  $table is where metric "m" now is.
sub check
{
	my ($on, $name, $table) = @_;

	if (!$table)
	{
		return fails_with($on, "SELECT approx_rank_count('m')", '(?:42704|42883)', $name);
	}
	my @from = (from => "$table AS s (id, score)");
	my $before = mismatches($on, 'm', @from);
	$serial++;
	sql($on, "INSERT INTO $table VALUES ($serial, $serial)");
	return is($before . mismatches($on, 'm', @from), '', $name);
}

sub try_change
{
	my ($name, $change, $table) = @_;

	ranks_match($reader, 'm', "before $name");
	$admin->query("BEGIN; $change");
	check($admin, "$name, uncommitted", $table);
	$admin->query('ROLLBACK');
	check($admin, "$name, rolled back", 'scores');
	check($reader, "$name, rolled back elsewhere", 'scores');

	$admin->query("BEGIN; SAVEPOINT s; $change");
	$admin->query("SELECT approx_rank_count('m')") if $table;
	$admin->query('ROLLBACK TO s');
	check($admin, "$name, rolled back to a savepoint", 'scores');
	$admin->query("$change; COMMIT");
	check($reader, "$name, committed elsewhere", $table);
	check($admin, "$name, committed", $table);
	return;
}

my $fill = 'INSERT INTO scores ' . scores_sql(7001, 8500);
my $track = "SELECT approx_rank_track('m', 'scores', 'id', 'score')";
my $untrack = "SELECT approx_rank_untrack('m')";
my $create = 'CREATE TABLE scores (id integer, score integer)';

for (
	[ 'TRUNCATE', 'TRUNCATE scores' ],
	[ 'TRUNCATE and fill', "DELETE FROM scores WHERE id < 9; TRUNCATE scores; $fill" ],
	[ 'CLUSTER', 'CLUSTER scores USING scores_pkey' ],
	[ 'SET UNLOGGED', 'ALTER TABLE scores SET UNLOGGED' ],
	[ 'a rewrite', 'ALTER TABLE scores ALTER spare TYPE bigint' ],
	[ 'DROP COLUMN', 'ALTER TABLE scores DROP spare' ],
	[ 'ADD COLUMN', 'ALTER TABLE scores ADD extra integer DEFAULT 3' ],
	[ 'a column rename', 'ALTER TABLE scores RENAME score TO points' ],
	[ 'a table rename', 'ALTER TABLE scores RENAME TO points', 'points' ],
	[ 'SET SCHEMA', 'ALTER TABLE scores SET SCHEMA other', 'other.scores' ],
	[
		'disabled triggers', q{
ALTER TABLE scores DISABLE TRIGGER USER;
UPDATE scores SET score = score + 50000 WHERE id % 7 = 0;
ALTER TABLE scores ENABLE TRIGGER USER}
	],
	[
		'COPY FREEZE',
		"TRUNCATE scores; COPY scores (id, score) FROM PROGRAM 'echo 1,5' (FORMAT csv, FREEZE)"
	],
	[
		'a trigger replaced for a while', q{
CREATE OR REPLACE TRIGGER approx_rank_m_rows BEFORE UPDATE ON scores
  FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
DELETE FROM scores WHERE id % 7 = 0;
CREATE OR REPLACE TRIGGER approx_rank_m_rows AFTER INSERT OR UPDATE OR DELETE ON scores
  FOR EACH ROW EXECUTE FUNCTION approx_rank_trigger('m')}
	],
	[
		'becoming a partition', q{
CREATE TABLE old (LIKE scores) PARTITION BY RANGE (id);
ALTER TABLE old ATTACH PARTITION scores DEFAULT;
DELETE FROM old WHERE id % 7 = 0}
	],
	[
		'a new score type',
		"$untrack; ALTER TABLE scores ALTER score TYPE bigint USING score * 3; $track"
	],
	[ 'a name used again', "DROP TABLE scores; $create; $track; $fill" ],
	[
		'a name moved to another table',
		"$untrack; ALTER TABLE scores RENAME TO old; $create; $fill; $track"
	],
	[ 'untracking', $untrack, '' ],
	[ 'DROP TABLE', 'DROP TABLE scores', '' ],
	[ 'DROP EXTENSION', 'DROP EXTENSION approx_rank CASCADE', '' ])
{
	my ($name, $change, $table) = @{$_};

	$admin->query('DROP TABLE IF EXISTS points, other.scores, old');
	track_scores($admin);
	try_change($name, $change, $table // 'scores');
}
$admin->query("DELETE FROM scores WHERE id < 99; CREATE EXTENSION approx_rank; $track");
check($reader, 'the extension created again', 'scores');

$admin->query('VACUUM FULL scores');
check($reader, 'VACUUM FULL', 'scores');

$admin->query('ALTER TABLE scores DISABLE TRIGGER USER');
$admin->query('DELETE FROM scores WHERE id % 5 = 0');
fails_with(
	$reader,
	"SELECT approx_rank_count('m')",
	[ '55000', 'disabled' ],
	'a disabled trigger fails reads');
$admin->query('ALTER TABLE scores ENABLE TRIGGER USER');
check($reader, 'until it is enabled', 'scores');

# The partition's columns are in another order, behind a dropped one.
my $partitioned = qq{
DROP TABLE IF EXISTS scores, part1, part2, loose;
$create PARTITION BY RANGE (id);
CREATE TABLE part1 PARTITION OF scores FOR VALUES FROM (1) TO (1500);
CREATE TABLE part2 PARTITION OF scores FOR VALUES FROM (1500) TO (3001);
CREATE TABLE rest PARTITION OF scores FOR VALUES FROM (100000) TO (MAXVALUE);
CREATE TABLE loose (gone text, score integer, id integer);
ALTER TABLE loose DROP gone;
INSERT INTO loose (id, score) @{[ scores_sql(4001, 5000) ]};
INSERT INTO scores @{[ scores_sql(1, 3000) ]};
$track};
my $attach = 'ALTER TABLE scores ATTACH PARTITION loose FOR VALUES FROM (4001) TO (5001)';
my $detach = 'ALTER TABLE scores DETACH PARTITION part1';

for (
	[ 'ATTACH', "$attach; UPDATE loose SET score = score + 1 WHERE id < 4100" ],
	[ 'DETACH', "$detach; DELETE FROM part1 WHERE id < 99" ],
	[
		'DETACH and ATTACH', qq{
$detach; DELETE FROM part1 WHERE id < 99;
ALTER TABLE scores ATTACH PARTITION part1 FOR VALUES FROM (1) TO (1500)}
	],
	[ 'dropping a partition', 'DROP TABLE part1' ],
	[ 'truncating a partition', 'TRUNCATE part2' ],
	[
		"disabling a partition's triggers", q{
ALTER TABLE part1 DISABLE TRIGGER USER; DELETE FROM part1 WHERE id < 99;
ALTER TABLE part1 ENABLE TRIGGER USER}
	])
{
	$admin->query($partitioned);
	try_change(@{$_}, 'scores');
}

# The partition is gone for new readers while DETACH waits for older transactions.
my ($writer, $bystander) = (session($node), session($node));
$writer->query('BEGIN; UPDATE scores SET score = 999999 WHERE id = 101');
$bystander->query('BEGIN; SELECT count(*) FROM scores');
$admin->block_on('Lock', "$detach CONCURRENTLY");
check($reader, 'DETACH CONCURRENTLY, waiting', 'scores');
$writer->query('COMMIT');
check($reader, 'an older write to the partition commits', 'scores');
$bystander->query('COMMIT');
$admin->end_query;
check($reader, 'DETACH CONCURRENTLY', 'scores');

# Commits an older transaction's write while DETACH waits, and counts a board before and after.
sub counts_during_detach
{
	my ($write, $board, $read_before) = @_;
	my $count = "SELECT approx_rank_count('events', $board)";
	my @counts;

	$admin->query('ALTER TABLE events ATTACH PARTITION early FOR VALUES FROM (1) TO (10)');
	$admin->query("SELECT approx_rank_rebuild('events')");
	$writer->query("BEGIN; $write");
	$bystander->query('BEGIN; SELECT count(*) FROM events');
	$admin->block_on('Lock', 'ALTER TABLE events DETACH PARTITION early CONCURRENTLY');
	push @counts, $reader->query($count) if $read_before;
	$writer->query('COMMIT');
	push @counts, $reader->query($count);
	$bystander->query('COMMIT');
	$admin->end_query;
	return "@counts";
}

$admin->query(
	q{
CREATE TABLE events (id integer, score integer, event integer) PARTITION BY RANGE (event);
CREATE TABLE early (LIKE events);
SELECT approx_rank_track('events', 'events', 'id', 'score', board_column => 'event')});
is(counts_during_detach('INSERT INTO events VALUES (1, 1, 1)', 1, 0),
	'0', 'an older write starts no board in a partition that is being detached');
is(counts_during_detach("INSERT INTO events VALUES ($_, 1, 1)", 1, 1),
	'0 0', "nor does it add to one, when the partition is detached again ($_)")
  for 2, 3;

SKIP:
{
	skip 'SET EXPRESSION came with PostgreSQL 17', 1
	  if $admin->query('SHOW server_version_num') < 170_000;
	my $best = "SELECT approx_rank_score_at('doubled', 1)";

	$admin->query(
		q{
CREATE TABLE doubled (id integer, score integer GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO doubled VALUES (1), (2);
SELECT approx_rank_track('doubled', 'doubled', 'id', 'score')});
	my @best = $reader->query($best);
	$admin->query('BEGIN; ALTER TABLE doubled ALTER score SET EXPRESSION AS (id * 3)');
	push @best, $admin->query($best);
	$admin->query('COMMIT');
	push @best, $reader->query($best);
	is("@best", '4 6 6', 'SET EXPRESSION');
}

stop_clean($node);
done_testing();
