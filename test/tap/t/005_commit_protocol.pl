#!/usr/bin/env perl
# The order of staging, settling and building.  Each test here is the one that
# catches a deliberate bug in test/mutants.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node =
  start_node('main', conf => "max_worker_processes = 0\n" . allow_held_commits());
my $rebuild = "SELECT approx_rank_rebuild('m')";
my $insert = "INSERT INTO scores VALUES ('new', 9999999)";

# COMMIT PREPARED runs in a backend that knows nothing of the batch, so it
# neither flags nor settles it.
sub commit_unnoticed
{
	sql($node, "BEGIN; $insert; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
	return;
}

track_holdable_scores($node);
follows($node, \&commit_unnoticed, 'a commit that sets no flag counts');

track_holdable_scores($node);
my $writer = hold_commit($node, $insert);
follows($node, 'SELECT', 'a logged commit does not count until it is visible');
sql($node, $rebuild);
ranks_match($node, 'm', 'nor after a rebuild');
follows($node, sub { release_commit($node, $writer) }, 'and then counts once');

# The advisory lock is where the mutant waits, between its snapshot and its
# keep mark.  Correct code has no such window, and waits in its scan.
track_holdable_scores($node);
my $holder = hold_builds($node);
$holder->query('SELECT pg_advisory_lock(1)');
my $builder = session($node);
$builder->block_on('Lock', $rebuild);
sql($node, "$insert; SELECT approx_rank_count('m')");
$holder->quit;
$builder->end_query;
follows($node, 'SELECT', "a commit settled just after a build's snapshot is kept");

track_holdable_scores($node);
commit_unnoticed();
sql($node, $rebuild);
follows($node, 'SELECT', 'a commit unsettled before a build counts once');

track_holdable_scores($node);
$holder = hold_builds($node);
$builder->block_on('Lock', $rebuild);
commit_unnoticed();
$holder->quit;
$builder->end_query;
follows($node, 'SELECT', 'a commit unsettled at the swap counts once');

stop_clean($node);
done_testing();
