# Metrics with further keys, directions and dense ranks: built through temporary
# files, saved at a restart, dumped, and read on a standby that has only images.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_node('primary', allows_streaming => 1, conf => "maintenance_work_mem = 1MB\nlog_temp_files = 0\napprox_rank.log_changes = off");

# Each metric's function, its window's order, and the rest of its order.
my %orders = (
	keys => [ 'rank', 'score DESC, penalty DESC, late NULLS FIRST', 'took, id DESC' ],
	dense => [ 'dense_rank', 'score, late', 'penalty, player DESC' ],
	down => [ 'rank', 'score DESC', 'penalty DESC, player DESC' ]);

sql($primary, q{
CREATE TABLE games AS
  SELECT id, id % 40 AS score, nullif(id % 7, 0) AS penalty, nullif(id % 3, 2)::boolean AS late,
    id % 11 * interval '1 s' AS took, (repeat('p', id % 50) || id) COLLATE "C" AS player
  FROM generate_series(1, 30000) AS id;
CREATE INDEX ON games (score DESC, penalty DESC, player DESC)});

sub id_of
{
	my ($metric) = @_;
	return $metric eq 'keys' ? 'id' : 'player';
}

# Names those of the metrics whose entries differ from their queries' in rank or place.
sub differing
{
	my ($on, @metrics) = @_;

	return join ' ', grep {
		my ($function, $window, $rest) = @{ $orders{$_} };
		sql($on, qq{
SELECT count(*) FROM approx_rank_page('$_', 100000) AS p
FULL JOIN (SELECT @{[ id_of($_) ]}::text COLLATE "default" AS id, $function() OVER (ORDER BY $window) AS rank,
             row_number() OVER (ORDER BY $window, $rest) AS place FROM games) AS t USING (id, rank, place)
WHERE p.id IS NULL OR t.id IS NULL}) ne '0'
	} @metrics;
}

my @all = sort keys %orders;
for my $metric (@all)
{
	my ($function, $window, $rest) = @{ $orders{$metric} };
	sql($primary, qq{
SELECT approx_rank_define('$metric',
  'SELECT @{[ id_of($metric) ]}, $function() OVER (ORDER BY $window) FROM games ORDER BY 2, $rest')});
	wait_ready($primary, $metric);
}
like(PostgreSQL::Test::Utils::slurp_file($primary->logfile), qr/temporary file/, 'the builds spill');
is(differing($primary, @all), '', 'and give the order of the queries');

my $change = 'UPDATE games SET late = NOT late, penalty = penalty + 1 WHERE id % 211 = 0';
sql($primary, $change);
$primary->restart;
sql($primary, $change);
is(differing($primary, @all), '', 'saved boards follow changes after a restart');
is(sql($primary, 'SELECT sum(builds) FROM approx_rank_metrics'), 0, 'without a build');

my $standby = start_standby('standby', $primary);
wait_until($standby, "SELECT approx_rank_count('down')", 30000);
is(differing($standby, 'down'), '', 'a standby has places in a descending order');
my $top = "SELECT * FROM approx_rank_top('down', 900)";
is(sql($standby, $top), sql($primary, $top), 'and so has its image');
fails_with($standby, "SELECT approx_rank('$_', 1)", [ '0A000', 'primary' ], "metric $_ is refused there") for qw(keys dense);
is(sql($standby, 'SELECT metric FROM approx_rank_boards'), 'down', 'the view of boards leaves those out');

sql($primary, $change);
wait_until($primary, "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type ~ 'approx_rank.*publisher')");
is(sql($primary, 'SELECT DISTINCT metric FROM approx_rank_images'), 'down', 'the publisher passes them over, and leaves');
is(sql($primary, 'SELECT metric FROM approx_rank_status WHERE publish_lag IS NOT NULL'), 'down', 'they show no lag');

$standby->promote;
is(differing($standby, @all), '', 'a promoted standby serves them all');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
sql($primary, 'CREATE DATABASE restored');
$primary->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
$primary->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'restore');
is(differing([ $primary, 'restored' ], @all), '', 'a dump keeps the orders');

stop_clean($_) for $standby, $primary;
done_testing();
