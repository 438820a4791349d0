#!/usr/bin/env perl
# Boards that leave memory and come back.  Each test here is the one that catches
# a deliberate bug in test/mutants.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => 'max_worker_processes = 0');
my $count = "SELECT approx_rank_count('b', 1)";

track_holdable_scores($node);
sql($node, q{
SELECT approx_rank_untrack('m');
ALTER TABLE scores ADD board integer DEFAULT 1;
SELECT approx_rank_track('b', 'scores', 'id', 'score', board_column => 'board')});

my $holder = hold_builds($node);
my $reader = session($node);
$reader->block_on('Lock', $count);
sql($node, "INSERT INTO scores VALUES ('new', 5, 1); SELECT FROM approx_rank_metrics");
$holder->quit;
$reader->end_query;
$reader->quit;
is(sql($node, $count), 3002, 'a board has the changes made while it was being loaded');

set_setting($node, 'approx_rank.max_memory', '128kB');
sql($node, qq{
CREATE TABLE leagues AS SELECT id % 100 AS board, id, score FROM (@{[ scores_sql(1, 10000) ]}) AS s;
CREATE INDEX ON leagues (board);
SELECT approx_rank_track('leagues', 'leagues', 'id', 'score', board_column => 'board');
SELECT approx_rank_count('leagues', n) FROM generate_series(0, 99) AS n});
is(sql($node, "SELECT count(*) FROM approx_rank_boards WHERE metric = 'b'"), 0, 'it makes way for others');
is(sql($node, $count), 3002, 'an evicted board is not taken for an empty one');

stop_clean($node);
done_testing();
