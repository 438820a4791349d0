#!/usr/bin/env perl
# Promise 6 where a statement cannot keep its snapshot: it goes on at a later one only
# if that changes none of the boards that it has answered from.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
my ($reader, $admin, $holder, $other) = map { session($node) } 1 .. 4;
define_gate($node);
sql($node, q{
CREATE FUNCTION place_in_failing_block(id integer) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  place bigint;
BEGIN
  BEGIN
    place := approx_rank_place('m', id, 1);
    RAISE division_by_zero;
  EXCEPTION WHEN division_by_zero THEN
  END;
  RETURN place;
END $$;
CREATE FUNCTION place_or_state(id integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN approx_rank_place('m', id, 1);
EXCEPTION WHEN serialization_failure THEN
  RETURN SQLSTATE;
END $$;
CREATE FUNCTION open_two(fetches boolean) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  a refcursor := 'a';
  b refcursor := 'b';
  n bigint;
BEGIN
  OPEN a NO SCROLL FOR SELECT approx_rank_count('m', 1) FROM generate_series(1, 3);
  OPEN b NO SCROLL FOR SELECT approx_rank_count('m', 1) FROM generate_series(1, 3);
  IF fetches THEN FETCH a INTO n; END IF;
  RETURN n;
END $$;
CREATE FUNCTION count_in_loop() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  n bigint;
BEGIN
  FOR n IN SELECT approx_rank_count('m', 1) FROM generate_series(1, 100) LOOP
    EXIT;
  END LOOP;
  RETURN n;
END $$});

# Boards 1, 3 and 5 have a partition each, and ids 1 to 1000 with the highest first.
sub create_scores
{
	return sql($node, q{
SET client_min_messages = warning;
DROP TABLE IF EXISTS scores, five;
CREATE TABLE scores (board integer, id integer, score integer) PARTITION BY RANGE (board, id);
CREATE TABLE one PARTITION OF scores FOR VALUES FROM (1, 0) TO (1, 2000);
CREATE TABLE three PARTITION OF scores FOR VALUES FROM (3, 0) TO (3, 2000);
CREATE TABLE five PARTITION OF scores FOR VALUES FROM (5, 0) TO (5, 2000);
INSERT INTO scores SELECT board, id, id FROM generate_series(1, 5, 2) AS board, generate_series(1, 1000) AS id;
CREATE INDEX ON scores (id);
SELECT approx_rank_track('m', 'scores', 'id', 'score', board_column => 'board', top_size => 20);
SELECT approx_rank_rebuild('m')});
}

# As read_around(), but gives the SQLSTATE of a statement that fails.
sub outcome
{
	my @arguments = @_;

	return eval { read_around($reader, @arguments) } // ($@ =~ /ERROR:  (\w+)/)[0] // $@;
}

my $count = "approx_rank_count('m', 1)";
my $place = "approx_rank_place('m', 1, 1)";
my $join = 'INSERT INTO scores VALUES (1, 1001, 1001)';
my $rewrite = 'VACUUM FULL one';
my $truncate = "TRUNCATE three; SELECT approx_rank_count('m', 3)";

# A name, what is read first, what happens then, what is read next, and the outcome
for my $case (
	[ 'a rank, a rewrite and a place', $count, $rewrite, $place, '1000|1000' ],
	[ 'with a write in between', $count, "$join; $rewrite", $place, '40001' ],
	[ 'with one that keeps the count', $count, "UPDATE one SET score = 0 WHERE id = 2; $rewrite", $place, '40001' ],
	[ 'with one to another board', $count, "DELETE FROM three WHERE id = 1; $rewrite", $place, '1000|1000' ],
	[ 'a look-up in place of the place', $count, "$join; $rewrite", "approx_rank_of('m', 1001, 1)", '40001' ],
	[ 'a first place', 0, "$join; $rewrite", "$place || ' ' || $count", '0|1001 1001' ],
	[ 'a first look-up', 0, "$join; $rewrite", "approx_rank_of('m', 1001, 1) || ' ' || $count", '0|1 1001' ],
	[ 'another board is truncated', $count, $truncate, "approx_rank_count('m', 3) || ' ' || $place", '1000|0 1000' ],
	[ 'and the first has changed', $count, "$join; $truncate", "approx_rank_count('m', 3)", '40001' ],
	[ 'a failed block has lost its locks', 'place_in_failing_block(1)', "$join; $rewrite", $place, '40001' ],
	[ 'and only a rewrite follows', 'place_in_failing_block(1)', $rewrite, $place, '1000|1000' ],
	[
		'a caught failure leaves the first state', $count, "$join; $rewrite",
		"concat_ws(' ', place_or_state(1), place_or_state(1), $count, approx_rank_count('m', 3))",
		'1000|40001 40001 1000 1000'
	])
{
	my ($name, $before, $meanwhile, $after, $expected) = @{$case};

	create_scores();
	is(outcome($before, $meanwhile, $after), $expected, $name);
}

# No partition can hold the first id, so its look-up locks none.
create_scores();
$reader->query(q{BEGIN;
DECLARE c CURSOR FOR SELECT approx_rank_of('m', id, 1) FROM unnest('{5000,1001}'::int[]) AS id; FETCH c});
sql($node, "$join; $rewrite");
fails_with($reader, 'FETCH c; ROLLBACK', '40001', 'the second look-up of one call site');

# Takes partition five to the last step of its detachment, which then waits for $holder.
sub begin_detaching
{
	$holder->query('BEGIN; LOCK five IN ACCESS SHARE MODE');
	return $admin->block_on('relation', 'ALTER TABLE scores DETACH PARTITION five CONCURRENTLY');
}

sub finish_detaching
{
	$holder->query('COMMIT');
	return $admin->end_query;
}

for my $write (0, 1)
{
	create_scores();
	$reader->query("BEGIN; DECLARE c CURSOR FOR SELECT $place FROM generate_series(1, 2)");
	begin_detaching();
	is($reader->query('FETCH c'), 1000, 'a place while a sibling is being detached');
	finish_detaching();
	sql($node, $join) if $write;
	$write
	  ? fails_with($reader, 'FETCH c; ROLLBACK', '40001', 'and none after a write')
	  : is($reader->query('FETCH c; ROLLBACK'), 1000, 'and the same when it has gone');
}

# A window locks the board's tables, and then the id's.  The sibling goes between the two:
# $other gets a partition that the reader's snapshot lacks as soon as the first step lets it go.
create_scores();
$reader->query(qq{BEGIN; DECLARE c CURSOR FOR
SELECT string_agg(id::text, ' ') FROM approx_rank_around('m', 2500, 1, 1)});
sql($node, q{
CREATE TABLE late PARTITION OF scores FOR VALUES FROM (1, 2000) TO (1, 3000);
INSERT INTO scores VALUES (1, 2500, 500), (1, 2499, 500)});
begin_detaching();
my $first = session($node);
$first->query('BEGIN; LOCK late');
$reader->block_on('relation', 'FETCH c');
$other->block_on('relation', 'BEGIN; LOCK late');
$first->query('COMMIT');
$other->end_query;
wait_until($node, "SELECT pg_blocking_pids(@{[ $reader->pid ]}) = '{@{[ $other->pid ]}}'");
finish_detaching();
$other->query('COMMIT');
is($reader->end_query, '2499 2500 499', 'a window that moves on between its two locks starts again');
$reader->query('COMMIT');

# Cursors that a STABLE function opens share their caller's snapshot.
create_scores();
my $next_id = 1001;
for my $end ('CLOSE b', 'MOVE ALL b')
{
	$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT open_two(false)');
	my $seen = $reader->query('FETCH a');
	$reader->query("FETCH b; $end");
	sql($node, 'INSERT INTO scores VALUES (1, ' . $next_id++ . ', 1)');
	is($reader->query('FETCH a; COMMIT'), $seen, "a cursor keeps its state after $end");
}
my $seen = $reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT open_two(true)');
sql($node, 'INSERT INTO scores VALUES (1, ' . $next_id++ . ', 1)');
is($reader->query('FETCH a; COMMIT'), $seen, 'and after the function that began to fetch from it');

$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ');
is(outcome('count_in_loop()', "INSERT INTO scores VALUES (1, $next_id, 1)", $count),
	'1003|1003', "the end of a function's cursor is not that of its caller");
$reader->query('COMMIT');

# A second TRUNCATE empties the table in place, and changes no catalog.
my $refill = 'TRUNCATE one; INSERT INTO one SELECT 1, id, id FROM generate_series(1, 500) AS id';
my $page = "(SELECT count(*) FROM approx_rank_page('m', 1000, 1, 1))";
$reader->query("BEGIN; $refill; DECLARE c CURSOR FOR SELECT $count UNION ALL SELECT $page");
is($reader->query('FETCH c'), 500, 'a cursor after a TRUNCATE');
fails_with($reader, 'TRUNCATE one; FETCH c; ROLLBACK', '55006', 'notices a second one');

$reader->query("BEGIN; $refill; DECLARE c CURSOR FOR SELECT $count, $page; TRUNCATE one");
is($reader->query('INSERT INTO one VALUES (1, 1, 1); FETCH c; ROLLBACK'), '1|1',
	'one that has not begun takes the later state');

# A loop that clears each board after reading it.  DDL on one board leaves the others in reach.
sql($node, q{
CREATE TABLE weeks (week integer, id integer, score integer) PARTITION BY RANGE (week);
CREATE TABLE week_1 PARTITION OF weeks FOR VALUES FROM (1) TO (2);
CREATE TABLE week_2 PARTITION OF weeks FOR VALUES FROM (2) TO (3);
CREATE TABLE week_3 PARTITION OF weeks FOR VALUES FROM (3) TO (4);
INSERT INTO weeks SELECT week, id, id FROM generate_series(1, 3) AS week, generate_series(1, 1000) AS id;
SELECT approx_rank_track('w', 'weeks', 'id', 'score', board_column => 'week', top_size => 20)});
my $each_week = q{SELECT approx_rank_count('w', week), approx_rank_place('w', 1, week)
FROM generate_series(1, 3) AS week};
for my $clear ('TRUNCATE', 'DROP TABLE', 'ALTER TABLE weeks DETACH PARTITION')
{
	$reader->query("BEGIN; DECLARE c CURSOR FOR $each_week; FETCH c; $clear week_1");
	is($reader->query("FETCH c; $clear week_2; DELETE FROM week_3 WHERE id = 2; FETCH c"),
		"1000|1000\n1000|1000", "a cursor goes on to other boards after its own $clear");
	is($reader->query("$each_week; ROLLBACK"), "0|\n0|\n999|999", 'and the next statement sees all of that');
}

# The cursor's scan for board (2, 1) also finds (2, 2) empty, which holds for that cursor only.
sql($node, q{
CREATE TABLE pairs (a integer, b integer, id integer, score integer) PARTITION BY LIST (a);
CREATE TABLE pairs_1 PARTITION OF pairs FOR VALUES IN (1);
CREATE TABLE pairs_2 (LIKE pairs) PARTITION BY LIST (b);
CREATE TABLE pairs_2_2 PARTITION OF pairs_2 FOR VALUES IN (2);
INSERT INTO pairs_2 VALUES (2, 2, 1, 1);
SELECT approx_rank_define('p', 'SELECT id, rank() OVER (PARTITION BY a, b ORDER BY score DESC) FROM pairs')});
$reader->query(q{BEGIN; DECLARE c CURSOR FOR SELECT approx_rank_count('p', (a, 1)) FROM generate_series(1, 2) AS a;
FETCH c; ALTER TABLE pairs ATTACH PARTITION pairs_2 FOR VALUES IN (2); FETCH c});
is($reader->query("SELECT approx_rank_count('p', (2, 2)); ROLLBACK"), 1, 'a scan from before own DDL is not used after it');

$_->quit for $reader, $admin, $holder, $other, $first;
stop_clean($node);
done_testing();
