# What publishing writes, and what it does not.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;
use Time::HiRes qw(time);

# These two are looked at last, when the third has published many times.
my $lone = start_node('lone');
my $idle = start_node('idle', conf => "approx_rank.publish = on\nautovacuum = off");
tracked_scores($_, scores_sql(1, 3000)) for $lone, $idle;

my $node = start_node('busy',
	allows_streaming => 1,
	conf => "approx_rank.publish = on\nautovacuum = off\nautovacuum_naptime = 1s");
my $s = session($node);

# Each version of a row has its own xmin.
my $versions = "SELECT string_agg(xmin::text, ' ' ORDER BY xmin::text) FROM approx_rank_images";

sub rows_are
{
	my ($on, $metric, $boards, $name) = @_;

	wait_until($on, "SELECT count(*) FROM approx_rank_images WHERE metric = '$metric'", $boards);
	return pass($name);
}

# Makes a change, and waits until something is published.
sub publish
{
	my ($change) = @_;
	my $old = sql($s, $versions);

	sql($s, $change);
	return wait_until($s, "SELECT ($versions) <> '$old'");
}

rows_are($idle, 'm', 2, 'a head row and a board are published');
my $idle_versions = sql($idle, $versions);

# Unlogged, so that the WAL is publishing's alone.
sql($s, qq{
	CREATE UNLOGGED TABLE levels AS SELECT id, score, id % 40 AS board FROM (${\ scores_sql(1, 20000)}) s;
	CREATE INDEX ON levels (id);
	SELECT approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'board')});
rows_are($s, 'levels', 41, 'each board has a row');

my $since = sql($s, 'SELECT pg_current_xact_id()');
publish('UPDATE levels SET score = 500000 WHERE id IN (3, 4)');
is(sql($s, "SELECT count(*) FROM approx_rank_images WHERE xmin::text::bigint > $since"),
	3, 'only the two changed boards are written, with the head row');

my $wal = 'SELECT pg_current_wal_insert_lsn()';
my $start = sql($s, $wal);
my $began = time;
publish(q{DO $$BEGIN FOR n IN 1..3000 LOOP
	UPDATE levels SET score = 500000 + n WHERE id = 3; COMMIT; END LOOP; END$$});

# A commit record takes under 64 bytes, and this board's image under 4 kB.
cmp_ok(sql($s, "SELECT ($wal) - '$start'"), '<', 3000 * 64 + (2 + (time - $began) * 4) * 16384,
	'3,000 commits travel as a few images');

sql($s, 'DELETE FROM levels WHERE board >= 30');
rows_are($s, 'levels', 31, 'a board that empties is removed');

my $change_all = 'UPDATE levels SET score = score + 1 WHERE id <= 40';

# The boards take about 80 kB, and would be written four times a second.
set_setting($node, 'approx_rank.publish_rate', '32kB');
publish($change_all);
($start, $began) = (sql($s, $wal), time);
publish($change_all) for 1 .. 2;
cmp_ok(sql($s, "SELECT ($wal) - '$start'"), '<', 32768 * (time - $began + 1) + 100_000, 'the WAL budget holds');
set_setting($node, 'approx_rank.publish_rate', '1MB');

# Autovacuum comes only if the publisher reports what it wrote.
my $size = "SELECT pg_total_relation_size('approx_rank_images')";
my $vacuums = q{
	SELECT sum(autovacuum_count) FROM pg_stat_all_tables, pg_class c
	WHERE c.oid = 'approx_rank_images'::regclass AND relid IN (c.oid, c.reltoastrelid)};
my @sizes;
set_setting($node, 'autovacuum', 'on');
for (1 .. 3)
{
	my $old = sql($s, $vacuums);

	publish($change_all) for 1 .. 6;
	wait_until($s, "SELECT ($vacuums) > $old");
	push @sizes, sql($s, $size);
}
cmp_ok($sizes[-1], '<', 2 * $sizes[0], "autovacuum reclaims old images' space");

sql($s, "SELECT approx_rank_untrack('levels')");
rows_are($s, 'levels', 0, 'an untracked metric is removed');
tracked_scores($s, scores_sql(1, 3000));
rows_are($s, 'm', 2, 'a new one is published');
sql($s, 'DROP TABLE scores');
rows_are($s, 'm', 0, 'and removed with its table');

tracked_scores($s, scores_sql(1, 5000));
rows_are($s, 'm', 2, 'a name can be used again');
set_setting($node, 'approx_rank.source_name', 'renamed');
wait_until($s, 'SELECT DISTINCT source FROM approx_rank_images', 'renamed');
pass('a new source name replaces the old');

# A synchronous standby that never answers
set_setting($node, 'synchronous_standby_names', 'absent');
sql($s, 'SET synchronous_commit = local');
publish('UPDATE scores SET score = 999999 WHERE id = 1');
my $builds = builds($s, 'm');
sql($s, 'DELETE FROM scores WHERE id IN (SELECT id FROM scores ORDER BY score DESC LIMIT 100)');
wait_until($s, "SELECT builds > $builds FROM approx_rank_metrics WHERE metric = 'm'");
ranks_match($s, 'm', 'a stalled synchronous standby stops neither publishing, refills nor reads');
$s->quit;

is(sql($idle, $versions), $idle_versions, 'an idle server writes nothing');
is(sql($lone, 'SELECT publishing, (SELECT count(*) FROM approx_rank_images) FROM approx_rank_info'),
	'f|0', 'nor does a lone one, under auto');
sql($lone, "ALTER SYSTEM SET wal_level = logical; ALTER SYSTEM SET max_replication_slots = 1");
$lone->restart;
sql($lone, "SELECT pg_create_logical_replication_slot('later', 'pgoutput')");
rows_are($lone, 'm', 2, 'until it has a logical replication slot');

stop_clean($_) for $node, $idle, $lone;
done_testing();
