#!/usr/bin/env perl
# Promise 6: a statement reads its metrics as of its own snapshot.  A reader is held
# in the middle of a statement while others commit.  Several of these tests are the
# ones that catch a deliberate bug in test/mutants.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

# Without a worker, commits are settled only where a test does that.
my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
define_gate($node);
sql($node, q{
CREATE TABLE scores (board integer, id integer PRIMARY KEY, score integer);
CREATE INDEX ON scores (board, score DESC, id);
INSERT INTO scores SELECT id % 3, id, id * 7919 % 1009 + 1000 FROM generate_series(1, 6000) AS id;
SELECT approx_rank_track(metric, 'scores', 'id', 'score', board_column => 'board',
  top_size => 20, exact => metric = 'exact') FROM unnest('{m,exact}'::text[]) AS metric;
CREATE TABLE other (n integer);
CREATE VIEW all_differences AS
  SELECT string_agg(differences(metric, 'scores', board), '; ') AS differences
  FROM unnest('{m,exact}'::text[]) AS metric, generate_series(0, 3) AS board;
CREATE PROCEDURE updates(n integer) LANGUAGE plpgsql AS $$ BEGIN
  FOR i IN 1..n LOOP
    UPDATE scores SET score = 1000 + (score * 31 + i) % 900 WHERE id = 1 + i * 7 % 6000;
    COMMIT;
  END LOOP;
END $$;
TABLE all_differences});

my $reader = session($node);
my $all = '(TABLE all_differences)';
my $settle = 'SELECT FROM approx_rank_metrics';
my $next_score = 5000;

sub scans { return sql($node, 'SELECT sum(scanned_reads) FROM approx_rank_status'); }
sub lead { my ($id) = @_; return 'UPDATE scores SET score = ' . $next_score++ . " WHERE id = $id"; }

# The reader's boards equal its table, from memory alone, after something has happened.
sub agrees_after
{
	my ($meanwhile, $name) = @_;
	my $scans = scans();

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is(read_around($reader, 'NULL', $meanwhile, $all), '|', $name);
	return is(scans(), $scans, "$name: no scan");
}

agrees_after(lead(1), 'a commit that nobody has settled does not count');
agrees_after(lead(2) . "; $settle", 'a late commit is undone');
agrees_after("UPDATE scores SET board = 3 WHERE id < 50; $settle", 'a board that came late is empty');
agrees_after("UPDATE scores SET board = id % 3 WHERE board = 3; $settle", 'one that went late is there');
agrees_after(lead(3) . "; SELECT approx_rank_rebuild(m) FROM unnest('{m,exact}'::text[]) m",
	'also after a rebuild');
agrees_after("CALL updates(4900); $settle", 'the history reaches over nearly 5,000 commits');
agrees_after("UPDATE scores SET score = score - 1 WHERE id <= 4900; $settle", 'or as many updates in one');

# The first to be staged, and so to be settled, is the last to commit.
sql($node, 'BEGIN; ' . lead(4) . "; PREPARE TRANSACTION 'first'");
sql($node, 'BEGIN; ' . lead(7) . "; PREPARE TRANSACTION 'second'; COMMIT PREPARED 'second'");
agrees_after("COMMIT PREPARED 'first'; $settle", 'a late commit that is not the last is undone');

# A transaction that is older than all of the history.
my $old = session($node);
sub begin_old { $old->query("BEGIN; $_[0]"); return sql($node, "CALL updates(5500); $settle"); }

begin_old('INSERT INTO other VALUES (1)');
agrees_after(lead(5) . "; $settle", 'beside an old transaction');
agrees_after(sub { $old->query('COMMIT'); sql($node, lead(6) . "; $settle"); }, 'which commits meanwhile');

# Rebuilding for another fingerprint empties the history, and nothing commits afterwards.
sub empty_history
{
	return sql($node, q{
	ALTER TABLE scores DISABLE TRIGGER USER; ALTER TABLE scores ENABLE TRIGGER USER;
	TABLE all_differences});
}
$old->query('BEGIN; SELECT pg_current_xact_id()');
empty_history();
agrees_after(lead(8) . "; $settle", 'beside an old transaction, with no earlier history');
$old->query('COMMIT');

# Past the history's reach, a metric that has not been read is read at one later state.
my $counts = "(SELECT array_agg(approx_rank_count('m', b)) FROM generate_series(0, 2) b)";
my $far = "DELETE FROM scores WHERE id IN (SELECT min(id) FROM scores GROUP BY board); CALL updates(5500); $settle";
my $scans = scans();
is(read_around($reader, 'NULL', $far, $counts), '|{1999,1999,1999}', 'a dropped commit is noticed');
is(scans(), $scans, 'and costs no scan');

# One that has been read stays at its state, by scanning the table.
is(read_around($reader, "approx_rank_count('m', 0), approx_rank_count('exact', 0)", $far, $all),
	'1999|1999|', 'the other boards stay with the first');
is(sql($node, "SELECT scanned_reads, served_from, last_scan_cause FROM approx_rank_status WHERE metric = 'exact'"),
	"2|memory|the statement's snapshot is older than the history", 'the view counts those scans');

# The commit that the history lacks was running when the snapshot was taken.
$old->query('BEGIN; UPDATE scores SET score = score + 1; DELETE FROM scores WHERE id = 100');
$old->query('UPDATE scores SET score = score + 1') for 1 .. 8;
sql($node, 'INSERT INTO other VALUES (2)');
$old->query(q{INSERT INTO scores SELECT 0, -n, 1 FROM generate_series(1, 90000) AS n});
is( read_around($reader, "approx_rank_count('exact', 2)", sub { $old->query("COMMIT; $settle") },
		"differences('exact', 'scores', 1)"),
	'1998|',
	'a large commit with an old xid is noticed');
sql($node, 'DELETE FROM scores WHERE id < 0; TABLE all_differences');

is( read_around($reader, 'NULL', "UPDATE scores SET score = score + 9000 WHERE id % 5 = 0; $settle", $all),
	'|', 'a list that undoing leaves short comes from the table');
is( read_around($reader, "approx_rank_count('m', 0)",
		"UPDATE scores SET score = score + 1; UPDATE scores SET board = (board + 1) % 3; TABLE all_differences",
		"differences('m', 'scores', 1)"),
	'1998|', 'and so does a board that a late bulk change invalidated');

# Cursors, and the transaction's own changes
$reader->query("BEGIN; @{[ lead(9) ]}; DECLARE early CURSOR FOR TABLE all_differences; @{[ lead(10) ]}");
sql($node, lead(11));
is($reader->query('TABLE all_differences'), '', 'own changes go on top');
is($reader->query('FETCH early'), '', 'a cursor has only those from before its DECLARE');
$reader->query('COMMIT');

# The second read leaves a copy with the new row, and nothing happens to the metric afterwards.
my $count = "SELECT approx_rank_count('m', 0) - (SELECT count(*) FROM scores WHERE board = 0)";
$reader->query("BEGIN; DECLARE early CURSOR FOR $count");
sql($node, "INSERT INTO scores VALUES (0, -1, 1); $settle");
is($reader->query($count), 0, 'a later statement counts a new row');
is($reader->query('FETCH early'), 0, 'a cursor has the state of its DECLARE, not that of the cached boards');
$reader->query('COMMIT');

for my $level ('REPEATABLE READ', 'SERIALIZABLE')
{
	my $leader = sub { "(SELECT id FROM approx_rank_page('$_[0]', 1, 1, 7))" };

	$reader->query("BEGIN ISOLATION LEVEL $level; SELECT FROM other");
	sql($node, 'INSERT INTO scores VALUES (7, 7001, 1)');
	is( read_around($reader, $leader->('m'), "INSERT INTO scores VALUES (7, 7002, 2); $settle", $leader->('exact')),
		'7001|7001', "$level: a statement has one fresh state for all metrics");
	$reader->query('COMMIT');
	sql($node, 'DELETE FROM scores WHERE board = 7');
}

$_->quit for $reader, $old;
stop_clean($node);
done_testing();
