#!/usr/bin/env perl
# A read waits for no other board's rows, and DDL costs only the boards that it
# touches.  There is no worker, so every build shows in the reader's statistics.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Cost qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
my $s = session($node);
my %WEEKS = (from => '(SELECT week AS board, id, score FROM weeks) AS w', boards => 1, top_size => 10);

# Week 2 is large enough for its removal to be a bulk change.
sub week_rows
{
	my ($week) = @_;
	return "SELECT $week, id, score FROM (@{[ scores_sql(1, $week == 2 ? 40000 : 200) ]}) AS s";
}

define_rows_read($s);
sql($s, 'CREATE TABLE weeks (week integer, id integer, score integer) PARTITION BY LIST (week)');
sql($s, "CREATE TABLE week_$_ PARTITION OF weeks FOR VALUES IN ($_); INSERT INTO weeks " . week_rows($_))
  for 1 .. 8;
sql($s, qq{
SELECT approx_rank_track('weeks', 'weeks', 'id', 'score', board_column => 'week', top_size => 10);

CREATE TABLE days (day date, id integer, score integer) PARTITION BY RANGE (day);
CREATE TABLE january PARTITION OF days FOR VALUES FROM ('2030-01-01') TO ('2030-02-01');
CREATE TABLE february PARTITION OF days FOR VALUES FROM ('2030-02-01') TO ('2030-03-01');
INSERT INTO days SELECT date '2030-01-30' + id % 4, id, score FROM (@{[ scores_sql(1, 400) ]}) AS s;
SELECT approx_rank_track('days', 'days', 'id', 'score', board_column => 'day');

CREATE TABLE leagues AS SELECT id % 20 AS board, id, score FROM (@{[ scores_sql(1, 20000) ]}) AS s;
CREATE INDEX by_league ON leagues (board, score DESC, id);
ANALYZE leagues;
SELECT approx_rank_track('leagues', 'leagues', 'id', 'score', board_column => 'board', top_size => 10);

CREATE TABLE scores AS @{[ scores_sql(1, 3000) ]};
SELECT approx_rank_track('m' || n, 'scores', 'id', 'score', top_size => n) FROM generate_series(1, 10) AS n;
SELECT approx_rank_rebuild(metric) FROM approx_rank_metrics});

$s->quit;
$node->stop('immediate');
$node->start;
$s = session($node);

is(rows_read($s, "SELECT approx_rank_count('m1')"), 'scores:3000', 'a read scans once after a crash');
is(builds($s, 'm10'), 0, 'and for its own metric alone');

is(rows_read($s, "SELECT approx_rank_count('weeks', 8)"), 'week_8:200', 'a load reads one partition');
is(rows_read($s, "SELECT approx_rank_count('leagues', 7)"), 'by_league:1000', 'or one index range');
is(rows_read($s, "SELECT approx_rank_count('days', date '2030-02-0$_')"),
	$_ == 1 ? 'february:200' : '', "a partition's boards share one scan: day $_")
  for 1, 2;

is(sql($s, "SELECT approx_rank_count('days', date '2030-01-31')"), 100,
	'which does not take the boards of other partitions for empty');

# These partitions hold only a part of their last day, or of a day that a sibling divides.
sql($s, q{
CREATE TABLE split (board integer, id integer, score integer) PARTITION BY RANGE (board, id);
CREATE TABLE split_a PARTITION OF split FOR VALUES FROM (0, 0) TO (2, 50);
CREATE TABLE split_b PARTITION OF split FOR VALUES FROM (2, 50) TO (9, 0);
CREATE TABLE nested (LIKE split) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF nested FOR VALUES FROM (0) TO (50) PARTITION BY RANGE (board);
CREATE TABLE high PARTITION OF nested DEFAULT PARTITION BY RANGE (board);
CREATE TABLE low_a PARTITION OF low DEFAULT;
CREATE TABLE high_a PARTITION OF high FOR VALUES FROM (0) TO (2);
CREATE TABLE high_b PARTITION OF high DEFAULT;
INSERT INTO split SELECT 1 + id % 3, id, id FROM generate_series(1, 99) AS id;
INSERT INTO nested TABLE split;
SELECT approx_rank_track(t, t::regclass, 'id', 'score', board_column => 'board')
FROM unnest(ARRAY['split', 'nested']) AS t});
is(sql($s, "SELECT approx_rank_count('$_', n) FROM generate_series(1, 3) AS n"),
	"33\n33\n33", "no board is built from a part of its rows: $_")
  for qw(split nested);

sub ban_leaders
{
	my ($table, $column, $board) = @_;

	return sql($s, qq{
DELETE FROM $table WHERE $column = $board
AND id IN (SELECT id FROM $table WHERE $column = $board ORDER BY score DESC LIMIT 150)});
}

sub reason
{
	my ($metric) = @_;
	return sql($s, "SELECT last_build_reason FROM approx_rank_metrics WHERE metric = '$metric'");
}

ban_leaders('weeks', 'week', 8);
is(rows_read($s, "SELECT approx_rank_top('weeks', 10, 0, 8)"), 'week_8:50', 'a refill reads one partition');
is(reason('weeks'), 'refill', 'and is a refill');
ban_leaders('leagues', 'board', 7);
like(rows_read($s, "SELECT approx_rank_top('leagues', 10, 0, 7)"),
	qr/\Aby_league:[12]?\d\d\z/, "or the start of the board's index range");
is(reason('leagues'), 'refill', 'which is a refill too');
ranks_match($s, 'leagues', 'the leagues are right', from => 'leagues', boards => 1, top_size => 10);

# After a change, reading every week reads just these rows, and gives the right counts.
sub costs
{
	my ($change, $rows, $name) = @_;
	my $every_week = 'FROM generate_series(1, 10) AS n';

	sql($s, $change);
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is(rows_read($s, "SELECT approx_rank_count('weeks', n) $every_week"), $rows, "$name: rows read");
	return is(
		sql($s, "SELECT n $every_week
		WHERE approx_rank_count('weeks', n) <> (SELECT count(*) FROM weeks WHERE week = n)"),
		'', "$name: counts");
}

sql($s, "SELECT approx_rank_rebuild('weeks')");
my $builds = builds($s, 'weeks');
costs('CREATE TABLE week_9 PARTITION OF weeks FOR VALUES IN (9)', '', 'an empty partition');
costs('INSERT INTO weeks ' . week_rows(9), '', 'its first rows');
costs('ALTER TABLE weeks RENAME score TO points', '', 'a renamed column');
costs('ALTER TABLE weeks RENAME points TO score', '', 'renamed back');
is(builds($s, 'weeks'), $builds, 'none of those built anything');

costs('DROP TABLE week_1', '', 'a dropped week');
costs('DELETE FROM weeks WHERE week = 2 AND id > 100', 'week_2:100', 'a bulk deletion');
is(reason('weeks'), 'bulk change', 'which was one');
costs('BEGIN; TRUNCATE week_3; INSERT INTO weeks VALUES (3, 1, 1); COMMIT', 'week_3:1', 'a truncated week');
costs('ALTER TABLE weeks DETACH PARTITION week_4', '', 'a detached week');
costs('ALTER TABLE weeks DETACH PARTITION week_5 CONCURRENTLY', '', 'one detached concurrently');
costs('DELETE FROM week_4 WHERE id > 70; ALTER TABLE weeks ATTACH PARTITION week_4 FOR VALUES IN (4)',
	'week_4:70', 'an attached week');
costs('BEGIN; DROP TABLE week_6; TRUNCATE week_7; ROLLBACK', '', 'DDL that is rolled back');
ranks_match($s, 'weeks', 'the weeks are right', %WEEKS);

sql($s, "SELECT approx_rank_rebuild('days'); TRUNCATE january");
is(rows_read($s, "SELECT approx_rank_count('days', date '2030-01-30' + n) FROM generate_series(0, 3) AS n"),
	'', 'truncating a range of days leaves the next range alone');
is(sql($s, "SELECT approx_rank_count('days', date '2030-01-30' + n) FROM generate_series(0, 3) AS n"),
	"0\n0\n100\n100", 'and empties its own');
sql($s, q{
INSERT INTO days VALUES ('2030-01-30', 0, 1);
SELECT approx_rank_rebuild('days');
BEGIN;
CREATE TEMPORARY TABLE kept AS TABLE days;
TRUNCATE january, february;
INSERT INTO days TABLE kept;
COMMIT});
is(sql($s, "SELECT approx_rank_count('days', date '2030-02-02' - n) FROM generate_series(0, 3) AS n"),
	"100\n100\n0\n1", 'a scan of one partition leaves the stale boards of another to be built');

sql($s, q{
CREATE TYPE mode AS ENUM ('solo', 'duo');
CREATE TABLE games AS SELECT 'duo'::mode AS board, id, id AS score FROM generate_series(1, 50) AS id;
SELECT approx_rank_track('games', 'games', 'id', 'score', board_column => 'board');
SELECT approx_rank_rebuild('games');
ALTER TYPE mode ADD VALUE 'trio' BEFORE 'duo';
INSERT INTO games VALUES ('trio', 51, 1)});
is(rows_read($s, "SELECT approx_rank_count('games', m) FROM unnest(enum_range(NULL::mode)) AS m"),
	'', 'a new enum value touches no board');
ranks_match($s, 'games', 'and has a board of its own', from => 'games', boards => 1);

$s->quit;
stop_clean($node);
done_testing();
