# What a standby cannot read of its tables: unlogged ones, and indexes that come or go.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_node('primary', allows_streaming => 1, conf => 'approx_rank.log_changes = off');
my $standby = start_standby('standby', $primary);
set_setting($standby, 'hot_standby_feedback', 'on');
sql($primary, q{
	CREATE UNLOGGED TABLE unlogged AS SELECT i AS id, i AS score FROM generate_series(1, 1000) i;
	CREATE TABLE altered AS TABLE unlogged;
	CREATE TABLE logged AS TABLE unlogged;
	CREATE TABLE mixed (LIKE unlogged) PARTITION BY RANGE (id);
	CREATE UNLOGGED TABLE low PARTITION OF mixed FOR VALUES FROM (1) TO (500);
	CREATE TABLE high PARTITION OF mixed DEFAULT;
	INSERT INTO mixed TABLE unlogged;
	SELECT approx_rank_track(t, t::regclass, 'id', 'score', top_size => 5)
	FROM unnest('{unlogged,altered,logged,mixed}'::text[]) t;
	ANALYZE altered;
	ALTER TABLE altered SET UNLOGGED});
my $s = session($standby);
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
wait_until($s, "SELECT approx_rank_count('$_')", 1000) for qw(unlogged altered logged mixed);

for my $table (qw(unlogged altered mixed))
{
	fails_with($s, 'SELECT approx_rank_' . sprintf($_, "'$table'"), [ '0A000', 'during recovery' ], "$table: $_")
	  for 'of(%s, 100)', 'place(%s, 100)', 'page(%s, 2, 700)', 'page_around(%s, 100)', 'around(%s, 100)';
	is(sql($s, "SELECT id FROM approx_rank_top('$table', 1)"), 1000, "$table: the image still answers");
}

# The primary builds the index without a row that the standby's snapshot still sees.
my $around = "SELECT string_agg(id, ',') FROM approx_rank_around('logged', 100, 1)";
wait_until($primary, 'SELECT backend_xmin IS NOT NULL FROM pg_stat_replication', 't');
sql($s, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($primary, 'DELETE FROM logged WHERE id = 101');
sql($primary, 'CREATE INDEX CONCURRENTLY ON logged (score DESC, id)');
sql($primary, 'CREATE TABLE flushed ()');
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
is(sql($s, $around), '101,100,99', 'an old snapshot does without an index that was built concurrently');
sql($s, 'COMMIT');
is(sql($s, $around), '102,100,99', 'a new one sees the deletion');

# The primary does not wait for a standby's readers before it drops an index.
sql($s, q{BEGIN; DECLARE places CURSOR FOR SELECT approx_rank_place('logged', id) FROM unnest('{900,800}'::int[]) id});
is(sql($s, 'FETCH places'), 101, 'a place from the index');
sql($primary, 'DROP INDEX CONCURRENTLY logged_score_id_idx');
sql($primary, 'DROP TABLE flushed');
wait_until($standby, q{SELECT to_regclass('flushed') IS NULL OR EXISTS (SELECT FROM pg_locks WHERE NOT granted)});
is(sql($s, 'FETCH places; COMMIT'), 201, 'the next one, although the index is being dropped');
wait_until($standby, q{SELECT to_regclass('flushed') IS NULL});
is(sql($s, q{SELECT approx_rank_place('logged', 700)}), 301, 'and one without it');

stop_clean($standby);
stop_clean($primary);
done_testing();
