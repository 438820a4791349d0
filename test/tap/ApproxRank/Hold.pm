# Stops a build or a commit half way, with nothing but SQL, so that a test can
# act inside a window that is normally microseconds wide.
package ApproxRank::Hold;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Exporter qw(import);

our @EXPORT_OK = qw(
  track_holdable_scores hold_builds held_builder
  allow_held_commits hold_commit release_commit);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# Like track_scores, but ids are text and the last row's is stored out of line.
sub track_holdable_scores
{
	my ($on, $rows) = @_;

	sql($on, qq{
SET client_min_messages = warning;
DROP TABLE IF EXISTS scores;
CREATE TABLE scores (id text, score integer);
ALTER TABLE scores ALTER id SET STORAGE EXTERNAL;
INSERT INTO scores @{[ scores_sql(1, $rows // 3000) ]};
INSERT INTO scores VALUES (repeat('x', 2500), 400);
SELECT approx_rank_track('m', 'scores', 'id', 'score');
SELECT approx_rank_count('m')});
	return;
}

# Until the returned session quits, a scan of that table waits at its long id,
# for the lock on the TOAST index.  Writers of other rows do not wait.
sub hold_builds
{
	my ($node, $db) = @_;
	my $holder = session($node, $db);
	my $index = $holder->query(
		q{
SELECT indexrelid::regclass FROM pg_index, pg_class AS c
WHERE c.oid = 'scores'::regclass AND indrelid = reltoastrelid});

	$holder->query("BEGIN; REINDEX INDEX $index");
	return $holder;
}

# Waits until hold_builds has caught a worker, and gives its process id.
sub held_builder
{
	my ($node) = @_;

	return wait_until(
		$node, q{
SELECT pid FROM pg_stat_activity
WHERE backend_type = 'approx_rank builder' AND wait_event_type = 'Lock'},
		qr/\A\d+\z/);
}

# Settings under which a commit that asks for it waits for an absent standby.
sub allow_held_commits
{
	return q{
wal_level = replica
max_wal_senders = 2
synchronous_standby_names = 'absent'
synchronous_commit = local
};
}

# Gives a session whose commit is in the commit log, but not yet visible.
sub hold_commit
{
	my ($node, $change) = @_;
	my $writer = session($node);

	$writer->query('SET synchronous_commit = on');
	$writer->block_on('SyncRep', $change);
	return $writer;
}

# Cancelling the wait for a standby completes the commit, with a warning.
sub release_commit
{
	my ($node, $writer) = @_;

	sql($node, 'SELECT pg_cancel_backend(' . $writer->pid . ')');
	$writer->end_query;
	$writer->quit;
	return;
}

1;
