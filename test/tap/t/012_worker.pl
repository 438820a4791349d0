#!/usr/bin/env perl
# What the background worker does unasked.  Until it has acted, these tests look
# only at approx_rank_metrics, because a read would do the work itself.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my $workers = q{
SELECT count(*) FROM pg_stat_activity
WHERE backend_type LIKE 'approx\_rank %' AND datid IS NOT NULL};

sub worker_builds
{
	my ($change, $reason, $name) = @_;
	my $before = builds($node, 'm') || 0;

	sql($node, $change);
	wait_until($node,
		"SELECT state = 'ready' AND builds > $before FROM approx_rank_metrics");
	like(sql($node, 'SELECT last_build_reason FROM approx_rank_metrics'),
		$reason, "$name: reason");
	return follows($node, 'SELECT', $name);
}

sql($node, 'CREATE TABLE scores AS ' . scores_sql(1, 20_000));
worker_builds("SELECT approx_rank_track('m', 'scores', 'id', 'score')",
	qr/first/, 'first build');

restart_without_boards($node);
wait_ready($node, 'm');
follows($node, 'SELECT', 'build at start-up');

worker_builds('UPDATE scores SET score = score + 1', qr/bulk/, 'bulk change');

# Takes more than half of the top list's slack, but not all of it.
my $ban = q{
DELETE FROM scores WHERE id IN (SELECT id FROM scores ORDER BY score DESC, id LIMIT 100)};
worker_builds($ban, qr/refill/, 'refill by a scan');

sql($node, 'CREATE INDEX by_score ON scores (score)');
worker_builds($ban, qr/refill/, 'refill by an index');
wait_until($node, "SELECT pg_stat_get_numscans('by_score'::regclass) > 1");

# Crowds thousands of distinct scores into what was one bucket.
sql($node, q{
UPDATE scores SET score = score * 10000;
SELECT approx_rank_rebuild('m')}
);
worker_builds(
	'INSERT INTO scores SELECT -i, 500000000 + i FROM generate_series(1, 5000) AS i',
	qr/refit/, 'refit');
is( sql($node, q{
SELECT count(*) FROM scores, approx_rank_detail('m', score)
WHERE worst - best > greatest(0.02 * rank, 50)}
	),
	0,
	'a settled board is within the tolerance');

# Nothing signals that the worker has chosen to do nothing, so watch a while.
wait_until($node, $workers, 0);

# On 14, counts of scans arrive late but in order.  So wait for the last scan of all.
wait_until($node, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'", 1);
sql($node, 'CREATE TABLE scanned_last (); TABLE scanned_last');
wait_until($node, "SELECT pg_stat_get_numscans('scanned_last'::regclass)", 1);
my $traces = q{
SELECT builds, pg_snapshot_xmax(pg_current_snapshot()), pg_stat_get_numscans(score_table)
FROM approx_rank_metrics};
my $watcher = session($node);
my $before = $watcher->query($traces);
is($watcher->query("SELECT pg_sleep(3); $traces"),
	"\n$before", 'an idle metric causes no build, transaction or scan');
is($watcher->query($workers), 0, 'and no connection');

# Readers whose timeout is shorter than the build would take turns at it for
# ever, so the worker must get in line even while one of them is building.
track_holdable_scores($node);
my $holder = hold_builds($node);
my @readers = map { session($node) } 1 .. 3;
my $read = "SELECT approx_rank_count('m')";
$readers[0]->block_on('Lock',
	"ALTER TABLE scores DISABLE TRIGGER USER, ENABLE TRIGGER USER; $read");
held_builder($node);
for my $reader (@readers[ 1, 2 ])
{
	fails_with(
		$reader, "SET statement_timeout = '50ms'; $read",
		'57014', 'an impatient reader gives up');
}
sql($node, 'SELECT pg_cancel_backend(' . $readers[0]->pid . ')');
like(($readers[0]->answer)[1], qr/57014/, 'and so does the first');
$holder->quit;
wait_ready($node, 'm');
follows($node, 'SELECT', 'the worker builds what no reader waits for');

stop_clean($node);
done_testing();
