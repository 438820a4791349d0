# Reads the SQL of docs/recipes.md and examples/derived, and runs it beside writers at every isolation level.
package ApproxRank::Recipes;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Carp qw(croak);
use Exporter qw(import);
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(@LEVELS recipe script_steps sample_table start_writers while_writing wait_blocked);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

our @LEVELS = ('read committed', 'repeatable read', 'serializable');

my $ROOT = dirname(__FILE__) . '/../../..';
my $WRITES_PER_ROUND = 150;
my ($observer, @writers);

# Gives the SQL blocks under a heading.
sub recipe
{
	my ($heading) = @_;
	my $page = slurp_file("$ROOT/docs/recipes.md");
	my ($text) = $page =~ /^[#]+ \Q$heading\E\n(.*?)(?=^[#]+ |\z)/ms
	  or croak "no recipe is called $heading";

	return $text =~ /^```sql\n(.*?)^```$/msg;
}

# Gives the SQL of each step of a script in examples/derived, without the comment that opens it.
sub script_steps
{
	my ($name) = @_;
	my (undef, @steps) = split /^-- Step \d+:.*\n(?:--.*\n)*/m, slurp_file("$ROOT/examples/derived/$name.sql");

	return @steps ? @steps : croak "$name.sql has no steps";
}

# Gives the SQL that makes and fills one of the tables that those scripts start from.
sub sample_table
{
	my ($name) = @_;
	my ($sql) = slurp_file("$ROOT/examples/derived/tables.sql") =~ /^(CREATE TABLE \Q$name\E .*?)(?:\n\n|\z)/ms
	  or croak "no sample table is called $name";

	return $sql;
}

# Opens the writers' sessions, and makes pick(n), which draws a number from 1 to n.
sub start_writers
{
	my ($node) = @_;

	$observer = session($node);
	sql($observer, 'CREATE FUNCTION pick(n integer) RETURNS integer RETURN 1 + floor(random() * n)');
	for my $level ($LEVELS[0], @LEVELS)
	{
		my $writer = session($node);

		sql($writer, "SET default_transaction_isolation = '$level'; SELECT setseed(0.1 * @{[ scalar @writers ]})");
		sql($writer, '\set VERBOSITY sqlstate');
		push @writers, { session => $writer, level => $level };
	}
	return;
}

# Calls $meanwhile while each writer runs statements drawn from
# @$writes.  The only error allowed is 40001 above READ COMMITTED, so no deadlock.
sub while_writing
{
	my ($name, $writes, $meanwhile) = @_;
	my $choices = join ', ', map { "\$write\$$_\$write\$" } @{$writes};
	my $count = @{$writes};
	my @problems;

	$_->{session}->begin_query(
		"SELECT (ARRAY[$choices])[pick($count)] FROM generate_series(1, $WRITES_PER_ROUND) \\gexec")
	  for @writers;
	$meanwhile->();
	for my $writer (@writers)
	{
		my (undef, $messages) = $writer->{session}->answer;
		my @errors = split /\n/, $messages;

		push @problems, "no write succeeded at $writer->{level}" if @errors >= $WRITES_PER_ROUND;
		push @problems, grep { !/40001/ || $writer->{level} eq $LEVELS[0] } @errors;
	}
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(join("\n", @problems), '', "$name: the writers get on");
}

# Waits until a session's statement is waiting for a lock.
sub wait_blocked
{
	my ($session) = @_;
	return wait_until($observer, "SELECT pg_blocking_pids(@{[ $session->pid ]}) <> '{}'");
}

1;
