# A table and a metric's definition, drawn at random, and random changes to the table.
# The table and the metric have the same name.
package ApproxRank::RandomMetric;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Draw qw(:all);
use ApproxRank::Test qw(sql);
use List::Util qw(shuffle);

# Gives a column a direction and a NULLS order, each of which may be left to the default.
sub _with_order
{
	my ($column) = @_;

	$column->{direction} = one_of('', 'ASC', 'DESC', 'DESC');
	$column->{nulls} = one_of('', '', 'NULLS FIRST', 'NULLS LAST');
	return $column;
}

# Some definitions are kept to what approx_rank_track can say, and made by that.
sub _keep_trackable
{
	my ($self) = @_;

	$self->{keys} = [];
	$self->{ties} = [ grep { $_ && $_->{type} ne 'boolean' } $self->{ties}[0] ];
	@{$_}{qw(direction nulls)} = ('', '') for @{ $self->{ties} }, $self->{id};
	$self->{dense} = 0;
	$self->{others}[0] =
	  { name => 'banned', type => 'boolean', value => sub { 'nullif(' . row_hash(5) . ', 1) = 0' } };
	return;
}

# Seeds the random numbers.  The main kinds take turns, so that a few seeds have them all.
sub new
{
	my ($class, $seed) = @_;

	srand $seed;
	my $approximate = $seed % 5 == 1 || $seed % 5 == 2;
	my $further = $approximate ? one_of(0, 1, 1, 1) : one_of(0, 1, 2, 2, 3, 3);
	my $ranked = $approximate ? 0 : one_of(0 .. $further, $further);
	my @further = map { _with_order(draw_column($_, 'key')) } ('k1', '"Key 2"', 'k3')[ 0 .. $further - 1 ];
	my $unique = chance(85);
	my $self = bless {
		name => "m$seed",
		unique => $unique,
		id => _with_order(draw_column('player', 'id', unique => $unique, spread => 400)),
		score => _with_order(draw_column('result', 'score', spread => one_of(3, 20, 300, 30000))),
		keys => [ splice @further, 0, $ranked ],
		ties => \@further,
		boards => [ map { draw_column("b$_", 'board', spread => 2) } 1 .. one_of(0, 0, 1, 1, 2) ],
		others => [ map { draw_column($_, 'other') } 'c1', '"order"' ],
		dense => $seed % 5 == 0 || (!$approximate && chance(15)),
		partitioned => $seed % 3 == 0,
		tracked => $seed % 10 == 1,
		top_size => one_of(1, 3, 3, 20, 20, 1000),
		last_row => 0
	}, $class;

	$self->{id}{nulls} = '';
	$self->_keep_trackable if $self->{tracked};
	$self->{must_be_exact} = $self->{dense} || @{ $self->{keys} } || @{ $self->{ties} } > 1;
	$self->{exact} = $self->{must_be_exact} || chance($approximate ? 10 : 50);

	# Dense ranks must span leaves of the tree, and places from the table must lie below a list.
	$self->{rows} = $self->{exact} && !$self->{dense} ? one_of(5, 300, 800, 800) : one_of(100, 1000, 1500, 2000);
	return $self;
}

sub columns
{
	my ($self) = @_;
	return $self->{id}, $self->{score}, map { @{ $self->{$_} } } qw(keys ties boards others);
}

sub board_names
{
	my ($self) = @_;
	return map { $_->{name} } @{ $self->{boards} };
}

# Spells columns as ORDER BY and CREATE INDEX take them.
sub in_order
{
	my (@columns) = @_;
	return map { join ' ', grep { $_ } @{$_}{qw(name direction nulls)} } @columns;
}

# A window over a board, in the order of these columns.
sub window
{
	my ($self, @columns) = @_;
	my $boards = join ', ', $self->board_names;

	return ($boards ? "PARTITION BY $boards " : '') . 'ORDER BY ' . join ', ', in_order(@columns);
}

sub rank_sql
{
	my ($self) = @_;
	return ($self->{dense} ? 'dense_rank' : 'rank') . '() OVER ('
	  . $self->window($self->{score}, @{ $self->{keys} }) . ')';
}

sub list_order
{
	my ($self) = @_;
	return $self->{score}, @{ $self->{keys} }, @{ $self->{ties} }, $self->{id};
}

# A statement that adds so many rows.
sub insertion
{
	my ($self, $count) = @_;
	my @columns = $self->columns;

	$self->{last_row} += $count;
	return sprintf 'INSERT INTO %s (n, %s) SELECT n, %s FROM generate_series(%d, %d) AS n', $self->{name},
	  join(', ', map { $_->{name} } @columns), join(', ', map { $_->{value}->() } @columns),
	  $self->{last_row} - $count + 1, $self->{last_row};
}

# The table's columns, in some order and behind a dropped one.
sub _create
{
	my ($self, $name, $ending) = @_;
	my @columns = map { "$_->{name} $_->{type}" . ($_->{not_null} ? ' NOT NULL' : '') } $self->columns;

	return sprintf 'CREATE TABLE %s (gone integer, %s) %s; ALTER TABLE %s DROP gone', $name,
	  join(', ', shuffle 'n integer', @columns), $ending, $name;
}

# Makes the table and its rows.  Each partition has its own order of columns.
sub create_table
{
	my ($self, $on) = @_;
	my $name = $self->{name};
	my ($board) = $self->board_names;
	my $by = one_of('n', 'player', 'result', ($board // 'n') x 4);
	my $method = one_of('HASH', 'LIST', 'RANGE');

	# The rows come first, as bounds are drawn from them.
	sql($on, $self->_create($name, '') . '; ' . $self->insertion($self->{rows}));
	return if !$self->{partitioned};

	my $bound = $self->_constant($on, $by);
	my @bounds = map { "FOR VALUES WITH (MODULUS 3, REMAINDER $_)" } 0 .. 2;

	$method = 'HASH' if $bound eq 'NULL';
	@bounds = ("FOR VALUES IN ($bound)", 'DEFAULT') if $method eq 'LIST';
	@bounds = ("FOR VALUES FROM ($bound) TO (MAXVALUE)", 'DEFAULT') if $method eq 'RANGE';
	sql($on, "ALTER TABLE $name RENAME TO drawn; " . $self->_create($name, "PARTITION BY $method ($by)"));
	sql($on, $self->_create("${name}_$_", '') . "; ALTER TABLE $name ATTACH PARTITION ${name}_$_ $bounds[$_]")
	  for 0 .. $#bounds;
	my $all = join ', ', 'n', map { $_->{name} } $self->columns;
	sql($on, "INSERT INTO $name ($all) SELECT $all FROM drawn; DROP TABLE drawn");
	return;
}

# One of a column's values, as a literal.
sub _constant
{
	my ($self, $on, $column) = @_;
	my $literal = sql($on,
		"SELECT quote_literal($column) FROM $self->{name} WHERE $column IS NOT NULL ORDER BY "
		  . row_hash(1e6) . ', n LIMIT 1');

	return $literal || 'NULL';
}

# A test of one column, which is mostly one that plays no other part.
sub _comparison
{
	my ($self, $on) = @_;
	my $column = one_of($self->columns, (@{ $self->{others} }) x 3);
	my ($name, $type) = @{$column}{qw(name type)};
	my $operator = one_of(qw(= <> < <= > >=));
	my $not = one_of('', 'NOT ');
	my ($twin) = grep { $_ != $column && $_->{type} eq $type } $self->columns;
	my $cast = $type ne 'points' && chance(30) ? '::' . $type =~ s/^char\(8\)/bpchar/r =~ s/\(.*//r : '';
	my @constants = map { $self->_constant($on, $name) . $cast } 1 .. 2;

	return one_of($name, "$name IS ${not}TRUE") if $type eq 'boolean' && chance(70);
	return "$name $operator " . one_of(0, 1, -1)
	  if $type =~ /^(?:smallint|integer|bigint|points|real|double|numeric)/ && chance(30);
	return "$name $operator $twin->{name}" if $twin && chance(30);
	return one_of(
		"$name IS ${not}NULL",
		"$name $operator $constants[0]",
		"$constants[0] $operator $name",
		"$name ${not}BETWEEN $constants[0] AND $constants[1]",
		"$name ${not}IN (" . join(', ', @constants, chance(10) ? 'NULL' : ()) . ')');
}

sub _condition
{
	my ($self, $on, $depth) = @_;

	return $self->_comparison($on) if $depth == 0 || chance(40);
	return '(' . $self->_condition($on, $depth - 1) . ') ' . one_of('IS TRUE', 'IS NOT TRUE') if chance(10);
	return 'NOT (' . $self->_condition($on, $depth - 1) . ')' if chance(20);
	return '(' . join(one_of(' AND ', ' OR '), map { $self->_condition($on, $depth - 1) } 1 .. 2) . ')';
}

# Draws the condition, if there is to be one, and tries a few times for one that many rows meet.
sub draw_condition
{
	my ($self, $on) = @_;

	return if chance(30);
	for (1 .. 5)
	{
		$self->{condition} = $self->{tracked} ? 'banned IS NOT TRUE' : $self->_condition($on, 2);
		last if sql($on, "SELECT count(*) FROM $self->{name} WHERE $self->{condition}") > $self->{rows} / 3;
	}
	return;
}

# The same column, read from the other end of an index.
sub _reversed
{
	my ($column) = @_;
	my %opposite = ('NULLS FIRST' => 'NULLS LAST', 'NULLS LAST' => 'NULLS FIRST', '' => '');

	return {
		name => $column->{name},
		direction => $column->{direction} eq 'DESC' ? 'ASC' : 'DESC',
		nulls => $opposite{ $column->{nulls} }
	};
}

# Makes indexes that serve fully, in part or not at all.
sub create_indexes
{
	my ($self, $on) = @_;
	my @boards = $self->board_names;
	my @order = $self->list_order;
	my @by_score = (
		[ in_order(@order) ],
		[ in_order(map { _reversed($_) } @order) ],
		[ in_order(@order[ 0 .. rand @order ]) ],
		[ in_order(map { _with_order({ name => $_->{name} }) } @order) ]);
	my @indexes = (
		(map { [ '', @boards, @{ one_of(@by_score) } ] } 1 .. one_of(0, 1, 1, 1, 2)),
		(map { [ $self->{unique} && !$self->{partitioned} ? 'UNIQUE' : '', chance(50) ? @boards : (), 'player' ] }
			  1 .. one_of(0, 1, 1)));

	for my $index (@indexes)
	{
		my ($unique, @columns) = @{$index};
		my $condition = $self->{condition} // 'result IS NOT NULL';
		my $other = $self->_comparison($on);
		my $where = one_of('', '', '', $condition, $condition, "$condition OR $other", "$condition AND $other",
			one_of(@order)->{name} . ' IS NOT NULL');

		sql($on, "CREATE $unique INDEX ON $self->{name} (" . join(', ', @columns) . ')' . ($where && " WHERE $where"));
	}
	return;
}

# The defining query.  What may be left unsaid sometimes is.
sub query
{
	my ($self) = @_;
	my @order = in_order(@{ $self->{ties} }, $self->{id}{direction} ? $self->{id} : ());

	return join ' ', 'SELECT player,', $self->rank_sql, "AS standing FROM $self->{name}",
	  $self->{condition} ? "WHERE $self->{condition}" : (),
	  @order ? 'ORDER BY ' . join(', ', one_of(2, 'standing'), @order) : ();
}

# The statement that defines the metric.
sub definition
{
	my ($self) = @_;
	my $name = $self->{name};
	my $exact = $self->{exact} ? 'true' : 'false';

	if (!$self->{tracked})
	{
		my $options = qq{"top_size": $self->{top_size}} . ($self->{must_be_exact} ? '' : qq{, "exact": $exact});

		return "SELECT approx_rank_define('$name', \$\$" . $self->query . "\$\$, '{$options}')";
	}
	return sprintf 'SELECT approx_rank_track(%s)', join ', ', "'$name', '$name', 'player', 'result'",
	  "top_size => $self->{top_size}", "exact => $exact",
	  $self->{score}{direction} eq 'DESC' ? () : 'ascending => true',
	  $self->{condition} ? q{exclude_column => 'banned'} : (),
	  (map { "tie_break_column => '$_->{name}'" =~ tr/"//dr } @{ $self->{ties} }),
	  @{ $self->{boards} } ? "board_columns => '{" . join(',', $self->board_names) . "}'" : ();
}

# A statement that changes some rows: any, or the best of each board, whose list then runs short.
sub change
{
	my ($self) = @_;
	my $name = $self->{name};
	my $rows = chance(25)
	  ? "n IN (SELECT n FROM ${name}_truth WHERE place <= " . one_of(1, 10, 150) . ')'
	  : row_hash(one_of(3, 10, 100)) . ' = 0';
	my @columns = grep { $_ != $self->{id} || !$self->{unique} } $self->columns;
	my $set = sub {
		join ', ', map { "$_->{name} = " . $_->{value}->() } @_;
	};

	return $self->insertion(one_of(1, 20, 200)) if chance(20);
	return "DELETE FROM $name WHERE $rows" if chance(20);
	return "UPDATE $name SET " . $set->(@columns) . " WHERE $rows" if chance(15);

	# A unique id follows from the row's number, whose negative no other row has.
	return "UPDATE $name SET n = -n, " . $set->($self->{id}) =~ s/\bn\b/(-n)/gr . " WHERE $rows" if chance(15);
	return "UPDATE $name SET " . $set->(one_of(@columns)) . " WHERE $rows";
}

1;
