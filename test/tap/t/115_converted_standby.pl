# A standby that becomes a subscriber has its old primary's images as its own
# rows.  It must go on taking that server's changes to them.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = start_node('primary', allows_streaming => 'logical', conf => "approx_rank.source_name = old\napprox_rank.log_changes = off");
my $has_program = sql($primary, "SELECT current_setting('server_version_num')::integer >= 170000") eq 't';

# Each metric's inherited rows are first touched by something else.
my @metrics = qw(changed attached dropped published);
for my $name (@metrics)
{
	sql($primary, qq{
		CREATE TABLE $name (id integer PRIMARY KEY, board integer, score integer);
		INSERT INTO $name VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30);
		SELECT approx_rank_track('$name', '$name', 'id', 'score', board_column => 'board')});
}
my $node = start_standby('converted', $primary);
wait_until($node, 'SELECT count(*) FROM approx_rank_images', 16);
$node->append_conf('postgresql.conf', "approx_rank.source_name = new\napprox_rank.publish = off");

if ($has_program)
{
	$node->stop;
	command_ok(
		[   'pg_createsubscriber', '-d', 'postgres', '-D', $node->data_dir,
			'-P', $primary->connstr('postgres'), '-s', $node->host, '-p', $node->port
		],
		'pg_createsubscriber converts the standby');
	$node->start;
}
else
{
	my $connection = $primary->connstr('postgres');

	$node->restart;
	$node->promote;
	sql($primary, 'CREATE PUBLICATION everything FOR ALL TABLES');
	sql($node, 'DROP PUBLICATION IF EXISTS everything');
	sql($node, "CREATE SUBSCRIPTION s CONNECTION \$\$$connection\$\$ PUBLICATION everything WITH (copy_data = false)");
}

# Waits until a metric's rows from the old primary are received copies of those that it has now.
sub follows_primary
{
	my ($metric, $name) = @_;
	my $rows = qq{
		SELECT string_agg(concat_ws(' ', part, boards, entries, md5(image)), ', ' ORDER BY part)
		FROM approx_rank_images WHERE metric = '$metric' AND source = 'old'};

	wait_until($primary, "SELECT publish_lag FROM approx_rank_status WHERE metric = '$metric'", '00:00:00');
	wait_until($node, "$rows AND received", sql($primary, $rows));
	return is(sql($node, "$rows AND NOT received"), '', $name);
}

sub change { return sql($primary, "UPDATE $_[0] SET score = 99 WHERE id = 1; DELETE FROM $_[0] WHERE id = 2") }

is(sql($node, 'SELECT count(*) FROM approx_rank_images WHERE NOT received'), 16, 'the rows are inherited');
change('changed');
follows_primary('changed', 'a change arrives, and the unchanged board comes with it');

sql($node, "SELECT approx_rank_attach('attached', 'old')");
follows_primary('attached', 'attaching finds the image of an idle primary');

sql($node, "SELECT approx_rank_untrack('dropped')");
follows_primary('dropped', 'untracking here does not withdraw it');
sql($node, "SELECT approx_rank_attach('dropped', 'old')");
change('dropped');
follows_primary('dropped', 'it stays fresh');
is( sql($node, q{
		SELECT array_agg((SELECT score FROM approx_rank_top('dropped', 1, 0, board)) ORDER BY board)
		FROM generate_series(1, 3) board}),
	'{99,NULL,30}', 'and serves as a clone');

set_setting($node, 'approx_rank.publish', 'on');
wait_until($node, "SELECT count(*) FROM approx_rank_images WHERE metric = 'published' AND source = 'new'", 4);
change('published');
follows_primary('published', 'publishing under a name of its own does not delete it');

stop_clean($_) for $node, $primary;
done_testing();
