#!/usr/bin/env perl
# Promise 6 beside DDL and private boards: a statement's places are never of two states.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
my ($reader, $admin) = (session($node), session($node));
my $settle = 'SELECT FROM approx_rank_metrics';
define_gate($node);

# Ids 1 to 3000 on board 1, with the highest first, in two partitions.  Board 2 has its own.
sub create_scores
{
	return sql($node, q{
SET client_min_messages = warning;
DROP TABLE IF EXISTS scores, low, high, extra;
CREATE TABLE scores (board integer, id integer, score integer) PARTITION BY LIST (board);
CREATE TABLE first PARTITION OF scores FOR VALUES IN (1) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF first FOR VALUES FROM (1) TO (2001);
CREATE TABLE high PARTITION OF first FOR VALUES FROM (2001) TO (3001);
CREATE TABLE second PARTITION OF scores FOR VALUES IN (2);
CREATE TABLE extra AS SELECT 1 AS board, id, id AS score FROM generate_series(3001, 3100) AS id;
INSERT INTO scores SELECT 1, id, id FROM generate_series(1, 3000) AS id;
INSERT INTO scores VALUES (2, 1, 1);
CREATE INDEX ON scores (id);
SELECT approx_rank_track(metric, 'scores', 'id', 'score', board_column => 'board',
  top_size => 20, exact => metric = 'exact') FROM unnest('{m,exact}'::text[]) AS metric;
SELECT approx_rank_rebuild(metric) FROM approx_rank_metrics});
}

sub leader { return "(SELECT id FROM approx_rank_page('$_[0]', 1, 1, 1))"; }

sub places
{
	my ($metric) = @_;
	return "concat_ws(' ', approx_rank_place('$metric', 3000, 1), approx_rank_place('$metric', 1, 1), "
	  . "(SELECT count(*) FROM approx_rank_page('$metric', 9999, 1, 1)), approx_rank_count('$metric', 1))";
}

my $fall = 'UPDATE scores SET score = 0 WHERE id = 3000';
my $as_at_start = '3000|1 3000 3000 3000';

for my $metric (qw(m exact))
{
	create_scores();
	$reader->query('BEGIN; TRUNCATE second');
	is(read_around($reader, leader($metric), "UPDATE high SET score = 0 WHERE id = 3000; $settle", places($metric)),
		$as_at_start, "$metric: a private board agrees with its table");
	$reader->query('ROLLBACK');

	create_scores();
	is( read_around($reader, leader($metric),
			"ALTER TABLE first ATTACH PARTITION extra FOR VALUES FROM (3001) TO (4001); $fall; $settle",
			places($metric)),
		$as_at_start,
		"$metric: a partition that is attached meanwhile does not count");

	create_scores();
	is( read_around(
			$reader,
			leader($metric) . " || left(approx_rank_place('$metric', 1, 1)::text, 0)",
			sub {
				$admin->block_on('Lock', 'ALTER TABLE first DETACH PARTITION high CONCURRENTLY');
				is(sql($node, "SELECT approx_rank_count('$metric', 1)"), 2000, 'others see it gone');
			},
			places($metric)),
		$as_at_start,
		"$metric: one that is being detached still does");
	$admin->end_query;

	create_scores();
	$reader->query('BEGIN; INSERT INTO scores VALUES (1, 2500, 9000), (1, 1500, 8000)');
	$admin->block_on('Lock', 'ALTER TABLE first DETACH PARTITION high CONCURRENTLY');
	is($reader->query("SELECT @{[ leader($metric) ]}, differences('$metric', 'scores', 1)"),
		'1500|', "$metric: a transaction's own rows leave with their partition");
	$reader->query('UPDATE scores SET score = 8500 WHERE id = 7; INSERT INTO high VALUES (1, 2600, 9500)');
	is($reader->query("SELECT @{[ leader($metric) ]}, differences('$metric', 'scores', 1)"),
		'7|', "$metric: and of its later rows only the others count");
	$reader->query('COMMIT');
	$admin->end_query;
}

# Each ATTACH is visible a moment before its invalidation arrives.  The reader asks for a
# place again and again until the last has ended, so that it meets such moments.
create_scores();
sql($node, q{
CREATE FUNCTION last_place() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  place bigint;
BEGIN
  LOOP
    place := approx_rank_place('m', 1, 1);
    EXIT WHEN place <> 3000 OR pg_try_advisory_xact_lock_shared(2);
  END LOOP;
  RETURN place;
END $$});
$admin->query('SELECT pg_advisory_lock(2)');
$reader->begin_query('SELECT last_place()');
wait_until($node, qq{SELECT count(*) FROM pg_locks WHERE relation = 'low'::regclass AND pid = @{[ $reader->pid ]}}, 1);
$admin->query(qq{
CREATE TABLE late_$_ AS SELECT 1 AS board, $_ AS id, $_ AS score;
ALTER TABLE first ATTACH PARTITION late_$_ FOR VALUES FROM ($_) TO ($_ + 1)}) for 4001 .. 4100;
$admin->query('SELECT pg_advisory_unlock(2)');
is($reader->end_query, 3000, 'a statement keeps its state while many partitions are attached');

# A default board needs its table, so its first place locks that.
create_scores();
is( read_around($reader, leader('m'),
		sub { sql($node, $fall); $admin->block_on('Lock', 'VACUUM FULL low'); },
		places('m')),
	$as_at_start,
	'a rewrite waits for a statement that has given a place');
$admin->end_query;

# That lock does not keep out a change of the triggers, as around a bulk load.  The
# reader hears of it when it first reads another metric.
for my $table (qw(scores high))
{
	create_scores();
	is( read_around($reader, leader('m'),
			"BEGIN; ALTER TABLE $table DISABLE TRIGGER USER; $fall; ALTER TABLE $table ENABLE TRIGGER USER; COMMIT",
			"left(approx_rank_count('exact', 2)::text, 0) || " . places('m')),
		$as_at_start,
		"a write while the triggers of $table are off does not count");
}

for my $ddl ('VACUUM FULL high', 'TRUNCATE low', 'ALTER TABLE scores ALTER score TYPE bigint')
{
	create_scores();
	is(read_around($reader, leader('exact'), "$fall; $ddl", places('exact')),
		$as_at_start, "an exact board does without its table after $ddl");
}

# Reads that wait behind a change of type start again with the new definition.
my %reads = (
	"approx_rank_place('m', 20, 1)" => 2981,
	"approx_rank_of('m', 2990, 1)" => 11,
	"approx_rank_of('exact', 20, 1)" => 2981,
	"min(id) FROM approx_rank_page('m', 1, 2000, 1)" => 1001,
	"min(id) FROM approx_rank_around('m', 20, 1, 1)" => 19,
	"approx_rank('unbuilt', 2990)" => 11);
my $type = 'integer';
create_scores();
for my $read (sort keys %reads)
{
	$type = $type eq 'integer' ? 'numeric(12, 2)' : 'integer';
	sql($node, q{
	SELECT approx_rank_untrack('unbuilt', true), approx_rank_track('unbuilt', 'scores', 'id', 'score');
	SELECT approx_rank_count('m', 1), approx_rank_count('exact', 1)});
	$admin->query("BEGIN; ALTER TABLE scores ALTER score TYPE $type");
	$reader->block_on('Lock', "SELECT $read");
	$admin->query('COMMIT');
	is($reader->end_query, $reads{$read}, "$read survives a wait for ALTER COLUMN TYPE");
}

$_->quit for $reader, $admin;
stop_clean($node);
done_testing();
