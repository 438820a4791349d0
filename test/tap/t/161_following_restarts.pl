# A standby follows the log only while its primary writes it, whichever of them starts or stops.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Crash   qw(crash_process);
use ApproxRank::Follow  qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_primary('primary', conf => 'approx_rank.log_changes = off');
my $standby = start_standby('standby', $primary);
my $best = 200_000;

# A change that gives the metric a new leader
sub lead { return 'UPDATE scores SET score = ' . ++$best . " WHERE id = $_[0]" }
sub keeps { my ($change, $name) = @_; return standby_keeps($primary, $standby, $change, $name) }
sub rebuilds { my ($change, $name) = @_; return standby_rebuilds($primary, $standby, $change, $name) }
sub served_from { return sql($standby, "SELECT served_from FROM approx_rank_status WHERE metric = 'm'") }

comes_to_match($standby, 'm', 'while the primary does not log, a standby reads images');
like(sql($standby, following()), qr/has not said/, 'and says why');
fails_with($standby, "SELECT approx_rank_verify('m')", '55000', 'it has no boards to verify');

# Logging begins while transactions run.
my $writer = session($primary);
sql($writer, 'BEGIN; ' . lead(1));
sql($primary, 'BEGIN; ' . lead(2) . "; PREPARE TRANSACTION 'unlogged'");
set_setting($primary, 'approx_rank.log_changes', 'on');
wait_following($standby);
keeps(lead(3), 'it follows once the primary logs');
rebuilds("COMMIT PREPARED 'unlogged'", 'a transaction that was prepared before');
rebuilds(sub { sql($writer, 'COMMIT') }, 'one that was running');
$writer->quit;

wait_until($primary, 'SELECT count(*) FROM approx_rank_images', 0);
set_setting($primary, 'approx_rank.log_changes', 'off');
wait_until($standby, following(), qr/has stopped logging/);
comes_to_match($standby, 'm', 'an idle metric is published again');
sql($primary, lead(4));
replayed($primary, $standby);
comes_to_match($standby, 'm', 'when logging stops, images take over');
is(served_from(), 'images', 'and its own boards are not served');
set_setting($primary, 'approx_rank.log_changes', 'auto');
wait_following($standby);
keeps(lead(5), 'it follows again');
is(wait_until($standby, 'SELECT count(*) FROM approx_rank_images', 0), 0, 'the image is withdrawn');

# The standby starts at a checkpoint that is after a transaction's batch, and before its commit.
sql($primary, 'BEGIN; ' . lead(6) . "; PREPARE TRANSACTION 'before'");
new_marker($primary);
sql($primary, 'BEGIN; ' . lead(7) . "; PREPARE TRANSACTION 'after'");
replayed($primary, $standby);
sql($standby, 'CHECKPOINT');
$standby->restart;
wait_following($standby);
keeps("COMMIT PREPARED 'after'", 'a restarted standby reads the batches since its restartpoint');
rebuilds("COMMIT PREPARED 'before'", 'and does not miss an earlier one');

sql($primary, lead(8));
$standby->stop('immediate');
sql($primary, lead(9));
$standby->start;
replayed($primary, $standby);
wait_following($standby);
keeps(lead(10), 'a standby that has crashed');

# While its primary is down, nothing changes.
$primary->stop;
ranks_match($standby, 'm', 'a standby serves while its primary is down');
is(served_from(), 'memory', 'from its own boards');
sql($standby, 'CHECKPOINT');
$standby->restart;
ranks_match($standby, 'm', 'also after a restart of its own');
is(served_from(), 'memory', 'likewise');
$standby->stop;
$primary->start;
is(wait_until($primary, 'SELECT logs_changes FROM approx_rank_status'), 't', '"auto" stays on, with no standby connected');
$standby->start;
wait_following($standby);

sub restart_and_lead
{
	my ($id) = @_;

	wait_until($primary, 'SELECT logs_changes FROM approx_rank_status');
	new_marker($primary);
	return sql($primary, lead($id));
}
keeps(sub { $primary->restart; restart_and_lead(11) }, "the primary's restart");

# A transaction that has written never ends.
$writer = session($primary);
sql($writer, 'BEGIN; ' . lead(12));
keeps(sub { crash_process($primary, $writer->pid); restart_and_lead(13) }, "the primary's crash");
$writer->quit;

for my $case ([ 'with the setting off', 'approx_rank.log_changes', 'off', 'on' ],
	[ 'without the library', 'shared_preload_libraries', 'plpgsql', 'approx_rank' ])
{
	my ($how, $setting, $without, $with) = @{$case};

	sql($primary, "ALTER SYSTEM SET approx_rank.publish = off; ALTER SYSTEM SET $setting = '$without'");
	$primary->stop($without eq 'off' ? 'fast' : 'immediate');
	$primary->start;
	sql($primary, lead(14));
	replayed($primary, $standby);
	like(sql($standby, following()), qr/has restarted/, "a primary that restarts $how is not followed");
	is(served_from(), 'images', "$how: the standby's boards are not served");

	sql($primary, "ALTER SYSTEM SET $setting = '$with'");
	$primary->restart;
	wait_following($standby);
	keeps(lead(15), "$how: and it is followed again when it logs");
}

stop_clean($_) for $standby, $primary;
done_testing();
