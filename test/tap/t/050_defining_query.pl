#!/usr/bin/env perl
# The defining query is the oracle: random definitions, random changes, and every read.
# APPROX_RANK_SEED is the first metric's seed, and APPROX_RANK_METRICS how many there are.  Metric
# m17 depends only on the seed 17, and the server's log has its statements.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Draw qw(:all);
use ApproxRank::Oracle qw(:all);
use ApproxRank::RandomMetric;
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $FIRST_SEED = $ENV{APPROX_RANK_SEED} // 1;
my $METRICS = $ENV{APPROX_RANK_METRICS} // 22;

my $node = start_node('main', conf => "autovacuum = off\nclient_min_messages = error\nmax_locks_per_transaction = 256");
my ($writer, $other) = map { session($node) } 1 .. 2;
my @metrics;

# What differed, by the kind of check; and how often each case came up.
my (%wrong, %seen);

sub record
{
	my ($metric, $kind, $difference) = @_;

	$wrong{$kind} .= $difference eq '' ? '' : "$metric->{name}: $difference\n";
	return;
}

sub compare
{
	my ($on, $metric, $when) = @_;
	return record($metric, "reads $when", sql($on, wrong_reads($metric)));
}

sub change
{
	my ($on, $metric) = @_;
	return sql($on, join '; ', map { $metric->change } 0 .. rand 3);
}

sub committed_changes
{
	my ($metric) = @_;
	my $builds = builds($writer, $metric->{name});

	change($writer, $metric) for 1 .. 2;
	compare(one_of($writer, $other), $metric, 'after commits');
	$seen{'changes followed without a build'}++ if builds($writer, $metric->{name}) == $builds;
	return;
}

sub own_changes
{
	my ($metric) = @_;

	sql($writer, 'BEGIN');
	change($writer, $metric);
	compare($writer, $metric, 'after own changes');
	sql($writer, 'SAVEPOINT s');
	change($writer, $metric);
	compare(one_of($writer, $other), $metric, 'during a transaction');
	sql($writer, one_of('ROLLBACK TO s', 'ROLLBACK TO s', 'RELEASE s'));
	change($writer, $metric);
	compare($writer, $metric, 'after a savepoint');
	sql($writer, one_of('COMMIT', 'COMMIT', 'ROLLBACK'));
	return;
}

# A cursor's snapshot is older than a commit that the boards have, so its reads must undo that.
sub late_commit
{
	my ($metric) = @_;

	sql($other, 'BEGIN; DECLARE early CURSOR FOR ' . wrong_reads($metric));
	change($writer, $metric);
	compare($writer, $metric, 'after commits');
	record($metric, 'reads under an older snapshot', sql($other, 'FETCH ALL early; COMMIT'));
	return;
}

# Rows come and most of them go again.  An exact board follows that, and others are built anew.
sub bulk_change
{
	my ($metric) = @_;
	my $last_row = $metric->{last_row};

	sql($writer, join '; ', 'BEGIN', $metric->insertion(16_000),
		"DELETE FROM $metric->{name} WHERE n > $last_row + 300");
	compare($writer, $metric, 'during a bulk change');
	sql($writer, 'COMMIT');
	compare($other, $metric, 'after a bulk change');
	$seen{ $metric->{exact} ? 'bulk changes to an exact metric' : 'bulk changes to another metric' }++;
	return;
}

sub truncation
{
	my ($metric) = @_;

	sql($writer, "BEGIN; TRUNCATE $metric->{name}; " . $metric->insertion(300));
	compare($writer, $metric, 'after TRUNCATE');
	sql($writer, one_of('COMMIT', 'ROLLBACK'));
	return;
}

sub check_whole
{
	my ($on, $metric) = @_;

	record($metric, 'the definition\'s query', wrong_definition($on, $metric));
	record($metric, 'final results', wrong_results($on, $metric));
	record(
		$metric, 'verify',
		sql($on, qq{
SELECT v FROM approx_rank_verify('$metric->{name}') AS v
WHERE (ok AND entries = (SELECT count(*) FROM $metric->{name}_truth)) IS NOT TRUE}));
	return;
}

# The metric is made anew from its own definition, under other settings.
sub redefine
{
	my ($metric) = @_;
	my $exact = $metric->{exact} ? 'true' : 'false';

	sql($other, qq{
DO \$\$
DECLARE
  query text := approx_rank_definition('$metric->{name}');
BEGIN
  PERFORM approx_rank_untrack('$metric->{name}');
  PERFORM approx_rank_define('$metric->{name}', query, '{"top_size": $metric->{top_size}, "exact": $exact}');
END \$\$});
	compare($writer, $metric, 'of a metric made from its definition');
	return;
}

sub exercise
{
	my ($seed) = @_;
	my $metric = ApproxRank::RandomMetric->new($seed);

	sql($writer, "SET TimeZone = '" . one_of(qw(UTC Europe/Berlin Pacific/Chatham)) . "'");
	$metric->create_table($writer);
	$metric->draw_condition($writer);
	$metric->create_indexes($writer);
	create_oracle($writer, $metric);
	note my $definition = $metric->definition;
	sql($writer, $definition);
	compare($other, $metric, 'after defining');

	committed_changes($metric);
	own_changes($metric);
	late_commit($metric);
	truncation($metric) if chance(15);
	bulk_change($metric) if $seed % 7 == 1;
	check_whole($writer, $metric);
	redefine($metric) if chance(25);

	$seen{$_}++ for grep { $metric->{$_} } qw(dense tracked partitioned condition);
	$seen{'several keys'}++ if @{ $metric->{keys} } > 1;
	$seen{'several tie-breaks'}++ if @{ $metric->{ties} } > 1;
	$seen{'places below a list'}++
	  if !$metric->{exact} && sql($writer, "SELECT max(place) > $metric->{top_size} + 128 FROM m${seed}_truth") eq 't';
	push @metrics, $metric;
	return;
}

sql($writer, create_types());
sql($other, q{SET TimeZone = 'America/St_Johns'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard});
for my $seed ($FIRST_SEED .. $FIRST_SEED + $METRICS - 1)
{
	next if eval { exercise($seed); 1 };
	record({ name => "m$seed" }, 'statements succeed', $@);
	sql($_, 'ROLLBACK') for $writer, $other;
}
$wrong{'statements succeed'} //= '';
$_->quit for $writer, $other;
is(sql($node, 'SELECT faults FROM approx_rank_info'), 0, 'no fault was counted');

# Saved boards take further changes, and a dump defines the same metrics.
$node->stop;
$node->start;
$writer = session($node);
for my $metric (@metrics)
{
	change($writer, $metric);
	compare($writer, $metric, 'after a restart');
	$seen{'saved boards'}++ if builds($writer, $metric->{name}) == 0;
}
$writer->quit;

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump.sql';
sql($node, 'CREATE DATABASE restored');
$node->command_ok([ 'pg_dump', '--no-sync', '--load-via-partition-root', '-f', $dump, 'postgres' ], 'dump');
$node->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-o', "$dump.out", '-f', $dump, 'restored' ], 'restore');
$writer = session($node, 'restored');
compare($writer, $_, 'after a restore') for @metrics;
$writer->quit;

is($wrong{$_}, '', $_) for sort keys %wrong;
note "$_: $seen{$_}" for sort keys %seen;
if (!grep { defined $ENV{"APPROX_RANK_$_"} } qw(SEED METRICS))
{
	ok($seen{$_}, "the usual seeds have this case: $_")
	  for qw(dense tracked partitioned condition), 'several keys', 'several tie-breaks', 'places below a list',
	  'changes followed without a build', 'bulk changes to an exact metric', 'bulk changes to another metric',
	  'saved boards';
}
stop_clean($node);
done_testing();
