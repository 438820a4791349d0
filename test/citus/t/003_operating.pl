# Finalize, verify, rebuild, the views and rights, over all shards.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Test qw(:all);
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker, $other) = @nodes;

sql($coordinator, qq{
CREATE ROLE keeper NOLOGIN;
CREATE ROLE reader LOGIN;
CREATE ROLE stranger LOGIN;
CREATE TABLE scores (id integer PRIMARY KEY, level integer NOT NULL, score integer);
INSERT INTO scores @{[ players_sql(1, 4000) ]};
CREATE TABLE copied AS TABLE scores;
SELECT create_distributed_table('scores', 'id'), create_reference_table('copied');
DELETE FROM scores WHERE id > 3000;
SELECT approx_rank_track('m', 'scores', 'id', 'score', board_column => 'level', top_size => 10),
  approx_rank_track('open', 'scores', 'id', 'score', public_read => true),
  approx_rank_track('copied', 'copied', 'id', 'score');
GRANT SELECT ON scores TO reader});

for my $node (@nodes)
{
	my $name = $node->name;

	is( sql($node, 'SELECT metric, board, entries, best_score FROM approx_rank_boards WHERE metric = $$m$$'),
		sql($node, q{SELECT 'm', level, count(*), max(score) FROM scores GROUP BY 2 ORDER BY 2}),
		"one row for each board on $name");
	is( wait_until($node,
			'SELECT metric, score_table, state, boards, entries FROM approx_rank_metrics',
			qr/\A(?:.*ready.*\n?){3}\z/),
		"copied|copied|ready|1|4000\nm|scores|ready|4|3000\nopen|scores|ready|1|3000",
		"one row for each metric on $name");
	is(sql($node, 'SELECT count(*), min(served_from), max(scanned_reads) FROM approx_rank_status'),
		'3|shards|0', "and one of status on $name");
	is(sql($node, "SELECT ok, entries FROM approx_rank_verify('copied')"),
		't|4000', "a reference table's entries count once on $name");
}

my $builds = builds($coordinator, 'open');
sql($worker, "SELECT approx_rank_rebuild('open')");
is(builds($coordinator, 'open'), $builds + 8, 'rebuild builds each shard');
$builds = builds($other, 'copied');
sql($coordinator, "SELECT approx_rank_rebuild('copied')");
is(builds($other, 'copied'), $builds + 1, 'and each replica');

my $truth = 'SELECT level, id, score, rank() OVER (PARTITION BY level ORDER BY score DESC), '
  . 'row_number() OVER (PARTITION BY level ORDER BY score DESC, id) FROM scores';
is(sql($coordinator, "SELECT approx_rank_finalize('m', 'results')"), 3000, 'finalize writes all rows');
is(sql($coordinator, 'TABLE results ORDER BY id'), sql($coordinator, "$truth ORDER BY id"),
	'with global ranks');
is(sql($coordinator, "SELECT approx_rank_finalize('m', 'one', board => 2)"), 1000, 'also of one board');

# The writer goes through a worker, so the coordinator knows nothing of it.
my $writer = session($worker);
my $finalizer = session($coordinator);
sql($writer, 'BEGIN; UPDATE scores SET score = 9999999 WHERE id = 2');
$finalizer->begin_query(
	"SELECT approx_rank_finalize('m', 'results', board => 2, wait => true, append => true)");
wait_until($coordinator,
	"SELECT count(*) > 0 FROM citus_stat_activity WHERE wait_event = 'virtualxid'");
sql($writer, 'COMMIT');
$finalizer->end_query;
is(sql($coordinator, 'SELECT id FROM results WHERE board = 2 AND place = 1'),
	2, "finalize waits for another node's writer");
$_->quit for $writer, $finalizer;

# Rights
my $reads = "SELECT approx_rank_count('%s', %s) > 0, approx_rank_place('%1\$s', 2, %2\$s)";
my ($private, $public) = (sprintf($reads, 'm', 2), sprintf($reads, 'open', 'NULL'));
for my $node ($coordinator, $worker)
{
	my $name = $node->name;

	is(sql($node, "SET ROLE reader; $private"), 't|1', "SELECT on the table is enough on $name");
	is(sql($node, "SET ROLE stranger; $public"), 't|1', "and so is public_read on $name");
	fails_with($node, "SET ROLE stranger; $private", '42501', "others are refused on $name");
	fails_with($node, "SET ROLE reader; SELECT approx_rank_rebuild('m')", '42501',
		"rebuild needs the owner on $name");
	is(sql($node, 'SET ROLE stranger; SELECT metric, entries FROM approx_rank_metrics'),
		'open|3000', "the view goes by rights on $name");
}

# A request for the first entry of a part, as a node would send it
my ($shard) = split /\n/, sql($worker, q{
SELECT shardid FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) JOIN pg_dist_local_group USING (groupid)
WHERE logicalrelid = 'scores'::regclass});

sub request
{
	my ($kind, $id, $after) = @_;
	my $hex = unpack 'H*',
	  pack('C C N/a N C C Q> Q> C q> N/a N N N N q> q> q>',
		1, 1, 'open', 0, $kind, 0, 0, 0, 0, 0, $id, 0, $after, 0, 1, $shard, $shard, 0);

	return "SELECT length(approx_rank_ask_shard('\\x$hex', 'scores_$shard'))";
}
cmp_ok(sql($worker, 'SET ROLE reader; ' . request(9, '', 0)), '>', 8, 'a reader may ask a shard');
fails_with($worker, 'SET ROLE stranger; ' . request(9, '', 0), '42501', 'public_read does not allow that');
fails_with($worker, 'SET ROLE reader; ' . request(11, '', 0), '42501', 'nor may a reader rebuild one');
fails_with(
	$worker, "BEGIN; REVOKE EXECUTE ON FUNCTION approx_rank_$_->[1] FROM PUBLIC; SET ROLE reader; "
	  . request($_->[0], '', 0),
	[ '42501', "function approx_rank_$_->[1]" ], "a REVOKE on $_->[1] holds for a shard too")
  for [ 8, 'list_metrics' ], [ 9, 'list_boards' ], [ 10, 'verify' ], [ 11, 'rebuild' ], [ 13, 'list_metrics' ];
is(sql($worker, request(7, '', 1)), 0, 'a question for another shape gets no reply');
fails_with($worker, $_, '08P01', 'a malformed request is refused')
  for request(99, '', 0), request(7, '', 2**31), request(7, '', 1) =~ s/..'(?=,)/'/r,
  "SELECT approx_rank_ask_shard('', 'scores_$shard')";

sql($coordinator, 'ALTER TABLE scores ENABLE ROW LEVEL SECURITY; ALTER TABLE scores OWNER TO keeper');
fails_with($coordinator, "SET ROLE reader; $private", [ '42501', 'Row-level' ], 'row security binds');
is(sql($coordinator, "SET ROLE reader; $public"), 't|1', 'public_read works with an owner who cannot log in');

is(sql($coordinator, "SET ROLE keeper; $private"), 't|1', 'and that owner can read');

# One shard loses its trigger.
sql($worker, "SET citus.enable_manual_changes_to_shards = on; "
	  . "ALTER TABLE scores_$shard DISABLE TRIGGER approx_rank_open_rows_$shard");
like(sql($coordinator, "SELECT ok, problem FROM approx_rank_verify('open')"),
	qr/\Af\|shard $shard: .*disabled/, 'verify names a broken shard');
is(sql($coordinator, "SELECT state FROM approx_rank_metrics WHERE metric = 'open'"),
	'failed', 'and the view shows it');
fails_with($coordinator, "SELECT approx_rank_place('open', 2)", '55000', 'places are refused');
wait_until($coordinator, q{
DO $$ BEGIN
  PERFORM approx_rank('open', 5);
  RAISE 'served';
EXCEPTION WHEN object_not_in_prerequisite_state THEN
END $$}, '');
pass('and so are estimates');

my ($section) = slurp_file("$FindBin::RealBin/../../../docs/several-servers.md") =~ /^## Citus$(.*?)^## /ms;
my @examples = $section =~ /^```sql\n(.*?)^```$/msg;
sql($coordinator, 'DROP EXTENSION approx_rank CASCADE; DROP TABLE scores');
is(sql($coordinator, join 'INSERT INTO scores VALUES (2, 7), (4, 9);', @examples) =~ s/\A\n+//r,
	'2|2', "the manual's examples work");

stop_citus(@nodes);
done_testing();
