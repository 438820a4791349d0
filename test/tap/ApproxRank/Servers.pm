# What the tests of images, standbys and shards share.  $on is as in
# ApproxRank::Test.
package ApproxRank::Servers;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Exporter         qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

our @EXPORT_OK = qw(
  tracked_scores export_image import_sql start_standby
  comes_to_match wrong_places);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# Makes the table "scores" from a query, and tracks it as the metric "m".
sub tracked_scores
{
	my ($on, $query) = @_;

	return sql(
		$on, qq{
		CREATE TABLE scores (id integer PRIMARY KEY, score integer);
		INSERT INTO scores $query;
		SELECT approx_rank_track('m', 'scores', 'id', 'score')});
}

# Gives the image's bytes.
sub export_image
{
	my ($on, $metric) = @_;
	return pack 'H*',
	  sql($on, "SELECT encode(approx_rank_export('$metric'), 'hex')");
}

sub import_sql
{
	my ($metric, $source, $image) = @_;
	my $hex = unpack 'H*', $image;

	return "SELECT approx_rank_import('$metric', '$source', '\\x$hex')";
}

sub start_standby
{
	my ($name, $primary) = @_;
	my $standby = PostgreSQL::Test::Cluster->new($name);

	$primary->backup($name);
	$standby->init_from_backup($primary, $name, has_streaming => 1);
	$standby->start;
	return $standby;
}

# As ranks_match, for a server that may still be waiting for an image.
sub comes_to_match
{
	my ($on, $metric, $name, %option) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	my $found;

	while (1)
	{
		$found = eval { mismatches($on, $metric, %option) } // $@;
		last if $found eq '' || time > $deadline;
		sleep 0.1;
	}
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($found, '', $name);
}

# Names the checks of score_at and histogram that the metric "m" fails against
# a table of integer scores; empty if none.
sub wrong_places
{
	my ($on, $from) = @_;

	return sql(
		$on, qq{
WITH truth AS (
  SELECT score, row_number() OVER (ORDER BY score DESC) AS place FROM $from
), placed AS (
  SELECT *, approx_rank_score_at('m', place) AS found,
    approx_rank_score_at('m', place + 1) AS next
  FROM truth WHERE place <= 50 OR place % 23 = 0 OR place BETWEEN 990 AND 1010
), bins AS (
  SELECT *, lag(high) OVER (ORDER BY low) AS below,
    (SELECT count(*) FROM truth WHERE score BETWEEN low AND high) AS exact
  FROM approx_rank_histogram('m', 8)
), size AS (SELECT count(*) AS n FROM truth)
SELECT concat_ws(', ',
  (SELECT min('exact places') FROM placed
   WHERE (place <= 1000 OR score BETWEEN 0 AND 300) AND found IS DISTINCT FROM score),
  (SELECT min('other places') FROM placed
   WHERE abs(approx_rank('m', found) - approx_rank('m', score)) > 100 OR found IS NULL),
  (SELECT min('order of places') FROM placed WHERE next > found),
  (SELECT 'past the end' FROM size WHERE approx_rank_score_at('m', n + 1) IS NOT NULL),
  (SELECT 'sum of bins' FROM size WHERE n IS DISTINCT FROM (SELECT sum(entries) FROM bins)),
  (SELECT min('bins overlap') FROM bins WHERE low < below),
  (SELECT min('bin counts') FROM bins WHERE abs(entries - exact) > 100))});
}

1;
