# Tells the deadlocks that the extension has a part in from those among its users.
package ApproxRank::Deadlocks;

use strict;
use warnings FATAL => 'all';

use Exporter qw(import);

our @EXPORT_OK = qw(our_deadlocks);

# Ours are on objects in pg_trigger (2620), in a mode that the server does not use
# for those, or advisory ones of a kind that SQL cannot take.
my $OUR_LOCK = qr/for ExclusiveLock on (?:object \d+ of class 2620 |advisory lock \[\d+,\d+,\d+,(?![12]\]))/;

# In place of a query, our background processes show a phrase such as "building a metric".
my $OUR_PROCESS = qr/Process \d+: [a-z]+ing [a-z ]*\bmetrics?$/m;

# Gives the cycles in a server's log that have one of our locks or processes.  A
# lock that a function of ours takes on a table looks like the client's own.
sub our_deadlocks
{
	my ($log) = @_;
	return grep { $_ =~ $OUR_LOCK || $_ =~ $OUR_PROCESS }
	  $log =~ /DETAIL:  (Process \d+ waits for .*(?:\n\t.*)*)/g;
}

1;
