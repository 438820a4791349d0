#!/usr/bin/env perl
# 21 connections write, read, rebuild, track and alter, while readers check the
# promises.  Every second round is short of memory, so that boards are evicted.
# A standby is read and compared too, restarted, and at the end promoted.
# scripts/stress sets the variables for a long run with crashes.
# The longest test has the first number so that it overlaps with the others.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Crash qw(crash_process);
use ApproxRank::Deadlocks qw(our_deadlocks);
use ApproxRank::Follow qw(replayed);
use ApproxRank::Load;
use ApproxRank::Servers qw(start_standby);
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

my $seed = $ENV{STRESS_SEED} // 1;
my $wanted_changes = $ENV{STRESS_CHANGES} // 1;
my $wanted_crashes = $ENV{STRESS_CRASHES} // 0;
my $ROUND_SECONDS = 10;
my @MAX_MEMORY = ('256MB', '1200kB');
srand $seed;

my $node = start_node(
	'main',
	allows_streaming => 1,
	conf => q{
wal_keep_size = 1GB
wal_retrieve_retry_interval = 100ms
hot_standby_feedback = on
approx_rank.log_changes = on
log_statement = none
deadlock_timeout = 100ms
autovacuum_naptime = 2s
enable_bitmapscan = off
enable_seqscan = off
approx_rank.publish = on
}
);
sql($node, slurp_file("$ApproxRank::Load::SCRIPTS/schema.sql"));
my $standby = start_standby('standby', $node);

my %total = map { $_ => 0 } qw(builds evictions loads crashes restarts restored prepared);
my %METRICS = (
	global => {
		from => '(SELECT * FROM players WHERE NOT banned) AS p',
		top_size => 20
	},
	regions => {
		from => '(SELECT region AS board, name AS id, score FROM players) AS p',
		boards => 1,
		top_size => 10,
		low_max => 20
	},
	laps => { from => 'laps', top_size => 10, low_max => -1, ascending => 1 },
	swaps => { from => 'swaps', top_size => 20 },
	seasons => { from => 'seasons', top_size => 5 },
	teams => { from => 'members', boards => 1 },
	tallies => { from => 'tallies' },
	leagues => { from => 'leagues', boards => 1 },
	days => { from => 'days', boards => 1, top_size => 5 },
	weeks => { from => 'weeks', boards => 1, top_size => 5 });

# The metrics whose every place is compared: their rows, and their last board.
my %PLACES = (
	global => ['SELECT id, score, 0 AS tie FROM players WHERE NOT banned'],
	event => ['SELECT id, score, reached AS tie FROM players WHERE NOT banned'],
	(map { $_ => ['SELECT id, score, rung AS tie FROM ladder'] } 'ladder', 'exact ladder'),
	'exact leagues' => [ 'SELECT id, score, 0 AS tie FROM leagues', 599 ],
	(map { $_ => [ 'SELECT id, score, 0 AS tie FROM weeks', 5 ] } 'weeks', 'exact weeks'));

sub wrong_places
{
	my ($on, $metric) = @_;
	my ($rows, $last_board) = @{ $PLACES{$metric} };
	my $wrong = sql($on,
		defined $last_board
		? "SELECT sum(wrong_places('$metric', '$rows WHERE board = ' || board, board))
		   FROM generate_series(0, $last_board) AS board"
		: "SELECT wrong_places('$metric', '$rows')");

	return $wrong ? "$metric: $wrong places; " : '';
}

sub all_match
{
	my ($on, $when) = @_;
	return is(
		join('',
			(map { mismatches($on, $_, %{ $METRICS{$_} }) =~ s/(.+)/$_: $1; /r } sort keys %METRICS),
			(map { wrong_places($on, $_) } sort keys %PLACES)),
		'',
		"every metric matches rank() $when");
}

# The primary must be at rest.
sub standby_matches
{
	my ($when) = @_;

	replayed($node, $standby);
	wait_until($standby, 'SELECT bool_and(follows_log) FROM approx_rank_status');
	return all_match($standby, "on the standby $when");
}

# Recovery may cancel a statement, or end its connection, for a lock that DDL has taken.
sub errors_on_standby
{
	my ($reading) = @_;
	return grep { /ERROR:/ && !/conflict with recovery|deadlock detected/ } $reading->finish;
}

# Holds the writers back for a moment, before a crash can repair anything.
sub compare_under_load
{
	my $pause = session($node);

	$pause->query(
		q{SET deadlock_timeout = '1h'; BEGIN;
		LOCK players, laps, swaps, seasons, members, ladder, leagues, days, weeks, tallies
		IN SHARE MODE}
	);
	all_match($pause, 'under load');
	standby_matches('under load');
	$pause->query('COMMIT');
	return $pause->quit;
}

# Call this before the server stops, which resets its counters.
sub add_counters
{
	$total{builds} += sql($node, 'SELECT sum(builds) FROM approx_rank_metrics');
	$total{$_} += sql($node, "SELECT $_ FROM approx_rank_info") for qw(evictions loads);
	return;
}

sub crash
{
	my $victim = ('client backend', 'approx_rank launcher', 'server')[ rand 3 ];

	if ($victim eq 'server')
	{
		$node->stop('immediate');
		return $victim;
	}
	crash_process(
		$node,
		sql($node, qq{
SELECT pid FROM pg_stat_activity
WHERE backend_type = '$victim' AND pid <> pg_backend_pid()
ORDER BY backend_xid IS NULL LIMIT 1}
		));
	return $victim;
}

# Also leaves 'requested' as each metric's last reason, for read/staged.
sub rebuild_all
{
	return sql($node, 'SELECT approx_rank_rebuild(metric) FROM approx_rank_metrics');
}

sub end_prepared_transactions
{
	my @gids = split /\n/, sql($node, 'SELECT gid FROM pg_prepared_xacts');

	sql($node, (/kept/ ? 'COMMIT' : 'ROLLBACK') . " PREPARED '$_'") for @gids;
	all_match($node, 'after ending prepared transactions') if @gids;
	rebuild_all();
	return scalar @gids;
}

my $round = 0;

sub start_round
{
	my ($seconds) = @_;
	my $short_of_memory = $round++ % 2;
	my @round = ($seconds, $seed + $round, $short_of_memory);

	set_setting($_, 'approx_rank.max_memory', $MAX_MEMORY[$short_of_memory]) for $node, $standby;
	rebuild_all();
	replayed($node, $standby);
	wait_until($standby, 'SELECT bool_and(follows_log) FROM approx_rank_status');
	sql($standby, 'SELECT count(*) FROM approx_rank_boards');
	return (ApproxRank::Load->start($node, @round), ApproxRank::Load->start_reading($standby, @round));
}

# A round that ends under load, with one of the 'crashes' or the clean 'restarts'.
sub interrupted_round
{
	my ($ending) = @_;
	my ($load, $reading) = start_round(3600);
	my $stopped = 'server';

	sleep $ROUND_SECONDS * (0.5 + rand);
	compare_under_load();
	sleep 0.2 + rand 0.5;
	$standby->stop($ending eq 'crashes' ? 'immediate' : 'fast');
	is(join("\n", errors_on_standby($reading)), '', "round $round: no error on the standby");
	$standby->start;
	add_counters();
	$ending eq 'crashes' ? $stopped = crash() : $node->stop('fast');
	is(join("\n", grep { /ERROR:/ } $load->finish), '', "round $round: no error");
	$node->start if $stopped eq 'server';
	$total{restored} +=
	  sql($node, 'SELECT count(*) FROM approx_rank_metrics WHERE builds = 0 AND entries > 0');
	all_match($node, "after round $round ($ending, $stopped)");
	$total{prepared} += end_prepared_transactions();
	standby_matches("after round $round");
	$total{$ending}++;
	return;
}

sub changes { return sql($node, 'SELECT sum(score) FROM tallies'); }
sub all_is_well { return Test::More->builder->is_passing && !faults($node) && !faults($standby); }

interrupted_round('restarts');
while (all_is_well()
	&& ($total{crashes} < $wanted_crashes || $total{crashes} && changes() < $wanted_changes))
{
	interrupted_round($round % 3 ? 'crashes' : 'restarts');
	diag changes() . " changes, $total{crashes} crashes, $total{restarts} clean restarts";
}

do
{
	my ($load, $reading) = start_round($ROUND_SECONDS);
	is(join("\n", $load->finish, errors_on_standby($reading)), '', "round $round: no error");
	all_match($node, 'at the end');
	standby_matches('at the end');
} while (changes() < $wanted_changes && all_is_well());

# The standby is promoted in the middle of its primary's transactions, and of its own reads.
$round += $round % 2;
my ($load, $reading) = start_round(3);
sleep 1.5;
$standby->promote;
is(join("\n", $load->finish, errors_on_standby($reading)), '', 'no error during promotion');
all_match($standby, 'after promotion');
sql($standby, "COMMIT PREPARED '$_'") for grep { /kept/ } split /\n/, sql($standby, 'SELECT gid FROM pg_prepared_xacts');
all_match($standby, 'after committing what its primary prepared');
stop_clean($standby);

my $changes = changes();
cmp_ok($changes, '>=', $wanted_changes, 'rows were changed');
rebuild_all();
add_counters();
stop_clean($node);

my $log = slurp_file($node->logfile);
is(join("\n", our_deadlocks($log . slurp_file($standby->logfile))),
	'', 'no deadlock had one of our locks or processes in it');

my %reached;
$reached{$_}++ for $log =~ /LOG:  reached: (.*)/g;
cmp_ok($total{$_}, '>', 0, "there were $_") for qw(evictions loads);
ok($reached{$_}, "there were $_")
  for 'partitions created', 'windows on an exact board', 'windows below the list',
  'boards compared within a statement';
ok((grep { /partitions (?:dropped|detached)/ } keys %reached), 'partitions went');

like(slurp_file($standby->logfile), qr/reached: boards compared within/, 'the standby was read');

# On a busy machine, a connection can outlast the launcher's wait at shutdown.
ok($total{restored} || $log =~ /A transaction ended after they were written/,
	'boards came back from a clean restart');

diag sprintf 'seed %d: %d committed changes, %d builds, %d evictions, %d loads, %d crashes, '
  . '%d clean restarts, %d metrics restored, %d prepared transactions ended after a stop, '
  . '%d deadlocks, %d mismatches, %d faults',
  $seed, $changes, @total{qw(builds evictions loads crashes restarts restored prepared)},
  map { scalar @{$_} } [ $log =~ /ERROR:  deadlock/g ],
  [ $log =~ /ERROR:  mismatch/g ], [ faults($node) ];
diag join ', ', map { "$reached{$_} $_" } sort keys %reached;

done_testing();
