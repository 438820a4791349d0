# A standby whose primary does not log its changes serves images, and its own table once promoted.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $primary = start_node('primary', allows_streaming => 1, conf => 'approx_rank.log_changes = off');
tracked_scores($primary, scores_sql(1, 6000));
sql($primary, qq{
	CREATE TYPE tier AS ENUM ('wood', 'iron', 'gold');
	CREATE TABLE tiers AS SELECT id, score, (enum_range(NULL::tier))[id % 3 + 1] AS board
	  FROM (${\ scores_sql(1, 900)}) s;
	SELECT approx_rank_track('tiers', 'tiers', 'id', 'score', board_column => 'board');
	CREATE ROLE reader; GRANT SELECT ON scores TO reader});
my %tiers = (from => 'tiers', boards => 1);

set_setting($primary, 'approx_rank.publish', 'off');
my $standby = start_standby('standby', $primary);
my $s = session($standby);
fails_with($s, "SELECT approx_rank('m', 1)", [ '55000', 'approx_rank.publish' ],
	'with nothing published, a read names the setting');

set_setting($primary, 'approx_rank.publish', 'auto');
comes_to_match($s, 'm', 'under the default setting, a standby gets ranks');
comes_to_match($s, 'tiers', 'and boards', %tiers);
is(wrong_places($s, 'scores'), '', 'score_at and histogram');
is(sql($s, 'SELECT worker_state FROM approx_rank_info'), 'standby', 'the server knows its part');
is(sql($s, "SELECT entries FROM approx_rank_sources WHERE metric = 'm'"), 6000, "the primary is a source");
is(sql($s, "SELECT count(*), sum(entries) FROM approx_rank_boards WHERE metric = 'tiers'"),
	'3|900', 'the view of boards works');

my ($leader, $middling) = map { sql($primary, "SELECT id FROM scores ORDER BY score DESC, id OFFSET $_ LIMIT 1") } 0, 3000;
for my $id ($leader, $middling)
{
	my $around = "SELECT id, score FROM approx_rank_around('m', $id, 3)";
	is(sql($s, $around), sql($primary, $around), "around $id agrees with the primary");
}

is( sql($standby, qq{
	BEGIN;
	SELECT 1 FROM approx_rank('m', 500) a, approx_rank_detail('m', 500) b, approx_rank_count('m') c,
	  approx_rank_top('m', 1) d, approx_rank_around('m', $leader, 0) e,
	  approx_rank_score_at('m', 2000) f, approx_rank_histogram('m', 1) g;
	SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'scores'}),
	"1\n0", 'no read scans the table');

is(sql($standby, "SET ROLE reader; SELECT approx_rank_count('m')"), 6000, 'rights on the table are enough');
fails_with($standby, "SET ROLE reader; SELECT approx_rank_count('tiers', 'gold')", '42501', 'and are needed');
fails_with($s, "SELECT approx_rank_rebuild('m')", '(?:25006|55000)', 'a standby does not rebuild');

# as_of lies between the write that the image shows and now.
my $before = sql($primary, 'SELECT clock_timestamp(); INSERT INTO scores VALUES (0, 999999)');
wait_until($s, "SELECT id FROM approx_rank_top('m', 1)", '0');
my $as_of = "SELECT as_of FROM approx_rank_detail('m', 1)";
is(sql($s, "SELECT ($as_of) BETWEEN '$before' AND clock_timestamp()"), 't', 'as_of follows a new leader');

sql($s, 'SELECT pg_wal_replay_pause()');
wait_until($s, 'SELECT pg_get_wal_replay_pause_state()', 'paused');
my $paused_at = sql($s, $as_of);
sql($primary, 'DELETE FROM scores WHERE score > 70000');
is(sql($s, $as_of), $paused_at, 'and stands still while replay does');
sql($s, 'SELECT pg_wal_replay_resume()');

sub reaches_standby
{
	my ($change, $metric, $name, %option) = @_;

	sql($primary, $change);
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
	return comes_to_match($s, $metric, $name, %option);
}
reaches_standby('UPDATE scores SET score = score + 1 WHERE id % 9 = 0', 'm', 'the top is refilled after bans');
reaches_standby('UPDATE scores SET score = 7 WHERE score < 2000', 'm', 'changes below the top arrive');
reaches_standby("ALTER TYPE tier RENAME VALUE 'iron' TO 'steel'", 'tiers', 'a board survives its renaming', %tiers);
sql($primary, "DELETE FROM tiers WHERE board = 'wood'");
wait_until($s, "SELECT approx_rank_count('tiers', 'wood')", 0);
ranks_match($s, 'tiers', 'a board that empties goes, and the others stay', %tiers);
reaches_standby("TRUNCATE scores; INSERT INTO scores ${\ scores_sql(1, 3000)}", 'm', 'TRUNCATE arrives');
reaches_standby(q{
	BEGIN; SELECT approx_rank_untrack('tiers');
	SELECT approx_rank_track('tiers', 'tiers', 'id', 'score', ascending => true); COMMIT},
	'tiers', 'a new definition arrives', from => 'tiers', ascending => 1);

$primary->restart;
reaches_standby('UPDATE scores SET score = 2 * score WHERE id < 200', 'm', "publishing goes on after the primary's restart");

# The last changes are never published, so promotion must not trust the image.
set_setting($primary, 'approx_rank.publish', 'off');
sql($primary, q{
	BEGIN; UPDATE scores SET score = 888888 WHERE id <= 5; PREPARE TRANSACTION 'kept';
	BEGIN; DELETE FROM scores WHERE id BETWEEN 6 AND 50; PREPARE TRANSACTION 'dropped';
	DELETE FROM scores WHERE id > 2500});
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
stop_clean($primary);
$standby->promote;

ranks_match($s, 'm', 'after promotion, an open connection ranks by the table');
sql($standby, "COMMIT PREPARED 'kept'");
is(sql($s, "SELECT approx_rank('m', 888887)"), 6, 'a transaction prepared before it counts at commit');
sql($standby, "ROLLBACK PREPARED 'dropped'; UPDATE scores SET score = score + 77 WHERE id % 5 = 0");
ranks_match($s, 'm', 'and ranks follow new writes');
wait_until($s, 'SELECT worker_state FROM approx_rank_info', 'running');
$s->quit;

set_setting($standby, 'approx_rank.publish', 'auto');
my $next = start_standby('next', $standby);
comes_to_match($next, 'm', 'the promoted server publishes to its own standby');

stop_clean($_) for $next, $standby;
done_testing();
