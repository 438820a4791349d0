#!/usr/bin/env perl
# What goes on beside a build: stale reads, DDL, large updates and prepared transactions.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Cost qw(:all);
use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my $s = session($node);
my $other = session($node);
my $count = "SELECT approx_rank_count('m')";
my $invalidate = 'BEGIN; ALTER TABLE scores DISABLE TRIGGER USER;
	ALTER TABLE scores ENABLE TRIGGER USER; COMMIT';

define_rows_read($s);

# A refit is the worker's alone, so its rows show in the cumulative statistics.
sql($s, qq{
CREATE TABLE weeks (board integer, id integer, score integer) PARTITION BY LIST (board);
CREATE TABLE week_1 PARTITION OF weeks FOR VALUES IN (1);
CREATE TABLE week_2 PARTITION OF weeks FOR VALUES IN (2);
CREATE TABLE leagues (LIKE weeks);
CREATE INDEX by_league ON leagues (board);
INSERT INTO weeks SELECT 1 + id % 2, id, score * 10000 FROM (@{[ scores_sql(1, 6000) ]}) AS s;
INSERT INTO leagues SELECT * FROM weeks UNION ALL SELECT 3 + id % 50, id, 0 FROM generate_series(1, 30000) AS id;
ANALYZE leagues});

# Gives the rows read of some tables and indexes, once all others have reported theirs.
sub rows_reported
{
	my (@names) = @_;

	wait_until($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'approx_rank builder'");
	return split /\|/,
	  sql($node, 'SELECT ' . join ', ', map { "pg_stat_get_tuples_returned('$_'::regclass)" } @names);
}

$s->quit;
for my $case ([qw(weeks week_2 week_1)], [qw(leagues by_league leagues)])
{
	my ($table, $own, $others) = @{$case};

	sql($node, "SELECT approx_rank_track('$table', '$table', 'id', 'score', board_column => 'board')");
	wait_ready($node, $table);
	wait_until($node, "SELECT sum(pg_stat_get_tuples_returned(r)) > 0 FROM unnest('{$own,$others}'::regclass[]) r");
	my @before = rows_reported($own, $others);
	sql($node, "INSERT INTO $table SELECT 2, -i, 100000000 + i FROM generate_series(1, 5000) AS i");
	wait_until($node, "SELECT last_build_reason FROM approx_rank_metrics WHERE metric = '$table'", 'refit');

	# On PostgreSQL 14 the statistics arrive some time after the worker has gone.
	wait_until($node, "SELECT pg_stat_get_tuples_returned('$own'::regclass) > $before[0]");
	my @after = rows_reported($own, $others);
	is($after[0] - $before[0], 8000, "a refit in $table reads its board from $own");
	is($after[1] - $before[1], 0, 'and no other rows');
	ranks_match($node, $table, 'and is right', from => $table, boards => 1);
}
$s = session($node);

# The new rows come after the one at which a build is held.
my $bulk_insert = 'INSERT INTO scores ' . scores_sql(3001, 43000);

track_holdable_scores($s);
wait_ready($s, 'm');
my $holder = hold_builds($node);
my $change_began = sql($s, "WITH bulk AS ($bulk_insert) SELECT statement_timestamp()");
held_builder($node);
sql($s, 'SET approx_rank.stale_reads = on');
my $detail = "SELECT entries, as_of = '$change_began' FROM approx_rank_detail('m', 1)";
is(sql($s, $detail), '3001|t', 'stale_reads serves the last state, as of the bulk change');
$other->block_on('Lock', $count);
$holder->quit;
is($other->end_query, 43001, 'while a reader without it waits for the new state');
is(sql($s, $detail), '43001|f', 'which then serves both');

$holder = hold_builds($node);
sql($s, $invalidate);
held_builder($node);
$s->block_on('Lock', $count);
$holder->quit;
is($s->end_query, 43001, 'stale_reads does not serve a board that DDL has discarded');
sql($s, 'RESET approx_rank.stale_reads');

my $builds = builds($s, 'm');
$holder = hold_builds($node);
sql($s, $invalidate);
my $worker = held_builder($node);
$other->block_on('Lock', 'BEGIN; LOCK scores');
$holder->quit;
$other->end_query;
wait_until($s, "SELECT count(*) FROM pg_stat_activity WHERE pid = $worker", 0);
is(sql($s, "SELECT builds, last_error FROM approx_rank_metrics WHERE metric = 'm'"),
	"$builds|", 'a background build gives way to DDL, without an error');
sql($other, 'COMMIT');
wait_ready($s, 'm');
follows($s, 'SELECT', 'and is done afterwards');

# From here on only readers build.
sql($s, 'CREATE DATABASE elsewhere');
sql([ $node, 'elsewhere' ], 'CREATE EXTENSION approx_rank');
track_scores([ $node, 'elsewhere' ]);
sql([ $node, 'elsewhere' ], "BEGIN; INSERT INTO scores VALUES (0, 1); PREPARE TRANSACTION 'p'");
$_->quit for $s, $other;
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->stop('immediate');
$node->start;
($s, $other) = (session($node), session($node));

$holder = hold_builds($node);
$other->block_on('Lock', "SELECT rows_read(\$\$$count\$\$)");
sql($s, 'UPDATE scores SET score = score + 1 WHERE ctid = ANY (ARRAY(
	SELECT ctid FROM scores WHERE score > 1000 LIMIT 12000))') for 1 .. 4;
$holder->quit;
is($other->end_query, 'scores:43001', 'updates of 12,000 rows do not make a first build start again');
follows($s, 'SELECT', 'and it has their changes');

is(sql([ $node, 'elsewhere' ], $count), 3000, 'a transaction is still prepared in another database');
follows($s, sub { sql([ $node, 'elsewhere' ], "COMMIT PREPARED 'p'") }, 'its commit costs this one nothing');
is(sql([ $node, 'elsewhere' ], $count), 3001, 'and counts in its own');

my $rebuild = "SELECT approx_rank_rebuild('m')";
$builds = builds($s, 'm');
sql($s, $rebuild);
is(builds($s, 'm'), ++$builds, 'approx_rank_rebuild builds a board that is fine');

# Overtakes so many tries of a rebuild.  The next holder queues behind each try.
sub overtaken_rebuild
{
	my ($tries) = @_;
	my $hold = hold_builds($node);
	my $index = sql($s, "SELECT indexrelid::regclass FROM pg_index, pg_class AS c
		WHERE c.oid = 'scores'::regclass AND indrelid = reltoastrelid");

	$other->begin_query($rebuild);
	for my $try (1 .. $tries)
	{
		my $next = session($node);

		wait_until($s, 'SELECT ' . $hold->pid . ' = ANY (pg_blocking_pids(' . $other->pid . '))');
		sql($s, $invalidate);
		$next->block_on('Lock', "BEGIN; REINDEX INDEX $index");
		$hold->quit;
		$next->end_query;
		$hold = $next;
	}
	$hold->quit;
	return ($other->answer)[1];
}

is(overtaken_rebuild(1), '', 'a rebuild that is overtaken tries again');
is(builds($s, 'm'), ++$builds, 'and builds');
like(overtaken_rebuild(3), qr/ERROR:  40001/, 'one that is always overtaken says so');
is(builds($s, 'm'), $builds, 'as it has built nothing');

$s->begin_query("BEGIN; TRUNCATE scores; $rebuild; COMMIT");
like(($s->answer)[1], qr/NOTICE:.*will be rebuilt when/, 'so does one that must wait for its commit');

$_->quit for $s, $other;
stop_clean($node);
done_testing();
