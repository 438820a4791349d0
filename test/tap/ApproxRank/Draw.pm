# Draws types, and values of them, at random.  Perl's rand() makes every choice, and SQL
# only hashes a row's number "n", so one seed gives the same rows on every server.
package ApproxRank::Draw;

use strict;
use warnings FATAL => 'all';

use Exporter qw(import);

our @EXPORT_OK = qw(one_of chance row_hash create_types draw_column);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

sub one_of
{
	my (@choices) = @_;
	return $choices[ rand @choices ];
}

sub chance
{
	my ($percent) = @_;
	return rand(100) < $percent;
}

# SQL for a number below $limit, which differs from row to row and from call to call.
sub row_hash
{
	my ($limit) = @_;
	return sprintf '((hashint8extended(n, %d) & 2147483647) %% %d)::integer', rand 1e9, $limit;
}

sub create_types
{
	return q{
CREATE TYPE league AS ENUM ('wood', 'bronze', 'gold');
ALTER TYPE league ADD VALUE 'silver' BEFORE 'gold';
CREATE DOMAIN points AS bigint};
}

my @INT8_EDGES = qw(-9223372036854775808 -9223372036854775807 9223372036854775806 9223372036854775807);
my @TEXT_EDGES = ('', ' ', 'p', 'p ', 'p1 ', "p1\x01", 'P1', "it's", 'a,"b")', "\xC3\xA9", "\xF4\x8F\xBF\xBF");
my @TIME_EDGES = ('-infinity', 'infinity', '4713-01-01 BC', '294276-12-01', '2000-01-01');

# Each type has the parts that it may play, SQL that makes a value from the integer K, and its
# extremes.  Where it may be an id, different K give different values, none of them an extreme.
# Left out are values that the manual says compare otherwise than in SQL.
my %TYPES = (
	'smallint' => [ 'score key id board', 'K', qw(-32768 -32767 32766 32767) ],
	'integer' => [ 'score key id board', 'K', qw(-2147483648 -2147483647 2147483647) ],
	'bigint' => [ 'score key id board', 'K * 1000003::bigint', @INT8_EDGES ],
	'points' => [ 'score key id', 'K', @INT8_EDGES ],
	'real' => [ 'score key', 'K / 7.0', qw(NaN Infinity -Infinity -0 0 3.4e38 -3.4e38 1e-40) ],
	'double precision' => [ 'score key', 'K / 7.0', qw(NaN Infinity -Infinity -0 0 1e308 -1e308 5e-324) ],
	'numeric(18,3)' => [ 'score key', 'K / 8.0', qw(NaN 999999999999999.999 -999999999999999.999 0.001) ],
	'numeric' => [ 'score key', 'K / 4.0', qw(NaN Infinity -Infinity 1e300 -1e300 1.0 1.00) ],
	'interval' => [
		'score key', q{K * interval '1.5 seconds'},
		'1 mon', '30 days', '720 hours', '2000000000 hours', '-2000000000 hours', '0.000001 seconds'
	],
	'date' => [ 'key board', q{date '2030-01-01' + K}, @TIME_EDGES, '5874897-12-31' ],
	'timestamp' => [ 'key board', q{timestamp '2030-03-31' + K * interval '1800.5 seconds'}, @TIME_EDGES ],
	'timestamptz' => [ 'key board', q{timestamptz '2030-10-27Z' + K * interval '30 minutes'}, @TIME_EDGES ],
	'boolean' => [ 'key board', 'K % 2 = 0', 'true' ],
	'league' => [ 'board', '(enum_range(NULL::league))[(K & 3) + 1]', 'gold' ],
	'uuid' => [
		'id board', 'md5(K::text)',
		'00000000-0000-0000-0000-000000000000', 'ffffffff-ffff-ffff-ffff-ffffffffffff'
	],
	'text' => [ 'id board', q{repeat('p', 1 + (K & 7) * (K & 7)) || K}, @TEXT_EDGES, 'x' x 300 ],
	'varchar(20)' => [ 'id board', q{'p' || K}, @TEXT_EDGES ],
	'char(8)' => [ 'id board', q{'p' || K}, '', ' p', "p1\x01", 'P1', "\xC3\xA9" ]);

# SQL for one of a type's extremes, counted from 1.
sub _edge
{
	my ($edges, $index) = @_;
	return '(ARRAY[' . join(', ', map { q{'} . s/'/''/gr . q{'} } @{$edges}) . "])[$index]";
}

# Draws a column for a part: score, key, id, board or other.  Its "value" is a function that gives
# SQL for a row's value, which is a new one at each call, except for a unique id.
sub draw_column
{
	my ($name, $part, %option) = @_;
	my $type = one_of(grep { $part eq 'other' || $TYPES{$_}[0] =~ /$part/ } sort keys %TYPES);
	my (undef, $usual, @edges) = @{ $TYPES{$type} };
	my $nulls = $part eq 'key' || $part eq 'other' ? one_of(0, 5, 30) : one_of(0, 3);
	my $extremes = one_of(0, 5, 40);
	my $spread = $option{spread} // one_of(2, 3, 20, 1000);

	@edges = one_of(@edges) if $part eq 'board';
	my $value = sub {
		my $k = $option{unique} ? 'n' : '(' . row_hash($spread) . ' - ' . int($spread / 8) . ')';
		my ($is_edge, $edge) =
		  $option{unique}
		  ? ('n BETWEEN 1 AND ' . @edges, 'n')
		  : (row_hash(100) . " < $extremes", '1 + ' . row_hash(scalar @edges));

		return sprintf 'CASE WHEN %s < %d THEN NULL WHEN %s THEN %s::%s ELSE (%s)::%s END',
		  row_hash(100), $nulls, $is_edge, _edge(\@edges, $edge), $type, $usual =~ s/\bK\b/$k/gr, $type;
	};
	return { name => $name, type => $type, value => $value, not_null => !$nulls && chance(50) };
}

1;
