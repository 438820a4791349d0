# Runs the commands of docs/several-servers.md, as they stand on the page.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use FindBin;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $page = slurp_file("$FindBin::RealBin/../../../docs/several-servers.md");
my ($tracking) = $page =~ /^```sql\n(.*?)^```$/ms;
my @blocks = $page =~ /^```sh\n(.*?)^```$/msg;
my $directory = PostgreSQL::Test::Utils::tempdir();

sub next_block_prints
{
	my ($pattern, $name) = @_;
	my $output = '';
	my $ran = IPC::Run::run(
		[ 'sh', '-eu', '-c', "cd '$directory'\n" . shift @blocks ],
		'<', \undef, '>', \$output, '2>&1');

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($ran ? $output : "failed: $output", qr/\A(?!failed)(?!.*ERROR).*$pattern/s, $name);
}

sub start_with_scores
{
	my ($name, @ids) = @_;
	my $node = new_node($name, allows_streaming => 1);

	$node->start;
	sql($node, 'CREATE TABLE scores AS ' . scores_sql(@ids) . "; $tracking");
	return $node;
}

my $eu = start_with_scores('eu', 1, 2000);
my $us = start_with_scores('us', 2001, 3000);
my $standby = PostgreSQL::Test::Cluster->new('standby');
my $clone = new_node('clone');
my $all = '(' . scores_sql(1, 3000) . ') s';

local @ENV{qw(PRIMARY EU US STANDBY CLONE)} = map { $_->connstr('postgres') } $eu, $eu, $us, $standby, $clone;
local @ENV{qw(STANDBY_DATA US_HOST US_PORT US_DATABASE)} = ($standby->data_dir, $us->host, $us->port, 'postgres');

next_block_prints('', 'make a standby');
$standby->append_conf('postgresql.conf', 'port = ' . $standby->port);
$standby->start;
comes_to_match($standby, 'weekly', "it has the primary's ranks");
next_block_prints(qr/\| +2000 \| t/, 'read from it');

next_block_prints('ALTER SYSTEM', 'name the shards');
$_->restart for $eu, $us;
next_block_prints('CREATE SUBSCRIPTION', 'connect them');
comes_to_match($_, 'weekly', 'global ranks on ' . $_->name, from => $all) for $eu, $us, $standby;
next_block_prints(qr/us +\| t +\| +1000 \|/, 'list the sources');
next_block_prints(qr/ 3000\n/, 'finalize over both');

$clone->start;
next_block_prints(qr/\(10 rows\)/, 'make a clone');
ranks_match($clone, 'weekly', "it has the primary's own entries", from => '(' . scores_sql(1, 2000) . ') s');

is(scalar @blocks, 0, 'every block on the page was run');
stop_clean($_) for $clone, $standby, $us, $eu;
done_testing();
