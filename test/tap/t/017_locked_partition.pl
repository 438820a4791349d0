#!/usr/bin/env perl
# A locked partition does not keep anyone from the other boards, and a locked index causes no deadlock.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my ($writer, $locker) = (session($node), session($node));

$writer->query(
	q{
CREATE TABLE scores (id integer, score integer, event integer) PARTITION BY LIST (event);
CREATE TABLE one PARTITION OF scores FOR VALUES IN (1);
CREATE TABLE two PARTITION OF scores FOR VALUES IN (2);
INSERT INTO scores VALUES (1, 1, 1), (2, 2, 2);
SELECT approx_rank_track('m', 'scores', 'id', 'score', board_column => 'event')});
wait_ready($node, 'm');
my $before = builds($node, 'm');

# The board that is invalidated last is first in line, and its lock passes on at the commit.
$writer->query(
	q{
BEGIN; TRUNCATE two; TRUNCATE one;
INSERT INTO scores VALUES (1, 1, 1), (2, 2, 1), (3, 3, 2), (4, 4, 2)});
$locker->query('BEGIN');
$locker->block_on('Lock', 'LOCK one');
$writer->query('COMMIT');
$locker->end_query;
wait_until($node, "SELECT builds > $before FROM approx_rank_metrics");
is(sql($node, "SELECT approx_rank_count('m', 2)"), 2, 'the other board is right');
is(builds($node, 'm'), $before + 1, 'and the worker had built it');
is(sql($node, 'SELECT board, entries FROM approx_rank_boards'), '2|2', 'and the view lists it');
$locker->query('COMMIT');
ok(wait_ready($node, 'm'), 'it builds the first once the lock is gone');

# With no worker and nothing saved, the readers build.
$_->quit for $writer, $locker;
sql($node, q{
CREATE TABLE flat AS TABLE scores;
CREATE INDEX by_event ON flat (event);
SELECT approx_rank_track('flat', 'flat', 'id', 'score', board_column => 'event')});
$node->append_conf('postgresql.conf', "max_worker_processes = 0\napprox_rank.save = off");
$node->restart;
my $count = "SELECT approx_rank_count('flat', 1)";
my ($reader, $reindexer) = (session($node), session($node));
$reindexer->query('BEGIN; REINDEX INDEX by_event');
$reader->block_on('Lock', $count);
is(sql($reindexer, $count), 2, 'a REINDEX can read the board that waits for it');
$reindexer->query('COMMIT');
is($reader->end_query, 2, 'and so can the waiting reader afterwards');
unlike(slurp_file($node->logfile), qr/deadlock/, 'with no deadlock');

# The view finds a metric with a board to build, and then waits to learn the reader's groups.
sql($node, 'CREATE ROLE staff; CREATE ROLE clerk; GRANT SELECT ON flat TO staff');
for my $ddl ('ALTER TABLE flat DISABLE TRIGGER USER', "SELECT approx_rank_untrack('flat')")
{
	sql($node, q{
SET client_min_messages = warning;
SELECT approx_rank_track('flat', 'flat', 'id', 'score', board_column => 'event');
REVOKE staff FROM clerk; GRANT staff TO clerk});
	$reader->query('SET ROLE clerk');
	$reindexer->query('BEGIN; LOCK pg_auth_members');
	$reader->block_on('Lock', "SELECT count(*) FROM approx_rank_boards WHERE metric = 'flat'");
	sql($reindexer, $ddl);
	$reindexer->query('COMMIT');
	is($reader->end_query, 0, "the view leaves out a metric that meanwhile had: $ddl");
}

stop_clean($node);
done_testing();
