# Holds a reader in the middle of a statement, and compares its boards with its table.
package ApproxRank::Gate;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Exporter qw(import);

our @EXPORT_OK = qw(define_gate read_around);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

my $server;

# Makes gate(), and differences(metric, table, board).  That names the reads which
# differ from the table under its caller's snapshot, or gives NULL.
sub define_gate
{
	($server) = @_;

	sql($server, q{
CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_lock_shared(1), pg_advisory_unlock_shared(1);
  RETURN true;
END $$;
CREATE FUNCTION differences(metric text, rows regclass, board integer) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  found text;
BEGIN
  EXECUTE format($query$
    WITH truth AS (
      SELECT row_number() OVER (ORDER BY entries.score DESC, entries.id) AS place,
        rank() OVER (ORDER BY score DESC), id::text, score::numeric
      FROM (SELECT id, score FROM %s WHERE board = $2) AS entries
    ), probes AS (SELECT * FROM truth WHERE place < 4 OR place %% 500 = 0)
    SELECT concat_ws(', ',
      (SELECT 'count' WHERE approx_rank_count($1, $2) <> (SELECT count(*) FROM truth)),
      (SELECT min('rank') FROM truth WHERE rank <= 20 AND approx_rank($1, score, $2) <> rank),
      (SELECT min('page') FROM truth FULL JOIN approx_rank_page($1, 100000, 1, $2) AS page USING (place)
       WHERE truth IS DISTINCT FROM page),
      (SELECT min('deep page') FROM probes
       WHERE id IS DISTINCT FROM (SELECT id FROM approx_rank_page($1, 1, probes.place, $2))),
      (SELECT min('place') FROM probes WHERE approx_rank_place($1, id, $2) IS DISTINCT FROM place),
      (SELECT min('rank by id') FROM probes
       WHERE approx_rank_of($1, id, $2) IS DISTINCT FROM approx_rank($1, score, $2)))
    $query$, rows) INTO found USING metric, board;
  RETURN metric || ' ' || board || ': ' || nullif(found, '');
END $$});
	return;
}

# Runs one statement that selects $before, waits while $meanwhile (SQL, or a function to
# call) happens elsewhere, and selects $after, which is one expression.  Gives its row.
sub read_around
{
	my ($reader, $before, $meanwhile, $after) = @_;
	my $keeper = session($server);

	$keeper->query('SELECT pg_advisory_lock(1)');
	$reader->block_on('advisory', "SELECT $before, CASE WHEN gate() THEN $after END");
	ref $meanwhile ? $meanwhile->() : sql($server, $meanwhile);
	$keeper->quit;
	return $reader->end_query;
}

1;
