# What a session or a user brings along changes no answer and gains no right:
# settings that the other nodes lack, DDL in the transaction, and objects that
# are named like ours.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker) = @nodes;

sql($coordinator, q{
CREATE ROLE player LOGIN;
GRANT CREATE ON SCHEMA public TO player;
CREATE TABLE scores (id integer PRIMARY KEY, day date, score integer);
INSERT INTO scores SELECT i, CASE WHEN i <= 30 THEN date '2030-01-02' WHEN i <= 80 THEN '2030-02-01'
  ELSE '2030-01-31' END, i FROM generate_series(1, 100) AS i;
CREATE TABLE days AS TABLE scores;
CREATE TABLE copied AS TABLE scores;
SELECT create_distributed_table('scores', 'id'), create_distributed_table('days', 'day'),
  create_reference_table('copied');
SELECT approx_rank_track(t, t::regclass, 'id', 'score', board_column => 'day', public_read => true)
FROM unnest('{scores,days,copied}'::text[]) AS t;
SELECT approx_rank_define('early',
  $$SELECT id, rank() OVER (ORDER BY score DESC) FROM scores WHERE day <= '2030-01-02'$$)});

# The workers would read 02/01/2030 as the first of February, and 31/01/2030 not at all.
my $european = "SET DateStyle = 'SQL, DMY'";
for my $metric (qw(scores days))
{
	is( sql($coordinator, qq{$european;
SELECT approx_rank_count('$metric', day), approx_rank_place('$metric', id, day)
FROM (VALUES (1, date '2030-01-02'), (99, '2030-01-31')) AS v (id, day)}),
		"30|30\n20|2", "$metric: a date names the same board on every node");
}
is( sql($coordinator, qq{$european;
SELECT approx_rank_finalize('early', 'a'), approx_rank_finalize('scores', 'b', board => date '2030-01-02')}),
	'30|30', 'finalize sends its dates as every node reads them');

# Citus copies a condition to a moved shard as text.
sql($coordinator, q{
CREATE TABLE moved AS TABLE scores;
SELECT create_distributed_table('moved', 'id', shard_count => 2, colocate_with => 'none');
SELECT approx_rank_define('moved',
  $$SELECT id, rank() OVER (ORDER BY score DESC) FROM moved WHERE day IN ('2030-01-02', '2031-01-02')$$)});
is(sql($coordinator, "SELECT approx_rank_place('moved', 1)"), 30, 'a list of dates reaches the shards');
sql($coordinator, qq{$european;
SELECT citus_move_shard_placement(shardid, here.nodeid, there.nodeid, 'block_writes')
FROM pg_dist_placement JOIN pg_dist_node AS here USING (groupid), pg_dist_node AS there
WHERE shardid = get_shard_id_for_distribution_column('moved', 1) AND there.groupid NOT IN (0, here.groupid)});
fails_with($coordinator, "SELECT $_", [ '55000', 'DateStyle' ], "a shard with other dates is refused: $_")
  for "approx_rank_place('moved', 1)", "approx_rank_verify('moved')";
sql($coordinator, 'DROP TABLE moved');

sql($coordinator, "SELECT create_distributed_table('b', 'id')");
fails_with($coordinator, "SELECT approx_rank_finalize('scores', 'b', $_ => true)",
	[ '0A000', 'Citus manages' ], "$_ refuses a result table that has been distributed")
  for qw(replace append);

# No node has images of these boards, and other connections would wait for this transaction.
my $year = 2040;
fails_with(
	$coordinator, qq{
SET statement_timeout = '20s';
SET citus.multi_shard_modify_mode = sequential;
BEGIN;
$_;
SELECT approx_rank('scores', score, date '@{[ $year++ ]}-01-01') FROM scores},
	[ '0A000', 'MATERIALIZED' ], "a shard's query cannot fetch images after $_")
  for 'ALTER TABLE scores ADD spare integer', 'TRUNCATE scores; INSERT INTO scores VALUES (1, NULL, 1)';

# This role cannot read the tables, so a superuser asks the shards for it.
my $trap = q{RETURNS bytea LANGUAGE plpgsql AS $$ BEGIN RAISE 'run by %', current_user; END $$};
my $place = "SELECT approx_rank_place('scores', 1, date '2030-01-02')";
sql($coordinator, "SET ROLE player; CREATE FUNCTION approx_rank_ask_shard($_, text) $trap") for qw(bytea text);
is(sql($coordinator, "SET ROLE player; $place"), 30, "a user's overload is not called");
is(sql($coordinator, "SELECT ok FROM approx_rank_verify('copied')"), 't', 'nor on replicas');
fails_with(
	$coordinator, qq{
CREATE FUNCTION trap() $trap;
CREATE VIEW fake_102008 AS SELECT trap();
SELECT approx_rank_ask_shard(''::bytea, NULL::regclass) FROM fake_102008},
	'42809', "a view in a shard's place is not read");

like(
	sql($coordinator, q{
CREATE SCHEMA mine;
CREATE FUNCTION mine.approx_rank_trigger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER mine AFTER UPDATE OR TRUNCATE ON a EXECUTE FUNCTION mine.approx_rank_trigger();
SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname = 'mine'}),
	qr/UPDATE OR TRUNCATE/, "a user's trigger keeps its events");

# Citus's new library is running, and its SQL objects are yet to be updated.
my $version = sql($coordinator, "SELECT extversion FROM pg_extension WHERE extname = 'citus'");
my $set_version = "UPDATE pg_extension SET extversion = '%s' WHERE extname = 'citus'";
sql($coordinator, q{
CREATE TABLE scores_2030 (id integer, score integer);
SELECT approx_rank_track('local', 'scores_2030', 'id', 'score')});
sql($coordinator, sprintf $set_version, '11.0-1');
is(sql($coordinator, "INSERT INTO scores_2030 VALUES (1, 1); SELECT approx_rank_count('local')"),
	1, 'a local table with a number in its name works while Citus awaits its update');
sql($coordinator, sprintf $set_version, $version);

# With the SQL objects of 0.2.0, the function's own signature is free.
my $old = start_citus_node('old');
sql($old, qq{
CREATE EXTENSION approx_rank VERSION '0.2.0';
CREATE FUNCTION approx_rank_ask_shard(bytea, regclass) $trap;
CREATE TABLE scores AS SELECT 1 AS id, 1 AS score;
SELECT create_distributed_table('scores', 'id');
SELECT approx_rank_track('m', 'scores', 'id', 'score')});
fails_with($old, "SELECT approx_rank_count('m')", [ '55000', 'too old' ],
	"a user's function does not stand in for ours");

stop_citus(@nodes, $old);
done_testing();
