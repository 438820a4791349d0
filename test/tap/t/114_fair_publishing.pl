# No metric holds up the publishing of another.  In each case the test keeps a
# large metric from finishing, and a small one's new leader must go out meanwhile.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

# With so little work_mem, a large plan lies in a temporary file.
my $node = start_node('primary', allows_streaming => 1, conf => "approx_rank.log_changes = off\napprox_rank.publish_rate = 32kB\nwork_mem = 256kB");
my $elsewhere = [ $node, 'elsewhere' ];

sql($node, 'CREATE DATABASE elsewhere');
sql($elsewhere, 'CREATE EXTENSION approx_rank');
tracked_scores($_, scores_sql(1, 20)) for $node, $elsewhere;

my $standby = start_standby('standby', $node);
my $s = session($node);
my $holder = session($node);
my $score = 1_000_000;

# Gives metric "m" a new leader in both databases, and waits until the standby has it.
sub publish_leaders
{
	$score++;
	for my $db ('postgres', 'elsewhere')
	{
		sql([ $node, $db ], "UPDATE scores SET score = $score WHERE id = 1");
		wait_until([ $standby, $db ], "SELECT score FROM approx_rank_top('m', 1)", $score);
	}
	return;
}

sub status { return "SELECT $_[0] FROM approx_rank_status WHERE metric = '$_[1]'" }
sub rows_of { return "SELECT count(*) FROM approx_rank_images WHERE metric = '$_[0]'" }

sub catches_up
{
	my ($name) = @_;

	wait_until($s, status('publish_top_lag, publish_lag, unpublished_boards', 'many'), '00:00:00|00:00:00|0');
	$node->wait_for_catchup($standby);
	is( sql($standby, q{
			SELECT count(*), count(*) FILTER (WHERE score = (SELECT t.score FROM approx_rank_top('many', 1, 0, board) t)),
			       (SELECT (boards, entries) FROM approx_rank_metrics WHERE metric = 'many')
			FROM many}),
		sql($s, 'SELECT count(*), count(*), (count(*), count(*)) FROM many'), $name);
	return;
}

# At this rate, these boards take over a minute.
my $many = q{
	CREATE TABLE many (id integer, board integer PRIMARY KEY, score integer);
	INSERT INTO many SELECT g, g, g FROM generate_series(1, 6000) g;
	SELECT approx_rank_track('many', 'many', 'id', 'score', board_column => 'board')};

publish_leaders();
sql($s, $many);
wait_until($s, "SELECT (${\ rows_of('many')}) > 0");
cmp_ok(sql($s, rows_of('many')), '<', 6000, 'a first image goes out in pieces');
publish_leaders();
is(sql($s, status("unpublished_boards > 1000 AND publish_lag > '0' AND publish_top_lag > '0'", 'many')),
	't', 'new leaders overtake it, and the view shows that it is behind');
fails_with($standby, "SELECT approx_rank_count('many', 1)", '55000', 'a standby does not serve a part of it');
is(sql($standby, status('publish_lag IS NULL', 'many')), 't', 'nor does it claim to publish');

# The next publisher starts again from the rows that are there.
is(sql($s, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'approx_rank bulk publisher'"),
	't', 'a process of its own writes it');
set_setting($node, 'approx_rank.publish_rate', '100MB');
catches_up('it is finished, even if that process is ended');

set_setting($node, 'approx_rank.publish_rate', '32kB');
sql($s, 'UPDATE many SET score = score + 1');
wait_until($standby, "SELECT count(*) > 0 FROM many WHERE score = (SELECT t.score FROM approx_rank_top('many', 1, 0, board) t) AND score > id");
publish_leaders();
is(sql($s, status('unpublished_boards > 1000', 'many')), 't', 'new leaders overtake changes to many boards');
set_setting($node, 'approx_rank.publish_rate', '100MB');
catches_up('and those are finished');

set_setting($node, 'approx_rank.publish_rate', '32kB');
sql($s, q{
	BEGIN;
	SELECT approx_rank_untrack('many');
	DELETE FROM many WHERE id > 5900;
	SELECT approx_rank_track('many', 'many', 'id', 'score', board_column => 'board', top_size => 10);
	COMMIT});
wait_until($s, rows_of('many') . " AND part = ''", 0);
is(sql($s, rows_of('many')), 6000, 'while boards are of two definitions, they have no head row');
set_setting($node, 'approx_rank.publish_rate', '100MB');
catches_up('the new definition is finished');

# One image of this board uses up the rate for a minute.
set_setting($node, 'approx_rank.publish_rate', '32kB');
sql($s, q{
	CREATE TABLE huge AS SELECT repeat(md5(g::text), 7) AS id, g AS score FROM generate_series(1, 10000) g;
	SELECT approx_rank_track('huge', 'huge', 'id', 'score', top_size => 10000)});
wait_until($s, rows_of('huge'), 2);
sql($s, 'UPDATE huge SET score = 20000 WHERE score = 1');
publish_leaders();
is(sql($s, status('unpublished_boards', 'huge')), 1, 'only the metric with a huge board waits off its debt');
sql($s, 'DROP TABLE huge');
set_setting($node, 'approx_rank.publish_rate', '100MB');

sql($s, q{
	CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN IF NEW.metric = 'many' THEN RAISE 'refused'; END IF; RETURN NEW; END$$;
	CREATE TRIGGER refuse BEFORE UPDATE ON approx_rank_images FOR EACH ROW EXECUTE FUNCTION refuse();
	ALTER TABLE approx_rank_images ENABLE ALWAYS TRIGGER refuse;
	UPDATE many SET score = score + 1 WHERE id = 1});
wait_until($s, "SELECT last_error FROM approx_rank_metrics WHERE metric = 'many'", 'refused');
publish_leaders();
is(sql($s, status("publish_lag > '0'", 'many')), 't', 'new leaders overtake a metric that fails');
sql($s, 'DROP TRIGGER refuse ON approx_rank_images');
catches_up('which recovers');

# With boards out of memory, a new source name needs a scan, and that waits for the lock.
my $waits = q{SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND backend_type LIKE };
set_setting($node, 'approx_rank.max_memory', '1MB');
wait_until($s, 'SELECT evictions > 0 FROM approx_rank_info');
set_setting($node, 'approx_rank.max_memory', '64MB');
sql($holder, 'BEGIN; LOCK many');
set_setting($node, 'approx_rank.source_name', 'renamed');
wait_until($s, "$waits 'approx_rank%publisher'", 1);
publish_leaders();
is(sql($s, "$waits 'approx_rank%publisher'"), 1, 'new leaders overtake a scan');
sql($holder, 'COMMIT');
catches_up('which ends');
is(sql($s, "SELECT source, count(*) FROM approx_rank_images WHERE metric = 'many' GROUP BY 1"),
	'renamed|5901', 'and leaves no row of the former name');

sql($holder, "BEGIN; SELECT FROM approx_rank_images WHERE metric = 'many' ORDER BY part DESC LIMIT 1 FOR UPDATE");
sql($s, 'DROP TABLE many');
wait_until($s, "$waits 'approx_rank builder'", 1);
publish_leaders();
is(sql($s, "SELECT count(*) BETWEEN 1 AND 5000, bool_or(part = '') FROM approx_rank_images WHERE metric = 'many'"),
	't|f', 'new leaders overtake a withdrawal, which goes in pieces, head first');
sql($holder, 'COMMIT');
wait_until($s, rows_of('many'), 0);
$_->quit for $s, $holder;

# With one worker slot, the publisher takes turns between the small and the large.
sql($node, 'DROP DATABASE elsewhere');
$standby->stop;
$node->append_conf('postgresql.conf', "max_worker_processes = 2\nmax_logical_replication_workers = 0\napprox_rank.publish = on");
$node->restart;
set_setting($node, 'approx_rank.publish_rate', '32kB');
sql($node, $many);
wait_until($node, "SELECT (${\ rows_of('many')}) > 0");
my $since = sql($node, 'SELECT now()');
sql($node, 'UPDATE scores SET score = score + 1 WHERE id = 1');
wait_until($node, "SELECT min(as_of) > '$since' FROM approx_rank_images WHERE metric = 'm'");
cmp_ok(sql($node, rows_of('many')), '<', 6000, 'without a slot for a bulk publisher, a new leader still overtakes');
set_setting($node, 'approx_rank.publish_rate', '100MB');
wait_until($node, rows_of('many'), 6001);

stop_clean($node);
done_testing();
