# Import trusts nothing, and goes on reading the first version of the format.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Image   qw(make_image sealed);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');
my $s = session($node);

my $fixture = slurp_file("$FindBin::RealBin/../../fixtures/image-v1.hex");
sql($s, import_sql('kept', 'old', pack 'H*', $fixture =~ s/#.*|\s//gr));

# The ranks follow from the scores that the fixture's head describes.
is( sql($s, q{
	SELECT string_agg(approx_rank('kept', score, 'eu')::text, ' ')
	FROM unnest('{40001, 40000, 39900, 39850, 39600, 5, 4, 0, -1}'::int[]) score}),
	'1 1 2 3 5 401 401 441 451', 'version 1: exact ranks');
is( sql($s, q{
	SELECT count(*) FROM generate_series(1, 400) n, approx_rank_detail('kept', 100 * n, 'eu')
	WHERE 401 - n BETWEEN best AND worst AND abs(rank - (401 - n)) <= 1 AND entries = 450}),
	400, 'version 1: ranks in the middle');
is(sql($s, "SELECT * FROM approx_rank_top('kept', 5, 0, 'us')"),
	"1|901|70\n1|902|70\n3|903|-8", 'version 1: a small board');

tracked_scores($s, scores_sql(1, 2000));
sql($s, qq{
	CREATE TABLE others AS ${\ scores_sql(2001, 4000)};
	SELECT approx_rank_track('others', 'others', 'id', 'score')});
my $good = export_image($s, 'others');
sql($s, import_sql('m', 'other', $good));
my $stored = "SELECT md5(string_agg(i::text, '' ORDER BY i::text)) FROM approx_rank_images i";
my $before = sql($s, $stored);

sub refused
{
	my ($metric, $image, $name, $detail) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return fails_with($s, import_sql($metric, 'other', $image), [ '22P03', $detail // '' ], $name);
}

is( sql($s, qq{
	CREATE FUNCTION accepts(image bytea) RETURNS boolean LANGUAGE plpgsql AS \$\$
	BEGIN
	  PERFORM approx_rank_import('m', 'other', image);
	  RETURN true;
	EXCEPTION WHEN invalid_binary_representation THEN RETURN false;
	END \$\$;
	SELECT count(*) FILTER (WHERE accepts(substr(image, 1, n))),
	  count(*) FILTER (WHERE accepts(set_byte(image, n, get_byte(image, n) # (1 << n % 8)))),
	  count(*)
	FROM decode('${\ unpack 'H*', $good}', 'hex') image, generate_series(0, length(image) - 1) n}),
	'0|0|' . length $good, 'every truncation, and a flipped bit in every byte, is refused');
refused('m', "$good\0", 'a byte too many');
refused('m', $good x 2, 'two images in one');
fails_with($s, "SELECT approx_rank_import('m', 'other', '\\x${\ unpack 'H*', $good}' || convert_to(repeat('x', 50000000), 'UTF8'))",
	'22P03', 'an oversized image');
refused('m', sealed(substr $good, 0, -100), 'a truncated image with a new checksum');

my %mismatched = (
	direction => [ 'id, score', 'ascending => true' ],
	'score type' => [ 'id, score::float8', 'top_size => 1000' ],
	'score width' => [ 'id, score::bigint', 'top_size => 1000' ],
	'id type' => [ 'id::text, score', 'top_size => 1000' ],
	boards => [ 'id, score', "board_column => 'id'" ],
	top_size => [ 'id, score', 'top_size => 10' ],
	low_max => [ 'id, score', 'low_max => NULL' ]);
for my $what (sort keys %mismatched)
{
	my ($columns, $option) = @{ $mismatched{$what} };

	sql($s, qq{
		CREATE TABLE unlike AS SELECT $columns FROM scores LIMIT 20;
		SELECT approx_rank_track('unlike', 'unlike', 'id', 'score', $option)});
	refused('m', export_image($s, 'unlike'), "another $what");
	sql($s, 'DROP TABLE unlike');
}
refused('kept', $good, "a clone's second source must match its first");

# Each of these has a valid checksum, and differs in one thing from a sound image.
my %sound = (
	entries => 5,
	list => [ [ 90, 'ann' ], [ 80, 'bob' ] ],
	buckets => [ [ 80, 0 ], [ 50, 3 ], [ undef, 0 ] ]);
my $with = sub { return (boards => [ +{ %sound, @_ } ]) };
my $labelled = sub {
	my ($type, @labels) = @_;
	return (label_type => $type, boards => [ map { +{ %sound, label => $_ } } @labels ]);
};
my %impossible = (
	'a newer version' => [ version => 4 ],
	'version 0' => [ version => 0 ],
	'an unknown flag' => [ flags => 0x80 ],
	'an unknown score type' => [ score_type => 99 ],
	'an id type that only labels have' => [ id_type => 4 ],
	'an unknown encoding' => [ encoding => 200 ],
	'a top_size of 0' => [ top_size => 0 ],
	'a huge top_size' => [ top_size => 2**31 - 1 ],
	'a huge low_max' => [ low_max => 2**31 - 1 ],
	'a time beyond every timestamp' => [ as_of => (1 << 63) - 2 ],
	'more boards than it holds' => [ $labelled->(3, 'a'), count => 1_000_000 ],
	'bytes after the last board' => [ extra => "\0" ],
	'a repeated board' => [ $labelled->(3, 'a', 'a') ],
	'boards out of order' => [ $labelled->(3, 'b', 'a') ],
	'a label that is not UTF-8' => [ $labelled->(3, "\xff") ],
	'a date beyond the calendar' => [ $labelled->(4, pack 'q>', 2**31 - 2) ],
	'a boolean of 2' => [ $labelled->(5, pack 'q>', 2) ],
	'counts that do not add up' => [ $with->(entries => 6) ],
	'more entries than a board can have' => [ $with->(entries => 2**32) ],
	'a top list that is too short' => [ top_size => 3 ],
	'ties out of order' => [ $with->(list => [ [ 80, 'bob' ], [ 80, 'ann' ] ]) ],
	'a score too great for its type' => [ $with->(list => [ [ 2**31, 'ann' ], [ 80, 'bob' ] ]) ],
	'an id with a zero byte' => [ $with->(list => [ [ 90, "a\0n" ], [ 80, 'bob' ] ]) ],
	'an id that is not UTF-8' => [ $with->(list => [ [ 90, "a\xffn" ], [ 80, 'bob' ] ]) ],
	'a uuid of three bytes' => [ id_type => 2 ],
	'unlisted entries above the list' => [ $with->(buckets => [ [ 95, 0 ], [ 85, 3 ], [ undef, 0 ] ]) ],
	'buckets that end early' => [ $with->(buckets => [ [ 80, 0 ], [ 50, 3 ] ]) ]);
for my $what (sort keys %impossible)
{
	sql($s, 'BEGIN');
	refused('made', make_image($with->(), @{ $impossible{$what} }), $what, $what =~ /newer/ ? 'newer' : '');
	sql($s, 'ROLLBACK');
}

is(sql($s, $stored), $before, 'no refused image changed the stored ones');
ranks_match($s, 'm', 'or any rank', from => '(TABLE scores UNION ALL TABLE others) s');

sql($s, import_sql('made', 'other', make_image($with->())));
sql($s, import_sql('dated', 'other', make_image($labelled->(4, pack 'q>', 1))));
is( sql($s, q{
	SELECT approx_rank('made', 85), approx_rank('made', 79), approx_rank('made', 49),
	  approx_rank_count('dated', '2000-01-02'::date)}),
	'2|3|6|5', 'the sound image that they differ from is accepted');

# Replication and restores write the table without import's checks.
sql($s, "UPDATE approx_rank_images SET image = set_byte(image, 33, get_byte(image, 33) # 1) WHERE metric = 'm'");
fails_with($s, "SELECT approx_rank('m', 1)", [ '22P03', '"other"' ], 'a stored image that is damaged is not served');
sql($s, 'UPDATE scores SET score = score + 1 WHERE id = 1; ' . import_sql('m', 'other', $good));
ranks_match($s, 'm', 'writes go on, and a new import repairs it', from => '(TABLE scores UNION ALL TABLE others) s');

$s->quit;
stop_clean($node);
done_testing();
