#!/usr/bin/env perl
# pg_dump, pg_restore and pg_upgrade need no manual step.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Cwd qw(getcwd);
use File::Copy qw(copy);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('old');
my $dir = PostgreSQL::Test::Utils::tempdir;

# Dropped columns give the restored tables other column numbers.
sql($node, qq{
CREATE TABLE scores (gone integer, id integer PRIMARY KEY, score integer);
ALTER TABLE scores DROP gone;
INSERT INTO scores @{[ scores_sql(1, 3000) ]};
SELECT approx_rank_track('m', 'scores', 'id', 'score');

CREATE SCHEMA "Race day";
CREATE TABLE "Race day".laps (gone integer, track integer, banned boolean,
  "Time" integer, driver text) PARTITION BY HASH (driver);
ALTER TABLE "Race day".laps DROP gone;
CREATE TABLE laps0 PARTITION OF "Race day".laps FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE laps1 PARTITION OF "Race day".laps FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO "Race day".laps SELECT id % 3, id % 50 = 0, score, 'driver ' || id FROM scores;
SELECT approx_rank_track('Best "lap"', '"Race day".laps', 'driver', 'Time', ascending => true,
  board_column => 'track', exclude_column => 'banned', top_size => 50, low_max => 20);
SELECT approx_rank_finalize('m', 'results')}
);

my $definitions = q{
SELECT metric, score_table, id_column, score_column, ascending, board_column,
  exclude_column, top_size, low_max, public_read
FROM approx_rank_metrics ORDER BY metric};
my $defined = sql($node, $definitions);

sub both_match
{
	my ($on, $name) = @_;

	ranks_match($on, 'm', "$name: plain table");
	return ranks_match(
		$on, 'Best "lap"', "$name: partitioned table",
		from => '(SELECT track AS board, driver AS id, "Time" AS score
				  FROM "Race day".laps WHERE NOT banned) AS laps',
		boards => 1,
		ascending => 1,
		top_size => 50,
		low_max => 20);
}

sub is_restored
{
	my ($on, $name) = @_;

	is(sql($on, $definitions), $defined, "$name: definitions");
	both_match($on, $name);
	sql($on, q{
INSERT INTO scores VALUES (0, 999999);
UPDATE "Race day".laps SET "Time" = "Time" / 2 WHERE driver LIKE '%77'}
	);
	both_match($on, "$name, then writes");
	sql($on, 'DELETE FROM scores WHERE id = 0');
	return;
}

sub dump_to
{
	my ($file, @options) = @_;
	return $node->command_ok(
		[ 'pg_dump', '--no-sync', '-f', "$dir/$file", @options, 'postgres' ],
		"pg_dump @options");
}

sub restore
{
	my ($db, $file, @options) = @_;
	return $node->command_ok(
		[ 'pg_restore', '--exit-on-error', '-d', $db, @options, "$dir/$file" ],
		"pg_restore @options into $db");
}

sql($node, "CREATE DATABASE $_") for qw(plain parallel single parts quiet);

dump_to('plain.sql', '--format=plain');
sql([ $node, 'plain' ], "\\i $dir/plain.sql");
is_restored([ $node, 'plain' ], 'plain dump');

dump_to('all', '--format=directory', '--jobs=2');
restore('parallel', 'all', '--jobs=4');
is_restored([ $node, 'parallel' ], 'parallel restore');

restore('single', 'all', '--single-transaction');
is_restored([ $node, 'single' ], 'restore in one transaction');
restore('plain', 'all', '--clean', '--if-exists');
is_restored([ $node, 'plain' ], 'restore over live metrics');

dump_to('schema', '--format=custom', '--schema-only');
dump_to('data', '--format=custom', '--data-only');
for ([ 'parts', '--jobs=2' ], [ 'quiet', '--disable-triggers' ])
{
	my ($db, $option) = @{$_};

	restore($db, 'schema');
	is(sql([ $node, $db ], "SELECT approx_rank_count('m')"),
		0, 'a schema-only restore gives an empty board');
	restore($db, 'data', $option);
	is_restored([ $node, $db ], "data-only restore $option");
}

# --disable-triggers ends with ENABLE TRIGGER ALL, which must not lose ALWAYS.
my $modes = q{
SELECT string_agg(DISTINCT tgenabled::text, '') FROM pg_trigger
WHERE tgrelid = 'scores'::regclass AND tgfoid = 'approx_rank_trigger'::regproc};
is(sql([ $node, 'parallel' ], $modes), 'A', 'a restore keeps ALWAYS');
is(sql([ $node, 'quiet' ], $modes), 'A', 'also with --disable-triggers');
follows(
	[ $node, 'quiet' ],
	'UPDATE scores SET score = 7 WHERE id < 9',
	'such a metric is served');

# Restoring a table beside its renamed self gives one name to two tables.
my $twice = [ $node, 'single' ];
sql($twice, 'CREATE SCHEMA kept; ALTER TABLE scores SET SCHEMA kept');
dump_to('table.sql', '--table=scores');
sql($twice, "\\i $dir/table.sql");
sql($twice, 'DELETE FROM scores WHERE id < 50; DELETE FROM kept.scores WHERE id > 50');
fails_with(
	$twice, "SELECT approx_rank_count('m')",
	'42710', 'two tables with one metric name');
sql($twice, 'DROP TABLE kept.scores');
ranks_match($twice, 'm', 'until one is dropped');

sql($node, "DROP DATABASE $_") for qw(plain parallel single parts);
stop_clean($node);
copy($node->data_dir . '/pg_stat/approx_rank.boards', "$dir/boards")
  or BAIL_OUT("could not copy the boards: $!");

my $home = getcwd;
my $new = new_node('new');
my $bin = $node->config_data('--bindir');
chdir $dir or BAIL_OUT("could not enter $dir: $!");
command_ok(
	[
		'pg_upgrade', '-b', $bin,
		'-B', $bin, '-d', $node->data_dir,
		'-D', $new->data_dir, '-p', $node->port,
		'-P', $new->port, '-s', $new->host
	],
	'pg_upgrade');
chdir $home or BAIL_OUT("could not return to $home: $!");

# pg_upgrade leaves saved boards behind.  They must be of no use even if copied.
my $boards = 'pg_stat/approx_rank.boards';
ok(!-e $new->data_dir . "/$boards", 'pg_upgrade brings no saved boards');
copy("$dir/boards", $new->data_dir . "/$boards") or BAIL_OUT("could not copy the boards: $!");
$new->start;
wait_ready($new, 'm');
is(builds($new, 'm'), 1, "the old server's boards are not used");
is_restored($new, 'pg_upgrade');
stop_clean($new);

done_testing();
