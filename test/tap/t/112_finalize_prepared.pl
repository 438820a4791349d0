# approx_rank_finalize waits for prepared transactions, which an isolation test cannot see.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('prepared');
my $finalize = "SELECT approx_rank_finalize('m', 'results', replace => true, wait => true)";

track_scores($node);
for my $case ([ 1, 'before the call' ], [ 2, 'during the wait' ], [ 3, 'before a restart' ])
{
	my ($id, $when) = @{$case};
	my $writer = session($node);
	my $prepare = sub { $writer->query("PREPARE TRANSACTION 'p'"); $writer->quit };

	$writer->query("BEGIN; UPDATE scores SET score = 1000000 * $id WHERE id = $id");
	$prepare->() if $when =~ /before/;
	$node->restart if $when =~ /restart/;

	my $judge = session($node);
	$judge->block_on('Lock', $finalize);
	$prepare->() if $when =~ /during/;
	wait_until($node, "SELECT wait_event FROM pg_stat_activity WHERE pid = " . $judge->pid, 'transactionid');
	sql($node, "COMMIT PREPARED 'p'");
	$judge->end_query;
	is($judge->query('SELECT id FROM results WHERE place = 1'), $id, "a write prepared $when counts");
	$judge->quit;
}

stop_clean($node);
done_testing();
