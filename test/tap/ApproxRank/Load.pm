# The stress test's connections: one pgbench for each directory of test/stress.
package ApproxRank::Load;

use strict;
use warnings FATAL => 'all';

use File::Basename qw(dirname);
use IPC::Run;

our $SCRIPTS = dirname(__FILE__) . '/../../stress';

# Readers are paced so that they leave the writers most of a small machine.
my %GROUPS = (
	write => [qw(--client=12)],
	read => [qw(--client=4 --rate=200)],
	standby => [qw(--client=2 --rate=100)],
	ddl => [qw(--client=2 --rate=10)],
	partitions => [qw(--client=1 --rate=20)],
	admin => [qw(--client=2 --rate=5)]);

sub _start_group
{
	my ($node, $group, $seconds, $seed, $short_of_memory) = @_;
	my @files = glob "'$SCRIPTS/@{[ $group eq 'standby' ? 'read' : $group ]}/*.sql'";

	# A standby that restarts has other reasons for its builds.
	@files = grep { !/staged/ } @files if $group eq 'standby';
	my @scripts = map { /\.(\d+)\.sql\z/ ? "--file=$_\@$1" : () } @files;
	my $job = { output => '' };

	$job->{run} = IPC::Run::start(
		[
			$node->installed_command('pgbench'), '--no-vacuum',
			"--time=$seconds", "--random-seed=$seed",
			"--define=short_of_memory=$short_of_memory",
			@{ $GROUPS{$group} }, @scripts,
			$node->connstr('postgres')
		],
		'<',
		\undef,
		'>&',
		\$job->{output});
	return $job;
}

# After the node: seconds, a seed, and 1 or 0 for whether memory is short.
sub start
{
	my ($class, $node, @round) = @_;
	return bless [ map { _start_group($node, $_, @round) } grep { $_ ne 'standby' } sort keys %GROUPS ], $class;
}

# The same, for readers on a standby.
sub start_reading
{
	my ($class, $node, @round) = @_;
	return bless [ _start_group($node, 'standby', @round) ], $class;
}

# Waits for the connections to end, and gives the errors that they met.  A
# deadlock is not among them: pgbench goes on, and ApproxRank::Deadlocks judges it.
sub finish
{
	my ($self) = @_;

	$_->{run}->finish for @{$self};

	# The clients lock rows in any order.  Only the pgbench of 14 reports their deadlocks.
	return grep { /error:/i && !/deadlock detected/ } map { split /\n/, $_->{output} } @{$self};
}

1;
