# Draws ordinary queries for approx_rank.accelerate: the three shapes, and near misses of them.
#
# A query has the parameters $1 (a score), $2 (an offset), $3 (an id) and $4 (a board).
# It is drawn for a table that has the columns id, board, team, score and banned.
package ApproxRank::Queries;

use strict;
use warnings FATAL => 'all';

use Exporter qw(import);

our @EXPORT_OK = qw(one_of shapes traps draw_query draw_values);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

sub one_of { my @choices = @_; return $choices[ rand @choices ]; }

# In these, FROM stands for the table and its board's condition, and BEST for its order.
my %SHAPES = (
	count => [
		'SELECT count(*) <FROM>',
		'SELECT count(*) + 1 <FROM> AND score <OP> $1',
		'SELECT count(p.id) <FROM> AND $1 <OP> score',
		'SELECT count(*) <FROM> AND score BETWEEN $1 AND $1 + $2',
		'SELECT count(*) <FROM> AND (score <OP> $1 OR (score = $1 AND p.id < $3))',
		'SELECT count(*) <FROM> AND (score, p.id) > ($1, $3)',
		'SELECT count(*) FROM (SELECT score AS s <FROM> ORDER BY team) v WHERE s <OP> $1',
		'SELECT x, (SELECT count(*) <FROM> AND score <OP> $1 + x) FROM generate_series(0, 90, 30) x'
	],
	page => [
		'SELECT p.* <FROM> ORDER BY <BEST>, p.id LIMIT 9 OFFSET $2',
		'SELECT p.id <FROM> AND score <OP> $1 ORDER BY <BEST>, team DESC, p.id LIMIT 70 OFFSET $2',
		'SELECT score <FROM> ORDER BY <BEST> OFFSET $2 FETCH FIRST 2 ROWS WITH TIES',
		'SELECT p.id, rank() OVER (ORDER BY <BEST>), row_number() OVER (ORDER BY <BEST>, p.id) '
		  . '<FROM> ORDER BY <BEST>, p.id LIMIT 9 OFFSET $2',
		'SELECT p.id, rank() OVER (PARTITION BY board ORDER BY <BEST>, team) <FROM> ORDER BY 2, 1 LIMIT 9 OFFSET $2'
	],
	player => [
		'SELECT * FROM (SELECT p.id, rank() OVER (ORDER BY <BEST>) <FROM>) r WHERE id = $3',
		'SELECT * FROM (SELECT p.id, team, row_number() OVER (ORDER BY <BEST>, p.id) <FROM>) r WHERE $3 = id',
		'WITH r AS (SELECT p.id, rank() OVER (ORDER BY <BEST>, team) <FROM> AND score <OP> $1) '
		  . 'SELECT * FROM r WHERE id = $3'
	]);

my $PAGE = 'ORDER BY <BEST>, p.id LIMIT 9 OFFSET $2';

# Each would give wrong rows if it were taken for a shape.
my %TRAPS = (
	'a narrower condition' =>
	  [ 'SELECT count(*) <FROM> AND team > 2', "SELECT p.id <FROM> AND NOT banned $PAGE" ],
	'a wider condition' =>
	  [ 'SELECT count(*) FROM <TABLE> WHERE board = $4', "SELECT id FROM <TABLE> p WHERE board = \$4 $PAGE" ],
	'several boards' => [
		'SELECT count(*) FROM <TABLE> WHERE board >= 0 AND <CONDITION>',
		'SELECT count(*) FROM <TABLE> WHERE board <= 1 AND <CONDITION> AND score > $1'
	],
	'an OR that is no tie' => [
		'SELECT count(*) <FROM> AND (team = 1 OR score > $1)',
		'SELECT count(*) <FROM> AND (team = 1 OR score = $1 OR score > $1)'
	],
	'another aggregate' => [
		'SELECT count(*) FILTER (WHERE team = 1) <FROM>',
		'SELECT count(DISTINCT score) <FROM>',
		'SELECT count(banned) <FROM>'
	],
	'another order' => [
		'SELECT p.id <FROM> ORDER BY <WORST>, p.id LIMIT 9 OFFSET $2',
		'SELECT p.id <FROM> ORDER BY team, <BEST>, p.id LIMIT 9 OFFSET $2'
	],
	'another window function' => [
		"SELECT p.id, count(*) OVER (ORDER BY <BEST>) + sum(team) OVER (ORDER BY <BEST>) <FROM> $PAGE",
		'SELECT * FROM (SELECT p.id, cume_dist() OVER (ORDER BY <BEST>) <FROM>) r WHERE id = $3'
	],
	'another window' => [
		"SELECT p.id, rank() OVER (PARTITION BY team ORDER BY <BEST>) <FROM> $PAGE",
		"SELECT p.id, dense_rank() OVER (ORDER BY <BEST>) <FROM> $PAGE"
	],
	'DISTINCT' => [
		'SELECT DISTINCT score <FROM> ORDER BY <BEST> LIMIT 9 OFFSET $2',
		'SELECT count(*) FROM (SELECT DISTINCT score <FROM>) d'
	],
	'a set-returning function' => ["SELECT p.id, generate_series(1, 2) <FROM> $PAGE"],
	'a volatile function' => ["SELECT p.id, nextval('calls') <FROM> $PAGE"],
	'a LIMIT inside' => ['SELECT count(*) FROM (SELECT 1 <FROM> LIMIT $2) l'],
	'an inner join' => [
		"SELECT p.id FROM <TABLE> p JOIN teams t ON t.id = p.team WHERE <BOARD> $PAGE",
		'SELECT count(*) FROM <TABLE> p JOIN teams t ON t.id = p.team WHERE <BOARD>'
	],
	'a join that multiplies' =>
	  ['SELECT count(*) FROM <TABLE> p LEFT JOIN teams t ON t.league = p.team WHERE <BOARD>'],
	'TABLESAMPLE' => ['SELECT count(*) FROM <TABLE> TABLESAMPLE SYSTEM (0) WHERE <BOARD>'],
	'a value from the row' =>
	  ['SELECT count(*) <FROM> AND score > (SELECT 100 * league FROM teams WHERE id = p.team)'],
	'several players' =>
	  ['SELECT * FROM (SELECT p.id, rank() OVER (ORDER BY <BEST>) <FROM>) r WHERE id <= $3 % 9 ORDER BY id']);

sub shapes { my @names = sort keys %SHAPES; return @names; }
sub traps  { my @names = sort keys %TRAPS;  return @names; }

# A table is a hash of its name, whether it is ascending, and the spellings of its condition.
sub draw_query
{
	my ($kind, $table) = @_;
	my $query = one_of(@{ $SHAPES{$kind} // $TRAPS{$kind} });
	my $nulls = one_of('', ' NULLS FIRST', ' NULLS LAST');
	my ($best, $worst) = $table->{ascending} ? qw(ASC DESC) : qw(DESC ASC);
	my $join = one_of('', '', ' LEFT JOIN teams t ON t.id = p.team');

	$query =~ s/<FROM>/FROM <TABLE> p$join WHERE <BOARD>/g;
	$query =~ s/<BOARD>/one_of('board = $4 AND <CONDITION>', '<CONDITION> AND $4 = board')/ge;
	$query =~ s/<CONDITION>/one_of(@{ $table->{conditions} })/ge;
	$query =~ s/<TABLE>/$table->{name}/g;
	$query =~ s/<BEST>/score $best$nulls/g;
	$query =~ s/<WORST>/score $worst$nulls/g;
	$query =~ s/<OP>/one_of(qw(< <= >= >))/ge;
	return $query;
}

# Values for the four parameters, on a table of so many ids.  An id's board is its parity.
sub draw_values
{
	my ($ids) = @_;
	my $id = 1 + int rand $ids;

	return (int(3000 * rand()**3), 100 + int rand $ids / 3, $id, $id % 2);
}

1;
