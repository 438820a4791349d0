# Promotion keeps the boards.  A cascade, a switchover, and the way back with pg_rewind.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use File::Copy          qw(copy);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $east = start_primary('east', conf => "wal_log_hints = on\narchive_mode = on\narchive_command = 'false'");
my $west = start_standby('west', $east);
wait_following($west);
$east->backup('early');
my $leaf = start_standby('leaf', $west);
my $best = 200_000;

sub lead { return 'UPDATE scores SET score = ' . ++$best . " WHERE id = $_[0]" }

# Gives the leader, and how often the table was scanned for it.
sub first_read
{
	my ($on) = @_;

	return sql($on, q{
		BEGIN; SELECT id FROM approx_rank_top('m', 1);
		SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'scores'; COMMIT});
}

sub start_as_standby
{
	my ($node, $primary) = @_;

	$node->enable_streaming($primary);
	$node->start;
	replayed($primary, $node);
	return wait_following($node);
}

wait_following($leaf);
standby_keeps($east, $leaf, lead(1), "a standby's standby follows too");

# A switchover.  The first to look at the last of the WAL is a writer, on the same row.
my $open = session($west);
my %builds = map { $_->name => builds($_, 'm') } $west, $leaf;
first_read($open);
without_launcher(
	$west,
	sub {
		sql($east, lead(2) . '; BEGIN; ' . lead(3) . "; PREPARE TRANSACTION 'kept'");
		$east->stop;
		$west->promote;
		without_launcher($leaf, sub { sql($west, 'BEGIN; ' . lead(2) . '; COMMIT') });
		is(first_read($west), "2\n0", 'the first read after promotion scans nothing');
	});
ranks_match($open, 'm', 'the promoted server has every commit');
sql($west, "COMMIT PREPARED 'kept'");
ranks_match($open, 'm', 'and one that was prepared before');
is(builds($west, 'm'), $builds{west}, 'without a build');
$open->quit;

replayed($west, $leaf);
wait_following($leaf);
standby_keeps($west, $leaf, lead(4), 'its standby follows it onto the new timeline');
start_as_standby($east, $west);
standby_keeps($west, $east, lead(5), 'and so does the old primary');

# A failover: the old primary goes on by itself, and is rewound.
%builds = map { $_->name => builds($_, 'm') } $east;
sql($west, "SELECT pg_create_restore_point('before'); BEGIN; " . lead(6) . "; PREPARE TRANSACTION 'dropped'");
replayed($west, $east);
$leaf->stop;
$east->promote;
sql($west, "COMMIT PREPARED 'dropped'; " . lead(7));
$west->stop;
is(first_read($east), "5\n0", 'back on the first server, nothing is scanned either');
sql($east, "ROLLBACK PREPARED 'dropped'; " . lead(8));
ranks_match($east, 'm', 'it follows its own writes');
is(builds($east, 'm'), $builds{east}, 'without a build');

# An archive has the old timeline's last records only in the new timeline's file.
my $past = PostgreSQL::Test::Cluster->new('past');
$past->init_from_backup($east, 'early');
$past->append_conf('postgresql.conf', qq{
restore_command = 'cp ${\ $east->data_dir}/pg_wal/%f %p 2>/dev/null'
recovery_target_name = 'before'});
$past->set_standby_mode;
$past->start;
wait_until($past, 'SELECT pg_get_wal_replay_pause_state()', 'paused');
is(sql($past, following()), 't', 'a server that is recovered to just before the failover follows');
ranks_match($past, 'm', 'and has the boards of that moment');
stop_clean($past);

new_marker($east);
my $settings = $west->data_dir . '/postgresql.conf';
copy($settings, $west->basedir . '/postgresql.conf') or die "copy: $!";
command_ok([ 'pg_rewind', '--no-sync', '-D', $west->data_dir, '--source-server', $east->connstr('postgres') ],
	'pg_rewind');
copy($west->basedir . '/postgresql.conf', $settings) or die "copy: $!";
start_as_standby($west, $east);
standby_keeps($east, $west, lead(9), 'the rewound server has nothing of the lost timeline');

# A standby that does not follow knows nothing of a prepared transaction's changes.
set_setting($east, 'approx_rank.log_changes', 'off');
wait_until($west, following(), qr/has stopped logging/);
sql($east, lead(10) . '; BEGIN; ' . lead(11) . "; PREPARE TRANSACTION 'unlogged'");
replayed($east, $west);
stop_clean($east);
$west->promote;
ranks_match($west, 'm', 'one that did not follow builds its boards at promotion');
sql($west, "COMMIT PREPARED 'unlogged'");
ranks_match($west, 'm', 'and counts what was prepared');

stop_clean($west);
is(join("\n", faults($leaf)), '', 'no faults on leaf');
done_testing();
