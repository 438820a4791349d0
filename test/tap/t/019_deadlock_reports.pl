# The stress test fails on a deadlock that has one of our locks or processes in it.
# Here some are made on purpose, to show that it would know them in the log.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Deadlocks qw(our_deadlocks);
use ApproxRank::Hold qw(track_holdable_scores hold_builds held_builder);
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => 'deadlock_timeout = 1h');

# Closes a cycle, and gives what our_deadlocks makes of it.
sub close_cycle
{
	my ($victim, $sql) = @_;
	my $before = -s $node->logfile;

	$victim->begin_query("SET deadlock_timeout = '10ms'; $sql");
	like(($victim->answer)[1], qr/deadlock detected/, "$sql deadlocks");
	$victim->quit;
	return join "\n", our_deadlocks(slurp_file($node->logfile, $before));
}

# Two transactions take two locks in opposite orders.  $format takes lock 1 or 2.
sub cross
{
	my ($format) = @_;
	my ($survivor, $victim) = (session($node), session($node));

	$survivor->query(sprintf "BEGIN; $format", 1);
	$victim->query(sprintf "BEGIN; $format", 2);
	$survivor->block_on('Lock', sprintf $format, 2);
	my $ours = close_cycle($victim, sprintf $format, 1);
	$survivor->end_query;
	$survivor->quit;
	return $ours;
}

track_holdable_scores($node);
is(cross(q{UPDATE scores SET score = 0 WHERE id = '%d'}), '', 'rows are the users\' own');
is(cross('SELECT pg_advisory_xact_lock(%d)'), '', 'and so are their advisory locks');
like(cross(q{SELECT approx_rank_untrack('m%d', true)}), qr/class 2620/, 'a metric\'s name is ours');

# A builder has the table, and waits for a transaction that then wants the table.
my $holder = hold_builds($node);
sql($node, 'ALTER TABLE scores DISABLE TRIGGER USER; ALTER TABLE scores ENABLE TRIGGER USER');
held_builder($node);
like(close_cycle($holder, 'LOCK scores'), qr/building a metric/, 'a builder is ours');

stop_clean($node);
done_testing();
