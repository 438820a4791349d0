#!/usr/bin/env perl
# A build that outgrows maintenance_work_mem goes through temporary files, and
# gives the same boards.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main',
	conf => "maintenance_work_mem = 1MB\nwork_mem = 256MB\nlog_temp_files = 0\nautovacuum = off");

# Runs SQL, and gives the number of temporary files that were logged meanwhile.
sub temporary_files
{
	my ($sql) = @_;
	my $start = -s $node->logfile;

	sql($node, $sql);
	return scalar(() = slurp_file($node->logfile, $start) =~ /temporary file: path/g);
}

# Tracks the rows of a query as metric "m".  Checks that a build of them writes
# at least "files" temporary files, or none for zero, and that it is right.
sub builds_right
{
	my ($name, $rows, %option) = @_;
	my $files = delete $option{files};
	my $arguments = '';

	$arguments .= ", board_column => 'board'" if $option{boards};
	$arguments .= ", top_size => $option{top_size}" if $option{top_size};
	sql($node, qq{
SET client_min_messages = warning;
DROP TABLE IF EXISTS scores CASCADE;
CREATE UNLOGGED TABLE scores AS $rows;
SELECT approx_rank_track('m', 'scores', 'id', 'score'$arguments);
SELECT approx_rank_rebuild('m')});
	cmp_ok(temporary_files("SELECT approx_rank_rebuild('m')"),
		$files ? '>=' : '==', $files, "$name: temporary files");
	ranks_match($node, 'm', "$name: ranks", %option);

	# Verify collects the rows again, this time in memory.
	is( sql($node, "SET maintenance_work_mem = '256MB'; SELECT ok FROM approx_rank_verify('m')"),
		't', "$name: equals a build in memory");
	is(sql($node, "SELECT ok FROM approx_rank_verify('m')"), 't', "$name: verifies");
	return;
}

# A query for $count rows in a scrambled order, with these id and board expressions.
sub rows
{
	my ($count, $id, $board) = @_;
	return "SELECT $id AS id, score, $board AS board "
	  . "FROM (@{[ scores_sql(1, $count) ]}) AS s ORDER BY hashint4(s.id)";
}

my $text = q{(repeat('x', id % 40) || id) COLLATE "C"};

builds_right('a small board', rows(3000, 'id', 0), files => 0);
builds_right('one large board', rows(80_000, 'id - 40000', 0), files => 1);
builds_right('text ids', rows(80_000, $text, 0), files => 1);
builds_right('a long list', rows(60_000, 'id', 0), files => 1, top_size => 50_000);
builds_right('a long list of text ids', rows(30_000, $text, 0), files => 1, top_size => 20_000);
builds_right(
	'rising scores in large ties',
	'SELECT -i AS id, i / 5000 AS score FROM generate_series(1, 80000) AS i',
	files => 1);
builds_right(
	'boards of all sizes',
	rows(60_000, $text, q{repeat('b', 9) || width_bucket(ln(id), 0, 11, 30)}),
	files => 1,
	boards => 1,
	top_size => 50);
builds_right(
	'boards one after another',
	"SELECT *, id / 30 AS board FROM (@{[ scores_sql(1, 40_000) ]}) AS s",
	files => 1,
	boards => 1);

# Every entry of an exact board is listed, in the order of score, tie-break and id.
for my $id ('id - 20000', $text)
{
	sql($node, qq{
DROP TABLE scores CASCADE;
CREATE UNLOGGED TABLE scores AS
SELECT id, score / 1000 AS score, nullif(score % 5 - 2, 0) AS tie FROM (@{[ rows(40_000, $id, 0) ]}) AS r;
SELECT approx_rank_track('m', 'scores', 'id', 'score', tie_break_column => 'tie',
                         exact => true, top_size => 40000)});
	cmp_ok(temporary_files("SELECT approx_rank_rebuild('m')"), '>=', 1, "exact, ids $id: spills");
	is( sql(
			$node, q{
SELECT count(*) FROM approx_rank_top('m', 40000) WITH ORDINALITY AS t (rank, id, score, place)
NATURAL JOIN (SELECT id::text, rank() OVER (ORDER BY score DESC),
                     row_number() OVER (ORDER BY score DESC, tie, scores.id) AS place
              FROM scores) AS truth}
		),
		40_000,
		"exact, ids $id: every rank and place");
	is(sql($node, "SELECT ok FROM approx_rank_verify('m')"), 't', "exact, ids $id: verifies");
}

# These leave more runs than one merge can read, so a second file is needed.
builds_right(
	'many interleaved boards', rows(80_000, 'id', 'id % 20000'),
	files => 2,
	boards => 1);
builds_right(
	'wide ids and labels',
	rows(3000, q{(id || repeat('x', 9000)) COLLATE "C"}, q{repeat('b', 9000) || id % 3}),
	files => 2,
	boards => 1,
	top_size => 20);

# An error while spilling leaves no file, and the next build works.
fails_with($node, "SET temp_file_limit = '1MB'; SELECT approx_rank_rebuild('m')",
	'53400', 'a build obeys temp_file_limit');
wait_until($node, 'SELECT count(*) FROM pg_ls_tmpdir()', '0');
ranks_match($node, 'm', 'after that error', boards => 1, top_size => 20);

stop_clean($node);
done_testing();
