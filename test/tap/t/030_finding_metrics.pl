#!/usr/bin/env perl
# A backend's cache of metrics: it hears of every change, at a cost that unrelated work does not raise.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use IPC::Run;
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 0\nmax_locks_per_transaction = 256");
my $reader = session($node);

sub track_sql
{
	my ($name, $table, $rows) = @_;
	return "CREATE TABLE $table AS SELECT i AS id, i AS score FROM generate_series(1, $rows) i;"
	  . "SELECT approx_rank_track('$name', '$table', 'id', 'score');";
}

sub other_tables_sql
{
	my ($count) = @_;
	return "DO \$\$ BEGIN FOR i IN 1..$count LOOP CREATE TABLE other (); DROP TABLE other; "
	  . 'COMMIT; END LOOP; END $$;';
}

# After a few invalidations the reader looks at single tables, and after many at all of pg_trigger.
sql($node, track_sql('first', 'first', 1));
is($reader->query("SELECT approx_rank_count('first')"), 1, 'the reader has read the names');
for my $noise (0, 5, 300)
{
	my $count = "SELECT approx_rank_count('moving')";

	sql($node, track_sql('moving', 'here', 2) . other_tables_sql($noise));
	is($reader->query($count), 2, "a new name is found after $noise other tables");
	sql($node, other_tables_sql($noise) . 'DROP TABLE here;' . track_sql('moving', 'there', 3));
	is($reader->query($count), 3, 'and on its next table');
	sql($node, "SELECT approx_rank_untrack('moving'); DROP TABLE there");
	fails_with($reader, $count, '42704', 'and is then gone');
}

# A scan of pg_trigger for each new metric would make the last cost more than the first.
my $scans = "SELECT pg_stat_get_xact_numscans('pg_trigger'::regclass)";
$reader->query('BEGIN;' . track_sql('warm', 'warm', 1));
my $before = $reader->query($scans);
$reader->query(join '', map { track_sql("m$_", "t$_", 1) } 1 .. 20);
is($reader->query("$scans; ROLLBACK"), $before, 'tracking does not scan pg_trigger');

# A writer that names a partition has no lock on the tracked table, whose trigger is the definition.
sql(
	$node, q{
CREATE TABLE scores (id int, score int, old_score int) PARTITION BY LIST (id);
CREATE TABLE scores_all PARTITION OF scores DEFAULT;
INSERT INTO scores VALUES (1, 10, 100), (2, 20, 200);
SELECT approx_rank_track('m', 'scores', 'id', 'old_score')});
my $redefine = sql($node,
	"SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname = 'approx_rank_m_definition'");
$redefine =~ s/CREATE(.*)old_score/CREATE OR REPLACE$1score/;
my $writer = session($node);
$writer->query('UPDATE scores_all SET score = score + 1');
$writer->query('BEGIN; INSERT INTO scores_all VALUES (3, 5, 300)');
fails_with($node, "SET lock_timeout = '1ms'; $redefine; SELECT approx_rank_count('m')",
	'55P03', "a new definition waits for a partition's writer");
$writer->query('COMMIT');
sql($node, "$redefine; SELECT approx_rank_count('m')");
follows($node, sub { $writer->query('INSERT INTO scores_all VALUES (4, 6, 400)') },
	'who then writes by the new one');
$writer->quit;

# Other sessions' temporary tables send invalidations all the time while a large metric is loaded.
sql(
	$node, q{
CREATE TABLE wide (id int, score int) PARTITION BY LIST (id);
SELECT format('CREATE TABLE wide%s PARTITION OF wide FOR VALUES IN (%1$s)', i)
FROM generate_series(1, 1000) i \gexec
INSERT INTO wide SELECT i, i FROM generate_series(1, 1000) i;
SELECT approx_rank_track('wide', 'wide', 'id', 'score');
SELECT approx_rank_count('wide')});
my $script = $node->basedir . '/noise.sql';
PostgreSQL::Test::Utils::append_to_file($script,
	'CREATE TEMP TABLE noise (id int PRIMARY KEY, note text) ON COMMIT DROP;');
my $noise = IPC::Run::start(
	[
		$node->installed_command('pgbench'), qw(--no-vacuum --client=2 --time=300),
		"--file=$script", $node->connstr('postgres')
	],
	'<', \undef, '>&', \my $output);
wait_until($node, "SELECT count(*) = 2 FROM pg_stat_activity WHERE query LIKE 'CREATE TEMP%'");
is(sql($node, "SET statement_timeout = '60s'; SELECT approx_rank('wide', 999)"),
	2, "new connection $_ finds the metric among unrelated invalidations")
  for 1 .. 3;
$noise->kill_kill;

stop_clean($node);

# Until a cluster has run normally, new tables get oids below those that users' usually have.
my $fresh = new_node('fresh');
my $alone = 'CREATE EXTENSION approx_rank;' . track_sql('low', 'low', 2) . "\nSELECT approx_rank_count('low') AS entries\n";
IPC::Run::run([ $fresh->installed_command('postgres'), '--single', '-D', $fresh->data_dir, 'postgres' ],
	'<', \$alone, '>&', \my $said);
SKIP:
{
	skip 'single-user mode preloads libraries from PostgreSQL 15 on', 1 if $fresh->pg_version < 15;
	like($said, qr/entries = "2"/, 'in single-user mode, a metric is found in the session that tracks it');
}
$fresh->start;
is( sql(
		$fresh, q{
SELECT FROM approx_rank_count('low');
SELECT FROM approx_rank_track('again', 'low', 'id', 'score');
SELECT approx_rank_count('again'), 'low'::regclass::oid < 16384}),
	'2|t',
	'and so is a later one on that table');
stop_clean($fresh);
done_testing();
