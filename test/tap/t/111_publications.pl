# Publishing beside a user's own logical replication, and in a new database.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time);

my $node = new_node('primary', allows_streaming => 'logical', conf => "log_min_messages = debug1\napprox_rank.log_changes = off");
my $subscriber = new_node('subscriber', conf => 'approx_rank.publish = on');
$_->start for $node, $subscriber;

my $info = 'SELECT publishing, publishing_note FROM approx_rank_info';
my $entries = "SELECT entries FROM approx_rank_images WHERE part = ''";
my $partitioned = q{
CREATE TABLE scores (id integer PRIMARY KEY, score integer) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF scores FOR VALUES FROM (1) TO (101);
CREATE TABLE high PARTITION OF scores DEFAULT};
my $track = "CREATE EXTENSION approx_rank; SELECT approx_rank_track('m', 'scores', 'id', 'score')";

sub publishers_ended
{
	return scalar(() = slurp_file($node->logfile) =~ /"approx_rank publisher" \(PID \d+\) exited/g);
}

sql($_, $partitioned) for $node, $subscriber;
sql($node, 'CREATE PUBLICATION everything FOR ALL TABLES');
sql($subscriber, "CREATE SUBSCRIPTION s CONNECTION '@{[ $node->connstr ]} dbname=postgres' PUBLICATION everything");
my $standby = start_standby('standby', $node);

my $started = time;
sql($node, "$track; INSERT INTO scores " . scores_sql(1, 300));
wait_ready($node, 'm');
wait_until($node, 'SELECT true') while publishers_ended() < 4 && time < $started + 60;
cmp_ok(publishers_ended(), '>=', 4, 'publishers come, and leave');
cmp_ok(publishers_ended(), '<=', 9 + (time - $started) / 10, 'but not in a loop');
is(sql($node, 'SELECT count(*) FROM approx_rank_images'), 0, 'nothing is written under FOR ALL TABLES');
like(sql($node, $info), qr/\Af\|Publication "everything" covers.*publish = on/, 'the view says why');
$node->wait_for_catchup($standby);
fails_with($standby, "SELECT approx_rank_count('m')",
	[ '55000', 'Publication "everything" covers' ], 'and so does the standby');
sql($node, 'INSERT INTO scores VALUES (301, 1)');
is(wait_until($subscriber, 'SELECT count(*) FROM scores', 301), 301, 'the subscriber goes on');

sql($node, 'CREATE PUBLICATION listed FOR TABLE scores');
sql($subscriber, 'ALTER SUBSCRIPTION s SET PUBLICATION listed');
sql($node, 'INSERT INTO scores VALUES (302, 1)');
wait_until($subscriber, 'SELECT count(*) FROM scores', 302);
SKIP:
{
	skip 'FOR TABLES IN SCHEMA needs PostgreSQL 15', 2 if sql($node, 'SHOW server_version_num') < 150000;
	sql($node, 'CREATE PUBLICATION wide FOR TABLES IN SCHEMA public; DROP PUBLICATION everything');
	like(sql($node, $info), qr/\Af\|Publication "wide"/, "a schema's publication is in the way too");
	sql($node, 'ALTER PUBLICATION wide ADD TABLE approx_rank_images');
	is(sql($node, $info), 't|', 'unless it also names the table');
}
sql($node, 'DROP PUBLICATION IF EXISTS everything');
comes_to_match($standby, 'm', 'publishing starts once the cause is gone');

sql($node, 'CREATE PUBLICATION later FOR ALL TABLES; DELETE FROM scores WHERE id > 300');
is(sql($node, $info), 't|', 'a database that publishes already is not held back');
is(wait_until($standby, "SELECT approx_rank_count('m')", 300), 300, 'and goes on');

# Nothing reads the subscriber's metric.
sql($subscriber, $track);
wait_until($subscriber, $entries, 300);
sql($node, 'TRUNCATE low');
is(wait_until($subscriber, $entries, 200), 200, 'a replicated TRUNCATE of a partition is published');

# The template is never published, so the copy's rows can only be its own.
sql($node, 'CREATE DATABASE original');
sql([ $node, 'original' ],
	"CREATE PUBLICATION p FOR ALL TABLES; $partitioned; INSERT INTO scores VALUES (1, 1); $track");
like(sql([ $node, 'original' ], $info), qr/\Af\|Publication "p"/, 'each database has its own answer');
set_setting($node, 'approx_rank.publish', 'off');
sql($node, 'CREATE DATABASE copy TEMPLATE original');
set_setting($node, 'approx_rank.publish', 'on');
is(wait_until([ $node, 'original' ], $entries, 1), 1, '"on" overrides the publication');
is(wait_until([ $node, 'copy' ], $entries, 1), 1, 'a copy of a template is published unused');

$standby->stop;
stop_clean($_) for $subscriber, $node;
done_testing();
