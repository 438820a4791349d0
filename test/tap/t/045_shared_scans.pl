#!/usr/bin/env perl
# The worker builds several metrics of a table in one scan.  No read waits for
# another metric's rows because of that, or fails with another metric's error.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => "maintenance_work_mem = 16MB\nautovacuum = off");
my $s = session($node);
my $small = "SELECT approx_rank_count('small')";
my $invalidate = 'ALTER TABLE scores DISABLE TRIGGER USER, ENABLE TRIGGER USER';

# Waits until the workers have gone and the table has had at least so many scans; gives the number.
sub scans
{
	my ($table, $least) = @_;
	my $scans = "SELECT pg_stat_get_numscans('$table'::regclass)";

	wait_until($node,
		"SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'approx_rank builder'", 0);
	wait_until($node, "$scans >= $least");
	return sql($node, $scans);
}

sql($node, qq{
CREATE TABLE ten AS @{[ scores_sql(1, 3000) ]};
SELECT approx_rank_track('m' || n, 'ten', 'id', 'score', top_size => n) FROM generate_series(1, 10) AS n});
wait_until($node, "SELECT bool_and(state = 'ready') FROM approx_rank_metrics");
is(scans('ten', 1), 1, 'one scan serves ten metrics');
ranks_match($s, "m$_", "metric m$_ of that scan is right", from => 'ten', top_size => $_) for 1, 10;
sql($s, 'DROP TABLE ten');

# Metric "big" needs temporary files.  Its first row is where hold_builds stops a scan.
sql($s, q{
CREATE TABLE scores (id integer, name text, score integer, rare integer);
ALTER TABLE scores ALTER name SET STORAGE EXTERNAL;
INSERT INTO scores VALUES (0, repeat('x', 2500), 0, NULL);
INSERT INTO scores SELECT i, repeat(md5(i::text), 10), i, CASE WHEN i <= 3 THEN i END
FROM generate_series(1, 60000) AS i;
SELECT approx_rank_track('small', 'scores', 'id', 'rare'),
  approx_rank_track('big', 'scores', 'name', 'score', exact => true)});
wait_ready($s, $_) for qw(small big);

my $states = q{SELECT string_agg(state, ' ' ORDER BY metric) FROM approx_rank_metrics};
my $holder = hold_builds($node);
sql($s, $invalidate);
my $worker = held_builder($node);
is(sql($s, $states), 'building building', 'the worker scans for both metrics');

# The next holder queues behind the scan's look at the long name, and stops any later scan there.
my $reader = session($node);
my $next = session($node);
my $builds = builds($s, 'big');
my $index = sql($s, "SELECT indexrelid::regclass FROM pg_index, pg_class AS c
	WHERE c.oid = 'scores'::regclass AND indrelid = reltoastrelid");
$reader->block_on('Lock', $small);
$next->block_on('Lock', "BEGIN; REINDEX INDEX $index");
$holder->quit;
is($reader->end_query, 3, 'a reader waits for that scan');
$next->end_query;
is(builds($s, 'big'), $builds, 'and the other metric leaves it');
$next->quit;
wait_ready($s, 'big');
is(sql($s, "SELECT approx_rank_count('big')"), 60001, 'to be built afterwards');

set_setting($node, 'temp_file_limit', '1MB');
my $log_start = -s $node->logfile;
sql($s, $invalidate);
wait_until($s, $states, 'failed ready');
like(
	slurp_file($node->logfile, $log_start),
	qr/temp_file_limit.*temp_file_limit/s,
	'the shared scan fails, and then the big metric alone');
is(sql($s, 'SELECT metric FROM approx_rank_metrics WHERE last_error IS NOT NULL'),
	'big', 'only that metric shows the error');

$_->quit for $s, $reader;
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
restart_without_boards($node);
is(sql($node, $small), 3, "a reader's own scan does not fail for another metric");
is(builds($node, 'big'), 0, 'and builds no other');

($s, $reader) = (session($node), session($node));
sql($s, $invalidate);
$holder = hold_builds($node);
$reader->block_on('Lock', "SELECT approx_rank_count('big')");
is(sql($s, "SET lock_timeout = '20s'; $small"), 3, "a reader does not queue behind another metric's build");
$holder->quit;
like(($reader->answer)[1], qr/53400/, "whose error is that metric's own");

$_->quit for $s, $reader;
stop_clean($node);
done_testing();
