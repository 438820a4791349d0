#!/usr/bin/env perl
# Prepared transactions, ended by another connection.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

# With no worker, only the test's own statements build and settle.
my $node = start_node('main', conf => 'max_worker_processes = 0');
track_holdable_scores($node);

my $serial = 0;

sub prepare
{
	my ($gid, $change) = @_;

	$serial++;
	$change //= qq{
UPDATE scores SET score = score + 200000 WHERE id = '$serial';
DELETE FROM scores WHERE id = '10$serial';
INSERT INTO scores VALUES ('new $serial', $serial)};
	sql($node, "BEGIN; $change; PREPARE TRANSACTION '$gid'");
	return;
}

for my $end ('COMMIT PREPARED', 'ROLLBACK PREPARED')
{
	follows($node, sub { prepare('a') }, "before $end");
	follows($node, "$end 'a'", $end);

	prepare('a');
	sql($node, "SELECT approx_rank_rebuild('m')");
	ranks_match($node, 'm', "a rebuild before $end");
	follows($node, "$end 'a'", "$end after a rebuild");

	prepare('a');
	my $holder = hold_builds($node);
	my $builder = session($node);
	$builder->block_on('Lock', "SELECT approx_rank_rebuild('m')");
	sql($node, "$end 'a'");
	$holder->quit;
	$builder->end_query;
	follows($node, 'SELECT', "$end during a rebuild");
	$builder->quit;

	for my $mode (qw(fast immediate))
	{
		prepare($_) for qw(a b);
		$node->stop($mode);
		$node->start;
		my $reader = session($node);
		ranks_match($reader, 'm', "$mode shutdown before $end");
		for my $gid (qw(a b))
		{
			sql($node, "$end '$gid'");
			ranks_match($reader, 'm', "$end '$gid' after $mode shutdown");
		}
		$reader->quit;
	}

	prepare('a');
	restart_without_boards($node);
	$holder = hold_builds($node);
	$builder = session($node);
	$builder->block_on('Lock', "SELECT approx_rank_count('m')");
	sql($node, "$end 'a'");
	$holder->quit;
	$builder->end_query;
	ranks_match($builder, 'm', "$end during the first build after a restart");
	$builder->quit;

	prepare('a', "TRUNCATE scores; INSERT INTO scores @{[ scores_sql(1, 9) ]}");
	sql($node, "$end 'a'");
	ranks_match($node, 'm', "$end of a TRUNCATE");

	prepare('a', 'INSERT INTO scores ' . scores_sql(5001, 20_000));
	ranks_match($node, 'm', "a bulk load before $end");
	sql($node, "$end 'a'");
	ranks_match($node, 'm', "$end of a bulk load");

	track_holdable_scores($node);
}

follows(
	$node,
	sub {
		prepare('slow');
		sql($node, "UPDATE scores SET score = 7 WHERE id = '2999'");
	},
	'a later commit passes a prepared transaction');
follows($node, "COMMIT PREPARED 'slow'", 'which then commits');

follows(
	$node,
	sub {
		prepare(
			'nested', q{
SAVEPOINT kept; UPDATE scores SET score = 300001 WHERE id = '2001'; RELEASE kept;
SAVEPOINT lost; UPDATE scores SET score = 300002 WHERE id = '2002'; ROLLBACK TO lost;
SELECT approx_rank_count('m')}
		);
		sql($node, "COMMIT PREPARED 'nested'");
	},
	'savepoints and a read inside a prepared transaction');

my $writer = session($node);
follows(
	$writer, q{
BEGIN; UPDATE scores SET score = 300003 WHERE id = '2003'; PREPARE TRANSACTION 'own';
UPDATE scores SET score = 300004 WHERE id = '2004'},
	'the preparing connection no longer sees its changes');
follows(
	$writer,
	sub {
		fails_with(
			$writer, q{
BEGIN; UPDATE scores SET score = 300005 WHERE id = '2005'; PREPARE TRANSACTION 'own'},
			'42710', 'a PREPARE that fails after staging');
	},
	'leaves nothing behind');
follows($writer, "COMMIT PREPARED 'own'", 'ended by its own connection');

prepare(
	'track', q{
SELECT approx_rank_track('late', 'scores', 'id', 'score');
UPDATE scores SET score = 300006 WHERE id = '2006'}
);
fails_with(
	$writer, "SELECT approx_rank_count('late')",
	'42704', 'prepared tracking is not visible');
sql($node, "COMMIT PREPARED 'track'");
ranks_match($writer, $_, "metric $_ after prepared tracking") for qw(m late);

stop_clean($node);
done_testing();
