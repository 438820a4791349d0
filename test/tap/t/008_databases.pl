#!/usr/bin/env perl
# Metrics in several databases, and commands on whole databases.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

# A publisher stays connected longer than a builder.
my $node = start_node('main', conf => 'approx_rank.publish = on');
track_scores($node);

sql($node, 'CREATE DATABASE game');
my $game = [ $node, 'game' ];
sql($game, 'CREATE EXTENSION approx_rank');
track_scores($game);
sql($game, 'UPDATE scores SET score = 100000 - score WHERE id % 2 = 0');
sql($game, 'DELETE FROM scores WHERE id % 100 = 0');
ranks_match($game, 'm', 'one name in two databases: the second');
ranks_match($node, 'm', 'one name in two databases: the first');

# A copy has the same table and trigger ids as its template.
sql($node, 'CREATE DATABASE copy TEMPLATE game');
my $copy = [ $node, 'copy' ];
sql($copy, 'DELETE FROM scores WHERE id % 3 = 0');
ranks_match($copy, 'm', 'a database made from a template');
ranks_match($game, 'm', 'and its template');

sql($node, 'ALTER DATABASE copy RENAME TO renamed');
sql([ $node, 'renamed' ], 'DELETE FROM scores WHERE id % 7 = 0');
ranks_match([ $node, 'renamed' ], 'm', 'a renamed database');

# Tracking and restarting give the worker something to do in the database.
for my $round (1 .. 3)
{
	sql($node, 'CREATE DATABASE busy TEMPLATE game');
	sql([ $node, 'busy' ], "SELECT approx_rank_track('second', 'scores', 'id', 'score')");
	$node->restart if $round == 3;
	sql($node, 'ALTER DATABASE busy RENAME TO gone; DROP DATABASE gone');
}
is(sql($node, "SELECT count(*) FROM pg_database WHERE datname IN ('busy', 'gone')"),
	0, 'databases in which the worker has work are renamed and dropped');

sql($game, 'DROP TABLE scores');
track_holdable_scores($game);
my $holder = hold_builds($node, 'game');
sql($game, "SELECT approx_rank_track('second', 'scores', 'id', 'score')");
held_builder($node);
sql($node, 'DROP DATABASE game WITH (FORCE)');
$holder->quit;
ranks_match($node, 'm', 'a database is dropped during a build');

sql($node, 'ALTER DATABASE renamed ALLOW_CONNECTIONS false');
restart_without_boards($node);
wait_ready($node, 'm');
sql($node, 'ALTER DATABASE renamed ALLOW_CONNECTIONS true');
ranks_match([ $node, 'renamed' ], 'm', 'a database that was closed at start-up');

stop_clean($node);
done_testing();
