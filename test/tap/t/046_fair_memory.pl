#!/usr/bin/env perl
# A metric that wants too much memory pays for that itself, and memory that is no
# longer needed is freed by whoever needs it.  Only the last part has a worker.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Hold qw(:all);
use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main',
	conf => q{
approx_rank.max_memory = 4MB
dynamic_shared_memory_type = mmap
max_worker_processes = 0
autovacuum = off});
my $s = session($node);
my $next_id = 10_000;

sub info { my ($what) = @_; return sql($s, "SELECT $what FROM approx_rank_info"); }

sub count
{
	my (@arguments) = @_;
	return sql($s, "SELECT approx_rank_count('" . join("', '", @arguments) . "')");
}

# Has a metric's commits applied, without building anything.
sub settled_bytes
{
	my ($metric) = @_;
	return sql($s, "SELECT bytes FROM approx_rank_metrics WHERE metric = '$metric'");
}

# Rows that take about 10 bytes each on an exact board.
sub wide_rows
{
	my ($from, $to) = @_;
	return "SELECT hashint4(i) AS id, hashint4(-i) * 100000::bigint AS score FROM generate_series($from, $to) AS i";
}

# Frees all shared memory, and builds the bystander: a small exact metric.
sub start_afresh
{
	$s->quit;
	restart_without_boards($node);
	$s = session($node);
	sql($s, 'DROP TABLE IF EXISTS big; DELETE FROM bystander WHERE id > 2000');
	count('bystander');
	return;
}

# The bystander takes a commit that needs memory, and has never had to be built again.
sub bystander_is_unharmed
{
	my ($name) = @_;

	sql($s, 'INSERT INTO bystander ' . scores_sql($next_id + 1, $next_id + 300));
	$next_id += 300;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(
		count('bystander') . ', builds: ' . builds($s, 'bystander'),
		sql($s, 'SELECT count(*) FROM bystander') . ', builds: 1', $name);
}

sub track_big
{
	my ($rows, $options) = @_;

	sql($s, "CREATE TABLE big AS $rows; SELECT approx_rank_track('big', 'big', 'id', 'score', $options)");
	return;
}

sql($s, qq{
CREATE TABLE bystander AS @{[ scores_sql(1, 2000) ]};
SELECT approx_rank_track('bystander', 'bystander', 'id', 'score', exact => true)});

# Only the first 2 MB need no file in pg_dynshmem, so an attempt to fit the board would show.
start_afresh();
track_big('SELECT repeat(md5(i::text), 10) AS id, i AS score FROM generate_series(1, 14000) AS i', 'exact => true');
my $segments = $node->data_dir . '/pg_dynshmem';
chmod 0500, $segments or BAIL_OUT("could not protect $segments: $!");
fails_with($s, "SELECT approx_rank_count('big')",
	[ '53200', 'needs \d+ kB' ], 'a board that cannot fit fails before it allocates');
chmod 0700, $segments or BAIL_OUT("could not open $segments: $!");
bystander_is_unharmed('and evicts nothing');

# The histories of ten busy metrics take most of the memory.
start_afresh();
sql($s, q{
CREATE TABLE busy AS SELECT i % 2 AS board, i AS id, i AS score FROM generate_series(1, 200) AS i;
SELECT approx_rank_track('h' || n, 'busy', 'id', 'score', board_column => 'board') FROM generate_series(1, 10) AS n});
sql($s, "SELECT approx_rank_count('h' || n, 1) FROM generate_series(1, 10) AS n; UPDATE busy SET score = score + 1;" x 30);
cmp_ok(info('memory_used - (SELECT sum(bytes) FROM approx_rank_metrics)'), '>', 2.5 * 1024 * 1024, 'histories fill the memory');
track_big('SELECT repeat(md5(i::text), 10) AS id, i AS score FROM generate_series(1, 6000) AS i', 'exact => true');
count('big');
cmp_ok(settled_bytes('big'), '>', 2 * 1024 * 1024, 'they make way for a large board');
is(info('evictions'), 0, 'before any board does');
sql($s, 'DROP TABLE busy');

set_setting($node, 'approx_rank.max_memory', '1MB');
start_afresh();
track_big(wide_rows(1, 65_000), 'exact => true');
count('big');
cmp_ok(settled_bytes('big'), '>', 512 * 1024, 'a board takes more than half of the memory');
sql($s, "SELECT approx_rank_rebuild('big')");
is(info('evictions'), 0, 'its rebuild evicts nothing for the second copy');
is(sql($s, "SELECT ok FROM approx_rank_verify('big')"), 't', 'and is right');

my $inserted = 200_000;
until (settled_bytes('big') < 1024)
{
	sql($s, 'INSERT INTO big ' . wide_rows($inserted + 1, $inserted + 400));
	$inserted += 400;
	last if info('memory_allowed - memory_used') < 16 * 1024;
}
cmp_ok(settled_bytes('big'), '<', 1024, 'a board that commits make too large goes before memory is full');
bystander_is_unharmed('and costs no other');

# The bystander has been read less recently, so it would be the first to go.
start_afresh();
track_big(wide_rows(1, 65_000), 'exact => true');
count('big');
set_setting($node, 'approx_rank.max_memory', int(info('memory_used') / 1024 + 40) . 'kB');
sql($s, 'INSERT INTO big ' . wide_rows(65_001, 66_200));
is(info('evictions') . ' ' . settled_bytes('big'), '1 0', 'a large batch that finds no room evicts its own board');
bystander_is_unharmed('and no other');
set_setting($node, 'approx_rank.max_memory', '1MB');

start_afresh();
track_big('SELECT 0 AS board, 0 AS id, 0 AS score', "board_column => 'board'");
count('big', 0);
sql($s, 'INSERT INTO big SELECT max(board) + generate_series(1, 30), 1, 1 FROM big; SELECT FROM approx_rank_metrics;' x 100);
cmp_ok(settled_bytes('big'), '>', 900 * 1024, 'new boards flood the memory');
cmp_ok(info('memory_allowed - memory_used'), '>', 24 * 1024, 'but leave half of the reserve');
bystander_is_unharmed('so another metric can grow');
is(info('evictions'), 0, 'without any eviction');
is(count('big', 3000), 1, 'a board that was left out is not taken for empty');

start_afresh();
track_holdable_scores($s);
sql($s, 'ALTER TABLE scores DISABLE TRIGGER USER, ENABLE TRIGGER USER');
my $holder = hold_builds($node);
my $builder = session($node);
$builder->block_on('Lock', "SELECT approx_rank_count('m')");
my $least_left = 1024 * 1024;
for (1 .. 150)
{
	sql($s, 'UPDATE scores SET score = score + 1 WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM scores WHERE score > 1000 LIMIT 120)); SELECT FROM approx_rank_metrics');
	my $left = info('memory_allowed - memory_used');
	$least_left = $left if $left < $least_left;
}
cmp_ok($least_left, '<', 64 * 1024, "a build's history grows into the reserve");
cmp_ok($least_left, '>', 24 * 1024, 'and leaves half of that');
$holder->quit;
is($builder->end_query, 3001, 'the build ends all the same');
$builder->quit;
sql($s, 'DROP TABLE scores');

# Freeing.  Until it is done, the memory still counts as used.
set_setting($node, 'approx_rank.max_memory', '10MB');
my %SHAPES = (
	'many boards' => [ 'SELECT i AS board, 1 AS id, 1 AS score FROM generate_series(1, 12000) AS i',
		"board_column => 'board'", 1 ],
	'a large tree' => [
		q{SELECT repeat('x', 50) || i AS id, i AS score FROM generate_series(1, 45000) AS i},
		'exact => true' ]);
for my $name (sort keys %SHAPES)
{
	my ($rows, $options, @board) = @{ $SHAPES{$name} };

	start_afresh();
	track_big($rows, $options);
	my $entries = count('big', @board);
	my $used = info('memory_used');
	cmp_ok($used, '>', 5 * 1024 * 1024, "$name: half of the memory is used");
	sql($s, 'TRUNCATE big');
	is(count('big', @board), 0, "$name: the first read after TRUNCATE");
	cmp_ok(info('memory_used'), '>', 0.9 * $used, "$name: has not waited for the freeing");
	sql($s, "INSERT INTO big $rows; SELECT approx_rank_rebuild('big')");
	is(count('big', @board) . ', evictions: ' . info('evictions'),
		"$entries, evictions: 0", "$name: whoever needs the memory frees it");
	bystander_is_unharmed("$name: at no cost to another metric");
}

# The directory finds every board while it grows, shrinks and grows again.
start_afresh();
track_big('SELECT 0 AS board, 0 AS id, 0 AS score', "board_column => 'board'");
count('big', 0);
for my $change (
	'INSERT INTO big SELECT i, i, i FROM generate_series(1, 5000) AS i',
	'DELETE FROM big WHERE board % 50 <> 0',
	'INSERT INTO big SELECT i, -i, i FROM generate_series(1, 700) AS i')
{
	sql($s, $change);
	is( sql($s, q{
SELECT count(*) FILTER (WHERE approx_rank_count('big', n) <> coalesce(rows, 0)),
  count(rows) - (SELECT count(*) FROM approx_rank_boards WHERE metric = 'big')
FROM generate_series(0, 5000) AS n
LEFT JOIN (SELECT board AS n, count(*) AS rows FROM big GROUP BY 1) AS truth USING (n)}),
		'0|0', "each board is found, and listed once: $change");
}
is(builds($s, 'big'), 1, 'with no further build');

sql($s, 'DROP TABLE big, bystander');
$s->quit;
$node->append_conf('postgresql.conf', 'max_worker_processes = 4');
$node->restart;
$s = session($node);
for my $name (sort keys %SHAPES)
{
	my ($rows, $options, @board) = @{ $SHAPES{$name} };

	track_big($rows, $options);
	count('big', @board);
	sql($s, 'DROP TABLE big');
	is(wait_until($s, 'SELECT memory_used FROM approx_rank_info', 0), 0, "$name: the worker frees every byte");
}

$s->quit;
stop_clean($node);
done_testing();
