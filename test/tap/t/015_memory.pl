#!/usr/bin/env perl
# Memory is bounded, and comes back.  APPROX_RANK_FULL_SIZE=1 runs the sizes that
# the docs state; they take minutes.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use List::Util qw(max);
use Test::More;

my ($rows, $statements) =
  $ENV{APPROX_RANK_FULL_SIZE} ? (10_000_000, 1_000_000) : (1_000_000, 30_000);

my $node = start_node('main', conf => "log_statement = none\nmax_wal_size = 4GB");
my $own = q{
SELECT coalesce(sum(total_bytes), 0) FROM pg_backend_memory_contexts
WHERE name LIKE 'approx\_rank%'};
my $used = 'SELECT memory_used FROM approx_rank_info';

# Shared memory
track_scores($node);
my $baseline = sql($node, $used);
my $many = qq{
CREATE TABLE levels AS SELECT id % 200 AS board, * FROM (@{[ scores_sql(1, 20_000) ]}) AS s;
SELECT approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'board');
SELECT approx_rank_count('levels', 1)};

for my $end ("SELECT approx_rank_untrack('levels')", 'DROP TABLE levels')
{
	sql($node, $many);
	my $tracked = sql($node, $used);
	cmp_ok($tracked, '>', $baseline + 200_000, 'boards take memory');
	sql($node, "BEGIN; $end; ROLLBACK; SELECT approx_rank_rebuild('levels')");
	wait_until($node, $used, $tracked);
	sql($node, $end);
	wait_until($node, $used, $baseline);
	sql($node, 'DROP TABLE IF EXISTS levels');
}
for my $end ('ROLLBACK', "PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'")
{
	sql($node, "BEGIN; $many; DELETE FROM levels WHERE id < 99; $end");
	wait_until($node, $used, $baseline);
}

sql($node, $many);
sql($node, "BEGIN; DROP TABLE levels; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
wait_until($node, $used, $baseline);

for my $end ('DROP EXTENSION approx_rank CASCADE', 'TRUNCATE levels', '')
{
	sql($node, 'CREATE DATABASE game');
	sql([ $node, 'game' ], "CREATE EXTENSION approx_rank; $many; $end");
	wait_until($node, "SELECT ($used) < $baseline + 20000") if $end;
	sql($node, 'DROP DATABASE game');
	wait_until($node, $used, $baseline);
}
follows($node, 'DELETE FROM scores WHERE id < 9', 'memory came back each time');

# A connection that runs many statements
my $client = session($node);
my $everything = 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts';
$client->query(
	q{
SET synchronous_commit = off;
CREATE PROCEDURE play(statements integer, commits boolean) LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1..statements / 5 LOOP
    IF commits THEN UPDATE scores SET score = (score + i) % 100000 WHERE id = i % 3000;
    ELSE PERFORM approx_rank_count('m'); END IF;
    PERFORM approx_rank('m', i);
    PERFORM approx_rank_detail('m', i::text);
    PERFORM count(*) FROM approx_rank_top('m', 3);
    PERFORM approx_rank_score_at('m', 1 + i % 3000);
    IF commits THEN COMMIT; END IF;
  END LOOP;
END $$}
);
for ([ 'true', 'many transactions' ], [ 'false', 'one transaction' ])
{
	my ($commits, $name) = @{$_};

	$client->query('BEGIN') if $commits eq 'false';
	$client->query("CALL play(5000, $commits)");
	my $warm = $client->query($everything);
	$client->query("CALL play($statements, $commits)");
	my $growth = $client->query($everything) - $warm;
	note "$statements statements in $name: $growth bytes";
	cmp_ok($growth, '<', 200_000, "statements in $name do not grow a connection");
}
$client->query('COMMIT');
ranks_match($client, 'm', 'after those statements');

# A connection that reads many boards
$client->query(
	q{
CREATE TABLE levels AS SELECT i AS board, i AS id, i AS score FROM generate_series(1, 80000) AS i;
SELECT approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'board');
BEGIN;
DO $$ BEGIN FOR i IN 1..80000 LOOP PERFORM approx_rank('levels', 1, i); END LOOP; END $$}
);
my $copies = $client->query("$own; COMMIT");
note "80000 boards: $copies bytes";
cmp_ok($copies, '<', 32 * 1024 * 1024, 'copies of boards are bounded');
cmp_ok(
	$client->query(
		qq{
SELECT ($own AND total > 0)
FROM (SELECT count(approx_rank('levels', 1, -i)) AS total FROM generate_series(1, 500000) AS i) AS s}
	),
	'<',
	64 * 1024 * 1024,
	'absent boards cost a statement little');
cmp_ok($client->query($own), '<', 32 * 1024 * 1024, 'and the memory goes back');
$client->quit;
$client = session($node);

# One transaction that changes every row.  Pending changes peak just before
# they are given up for a rebuild, so the first rows go in small steps.
$client->query(
	qq{
CREATE UNLOGGED TABLE big AS @{[ scores_sql(1, $rows) ]};
CREATE INDEX ON big USING brin (id);
SELECT approx_rank_track('big', 'big', 'id', 'score');
SELECT approx_rank_count('big');
SET enable_seqscan = off;
BEGIN}
);
my ($peak, $done) = (0, 0);
for my $percent (1 .. 12, 50, 100)
{
	my $upto = $rows * $percent / 100;
	$client->query("UPDATE big SET score = score + 1 WHERE id > $done AND id <= $upto");
	$peak = max($peak, $client->query($own));
	$client->query("SELECT approx_rank('big', 5)") if $percent % 4 == 0;
	$peak = max($peak, $client->query($own));
	$done = $upto;
}
note "$rows changed rows: $peak bytes";
cmp_ok($peak, '>', 0, "the extension's memory is seen");
cmp_ok($peak, '<=', 32 * 1024 * 1024, 'a bulk change takes at most 32 MB');
$client->query('COMMIT');
is( $client->query(
		q{
SELECT approx_rank('big', 100) = 1 + count(*) FILTER (WHERE score > 100)
  AND approx_rank_count('big') = count(*) AND (SELECT ok FROM approx_rank_verify('big'))
FROM big}
	),
	't',
	'and is counted');

stop_clean($node);
done_testing();
