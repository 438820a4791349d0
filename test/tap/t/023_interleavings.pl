#!/usr/bin/env perl
# Promise 6 under a seeded mix of what sessions do: writes, savepoints, cursors, prepared
# transactions, DDL and shortages of memory.  Only one session runs at a time, so a failure
# repeats.  APPROX_RANK_SEED and APPROX_RANK_STEPS choose another run.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Gate qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $seed = $ENV{APPROX_RANK_SEED} // 1;
my $steps = $ENV{APPROX_RANK_STEPS} // 600;
srand $seed;

# Even seeds have workers, which settle and build at moments of their own.
my $node = start_node('main',
	conf => "autovacuum = off\nlog_statement = none\nmax_worker_processes = " . ($seed % 2 ? 0 : 8));
define_gate($node);
sql($node, q{
CREATE TABLE scores (board integer, id integer, score integer) PARTITION BY LIST (board);
CREATE TABLE one PARTITION OF scores FOR VALUES IN (1);
CREATE TABLE two PARTITION OF scores FOR VALUES IN (2) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF two FOR VALUES FROM (MINVALUE) TO (600);
CREATE TABLE high PARTITION OF two FOR VALUES FROM (600) TO (MAXVALUE);
CREATE TABLE rest PARTITION OF scores FOR VALUES IN (0, 3);
CREATE INDEX ON scores (id);
CREATE INDEX by_score ON scores (board, score DESC, id);
CREATE SEQUENCE ids START 1201;
INSERT INTO scores SELECT id % 3, id, id * 7919 % 1009 FROM generate_series(1, 1200) AS id;
SELECT approx_rank_track(metric, 'scores', 'id', 'score', board_column => 'board',
  top_size => 20, exact => metric = 'exact') FROM unnest('{m,exact}'::text[]) AS metric;
CREATE TABLE crowd AS SELECT id, id AS score FROM generate_series(1, 4000) AS id;
SELECT approx_rank_track('crowd', 'crowd', 'id', 'score', board_column => 'id');

-- Where the table is no guide, a board's own answers must still be of one state.
CREATE FUNCTION contradictions(metric text, board integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT nullif(concat_ws(', ',
      min('place') FILTER (WHERE place % 50 = 1 AND approx_rank_place(metric, id, board) IS DISTINCT FROM place),
      CASE WHEN count(*) <> approx_rank_count(metric, board) THEN 'count' END), '')
    FROM approx_rank_page(metric, 100000, 1, board));
END $$;
CREATE PROCEDURE write_and_read(metric text, board integer, INOUT wrong text) LANGUAGE plpgsql AS $$
DECLARE
  n integer;
BEGIN
  FOR n IN SELECT i + 0 * approx_rank_count(metric, board) FROM generate_series(1, 3) AS i LOOP
    BEGIN
      UPDATE scores SET score = score + 500 WHERE id % 300 = n;
      wrong := concat(wrong, differences(metric, 'scores', board), 1 / (n - 2) * NULL);
    EXCEPTION WHEN division_by_zero THEN
    END;
    wrong := concat(wrong, differences(metric, 'scores', board));
    IF n = 1 THEN ROLLBACK; ELSE COMMIT; END IF;
  END LOOP;
END $$});

my (@sessions, @prepared, @wrong, %done);
my $reshapes = 0;

sub connect_all
{
	@sessions = map { { name => $_, psql => session($node), savepoints => 0 } } qw(a b c d);
	$_->{psql}->query('SET lock_timeout = 20') for @sessions;
	return;
}

sub pick { my @choices = @_; return $choices[ rand @choices ]; }
sub number { my ($limit) = @_; return int rand $limit; }
sub a_board { return sprintf "'%s', %d", pick(qw(m exact)), number(4); }

sub forget_transaction
{
	my ($session) = @_;
	@{$session}{qw(open savepoints cursor isolated)} = (0, 0, undef, 0);
	return;
}

# Gives the output, or undef after an error that the mix must expect.
sub run
{
	my ($session, $sql) = @_;

	note "$session->{name}: $sql";
	$session->{psql}->begin_query($sql);
	my ($out, $err) = $session->{psql}->answer;
	return $out if $err !~ /ERROR|FATAL|WARNING:  (?!25P01)|error:/;
	note $err;
	push @wrong, "$sql: $err"
	  if $err !~ /ERROR:  (?:55P03|40001|23514|42P01|42809|42P07|42704|42804|55000: (?:partition|cannot|metric \S+ was redefined)|55006|0A000: cached plan)/;
	$session->{psql}->query('ROLLBACK');
	forget_transaction($session);
	return;
}

sub check
{
	my ($session, $kind, $sql) = @_;
	my $out = run($session, $sql) // return;

	$done{$kind}++;
	push @wrong, "$session->{name}: $sql: $out" if $out =~ /\w/;
	note "WRONG $out" if $out =~ /\w/;
	return;
}

sub write_rows
{
	my ($session) = @_;
	my $some = sprintf 'id %% %d = %d', pick(7, 50, 50, 400, 400, 400), number(7);
	my $best = sprintf 'id IN (SELECT id FROM scores WHERE board = %d ORDER BY score DESC LIMIT %d)',
	  number(4), pick(1, 5, 60);
	my $where = pick($some, $some, $best);

	return run($session, pick(
		("UPDATE scores SET score = (score * 31 + id) % 3000 WHERE $where") x 4,
		"UPDATE scores SET score = score + 3000 WHERE $where",
		"UPDATE scores SET board = (board + 1) % 4 WHERE $where",
		"DELETE FROM scores WHERE $where",
		("INSERT INTO scores SELECT n % 4, nextval('ids'), n * 77 % 4000 FROM generate_series(1, "
			  . pick(1, 4, 90) . ') AS n') x 2));
}

# More changes than the history keeps
sub flood
{
	my ($session) = @_;
	my $board = number(4);

	return run($session, qq{
INSERT INTO scores SELECT $board, -nextval('ids'), n FROM generate_series(1, 11000) AS n @{[ pick(';', '\;') ]}
DELETE FROM scores WHERE id < 0});
}

sub reshape
{
	my ($session) = @_;
	my $table = pick(qw(one low high rest));

	$reshapes++;
	$session->{reshaped} = 1;
	return run($session, pick(
		"TRUNCATE $table", "CLUSTER $table USING ${table}_id_idx",
		'ALTER TABLE two DETACH PARTITION high',
		('ALTER TABLE two ATTACH PARTITION high FOR VALUES FROM (600) TO (MAXVALUE)') x 3,
		$session->{open} ? () : (map { "ALTER TABLE two DETACH PARTITION high $_" } qw(CONCURRENTLY FINALIZE)) x 3,
		'ALTER TABLE scores ALTER score TYPE ' . pick(qw(integer bigint)),
		"ALTER TABLE $table SET " . pick(qw(LOGGED UNLOGGED)),
		"REINDEX TABLE $table",
		"DROP INDEX IF EXISTS by_score \\; CREATE INDEX by_score ON scores (board, score @{[ pick('DESC, id', '') ]})",
		'ALTER TABLE scores DISABLE TRIGGER USER \; ALTER TABLE scores ENABLE TRIGGER USER'));
}

sub begin_or_end
{
	my ($session) = @_;

	if (!$session->{open})
	{
		@{$session}{qw(open isolated reshaped)} = (1, rand() < 0.15, 0);
		return run($session, $session->{isolated} ? 'BEGIN ISOLATION LEVEL REPEATABLE READ' : 'BEGIN');
	}
	my $end = pick(('COMMIT') x 4, 'ROLLBACK', "PREPARE TRANSACTION 'p" . ++$done{names} . "'");

	$reshapes++ if $session->{reshaped};
	push @prepared, $1 if defined run($session, $end) && $end =~ /('.*')/;
	return forget_transaction($session);
}

sub end_prepared
{
	my ($session) = @_;

	return if $session->{open} || !@prepared;
	$reshapes++;
	return run($session, pick(qw(COMMIT COMMIT ROLLBACK)) . ' PREPARED ' . splice @prepared, rand @prepared, 1);
}

sub savepoint
{
	my ($session) = @_;
	my $level = $session->{savepoints};

	return if !$session->{open};
	return run($session, 'SAVEPOINT s' . ++$session->{savepoints}) if $level == 0 || rand() < 0.4;
	$session->{savepoints}--;
	$session->{cursor} = undef if $session->{cursor} && $session->{cursor}{level} >= $level;
	$reshapes++ if $session->{reshaped};
	return run($session, pick('', "ROLLBACK TO s$level; ") . "RELEASE s$level");
}

sub comparison
{
	my ($session) = @_;
	my $board = a_board();

	return "contradictions($board)" if $session->{isolated};
	return 'differences(' . $board =~ s/,/, 'scores',/r . ')';
}

sub read_now
{
	my ($session) = @_;
	my $read = comparison($session);

	return check($session, 'reads', pick(
		("SELECT $read") x 4,
		"WITH w AS (UPDATE scores SET score = score + 9 WHERE id % 300 = 7 RETURNING id) SELECT $read FROM w LIMIT 1",
		"DECLARE held CURSOR WITH HOLD FOR SELECT $read \\; FETCH held \\; CLOSE held",
		$session->{open} ? () : 'CALL write_and_read(' . a_board() . ', NULL)'));
}

# A cursor's first row fixes its state of both metrics.  Each later one reads a board.
sub read_later
{
	my ($session) = @_;
	my $cursor = $session->{cursor};

	return if !$session->{open};
	if ($cursor && $cursor->{rows}-- > 0)
	{
		return check($session, 'fetches', "FETCH $cursor->{name}") if $cursor->{reshapes} == $reshapes;
		return check($session, 'fetches after DDL',
			"SET LOCAL my.reshaped = $cursor->{name}; FETCH $cursor->{name}");
	}
	$cursor = $session->{cursor} =
	  { name => 'c' . ++$done{names}, rows => 8, level => $session->{savepoints}, reshapes => $reshapes };
	my $rows = join ' UNION ALL ', map {
		"SELECT CASE WHEN current_setting('my.reshaped', true) = '$cursor->{name}' "
		  . "THEN contradictions(@{[ a_board() ]}) ELSE @{[ comparison($session) ]} END"
	} 1 .. $cursor->{rows};
	return run($session, qq{
DECLARE $cursor->{name} NO SCROLL CURSOR FOR
SELECT (approx_rank_count('m', 9) + approx_rank_count('exact', 9))::text UNION ALL $rows;
FETCH $cursor->{name}});
}

sub disturb
{
	my ($session) = @_;

	return set_setting($node, 'approx_rank.max_memory', pick('1MB', '64MB')) if rand() < 0.15;
	return run($session, pick(
		('SELECT FROM approx_rank_metrics') x 4,
		"SELECT approx_rank_rebuild('" . pick(qw(m exact crowd)) . "')",
		"SELECT sum(approx_rank_count('crowd', n)) FROM generate_series(1, 3) AS n"));
}

# Prepared transactions outlast it, and the boards are saved if there is a launcher.
sub restart
{
	return if rand() < 0.9;
	note 'restart';
	$_->{psql}->quit for @sessions;
	$node->stop;
	$node->start;
	return connect_all();
}

my @actions = (
	(\&write_rows) x 24, (\&read_now) x 10, (\&read_later) x 28, (\&begin_or_end) x 10,
	(\&end_prepared) x 8, (\&savepoint) x 6, (\&disturb) x 10, (\&reshape) x 6, \&flood, \&restart);
connect_all();
for (1 .. $steps)
{
	# The first session seldom stays in a transaction, so that there are commits.
	my $session = pick(@sessions, $sessions[0]);

	pick(@actions)->($session);
	begin_or_end($session) if $session == $sessions[0] && $session->{open};
	last if @wrong;
}

is(join("\n", @wrong), '', "seed $seed: every read agrees");
cmp_ok($done{$_} // 0, '>', 5, "there were $_") for 'reads', 'fetches', 'fetches after DDL';
$_->{psql}->quit for @sessions;
stop_clean($node);
done_testing();
