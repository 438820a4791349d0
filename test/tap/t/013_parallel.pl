#!/usr/bin/env perl
# Parallel plans.  A parallel worker has neither its leader's copy of a board nor
# its pending changes, and parallel mode forbids much of what a build does.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node(
	'main', conf => q{
parallel_setup_cost = 0
parallel_tuple_cost = 0
min_parallel_table_scan_size = 0
}
);
track_scores($node);

my $force = sql(
	$node, q{
SELECT name FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query')}
);
my $reader = session($node);
$reader->query("SET $force = on");

my $sum = q{
SELECT count(*) FILTER (WHERE approx_rank('m', score) <= 500) = count(*) FILTER (WHERE exact <= 500)
FROM (SELECT score, rank() OVER (ORDER BY score DESC) AS exact FROM scores) AS s};
like($reader->query("EXPLAIN $sum"), qr/Gather/, 'the plan is parallel');

# Each change comes in the reader's own message, before the worker can act.
my $enable = 'ALTER TABLE scores DISABLE TRIGGER USER, ENABLE TRIGGER USER';
for (
	[ 'a warm board', 'SELECT' ],
	[ 'a cold board', $enable ],
	[ 'own changes', 'BEGIN; UPDATE scores SET score = score + 90000 WHERE id < 99' ],
	[
		'own changes on a cold board',
		"$enable; BEGIN; DELETE FROM scores WHERE id % 50 = 0"
	],
	[ 'a short top list', 'BEGIN; DELETE FROM scores WHERE score > 70000' ],
	[
		'a private board',
		'BEGIN; TRUNCATE scores; INSERT INTO scores ' . scores_sql(1, 2000)
	])
{
	my ($name, $change) = @{$_};

	like($reader->query("$change; $sum"), qr/t\z/, "a parallel plan on $name");
	ranks_match($reader, 'm', "$name, compared in full");
	$reader->query('COMMIT');
}

# A function wrongly labelled PARALLEL SAFE brings the call into a worker.
$reader->query(
	q{
CREATE FUNCTION mislabelled() RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE
  AS $$ BEGIN RETURN approx_rank_count('m'); END $$;
BEGIN; INSERT INTO scores VALUES (0, 0)}
);
$reader->begin_query('SELECT mislabelled() - (SELECT count(*) FROM scores)');
like(
	join('', $reader->answer),
	qr/\A(?:0\z|ERROR:  (?!XX000))/,
	'inside a parallel worker, a read is right or refused');
$reader->query('ROLLBACK');
ranks_match($reader, 'm', 'and harms nothing');

stop_clean($node);
done_testing();
