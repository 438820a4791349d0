# Places on a standby, a clone and a shard, and the image of an exact metric.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

# Counts the places, in a range and at a step, at which a read differs from row_number().
sub misplaced
{
	my ($on, $metric, $from, $places) = @_;

	return sql(
		$on, qq{
WITH truth AS MATERIALIZED (
  SELECT id, score, rank() OVER (ORDER BY score DESC),
    row_number() OVER (ORDER BY score DESC, reached, id) AS place
  FROM $from
), probes AS (
  SELECT *, ARRAY(SELECT (place, rank, id, score)::text FROM truth
                  WHERE place BETWEEN t.place - 1 AND t.place + 1 ORDER BY place) AS expected
  FROM truth t JOIN generate_series($places) place USING (place))
SELECT count(*) FILTER (WHERE approx_rank_place('$metric', id) IS DISTINCT FROM place
  OR approx_rank_of('$metric', id) IS DISTINCT FROM approx_rank('$metric', score)
  OR expected <> ARRAY(SELECT r::text FROM approx_rank_page('$metric', 3, place - 1) r)
  OR expected <> ARRAY(SELECT r::text FROM approx_rank_page_around('$metric', id, 3) r))
  || ' of ' || count(*)
FROM probes});
}

sub create_scores
{
	my ($on, $first, $last) = @_;

	return sql(
		$on, qq{
CREATE TABLE scores AS SELECT *, nullif(id % 4, 0) AS reached FROM (@{[ scores_sql($first, $last) ]}) s;
ALTER TABLE scores ADD PRIMARY KEY (id);
SELECT approx_rank_track(metric, 'scores', 'id', 'score', top_size => 100,
                         tie_break_column => 'reached', exact => metric = 'exact')
FROM unnest('{m,exact}'::text[]) metric});
}

sub id_at
{
	my ($on, $place) = @_;
	return sql($on, "SELECT id FROM scores ORDER BY score DESC, reached, id OFFSET $place - 1 LIMIT 1");
}

my $primary = start_node('primary', allows_streaming => 1, conf => 'approx_rank.log_changes = off');
create_scores($primary, 1, 4000);
my $standby = start_standby('standby', $primary);
my ($listed, $unlisted) = map { id_at($primary, $_) } 50, 2000;

for my $metric (qw(m exact))
{
	wait_until($standby, "SELECT approx_rank_count('$metric')", 4000);
	is(misplaced($standby, $metric, 'scores', '2, 3999, 61'), '0 of 66', "$metric: places on a standby");
}
is( sql($standby, qq{
	BEGIN;
	SELECT count(*) FROM approx_rank_top('m', 5, 90), approx_rank_around('m', $listed, 0),
	  approx_rank_of('m', $listed);
	SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'scores'}),
	"5\n0", 'for ranks inside the list a standby reads no table');
is(sql($standby, "SELECT count(*) FROM approx_rank_top('exact', 5000)"), 4000, "an exact metric's top has any depth");

# With publishing off, the image falls behind the table.
set_setting($primary, 'approx_rank.publish', 'off');
sql($primary, qq{
	CREATE INDEX ON scores (score DESC, reached, id);
	UPDATE scores SET score = score / 2 WHERE score < 50000 AND id % 3 = 0;
	INSERT INTO scores @{[ scores_sql(4001, 4100) ]} WHERE id * 7919 % 1009 < 500;
	INSERT INTO scores VALUES (0, -1)});
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
my $rows = sql($standby, 'SELECT count(*) FROM scores');
is(misplaced($standby, 'm', 'scores', '500, 4040, 59'), '0 of 61', 'below the list a standby follows its own table');
sql($primary, "UPDATE scores SET score = 9999999 WHERE id = " . id_at($primary, 3000));
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
is(misplaced($standby, 'm', 'scores', '2, 300, 7'), '0 of 43', 'and inside it too, so that no player is listed twice');
is(sql($standby, "SELECT approx_rank_place('m', 0), id FROM approx_rank_page('m', 5, $rows)"),
	"$rows|0", 'also past the end of the image');
stop_clean($standby);

# Clones of both metrics, in another database.
sql($primary, 'CREATE DATABASE other');
my $other = [ $primary, 'other' ];
sql($other, 'CREATE EXTENSION approx_rank');
my %image = map { $_ => export_image($primary, $_) } qw(m exact);
cmp_ok(length $image{exact}, '<', 1.5 * length $image{m}, "an exact metric's image is of the usual size");
my $truth = sql($primary, q{
	SELECT string_agg(format('(%s, %s)', score, rank), ', ')
	FROM (SELECT DISTINCT score, rank() OVER (ORDER BY score DESC) FROM scores) s});

for my $metric (qw(m exact))
{
	sql($other, import_sql($metric, 'far', $image{$metric}));
	is( sql($other, qq{
		SELECT bool_and(exact BETWEEN best AND worst), bool_or(best < worst)
		FROM (VALUES $truth) t(score, exact), approx_rank_detail('$metric', score)}),
		't|t', "$metric: a clone gives estimates with true bounds");

	my $inside = qq{
		SELECT approx_rank_of('$metric', $listed), approx_rank_place('$metric', $listed);
		SELECT * FROM approx_rank_page('$metric', 100);
		SELECT * FROM approx_rank_page_around('$metric', $listed)};
	is(sql($other, $inside), sql($primary, $inside), "$metric: and places inside its list");
	fails_with($other, 'SELECT approx_rank_' . sprintf($_, "'$metric'"),
		[ '55000', 'HINT:  Ask a server' ], "$metric: but not $_")
	  for "of(%s, $unlisted)", "place(%s, $unlisted)", "page_around(%s, $unlisted)", 'page(%s, 1, 2000)',
	  'page(%s, 2000)';
	is(sql($other, "SELECT count(*) FROM approx_rank_page('$metric', 1, $rows + 1)"),
		0, "$metric: past the end there is nothing to refuse");
	sql($other, "SELECT approx_rank_untrack('$metric')");
}

# That database becomes a shard, with rows of its own.
create_scores($other, 10_001, 12_000);
my $far = sql($primary, "SELECT string_agg(format('(%s, %s, %L::int)', id, score, reached), ', ') FROM scores");
sql($other, "CREATE VIEW everyone AS TABLE scores UNION ALL VALUES $far");
my $own = id_at($other, 1500);

for my $metric (qw(m exact))
{
	sql($other, import_sql($metric, 'far', $image{$metric}) . "; SELECT approx_rank_attach('$metric', 'far')");
	is(misplaced($other, $metric, 'everyone', '2, 99'), '0 of 98', "$metric: a shard has places inside the list");
	fails_with($other, 'SELECT approx_rank_' . sprintf($_, "'$metric'"),
		[ '55000', 'HINT:  Use approx_rank_of' ], "$metric: but not $_")
	  for "place(%s, $own)", "page_around(%s, $own)", 'page(%s, 1, 2000)';
	is( sql($other, qq{
		SELECT approx_rank_of('$metric', id) = approx_rank('$metric', score),
		  approx_rank_of('$metric', $unlisted) IS NULL
		FROM scores WHERE id = $own}),
		't|t', "$metric: below it, only its own ids have a rank");
}

stop_clean($primary);
done_testing();
