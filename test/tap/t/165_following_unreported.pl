# What a standby's boards must survive although no batch reports it.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Hold    qw(hold_builds);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_primary('primary', conf => 'approx_rank.publish = off');
my $standby = start_standby('standby', $primary);
wait_following($standby);

standby_keeps(
	$primary, $standby, q{
	BEGIN; ALTER TABLE scores SET UNLOGGED; UPDATE scores SET score = 999999 WHERE id = 1;
	ALTER TABLE scores SET LOGGED; COMMIT}, 'a write while the table is briefly unlogged');

# The primary has no boards of a database that nobody has used there.
sql($primary, 'CREATE DATABASE original');
sql([ $primary, 'original' ], 'CREATE EXTENSION approx_rank');
track_scores([ $primary, 'original' ]);
my $copy = 'CREATE DATABASE copy TEMPLATE original';
my $has_oid = sql($primary, 'SHOW server_version_num') >= 150_000;
$copy .= ' OID 99999' if $has_oid;
sql($primary, $copy);
replayed($primary, $standby);
ranks_match([ $standby, 'copy' ], 'm', 'a copied database is read on the standby alone');
sql([ $primary, 'original' ], 'UPDATE scores SET score = 999999 WHERE id = 2');
sql($primary, "DROP DATABASE copy; $copy");
replayed($primary, $standby);
ranks_match([ $standby, 'copy' ], 'm', 'its boards do not pass to another with its oid');
sql($primary, 'DROP DATABASE copy; DROP DATABASE original');

# DROP INDEX CONCURRENTLY does not wait for a standby's build, which has chosen the index and awaits its turn.
sql($primary, q{
	DROP TABLE scores;
	CREATE TABLE scores (id text, board integer, score integer);
	ALTER TABLE scores ALTER id SET STORAGE EXTERNAL;
	INSERT INTO scores SELECT i, i % 100, i FROM generate_series(1, 3000) i;
	INSERT INTO scores VALUES (repeat('x', 2500), 1, 0);
	CREATE INDEX by_board ON scores (board);
	ANALYZE scores});
without_launcher(
	$standby,
	sub {
		my ($first, $second) = map { session($standby) } 1 .. 2;
		my ($early, $late, $dropper) = map { session($primary) } 1 .. 3;
		my $leader = "SELECT id FROM approx_rank_top('m', 1, 0, 1)";

		sql($primary, "SELECT approx_rank_track('m', 'scores', 'id', 'score', board_column => 'board')");
		wait_ready($primary, 'm');
		my $holder = hold_builds($primary);
		sql($primary, 'SELECT txid_current(), pg_switch_wal()');
		replayed($primary, $standby);
		$first->block_on('relation', $leader);
		$second->block_on('advisory', $leader);

		sql($early, 'BEGIN; LOCK scores IN ACCESS SHARE MODE');
		$dropper->block_on('Lock', 'DROP INDEX CONCURRENTLY by_board');
		sql($late, 'BEGIN; LOCK scores IN ACCESS SHARE MODE');
		sql($early, 'COMMIT');
		wait_until($primary, "SELECT NOT indislive FROM pg_index WHERE indexrelid = 'by_board'::regclass");
		sql($primary, "INSERT INTO scores VALUES ('unindexed', 1, 999999)");
		replayed($primary, $standby);

		sql($standby, 'SELECT pg_cancel_backend(' . $first->pid . ')');
		$first->answer;
		$holder->quit;
		$second->end_query;
		is(sql($second, $leader), 'unindexed', 'a build does without an index that is no longer kept up');
		sql($late, 'COMMIT');
		$dropper->end_query;
		$_->quit for $first, $second, $early, $late, $dropper;
	});

# Promotion empties an unlogged partition, also of a prepared transaction's rows.
sql($primary, q{
	CREATE TABLE weeks (id integer, board integer, score integer) PARTITION BY LIST (board);
	CREATE TABLE kept PARTITION OF weeks FOR VALUES IN (1);
	CREATE UNLOGGED TABLE lost PARTITION OF weeks FOR VALUES IN (2);
	SELECT approx_rank_track('weeks', 'weeks', 'id', 'score', board_column => 'board');
	BEGIN; INSERT INTO weeks VALUES (1, 1, 10), (2, 2, 20); PREPARE TRANSACTION 'both'});
replayed($primary, $standby);
stop_clean($primary);
$standby->promote;
my $counts = "SELECT approx_rank_count('weeks', 1), approx_rank_count('weeks', 2)";
is(sql($standby, "$counts; COMMIT PREPARED 'both'; $counts"), "0|0\n1|0", 'its commit adds only the rows that are left');

stop_clean($standby);
done_testing();
