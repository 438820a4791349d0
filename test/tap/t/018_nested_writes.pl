#!/usr/bin/env perl
# Users' triggers, savepoints, EXCEPTION blocks, DDL and bulk changes, nested in one another.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $SEED = $ENV{APPROX_RANK_SEED} // 1;
my $TRANSACTIONS = 250;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");
my $own = session($node);

# A trigger that fires before ours changes its row again, and then rolls back something else.
track_scores($own);
sql(
	$own, q{
CREATE TABLE other (x int);
CREATE TABLE large (id int, score int);
SELECT approx_rank_track('large', 'large', 'id', 'score', exact => true);
CREATE FUNCTION bonus() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE scores SET score = score + 1000000 WHERE id = NEW.id;
  BEGIN
    EXECUTE TG_ARGV[0];
    RAISE EXCEPTION 'undo only this block';
  EXCEPTION WHEN raise_exception THEN
  END;
  ASSERT NOT EXISTS (SELECT FROM approx_rank_top('m', 100) GROUP BY id HAVING count(*) > 1);
  RETURN NULL;
END $$});
my $id = 5000;
for my $undone (
	'ALTER TABLE other ALTER x SET NOT NULL',
	'CREATE TRIGGER t BEFORE UPDATE ON other EXECUTE FUNCTION bonus()',
	'TRUNCATE large',
	'INSERT INTO large SELECT i, i FROM generate_series(1, 270000) i')
{
	sql($own,
		    'CREATE OR REPLACE TRIGGER a_bonus AFTER INSERT ON scores FOR EACH ROW '
		  . "EXECUTE FUNCTION bonus('$undone')");
	follows($own, 'INSERT INTO scores VALUES (' . ++$id . ', 10)', "a change outlives $undone");
}
sql($own, 'DROP TABLE scores, large');

# A partition's TRUNCATE that is rolled back costs no build.
sql(
	$own, q{
CREATE TABLE scores (id int PRIMARY KEY, score int, board int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF scores FOR VALUES FROM (0) TO (20);
CREATE TABLE high PARTITION OF scores FOR VALUES FROM (20) TO (100);
CREATE TABLE bulk PARTITION OF scores FOR VALUES FROM (100) TO (MAXVALUE);
INSERT INTO scores SELECT i, i % 7, i % 2 FROM generate_series(0, 39) i;
SELECT approx_rank_track('m', 'scores', 'id', 'score');
SELECT approx_rank_track('x', 'scores', 'id', 'score', board_column => 'board', exact => true);
SELECT approx_rank_count('m')});
follows(
	$own,
	'BEGIN; SAVEPOINT s; TRUNCATE low; ROLLBACK TO s; COMMIT',
	'a TRUNCATE that was rolled back');

# Sequences give the random numbers and count the paths, as no rollback takes them back.
sql(
	$own, qq{CREATE SEQUENCE dice START ${SEED}000000;} . q{
SET client_min_messages = warning;
CREATE SEQUENCE same_row;
CREATE SEQUENCE undone_blocks;
CREATE SEQUENCE table_changes;
CREATE SEQUENCE bulk_changes;
CREATE SEQUENCE nested_reads;
CREATE FUNCTION roll(sides int) RETURNS int LANGUAGE sql
RETURN abs(hashint8(nextval('dice')) % sides);

-- How many rows of the two metrics' lists differ from rank()
CREATE FUNCTION differences() RETURNS bigint LANGUAGE sql AS $$
  WITH truth AS (
    SELECT -1 AS board, rank() OVER (ORDER BY score DESC), id::text, score::numeric FROM scores
    UNION ALL
    SELECT board, rank() OVER (PARTITION BY board ORDER BY score DESC), id::text, score FROM scores
  ), listed AS (
    SELECT -1, * FROM approx_rank_top('m', 1000)
    UNION ALL
    SELECT board, t.* FROM generate_series(0, 1) board, approx_rank_top('x', 1000, 0, board) t)
  SELECT count(*) FROM ((TABLE truth EXCEPT ALL TABLE listed)
                        UNION ALL (TABLE listed EXCEPT ALL TABLE truth)) d
$$;

CREATE FUNCTION change_table() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  CASE roll(5)
  WHEN 0 THEN TRUNCATE low;
  WHEN 1 THEN CLUSTER high USING high_pkey;
  WHEN 2 THEN ALTER TABLE scores ALTER score TYPE int USING score + 1;
  WHEN 3 THEN
    ALTER TABLE low DISABLE TRIGGER USER;
    UPDATE low SET score = score + 1;
    ALTER TABLE low ENABLE TRIGGER USER;
  WHEN 4 THEN
    ALTER TABLE scores DETACH PARTITION low;
    UPDATE low SET score = score + 1;
    ALTER TABLE scores ATTACH PARTITION low FOR VALUES FROM (0) TO (20);
  END CASE;
  PERFORM nextval('table_changes');
EXCEPTION WHEN object_in_use OR undefined_table THEN -- "low" is being written, or is detached
END $$;

-- Does one thing.  "target" is the row of the trigger that calls, if any.
CREATE FUNCTION act(target int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  choice int := roll(1000);
  one int := roll(40);
  points int := roll(1000);
BEGIN
  IF choice < 250 THEN
    UPDATE scores SET score = points WHERE id = coalesce(target, one);
    PERFORM nextval('same_row') WHERE FOUND AND target IS NOT NULL;
  ELSIF choice < 350 THEN
    UPDATE scores SET score = score + points % 2, board = one % 2 WHERE id BETWEEN one AND one + 2;
  ELSIF choice < 480 THEN
    INSERT INTO scores VALUES (one, points, one % 2) ON CONFLICT (id) DO UPDATE SET score = points;
  ELSIF choice < 510 THEN
    DELETE FROM scores WHERE id = coalesce(target, one);
  ELSIF choice < 540 THEN
    UPDATE scores SET id = one WHERE id = target;
  ELSIF choice < 760 THEN
    BEGIN
      PERFORM act(target), act(target);
      IF points % 2 = 0 THEN
        PERFORM nextval('undone_blocks');
        RAISE EXCEPTION 'undo this block';
      END IF;
    EXCEPTION WHEN raise_exception THEN
    END;
  ELSIF choice < 860 THEN
    ALTER TABLE other ALTER x SET STATISTICS 10;
  ELSIF choice < 870 THEN
    SET CONSTRAINTS ALL IMMEDIATE;
  ELSIF choice < 880 THEN
    PERFORM change_table();
  ELSIF choice < 882 THEN
    INSERT INTO bulk SELECT i, i, 0 FROM generate_series(100, 35000) i;
    DELETE FROM bulk;
    PERFORM nextval('bulk_changes');
  ELSE
    -- Some of the running statements' rows show and some do not, but none shows twice.
    ASSERT NOT EXISTS (SELECT FROM approx_rank_top('m', 100) GROUP BY id HAVING count(*) > 1);
    ASSERT NOT EXISTS (SELECT FROM approx_rank_top('x', 100, 0, 0) GROUP BY id HAVING count(*) > 1);
    PERFORM nextval('nested_reads') WHERE pg_trigger_depth() > 0;
  END IF;
END $$;

-- The same, but undone if the server refuses how the statements nest.
CREATE FUNCTION try_act(target int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM act(target);
EXCEPTION WHEN triggered_data_change_violation OR integrity_constraint_violation
  OR cardinality_violation THEN
END $$;

CREATE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF pg_trigger_depth() <= 2 AND roll(100) < TG_ARGV[0]::int THEN
    IF TG_NAME = 'deferred' THEN
      PERFORM try_act(NEW.id);
    ELSE
      PERFORM act(id), act(id), act(id) FROM (SELECT CASE TG_WHEN WHEN 'AFTER' THEN NEW.id END) r(id);
    END IF;
  END IF;
  RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER each_statement AFTER INSERT OR UPDATE OR DELETE ON scores EXECUTE FUNCTION react(4)});

# Triggers fire in the order of their names: "ahead" before ours, and "behind" after them.
for my $table (qw(low high))
{
	my $each_row = "INSERT OR UPDATE OR DELETE ON $table FOR EACH ROW";

	sql(
		$own, qq{
CREATE TRIGGER earlier BEFORE $each_row EXECUTE FUNCTION react(2);
CREATE TRIGGER ahead AFTER $each_row EXECUTE FUNCTION react(40);
CREATE TRIGGER behind AFTER $each_row EXECUTE FUNCTION react(4);
CREATE CONSTRAINT TRIGGER deferred AFTER UPDATE ON $table INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION react(5)});
}

srand $SEED;
my (@inside, @after);
my $builds = builds($own, 'm');
for my $transaction (1 .. $TRANSACTIONS)
{
	my $script = 'BEGIN; SAVEPOINT s;';

	$script .= 'DO $$ BEGIN PERFORM try_act(NULL); END $$;'
	  . ('', '', 'SAVEPOINT s;', 'ROLLBACK TO s;', 'SELECT differences();')[ rand 5 ]
	  for 0 .. rand 4;
	push @inside, $transaction if sql($own, "$script SELECT differences()") =~ /[1-9]/;
	push @after, $transaction if sql($own, 'COMMIT; SELECT differences()') ne '0';
}
is("@inside", '', "each transaction reads its own changes, with seed $SEED");
is("@after", '', 'and its commit loses none');

cmp_ok(builds($own, 'm') - $builds, '<', $TRANSACTIONS / 4, 'few commits need a build');
cmp_ok(sql($own, "SELECT nextval('$_') - 1"), '>', 0, "the run had $_")
  for qw(same_row undone_blocks table_changes bulk_changes nested_reads);
is(sql($own, 'SELECT bool_and(ok) FROM approx_rank_metrics m, approx_rank_verify(m.metric)'),
	't', 'verify agrees');

$own->quit;
stop_clean($node);
done_testing();
