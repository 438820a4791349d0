#!/usr/bin/env perl
# A partition that stays locked does not keep the worker from the other boards.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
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
$locker->query('COMMIT');
ok(wait_ready($node, 'm'), 'it builds the first once the lock is gone');

stop_clean($node);
done_testing();
