# Crashes a server, which then restarts by itself.
package ApproxRank::Crash;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(wait_until);
use Carp qw(croak);
use Exporter qw(import);

our @EXPORT_OK = qw(crash_process);

# Kills one of the node's processes, and waits for the end of recovery.
sub crash_process
{
	my ($node, $pid) = @_;
	my $log_size = -s $node->logfile;

	croak "not a process id: '$pid'" if $pid !~ /\A[1-9][0-9]*\z/;
	kill 'KILL', $pid or croak "could not kill $pid: $!";
	$node->wait_for_log(qr/reinitializing.*ready to accept connections/s, $log_size);
	wait_until($node, 'SELECT true');
	return;
}

1;
