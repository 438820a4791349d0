# What the tests on Citus share: a cluster, and the comparison of every read
# with rank() and row_number() over the whole table.
package ApproxRank::Citus;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(
  start_citus_node add_worker start_citus truth_sql reads_match exact_reads_match
  players_sql stop_citus);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# Each names the reads that differ from the temporary table "truth".  A sample
# of about $2 entries is looked up, with both ends of each board.
my $CHECKS = <<'END_SQL';
CREATE FUNCTION exact_problems(m text, samples int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  t record;
  n int;
  first bigint;
BEGIN
  FOR t IN SELECT * FROM truth
    WHERE place IN (1, entries) OR place % greatest((SELECT count(*) FROM truth) / samples, 1) = 0
  LOOP
    n := (ARRAY[1, 2, 7, 50, 400])[1 + t.place % 5];
    IF approx_rank_place(m, t.id, t.board) IS DISTINCT FROM t.place THEN
      RETURN format('place of %s: %s', t, approx_rank_place(m, t.id, t.board));
    END IF;
    IF ARRAY(SELECT p::text FROM approx_rank_page(m, n, t.place, t.board) p) <>
       ARRAY(SELECT (place, rank, id, score)::text FROM truth
             WHERE key = t.key AND place BETWEEN t.place AND t.place + n - 1 ORDER BY place) THEN
      RETURN format('page of %s at %s', n, t);
    END IF;
    first := greatest(least(t.place - (n - 1) / 2, t.entries - n + 1), 1);
    IF ARRAY(SELECT p::text FROM approx_rank_page_around(m, t.id, n, t.board) p) <>
       ARRAY(SELECT (place, rank, id, score)::text FROM truth
             WHERE key = t.key AND place BETWEEN first AND first + n - 1 ORDER BY place) THEN
      RETURN format('page of %s around %s', n, t);
    END IF;
    IF json_array_length(approx_rank_page_json(m, n, t.place, t.board)) <> least(n, t.entries - t.place + 1) THEN
      RETURN format('JSON page at %s', t);
    END IF;
    IF t.place = t.entries AND EXISTS (SELECT FROM approx_rank_page(m, 5, t.place + 1, t.board)) THEN
      RETURN format('page past %s', t);
    END IF;
  END LOOP;
  RETURN CASE WHEN t IS NULL THEN 'no entries' ELSE '' END;
END $$;

CREATE FUNCTION estimate_problems(m text, samples int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  t record;
  d record;
  v record;
BEGIN
  SELECT top_size, exact INTO v FROM approx_rank_metrics WHERE metric = m;
  FOR t IN SELECT * FROM truth
    WHERE place IN (1, entries) OR place % greatest((SELECT count(*) FROM truth) / samples, 1) = 0
  LOOP
    d := approx_rank_detail(m, t.score, t.board);
    IF (d.entries = t.entries AND t.score_rank BETWEEN d.best AND d.worst
        AND d.rank BETWEEN d.best AND d.worst AND d.rank = approx_rank(m, t.score, t.board)
        AND (t.score_rank > v.top_size OR d.rank = t.score_rank)) IS NOT TRUE THEN
      RETURN format('detail of %s: %s', t, d);
    END IF;
    IF approx_rank_of(m, t.id, t.board) IS DISTINCT FROM
       (CASE WHEN v.exact THEN t.rank ELSE d.rank END) THEN
      RETURN format('rank of %s', t);
    END IF;
    IF ARRAY(SELECT a::text FROM approx_rank_around(m, t.id, 2, t.board) a) <>
       ARRAY(SELECT (CASE WHEN v.exact THEN rank ELSE approx_rank(m, score, board) END, id, score)::text
             FROM truth WHERE key = t.key AND place BETWEEN t.place - 2 AND t.place + 2
             ORDER BY place) THEN
      RETURN format('around %s', t);
    END IF;
    IF t.place <= v.top_size AND approx_rank_score_at(m, t.place, t.board) <> t.score THEN
      RETURN format('score at %s', t);
    END IF;
    CONTINUE WHEN t.place > 1;
    IF approx_rank_count(m, t.board) <> t.entries OR t.entries <>
       (SELECT sum(entries) FROM approx_rank_histogram(m, 7, t.board)) THEN
      RETURN format('count or histogram of %s', t);
    END IF;
    IF ARRAY(SELECT l::text FROM approx_rank_top(m, v.top_size * (1 + v.exact::int), 0, t.board) l) <>
       ARRAY(SELECT (rank, id, score)::text FROM truth
             WHERE key = t.key AND place <= v.top_size * (1 + v.exact::int) ORDER BY place) THEN
      RETURN format('top of %s', t);
    END IF;
  END LOOP;
  RETURN CASE WHEN t IS NULL THEN 'no entries' ELSE '' END;
END $$
END_SQL

# A started node with Citus, which is in no cluster yet.
sub start_citus_node
{
	my ($name) = @_;
	my $node = new_node($name);

	$node->append_conf(
		'postgresql.conf', qq{
shared_preload_libraries = 'citus, approx_rank'
wal_level = logical
max_wal_senders = 10
max_replication_slots = 10
max_connections = 100
max_prepared_transactions = 100
max_worker_processes = 16
log_statement = none
citus.local_hostname = '@{[ $node->host ]}'
citus.shard_count = 8
citus.max_adaptive_executor_pool_size = 3
citus.recover_2pc_interval = 1s});
	$node->start;
	sql($node, 'CREATE EXTENSION citus');

	# A split that lets writes go on decodes with Citus's plugin, which newer servers must list.
	sql($node, 'ALTER SYSTEM SET output_plugin_libraries = pgoutput, citus; SELECT pg_reload_conf()')
	  if sql($node, "SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries'");
	return $node;
}

sub add_worker
{
	my ($coordinator, $name) = @_;
	my $node = start_citus_node($name);

	sql($coordinator, "SELECT citus_add_node('@{[ $node->host ]}', @{[ $node->port ]})");
	return $node;
}

# Gives a coordinator and two workers, with the extension created.
sub start_citus
{
	my $coordinator = start_citus_node('coordinator');

	sql($coordinator,
		"SELECT citus_set_coordinator_host('@{[ $coordinator->host ]}', @{[ $coordinator->port ]})");
	my @workers = map { add_worker($coordinator, "worker$_") } 1, 2;
	sql($coordinator, "CREATE EXTENSION approx_rank; $CHECKS");
	return ($coordinator, @workers);
}

# A query for rows (id, level, score).  A third of them share one score, in a
# tie that spans all shards.
sub players_sql
{
	my ($from, $to) = @_;
	return "SELECT id, id % 3 + id % 2 AS level, CASE WHEN id % 3 = 1 THEN 5000 ELSE score END AS score "
	  . "FROM (@{[ scores_sql($from, $to) ]}) AS s";
}

# SQL that fills "truth" from a table with columns id and score.  Options:
#   board   an expression for the board argument
#   where   a condition
#   order   the window's ORDER BY (default: score DESC)
#   ties    what orders the places within a rank (default: id)
#   rank    rank or dense_rank
sub truth_sql
{
	my ($table, %option) = @_;
	my %o = (
		board => 'NULL',
		where => 'true',
		order => 'score DESC',
		ties => 'id',
		rank => 'rank',
		%option);
	my ($by_score) = split /,/, $o{order};

	return qq{
SET client_min_messages = warning;
DROP TABLE IF EXISTS pg_temp.truth, pg_temp.rows;
CREATE TEMP TABLE rows AS SELECT * FROM $table;
CREATE TEMP TABLE truth AS
SELECT ($o{board})::text AS board, coalesce(($o{board})::text, '') AS key, id::text AS id,
  score::numeric AS score, rank, score_rank, place, entries
FROM (SELECT *, $o{rank}() OVER (b ORDER BY $o{order}) AS rank,
        $o{rank}() OVER (b ORDER BY $by_score) AS score_rank,
        row_number() OVER (b ORDER BY $o{order}, $o{ties}) AS place, count(*) OVER b AS entries
      FROM pg_temp.rows WHERE score IS NOT NULL AND $o{where}
      WINDOW b AS (PARTITION BY ($o{board})::text)) AS r;
CREATE INDEX ON truth (key, place)};
}

# On each node, places and pages match the table at once.  Options are those of
# truth_sql, and "samples".
sub exact_reads_match
{
	my ($nodes, $metric, $table, $name, %option) = @_;
	my $samples = delete $option{samples} // 12;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	for my $node (@{$nodes})
	{
		is(sql($node, truth_sql($table, %option) . "; SELECT exact_problems('$metric', $samples)"),
			'', "$name: places and pages on " . $node->name);
	}
	return;
}

# The same, and all other reads match as soon as the images have caught up.
sub reads_match
{
	my ($nodes, $metric, $table, $name, %option) = @_;
	my $samples = delete $option{samples} // 12;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	for my $node (@{$nodes})
	{
		my $session = session($node);

		sql($session, truth_sql($table, %option));
		is(sql($session, "SELECT exact_problems('$metric', $samples)"),
			'', "$name: places and pages on " . $node->name);
		is(wait_until($session, "SELECT estimate_problems('$metric', $samples)", ''),
			'', "$name: other reads on " . $node->name);
		$session->quit;
	}
	return;
}

sub stop_citus
{
	my (@nodes) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	stop_clean($_) for @nodes;
	return;
}

1;
