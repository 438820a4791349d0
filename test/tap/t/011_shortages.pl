#!/usr/bin/env perl
# Without memory, a worker slot or the library, writes succeed, reads are right
# or name the remedy, and everything recovers once the cause is gone.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main');
track_scores($node);
my $reader = session($node);

sql($node, q{
CREATE TABLE levels (board integer, id integer, score integer);
SELECT approx_rank_track('levels', 'levels', 'id', 'score', board_column => 'board')}
);
my @levels = (from => 'levels', boards => 1);
my $no_memory = [ '53200', 'approx_rank.max_memory' ];

sub add_boards
{
	my ($from, $to) = @_;
	return sql(
		$node, qq{
INSERT INTO levels SELECT board, id, score
FROM generate_series($from, $to) AS board, (@{[ scores_sql(1, 300) ]}) AS s}
	);
}

set_setting($node, 'approx_rank.max_memory', '256kB');
add_boards(1, 2);
ranks_match($reader, 'levels', 'boards that fit', @levels);

add_boards($_ * 10, $_ * 10 + 9) for 1 .. 8;
is(sql($node, 'SELECT count(*) FROM levels'), 24_600, 'writes pass the limit');
ranks_match($reader, 'levels', 'boards that do not fit together', @levels);
cmp_ok(sql($node, 'SELECT evictions FROM approx_rank_info'), '>', 0, 'took turns');

sql($node, qq{
CREATE TABLE long AS SELECT * FROM (@{[ scores_sql(1, 100_000) ]}) AS s;
SELECT approx_rank_track('long', 'long', 'id', 'score', exact => true)});
fails_with($reader, "SELECT approx_rank_count('long')",
	$no_memory, 'a board that cannot fit names the setting');
like(
	sql($node, "SELECT state, last_error FROM approx_rank_metrics WHERE metric = 'long'"),
	qr/^failed\|.*needs \d+ kB.*memory/,
	'and so does the view');
is(sql($node, 'SELECT memory_used <= memory_allowed FROM approx_rank_info'),
	't', 'the limit holds');
sql($node, 'UPDATE scores SET score = score + 9 WHERE id < 99');
ranks_match($reader, 'm', 'another metric is unharmed');
is(sql($node, "SELECT approx_rank_finalize('levels', 'results')"),
	24_600, 'finalize needs no shared memory');

set_setting($node, 'approx_rank.max_memory', '64MB');
wait_ready($node, 'long');
is(sql($node, "SELECT approx_rank_count('long')"), 100_000, 'raising the limit is enough');

set_setting($node, 'approx_rank.max_memory', '256kB');
sql($node, 'UPDATE long SET score = score + 1 WHERE id < 9');
fails_with(
	$reader, "SELECT approx_rank_rebuild('long')",
	$no_memory, 'a limit lowered below what is in use');
sql($node, 'DELETE FROM long WHERE id > 300');
ranks_match($reader, 'long', 'deleting rows is enough', from => 'long');

sql($node,
	"BEGIN; UPDATE scores SET score = score + $_; UPDATE scores SET id = -id; COMMIT")
  for 1 .. 2;
ranks_match($reader, 'm', 'batches that do not fit');
$reader->quit;
set_setting($node, 'approx_rank.max_memory', '64MB');

sub restart_with
{
	my ($setting) = @_;

	$node->append_conf('postgresql.conf', $setting);
	restart_without_boards($node);
	return sql($node, 'DELETE FROM scores WHERE score = (SELECT max(score) FROM scores)');
}

sub worker_state
{
	return sql($node, 'SELECT worker_state FROM approx_rank_info');
}

# A directory that cannot be written stands for a full /dev/shm.  NOTIFY and the
# temporary table make the commit go on to take locks after staging has failed.
restart_with('dynamic_shared_memory_type = mmap');
wait_ready($node, $_) for qw(m levels);
my $segments = $node->data_dir . '/pg_dynshmem';
my $writer = session($node);
$writer->query(
	q{
CREATE TABLE wide (id text, score integer);
SELECT approx_rank_track('wide', 'wide', 'id', 'score', top_size => 9000);
SELECT approx_rank_count('wide');
CREATE TEMPORARY TABLE scratch (n integer) ON COMMIT DELETE ROWS});
chmod 0500, $segments or BAIL_OUT("could not protect $segments: $!");
$writer->query(
	q{
BEGIN; NOTIFY changed; INSERT INTO scratch VALUES (1);
INSERT INTO wide SELECT repeat('x', 400) || i, i FROM generate_series(1, 9000) AS i;
COMMIT});
is(sql($node, 'NOTIFY changed; SELECT count(*) FROM wide'),
	9000, 'a write succeeds when the system refuses memory');
fails_with(
	$node,
	"SELECT approx_rank_count('wide')",
	[ '53200', '/dev/shm' ],
	'reads name the remedy');
chmod 0700, $segments or BAIL_OUT("could not open $segments: $!");
wait_ready($node, 'wide');
ranks_match($writer, 'wide', 'making room is enough', from => 'wide');
$writer->quit;

# Up to PostgreSQL 16, the commit warns as it releases the half-made segment.
is(join("\n", grep { !/dynamic shared memory leak/ } faults($node)),
	'', 'no faults so far');
$node->rotate_logfile;

# With one slot the launcher runs, but can start no builder.
for my $slots (0, 1)
{
	track_scores($node);
	restart_with("max_worker_processes = $slots\nmax_logical_replication_workers = 0");
	wait_until(
		$node,
		'SELECT worker_state FROM approx_rank_info',
		$slots ? 'no free slot' : 'stopped');
	ranks_match($node, 'm', "$slots worker slots: a reader builds");
	sql($node, "DELETE FROM scores WHERE approx_rank('m', score) <= 500");
	ranks_match($node, 'm', "$slots worker slots: a reader refills");
}
restart_with('max_worker_processes = 8');
wait_ready($node, 'm');
is(worker_state(), 'running', 'with slots, the worker builds again');

restart_with("shared_preload_libraries = ''");
is(worker_state(), 'not preloaded', 'the view says what is missing');
fails_with(
	$node,
	"SELECT approx_rank('m', 5)",
	[ '55000', 'shared_preload_libraries' ],
	'reads name the remedy');
sql($node, qq{
TRUNCATE scores; INSERT INTO scores @{[ scores_sql(1, 2500) ]};
BEGIN; UPDATE scores SET score = 999999 WHERE id < 5; PREPARE TRANSACTION 'p'}
);
is(sql($node, "SELECT approx_rank_finalize('m', 'unloaded')"),
	2500, 'writes and finalize work without the library');

restart_with("shared_preload_libraries = 'approx_rank'");
ranks_match($node, 'm', 'preloading again is enough');
sql($node, "COMMIT PREPARED 'p'");
ranks_match($node, 'm', 'also for a transaction prepared without it');

stop_clean($node);
done_testing();
