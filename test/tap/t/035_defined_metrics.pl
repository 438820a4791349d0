#!/usr/bin/env perl
# A metric's condition holds through restarts, dumps and replication, and without the library.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', allows_streaming => 'logical', conf => 'autovacuum = off');
my $dir = PostgreSQL::Test::Utils::tempdir;

# The list of ids makes the stored condition long enough for the TOAST table.
my $ids = join ', ', map { $_ * $_ * 7919 % 100_003 } 1 .. 900;
my $condition = "state IN ('new', 'active') AND at > '2030-02-01 12:00Z' AND id NOT IN ($ids)";
my @entries = (from => "(SELECT * FROM scores WHERE $condition) AS s");
my $define = qq{
SELECT approx_rank_define('m', \$\$SELECT id, rank() OVER (ORDER BY score DESC) FROM scores WHERE $condition\$\$)};
my $type = q{CREATE TYPE state AS ENUM ('new', 'active', 'banned')};
my $ban = q{UPDATE scores SET state = CASE state WHEN 'new' THEN 'banned' ELSE 'new' END::state WHERE id % 41 = 0};

sql($node, qq{
$type;
CREATE TABLE scores (gone integer, id integer PRIMARY KEY, score integer, state state, at timestamptz)
  PARTITION BY RANGE (id);
ALTER TABLE scores DROP gone;
CREATE TABLE low PARTITION OF scores FOR VALUES FROM (0) TO (1500);
CREATE TABLE high (at timestamptz, state state, score integer, id integer NOT NULL);
ALTER TABLE scores ATTACH PARTITION high DEFAULT;
INSERT INTO scores SELECT id, score, (enum_range(NULL::state))[id % 3 + 1], timestamptz '2030-02-01Z' + id % 100 * interval '1 hour'
FROM (@{[ scores_sql(1, 3000) ]}) AS s;
$define}
);
set_setting($node, 'approx_rank.tolerance', '1');
wait_ready($node, 'm');
ranks_match($node, 'm', 'the worker builds by the condition', @entries);
follows($node, $ban, 'a change to its column moves the entry', @entries);
follows($node, "SET session_replication_role = replica; $ban", 'also as a replica', @entries);

$node->restart;
ranks_match($node, 'm', 'after a restart', @entries);
is(builds($node, 'm'), 0, 'the saved board serves');

# A session that has written under the old type must not keep the old condition.
my $writer = session($node);
$writer->query($ban);
sql($node, 'ALTER TABLE scores ALTER state TYPE text');
wait_ready($node, 'm');
follows($node, sub { $writer->query($ban =~ s/::state//r) }, 'an old session follows a new type', @entries);
$writer->quit;
sql($node, q{ALTER TABLE scores ALTER state TYPE state USING state::state});
ranks_match($node, 'm', 'and the type can change back', @entries);

my $definition = q{SELECT approx_rank_definition('m')};
my $defined = sql($node, $definition);
my $enabled = q{
SELECT count(*), string_agg(DISTINCT tgenabled::text, '') FROM pg_trigger WHERE tgname = 'approx_rank_m_definition'};

sub restore
{
	my ($db, @options) = @_;

	local $ENV{PGOPTIONS} = '-c timezone=Asia/Kolkata -c datestyle=SQL,DMY';
	$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', $db, @options, "$dir/dump" ], "pg_restore @options");
	return;
}

sub is_restored
{
	my ($db) = @_;
	my $on = [ $node, $db ];

	is(sql($on, $definition), $defined, "$db: the definition is the same");
	is(sql($on, $enabled), '3|D', "$db: its trigger does not fire");
	sql($on, $define);
	ranks_match($on, 'm', "$db: ranks", @entries);
	sql($on, $ban);
	ranks_match($on, 'm', "$db: ranks after a write", @entries);
	return;
}

$node->command_ok([ 'pg_dump', '--no-sync', '--format=directory', '-f', "$dir/dump", 'postgres' ], 'pg_dump');
sql($node, "CREATE DATABASE $_") for qw(parallel parts unloaded);
restore('parallel', '--jobs=4');
is_restored('parallel');
restore('parts', '--schema-only');
restore('parts', '--data-only', '--disable-triggers');
is_restored('parts');

# Just before a commit there is no snapshot, and a truncated partition's metrics are looked up then.
sql([ $node, 'parts' ], 'TRUNCATE low');
ranks_match([ $node, 'parts' ], 'm', 'a partition is truncated', @entries);

# An image has no condition, so each shard may have its own.
my $shard = start_node('shard');
sql($shard, qq{
$type;
CREATE TABLE scores (id integer PRIMARY KEY, score integer, state state, at timestamptz);
$define;
CREATE TABLE own AS SELECT id, id AS score FROM generate_series(5001, 5010) AS id;
SELECT approx_rank_define('all', 'SELECT id, rank() OVER (ORDER BY score DESC) FROM own WHERE score > 5007');
SELECT approx_rank_import('all', 'main', '@{[ sql($node, "SELECT approx_rank_export('m')") ]}')}
);
is( sql($shard, "SELECT approx_rank_count('all')"),
	sql($node, "SELECT count(*) + 3 FROM scores WHERE $condition"),
	'shards with different conditions count together');

# A subscription's TRUNCATE calls no hook, and this metric has no trigger for it.
sql($node, 'CREATE PUBLICATION game FOR TABLE scores WITH (publish_via_partition_root)');
sql($shard, "CREATE SUBSCRIPTION game CONNECTION '@{[ $node->connstr ]} dbname=postgres' PUBLICATION game");
$shard->wait_for_subscription_sync($node, 'game');
for ([ 'UPDATE', $ban ], [ 'TRUNCATE', q{TRUNCATE scores; INSERT INTO scores VALUES (1, 1, 'new', '2031-01-01')} ])
{
	sql($node, $_->[1]);
	$node->wait_for_catchup('game');
	ranks_match($shard, 'm', "a subscriber follows $_->[0]", @entries);
}
sql($shard, 'DROP SUBSCRIPTION game');
stop_clean($shard);

# Without the library, ENABLE TRIGGER ALL leaves the definition's trigger firing.
$node->append_conf('postgresql.conf', "shared_preload_libraries = ''");
$node->restart;
restore('unloaded');
sql([ $node, 'unloaded' ], "ALTER TABLE low ENABLE TRIGGER ALL; $ban");
$node->append_conf('postgresql.conf', "shared_preload_libraries = 'approx_rank'");
$node->restart;
ranks_match([ $node, 'unloaded' ], 'm', 'restored without the library', @entries);
follows([ $node, 'unloaded' ], $ban, 'and that trigger does no harm', @entries);

stop_clean($node);
done_testing();
