#!/usr/bin/env perl
# The first read after any kind of restart is right.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Crash qw(crash_process);
use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => allow_held_commits());
track_holdable_scores($node);
sql($node, qq{
CREATE UNLOGGED TABLE quick AS @{[ scores_sql(1, 2000) ]};
SELECT approx_rank_track('quick', 'quick', 'id', 'score')}
);

my $rise = 'UPDATE scores SET score = score + 5000 WHERE length(id) = 2';

sub launcher
{
	wait_until($node, 'SELECT worker_state FROM approx_rank_info', 'running');
	return sql($node, 'SELECT worker_pid FROM approx_rank_info');
}

sub goes_on
{
	my ($event) = @_;

	ranks_match($node, 'm', "first read after $event");
	sql($node, $rise);
	ranks_match($node, 'm', "a write after $event");
	return;
}

launcher();
sql($node, "SELECT approx_rank_count('quick'); $rise");
$node->restart;
is(sql($node, "SELECT approx_rank_count('quick')"),
	2000, 'a clean restart keeps an unlogged table');
is(builds($node, 'quick'), 0, 'and its board');
goes_on('a restart');

my $open = session($node);
$open->query('BEGIN; DELETE FROM scores WHERE length(id) = 3');
$node->stop('immediate');
$open->quit;
$node->start;
goes_on('an immediate shutdown');

is(sql($node, "SELECT approx_rank_count('quick')"),
	0, 'a crash empties an unlogged table and its board');
sql($node, 'INSERT INTO quick ' . scores_sql(1, 1500));
ranks_match($node, 'quick', 'the unlogged table fills again', from => 'quick');

$node->restart;
sql($node, $rise);
goes_on('a write that precedes the first read');

my $writer = hold_commit($node, "INSERT INTO scores VALUES ('late', 9999999)");
crash_process($node, $writer->pid);
$writer->quit;
is(sql($node, "SELECT id FROM approx_rank_top('m', 1)"),
	'late', 'a commit that reached the log counts, though it never returned');
goes_on('kill -9 of a committing writer');

crash_process($node, launcher());
goes_on('kill -9 of the launcher');

# Tracking makes a worker build, and the hold keeps it in its scan.
my $holder = hold_builds($node);
sql($node, "SELECT approx_rank_track('second', 'scores', 'id', 'score')");
crash_process($node, held_builder($node));
$holder->quit;
goes_on('kill -9 of a builder');
ranks_match($node, 'second', 'the build that was killed');

$holder = hold_builds($node);
sql($node, "SELECT approx_rank_track('third', 'scores', 'id', 'score')");
sql($node, 'SELECT pg_terminate_backend(' . held_builder($node) . ')');
$holder->quit;
sql($node, $rise);
ranks_match($node, 'third', 'a build whose worker was terminated');

my $terminated = launcher();
sql($node, "SELECT pg_terminate_backend($terminated)");
goes_on('terminating the launcher');
wait_until($node, "SELECT worker_pid <> $terminated FROM approx_rank_info");

# A worker that waits for a lock must not hold up a fast shutdown.
$holder = hold_builds($node);
sql($node, "SELECT approx_rank_track('fourth', 'scores', 'id', 'score')");
held_builder($node);
$node->restart;
$holder->quit;
ranks_match($node, 'fourth', 'a build that a restart interrupted');

stop_clean($node);
done_testing();
