#!/usr/bin/env perl
# A subscriber's board follows the rows that logical replication brings.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber', allows_streaming => 'logical');

track_scores($publisher);
sql($publisher, 'CREATE PUBLICATION game FOR TABLE scores');
track_scores($subscriber);
sql($subscriber, "DELETE FROM scores; SELECT approx_rank_count('m')");

my $connection = $publisher->connstr . ' dbname=postgres';
my $subscribe = "CREATE SUBSCRIPTION game CONNECTION '$connection' PUBLICATION game";
my $has_two_phase = sql($subscriber, 'SHOW server_version_num') >= 150_000;
sql($subscriber, "$subscribe WITH (streaming = on" . ($has_two_phase ? ', two_phase = on)' : ')'));
$subscriber->wait_for_subscription_sync($publisher, 'game');
is(sql($subscriber, "SELECT approx_rank_count('m')"),
	3000, 'the initial copy is counted');
ranks_match($subscriber, 'm', 'and ranked');
wait_until($subscriber, 'SELECT subtwophasestate FROM pg_subscription', 'e') if $has_two_phase;

sub replicate
{
	my ($change) = @_;

	sql($publisher, $change);
	$publisher->wait_for_catchup('game');
	return;
}

# Refits are builds too, so the worker is told that any bounds will do.
set_setting($subscriber, 'approx_rank.tolerance', '1');
set_setting($publisher, 'logical_decoding_work_mem', '64kB');
wait_ready($subscriber, 'm');
for (
	[ 'INSERT', 'INSERT INTO scores ' . scores_sql(3001, 3050) ],
	[ 'UPDATE', 'UPDATE scores SET score = score + 99, id = -id WHERE id % 90 = 0' ],
	[ 'DELETE', 'DELETE FROM scores WHERE id % 101 = 0' ],
	[
		'a streamed transaction', q{
BEGIN; UPDATE scores SET score = score + 1;
SAVEPOINT s; DELETE FROM scores; ROLLBACK TO s; COMMIT}
	],
	[
		'PREPARE',
		"BEGIN; UPDATE scores SET score = 999999 WHERE id < 9; PREPARE TRANSACTION 'p'"
	],
	[ 'COMMIT PREPARED', "COMMIT PREPARED 'p'" ])
{
	my ($name, $change) = @{$_};
	follows($subscriber, sub { replicate($change) }, "replicated $name");
}

replicate('TRUNCATE scores; INSERT INTO scores ' . scores_sql(1, 2000));
ranks_match($subscriber, 'm', 'replicated TRUNCATE');

sql($subscriber, 'ALTER TABLE scores ENABLE TRIGGER ALL');
replicate('DELETE FROM scores WHERE id % 13 = 0');
ranks_match($subscriber, 'm', 'ENABLE TRIGGER keeps the triggers firing for replicated rows');

# ORIGIN triggers, as version 0.1.0 left them, do not.  The ALTER makes backends notice.
my $lose_always = q{
UPDATE pg_trigger SET tgenabled = 'O' WHERE tgfoid = 'approx_rank_trigger'::regproc;
ALTER TABLE scores SET (fillfactor = 100)};
sql($subscriber, $lose_always);
replicate('DELETE FROM scores WHERE id % 9 = 0');
fails_with($subscriber, "SELECT approx_rank_count('m')",
	'55000', 'a subscribed table whose triggers lost ALWAYS is not served');
sql($subscriber, "SELECT approx_rank_track('m', 'scores', 'id', 'score')");
ranks_match($subscriber, 'm', 'tracking again repairs it');
replicate('DELETE FROM scores WHERE id % 11 = 0');
ranks_match($subscriber, 'm', 'and it follows again');

# The same, with the subscription coming second.
sql($subscriber, "DROP SUBSCRIPTION game; DELETE FROM scores; $lose_always");
my $reader = session($subscriber);
ranks_match($reader, 'm', 'without a subscription, ORIGIN is served');
sql($subscriber, $subscribe);
$subscriber->wait_for_subscription_sync($publisher, 'game');
fails_with($reader, "SELECT approx_rank_count('m')",
	'55000', 'a new subscription ends that, also for an open connection');
sql($subscriber, 'DROP SUBSCRIPTION game');
ranks_match($reader, 'm', 'and its rows count once it is dropped');

stop_clean($_) for $subscriber, $publisher;
done_testing();
