#!/usr/bin/env perl
# 20 connections write, read, rebuild, track and alter, while readers check the
# promises.  scripts/stress sets the variables for a long run with crashes.
# The longest test has the first number so that it overlaps with the others.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Crash qw(crash_process);
use ApproxRank::Load;
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

my $seed = $ENV{STRESS_SEED} // 1;
my $wanted_changes = $ENV{STRESS_CHANGES} // 1;
my $wanted_crashes = $ENV{STRESS_CRASHES} // 0;
my $ROUND_SECONDS = 20;
srand $seed;

my $node = start_node(
	'main', conf => q{
log_statement = none
deadlock_timeout = 100ms
autovacuum_naptime = 2s
enable_bitmapscan = off
enable_seqscan = off
approx_rank.publish = on
}
);
sql($node, slurp_file("$ApproxRank::Load::SCRIPTS/schema.sql"));

my $builds = 0;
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
	tallies => { from => 'tallies' });

sub all_match
{
	my ($on, $when) = @_;
	return is(
		join('',
			map { mismatches($on, $_, %{ $METRICS{$_} }) =~ s/(.+)/$_: $1; /r }
			sort keys %METRICS),
		'',
		"every metric matches rank() $when");
}

# Holds the writers back for a moment, before a crash can repair anything.
sub compare_under_load
{
	my $pause = session($node);

	$pause->query(
		q{SET deadlock_timeout = '1h'; BEGIN;
		LOCK players, laps, swaps, seasons, members, tallies IN SHARE MODE}
	);
	all_match($pause, 'under load');
	$pause->query('COMMIT');
	return $pause->quit;
}

sub count_builds
{
	return $builds += sql($node, 'SELECT sum(builds) FROM approx_rank_metrics');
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
	all_match($node, 'after ending prepared transactions');
	rebuild_all();
	return scalar @gids;
}

# Gives the number of prepared transactions that outlived the crash.
sub round_with_crash
{
	my ($round) = @_;
	my $load = ApproxRank::Load->start($node, 3600, $seed + $round);

	sleep 1 + rand $ROUND_SECONDS;
	compare_under_load();
	sleep 0.2 + rand 0.5;
	count_builds();
	my $victim = crash();
	is(join("\n", grep { /ERROR:/ } $load->finish), '', "round $round: no error");
	$node->start if $victim eq 'server';
	all_match($node, "after crashing the $victim");
	return end_prepared_transactions();
}

my ($round, $changes, $crashes, $survivors) = (0, 0, 0, 0);
while ($crashes < $wanted_crashes || $crashes && $changes < $wanted_changes)
{
	$survivors += round_with_crash(++$round);
	$crashes++;
	$changes = sql($node, 'SELECT sum(score) FROM tallies');
	diag "$changes changes, $crashes crashes";
	last if !Test::More->builder->is_passing || faults($node);
}

do
{
	my $load = ApproxRank::Load->start($node, $ROUND_SECONDS, $seed + ++$round);
	is(join("\n", $load->finish), '', "round $round: no error");
	all_match($node, 'at the end');
	$changes = sql($node, 'SELECT sum(score) FROM tallies');
} while ($changes < $wanted_changes && Test::More->builder->is_passing);

cmp_ok($changes, '>=', $wanted_changes, 'rows were changed');
rebuild_all();
count_builds();
stop_clean($node);

my $log = slurp_file($node->logfile);
diag sprintf 'seed %d: %d committed changes, %d builds, %d crashes, %d prepared '
  . 'transactions ended after a crash, %d deadlocks, %d mismatches, %d faults',
  $seed, $changes, $builds, $crashes, $survivors,
  map { scalar @{$_} } [ $log =~ /ERROR:  deadlock/g ],
  [ $log =~ /ERROR:  mismatch/g ], [ faults($node) ];

done_testing();
