# Reads of places beside writers, and reads that idle, fail, are killed or run out
# of memory: no write fails, and all shared memory comes back.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main');
my $entries = 30_000;
my $s = session($node);

sql($s, qq{
CREATE TABLE scores (id integer PRIMARY KEY, score integer);
INSERT INTO scores @{[ scores_sql(1, $entries) ]};
CREATE INDEX ON scores (score DESC, id);
SELECT approx_rank_track('exact', 'scores', 'id', 'score', exact => true);
SELECT approx_rank_track('m', 'scores', 'id', 'score');
SELECT approx_rank_count('exact'), approx_rank_count('m')});

sub pages_match
{
	my ($name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(
		sql($node, q{
SELECT count(*) FROM approx_rank_page('exact', 100000) p
FULL JOIN (SELECT id::text, row_number() OVER (ORDER BY score DESC, scores.id) AS place FROM scores) t
  USING (id, place)
WHERE p.id IS NULL OR t.id IS NULL}), 0, $name);
}

# Each commit swaps two players' scores, so every place keeps its score and rank.
sql($s, q{
CREATE TABLE fixed AS
SELECT row_number() OVER w AS place, rank() OVER w, score FROM scores WINDOW w AS (ORDER BY score DESC);
CREATE UNIQUE INDEX ON fixed (place);
CREATE PROCEDURE swap_until_told() LANGUAGE plpgsql AS $$
DECLARE
    other integer := 7;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1) LOOP
        other := 2 + (other * 31 + 17) % 29989;
        UPDATE scores s SET score = o.score FROM scores o
        WHERE (s.id, o.id) IN ((1, other), (other, 1));
        COMMIT;
    END LOOP;
END $$;
CREATE FUNCTION bad_windows(metric text, moves integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    bad integer := 0;
    last_place bigint;
    result record;
BEGIN
    WHILE moves > 0 LOOP
        SELECT min(place) AS place,
               count(DISTINCT id) = 11 AND count(*) FILTER (WHERE id = '1') = 1
               AND bool_and((rank, score) = (SELECT rank, score FROM fixed WHERE place = w.place))
               AND min(place) FILTER (WHERE id = '1') = approx_rank_place(metric, 1) AS good
        INTO result FROM approx_rank_page_around(metric, 1) w;
        bad := bad + (result.good IS NOT TRUE)::integer;
        moves := moves - (result.place IS DISTINCT FROM last_place)::integer;
        last_place := result.place;
    END LOOP;
    RETURN bad;
END $$;
SELECT pg_advisory_lock(1)});
my $writer = session($node);
$writer->begin_query('CALL swap_until_told()');
is(sql($s, "SELECT bad_windows('$_', 150)"), 0, "$_: every window is of one state while its player moves")
  for qw(m exact);
sql($s, 'SELECT pg_advisory_unlock(1)');
$writer->end_query;
$writer->quit;
sql($s, "SELECT approx_rank_untrack('m')");
$s->quit;

my $used = 'SELECT memory_used FROM approx_rank_info';
my $pinning = "SELECT approx_rank_place('exact', 5)";

# Changes every leaf of the tree, and reads so that the changes are applied.
sub churn
{
	return sql($node, q{
UPDATE scores SET score = score + 1 WHERE id % 20 = 0; SELECT approx_rank_count('exact');
UPDATE scores SET score = score - 1 WHERE id % 20 = 0; SELECT approx_rank_count('exact')});
}

# The old tree is at least 8 bytes an entry, so half of that tells it from the noise.
churn() for 1 .. 2;
sql($node, "SELECT approx_rank_rebuild('exact')");
churn();
my $limit = sql($node, $used) + 4 * $entries;

# $begin leaves a session in the middle of a read, and $end ends that.
sub memory_returns
{
	my ($name, $begin, $end) = @_;
	my $reader = session($node);

	$begin->($reader);
	churn();
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	cmp_ok(sql($node, $used), '>', $limit, "$name: the read keeps the old tree");
	$end->($reader);
	ok(wait_until($node, "SELECT ($used) <= $limit"), "$name: its memory comes back");
	$reader->quit;
	return;
}

sub open_cursor
{
	my ($reader) = @_;
	return $reader->query("BEGIN; DECLARE c CURSOR FOR $pinning FROM generate_series(1, 2); FETCH c");
}

sub block_in_read
{
	my ($reader) = @_;
	return $reader->block_on('PgSleep', "$pinning, pg_sleep(600)");
}

memory_returns('a cursor', \&open_cursor, sub { $_[0]->query('CLOSE c; COMMIT') });
memory_returns('an error', \&open_cursor, sub { fails_with($_[0], 'SELECT 1 / 0; ROLLBACK', '22012', 'an error') });
for my $signal (qw(cancel terminate))
{
	memory_returns($signal, \&block_in_read,
		sub { sql($node, "SELECT pg_${signal}_backend(${\ $_[0]->pid })") });
}
pages_match('the board is right after all of them');

# With no room to copy what the cursor holds, writes go on, and the cursor keeps its state.
my $reader = session($node);
my $place = open_cursor($reader);
set_setting($node, 'approx_rank.max_memory', (int($limit / 1024) | 1) . 'kB');
sql($node, 'UPDATE scores SET score = 200000 + id WHERE id % 20 = 0');
sql($node, 'UPDATE scores SET score = score + 1 WHERE id % 20 = 1');
pages_match('a read beside it is right');
is($reader->query('FETCH c'), $place, 'the cursor keeps its state when memory is short');
$reader->query('COMMIT');
pages_match('and the board is right afterwards');

# A board that cannot fit at all fails its readers, and no writer.
set_setting($node, 'approx_rank.max_memory', '256kB');
sql($node, "INSERT INTO scores @{[ scores_sql($entries + 1, 2 * $entries) ]}");
fails_with($reader, $pinning, [ '53200', 'approx_rank.max_memory' ], 'a board that cannot fit names the setting');
sql($node, "DELETE FROM scores WHERE id > $entries");
set_setting($node, 'approx_rank.max_memory', '64MB');
wait_ready($node, 'exact');
pages_match('raising the limit is enough');
ok(wait_until($node, "SELECT ($used) <= $limit"), 'and the shortage has leaked nothing');
$reader->quit;

stop_clean($node);
done_testing();
