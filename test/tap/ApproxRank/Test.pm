# What the TAP tests share: servers, the comparison with rank(), and checks for
# errors and faults.  Wherever a function takes $on, pass a node (a new
# connection to "postgres"), [$node, $database], or an open session.
package ApproxRank::Test;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Session;
use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

our @EXPORT_OK = qw(
  new_node start_node restart_without_boards session sql wait_until set_setting
  scores_sql track_scores mismatches ranks_match follows fails_with
  builds wait_ready faults stop_clean);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# A preloaded node, not yet started.  Options: conf (more settings), and those
# of Cluster's init, such as allows_streaming.
sub new_node
{
	my ($name, %option) = @_;
	my $conf = delete $option{conf} // '';
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(extra => [qw(--no-locale --encoding=UTF8)], %option);
	$node->append_conf(
		'postgresql.conf', qq{
shared_preload_libraries = 'approx_rank'
shared_buffers = 32MB
max_connections = 40
max_prepared_transactions = 20
jit = off
restart_after_crash = on
$conf});
	return $node;
}

# The same, started and with the extension created.
sub start_node
{
	my ($name, %option) = @_;
	my $node = new_node($name, %option);

	$node->start;
	sql($node, 'CREATE EXTENSION approx_rank');
	return $node;
}

# Restarts cleanly, but so that every board must be built.
sub restart_without_boards
{
	my ($node) = @_;

	$node->stop;
	unlink $node->data_dir . '/pg_stat/approx_rank.boards';
	$node->start;
	return;
}

sub session
{
	my ($node, $db) = @_;
	return ApproxRank::Session->new($node, $db);
}

# Gives the output and the messages, with SQLSTATEs.
sub _attempt
{
	my ($on, $sql) = @_;

	if (ref $on eq 'ApproxRank::Session')
	{
		$on->begin_query($sql);
		return $on->answer;
	}
	my ($node, $db) = ref $on eq 'ARRAY' ? @{$on} : ($on, 'postgres');
	my (undef, $out, $err) = $node->psql(
		$db, $sql,
		timeout => $PostgreSQL::Test::Utils::timeout_default,
		extra_params => [qw(-v VERBOSITY=verbose)]);
	return ($out, $err);
}

my $FAILURE = qr/(?:ERROR|FATAL|PANIC|error):/;

# Gives the output; dies on an error.
sub sql
{
	my ($on, $sql) = @_;
	my ($out, $err) = _attempt($on, $sql);

	croak "$err\nwhile running: $sql" if $err =~ $FAILURE;
	return $out;
}

# Repeats a query, through errors, until it gives $expected (a string or a
# pattern; default: true), and returns that output.
sub wait_until
{
	my ($on, $sql, $expected) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	$expected //= 't';
	while (1)
	{
		my ($out, $err) = _attempt($on, $sql);
		return $out
		  if (ref $expected ? $out =~ $expected : $out eq $expected)
		  && $err !~ $FAILURE;
		croak "waited for '$expected', still '$out' $err\nfrom: $sql"
		  if time > $deadline;
		sleep 0.05;
	}
}

# Changes a reloadable setting.  $value is spelled as SHOW prints it.
sub set_setting
{
	my ($node, $name, $value) = @_;

	sql($node, "ALTER SYSTEM SET $name = '$value'; SELECT pg_reload_conf()");
	wait_until($node, "SHOW $name", $value);
	return;
}

# A query for rows (id, score) whose scores, with many ties, span the exact low
# scores, the histogram and the top list.  The same ids give the same scores.
sub scores_sql
{
	my ($from, $to) = @_;
	return "SELECT id, ((id * 7919::bigint % 1009) ^ 2 / 10 + id % 7)::integer "
	  . "AS score FROM generate_series($from, $to) AS id";
}

# Makes the table "scores" anew with 3,000 rows, and its metric "m", built.
sub track_scores
{
	my ($on) = @_;

	sql($on, qq{
SET client_min_messages = warning;
DROP TABLE IF EXISTS scores CASCADE;
CREATE TABLE scores (id integer PRIMARY KEY, score integer, spare integer);
INSERT INTO scores @{[ scores_sql(1, 3000) ]};
SELECT approx_rank_track('m', 'scores', 'id', 'score');
SELECT approx_rank_count('m')});
	return;
}

# Names the checks on which the metric differs from rank(); empty if none.
# One read-only statement, so it also works on a standby.  Options:
#   from       a FROM item with columns id and score (default: scores)
#   boards     true if it also has a column named board
#   ascending, top_size, low_max (-1 for none), as tracked
sub mismatches
{
	my ($on, $metric, %option) = @_;
	my %o = (from => 'scores', top_size => 1000, low_max => 300, %option);
	my ($board, $arg, $group) =
	  $o{boards} ? ('board', ', board', 'GROUP BY board') : ('0::int', '', '');
	my $order = $o{ascending} ? 'score' : 'score DESC';

	return sql(
		$on, qq{
WITH truth AS (
  SELECT $board AS board, id, score,
    rank() OVER (PARTITION BY $board ORDER BY $order) AS exact,
    row_number() OVER (PARTITION BY $board ORDER BY $order, id) AS place
  FROM $o{from} WHERE id IS NOT NULL AND score IS NOT NULL AND $board IS NOT NULL
), sizes AS (
  SELECT $board AS board, count(*) AS entries FROM truth $group
), ranked AS (
  SELECT truth.*, d.*, approx_rank('$metric', score$arg) AS plain,
    lag(d.rank) OVER (PARTITION BY board ORDER BY place) AS previous,
    lag(exact) OVER (PARTITION BY board ORDER BY place) = exact AS tied
  FROM truth, approx_rank_detail('$metric', score$arg) AS d
), listed AS (
  SELECT board, t.* FROM sizes,
    approx_rank_top('$metric', $o{top_size}, 0$arg) WITH ORDINALITY AS t
), wanted AS (
  SELECT board, exact, id::text, score::text::numeric, place
  FROM truth WHERE place <= $o{top_size}
)
SELECT concat_ws(', ',
  (SELECT min(format('count %s, not %s', approx_rank_count('$metric'$arg), entries))
   FROM sizes WHERE approx_rank_count('$metric'$arg) IS DISTINCT FROM entries),
  (SELECT 'top list' WHERE EXISTS (TABLE listed EXCEPT ALL TABLE wanted)
                        OR EXISTS (TABLE wanted EXCEPT ALL TABLE listed)),
  min('top ranks') FILTER (WHERE exact <= $o{top_size} AND rank <> exact),
  min('low ranks') FILTER (WHERE score BETWEEN 0 AND $o{low_max} AND rank <> exact),
  min('bounds') FILTER (WHERE (exact BETWEEN best AND worst
                               AND rank BETWEEN best AND worst) IS NOT TRUE),
  min('order') FILTER (WHERE rank < previous OR (tied AND rank <> previous)),
  min('detail') FILTER (WHERE plain IS DISTINCT FROM rank))
FROM ranked});
}

sub ranks_match
{
	my ($on, $metric, $name, %option) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(mismatches($on, $metric, %option), '', $name);
}

# Metric "m" follows a change (SQL, or a function to call) without a build,
# which would repair whatever the change had broken.
sub follows
{
	my ($on, $change, $name, %option) = @_;
	my $before = builds($on, 'm');

	ref $change ? $change->() : sql($on, $change);
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	ranks_match($on, 'm', $name, %option);
	return is(builds($on, 'm'), $before, "$name: no build");
}

# $expected is an SQLSTATE, or [SQLSTATE, a pattern for message, detail or hint].
sub fails_with
{
	my ($on, $sql, $expected, $name) = @_;
	my ($state, $text) = ref $expected ? @{$expected} : ($expected, '');
	my (undef, $err) = _attempt($on, $sql);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($err, qr/ERROR:  $state: .*$text/s, $name);
}

sub builds
{
	my ($on, $metric) = @_;
	return sql($on, "SELECT builds FROM approx_rank_metrics WHERE metric = '$metric'");
}

# Waits for the worker: the view itself never builds.
sub wait_ready
{
	my ($on, $metric) = @_;
	return wait_until($on,
		"SELECT state FROM approx_rank_metrics WHERE metric = '$metric'", 'ready');
}

# Log lines that no test should cause.  The log is needed because a crash
# resets the counter in approx_rank_info.  Tests end processes only by signal 9.
sub faults
{
	my ($node) = @_;
	my $bad = qr{
		approx_rank[ ]fault | TRAP: | PANIC: | terminated[ ]by[ ]signal[ ](?!9\b)
		| WARNING:.*(?:leak|still[ ]active|not[ ]closed|you[ ]don't[ ]own)
		| Sanitizer | runtime[ ]error:}x;

	return grep { $_ =~ $bad } split /\n/, slurp_file($node->logfile);
}

# Ends a test: no fault was counted or logged, and the server stops.
sub stop_clean
{
	my ($node, $db) = @_;
	my $counted = sql([ $node, $db // 'postgres' ],
		'SELECT faults FROM approx_rank_info WHERE faults > 0');

	$node->stop;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(join("\n", faults($node), $counted ? "$counted counted" : ()),
		'', 'no faults on ' . $node->name);
}

1;
