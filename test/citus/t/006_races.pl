# Reads that meet moves and DDL halfway.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker, $other) = @nodes;

sql($coordinator, q{
CREATE TABLE scores (id integer PRIMARY KEY, score integer);
SELECT create_distributed_table('scores', 'id', shard_count => 2);
INSERT INTO scores SELECT i, i FROM generate_series(0, 100) AS i;
SELECT approx_rank_track('m', 'scores', 'id', 'score')});
define_gate($coordinator);

# Moves a shard to a node, unless it is there.
sub move
{
	my ($shard, $node) = @_;

	return sql($coordinator, qq{
SELECT citus_move_shard_placement(shardid, here.nodeid, there.nodeid, 'block_writes')
FROM pg_dist_placement JOIN pg_dist_node AS here USING (groupid), pg_dist_node AS there
WHERE shardid = $shard AND there.nodeid <> here.nodeid AND there.nodeport = @{[ $node->port ]}});
}

# The task of player 0's shard answers for both.  It moves, in the middle of a statement, to a
# node where a lock has kept an old copy of the other, with a winner who has since been deleted.
my ($carrier, $carried) =
  map { sql($coordinator, "SELECT get_shard_id_for_distribution_column('scores', $_)") } 0, 2;
isnt($carrier, $carried, 'players 0 and 2 are in different shards');
move($carrier, $other);
move($carried, $worker);
sql($coordinator, 'UPDATE scores SET score = 1000 WHERE id = 2');
my $holder = session($worker);
$holder->query("BEGIN; SELECT count(*) FROM scores_$carried");
move($carried, $other);
sql($coordinator, 'DELETE FROM scores WHERE id = 2');
my $winner = "(SELECT id FROM approx_rank_page('m', 1))";
my $reader = session($coordinator);
is(read_around($reader, $winner, sub { move($carrier, $worker) }, $winner),
	'100|100', "a shard's old copy does not answer after a second move");
is($holder->query("SELECT score FROM scores_$carried WHERE id = 2"), 1000, 'though it is still there');
$holder->quit;

# A query that a worker sends to the shards holds its table on that worker alone.  DDL gets the
# table on the other worker, where a call in the query then needs it.  Citus sees no cycle.
sql($coordinator, q{
CREATE TABLE levels (id integer, level integer, score integer) PARTITION BY RANGE (id);
CREATE TABLE levels_all PARTITION OF levels DEFAULT;
SELECT create_distributed_table('levels', 'level', colocate_with => 'scores');
INSERT INTO levels VALUES (1, 2, 1);
SELECT approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'level'),
  approx_rank_track('ids', 'levels', 'id', 'score', board_column => 'id')});
for my $case (
	[ "approx_rank_place('levels', id, level)", 'levels' ],
	[ "approx_rank('ids', score, id)", 'levels' ],
	[ "approx_rank('ids', score, id + 1)", 'levels_all' ])
{
	my ($call, $table) = @{$case};
	my ($keeper, $asker, $changer) = map { session($_) } $other, $worker, $coordinator;

	$keeper->query('SELECT pg_advisory_lock(1)');
	$asker->begin_query("SET statement_timeout = '10s'; "
		  . "SELECT CASE WHEN gate() THEN $call END FROM levels WHERE level = 2");
	wait_until($other, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted", '1');
	$changer->begin_query("ALTER TABLE $table ALTER score SET DEFAULT 0");
	wait_until($other,
		"SELECT count(*) FROM pg_locks WHERE relation = '$table'::regclass AND mode = 'AccessExclusiveLock'", '1');
	$keeper->quit;
	like(($asker->answer)[1], qr/ERROR:  55P03: /, "$call gives way to DDL on $table");
	is($changer->end_query, '', 'which then ends');
	$_->quit for $asker, $changer;
}

# A superuser's requests are planned as the table's owner, so this takes another role.
sql($coordinator, 'CREATE ROLE player LOGIN; GRANT SELECT ON scores TO player');
$reader->begin_query("SET ROLE player; SET approx_rank.accelerate = 'check'; SELECT $winner");
is(join('|', $reader->answer), '100|', 'a request to the shards brings no notice under check');
$reader->quit;

stop_citus(@nodes);
done_testing();
