# An exported metric answers the same on another server, for every type.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $origin = start_node('origin');
my $copy = start_node('copy');
my ($there, $here) = map { session($_) } $origin, $copy;

# An enum's values have other OIDs on every server.
sql($here, "CREATE TYPE spare AS ENUM ('x')");
sql($_, "CREATE TYPE tier AS ENUM ('wood', 'iron', 'gold')") for $there, $here;

# Nor need two servers show times alike.
sql($here, "SET timezone = 'Asia/Kathmandu'; SET datestyle = 'German'");

my $spread = '(n * 7919 % 1009 - 100)';
my $odd_floats = "CASE n WHEN 1 THEN 'NaN' WHEN 2 THEN 'Infinity' "
  . "WHEN 3 THEN '-Infinity' WHEN 4 THEN '-0' ELSE";

# name => [id, score, board, ascending], each an expression of n
my %cases = (
	smallint => [ 'n::smallint', "${spread}::smallint" ],
	integer => [ '-n', "$spread * 1000", 'n % 3 - 1' ],
	bigint => [ 'n + (1::bigint << 60)', "$spread + (1::bigint << 62)", 'n % 2 = 0' ],
	lower_is_better => [ 'n', $spread, undef, 1 ],
	real => [ 'md5(n::text)::uuid', "$odd_floats ($spread / 7.0)::real END" ],
	double => [ 'n', "$odd_floats $spread / 7::float8 END", "md5((n % 2)::text)::uuid", 1 ],
	decimal => [ "('Ünï ' || repeat('名', n % 90) || n) COLLATE \"C\"", "($spread / 7.0)::numeric(18, 4)" ],
	numeric => [ "n::varchar COLLATE \"C\"", "$spread * 0.25", "(ARRAY['', 'é', 'eu'])[n % 3 + 1]" ],
	dates => [ 'n', $spread, "(ARRAY['1999-12-31', '2030-01-01', 'infinity']::date[])[n % 3 + 1]" ],
	chars => [ 'n::char(6) COLLATE "C"', $spread, "(ARRAY['', 'é', 'eu']::char(3)[])[n % 3 + 1]" ],
	times => [ 'n', $spread, "(ARRAY['1999-12-31 23:59:59.5', '-infinity']::timestamp[])[n % 2 + 1]" ],
	zoned => [ 'n', $spread, "(ARRAY['2030-01-01 00:00Z', 'infinity']::timestamptz[])[n % 2 + 1]" ],
	enums => [ 'n', $spread, '(enum_range(NULL::tier))[n % 3 + 1]' ],
	interval => [ 'n', "$spread * interval '1.5 s'", undef, 1 ]);

for my $name (sort keys %cases)
{
	my ($id, $score, $board, $ascending) = @{ $cases{$name} };
	my $table = "t_$name";
	my $on_board = defined $board ? ', board' : '';
	my $rows = sub {
		return "SELECT $id AS id, $score AS score, " . ($board // '0')
		  . " AS board FROM generate_series($_[0], $_[1]) n";
	};
	my $track =
	    "SELECT approx_rank_track('$name', '$table', 'id', 'score', top_size => 40"
	  . ($ascending ? ', ascending => true' : '')
	  . ($on_board ? ", board_column => 'board')" : ')');
	my %check = (
		top_size => 40,
		low_max => $name =~ /real|double|decimal|numeric|interval/ ? -1 : 300,
		boards => defined $board,
		ascending => $ascending,
		from => 'everyone');

	sql($there, "CREATE TABLE $table AS ${\ $rows->(1, 2000)}; $track");
	my $image = export_image($there, $name);

	# The clone gives the very same estimates and bounds.
	my $answers = qq{
		SELECT md5(string_agg((d.rank, best, worst, entries)::text, '' ORDER BY id))
		FROM (${\ $rows->(1, 2000)}) s, approx_rank_detail('%s', score$on_board) d};
	sql($here, import_sql("clone_$name", 'origin', $image));
	is( sql($here, $answers =~ s/%s/clone_$name/r),
		sql($there, $answers =~ s/%s/$name/r),
		"$name: a clone answers as its origin does");

	sql($here, "CREATE TABLE $table AS ${\ $rows->(2001, 3000)}; $track");
	sql($here, import_sql($name, 'origin', $image));
	sql($here, "CREATE TEMP VIEW everyone AS ${\ $rows->(1, 3000)}");
	if ($name eq 'interval')
	{
		sql($here, q{
			CREATE TEMP VIEW seconds AS SELECT id, score AS span,
			  extract(epoch FROM score) AS score FROM everyone});
		is( sql($here, q{
			SELECT count(*) FILTER (WHERE exact BETWEEN best AND worst),
			  array_agg(s.score ORDER BY place) FILTER (WHERE place <= 40)
			    = ARRAY(SELECT score FROM approx_rank_top('interval', 40))
			FROM (SELECT *, rank() OVER w AS exact, row_number() OVER w AS place
			      FROM seconds WINDOW w AS (ORDER BY span)) s,
			  approx_rank_detail('interval', span)}),
			'3000|t', "$name: an image counts with the local table");
	}
	else
	{
		ranks_match($here, $name, "$name: an image counts with the local table", %check);
	}
	sql($here, 'DROP VIEW everyone CASCADE');
}

# An export holds this server's entries only, or they would travel in circles.
sql($there, import_sql('back', 'copy', export_image($here, 'smallint')));
is(sql($there, "SELECT approx_rank_count('back')"), 1000,
	'an export leaves other sources out');

sql($there, 'DELETE FROM t_smallint; DELETE FROM t_enums');
sql($here, import_sql($_, 'origin', export_image($there, $_))) for qw(smallint enums);
ranks_match($here, 'smallint', 'an empty image replaces a full one',
	from => 't_smallint', top_size => 40);
ranks_match($here, 'enums', 'and takes all its boards away',
	from => 't_enums', top_size => 40, boards => 1);

sql($here, "SELECT approx_rank_detach('integer', 'origin')");
ranks_match($here, 'integer', 'a detached image does not count',
	from => 't_integer', top_size => 40, boards => 1);

# Text crosses between encodings as text, not as bytes.
sql($copy, "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
sql($there, q{
	CREATE TABLE names AS SELECT U&'Zo\00EB' AS id, 5 AS score, U&'\00E9' AS board;
	SELECT approx_rank_track('names', 'names', 'id', 'score', board_column => 'board')});
sql([ $copy, 'latin' ], 'CREATE EXTENSION approx_rank');
fails_with([ $copy, 'latin' ], import_sql('names', 'origin', export_image($there, 'names')),
	[ '22P03', 'encoding' ], 'text in another encoding is refused');

$_->quit for $there, $here;
stop_clean($_) for $origin, $copy;
done_testing();
