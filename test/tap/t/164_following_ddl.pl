# Partitions, unlogged tables, databases and defined metrics on a standby that follows the log.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_primary('primary');
sql($primary, q{
	CREATE TABLE weeks (id integer, board integer, score integer) PARTITION BY RANGE (board);
	CREATE TABLE early PARTITION OF weeks FOR VALUES FROM (1) TO (10);
	CREATE TABLE middle PARTITION OF weeks FOR VALUES FROM (10) TO (20);
	CREATE TABLE late PARTITION OF weeks FOR VALUES FROM (20) TO (30);
	INSERT INTO weeks SELECT i, i % 3 * 10 + 1, i FROM generate_series(1, 300) i;
	SELECT approx_rank_track('weeks', 'weeks', 'id', 'score', board_column => 'board');
	CREATE TABLE runs AS SELECT i AS id, i % 40 AS solved, i % 7 AS penalty, i % 5 > 0 AS valid
	  FROM generate_series(1, 3000) i;
	SELECT approx_rank_define('runs',
	  'SELECT id, dense_rank() OVER (ORDER BY solved DESC, penalty) FROM runs WHERE valid')});
my $standby = start_standby('standby', $primary);
wait_following($standby);
wait_ready($standby, $_) for qw(weeks runs);
my $s = session($standby);

sub after
{
	my ($change, $query) = @_;

	sql($primary, "$change; SELECT txid_current()");
	replayed($primary, $standby);
	return sql($s, $query);
}

sub counts
{
	my @boards = @_;
	return 'SELECT ' . join ', ', map { "approx_rank_count('weeks', $_)" } @boards;
}

is( after('UPDATE runs SET penalty = 9, valid = NOT valid WHERE id % 97 = 0', q{
	SELECT count(*) FILTER (WHERE approx_rank_of('runs', id) IS DISTINCT FROM r),
	  (SELECT builds FROM approx_rank_metrics WHERE metric = 'runs')
	FROM (SELECT id, dense_rank() OVER (ORDER BY solved DESC, penalty) AS r FROM runs WHERE valid) ranked}),
	'0|1', 'a defined metric, which has no image, is followed');

is(after('TRUNCATE late', counts(1, 11, 21)), '100|100|0', 'a partition is truncated');
is( after(q{
	DROP TABLE late; CREATE TABLE late AS SELECT i AS id, 22 AS board, i AS score FROM generate_series(1, 50) i;
	ALTER TABLE weeks ATTACH PARTITION late FOR VALUES FROM (20) TO (30)}, counts(21, 22)),
	'0|50', 'another takes its place');
sql($s, 'SELECT count(*) FROM approx_rank_boards');
wait_ready($standby, 'weeks');

# An older transaction commits to a partition that is being detached, and a second keeps that going.
my ($old, $older, $detacher) = map { session($primary) } 1 .. 3;
sql($old, 'BEGIN; INSERT INTO weeks VALUES (1000, 1, 5), (1001, 2, 5), (1002, 11, 5)');
sql($older, 'BEGIN; SELECT count(*) FROM weeks');
$detacher->block_on('Lock', 'ALTER TABLE weeks DETACH PARTITION early CONCURRENTLY');
is(after('SELECT', counts(1, 11)), '0|100', 'DETACH CONCURRENTLY takes boards away at once');
without_launcher(
	$standby,
	sub {
		sql($old, 'COMMIT');
		is(after('SELECT', counts(1, 2, 11)), '0|0|101', "an older transaction's rows in that partition do not count");
	});
like(sql($s, "SELECT last_scan_cause FROM approx_rank_status WHERE metric = 'weeks'"),
	qr/being detached/, 'meanwhile reads scan, and the view says why');
sql($older, 'COMMIT');
$detacher->end_query;
$_->quit for $old, $older, $detacher;
is(after('SELECT', counts(1, 2, 11)), '0|0|101', 'afterwards the boards are shared again');
wait_ready($standby, 'weeks');

# A metric that is copied with its database, and dropped with it
sql($primary, 'CREATE DATABASE original');
sql([ $primary, 'original' ], 'CREATE EXTENSION approx_rank');
track_scores([ $primary, 'original' ]);
sql($primary, 'CREATE DATABASE copy TEMPLATE original');
sql([ $primary, 'copy' ], 'DELETE FROM scores WHERE id > 2990');
replayed($primary, $standby);
ranks_match([ $standby, $_ ], 'm', "database $_ has boards of its own") for qw(original copy);
my $used = sql($s, 'SELECT memory_used FROM approx_rank_info');
sql($primary, 'DROP DATABASE original; DROP DATABASE copy');
ok(wait_until($s, "SELECT memory_used < $used FROM approx_rank_info"), 'which go with it');

# A write bypasses the triggers, and only the primary is verified.
my $careless = start_primary('careless');
my $misled = start_standby('misled', $careless);
my $has_triggers = "UPDATE pg_class SET relhastriggers = %s WHERE oid = 'scores'::regclass;";
wait_following($misled);
sql($careless, sprintf("$has_triggers DELETE FROM scores WHERE id = 1; $has_triggers", 'false', 'true'));
replayed($careless, $misled);
is(sql($misled, "SELECT approx_rank_count('m')"), 3000, 'a standby misses what the triggers miss');
standby_rebuilds($careless, $misled, "SELECT approx_rank_verify('m')", 'until the primary finds out');
$_->stop for $misled, $careless;

# Unlogged tables have no rows here, and none after promotion.
after(q{
	CREATE UNLOGGED TABLE unlogged PARTITION OF weeks FOR VALUES FROM (30) TO (40);
	INSERT INTO weeks VALUES (1, 31, 1), (2000, 11, 1);
	ALTER TABLE scores SET UNLOGGED}, 'SELECT');
is(sql($s, counts(11)), 102, 'a logged partition is served beside an unlogged one');
fails_with($s, counts(31), [ '0A000', 'during recovery' ], 'whose boards fail, as a query on it does');
is(sql($s, following()), 'the table is unlogged', 'an unlogged table is not followed');
is(wait_until($s, "SELECT approx_rank_count('m')", 3000), 3000, 'its image serves');
is(sql($primary, 'SELECT DISTINCT metric FROM approx_rank_images'), 'm', 'and is the only one');
is(logged_bytes($primary, 'DELETE FROM scores WHERE id = 1'), 0, 'its changes write no WAL');

stop_clean($primary);
$standby->promote;
is(sql($s, counts(11, 31) . ", approx_rank_count('m')"), '102|0|0', 'promotion empties their boards');
$s->quit;
stop_clean($standby);
done_testing();
