#!/usr/bin/env perl
# Cold boards make way and come back, and whoever else reads them stays right.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Cost qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node(
	'main',
	allows_streaming => 'logical',
	conf => q{
approx_rank.max_memory = 256kB
approx_rank.source_name = 'main'
approx_rank.log_changes = off
approx_rank.publish = off
approx_rank.publish_rate = 100MB
autovacuum = off});
my $s = session($node);
my %LEAGUES = (from => 'leagues', boards => 1);
my $TRACK = "SELECT approx_rank_track('m', 'leagues', 'id', 'score', board_column => 'board')";

define_rows_read($s);
sql($s, qq{
CREATE TABLE leagues AS SELECT id % 200 AS board, id, score FROM (@{[ scores_sql(1, 20000) ]}) AS s;
CREATE INDEX by_league ON leagues (board);
ANALYZE leagues;
$TRACK});
wait_ready($s, 'm');

sub info { my ($column) = @_; return sql($s, "SELECT $column FROM approx_rank_info"); }

sub cold_board
{
	return sql($s, 'SELECT min(board) FROM leagues
		WHERE board::text NOT IN (SELECT board FROM approx_rank_boards)');
}

# Board 0 is read between all others.  A read notes its time only if the board has changed, or
# after a while.
sql($s, "SELECT approx_rank_count('m', 0)");
my $hot_rows = join '', map {
	sql($s, "UPDATE leagues SET score = score + 1 WHERE board = 0 AND id = 200");
	my $rows = rows_read($s, "SELECT approx_rank_count('m', 0)");
	sql($s, "SELECT approx_rank_count('m', n) FROM generate_series($_ * 10, $_ * 10 + 9) AS n");
	$rows;
} 0 .. 19;
is($hot_rows, '', 'a board in use stays');
cmp_ok(info('evictions'), '>', 50, 'while cold boards make way');
is(info('memory_used <= memory_allowed'), 't', 'within max_memory');

my $cold = cold_board();
my $loads = info('loads');
sql($s, "UPDATE leagues SET score = 900000 + id WHERE id = $cold + 200;
	DELETE FROM leagues WHERE id = $cold + 400");
is(cold_board(), $cold, 'a write does not bring a board back');
like(rows_read($s, "SELECT approx_rank_count('m', $cold)"),
	qr/\Aby_league:(?:99|10[01])\z/, 'a read does, from its own live and dead rows');
is(sql($s, "SELECT approx_rank_count('m', $cold), id FROM approx_rank_top('m', 1, 0, $cold)"),
	'99|' . ($cold + 200), 'with the changes made while it was away');
is(info('loads'), $loads + 1, 'and counts as one load');
is(sql($s, 'SELECT last_build_reason FROM approx_rank_metrics'), 'on demand', 'on demand');
is(sql($s, "SELECT approx_rank_count('m', 999)"), 0, 'a board without rows is empty');
ranks_match($s, 'm', 'one statement reads more boards than fit', %LEAGUES);

is( sql($s, q{
SELECT count(*) BETWEEN 1 AND 199,
  bool_and((entries, best_score) = (SELECT count(*), max(score) FROM leagues WHERE board = b.board::integer))
FROM approx_rank_boards AS b}),
	't|t', 'approx_rank_boards lists the boards in memory');
is( sql($s, q{
SELECT state, (boards, entries) = (SELECT count(*), sum(entries) FROM approx_rank_boards)
FROM approx_rank_metrics}),
	'ready|t', 'approx_rank_metrics counts the same');
is(sql($s, "SELECT ok FROM approx_rank_verify('m')"), 't', 'they pass verification');

# Others have memory for all boards.  The shard has a copy of the table to compare with.
my $standby = start_standby('standby', $node);
my $shard = start_node('shard');
my $address = $node->connstr('postgres') =~ s/'/''/gr;

sql($s, 'CREATE PUBLICATION ranks FOR TABLE approx_rank_images, leagues;
	ALTER TABLE leagues REPLICA IDENTITY FULL');
sql($shard, q{
CREATE TABLE leagues (board integer, id integer, score integer);
CREATE TABLE own AS SELECT id % 200 AS board, -id AS id, id AS score FROM generate_series(1, 400) AS id;
SELECT approx_rank_track('m', 'own', 'id', 'score', board_column => 'board');
SELECT approx_rank_attach('m', 'main')});
sql($shard, "CREATE SUBSCRIPTION ranks CONNECTION '$address' PUBLICATION ranks");
set_setting($node, 'approx_rank.publish', 'on');

sub others_match
{
	my ($when) = @_;

	$node->wait_for_catchup($standby);
	comes_to_match($standby, 'm', "a standby has every board $when", %LEAGUES);
	return comes_to_match($shard, 'm', "so has a shard $when",
		boards => 1, from => '(TABLE leagues UNION ALL TABLE own) AS everyone');
}

others_match('at first');
$cold = cold_board();
sql($s, "DELETE FROM leagues WHERE board = $cold");
my $evictions = info('evictions');
sql($s, 'UPDATE leagues SET score = score + 5000 WHERE id <= 200;
	INSERT INTO leagues VALUES (500, 50000, 1)');
sql($s, "SELECT approx_rank_count('m', n) FROM generate_series(0, 199) AS n");
cmp_ok(info('evictions'), '>', $evictions, 'boards went while they were being published');
others_match('after changes to cold ones');
wait_until($standby, "SELECT approx_rank_count('m', $cold)", 0);

sql($shard, import_sql('copy', 'export', export_image($s, 'm')));
ranks_match($shard, 'copy', 'an export has every board', %LEAGUES);
sql($shard, 'DROP SUBSCRIPTION ranks');
stop_clean($shard);
$standby->stop;

sql($s, qq{
CREATE TABLE events AS SELECT (id > 100)::integer AS board, id, score FROM (@{[ scores_sql(1, 60000) ]}) AS s;
SELECT approx_rank_track('e', 'events', 'id', 'score', board_column => 'board', exact => true)});
my $too_large = "SELECT approx_rank_count('e', 1)";
fails_with($s, $too_large, [ '53200', qr/needs \d+ kB/ ], 'one board that cannot fit is refused');
is(sql($s, "SELECT approx_rank_count('e', 0)"), 100, 'its neighbour is served');
is(sql($s, "SELECT approx_rank_count('m', 500)"), 1, 'and so is another metric');
sql($s, 'UPDATE events SET score = score + 1 WHERE id = 500');

$s->begin_query($too_large);
my ($needed) = ($s->answer)[1] =~ /needs (\d+) kB/;
set_setting($node, 'approx_rank.max_memory', ($needed + 17) . 'kB');
is(sql($node, $too_large), 59900, 'it fits in about as much as it asked for');

$s->quit;
stop_clean($node);
done_testing();
