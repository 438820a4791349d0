#!/usr/bin/env perl
# Builds that are cancelled, time out, meet a deadlock or overlap with others.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node =
  start_node('main', conf => "max_worker_processes = 0\ndeadlock_timeout = 50ms");
track_holdable_scores($node, 100_000);

my $count = "SELECT approx_rank_count('m')";
my $rebuild = "SELECT approx_rank_rebuild('m')";
my $serial = 0;

sub write_row
{
	$serial++;
	return sql($node, "INSERT INTO scores VALUES ('new $serial', $serial)");
}

sub is_cancelled
{
	my ($session, $name) = @_;

	sql($node, 'SELECT pg_cancel_backend(' . $session->pid . ')');
	return like(($session->answer)[1], qr/57014/, $name);
}

my $holder = hold_builds($node);
my $builder = session($node);
$builder->block_on('Lock', $rebuild);
is(sql($node, 'SELECT rows_scanned BETWEEN 1 AND 100001 FROM approx_rank_metrics'),
	't', 'a running build shows its progress');
write_row();
is(sql($node, $count), 100_002, 'reads and writes go on during a rebuild');
is_cancelled($builder, 'a rebuild can be cancelled');
$holder->quit;
is(sql($node, 'SELECT state, rows_scanned > 0 IS TRUE FROM approx_rank_metrics'),
	'ready|f', 'and then no longer shows');

track_holdable_scores($node);
$holder = hold_builds($node);
$builder->block_on('Lock', $rebuild);
is_cancelled($builder, 'a small rebuild is cancelled');
$holder->quit;
follows($builder, \&write_row, 'the old board stays');
$builder->quit;

# After a restart there is no board to fall back on.
restart_without_boards($node);
$holder = hold_builds($node);
($builder, my $waiter) = (session($node), session($node));
fails_with($node, "SET statement_timeout = '100ms'; $count",
	'57014', 'a first build times out');
fails_with($node, "SET lock_timeout = '50ms'; $count", '55P03', 'or gives up on a lock');

$builder->block_on('Lock', $count);
is(sql($node, 'SELECT state FROM approx_rank_metrics'),
	'building', 'the view shows a first build');
$waiter->block_on('Lock', $count);
is_cancelled($waiter, "waiting for another's build can be cancelled");

$waiter->block_on('Lock', $count);
my $rows_at_its_start = sql($node, 'SELECT count(*) FROM scores');
write_row();
is_cancelled($builder, 'a first build can be cancelled');
$holder->quit;
is($waiter->end_query, $rows_at_its_start, 'the waiting reader takes over');
follows($builder, \&write_row, 'and the cancelled one reads its board');

$holder = hold_builds($node);
$builder->query('BEGIN; SAVEPOINT s');
$builder->block_on('Lock', $rebuild);
is_cancelled($builder, 'a build is cancelled inside a savepoint');
$builder->query('ROLLBACK TO s');
$holder->quit;
$waiter->query($rebuild);
ranks_match($builder, 'm', 'its open transaction holds up no other build');
$builder->query('COMMIT');

# The builder waits for the holder, which then waits for the builder.
$holder = hold_builds($node);
$builder->block_on('Lock', $rebuild);
$holder->begin_query($rebuild);
my @errors = map { ($_->answer)[1] } $holder, $builder;
like("@errors", qr/40P01/, 'a deadlock over a build is detected');
$holder->quit;
follows($builder, \&write_row, 'and harms nothing');

$holder = hold_builds($node);
$builder->block_on('Lock', $rebuild);
sql($node, 'SELECT pg_terminate_backend(' . $builder->pid . ', 100000)');
$builder->quit;
$holder->quit;
follows($waiter, \&write_row, "a builder's connection is terminated");

$holder = hold_builds($node);
$waiter->block_on('Lock', $rebuild);
sql($node, 'INSERT INTO scores ' . scores_sql(5001, 20_000));
$holder->quit;
$waiter->end_query;
ranks_match($node, 'm', 'a bulk load commits during a build');

stop_clean($node);
done_testing();
