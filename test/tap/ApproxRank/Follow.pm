# What the tests of standbys that follow the log share.
package ApproxRank::Follow;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Carp                qw(croak);
use Exporter            qw(import);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(
  start_primary replayed following wait_following new_marker logged_bytes pause_replay
  standby_keeps standby_rebuilds without_launcher);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# A primary with the table "scores" and its metric "m".  Nothing but the test
# takes an xid there, so a marker lists no other transaction.
sub start_primary
{
	my ($name, %option) = @_;
	my $conf = "autovacuum = off\nwal_keep_size = 256MB\nwal_retrieve_retry_interval = 50ms\n";
	my $node = start_node($name, allows_streaming => 1, %option, conf => $conf . ($option{conf} // ''));

	track_scores($node);
	return $node;
}

# Waits until a standby has replayed all that a primary has flushed, as any commit is.
sub replayed
{
	my ($primary, $standby) = @_;
	my $position = sql($primary, 'SELECT pg_current_wal_flush_lsn()');

	return wait_until($standby, "SELECT pg_last_wal_replay_lsn() >= '$position'");
}

# A query that gives "t", or why metric "m" is not followed.
sub following
{
	return q{
SELECT CASE WHEN follows_log THEN 't' ELSE not_following_because END
FROM approx_rank_status WHERE metric = 'm'};
}

# Waits until a standby follows, and its worker has built metric "m".
sub wait_following
{
	my ($standby) = @_;

	wait_until($standby, following());
	return wait_ready($standby, 'm');
}

# Makes a checkpoint, and waits for the marker that follows it.
sub new_marker
{
	my ($primary) = @_;
	my $position = sql($primary, 'CHECKPOINT; SELECT redo_lsn FROM pg_control_checkpoint()');
	my @waldump = ($primary->installed_command('pg_waldump'), '-p', $primary->data_dir, qw(-r XLOG -t));
	my $timeline = sql($primary, 'SELECT timeline_id FROM pg_control_checkpoint()');

	for (1 .. 20 * $PostgreSQL::Test::Utils::timeout_default)
	{
		my ($records) = run_command([ @waldump, $timeline, '-s', $position ]);

		return if $records =~ /tx: +0,.*NOOP/;
		sql($primary, 'SELECT pg_reload_conf(), pg_sleep(0.05)');
	}
	croak 'no marker was written';
}

# Gives the length of the first record that a change writes for us, or zero.
sub logged_bytes
{
	my ($primary, $change) = @_;
	my $position = 'SELECT pg_current_wal_flush_lsn()';
	my @ends = split /\n/, sql($primary, "$position; $change; CREATE TABLE flushed (); DROP TABLE flushed; $position");
	my ($records) = run_command(
		[ $primary->installed_command('pg_waldump'), '-p', $primary->data_dir, '-s', $ends[0], '-e', $ends[1] ]);

	croak "no commit in: $records" if $records !~ /COMMIT/;
	return $records =~ m{/ *(\d+), tx: +[1-9].*NOOP} ? $1 : 0;
}

sub pause_replay
{
	my ($standby) = @_;

	sql($standby, 'SELECT pg_wal_replay_pause()');
	return wait_until($standby, 'SELECT pg_get_wal_replay_pause_state()', 'paused');
}

# After a change (SQL for the primary, or a function to call), a standby's own
# boards of metric "m" match its table.  Gives whether it has built any.
sub _builds_after
{
	my ($primary, $standby, $change, $name, %option) = @_;
	my $before = builds($standby, 'm');

	ref $change ? $change->() : sql($primary, $change);
	replayed($primary, $standby);
	local $Test::Builder::Level = $Test::Builder::Level + 2;
	is(mismatches($standby, 'm', %option) . sql($standby, following()), 't', $name);
	return builds($standby, 'm') > $before;
}

# The same, and they got there without a build, which would repair any mistake.
sub standby_keeps
{
	my @arguments = @_;
	my $built = _builds_after(@arguments);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok(!$built, "$arguments[3]: no build");
}

sub standby_rebuilds
{
	my @arguments = @_;
	my $built = _builds_after(@arguments);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($built, "$arguments[3]: by a build");
}

# Calls a function while a node's launcher is stopped in its nap, where it holds no lock.
sub without_launcher
{
	my ($node, $function) = @_;
	my $pid = wait_until($node, 'SELECT worker_pid FROM approx_rank_info', qr/\A[1-9]\d*\z/);
	my $naps = "SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $pid";

	do { kill 'CONT', $pid; wait_until($node, $naps); kill 'STOP', $pid } until sql($node, $naps) eq 't';
	my $done = eval { $function->(); 1 };
	kill 'CONT', $pid;
	croak $@ if !$done;
	return;
}

1;
