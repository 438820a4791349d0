# Runs the scripts of examples/derived, step by step, beside concurrent
# writers, and compares each metric with the aggregate that it stands for.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Recipes qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $node = start_node('main');
my ($admin, $one, $other) = map { session($node) } 1 .. 3;

start_writers($node);
sql($admin, sample_table('players'));
sql($admin, "SELECT setseed(0); INSERT INTO players SELECT i, i FROM generate_series(4, 200) i");

# A query that counts the rows in which a metric's pages differ from the truth.
sub differences
{
	my ($pages, $truth) = @_;
	return "WITH shown AS ($pages), truth AS ($truth)
		SELECT count(*) FROM ((TABLE shown EXCEPT ALL TABLE truth) UNION ALL (TABLE truth EXCEPT ALL TABLE shown)) d";
}

sub agrees
{
	my ($check, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(sql($admin, $check), 0, $name);
}

# Takes a recipe's steps under writes.  It must then be right in every snapshot,
# not only at the end, when a later write may have repaired a wrong row.
sub install_under_writes
{
	my ($name, $writes, $check, @steps) = @_;

	while_writing("$name, step $_", $writes, sub { sql($admin, $steps[ $_ - 1 ]) }) for 1 .. @steps;
	agrees($check, "$name: right after its steps");
	while_writing($name, $writes,
		sub { is(sql($admin, "$check;" x 20) =~ s/^0$//gmr =~ tr/\n//dr, '', "$name: right under writes") });
	agrees($check, "$name: right after the writes");
	return;
}

# Runs two conflicting writes in both orders, at each level.  The later one has its
# snapshot by the time that the earlier commits, and waits for that commit.
sub race
{
	my ($name, $check, $reset, @writes) = @_;

	for my $level (@LEVELS)
	{
		for my $order ([@writes], [ reverse @writes ])
		{
			sql($admin, $reset);
			sql($one, "BEGIN; $order->[0]");
			$other->begin_query("BEGIN ISOLATION LEVEL $level; $order->[1]; COMMIT");
			wait_blocked($other);
			sql($one, 'COMMIT');

			my (undef, $error) = $other->answer;
			$error = '' if $level ne $LEVELS[0] && $error =~ /ERROR:  40001/;
			is($error . sql($admin, $check), 0, "$name, $level");
		}
	}
	return;
}

# Stops a backfill at a row that a writer holds, and makes more changes meanwhile.
sub race_backfill
{
	my ($name, $check, $backfill, $held, $meanwhile) = @_;

	sql($one, "BEGIN; $held");
	$other->begin_query($backfill);
	wait_blocked($other);
	sql($admin, $meanwhile);
	sql($one, 'COMMIT');
	$other->end_query;
	agrees($check, "$name: a backfill keeps what is written while it runs");
	sql($admin, $backfill);
	agrees($check, "$name: a second backfill does no harm");
	return;
}

# A row that moves between players 1 and 2, either way, locks them in that order.  So it
# does not deadlock with a writer of both.  $insert has a %d for the player.
sub race_move
{
	my ($name, $check, $table, $insert) = @_;

	for my $from (1, 2)
	{
		sql($admin, "DELETE FROM $table WHERE player_id <= 2;" . sprintf $insert, $from);
		sql($one, 'BEGIN;' . sprintf $insert, 1);
		$other->begin_query("UPDATE $table SET player_id = 3 - $from WHERE player_id = $from");
		wait_blocked($other);
		sql($one, sprintf "$insert; COMMIT", 2);
		$other->end_query;
		agrees($check, "$name: a move from player $from");
	}
	return;
}

# Writers keep to 20 players, so that they meet.  The other players need the backfill.
sub some_row
{
	my ($table, $key) = @_;
	return "$key = (SELECT $key FROM $table WHERE player_id <= 20 ORDER BY random() LIMIT 1)";
}

sub laps_check
{
	my ($condition) = @_;

	return differences(
		"SELECT track, p.* FROM unnest('{t1,t2,t3,spa}'::text[]) track, approx_rank_page('laps', 1000, 1, track) p",
		"SELECT track, row_number() OVER (PARTITION BY track ORDER BY lap, run_id),
			rank() OVER (PARTITION BY track ORDER BY lap), player_id::text, extract(epoch FROM lap)
		FROM (SELECT track, player_id, min(lap) AS lap, (array_agg(run_id ORDER BY lap, run_id))[1] AS run_id
			FROM runs JOIN players USING (player_id) WHERE deleted_at IS NULL AND $condition GROUP BY 1, 2) best");
}

my $add_run = 'INSERT INTO runs (player_id, track, lap)';
my $any_lap = "'t' || pick(3), pick(50) * interval '1 s'";
my $some_run = some_row('runs', 'run_id');
my @run_writes = (
	"$add_run VALUES (pick(20), $any_lap)",
	"$add_run SELECT i, $any_lap FROM generate_series(1, 20) i WHERE random() < 0.1",
	"DELETE FROM runs WHERE $some_run",
	"UPDATE runs SET deleted_at = CASE WHEN deleted_at IS NULL THEN now() END WHERE $some_run",
	"UPDATE runs SET (track, lap) = ($any_lap) WHERE $some_run",
	"UPDATE runs SET player_id = pick(20) WHERE $some_run");
my $two_runs = "DELETE FROM runs WHERE player_id = 100; $add_run VALUES (100, 't1', '10 s'), (100, 't1', '30 s')";
my $delete_best = "DELETE FROM runs WHERE player_id = 100 AND lap = '10 s'";

{
	my ($trigger, $backfill) = script_steps('best_run');
	my $check = laps_check('true');

	sql($admin, sample_table('runs') . "$add_run SELECT pick(199), $any_lap FROM generate_series(1, 1000)");

	# A snapshot from before the trigger sees a run that is gone, and takes it for the best.
	sql($admin, "$add_run VALUES (200, 't1', '1 s')");
	sql($one, 'BEGIN ISOLATION LEVEL REPEATABLE READ');
	my ($run_index, $rest) = split /\n/, $trigger, 2;
	sql($admin, $run_index);
	sql($one, 'SELECT 1');
	sql($admin, 'DELETE FROM runs WHERE player_id = 200');
	$other->begin_query("$rest; $backfill");
	wait_blocked($other);
	sql($one, "$add_run VALUES (200, 't1', '2 s'); COMMIT");
	$other->end_query;
	agrees($check, 'best runs: the backfill comes after a writer that is older than the trigger');

	sql($admin, 'DROP TABLE best_runs; DROP FUNCTION find_best_run, keep_best_run CASCADE');
	install_under_writes('best runs', \@run_writes, $check, $trigger, $backfill);
	race('the best run goes and a lesser one comes',
		$check, $two_runs, $delete_best, "$add_run VALUES (100, 't1', '20 s')");
	race('the last two runs go', $check, $two_runs, $delete_best,
		"UPDATE runs SET deleted_at = now() WHERE player_id = 100 AND lap = '30 s'");
	race('two first runs', $check,
		'DELETE FROM runs WHERE player_id = 100; DELETE FROM best_runs WHERE player_id = 100',
		map { "$add_run VALUES (100, 't1', '$_ s')" } 10, 20);
	race_move('best runs', $check, 'runs', "$add_run VALUES (%d, 't1', '5 s')");

	sql($admin, "TRUNCATE runs; $two_runs; $add_run VALUES (101, 't1', '5 s')");
	race_backfill('best runs', $check, $backfill, $delete_best, 'DELETE FROM runs WHERE player_id = 101');
	sql($admin, "$add_run SELECT pick(199), $any_lap FROM generate_series(1, 500)");
}

{
	my ($copy) = script_steps('bans');
	my $check = laps_check('NOT banned');
	my $toggle = 'UPDATE players SET banned = NOT banned WHERE player_id =';

	sql($admin, 'UPDATE players SET banned = true WHERE player_id % 7 = 0');
	install_under_writes('bans', [ @run_writes, "$toggle (SELECT pick(20))" ], $check, $copy);
	race('a ban or pardon, and a first run on a track',
		$check, "$two_runs; DELETE FROM best_runs WHERE player_id = 100 AND track = 't2'",
		"$toggle 100", "$add_run VALUES (100, 't2', '5 s')");
	race('a ban or pardon, and a backfill',
		$check, "DELETE FROM best_runs WHERE player_id = 100 AND track = 't3'",
		"$toggle 100", "SELECT find_best_run(100, 't3')");
	race('a ban or pardon, and a deleted run', $check, $two_runs, "$toggle 100", $delete_best);
	sql($admin, 'DELETE FROM players WHERE player_id BETWEEN 100 AND 110');
	agrees($check, 'players can be deleted with their runs');
}

my $add_event = 'INSERT INTO events (player_id, points, at)';
my $any_gain = "pick(30) - 10, now() - pick(240) * interval '1 hour'";
my $some_event = some_row('events', 'event_id');
my @event_writes = (
	"$add_event VALUES (pick(20), $any_gain)",
	"$add_event SELECT i, $any_gain FROM generate_series(1, 20) i WHERE random() < 0.1",
	"DELETE FROM events WHERE $some_event",
	"UPDATE events SET (points, at) = ($any_gain) WHERE $some_event",
	"UPDATE events SET player_id = pick(20) WHERE $some_event");
my $events = sample_table('events');
my $ranked_sums = 'row_number() OVER (w ORDER BY sum(points) DESC, player_id),
	rank() OVER (w ORDER BY sum(points) DESC), player_id::text, sum(points)';

# The boards of the coming days show what will be read after each midnight.
my $days = "(SELECT (now() AT TIME ZONE 'UTC')::date + i FROM generate_series(0, 9) i) days (day)";
my @totals = (
	[
		'sums', 'totals',
		differences(
			"SELECT * FROM approx_rank_page('all_time', 1000)",
			"SELECT $ranked_sums FROM events GROUP BY player_id WINDOW w AS ()"),
		script_steps('sums')
	],
	[
		'seven days', 'recent',
		differences(
			"SELECT day, p.* FROM $days, approx_rank_page('seven_days', 1000, 1, day) p",
			"SELECT day, $ranked_sums FROM $days JOIN events ON (at AT TIME ZONE 'UTC')::date BETWEEN day - 6 AND day
			GROUP BY day, player_id WINDOW w AS (PARTITION BY day)"),
		script_steps('seven_days')
	]);

sql($admin, "SET timezone = 'Pacific/Kiritimati'");
for my $recipe (@totals)
{
	my ($name, $table, $check, $trigger, $backfill) = @{$recipe};

	sql($admin, "$events; $add_event SELECT pick(200), $any_gain FROM generate_series(1, 600);
		$add_event VALUES (150, 1, now() + interval '2 days')");
	install_under_writes($name, \@event_writes, $check, $trigger, $backfill);
	race("$name: two first events", $check,
		"DELETE FROM events WHERE player_id = 100; DELETE FROM $table WHERE player_id = 100",
		map { "$add_event VALUES (100, $_, now())" } 10, 20);
	race_move($name, $check, 'events', "$add_event VALUES (%d, 1, now())");

	sql($admin, "TRUNCATE events; $add_event VALUES (100, 1, now()), (101, 2, now())");
	race_backfill($name, $check, $backfill,
		"$add_event VALUES (100, 4, now())", 'DELETE FROM events WHERE player_id = 101');

	# Players out of order deadlock, as the page warns.  One transaction survives.
	sql($one, "BEGIN; SET LOCAL deadlock_timeout = '10ms'; $add_event VALUES (1, 1, now())");
	sql($other, "BEGIN; SET LOCAL deadlock_timeout = '1h'; $add_event VALUES (2, 2, now())");
	$other->begin_query("$add_event VALUES (1, 4, now()); COMMIT");
	wait_blocked($other);
	fails_with($one, "$add_event VALUES (2, 8, now()); COMMIT", '40P01', "$name: a deadlock");
	$other->end_query;
	agrees($check, "$name: right after it");
	sql($admin, 'DROP TABLE events');
}

{
	my ($generated) = recipe('A computed score');
	my $rate = 'round(wins::numeric / games, 4)';
	my $check = differences(
		"SELECT metric, rank, id FROM unnest('{win_rate,net_wins}'::text[]) metric, approx_rank_page(metric, 1000)",
		"SELECT 'win_rate', rank() OVER (ORDER BY $rate DESC), player_id::text FROM duels WHERE games >= 10
		UNION ALL SELECT 'net_wins', rank() OVER (ORDER BY wins - (games - wins) DESC), player_id::text FROM duels");

	sql($admin, "$generated; INSERT INTO duels SELECT i, i % 9, i % 9 + i % 13 FROM generate_series(10, 300) i");
	install_under_writes(
		'computed scores',
		[
			'INSERT INTO duels AS d VALUES (pick(100), pick(2) - 1, 1)
			ON CONFLICT (player_id) DO UPDATE SET wins = d.wins + excluded.wins, games = d.games + 1',
			'DELETE FROM duels WHERE player_id = (SELECT pick(20))'
		],
		$check, join '', script_steps('computed'));
}

stop_clean($node);
done_testing();
