#!/usr/bin/env perl
# Random ordinary queries give the same rows with approx_rank.accelerate on and off,
# beside writers and in every setting.  APPROX_RANK_SEED draws others.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Queries qw(:all);
use ApproxRank::Test    qw(:all);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $IDS = 2400;
my $SEED = $ENV{APPROX_RANK_SEED} // 1;
my @NOT_BANNED = ('banned IS NOT TRUE', 'NOT coalesce(banned, false)', '(NOT banned OR banned IS NULL)');
my @TABLES = (
	{ name => 'flat', conditions => \@NOT_BANNED },
	{ name => 'parted', conditions => \@NOT_BANNED, ascending => 1 },
	{ name => 'defined', conditions => [ 'team <> 6', '6 <> team', 'NOT team = 6' ] });

srand $SEED;
my $node = start_node('main', conf => "autovacuum = off\nfsync = off\nlog_statement = none");
my $s = session($node);
my $ROW = 'i, i % 2, nullif(i % 7, 0), floor(3000 * random() ^ 3), (ARRAY[true, NULL, false])[least(1 + i % 11, 3)]';

sql($s, qq{
SELECT setseed(0.5);
CREATE TABLE teams AS SELECT i AS id, i % 3 AS league FROM generate_series(1, 5) i;
ALTER TABLE teams ADD PRIMARY KEY (id);
CREATE SEQUENCE calls;
CREATE TABLE flat (id int PRIMARY KEY, board int, team int, score int NOT NULL, banned boolean);
CREATE TABLE defined (LIKE flat INCLUDING ALL);
CREATE TABLE parted (id int PRIMARY KEY, board int, team int, score real, banned boolean) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO flat SELECT $ROW FROM generate_series(1, $IDS) i;
INSERT INTO defined TABLE flat;
INSERT INTO parted TABLE flat;
UPDATE parted SET score = NULL WHERE id % 97 = 0;
CREATE INDEX ON flat (board, score DESC);
CREATE INDEX ON parted (board, score);
CREATE INDEX ON defined (board, score, team) WHERE team <> 6;
VACUUM ANALYZE;
SELECT approx_rank_track('flat', 'flat', 'id', 'score', board_column => 'board', exclude_column => 'banned',
                         top_size => 10, low_max => 3),
       approx_rank_track('parted', 'parted', 'id', 'score', true, 'board', 'banned', top_size => 10),
       approx_rank_define('defined',
           'SELECT id, rank() OVER (PARTITION BY board ORDER BY score DESC, team) FROM defined WHERE team <> 6');
SELECT approx_rank_rebuild(metric) FROM approx_rank_metrics;
CREATE ROLE columns;
CREATE ROLE policed;
GRANT SELECT (id, board, team, score, banned) ON flat, parted, defined TO columns, policed;
GRANT ALL ON teams, calls TO PUBLIC;
ALTER ROLE columns BYPASSRLS});
sql($s, "ALTER TABLE $_->{name} ENABLE ROW LEVEL SECURITY; CREATE POLICY thirds ON $_->{name} USING (id % 3 > 0)")
  for @TABLES;

# These are STABLE, so both runs of a query have their caller's snapshot.
sql($s, <<'EOT');
CREATE FUNCTION rows_of(mode text, how text, query text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    c refcursor;
    r record;
    rows text[] := '{}';
BEGIN
    PERFORM set_config('approx_rank.accelerate', mode, true), setval('calls', 1);
    IF how = 'whole' THEN
        EXECUTE format('SELECT array_agg(q::text) FROM (%s) q', query) INTO rows;
    ELSIF how = 'cursor' THEN
        OPEN c FOR EXECUTE query;
        LOOP
            FETCH c INTO r;
            EXIT WHEN NOT FOUND;
            rows := rows || r::text;
        END LOOP;
        CLOSE c;
    ELSE
        FOR r IN EXECUTE query LOOP
            rows := rows || r::text;
        END LOOP;
    END IF;
    PERFORM set_config('approx_rank.accelerate', 'off', true);
    RETURN coalesce(rows::text, '');
END $$;
CREATE FUNCTION served() RETURNS numeric LANGUAGE sql SECURITY DEFINER
RETURN (SELECT sum(queries_served) FROM approx_rank_status);
CREATE FUNCTION fate(how text, query text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    expected text := rows_of('off', how, query);
    before numeric := served();
    found text := rows_of('on', how, query);
BEGIN
    RETURN CASE WHEN found <> expected THEN format('wrong: %s, not %s', left(found, 150), left(expected, 150))
                WHEN served() > before THEN 'served' ELSE 'not served' END;
END $$;
CREATE FUNCTION try_in_trigger() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('test.query', true) <> '' THEN
        PERFORM set_config('test.fate', fate('loop', current_setting('test.query')), true);
        PERFORM set_config('test.query', '', true);
    END IF;
    RETURN NULL;
END $$;
EOT
sql($s, "CREATE TRIGGER a_try AFTER UPDATE ON $_ FOR EACH ROW EXECUTE FUNCTION try_in_trigger()")
  for 'teams', map { $_->{name} } @TABLES;

# The writers leave every tenth id to this session's own writes.
my $script = PostgreSQL::Test::Utils::tempdir() . '/writer';
append_to_file($script, "\\set i 10 * random(0, $IDS / 10 - 1) + random(1, 9)\nBEGIN;\n");
append_to_file(
	$script, qq{DELETE FROM $_->{name} WHERE id = :i;
INSERT INTO $_->{name} SELECT $ROW FROM (SELECT :i) v(i) WHERE random() < 0.9 ON CONFLICT DO NOTHING;\n}) for @TABLES;
append_to_file($script, "COMMIT;\n");
my $writers = IPC::Run::start(
	[ $node->installed_command('pgbench'), qw(-n -c 2 -R 100 -T 3600), "--random-seed=$SEED", '-f', $script,
		$node->connstr('postgres') ],
	'>&', \my $writers_said);
END { $writers->kill_kill if $writers; }

sub literal { my ($text) = @_; return "\$q\$$text\$q\$"; }
sub fate_sql { my ($how, $query) = @_; return "SELECT fate('$how', " . literal($query) . ')'; }

sub with_values
{
	my ($query, @values) = @_;
	return $query =~ s/\$(\d)/$values[$1 - 1]/gr;
}

sub own_write
{
	my ($table) = @_;
	return "UPDATE $table SET score = 3000 - score WHERE id % 10 = 0 AND id % 7 = " . int rand 7;
}

# Each gives SQL that prints a query's fate, from the query with and without its values.
# "served" names the shapes that it must serve.
my $ALL = join ' ', shapes();
my %SETTINGS = (
	'READ COMMITTED' => { served => $ALL, sql => sub { fate_sql('loop', $_[0]) } },
	'REPEATABLE READ' => {
		served => $ALL,
		sql => sub {
			'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; DO $$BEGIN PERFORM pg_sleep(0.02); END$$; '
			  . fate_sql('loop', $_[0]);
		}
	},
	'SERIALIZABLE' =>
	  { served => '', sql => sub { 'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; ' . fate_sql('loop', $_[0]) } },
	'own writes' => {
		served => $ALL,
		sql => sub {
			own_write($_[1]) . '; SAVEPOINT s; ' . own_write($_[1]) . one_of('; ROLLBACK TO s; ', '; ')
			  . fate_sql('loop', $_[0]);
		}
	},
	'a trigger of the table' => {
		served => '',
		sql => sub { 'SET LOCAL test.query = ' . literal($_[0]) . '; ' . own_write($_[1]) . '; SHOW test.fate' }
	},
	'a trigger of another table' => {
		served => $ALL,
		sql => sub {
			own_write($_[1]) . '; SET LOCAL test.query = ' . literal($_[0])
			  . '; UPDATE teams SET id = id; SHOW test.fate';
		}
	},
	'a cursor' => { served => 'count player', sql => sub { fate_sql('cursor', $_[0]) } },
	'a view' => {
		served => $ALL,
		sql => sub {
			"CREATE TEMP VIEW v AS SELECT q::text FROM ($_[0]) q; " . fate_sql('loop', 'TABLE v');
		}
	},
	'a generic plan' => {
		served => $ALL,
		sql => sub {
			my (undef, undef, $query, @values) = @_;
			'SET LOCAL plan_cache_mode = force_generic_plan; '
			  . 'CREATE FUNCTION pg_temp.f(int, int, int, int) RETURNS SETOF text LANGUAGE plpgsql STABLE AS '
			  . literal("BEGIN RETURN QUERY SELECT q::text FROM ($query) q; END") . '; '
			  . fate_sql('loop', 'SELECT pg_temp.f(' . join(', ', @values) . ')');
		}
	},
	'a parallel plan' => {
		served => $ALL,
		sql => sub {
			join('', map { "SET LOCAL $_ = 0; " }
				  qw(parallel_setup_cost parallel_tuple_cost min_parallel_table_scan_size min_parallel_index_scan_size))
			  . fate_sql('whole', $_[0]);
		}
	},
	'column rights' => { served => $ALL, sql => sub { 'SET LOCAL ROLE columns; ' . fate_sql('loop', $_[0]) } },
	'row-level security' => { served => '', sql => sub { 'SET LOCAL ROLE policed; ' . fate_sql('loop', $_[0]) } });

# Tries so many queries of a kind in a setting.  Gives how many were served, and the wrong ones.
sub try_queries
{
	my ($count, $kind, $setting) = @_;
	my ($served, @wrong) = (0);

	for my $number (1 .. $count)
	{
		my $table = $TABLES[ $number % @TABLES ];
		my $query = draw_query($kind, $table);
		my @values = draw_values($IDS);
		my $text = with_values($query, @values);
		my $steps = $SETTINGS{$setting}{sql}->($text, $table->{name}, $query, @values);
		my $fate = eval { sql($s, "BEGIN; $steps; ROLLBACK") } // $@;

		$served++ if $fate eq 'served';
		push @wrong, "$text\n  $fate" if $fate !~ /^(?:not )?served$/;
	}
	return ($served, join "\n", @wrong);
}

for my $setting (sort keys %SETTINGS)
{
	for my $shape (shapes())
	{
		my $count = $setting eq 'READ COMMITTED' ? 60 : 9;
		my ($served, $wrong) = try_queries($count, $shape, $setting);

		is($wrong, '', "$shape, $setting: the same rows");

		# Some fall back, such as a page among the rows with no score.
		cmp_ok($served, '>=', $count * 2 / 3, "$shape, $setting: served") if $SETTINGS{$setting}{served} =~ $shape;
	}
}
for my $trap (traps())
{
	my ($served, $wrong) = try_queries(12, $trap, 'READ COMMITTED');

	is($wrong, '', "$trap: the same rows");
	is($served, 0, "$trap: not served");
}

ok($writers->pumpable && sql($s, 'SELECT count(*) FROM flat') < $IDS, 'the writers ran throughout')
  or diag $writers_said;
$writers->kill_kill;
undef $writers;
$s->quit;
stop_clean($node);
done_testing();
