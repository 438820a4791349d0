# One psql connection that stays open, for tests that interleave transactions.
# PostgreSQL's own background_psql changed its interface between versions, and
# cannot leave a statement blocked and collect its result later.
package ApproxRank::Session;

use strict;
use warnings FATAL => 'all';

use Carp qw(croak);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Scalar::Util qw(weaken);

my $END_MARK = '-- end of answer --';
my @sessions;

# A test that dies must not wait for psql processes that are still blocked.
END
{
	local $? = $?;
	$_->{run}->kill_kill(grace => 1) for grep { $_ && $_->{run} } @sessions;
}

sub new
{
	my ($class, $node, $db) = @_;
	my $self = bless { node => $node, in => '', out => '', err => '' }, $class;
	my @psql = (
		$node->installed_command('psql'),
		qw(-XAtq -v VERBOSITY=verbose -f - -d),
		$node->connstr($db // 'postgres'));

	$self->{timer} = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
	$self->{run} =
	  IPC::Run::start(\@psql, '<', \$self->{in}, '>', \$self->{out}, '2>', \$self->{err},
		$self->{timer});
	push @sessions, $self;
	weaken $sessions[-1];
	$self->{pid} = $self->query('SELECT pg_backend_pid()');
	return $self;
}

sub pid { my ($self) = @_; return $self->{pid}; }

# Sends SQL without waiting for its answer.
sub begin_query
{
	my ($self, $sql) = @_;

	$self->{timer}->start;
	$self->{in} .= "$sql\n;\n\\echo '$END_MARK'\n\\warn '$END_MARK'\n";
	$self->{run}->pump_nb while length $self->{in};
	return;
}

# Waits for begin_query's answer, and gives its output and its messages.
sub answer
{
	my ($self) = @_;
	my $mark = qr/\n?\Q$END_MARK\E\n/;

	while ($self->{run}->pumpable
		&& !($self->{out} =~ $mark && $self->{err} =~ $mark))
	{
		$self->{run}->pump;
	}
	my @answer = map { s/$mark//r } @{$self}{qw(out err)};
	@{$self}{qw(out err)} = ('', '');
	return @answer;
}

# The same, for an answer that must not be an error.
sub end_query
{
	my ($self) = @_;
	my ($out, $err) = $self->answer;

	croak "query failed: $err" if $err =~ /(?:ERROR|FATAL|PANIC|error):/;
	return $out;
}

sub query
{
	my ($self, $sql) = @_;

	$self->begin_query($sql);
	return $self->end_query;
}

# Sends SQL, and returns once the server reports it waiting for that event or
# type of event, such as 'Lock' or 'SyncRep'.
sub block_on
{
	my ($self, $wait, $sql) = @_;

	$self->begin_query($sql);
	$self->{node}->poll_query_until(
		'postgres', qq{
		SELECT '$wait' IN (wait_event_type, wait_event)
		FROM pg_stat_activity WHERE pid = $self->{pid}}
	) or croak "never waited for $wait: $sql";
	return;
}

# Also for a connection that the server has already closed.
sub quit
{
	my ($self) = @_;
	my $run = delete $self->{run};

	local $SIG{PIPE} = 'IGNORE';
	$self->{timer}->start;

	# Closing the pipe is not enough: a server started since then has inherited it.
	$self->{in} .= "\\q\n";
	eval { $run->finish; 1 } or $run->kill_kill;
	return;
}

1;
