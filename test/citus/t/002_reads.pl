# Reads over shards: big ties, skewed shards, further keys, a transaction's own
# writes, calls inside a shard's query, and how fresh the images are.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Citus qw(:all);
use ApproxRank::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my @nodes = start_citus();
my ($coordinator, $worker) = @nodes;
my @two = ($coordinator, $worker);

sql($coordinator, qq{
CREATE TABLE scores (id integer PRIMARY KEY, level integer NOT NULL, score integer);
CREATE INDEX ON scores (score);
SELECT create_distributed_table('scores', 'id');
INSERT INTO scores @{[ players_sql(1, 20000) ]};
SELECT approx_rank_track('m', 'scores', 'id', 'score', top_size => 50),
  approx_rank_track('exact', 'scores', 'id', 'score', top_size => 50, exact => true),
  approx_rank_track('levels', 'scores', 'id', 'score', true, 'level', top_size => 50),
  approx_rank_define('keys', 'SELECT id, rank() OVER (ORDER BY score DESC, level) FROM scores
    WHERE level < 3 ORDER BY 2, id DESC', '{"top_size": 50}')});
reads_match(\@nodes, 'm', 'scores', 'one board', samples => 23);
reads_match([$worker], 'exact', 'scores', 'exact');
reads_match([$worker], 'levels', 'scores', 'boards that span shards', board => 'level', order => 'score');
reads_match([$worker], 'keys', 'scores', 'two keys and a condition',
	order => 'score DESC, level', ties => 'id DESC', where => 'level < 3');
is( sql($coordinator, q{
SELECT count(*), min(place), max(place), count(DISTINCT id) FROM approx_rank_page('m', 100000, 2)}),
	'19999|2|20000|19999', 'a page of nearly all');
is( sql($coordinator, q{
SELECT approx_rank_place('m', -1), approx_rank_of('m', 5000000000), approx_rank_count('levels', 77),
  (SELECT count(*) FROM approx_rank_page('m', 9, 9223372036854775807)),
  (SELECT count(*) FROM approx_rank_page('levels', 9, 1, 77)),
  (SELECT count(*) FROM approx_rank_page_around('m', -1))}),
	'||0|0|0|0', 'absent ids, boards and places');
fails_with(
	$coordinator,
	"SELECT approx_rank_define('d', 'SELECT id, dense_rank() OVER (ORDER BY score) FROM scores')",
	[ '0A000', 'dense ranks over several shards' ], 'dense ranks cannot span shards');

# Each shard has ids of its own range, so that no guess at a page in the tie is near.
sql($coordinator, q{
CREATE TABLE skewed (region text, id uuid, score numeric(8, 2));
CREATE INDEX ON skewed (score);
CREATE INDEX ON skewed (id);
SELECT create_distributed_table('skewed', 'region');
INSERT INTO skewed SELECT 'r' || floor(sqrt(i) / 12), lpad(to_hex(i), 32, '0')::uuid,
  CASE WHEN i % 10 = 0 THEN i / 100.0 ELSE 33.33 END FROM generate_series(1, 12000) AS i;
SELECT approx_rank_track('skewed', 'skewed', 'id', 'score', top_size => 10)});
reads_match([$coordinator], 'skewed', 'skewed', 'skewed shards', samples => 17);

# An enum has other oids on each node.  No value of an interval is known to lead to a shard.
sql($worker, 'SELECT lo_create(0) FROM generate_series(1, 9)');
sql($coordinator, qq{
CREATE TYPE car AS ENUM ('gt3', 'f1');
CREATE TABLE laps (id text, track varchar(9), car car, score integer, spare interval);
CREATE TABLE odd (LIKE laps);
SELECT create_distributed_table('laps', 'track'), create_distributed_table('odd', 'spare');
INSERT INTO laps SELECT 'p' || id, 'a, ' || level, (enum_range(NULL::car))[1 + id % 5 % 2], score,
  id * interval '1 s' FROM (@{[ players_sql(1, 3000) ]}) AS p;
INSERT INTO odd TABLE laps;
SELECT approx_rank_track(t, t::regclass, 'id', 'score', board_columns => '{car,track}', top_size => 9)
FROM unnest('{laps,odd}'::text[]) AS t;
SELECT approx_rank_define('dense', 'SELECT id, dense_rank() OVER (PARTITION BY track ORDER BY score DESC)
  FROM laps', '{"top_size": 9}')});
reads_match(\@two, $_, $_, "$_: a board of an enum and a text", board => 'ROW(car, track)', samples => 6)
  for qw(laps odd);
reads_match(\@two, 'dense', 'laps', 'dense ranks on whole boards', board => 'track', rank => 'dense_rank');

# Take real requests from a worker's log, and damage each of their bytes.
my $logged = -s $worker->logfile;
set_setting($worker, 'log_statement', 'all');
sql($coordinator, q{
SELECT approx_rank_page_around('skewed', lpad('ff', 32, '0'), 3);
SELECT approx_rank_place('keys', 4), approx_rank('keys', 4), approx_rank_page('m', 3, 9000)});
set_setting($worker, 'log_statement', 'none');
my %requests = slurp_file($worker->logfile, $logged) =~ /ask_shard\('(\\x[0-9a-f]+)'.* FROM (\S+)/g;
cmp_ok(scalar keys %requests, '>=', 4, 'requests of several kinds were sent');
my $refused = 0;
for my $request (sort keys %requests)
{
	$refused += sql($worker, qq{
SET citus.enable_metadata_sync = off;
CREATE FUNCTION pg_temp.refused(request bytea) RETURNS bool LANGUAGE plpgsql AS \$\$
BEGIN
  RETURN approx_rank_ask_shard(request, '$requests{$request}') IS NULL;
EXCEPTION WHEN protocol_violation OR data_exception THEN
  RETURN true;
END \$\$;
SELECT count(*) FILTER (WHERE pg_temp.refused(set_byte(r, i, get_byte(r, i) # flip)))
FROM (SELECT '$request'::bytea) AS v(r), generate_series(0, least(length(r) - 1, 119)) AS i,
  unnest('{1,128,255}'::int[]) AS flip});
}
cmp_ok($refused, '>', 100, 'damaged ones are answered or refused');

# Writes over several connections to one node
for my $node (@two)
{
	is( sql($node, q{
BEGIN;
UPDATE scores SET score = 1000000 + id WHERE id <= 64;
SELECT approx_rank_place('m', 1), approx_rank_of('exact', 2), (approx_rank_page('m', 1)).id;
INSERT INTO laps SELECT 'new', 'a, ' || i, 'f1', 9999999 FROM generate_series(0, 3) AS i;
SELECT sum(approx_rank('laps', 9999998, ROW('f1'::car, 'a, ' || i))) FROM generate_series(0, 3) AS i;
ROLLBACK;
SELECT approx_rank_place('m', 1) > 64}),
		"64|63|64\n8\nt", 'a transaction sees its own writes on ' . $node->name);
}
is( sql($coordinator, q{
BEGIN;
SELECT approx_rank_track('new', 'scores', 'id', 'score');
SELECT approx_rank_count('new'), count(*) FROM approx_rank_page('new', 7, 9000);
ROLLBACK}),
	"\n20000|7", 'and a metric that it has just made');

# Citus sends these calls to the shards.
is( sql($coordinator, q{
SELECT count(*) FROM (SELECT approx_rank('m', score) AS r FROM scores WHERE score = 5000) AS s
WHERE r = (SELECT approx_rank('m', 5000))}),
	sql($coordinator, 'SELECT count(*) FROM scores WHERE score = 5000'),
	"a rank in a shard's query is global");
is( sql($coordinator, "SELECT approx_rank_of('m', id) FROM scores WHERE id = 4"),
	sql($coordinator, "SELECT approx_rank('m', 5000)"),
	"and so is the rank of the shard's own player");
is( sql($coordinator, "SELECT approx_rank_place('laps', id, ROW(car, track)) FROM laps WHERE id = 'p4'"),
	sql($coordinator, "SELECT approx_rank_place('laps', 'p4', ROW('gt3', 'a, 1'))"),
	"and a place on the shard's own board");
fails_with($_, "SELECT approx_rank_place('m', id) FROM scores WHERE id = 4",
	[ '0A000', 'MATERIALIZED' ], 'a place there fails with a hint on ' . $_->name) for @nodes;
is( sql($coordinator, q{
WITH s AS MATERIALIZED (SELECT id FROM scores WHERE id IN (4, 5))
SELECT sum(approx_rank_place('m', id)) FROM s}),
	sql($coordinator, "SELECT approx_rank_place('m', 4) + approx_rank_place('m', 5)"),
	'which works');

# The planner calls a stable function outside any executor.
is( sql($coordinator, q{
CREATE TEMP TABLE n AS SELECT generate_series(1, 20000) AS n;
ANALYZE n;
SELECT count(*) = approx_rank_place('m', 4) FROM n WHERE n <= (approx_rank_place('m', 4)) AND n < 2}),
	'f', 'a read while planning');

is( sql($coordinator, q{
CREATE TABLE local_rows AS SELECT generate_series(1, 9) AS n;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE TEMP VIEW v AS SELECT min(approx_rank_place('m', n + 0)) = min(approx_rank_place('m', n)),
  min(approx_rank_count('levels', n)) FROM local_rows;
EXPLAIN (COSTS OFF) TABLE v;
TABLE v}) =~ /Gather.*\nt\|0\z/s, 1, 'and one in parallel mode');

# Citus chooses among a shard's replicas.  A reference table has one on each node.
sql($coordinator, qq{
CREATE TABLE twice AS @{[ players_sql(1, 900) ]};
CREATE TABLE copied AS TABLE twice;
SET citus.shard_replication_factor = 2;
SELECT create_distributed_table('twice', 'id', colocate_with => 'none');
SELECT create_reference_table('copied');
SELECT approx_rank_track(t, t::regclass, 'id', 'score', top_size => 9) FROM unnest('{twice,copied}'::text[]) AS t});
reads_match(\@two, 'twice', 'twice', 'replicated shards', samples => 4);
is(sql($coordinator, "SELECT ok, entries FROM approx_rank_verify('twice')"), 't|900', 'each counts once');
is( sql($_, q{
BEGIN;
INSERT INTO copied VALUES (0, 0, 9999999);
SELECT approx_rank_count('copied'), approx_rank_place('copied', 0);
ROLLBACK}),
	'901|1', 'own writes to a reference table count on ' . $_->name) for @two;

# approx_rank.accelerate may serve a shard's query from its part, but never the table's from
# the rows that are left on the coordinator.
sql($coordinator, q{
CREATE TABLE plain (id integer PRIMARY KEY, score integer NOT NULL);
CREATE INDEX ON plain (score);
INSERT INTO plain SELECT i, i * 37 % 1000 FROM generate_series(1, 9000) AS i;
SELECT approx_rank_track('plain', 'plain', 'id', 'score', top_size => 10);
SELECT approx_rank_count('plain');
SET citus.enable_unsafe_triggers = on;
SELECT create_distributed_table('plain', 'id');
DELETE FROM plain WHERE id % 3 = 0;
SELECT approx_rank_rebuild('plain')});
my $ordinary = 'SELECT count(*) FROM plain WHERE score > 300; '
  . 'SELECT * FROM plain ORDER BY score DESC, id LIMIT 3 OFFSET 4000';
my $wanted = sql($coordinator, $ordinary);
set_setting($_, 'approx_rank.accelerate', 'on') for @nodes;
is(sql($_, $ordinary), $wanted, 'ordinary SQL keeps its meaning on ' . $_->name) for @two;
set_setting($_, 'approx_rank.accelerate', 'off') for @nodes;

# Images
sql($coordinator, 'UPDATE scores SET score = 7777777 WHERE id = 9');
wait_until($_, "SELECT id FROM approx_rank_top('m', 1)", '9') for @nodes;
my $now = sql($coordinator, 'DELETE FROM scores WHERE score = 5000; SELECT clock_timestamp()');
my $count = sql($coordinator, 'SELECT count(*) FROM scores');
for my $node (@nodes)
{
	is( wait_until($node, "SELECT entries FROM approx_rank_detail('m', 1) WHERE as_of > '$now'", qr/\d/),
		$count, 'an estimate has all commits before its as_of on ' . $node->name);
}
is( sql($coordinator, q{
BEGIN;
SELECT approx_rank('m', 1) > 0;
SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 'scores'::regclass;
COMMIT}),
	"t\n0", 'and asks no shard');

# Without a refresher, each statement gets the images itself.
sql($worker, q{
SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE backend_type = 'approx_rank refresher';
DELETE FROM scores WHERE id = 9});
is(sql($worker, "SELECT approx_rank_count('m')"), $count - 1, 'a read needs no refresher');

stop_citus(@nodes);
done_testing();
