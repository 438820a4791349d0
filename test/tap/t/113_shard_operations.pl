# What docs/several-servers.md and docs/operations.md say of the server's own behaviour.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my ($eu, $us) =
  map { start_node($_, allows_streaming => 'logical', conf => "approx_rank.source_name = $_") } qw(eu us);
my $version = sql($eu, 'SHOW server_version_num');
my $options = $version >= 160000 ? 'WITH (origin = none)' : '';
my $all = '(' . scores_sql(1, 300) . ') s';

tracked_scores($eu, scores_sql(1, 200));
tracked_scores($us, scores_sql(201, 400));
sql($_, 'CREATE PUBLICATION ranks FOR TABLE approx_rank_images') for $eu, $us;
for my $pair ([ $eu, $us ], [ $us, $eu ])
{
	my ($shard, $other) = @{$pair};
	my $name = $other->name;

	sql($shard, qq{
CREATE SUBSCRIPTION from_$name CONNECTION '@{[ $other->connstr ]} dbname=postgres' PUBLICATION ranks $options;
SELECT approx_rank_attach('m', '$name')});
	wait_until($shard, "SELECT approx_rank_count('m')", 400);
}
sql($us, 'DELETE FROM scores WHERE id > 300');
comes_to_match($_, 'm', $_->name . " has global ranks $options", from => $all) for $eu, $us;

my ($dump) = run_command([ $eu->installed_command('pg_dump'), $eu->connstr('postgres') ]);
like($dump, qr/CREATE PUBLICATION ranks/, 'a dump has the publication');
is($dump =~ /ALTER PUBLICATION ranks ADD TABLE \S* ?public.approx_rank_images/ ? 'with' : 'without',
	$version >= 180000 ? 'with' : 'without', 'with the images only from 18 on');

# The page's repair of a shard that was restored from such a dump, and then written to.
sql($eu, 'ALTER PUBLICATION ranks DROP TABLE approx_rank_images');
my $published = sql($eu, 'SELECT md5(array_agg(i)::text) FROM approx_rank_images i WHERE source = $$eu$$');
sql($eu, 'DELETE FROM scores WHERE id <= 50');
wait_until($eu, "SELECT md5(array_agg(i)::text) <> '$published' FROM approx_rank_images i WHERE source = 'eu'", 't');
is(sql($us, "SELECT approx_rank_count('m')"), 300, 'a publication without the images sends nothing');
sql($eu, 'ALTER PUBLICATION ranks ADD TABLE approx_rank_images');
sql($us, qq{
DROP SUBSCRIPTION from_eu;
CREATE SUBSCRIPTION from_eu CONNECTION '@{[ $eu->connstr ]} dbname=postgres' PUBLICATION ranks $options});
comes_to_match($us, 'm', 'a new subscription catches up', from => '(' . scores_sql(51, 300) . ') s');

# A publisher stays for a few seconds after a write, and then there is nobody else.
# On a busy machine it may have left before the DROP, which then succeeds, so try again.
my $admin = session($eu);
my $error = '';
sql($eu, 'CREATE ROLE keeper');
for (1 .. 10)
{
	sql($eu, 'CREATE DATABASE game OWNER keeper');
	sql([ $eu, 'game' ], 'CREATE EXTENSION approx_rank');
	tracked_scores([ $eu, 'game' ], scores_sql(1, 10));
	wait_until($admin, q{
SELECT array_agg(backend_type) FROM pg_stat_activity WHERE datname = 'game'}, '{"approx_rank publisher"}');
	last if $eu->psql('postgres', 'SET ROLE keeper; DROP DATABASE game WITH (FORCE)', stderr => \$error);
}
like($error, qr/ERROR:  .*terminate/s, "a database's owner cannot force out a worker");
sql($admin, 'DROP DATABASE game');
is(sql($admin, "SELECT count(*) FROM pg_database WHERE datname = 'game'"), 0, 'which leaves without FORCE');
$admin->quit;

stop_clean($_) for $eu, $us;
done_testing();
