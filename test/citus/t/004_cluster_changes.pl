# A new node, a rebalance and a split under load, and a node that goes down.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Test qw(:all);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker, $other) = @nodes;

# Player 0 stays in one place, as the load only moves scores that are far below or far above.
sql($coordinator, q{
CREATE TABLE scores (id integer PRIMARY KEY, level integer NOT NULL, score integer);
CREATE INDEX ON scores (score);
CREATE TABLE levels (LIKE scores, PRIMARY KEY (level, id));
SELECT create_distributed_table('scores', 'id', shard_count => 6),
  create_distributed_table('levels', 'level', colocate_with => 'scores');
INSERT INTO scores SELECT i, i % 4, sign(i) * (1000 + i * i % 997) FROM generate_series(-2000, 2000) AS i;
INSERT INTO levels TABLE scores;
CREATE TABLE copied AS TABLE scores;
SELECT create_reference_table('copied');
SELECT approx_rank_track('copied', 'copied', 'id', 'score');
SELECT approx_rank_track('m', 'scores', 'id', 'score', top_size => 20),
  approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'level', top_size => 20)});

# A wrong answer divides by zero, which ends pgbench with an error.
my $script = PostgreSQL::Test::Utils::tempdir() . '/load.sql';
append_to_file($script, <<'END_SCRIPT');
\set id random(1, 2000) * (random(0, 1) * 2 - 1)
\set level :id % 4
\set score random(1000, 3000) * :id / abs(:id)
UPDATE scores SET score = :score WHERE id = :id;
UPDATE levels SET score = :score WHERE level = :level AND id = :id;
SELECT 1 / (approx_rank_count('m') = 4001 AND approx_rank_place('m', 0) = 2001)::int;
SELECT 1 / (id = '0')::int FROM approx_rank_page('m', 1, 2001);
SELECT 1 / (approx_rank_count('levels', 0) = 1001 AND approx_rank_place('levels', 0, 0) = 501)::int;
END_SCRIPT

my @loads;
for my $node ($coordinator, $worker)
{
	my $load = { output => '' };

	$load->{run} = IPC::Run::start(
		[ 'pgbench', '-n', '-T', 900, '-R', 30, '--random-seed=1', '-f', $script, $node->connstr('postgres') ],
		'>&', \$load->{output});
	push @loads, $load;
}

# Waits until the load has changed something since the call.
sub await_load
{
	my $sum = sql($coordinator, 'SELECT sum(score) FROM scores');
	return wait_until($coordinator, "SELECT sum(score) <> $sum FROM scores");
}

await_load();
my $new = add_worker($coordinator, 'worker3');
push @nodes, $new;
is(sql($new, "SELECT approx_rank_count('m'), approx_rank_place('m', 0)"), '4001|2001',
	'a new node answers before it has shards');

sql($coordinator, "SELECT rebalance_table_shards(shard_transfer_mode => 'force_logical', "
	  . "rebalance_strategy => 'by_shard_count')");
is(sql($coordinator, "SELECT count(*) FROM citus_shards WHERE nodeport = @{[ $new->port ]}"),
	5, 'the rebalance has moved shards to it');
is(sql($new, "SELECT approx_rank_place('copied', 0)"), 2001, 'and copied a reference table');
await_load();

# Player 0's shard moves, splits in two while writes go on, and then gives that player a shard of its own.
# The halves go to other nodes, or Citus 13.0 can get stuck on an early UPDATE, even of an untracked table.
my $shard = "get_shard_id_for_distribution_column('scores', 0)";
sql($coordinator, qq{
SELECT citus_move_shard_placement($shard, here.nodeid, there.nodeid, 'block_writes')
FROM pg_dist_placement JOIN pg_dist_node AS here USING (groupid), pg_dist_node AS there
WHERE shardid = $shard AND there.groupid NOT IN (0, here.groupid) LIMIT 1});
await_load();
sql($coordinator, qq{
SELECT citus_split_shard_by_split_points($shard,
  ARRAY[((shardminvalue::bigint + shardmaxvalue::bigint) / 2)::text],
  ARRAY(SELECT nodeid FROM pg_dist_node WHERE groupid NOT IN (0, here.groupid)), 'force_logical')
FROM pg_dist_shard JOIN pg_dist_placement AS here USING (shardid) WHERE shardid = $shard});
await_load();
sql($coordinator, "SELECT isolate_tenant_to_new_shard('scores', 0, 'CASCADE', 'block_writes')");
is(sql($coordinator, "SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = 'scores'::regclass"),
	9, 'the splits have made shards');
await_load();
sql($coordinator, 'CALL citus_cleanup_orphaned_resources()');
await_load();

for my $load (@loads)
{
	$load->{run}->pump_nb;

	# Citus refuses a query that it was planning as a split ended.  That pgbench has then stopped.
	$load->{output} =~ s/^pgbench: error: .*could not find valid entry for shard.*\n(?s:.*)//m;
	is($load->{output} =~ s/^pgbench(?: \(|: setting random seed).*\n//mgr, '',
		'no write has failed, and no read was wrong');
	$load->{run}->kill_kill;
}
wait_until($_, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'", '0')
  for $coordinator, $worker;
reads_match([ $coordinator, $new ], 'm', 'scores', 'after the moves', samples => 5);
reads_match([ $coordinator, $new ], 'levels', 'levels', 'by board', board => 'level', samples => 5);
is(sql($coordinator, "SELECT (approx_rank_verify('m')).ok, (approx_rank_verify('levels')).ok"),
	't|t', 'all boards match their shards');

# A node is down.
my $estimate = "SELECT rank, entries FROM approx_rank_detail('m', 0)";
my $before = sql($coordinator, $estimate);
my $logged = -s $coordinator->logfile;
$other->stop('immediate');
my $stopped_at = sql($coordinator, 'SELECT clock_timestamp()');
$coordinator->wait_for_log(qr/could not refresh the images/, $logged);
is(sql($coordinator, "$estimate WHERE as_of < '$stopped_at'"), $before, 'estimates go on, with their as_of');
is(sql($coordinator, "SELECT count(*) FROM approx_rank_top('m', 20)"), 20, 'as does the top list');
fails_with($coordinator, $_, [ '08006', 'needs that node' ], "$_ fails clearly")
  for "SELECT approx_rank_place('m', 0)", "SELECT approx_rank_page('m')", "SELECT approx_rank_verify('m')";
is(sql($coordinator, "SELECT state, last_error ~ 'connection' FROM approx_rank_metrics WHERE metric = 'm'"),
	'failed|t', 'the view says why');

$other->start;
sql($coordinator, 'UPDATE scores SET score = score + 1 WHERE id % 3 = 1');
reads_match([ $coordinator, $other ], 'm', 'scores', 'after a crash', samples => 5);
$_->restart for $coordinator, $worker;
reads_match([ $coordinator, $worker ], 'm', 'scores', 'after clean restarts', samples => 5);

stop_citus(@nodes);
done_testing();
