# Compares every read of an ApproxRank::RandomMetric with its defining query.
package ApproxRank::Oracle;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Draw qw(row_hash);
use ApproxRank::Test qw(sql);
use Exporter qw(import);

our @EXPORT_OK = qw(create_oracle wrong_reads wrong_definition wrong_results);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# SQL for a score as the functions return it.
sub _as_returned
{
	my ($metric, $score) = @_;
	return $metric->{score}{type} eq 'interval' ? "extract(epoch FROM $score)" : "${score}::text::numeric";
}

# The view NAME_truth: the defining query's rows that are entries, with their places.
sub _truth
{
	my ($metric) = @_;
	my @boards = $metric->board_names;

	return sprintf 'CREATE VIEW %s_truth AS SELECT %s FROM %s WHERE %s', $metric->{name},
	  join(', ',
		'n, player, result', @boards, 'player::text AS id',
		_as_returned($metric, 'result') . ' AS score',
		$metric->rank_sql . ' AS rank',
		'row_number() OVER (' . $metric->window($metric->list_order) . ') AS place'),
	  $metric->{name},
	  join ' AND ', '(' . ($metric->{condition} // 'true') . ')',
	  map { "$_ IS NOT NULL" } 'player', 'result', @boards;
}

# SQL that is true if two queries give different rows.
sub _differ
{
	my ($one, $other) = @_;
	return "EXISTS ((($one) EXCEPT ALL ($other)) UNION ALL (($other) EXCEPT ALL ($one)))";
}

# Each check is a name, the rows "p" that it goes through, and what is true if a read is wrong.
sub _checks
{
	my ($metric) = @_;
	my @boards = map { "b.$_" } $metric->board_names;
	my $board = !@boards ? '' : @boards == 1 ? ", @boards" : ', ROW(' . join(', ', @boards) . ')';
	my $call = sub {
		my ($function, @arguments) = @_;
		return "$function(" . join(', ', "'$metric->{name}'", @arguments) . "$board)";
	};
	my $exact = $metric->{exact} ? 'true' : 'false';
	my $top = $metric->{exact} ? 100_000 : $metric->{top_size};
	my $entries = 'SELECT place, rank, id, score FROM entries';
	my $start = 'greatest(least(p.place - 2, size - 4), 1)';
	my $shown_rank = $metric->{exact} ? 'rank' : $call->('approx_rank', 'result');

	return (
		[ 'count', 'one', $call->('approx_rank_count') . ' IS DISTINCT FROM size' ],
		[ 'whole list', 'one', _differ('SELECT * FROM ' . $call->('approx_rank_page', 100_000, 1), $entries) ],
		[
			'top', 'one',
			_differ(
				'SELECT ordinality, rank, id, score FROM ' . $call->('approx_rank_top', $top, 0) . ' WITH ORDINALITY',
				"$entries WHERE place <= $top")
		],
		[
			'top with skip', 'probes',
			"CASE WHEN p.place < $top THEN "
			  . _differ('SELECT * FROM ' . $call->('approx_rank_top', 1, 'p.place'),
				'SELECT rank, id, score FROM entries WHERE place = p.place + 1')
			  . ' END'
		],
		[
			'page', 'probes',
			_differ(
				'SELECT * FROM ' . $call->('approx_rank_page', 4, 'p.place'),
				"$entries WHERE place BETWEEN p.place AND p.place + 3")
		],
		[ 'place', 'players', $call->('approx_rank_place', 'p.player') . ' IS DISTINCT FROM p.place' ],
		[ 'rank of an id', 'players', $call->('approx_rank_of', 'p.id') . " IS DISTINCT FROM $shown_rank" ],
		[
			'page around', 'players',
			_differ(
				'SELECT * FROM ' . $call->('approx_rank_page_around', 'p.player', 5),
				"$entries WHERE p.place > 0 AND place BETWEEN $start AND $start + 4")
		],
		[
			'around', 'players',
			_differ(
				'SELECT ordinality + greatest(p.place - 3, 0), rank, id, score FROM '
				  . $call->('approx_rank_around', 'p.player', 2)
				  . ' WITH ORDINALITY',
				"SELECT place, $shown_rank, id, score FROM entries WHERE place BETWEEN p.place - 2 AND p.place + 2")
		],
		[
			'rank of a score', 'scores',
			"(SELECT d.rank = @{[ $call->('approx_rank', 'p.result') ]} AND d.entries = size
			    AND p.rank BETWEEN best AND worst AND d.rank BETWEEN best AND worst
			    AND (p.rank > $top OR (d.rank = p.rank AND best = p.rank))
			  FROM @{[ $call->('approx_rank_detail', 'p.result') ]} AS d) IS NOT TRUE"
		],
		[
			'score at', 'probes',
			"p.place <= $top AND " . $call->('approx_rank_score_at', 'p.place') . ' IS DISTINCT FROM p.score'
		],
		[ 'score past the end', 'one', $call->('approx_rank_score_at', 'size + 1') . ' IS NOT NULL' ],
		[
			'histogram', 'one',
			"(SELECT coalesce(sum(h.entries), 0) <> size OR bool_or($exact AND h.entries <>
			    (SELECT count(*) FROM entries WHERE score BETWEEN low AND high))
			  FROM @{[ $call->('approx_rank_histogram', 4) ]} AS h)"
		]);
}

# The view NAME_wrong names the reads that differ.  It takes every board that any row has, and on
# each a sample of places, and of ids and scores from all over the table, entries or not.
sub _comparison
{
	my ($metric) = @_;
	my $name = $metric->{name};
	my @boards = $metric->board_names;
	my $all_boards = @boards ? 'DISTINCT ' . join(', ', @boards) . " FROM $name" : '';
	my $named = join ' AND ', 'true', map { "b.$_ IS NOT NULL" } @boards;
	my $on_board = join ' AND ', 'true', map { "$_ = b.$_" } @boards;
	my $better = $metric->{score}{direction} eq 'DESC' ? '>' : '<';
	my $ahead = $metric->{dense} ? 'coalesce(max(rank), 0)' : 'count(*)';
	my $checks = join "\n  UNION ALL ",
	  map { "SELECT '$_->[0]', p::text FROM $_->[1] AS p, sizes WHERE $_->[2]" } _checks($metric);

	return qq{
CREATE VIEW ${name}_wrong AS
WITH truth AS MATERIALIZED (TABLE ${name}_truth),
  strays AS MATERIALIZED (SELECT player, result FROM $name ORDER BY @{[ row_hash(1e6) ]}, n LIMIT 3)
SELECT b::text AS board, wrong.* FROM (SELECT $all_boards) AS b, LATERAL (
  WITH one AS (SELECT),
    entries AS MATERIALIZED (SELECT * FROM truth WHERE $on_board),
    sizes AS MATERIALIZED (SELECT count(*) AS size FROM entries),
    probes AS MATERIALIZED (
      (SELECT * FROM entries ORDER BY @{[ row_hash(1e6) ]}, n LIMIT 4)
      UNION SELECT entries.* FROM entries, sizes WHERE place IN (1, $metric->{top_size} + 128, size)),
    players AS MATERIALIZED (
      SELECT DISTINCT ON (player) player, player::text AS id, place, rank, entries.result
      FROM (SELECT player FROM probes UNION SELECT player FROM strays) AS s LEFT JOIN entries USING (player)
      ORDER BY player, place),
    scores AS MATERIALIZED (
      SELECT result, (SELECT 1 + $ahead FROM entries WHERE result $better s.result) AS rank
      FROM (SELECT result FROM probes UNION SELECT result FROM strays) AS s WHERE result IS NOT NULL)
  $checks) AS wrong (read, probe)
WHERE $named};
}

sub create_oracle
{
	my ($on, $metric) = @_;
	return sql($on, _truth($metric) . '; ' . _comparison($metric));
}

# A query that describes the reads which are wrong, and gives nothing if all are right.
sub wrong_reads
{
	my ($metric) = @_;
	return "SELECT DISTINCT ON (read) read, board, probe FROM $metric->{name}_wrong";
}

# Says what is wrong with the rows of approx_rank_definition's query.  Boards may mingle in
# it, so their order is compared only where the id tells the board.
sub wrong_definition
{
	my ($on, $metric) = @_;
	my $name = $metric->{name};
	my $query = sql($on, "SELECT approx_rank_definition('$name')");
	my $boards = join ', ', $metric->board_names;
	my $ordered =
	    !$boards ? 'SELECT place, id, rank FROM listed'
	  : $metric->{unique}
	  ? "SELECT row_number() OVER (PARTITION BY $boards ORDER BY l.place), id, l.rank
	     FROM listed AS l JOIN ${name}_truth USING (id)"
	  : "SELECT place, id, rank FROM ${name}_truth";

	return sql(
		$on, qq{
WITH listed AS (SELECT row_number() OVER () AS place, id::text, rank FROM ($query) AS q (id, rank))
SELECT 'the rows of ' || approx_rank_definition('$name')
WHERE @{[ _differ('SELECT id, rank FROM listed', "SELECT id, rank FROM ${name}_truth") ]}
  OR @{[ _differ($ordered, "SELECT place, id, rank FROM ${name}_truth") ]}});
}

# Says what is wrong with the final results.
sub wrong_results
{
	my ($on, $metric) = @_;
	my @boards = $metric->board_names;
	my $final = join ', ', @boards == 1 ? 'board' : @boards, 'id, score, rank, place';
	my $truth = join ', ', @boards, 'player, result, rank, place';

	sql($on, "SELECT approx_rank_finalize('$metric->{name}', 'results')");
	return sql(
		$on, qq{
SELECT 'the final results'
WHERE @{[ _differ("SELECT $final FROM results", "SELECT $truth FROM $metric->{name}_truth") ]};
DROP TABLE results});
}

1;
