# A standby keeps boards of its own from the changes that its primary logs.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = start_primary('primary');
my $logs = "SELECT logs_changes FROM approx_rank_status WHERE metric = 'm'";
my $one_score = 'UPDATE scores SET score = score + 70000 WHERE id = 2999';

is(sql($primary, $logs) . logged_bytes($primary, $one_score), 'f0', 'a server without standbys logs nothing');
my $standby = start_standby('standby', $primary);
wait_following($standby);
is(sql($primary, $logs), 't', 'its first standby turns logging on');
my $bytes = logged_bytes($primary, $one_score);
ok($bytes > 0 && $bytes <= 64, "a commit of one score takes $bytes bytes more");
is(sql($standby, 'SELECT served_from, logs_changes FROM approx_rank_status'), 'memory|', 'the standby has boards');

sub keeps { my ($change, $name) = @_; return standby_keeps($primary, $standby, $change, $name) }
sub rebuilds { my ($change, $name) = @_; return standby_rebuilds($primary, $standby, $change, $name) }

keeps('UPDATE scores SET score = score + 9 WHERE id % 50 = 0', 'updates');
keeps('INSERT INTO scores VALUES (0, 999999), (-5, -7); DELETE FROM scores WHERE id < 9 AND id > 0', 'inserts and deletes');
keeps(q{
	BEGIN; UPDATE scores SET score = 888888 WHERE id = 20; ROLLBACK;
	BEGIN; UPDATE scores SET score = 1 WHERE id = 21; SAVEPOINT s;
	DELETE FROM scores WHERE id = 22; ROLLBACK TO s; COMMIT}, 'rollbacks');
keeps(q{
	BEGIN; UPDATE scores SET score = 777777 WHERE id = 30; PREPARE TRANSACTION 'kept';
	BEGIN; DELETE FROM scores WHERE id = 31; PREPARE TRANSACTION 'dropped'}, 'prepared transactions');
keeps("COMMIT PREPARED 'kept'; ROLLBACK PREPARED 'dropped'", 'and their outcomes');

# A statement's snapshot is older than the boards, and has more subtransactions than it can list.
my ($writer, $reader, $gate) = (session($primary), session($standby), session($standby));
sql($writer, q{
	BEGIN;
	DO $$ BEGIN FOR i IN 100 .. 199 LOOP
	  BEGIN UPDATE scores SET score = 500000 + i WHERE id = i; EXCEPTION WHEN OTHERS THEN NULL; END;
	END LOOP; END $$});
keeps('UPDATE scores SET score = 400000 WHERE id = 200', 'a commit beside an open transaction');
my $above = "SELECT approx_rank('m', 300000 + g) - 1, (SELECT count(*) FROM scores WHERE score > 300000)";
sql($gate, 'SELECT pg_advisory_lock(1)');
$reader->block_on('Lock', "$above FROM (SELECT length(pg_advisory_xact_lock(1)::text) AS g OFFSET 0) s");
keeps(sub { sql($writer, 'COMMIT') }, 'its commit');
sql($gate, 'SELECT pg_advisory_unlock(1)');
is($reader->end_query, '3|3', 'a statement that began before it does not see it');
is(sql($reader, "$above FROM (SELECT 0 AS g) s"), '103|103', 'the next does');
is(sql($standby, 'SELECT scanned_reads FROM approx_rank_status'), 0, 'neither scans the table');

# The same with a commit that is too large for the history, after the statement has read another board.
sql($primary, q{
	CREATE TABLE wide (id text, board integer, score integer);
	INSERT INTO wide SELECT i, i % 2, i FROM generate_series(1, 50000) i;
	SELECT approx_rank_track('wide', 'wide', 'id', 'score', board_column => 'board', top_size => 5)});
sql($writer, "BEGIN; INSERT INTO wide SELECT repeat('x', 1500) || i, 1, 0 FROM generate_series(1, 2000) i");
sql($primary, 'INSERT INTO wide VALUES (0, 0, 0)');
replayed($primary, $standby);
wait_ready($standby, 'wide');
sql($gate, 'SELECT pg_advisory_lock(1)');
$reader->block_on('Lock', q{
	SELECT approx_rank_count('wide', 1 + length(g))
	FROM (SELECT pg_advisory_xact_lock(sign(approx_rank_count('wide', 0))::integer)::text AS g OFFSET 0) s});
sql($writer, 'COMMIT');
replayed($primary, $standby);
sql($gate, "SELECT approx_rank_count('wide', 1); SELECT pg_advisory_unlock(1)");
is($reader->end_query, 25000, 'a late commit that the history lacks is noticed');
sql($primary, 'DROP TABLE wide');

# Nobody but the reader reads the WAL.
set_setting($primary, 'synchronous_standby_names', '*');
wait_until($primary, 'SELECT sync_state FROM pg_stat_replication', 'sync');
sql($writer, 'SET synchronous_commit = remote_apply');
without_launcher(
	$standby,
	sub {
		my @leaders = map {
			sql($writer, "UPDATE scores SET score = 1000000 + $_ WHERE id = $_");
			sql($reader, "SELECT id FROM approx_rank_top('m', 1)")
		} 301 .. 330;
		is("@leaders", join(' ', 301 .. 330), 'with remote_apply, a player sees their own write');
	});
set_setting($primary, 'synchronous_standby_names', '');

pause_replay($standby);
sql($primary, 'DELETE FROM scores WHERE id = 330');
is(sql($reader, "SELECT id FROM approx_rank_top('m', 1)"), 330, 'while replay is paused, the boards are too');
keeps(sub { sql($standby, 'SELECT pg_wal_replay_resume()') }, 'and they go on with it');

set_setting($standby, 'recovery_min_apply_delay', '1h');
sql($primary, 'DELETE FROM scores WHERE id = 329');
wait_until($standby, "SELECT wait_event FROM pg_stat_activity WHERE backend_type = 'startup'", 'RecoveryApplyDelay');
is(sql($reader, "SELECT id FROM approx_rank_top('m', 1)"), 329, 'a batch does not count while its commit is delayed');
keeps(sub { set_setting($standby, 'recovery_min_apply_delay', '0') }, 'and does afterwards');

is(sql($standby, "SELECT ok FROM approx_rank_verify('m')"), 't', 'a standby verifies its boards');
rebuilds(sub { sql($standby, "SELECT approx_rank_rebuild('m')") }, 'and rebuilds them');
my $builds = builds($standby, 'm');
sql($primary, "SELECT approx_rank_rebuild('m')");
ok(wait_until($standby, "SELECT builds > $builds AND last_build_reason = 'requested' FROM approx_rank_metrics"),
	"its worker repeats the primary's rebuild");
rebuilds("INSERT INTO scores ${\ scores_sql(10_000, 40_000)}; UPDATE scores SET score = score + 1", 'a bulk change');
rebuilds("TRUNCATE scores; INSERT INTO scores ${\ scores_sql(1, 3000)}", 'TRUNCATE');
rebuilds('ALTER TABLE scores ALTER score TYPE bigint USING score * 2', 'ALTER COLUMN TYPE');

# Each kind of value that a record can hold
sql($primary, q{
	CREATE TABLE laps (id text PRIMARY KEY, board text, score float8, set_at timestamptz);
	INSERT INTO laps SELECT 'p' || i, 'b' || i % 3, i * 0.37 - 500, now() FROM generate_series(1, 6000) i;
	CREATE INDEX ON laps (board, score, set_at, id);
	SELECT approx_rank_track('laps', 'laps', 'id', 'score', ascending => true, board_column => 'board',
	  tie_break_column => 'set_at', exact => true)});
replayed($primary, $standby);
wait_ready($standby, 'laps');
sql($primary, q{
	UPDATE laps SET score = 1.5, set_at = CASE WHEN length(id) = 2 THEN NULL ELSE clock_timestamp() END
	  WHERE id LIKE '%77' OR length(id) = 2;
	UPDATE laps SET board = 'new', id = repeat('x', 600) || id, score = '-Infinity' WHERE id LIKE '%123'});
replayed($primary, $standby);
is( sql($standby, q{
	SELECT count(*), count(*) FILTER (WHERE (approx_rank_of('laps', id, board), approx_rank_place('laps', id, board))
	  IS DISTINCT FROM (r, p))
	FROM (SELECT *, rank() OVER (PARTITION BY board ORDER BY score) AS r,
	  row_number() OVER (PARTITION BY board ORDER BY score, set_at, id) AS p FROM laps) s}) . '|' . builds($standby, 'laps'),
	'6000|0|1', 'an exact metric with text ids, boards and a tie-break is exact at any depth');

# Under writers, each statement compares the boards with its own view of the table.
sql($primary, 'CREATE INDEX ON scores (score DESC, id); ANALYZE scores');
replayed($primary, $standby);
sql($reader, 'SET approx_rank.accelerate = on');
my $ordinary_sql = q{
	SELECT 'count' WHERE (SELECT count(*) FROM scores WHERE score > 9000)
	  <> (SELECT count(*) FROM scores WHERE score + 0 > 9000)
	UNION ALL
	SELECT 'page' WHERE ARRAY(SELECT id FROM scores ORDER BY score DESC, id LIMIT 5 OFFSET 2000)
	  <> ARRAY(SELECT id FROM scores ORDER BY score + 0 DESC, id LIMIT 5 OFFSET 2000)};
my $script = PostgreSQL::Test::Utils::tempdir() . '/write.sql';
append_to_file($script, "\\set id random(1, 3000)\nUPDATE scores SET score = random() * 200000 WHERE id = :id;\n");
my $pgbench = IPC::Run::start(
	[ $primary->installed_command('pgbench'), qw(-n -c 3 -T 3 -R 1000 -f), $script, $primary->connstr('postgres') ],
	'<', \undef, '>&', \my $output);
my %found;
while ($pgbench->pumpable)
{
	$found{ mismatches($reader, 'm') . sql($reader, $ordinary_sql) }++;
	$pgbench->pump_nb;
}
ok($pgbench->finish, 'writers have run');
is(join('; ', keys %found), '', "and beside them a standby's ranks equal its table");
is(sql($standby, "SELECT queries_served > 0 FROM approx_rank_status WHERE metric = 'm'"), 't', 'in ordinary SQL too');

is(sql($primary, 'SELECT count(*), (SELECT publishing FROM approx_rank_info) FROM approx_rank_images'),
	'0|f', 'no image was written for it');

sql($primary, "SELECT approx_rank_untrack('laps'); DROP TABLE scores");
wait_until($standby, 'SELECT memory_used FROM approx_rank_info', qr/\A\d{1,4}\z/);
pass("a dropped metric's memory is freed");

$_->quit for $writer, $reader, $gate;
stop_clean($_) for $standby, $primary;
done_testing();
