#!/usr/bin/env perl
# approx_rank.accelerate beside other sessions, workers, extensions and servers.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_primary(
	'main',
	conf => q{
shared_preload_libraries = 'auto_explain, approx_rank, pg_stat_statements'
approx_rank.accelerate = on});
my ($s, $other) = (session($node), session($node));
my @QUERIES = (
	'SELECT count(*) FROM scores WHERE score > 20000',
	'SELECT id FROM scores ORDER BY score DESC, id LIMIT 3 OFFSET 2000',
	'SELECT * FROM (SELECT id, rank() OVER (ORDER BY score DESC) FROM scores) r WHERE id = 77');
my $COUNTERS = "SELECT queries_served, queries_fell_back FROM approx_rank_status WHERE metric = 'm'";

# Runs the three shapes with the setting off and on, and says what became of them.
sub fates
{
	my ($on) = @_;
	my $queries = join '; ', @QUERIES;
	my $expected = sql($on, "SET approx_rank.accelerate = off; $queries; RESET approx_rank.accelerate");
	my @before = split /[|]/, sql($on, $COUNTERS);
	my $found = sql($on, $queries);
	my @after = split /[|]/, sql($on, $COUNTERS);

	return "wrong: $found, not $expected" if $found ne $expected;
	return sprintf '%d served, %d fell back', map { $after[$_] - $before[$_] } 0, 1;
}

# The same for a transaction whose snapshot is older than a change, which the boards then follow.
sub fates_before
{
	my ($change) = @_;

	sql($s, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	sql($other, "$change; SELECT approx_rank_count('m')");
	my $fates = fates($s);
	sql($s, 'COMMIT');
	return $fates;
}

my ($SERVED, $FELL_BACK) = ('3 served, 0 fell back', '0 served, 3 fell back');

sql($s, 'CREATE INDEX ON scores (score); ANALYZE scores');
is(fates($s), $SERVED, 'the three shapes are served');
is(fates_before('UPDATE scores SET score = score + 30000 WHERE id % 100 = 0'),
	$SERVED, 'an old snapshot is served its own state');
sql($s, 'UPDATE scores SET score = NULL WHERE id IN (5, 6)');
is( fates_before('DELETE FROM scores WHERE score IS NULL; ALTER TABLE scores ALTER score SET NOT NULL'),
	'1 served, 2 fell back', 'a NOT NULL that is newer than the snapshot is not trusted');
is(fates_before('ALTER TABLE scores ALTER spare TYPE bigint'), $FELL_BACK, 'nor is a table that was rewritten since');
is(fates($s), $SERVED, 'a new snapshot is served again');

# This snapshot sees two rows with one primary key.
sql($s, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($other, 'DELETE FROM scores WHERE id = 8');
is(sql($s, 'INSERT INTO scores VALUES (8, 1); SELECT (SELECT count(*) FROM scores) - count(DISTINCT id) FROM scores; ROLLBACK'),
	1, 'count(DISTINCT id) does not count both');

# Each counts the rows that the other adds to.
for my $session ($s, $other)
{
	sql($session, "BEGIN ISOLATION LEVEL SERIALIZABLE; $QUERIES[0]");
}
sql($s, 'INSERT INTO scores VALUES (5001, 900000); COMMIT');
fails_with($other, 'INSERT INTO scores VALUES (5002, 900000)', '40001', 'SERIALIZABLE still finds a write skew');
sql($other, 'ROLLBACK');

# An UPDATE that waited for a row runs its sub-selects again, with its own snapshot.
my $above = sql($s, 'SELECT count(*) FROM scores WHERE score > 30000');
sql($other, 'BEGIN; UPDATE scores SET score = 30000 WHERE id = 9');
$s->block_on('Lock',
	'UPDATE scores a SET spare = (SELECT count(*) FROM scores b WHERE b.score > a.score) WHERE id = 9 RETURNING spare');
sql($other, 'COMMIT');
is($s->end_query, $above, 'a recheck asks the board again');

# While the launcher is stopped, only a query could build.
without_launcher(
	$node,
	sub {
		my $builds = builds($s, 'm');

		sql($s, 'CREATE TEMP TABLE kept AS TABLE scores; TRUNCATE scores; INSERT INTO scores TABLE kept');
		is(fates($s), $FELL_BACK, 'a stale board is not waited for');
		is(builds($s, 'm'), $builds, 'nor built');
	});
wait_ready($s, 'm');
is(fates($s), $SERVED, 'a worker builds it');

# The statement's id is the same, and so is its entry.
sql($s, 'CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()');
fates($s);
is(sql($s, "SELECT string_agg(calls::text, ' ') FROM pg_stat_statements WHERE query ~ 'FROM scores'"),
	'2 2 2', 'pg_stat_statements has one entry for a query, served or not');
sql($node, "SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on; $QUERIES[1]");
like(slurp_file($node->logfile), qr/Query Text: \Q$QUERIES[1]\E.*Metric: m\s.*Served: 1/s, 'auto_explain shows the metric');

my $PARALLEL = join '', map { "SET $_ = 0; " } qw(parallel_setup_cost parallel_tuple_cost min_parallel_table_scan_size);
for my $query (@QUERIES[ 0, 1 ])
{
	like(
		sql($node, "$PARALLEL SET enable_indexscan = off; BEGIN ISOLATION LEVEL SERIALIZABLE; EXPLAIN ANALYZE $query"),
		qr/\A(?=.*Fell Back: 1)(?=.*Workers Launched)/s,
		'a query that falls back keeps its parallel plan');
}

my $standby = start_standby('standby', $node);
wait_following($standby);
sql($s, 'UPDATE scores SET score = score + 40000 WHERE id % 90 = 0');
replayed($node, $standby);
is(fates($standby), $SERVED, 'a standby serves from its own boards');
set_setting($node, 'approx_rank.log_changes', 'off');
sql($s, 'UPDATE scores SET score = score + 40000 WHERE id % 80 = 0');
wait_until($standby, "SELECT NOT follows_log AND approx_rank_count('m') > 0 FROM approx_rank_status");
is(fates($standby), $FELL_BACK, 'but never from images');
stop_clean($standby);

# A partition that comes after the snapshot shows in a query, as PostgreSQL has it.
sql($s, qq{
DROP TABLE scores;
CREATE TABLE scores (id int NOT NULL, score int NOT NULL) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF scores FOR VALUES FROM (0) TO (5000);
INSERT INTO scores @{[ scores_sql(1, 3000) ]};
CREATE TABLE late (LIKE scores);
INSERT INTO late @{[ scores_sql(5001, 5300) ]};
CREATE INDEX ON scores (score);
SELECT approx_rank_track('m', 'scores', 'id', 'score');
SELECT approx_rank_count('m')});
is(fates_before('ALTER TABLE scores ATTACH PARTITION late FOR VALUES FROM (5000) TO (6000)'),
	$FELL_BACK, 'a partition that is newer than the snapshot');
is(fates($s), $SERVED, 'and a snapshot that sees it');

# A query is the only reader of a board that was evicted.
set_setting($node, 'approx_rank.max_memory', '256kB');
sql($s, qq{
DROP TABLE scores;
CREATE TABLE leagues (board int, id int PRIMARY KEY, score int NOT NULL);
INSERT INTO leagues SELECT id % 200, id, score FROM (@{[ scores_sql(1, 20000) ]}) AS s;
CREATE INDEX ON leagues (board, score);
SELECT approx_rank_track('m', 'leagues', 'id', 'score', board_column => 'board')});
wait_ready($s, 'm');
my $cold = sql($s, 'SELECT min(board) FROM leagues WHERE board::text NOT IN (SELECT board FROM approx_rank_boards)');
my $explain = "EXPLAIN ANALYZE SELECT count(*) FROM leagues WHERE board = $cold";
like(sql($s, $explain), qr/not in memory/, 'an evicted board falls back');
ok(wait_until($s, $explain, qr/Served: 1/), 'until the worker that it asked has loaded it');
set_setting($node, 'approx_rank.max_memory', '256MB');

# No SQL object is needed.
sql($node, 'CREATE DATABASE older');
sql([ $node, 'older' ], "CREATE EXTENSION approx_rank VERSION '0.2.0'");
track_scores([ $node, 'older' ]);
like(sql([ $node, 'older' ], "CREATE INDEX ON scores (score); EXPLAIN ANALYZE $QUERIES[1]"),
	qr/Served: 1/, 'the SQL objects of 0.2.0 will do');

$_->quit for $s, $other;
stop_clean($node);
done_testing();
