# Whatever becomes of the log on its way to a standby, the worst result is a rebuild.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Follow  qw(:all);
use ApproxRank::Hold    qw(track_holdable_scores hold_builds);
use ApproxRank::Image   qw(sealed);
use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = start_primary(
	'primary',
	allows_streaming => 'logical',
	extra => [qw(--no-locale --encoding=UTF8 --wal-segsize=1)],
	conf => "approx_rank.log_changes = on\nfull_page_writes = off\nmax_standby_streaming_delay = 0");
my $best = 200_000;

sub lead { return 'UPDATE scores SET score = ' . ++$best . " WHERE id = '$_[0]'" }

sub standby_from_backup
{
	my ($name, $conf, %option) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init_from_backup($primary, 'base', %option);
	$node->append_conf('postgresql.conf', $conf);
	$node->set_standby_mode;
	$node->start;
	return $node;
}

# A standby that gets only the files that ship() gives it
my $archive = PostgreSQL::Test::Utils::tempdir();
$primary->backup('base');
my $fed = standby_from_backup('fed', "restore_command = 'cp $archive/%f %p 2>/dev/null'");

# Ships the finished segments.  $damage may change the data of our last record that matches $pattern.
sub ship
{
	my ($pattern, $damage) = @_;
	my ($newest, $end) = split /\|/, sql($primary, 'SELECT pg_walfile_name(l), l FROM pg_switch_wal() l');

	for my $name (sort grep { /\A[0-9A-F]{24}\z/ && $_ le $newest } slurp_dir($primary->data_dir . '/pg_wal'))
	{
		next if -e "$archive/$name";
		my $wal = slurp_file($primary->data_dir . "/pg_wal/$name");

		if ($damage && $name eq $newest)
		{
			$wal =~ /.*(?=\xA7rnk\x01$pattern)/s or die 'no such record';
			my $start = $+[0] - 26;    # the record's header, and that of its data
			my $data = substr $wal, $start + 24, unpack('L', substr $wal, $start, 4) - 24;

			$damage->() for substr $data, 2;
			substr $wal, $start + 20, 4 + length $data,
			  pack('L', unpack 'V', substr sealed($data . substr $wal, $start, 20), -4) . $data;
		}
		append_to_file("$archive/new", $wal);
		rename "$archive/new", "$archive/$name" or die "rename: $!";
	}
	return wait_until($fed, "SELECT pg_last_wal_replay_lsn() >= '$end'");
}

# Ships a commit, and gives how many builds it took the standby to agree with it.
sub ship_leader
{
	my ($name, @damage) = @_;
	my $before = builds($fed, 'm');

	sql($primary, lead($best % 1000 + 1));
	ship(@damage);
	ranks_match($fed, 'm', $name);
	return builds($fed, 'm') - $before;
}

new_marker($primary);
ship();
wait_following($fed);
is(ship_leader('a standby that is fed from an archive follows'), 0, 'without a build');
is(ship_leader('a record that is written anew as it was', "\x01", sub { }), 0, 'is not damaged');

my %damages = (
	'of a later version' => sub { substr $_, 4, 1, "\x02" },
	'of an unknown kind' => sub { substr $_, 5, 1, "\x63" },
	'with a number that does not end' => sub { substr $_, -1, 1, "\xFF" },
	'with a number that is too long' => sub { substr $_, 6, 11, "\xFF" x 11 },
	'without a database' => sub { substr $_, 6, 1, "\x00" },
	'with an unknown kind of change' => sub { s/\A(.{6}(?:[\x80-\xFF]*[\x00-\x7F]){2})./$1\x47/s },
	'with an id that is longer than it' => sub { s/\A(.{6}(?:[\x80-\xFF]*[\x00-\x7F]){2}).{4}/$1\xC1\x02\x02\x7F/s });
for my $damage (sort keys %damages)
{
	is(ship_leader("a batch $damage", "\x01", $damages{$damage}), 1, 'costs a build');
}

# The marker is the segment's last, so no other mends the damage.
sql($primary, lead(1));
new_marker($primary);
ship("\x04", $damages{'of a later version'});
like(sql($fed, following()), qr/later version/, 'a marker of a later version is not followed');
new_marker($primary);
ship();
wait_following($fed);
is(ship_leader('the next marker is'), 0, 'and so are the commits after it');

# A crash loses a transaction's last segment.  One of its batches is whole, the next is torn, and it never ends.
sql($primary, q{
	CREATE TABLE wide (id text, score integer);
	SELECT approx_rank_track('wide', 'wide', 'id', 'score', exact => true)});
ship();
my $last = sql($primary, 'BEGIN; ' . lead(1) . q{;
	INSERT INTO wide SELECT repeat('x', 1500) || i, i FROM generate_series(1, 1000) i;
	COMMIT; SELECT pg_walfile_name(pg_current_wal_flush_lsn())});
$primary->stop('immediate');
unlink $primary->data_dir . "/pg_wal/$last" or die "unlink: $!";
$primary->start;
new_marker($primary);
is(ship_leader('a commit after a torn batch'), 0, 'needs no build');
like(slurp_file($fed->logfile), qr/skipped missing contrecord/, 'the standby has passed the torn record');
is(sql($fed, "SELECT approx_rank_count('wide')"), 0, 'which does not count');
stop_clean($fed);

# A standby removes WAL that nobody has read for us.
my $standby = standby_from_backup('standby', "wal_keep_size = 0\nmin_wal_size = 2MB", has_streaming => 1);
replayed($primary, $standby);
wait_following($standby);
without_launcher(
	$standby,
	sub {
		sql($primary, 'SELECT pg_switch_wal(); ' . lead($_)) for 1 .. 4;
		sql($primary, 'SELECT pg_switch_wal()');
		new_marker($primary);
		sql($primary, lead(5));
		replayed($primary, $standby);
		sql($standby, 'CHECKPOINT');
		ranks_match($standby, 'm', 'after WAL is lost, a standby has every commit');
	});
like(slurp_file($standby->logfile), qr/approx_rank could not read WAL/, 'it has noticed');
standby_keeps($primary, $standby, lead(6), 'and follows on');

# A recovery conflict cancels a build.
track_holdable_scores($primary);
replayed($primary, $standby);
wait_following($standby);
my $holder = hold_builds($primary);
my $reader = session($standby);
sql($primary, lead(7));
replayed($primary, $standby);
$reader->block_on('Lock', "SELECT approx_rank_rebuild('m')");
sql($primary, 'BEGIN; LOCK scores; ' . lead(8) . '; COMMIT');
like(($reader->answer)[1], qr/conflict with recovery/, 'a recovery conflict cancels a build');
$_->quit for $holder, $reader;
standby_keeps($primary, $standby, lead(9), 'and the boards go on');

# A batch is larger than the standby's memory.
set_setting($standby, 'approx_rank.max_memory', '512kB');
standby_rebuilds(
	$primary, $standby,
	"INSERT INTO scores SELECT repeat('y', 1000) || i, -i FROM generate_series(1, 600) i",
	'a batch without room');
stop_clean($standby);

my $plain = standby_from_backup('plain', "shared_preload_libraries = ''", has_streaming => 1);
replayed($primary, $plain);
is(sql($plain, 'SELECT max(score) FROM scores'), $best, 'a server without the library replays all of this');
$plain->stop;

sql($primary, "SELECT pg_create_logical_replication_slot('slot', 'test_decoding')");
set_setting($primary, 'approx_rank.publish', 'off');
wait_until($primary, "SELECT count(*) FROM pg_stat_activity WHERE backend_type LIKE '%publisher'", 0);
my $changes = "SELECT split_part(data, ' ', 1) FROM pg_logical_slot_get_changes('slot', NULL, NULL, 'skip-empty-xacts', '1')";
sql($primary, "$changes; " . lead(10));
new_marker($primary);
is(sql($primary, $changes), "BEGIN\ntable\nCOMMIT", 'logical decoding shows only the row');

stop_clean($primary);
done_testing();
