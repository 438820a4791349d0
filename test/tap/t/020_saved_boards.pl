#!/usr/bin/env perl
# Boards survive a clean restart, and a file that may be out of date is never used.
use strict;
use warnings FATAL => 'all';
use feature qw(bitwise);

use ApproxRank::Test qw(:all);
use File::Copy qw(copy);
use IPC::Run ();
use POSIX ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node(
	'main',
	allows_streaming => 1,
	has_archiving => 1,
	conf => "autovacuum = off\napprox_rank.publish = off\nlog_statement = none");
my $dir = PostgreSQL::Test::Utils::tempdir;

sub file_of
{
	my ($server) = @_;
	return $server->data_dir . '/pg_stat/approx_rank.boards';
}
my $file = file_of($node);
my $files = q{SELECT count(*) FROM pg_ls_dir('pg_stat') AS f WHERE f ~ 'approx_rank.boards'};

track_scores($node);
sql($node, qq{
CREATE TABLE games AS
  SELECT id, score, id % 3000 AS room, id % 2 AS season, 'mode ' || id % 3 AS mode,
    nullif(id % 11, 0) AS took, repeat('p', id % 60) || id AS player
  FROM (@{[ scores_sql(1, 12000) ]}) AS s;
CREATE UNLOGGED TABLE quick AS @{[ scores_sql(1, 2000) ]};
CREATE TABLE nothing (id integer, score integer);
SELECT approx_rank_track('exact', 'games', 'player', 'score', exact => true),
  approx_rank_track('tied', 'games', 'id', 'score', tie_break_column => 'took', top_size => 2500),
  approx_rank_track('rooms', 'games', 'id', 'score', board_column => 'room'),
  approx_rank_track('modes', 'games', 'id', 'score', board_columns => '{season,mode}'),
  approx_rank_track('quick', 'quick', 'id', 'score'),
  approx_rank_track('nothing', 'nothing', 'id', 'score', board_column => 'id')}
);

my $rise = q{
UPDATE scores SET score = score + 40000 WHERE id % 97 = 0;
UPDATE games SET score = score + 40000 WHERE id % 397 = 0};

# Names what differs from the tables, in any metric.
sub all_mismatches
{
	my ($on) = @_;

	return join '', mismatches($on, 'm'), mismatches($on, 'quick', from => 'quick'),
	  sql($on, q{
WITH truth AS (
  SELECT *, rank() OVER (ORDER BY score DESC) AS overall,
    row_number() OVER (ORDER BY score DESC, player COLLATE "C") AS by_name,
    row_number() OVER (ORDER BY score DESC, took, id) AS by_time,
    rank() OVER (PARTITION BY room ORDER BY score DESC) AS in_room,
    rank() OVER (PARTITION BY season, mode ORDER BY score DESC) AS in_mode
  FROM games)
SELECT concat_ws(', ',
  min('exact ranks') FILTER (WHERE approx_rank('exact', score) IS DISTINCT FROM overall),
  CASE WHEN array_agg(player ORDER BY by_name)
    IS DISTINCT FROM ARRAY(SELECT id FROM approx_rank_top('exact', 12000)) THEN 'exact list' END,
  CASE WHEN array_agg(id::text ORDER BY by_time) FILTER (WHERE by_time <= 2500)
    IS DISTINCT FROM ARRAY(SELECT id FROM approx_rank_top('tied', 2500)) THEN 'tie-break' END,
  min('rooms') FILTER (WHERE approx_rank('rooms', score, room) IS DISTINCT FROM in_room),
  min('modes') FILTER (WHERE in_mode <= 1000
    AND approx_rank('modes', score, ROW(season, mode)) IS DISTINCT FROM in_mode),
  nullif(approx_rank_count('rooms', -1) + approx_rank_count('nothing', 1), 0))
FROM truth});
}

# The metrics that have been built since the server started, other than for upkeep.
sub built
{
	my ($on) = @_;
	return sql($on, q{
SELECT string_agg(metric, ' ' ORDER BY metric) FROM approx_rank_metrics
WHERE builds > 0 AND last_build_reason NOT IN ('refit', 'refill')});
}
my $everything = 'exact m modes nothing quick rooms tied';

# Checks all ranks, and which metrics had to be built for them.
sub serves
{
	my ($on, $built, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is(all_mismatches($on), '', "$name: ranks");
	return is(built($on), $built, "$name: builds");
}

# Stops a server whose boards are all in memory.
sub stop_saving
{
	my ($server, $mode) = @_;

	wait_until($server, q{SELECT bool_and(state = 'ready') FROM approx_rank_metrics});
	wait_until($server, 'SELECT worker_state FROM approx_rank_info', 'running');
	$server->stop($mode // 'fast');
	-f file_of($server) or die 'no boards were saved';
	return;
}

# Starts a server, with settings for this run only, and returns a reader of its new log lines.
sub start_with
{
	my ($server, @settings) = @_;
	my $conf = $server->data_dir . '/postgresql.conf';
	my $usual = slurp_file($conf);
	my $offset = -s $server->logfile // 0;

	$server->append_conf('postgresql.conf', join "\n", @settings, '');
	$server->start;
	write_file($conf, $usual);
	return sub { return slurp_file($server->logfile, $offset) };
}

sub write_file
{
	my ($path, $bytes) = @_;

	open my $handle, '>:raw', $path or die "could not open $path: $!";
	print {$handle} $bytes;
	close $handle or die "could not write $path: $!";
	return;
}

# Starts a server that must say why it ignores its file, and build everything.
sub refuses
{
	my ($server, $reason, $name, @settings) = @_;
	my $log = start_with($server, @settings);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	like($log->(), qr/ignoring its saved boards.*\n.*$reason/, "$name: the reason");
	is(wait_until($server, $files, 0), 0, "$name: the file goes");
	return serves($server, $everything, $name);
}

sub pid_of
{
	my ($type) = @_;
	return wait_until($node, "SELECT pid FROM pg_stat_activity WHERE backend_type = '$type'",
		qr/^\d+$/);
}

my $no_launcher = 'max_worker_processes = 0';

# Clean restarts

serves($node, $everything, 'before any restart');
my $sizes = 'SELECT metric, boards, entries, bytes FROM approx_rank_metrics ORDER BY metric';
my $before = sql($node, $sizes);
stop_saving($node);
copy($file, "$dir/earlier") or die "could not copy $file: $!";
$node->start;
serves($node, '', 'a fast shutdown');
is(sql($node, 'SELECT sum(builds) FROM approx_rank_metrics'), 0, 'no table was scanned');
is(sql($node, $sizes), $before, 'the boards are as they were');
wait_until($node, $files, 0);

sql($node, $rise);
stop_saving($node, 'smart');
$node->start;
$node->restart;
serves($node, '', 'a smart shutdown, and a restart without a read');

my $open = session($node);
$open->query('CREATE TEMP TABLE dropped_at_exit (); BEGIN; DELETE FROM scores WHERE id < 50');
stop_saving($node);
$open->quit;
start_with($node, $no_launcher);
sql($node, $rise) for 1 .. 3;
is(sql($node, 'SELECT sum(bytes), count(boards) FROM approx_rank_metrics'),
	'0|0', 'neither a write nor a view loads a board');
serves($node, '', 'an open transaction, and writes before the load');

$node->stop;
ok(!-e $file, 'nothing is saved without the launcher');
like(slurp_file($node->logfile), qr/did not save its boards.*\n.*launcher was not running/, 'the log says so');
$node->start;

# Starts that fail before the server has changed anything, each at another stage.
stop_saving($node);
for my $case (
	[ 'pg_hba.conf', 'typo' ],
	[ 'postgresql.conf', "approx_rank.save = off\nssl = on" ],
	[ 'recovery.signal', '' ])
{
	my $path = $node->data_dir . "/$case->[0]";
	my $usual = -e $path ? slurp_file($path) : undef;

	append_to_file($path, "$case->[1]\n");
	$node->start(fail_ok => 1) and die "the server started despite $case->[0]";
	defined $usual ? write_file($path, $usual) : unlink $path;
	ok(-e $file, "a start that fails over $case->[0] keeps the file");
}
$node->start;
serves($node, '', 'a start after failed ones');

# A named pipe in the file's place stops a load until the pipe is opened for writing.
stop_saving($node);
my $pipe_log = start_with($node, $no_launcher);
unlink $file;
POSIX::mkfifo($file, 0600) or die "could not make $file: $!";
my $loader = session($node);
$loader->begin_query(q{SELECT approx_rank_count('m')});
wait_until($node, q{SELECT count(*) FROM pg_locks WHERE classid = 'pg_trigger'::regclass}, 1);
is(sql($node, q{SELECT state FROM approx_rank_metrics WHERE metric = 'm'}),
	'pending', 'a load does not hold the boards lock');
write_file($file, '');
is($loader->end_query, 3000, 'a load that fails ends in a build');
like($pipe_log->(), qr/ignoring the saved boards.*\n.*Could not read the file/, 'and is logged');
$loader->quit;
$node->restart;

stop_saving($node);
my $queue_log = start_with($node, $no_launcher, q{approx_rank.max_memory = '1MB'});
sql($node, 'UPDATE scores SET score = score + 1 WHERE id <= 500;' x 10);
like($queue_log->(), qr/Too many commits were waiting/, 'commits do not queue without end for a load');
ranks_match($node, 'm', 'the board is then built');
$node->restart;

write_file("$dir/writes.sql",
	"\\set id random(1, 3000)\nUPDATE scores SET score = score + 1 WHERE id = :id;\n");
wait_ready($node, 'm');
my $total = sql($node, 'SELECT sum(score) FROM scores');
my $writers = IPC::Run::start(
	[ qw(pgbench -n -c 4 -T 180 -f), "$dir/writes.sql", $node->connstr('postgres') ],
	'>&', \my $ignored);
wait_until($node, "SELECT sum(score) > $total + 200 FROM scores");
stop_saving($node);
$writers->finish;
$node->start;
serves($node, '', 'a shutdown under load');
is(sql($node, q{SELECT approx_rank_rebuild('m'); SELECT faults FROM approx_rank_info}) =~ s/.*\n//r,
	0, 'a rebuild finds the same entries');

# With a lock that is held across the restart, no worker can build the stale board.
sql($node, q{
CREATE TABLE weeks (week integer, id integer, score integer) PARTITION BY LIST (week);
CREATE TABLE week1 PARTITION OF weeks FOR VALUES IN (1);
CREATE TABLE week2 PARTITION OF weeks FOR VALUES IN (2);
INSERT INTO weeks SELECT 1 + id % 2, id, score FROM scores;
SELECT approx_rank_track('weeks', 'weeks', 'id', 'score', board_column => 'week');
SELECT approx_rank_rebuild('weeks')});
my $truncating = session($node);
my $locking = session($node);
$truncating->query('BEGIN; TRUNCATE week1; INSERT INTO week1 VALUES (1, 1, 1)');
$locking->begin_query(q{BEGIN; LOCK week1; PREPARE TRANSACTION 'lock'});
wait_until($node, q{SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND NOT granted}, 1);
$truncating->query('COMMIT');
$locking->answer;
$_->quit for $truncating, $locking;
$node->stop;
start_with($node, $no_launcher);
sql($node, q{ROLLBACK PREPARED 'lock'});
is(sql($node, q{SELECT approx_rank_count('weeks', 2)}) . ' ' . builds($node, 'weeks'),
	'1500 0', 'the neighbour of a stale board is loaded');
is(sql($node, q{SELECT approx_rank_count('weeks', 1)}) . ' ' . builds($node, 'weeks'),
	'1 1', 'a stale board is built');
$node->restart;
wait_ready($node, 'weeks');

# A transaction that has truncated a partition reads the table, and so loads nothing.
stop_saving($node);
start_with($node, $no_launcher);
my $private = session($node);
$private->query(q{BEGIN; TRUNCATE week1; SELECT approx_rank_count('weeks', 2)});
sql($node, 'DELETE FROM week2 WHERE id = 1');
is($private->query(q{SELECT approx_rank_count('weeks', 2); ROLLBACK}),
	1499, 'a commit that waits for the load outdates a private board');
$private->quit;
sql($node, 'DROP TABLE weeks');
$node->restart;

sql($node, 'CREATE DATABASE brief');
sql([ $node, 'brief' ], 'CREATE EXTENSION approx_rank');
track_scores([ $node, 'brief' ]);
stop_saving($node);
$node->start;
is(sql([ $node, 'brief' ], q{SELECT approx_rank_count('m'), builds FROM approx_rank_metrics}),
	'3000|0', 'another database');
sql($node, q{DROP DATABASE brief; SELECT approx_rank_untrack('quick');
  SELECT approx_rank_track('quick', 'quick', 'id', 'score')});
$node->restart;
is(all_mismatches($node), '', 'a dropped database and metric: ranks');
like(built($node), qr/^(?:quick)?$/, 'they cost no other metric');

# Settings

stop_saving($node);
my $small_log = start_with($node, q{approx_rank.max_memory = '1MB'});
wait_until($node, $files, 0);
like($small_log->(), qr/ignoring \d+ of the saved boards.*\n.*do not fit/, 'boards that do not fit are logged');
cmp_ok(sql($node, q{SELECT boards FROM approx_rank_metrics WHERE metric = 'rooms'}),
	'<', 3000, 'a smaller max_memory leaves boards out');
is(sql($node, 'SELECT sum(bytes) BETWEEN 1 AND 1024 * 1024 FROM approx_rank_metrics'),
	't', 'the others fit');
stop_saving($node);
$node->start;
is(all_mismatches($node), '', 'boards that were left out are not taken for empty');

stop_saving($node);
refuses($node, 'is off', 'save = off at start-up', 'approx_rank.save = off');
$node->stop;
ok(!-e $file, 'save = off writes no file');
$node->start;

# Prepared transactions

for ([ 'COMMIT', $everything ], [ 'ROLLBACK', '' ])
{
	my ($end, $built) = @{$_};

	sql($node, "BEGIN; $rise; PREPARE TRANSACTION 'p'");
	stop_saving($node);
	start_with($node, $no_launcher);
	sql($node, "$end PREPARED 'p'");
	serves($node, $built, "$end PREPARED before the load");
	$node->restart;
}

sql($node, "BEGIN; $rise; PREPARE TRANSACTION 'p'");
stop_saving($node);
$node->start;
serves($node, '', 'a transaction that is still prepared');
sql($node, q{COMMIT PREPARED 'p'});
is(all_mismatches($node), '', 'COMMIT PREPARED after the load');

# A WAL sender outlives the launcher, for as long as the stopped background writer stays.
sql($node, "BEGIN; $rise; PREPARE TRANSACTION 'p'");
my ($launcher, $bgwriter) = map { pid_of($_) } 'approx_rank launcher', 'background writer';
write_file(
	"$dir/late.sql", qq{
\\! kill -STOP $bgwriter; while kill -0 $launcher 2>/dev/null; do sleep 0.05; done
COMMIT PREPARED 'p';
\\! kill -CONT $bgwriter
});
my $late = IPC::Run::start(
	[ qw(psql -Xq -f), "$dir/late.sql", $node->connstr('postgres') . ' replication=database' ]);
pid_of('walsender');
$node->stop;
$late->finish;
like(slurp_file($node->logfile), qr/A transaction ended after they were written/, 'a late commit is noticed');
$node->start;
serves($node, $everything, 'a commit after the boards were written');

# Crashes, and runs without the library

stop_saving($node);
copy($file, "$dir/last") or die "could not copy $file: $!";
$node->start;
sql($node, $rise);
$node->stop('immediate');
ok(!-e $file, 'an immediate shutdown saves nothing');
copy("$dir/last", $file) or die "could not copy to $file: $!";
refuses($node, 'last shutdown', 'a file put back after a crash');
is(sql($node, q{SELECT approx_rank_count('quick')}), 0, 'the unlogged board is empty');
sql($node, 'INSERT INTO quick ' . scores_sql(1, 2000));

for my $mode (qw(fast immediate))
{
	stop_saving($node);
	start_with($node, q{shared_preload_libraries = ''});
	sql($node, $rise);
	$node->stop($mode);
	refuses($node, 'last shutdown', "writes without the library, then $mode shutdown");
}

# Bad files

stop_saving($node);
copy("$dir/earlier", $file) or die "could not copy to $file: $!";
refuses($node, 'last shutdown', 'an earlier file');

my %damage = (
	'an empty file' => sub { return '' },
	'a truncated file' => sub { return substr $_[0], 0, length($_[0]) / 2 },
	'a damaged seal' => sub { return $_[0] ^. ("\0" x 20 . "\1") },
	'a damaged index' => sub { return $_[0] ^. ("\0" x (length($_[0]) - 1) . "\1") });
for my $name (sort keys %damage)
{
	stop_saving($node);
	write_file($file, $damage{$name}->(slurp_file($file)));
	refuses($node, 'damaged', $name);
}

# Only the exact board has the long ids.  This one is deep in its tree.
stop_saving($node);
my $bytes = slurp_file($file);
substr $bytes, rindex($bytes, 'p' x 59), 1, 'q';
write_file($file, $bytes);
my $log = start_with($node);
serves($node, 'exact', 'a damaged board');
like($log->(), qr/ignoring the saved boards of trigger/, 'the log names the metric');

my $library = "$dir/approx_rank.so";
stop_saving($node);
write_file($library, slurp_file($node->config_data('--pkglibdir') . '/approx_rank.so') . "\0");
$log = start_with($node, "shared_preload_libraries = '$library'", $no_launcher);
like($log->(), qr/Another build of the library/, 'another build of the library');
$node->restart;

# Failures to write

wait_until($node, q{SELECT bool_and(state = 'ready') FROM approx_rank_metrics});
mkdir "$file.tmp" or die "could not make $file.tmp: $!";
$node->stop;
$node->start;
like(slurp_file($node->logfile), qr/could not save its boards.*File exists/, 'a file that cannot be made');
serves($node, $everything, 'a file that cannot be made');
rmdir "$file.tmp" or die "could not remove $file.tmp: $!";

SKIP:
{
	# A limit on the size of files fails a write half way, as a full disk does.
	skip 'needs prlimit', 4 if $^O ne 'linux';
	system_or_bail('prlimit', '--fsize=500000', '--pid', pid_of('approx_rank launcher'));
	$node->stop;
	is_deeply([ glob "$file*" ], [], 'a full disk leaves no file');
	like(slurp_file($node->logfile), qr/could not save its boards.*No space/, 'a full disk is logged');
	$node->start;
	serves($node, $everything, 'a full disk');
}

# Copies of the server

sub copy_of
{
	my ($name, $backup, %option) = @_;
	my $server = PostgreSQL::Test::Cluster->new($name);

	$server->init_from_backup($node, $backup, %option);
	$server->append_conf('postgresql.conf', 'archive_mode = off');
	return $server;
}

stop_saving($node);
$node->backup_fs_cold('cold');
$node->start;
sql($node, $rise);
$node->backup('base');
sql($node, "$rise; SELECT pg_create_restore_point('point'); $rise");
my $segment = sql($node, 'SELECT pg_walfile_name(pg_switch_wal() - 1)');
wait_until($node, "SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver");

my $cold = copy_of('cold', 'cold');
$cold->start;
serves($cold, '', 'a cold copy');
stop_clean($cold);

my $base = copy_of('base', 'base');
copy(file_of($cold), file_of($base)) or die "could not copy the boards: $!";
refuses($base, 'last shutdown', 'a base backup');
stop_clean($base);

my $point = copy_of('point', 'cold', has_restoring => 1, standby => 0);
$log = start_with($point, q{recovery_target_name = 'point'}, 'recovery_target_action = promote');
wait_until($point, 'SELECT NOT pg_is_in_recovery()');
like($log->(), qr/starting in recovery/, 'a cold copy that recovers ignores its file');
serves($point, $everything, 'recovery to a point in time');
stop_clean($point);

my $standby = copy_of('standby', 'cold', has_streaming => 1, has_restoring => 1);
$log = start_with($standby);
like($log->(), qr/starting in recovery/, 'a standby ignores its file');
$node->wait_for_catchup($standby, 'replay', $node->lsn('flush'));
$standby->stop;
ok(!-e file_of($standby), 'a standby saves nothing');
$standby->start;
$standby->promote;
serves($standby, $everything, 'a promoted standby');
stop_saving($standby);
$standby->start;
serves($standby, '', 'its first restart');
stop_clean($standby);

# The crowd widens one bucket to about 6% of its rank.
my $other = start_node('other', conf => 'approx_rank.tolerance = 1');
sql($other, q{
CREATE TABLE scores AS SELECT id, id * 1000 AS score FROM generate_series(1, 20000) AS id;
SELECT approx_rank_track('m', 'scores', 'id', 'score')});
wait_ready($other, 'm');
sql($other, 'INSERT INTO scores SELECT -i, 15000000 + i FROM generate_series(1, 300) AS i');
stop_saving($other);
$other->start;
is(sql($other, q{
SELECT worst - best >= 300, builds FROM approx_rank_detail('m', 15000100), approx_rank_metrics}),
	't|0', 'a loose tolerance keeps a crowded board');
stop_saving($other);
start_with($other, 'approx_rank.tolerance = 0.02');
is(wait_until($other, 'SELECT last_build_reason FROM approx_rank_metrics', qr/\w/),
	'refit', 'a tighter tolerance refits a saved board');
stop_saving($other);
stop_saving($node);
copy(file_of($other), $file) or die "could not copy to $file: $!";
refuses($node, 'last shutdown', "another server's file");

stop_clean($node);
done_testing();
