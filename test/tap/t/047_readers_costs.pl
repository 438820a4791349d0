#!/usr/bin/env perl
# Promise 11 for readers: what an idle one holds, and whose commits one has to apply.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
define_gate($node);
sql($node, qq{
CREATE TABLE scores AS @{[ scores_sql(1, 50000) ]};
CREATE INDEX ON scores (id);
CREATE TABLE log (n bigint);
SELECT approx_rank_track('m', 'scores', 'id', 'score', exact => true);
SELECT approx_rank_count('m');
CREATE FUNCTION in_a_loop() RETURNS bigint LANGUAGE plpgsql STABLE AS \$\$
DECLARE n bigint;
BEGIN
  FOR n IN SELECT approx_rank('m', 5) LOOP RETURN n; END LOOP;
END \$\$});

# A rebuild replaces the whole tree, so whatever is left of the old one is pinned.
sub old_tree_is_pinned
{
	sql($node, "SELECT approx_rank_rebuild('m')");
	return sql($node, q{
	SELECT memory_used - bytes - history_bytes > bytes / 2
	FROM approx_rank_info, approx_rank_metrics JOIN approx_rank_status USING (metric)});
}

# pgbench sends these as drivers do.  Its last portal stays while it sleeps.
for my $statement (
	"SELECT approx_rank('m', 5)",
	'SELECT in_a_loop()',
	"INSERT INTO log SELECT approx_rank('m', 5)",
	"INSERT INTO log SELECT approx_rank('m', 5) RETURNING n",
	"DO 'BEGIN PERFORM approx_rank(''m'', 5); END'",
	"EXPLAIN SELECT FROM scores WHERE score = approx_rank('m', 5)",
	"UPDATE scores SET score = 7 WHERE id = 1;\nSELECT approx_rank('m', 5)")
{
	my $last = $statement =~ s/.*\n//r;
	my $script = PostgreSQL::Test::Utils::tempdir() . '/idle.sql';

	append_to_file($script, "BEGIN;\n$statement;\n\\sleep 1000 s\n");
	my $client = IPC::Run::start(
		[ $node->installed_command('pgbench'), qw(-n -M extended -t 1 -f), $script, $node->connstr('postgres') ],
		'<', \undef, '>&', \my $output);

	wait_until($node,
		"SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction' AND query = \$q\$$last;\$q\$", 1);
	is(old_tree_is_pinned(), 'f', "an idle transaction pins nothing after $last");
	$client->kill_kill;
	wait_until($node, "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'", 0);
}

my $reader = session($node);
$reader->query('BEGIN; SAVEPOINT s');
fails_with($reader, "SELECT 1 / (approx_rank('m', 999999) - 1)", '22012', 'a statement fails');
is(old_tree_is_pinned(), 'f', 'and pins nothing either');
$reader->query(q{ROLLBACK TO s;
DECLARE c NO SCROLL CURSOR FOR SELECT approx_rank('m', n) FROM generate_series(1, 2) AS n; FETCH c});
is(old_tree_is_pinned(), 't', 'a cursor with rows left does');
$reader->query('FETCH ALL c');
is(old_tree_is_pinned(), 'f', 'until it has given its last');

# A transaction that keeps writing and ranking gets a tree of its own, and is still right.
is( $reader->query(
		join('', map { "UPDATE scores SET score = 200000 + $_ WHERE id = $_; SELECT approx_rank_of('m', 1);" } 1 .. 150)
	),
	join("\n", 1 .. 150),
	'each of many own changes counts once');
is(old_tree_is_pinned(), 'f', 'and those pin nothing');
ranks_match($reader, 'm', 'with all ranks right');
$reader->query('ROLLBACK');

# The history grows as commits are applied, and looking at its size applies none.
sub applied { return sql($node, "SELECT history_bytes FROM approx_rank_status WHERE metric = 'b'"); }

sub load
{
	my ($times) = @_;
	return 'INSERT INTO boards SELECT 1, n, n FROM generate_series(1, 10000) AS n;' x $times;
}

sql($node, q{
DROP TABLE scores;
CREATE TABLE boards AS SELECT 0 AS board, n AS id, n AS score FROM generate_series(1, 10) AS n;
SELECT approx_rank_track('b', 'boards', 'id', 'score', board_column => 'board', exact => true);
SELECT approx_rank_count('b', 0)});
my $before = applied();
is(read_around($reader, 'NULL', load(1), "approx_rank_count('b', 1)"), '|0', 'a load commits during a read');
is(applied(), $before, 'the read does not apply it');

sql($node, load(5) . 'UPDATE boards SET score = 99 WHERE board = 0 AND id = 1');
is(sql($node, "SELECT id FROM approx_rank_top('b', 1, 0, 0)"), 1, 'a small board has its commit from behind a backlog');
is(sql($node, "SELECT differences('b', 'boards', 0)"), '', 'and is right');
cmp_ok(applied(), '<', 700_000, 'without the backlog having been applied');
is(sql($node, "SELECT approx_rank_count('b', 1)"), 60000, "the large board's reader applies that");

# 40 loads are 13 MB, which would not fit.
set_setting($node, 'approx_rank.max_memory', '10MB');
my $builds = builds($node, 'b');
sql($node, join('', map { "BEGIN; @{[ load(1) ]} PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';" } 1 .. 40));
is(sql($node, "SELECT approx_rank_count('b', 1)") . ' ' . builds($node, 'b'),
	"460000 $builds", 'bulk writers work off their own backlog');

# A cursor keeps an old tree, so that the new one has no room.
my $served = "SELECT served_from, last_scan_cause FROM approx_rank_status WHERE metric = 'b'";
sql($node, "SELECT approx_rank_rebuild('b')");
my $kilobytes = sql($node, "SELECT bytes * 3 / 2 / 1024 | 1 FROM approx_rank_metrics WHERE metric = 'b'");
$reader->query(q{BEGIN;
DECLARE c CURSOR FOR SELECT approx_rank_count('b', 1) FROM generate_series(1, 2); FETCH c});
set_setting($node, 'approx_rank.max_memory', "${kilobytes}kB");
sql($node, 'ALTER TABLE boards DISABLE TRIGGER USER; ALTER TABLE boards ENABLE TRIGGER USER');
is(sql($node, "SELECT approx_rank_count('b', 1)"), 460000, 'a board that has no room is read from the table');
is(sql($node, $served), 'scans|no room in approx_rank.max_memory', 'the view says so');
like(slurp_file($node->logfile), qr/serving metric "b" by scanning its table: no room/, 'and the log');
$reader->query('COMMIT');
sql($node, "SELECT approx_rank_count('b', 1)");
like(sql($node, $served), qr/\Amemory/, 'until it has room again');

$reader->quit;
stop_clean($node);
done_testing();
