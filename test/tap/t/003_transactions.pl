#!/usr/bin/env perl
# Subtransactions, procedures, cursors, and transactions that fail late.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node(
	'main', conf => q{
max_worker_processes = 0
max_stack_depth = 7MB
deadlock_timeout = 50ms
log_statement = none
}
);
track_scores($node);
my ($one, $two) = (session($node), session($node));

my $nest = join '',
  map { "SAVEPOINT s$_; UPDATE scores SET score = score + $_ WHERE id = $_;\n" }
  1 .. 2500;
follows($one, "BEGIN; $nest", 'inside 2,500 savepoints');
follows($two, 'SELECT', 'which others do not see');
follows($one, 'ROLLBACK TO s2000', 'rolling back the innermost');
follows($one, 'RELEASE s1000', 'releasing the next');
follows($one, 'ROLLBACK TO s500', 'rolling back released savepoints');
follows($two, sub { $one->query('COMMIT') }, 'committing the rest');

sql($node, q{
CREATE FUNCTION descend(depth integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE scores SET score = score + 1000 WHERE id = depth;
  BEGIN
    UPDATE scores SET score = score + 1 WHERE id = depth;
    IF depth < 1000 THEN PERFORM descend(depth + 1); END IF;
    IF depth % 250 = 0 THEN PERFORM approx_rank_count('m'); END IF;
    IF depth = 950 THEN RAISE no_data_found; END IF;
  EXCEPTION WHEN no_data_found THEN NULL;
  END;
  IF depth IN (600, 900) THEN RAISE division_by_zero; END IF;
  UPDATE scores SET score = score + 1 WHERE id = 3000;
EXCEPTION WHEN division_by_zero THEN
  DELETE FROM scores WHERE id = depth;
END $$;

CREATE PROCEDURE rounds() LANGUAGE plpgsql AS $$
BEGIN
  FOR round IN 1..20 LOOP
    INSERT INTO scores VALUES (10000 + round, round);
    ASSERT approx_rank_count('m') = (SELECT count(*) FROM scores), 'own row';
    IF round % 3 = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
    ASSERT approx_rank_count('m') = (SELECT count(*) FROM scores), 'after the end';
  END LOOP;
END $$;

CREATE PROCEDURE walk() LANGUAGE plpgsql AS $$
DECLARE
  entry record;
BEGIN
  FOR entry IN SELECT id FROM approx_rank_top('m', 10) LOOP
    UPDATE scores SET score = 5 WHERE id = entry.id::integer;
    COMMIT;
  END LOOP;
END $$}
);
follows($one, 'SELECT descend(1)', 'exception blocks 2,000 deep');
follows($one, 'CALL rounds()', 'a procedure that commits and rolls back');
follows($one, 'CALL walk()', 'a procedure that commits inside a loop');

follows(
	$one, q{
BEGIN;
DECLARE walker CURSOR FOR SELECT * FROM scores FOR UPDATE;
FETCH walker; UPDATE scores SET score = 400000 WHERE CURRENT OF walker;
FETCH walker; DELETE FROM scores WHERE CURRENT OF walker;
COMMIT}, 'WHERE CURRENT OF');

# A cursor is one statement, however much happens between its rows.
my $counts = "SELECT approx_rank_count('m') FROM generate_series(1, 9)";
my $id = 20_000;
for my $hold ('', 'WITH HOLD')
{
	$one->query("BEGIN; DECLARE counts CURSOR $hold FOR $counts");
	my $first = $one->query('FETCH counts');
	$two->query('INSERT INTO scores VALUES (' . $id++ . ', 1)');
	$one->query('INSERT INTO scores VALUES (' . $id++ . ', 1)');
	ranks_match($one, 'm', "a statement between a cursor's rows $hold");
	$one->query('SAVEPOINT s; FETCH counts; ROLLBACK TO s');
	$one->query('COMMIT') if $hold;
	is($one->query('FETCH counts'), $first, "a cursor $hold keeps its state");
	follows($one, $hold ? 'CLOSE counts' : 'COMMIT', "after a cursor $hold");
}

sql($node, q{
CREATE TABLE awards (id integer, points integer);
CREATE FUNCTION award() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE scores SET score = score + NEW.points WHERE id = NEW.id;
  PERFORM approx_rank_count('m'), 1 / NEW.points;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER award AFTER INSERT ON awards
  INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION award()}
);
follows(
	$one,
	'INSERT INTO awards VALUES (2900, 500000), (2901, 9)',
	'a deferred trigger that writes');
follows(
	$one,
	sub {
		fails_with(
			$one, 'INSERT INTO awards VALUES (2902, 500000), (2903, 0)',
			'22012', 'a deferred trigger fails the commit');
	},
	'and its writes do not count');

# Write skew is detected after the extension has staged the loser's changes.
follows(
	$node,
	sub {
		$_->query('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(score) FROM scores')
		  for $one, $two;
		$one->query('UPDATE scores SET score = 600001 WHERE id = 2801');
		$two->query('UPDATE scores SET score = 600002 WHERE id = 2802');
		$one->query('COMMIT');
		fails_with($two, 'COMMIT', '40001', 'a serialization failure at commit');
	},
	'only the winner counts');
ranks_match($two, 'm', 'also for the loser');

follows(
	$node,
	sub {
		$one->query('BEGIN; UPDATE scores SET score = 700001 WHERE id = 2701');
		$two->query('BEGIN; UPDATE scores SET score = 700002 WHERE id = 2702');
		$one->block_on('Lock', 'DELETE FROM scores WHERE id = 2702');
		$two->begin_query('DELETE FROM scores WHERE id = 2701');
		is(scalar(grep { ($_->answer)[1] =~ /40P01/ } $one, $two),
			1, 'a deadlock fails one writer');
		$_->query('COMMIT') for $one, $two;
	},
	'only the survivor counts');

follows(
	$node,
	sub {
		$one->query('BEGIN; UPDATE scores SET score = 800000 WHERE id < 50');
		$one->query("SELECT approx_rank_count('m')");
		sql($node, 'SELECT pg_terminate_backend(' . $one->pid . ', 100000)');
		$one->quit;
	},
	'a connection terminated inside a transaction');

stop_clean($node);
done_testing();
