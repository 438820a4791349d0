#!/usr/bin/env perl
# A table with many metrics: what we add to the cost of a statement grows no faster than they do.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $METRICS = 100;

my $node = start_node('main', conf => "max_worker_processes = 0\nautovacuum = off");

# The server reads a table's triggers again whenever one changes.  Table "plain" has as many
# triggers as "tracked", but not ours, and so shows the server's own part of each cost.
sql(
	$node, qq{
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE VIEW triggers_read AS
SELECT sum(CASE relkind WHEN 'i' THEN pg_stat_get_xact_tuples_fetched(oid)
           ELSE pg_stat_get_xact_tuples_returned(oid) END) AS rows
FROM pg_class WHERE relname ~ '^pg_trigger';
CREATE PROCEDURE add_tracked(t text, i int) LANGUAGE sql
  AS \$\$ SELECT approx_rank_track(t || i, t::regclass, 'id', 'score', board_column => 'week') \$\$;
CREATE PROCEDURE add_plain(t text, i int) LANGUAGE plpgsql AS \$\$
BEGIN
  EXECUTE format('CREATE TRIGGER r%1\$s AFTER INSERT ON %2\$s FOR EACH ROW EXECUTE FUNCTION nothing();
    CREATE TRIGGER d%1\$s AFTER UPDATE OF week, spare OR TRUNCATE ON %2\$s EXECUTE FUNCTION nothing();
    ALTER TABLE %2\$s ENABLE ALWAYS TRIGGER r%1\$s;
    ALTER TABLE %2\$s ENABLE ALWAYS TRIGGER d%1\$s', i, t);
END \$\$});
for my $table (qw(tracked plain))
{
	sql(
		$node, qq{
CREATE TABLE $table (id int, score int, week int, spare int) PARTITION BY LIST (week);
CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
CREATE TABLE ${table}_2 (LIKE $table);
CREATE TABLE ${table}_whole (LIKE $table);
INSERT INTO $table VALUES (1, 1, 1);
INSERT INTO ${table}_2 VALUES (2, 2, 2);
DO \$\$
BEGIN
  FOR i IN 1..$METRICS LOOP
    CALL add_$table('$table', i);
    CALL add_$table('${table}_whole', i);
  END LOOP;
END \$\$});
}

# Gives the rows of pg_trigger that a statement reads in a new session.
sub triggers_read
{
	my ($statement) = @_;
	my @lines = split /\n/,
	  sql($node, "BEGIN; TABLE triggers_read; $statement; TABLE triggers_read; ROLLBACK");
	return $lines[-1] - $lines[0];
}

# Reading all of the table's triggers for each metric would add at least 100 for each.
sub adds_little
{
	my ($name, $ours, $plain) = @_;
	my $added = (triggers_read($ours) - triggers_read($plain)) / $METRICS;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	note "$name adds $added rows for each metric";
	return cmp_ok($added, '<', 30, "$name reads few more triggers for each metric");
}

for my $statement (
	'ALTER TABLE @ ALTER score TYPE bigint',
	'ALTER TABLE @_whole ALTER score TYPE bigint',
	'ALTER TABLE @ DISABLE TRIGGER USER',
	'TRUNCATE @_whole; ALTER TABLE @_whole ENABLE TRIGGER USER',
	'ALTER TABLE @ DISABLE TRIGGER USER; ALTER TABLE @ ENABLE TRIGGER USER',
	'ALTER TABLE @ ATTACH PARTITION @_2 FOR VALUES IN (2)',
	'ALTER TABLE @ DETACH PARTITION @_1',
	'CREATE TABLE @_3 PARTITION OF @ FOR VALUES IN (3)',
	'TRUNCATE @',
	'TRUNCATE @_1',
	'DROP TABLE @_1',
	'DROP TABLE @',
	'INSERT INTO @ VALUES (3, 3, 1)')
{
	adds_little($statement =~ s/@/t/gr, map { $statement =~ s/@/$_/gr } qw(tracked plain));
}
adds_little(
	'DROP COLUMN CASCADE',
	'ALTER TABLE tracked DROP score CASCADE',
	'ALTER TABLE plain DROP spare CASCADE;' . join ';',
	map { "DROP TRIGGER r$_ ON plain" } 1 .. $METRICS);
adds_little('one more metric', map { "CALL add_$_('$_', 0)" } qw(tracked plain));
adds_little('the first read', "SELECT approx_rank_count('tracked1', 1)", 'TABLE plain');
adds_little('the list of metrics', 'TABLE approx_rank_metrics', 'TABLE plain');

# With other names the triggers are searched for, but what is passed over takes no memory.
sql(
	$node, q{
SELECT format('ALTER TRIGGER %I ON tracked RENAME TO t%s', tgname, oid)
FROM pg_trigger WHERE tgrelid = 'tracked'::regclass \gexec
CREATE FUNCTION show_memory() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('test.memory', sum(total_bytes)::text, false) FROM pg_backend_memory_contexts;
END $$;
CREATE EVENT TRIGGER show_memory ON ddl_command_end EXECUTE FUNCTION show_memory()});
my ($ours, $plain) =
  map { sql($node, "ALTER TABLE $_ ALTER score TYPE bigint; SHOW test.memory") } qw(tracked plain);
cmp_ok(($ours - $plain) / $METRICS, '<', 20_000, 'ALTER COLUMN TYPE takes little memory');

sql($node, "SELECT approx_rank_count('tracked' || i, 1) FROM generate_series(1, $METRICS) i");
is( sql(
		$node, qq{
BEGIN;
INSERT INTO tracked VALUES (3, 3, 1);
SELECT sum(approx_rank('tracked' || i, 1, 1)) FROM generate_series(1, $METRICS) i;
COMMIT;
SELECT sum(approx_rank('tracked' || i, 1, 1)) FROM generate_series(1, $METRICS) i}),
	join("\n", (2 * $METRICS) x 2),
	'every metric follows a write, before and after its commit');

stop_clean($node);
done_testing();
