# Every kind of table that Citus manages can be tracked, and a tracked table can
# become any of them.  Reads are then those of the whole table, on every node.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker) = @nodes;
my @two = ($coordinator, $worker);

sub create_table
{
	my ($name, $more) = @_;

	$more //= '';
	sql($coordinator, qq{
CREATE TABLE $name (id integer NOT NULL, level integer NOT NULL, score integer) $more;
CREATE INDEX ON $name (id);
CREATE INDEX ON $name (score);
CREATE INDEX ON $name (level, score)});
	return;
}

sub fill
{
	my ($name) = @_;
	return sql($coordinator, "INSERT INTO $name @{[ players_sql(1, 3000) ]}");
}

sub track
{
	my ($name, $more) = @_;

	$more //= '';
	return sql($coordinator,
		"SELECT approx_rank_track('$name', '$name', 'id', 'score', top_size => 20, low_max => 5 $more)");
}

# Changes scores, so that rows which were left in the parent table are wrong.
sub change
{
	my ($name) = @_;
	return sql($coordinator, qq{
UPDATE $name SET score = score + 777 WHERE id % 7 = 0;
DELETE FROM $name WHERE id % 101 = 3});
}

# How many of our triggers all nodes have, shards included
sub triggers
{
	my $count = 0;

	$count += sql($_, "SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'approx_rank%'") for @nodes;
	return $count;
}

my %kinds = (
	by_player => "create_distributed_table('%s', 'id')",
	by_board => "create_distributed_table('%s', 'level', colocate_with => 'none')",
	reference => "create_reference_table('%s')",
	managed => "citus_add_local_table_to_metadata('%s')");

for my $kind (sort keys %kinds)
{
	my %board = $kind eq 'by_board' ? (board => 'level') : ();
	my $option = %board ? ", board_column => 'level'" : '';

	for my $name ("${kind}_first", "${kind}_later")
	{
		my $distribute = sprintf "SET citus.enable_unsafe_triggers = %s; SELECT $kinds{$kind}",
		  $name =~ /later/ ? 'on' : 'off', $name;

		create_table($name);
		fill($name);
		sql($coordinator, $distribute) if $name =~ /first/;
		track($name, $option);
		sql($coordinator, "SELECT * FROM approx_rank_verify('$name'); $distribute") if $name =~ /later/;
		change($name);
		reads_match(\@two, $name, $name, $name, %board, samples => 5);
		is( sql($worker, "SELECT ok, entries FROM approx_rank_verify('$name')"),
			't|' . sql($worker, "SELECT count(*) FROM $name"),
			"$name: verify counts the shards");
		sql($coordinator, "SELECT approx_rank_untrack('$name')");
		is(triggers(), 0, "$name: untrack leaves no trigger on any node");
	}
}

sql($coordinator, "SET citus.enable_schema_based_sharding = on; CREATE SCHEMA tenant");
create_table('tenant.scores');
fill('tenant.scores');
track('tenant.scores');
change('tenant.scores');
reads_match(\@nodes, 'tenant.scores', 'tenant.scores', 'a schema shard', samples => 5);

create_table('parted', 'PARTITION BY RANGE (level)');
sql($coordinator, q{
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (2);
SELECT create_distributed_table('parted', 'id')});
track('parted', ", board_column => 'level'");
sql($coordinator, 'CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (2) TO (9)');
fill('parted');
reads_match(\@two, 'parted', 'parted', 'partitions', board => 'level', samples => 5);
sql($coordinator, 'ALTER TABLE parted DETACH PARTITION parted_1');
is(sql($worker, "SELECT count(*) FROM approx_rank_page('parted', 5, 1, 1)"),
	0, 'a detached partition takes its boards along');

# A table's own boards and their images go when it is distributed.
set_setting($coordinator, 'approx_rank.publish', 'on');
create_table('published');
fill('published');
track('published');
my $images = "SELECT count(*) FROM approx_rank_images WHERE metric = 'published'";
wait_until($coordinator, $images, '2');
sql($coordinator,
	"SET citus.enable_unsafe_triggers = on; SELECT create_distributed_table('published', 'id')");
is(wait_until($coordinator, $images, '0'), 0, "the leftover rows' image is withdrawn");
set_setting($coordinator, 'approx_rank.publish', 'auto');

# One metric through a table's whole life
create_table('life');
fill('life');
track('life');
for my $step (
	"CREATE TABLE levels (level integer PRIMARY KEY); SELECT create_reference_table('levels'); "
	. 'INSERT INTO levels SELECT generate_series(0, 9); '
	. 'ALTER TABLE life ADD CONSTRAINT known FOREIGN KEY (level) REFERENCES levels',
	'ALTER TABLE life DROP CONSTRAINT known',
	"SET citus.enable_unsafe_triggers = on; SELECT create_distributed_table('life', 'id')",
	"SELECT alter_distributed_table('life', shard_count => 3, cascade_to_colocated => false)",
	"SELECT alter_distributed_table('life', distribution_column => 'level', colocate_with => 'none')",
	'ALTER TABLE life ALTER score TYPE bigint',
	'ALTER TABLE life RENAME TO life_2030; ALTER TABLE life_2030 RENAME TO life',
	"TRUNCATE life; INSERT INTO life @{[ players_sql(1, 900) ]}",
	"SELECT undistribute_table('life')")
{
	sql($coordinator, "SET client_min_messages = warning; $step");
	change('life');
	reads_match([$coordinator], 'life', 'life', substr($step, -50), samples => 3);
}

sql($coordinator, "SET citus.enable_unsafe_triggers = on; SELECT create_distributed_table('life', 'id')");

# A dump from a server without Citus, whose table is distributed before its rows and triggers come
my $plain = new_node('plain');
my $dump = $plain->basedir . '/dump';
$plain->start;
sql($plain, qq{
CREATE EXTENSION IF NOT EXISTS approx_rank;
CREATE TABLE dumped AS @{[ players_sql(1, 600) ]};
ALTER TABLE dumped ADD PRIMARY KEY (id);
SELECT approx_rank_track('tracked', 'dumped', 'id', 'score');
SELECT approx_rank_define('defined',
  'SELECT id, rank() OVER (ORDER BY score DESC, level) FROM dumped WHERE level > 0')});
$plain->command_ok([ 'pg_dump', '-Fc', '-t', 'dumped', '-f', $dump, 'postgres' ], 'pg_dump');
my @restore = ('pg_restore', '--exit-on-error', '-d', 'postgres');
$coordinator->command_ok([ @restore, '--section=pre-data', $dump ], 'the table is restored');
sql($coordinator, "SELECT create_distributed_table('dumped', 'id')");
$coordinator->command_ok([ @restore, '--section=data', '--section=post-data', $dump ],
	'and then its rows and triggers');
change('dumped');
reads_match(\@two, 'tracked', 'dumped', 'restored', samples => 3);
reads_match(\@two, 'defined', 'dumped', 'restored with a condition',
	samples => 3, where => 'level > 0', order => 'score DESC, level');
stop_clean($plain);

# Metrics from before Citus came, whose triggers mention TRUNCATE
my $old = start_citus_node('old');
sql($old, qq{
DROP EXTENSION citus;
CREATE EXTENSION approx_rank;
CREATE TABLE a AS @{[ players_sql(1, 100) ]};
CREATE TABLE b AS TABLE a;
SELECT approx_rank_track(t, t::regclass, 'id', 'score') FROM unnest('{a,b}'::text[]) AS t;
CREATE EXTENSION citus;
SELECT citus_set_coordinator_host('@{[ $old->host ]}', @{[ $old->port ]});
SELECT citus_set_node_property('@{[ $old->host ]}', @{[ $old->port ]}, 'shouldhaveshards', true)});
is(sql($old, "SELECT count(*) FROM pg_trigger WHERE pg_get_triggerdef(oid) ~ 'approx.*TRUNCATE ON public.[ab] '"),
	2, 'the old triggers mention TRUNCATE');
sql($old, q{
SET citus.enable_unsafe_triggers = on;
SELECT create_distributed_table('a', 'id');
SELECT citus_add_local_table_to_metadata('b');
DELETE FROM a WHERE id > 60;
DELETE FROM b WHERE id > 70});
is(sql($old, "SELECT approx_rank_count('a'), approx_rank_count('b')"), '60|70', 'they reach the shards');
sql($old, "SELECT approx_rank_untrack('a'), approx_rank_untrack('b')");
is(sql($old, "SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'approx_rank%'"), 0, 'and leave them');

# The ways round Citus give errors, not one shard's or the leftover rows' answer.
fails_with(
	$coordinator, q{
SET citus.enable_ddl_propagation = off;
SELECT approx_rank_track('half', 'by_player_later', 'id', 'score');
SELECT approx_rank_count('half')},
	[ '55000', 'does not have the triggers.*enable_ddl_propagation' ],
	'a metric that is on the coordinator alone');
fails_with($coordinator, "SELECT * FROM approx_rank_verify('half')", '55000', 'nor does it verify');
like(
	sql($coordinator, q{
SELECT DISTINCT success, result ~ 'which is one shard' FROM run_command_on_shards('by_player_first',
  $$SELECT approx_rank_track('one', '%s', 'id', 'score')$$)}),
	qr/\Af\|t\z/, 'a shard cannot be tracked');
fails_with($worker, "SELECT approx_rank_count('life (shard 102008)')", '42939',
	"a shard's part cannot be named");
fails_with($coordinator, "SELECT approx_rank_export('life')", '0A000', 'export is refused');
fails_with($coordinator, "SELECT approx_rank_attach('life', 'east')", '0A000', 'and so are sources');

stop_citus(@nodes, $old);
done_testing();
