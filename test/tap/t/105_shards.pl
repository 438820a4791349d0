# Three shards with unlike scores, in a full mesh of subscriptions.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my @names = qw(a b c);
my %rows = (
	a => scores_sql(1, 4000),
	b => 'SELECT id, id * 31 % 450 - 20 FROM generate_series(10001, 13000) id',
	c => 'SELECT id, 90000 + id * 7919 % 150 * 100 FROM generate_series(20001, 21500) id');
my %shard = map {
	$_ => start_node($_,
		allows_streaming => 'logical',
		conf => "approx_rank.source_name = '$_'\nwal_retrieve_retry_interval = 200ms")
} @names;

sub subscribe
{
	my ($node, $name, $to, $publications) = @_;
	my $address = $shard{$to}->connstr('postgres') =~ s/'/''/gr;

	return sql($node, "CREATE SUBSCRIPTION ${name}_from_$to CONNECTION '$address' PUBLICATION $publications");
}

for my $name (@names)
{
	tracked_scores($shard{$name}, $rows{$name});
	sql($shard{$name}, 'CREATE PUBLICATION ranks FOR TABLE approx_rank_images; CREATE EXTENSION postgres_fdw');
}
for my $name (@names)
{
	my @others = grep { $_ ne $name } @names;

	for my $other (@others)
	{
		subscribe($shard{$name}, $name, $other, 'ranks');
		sql($shard{$name}, qq{
			CREATE SERVER $other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'postgres',
			  host '${\ $shard{$other}->host}', port '${\ $shard{$other}->port}', fetch_size '5000');
			CREATE USER MAPPING FOR CURRENT_USER SERVER $other;
			CREATE FOREIGN TABLE on_$other (id integer, score integer) SERVER $other OPTIONS (table_name 'scores')});
	}
	sql($shard{$name}, 'CREATE VIEW everyone AS TABLE scores' . join '', map { " UNION ALL TABLE on_$_" } @others);
}

my $s = session($shard{a});
my $sources = 'SELECT source, attached, entries FROM approx_rank_sources ORDER BY source';
wait_until($s, $sources, "b|f|3000\nc|f|1500");
ranks_match($s, 'm', 'images that arrived do not count until attached');

for my $name (@names)
{
	sql($shard{$name}, "SELECT approx_rank_attach('m', '$_')") for grep { $_ ne $name } @names;
}
is(sql($s, $sources), "b|t|3000\nc|t|1500", 'the view shows what is attached');
for my $name (@names)
{
	comes_to_match($shard{$name}, 'm', "global ranks on $name", from => 'everyone');
	is(wrong_places($shard{$name}, 'everyone'), '', "global score_at and histogram on $name");
}
is( sql($s, q{
	SELECT count(*) FROM everyone, approx_rank_detail('m', score)
	WHERE worst - best > greatest(0.02 * rank, 50)}), 0, 'the bounds are narrow');
is(sql($s, "SELECT ok, entries FROM approx_rank_verify('m')"), 't|4000', 'verify checks the local part');

# Neighbours in the top come from every shard, and agree with the top list.
is( sql($s, q{
	SELECT ARRAY(SELECT t FROM (SELECT * FROM approx_rank_around('m', (SELECT id FROM approx_rank_top('m', 1, 400)), 40)) t)::text
	     = ARRAY(SELECT t FROM (SELECT * FROM approx_rank_top('m', 81, 360)) t)::text}),
	't', 'around is global inside the top');
is( sql($s, q{
	SELECT count(*), bool_and(rank = approx_rank('m', score)) FROM approx_rank_around('m',
	  (SELECT id FROM scores ORDER BY score DESC OFFSET 2000 LIMIT 1), 2)}),
	'5|t', 'and gives global ranks outside it');

sql($s, "SELECT approx_rank_attach('m', 'a'), approx_rank_attach('m', 'b'), approx_rank_attach('m', 'not yet there')");
ranks_match($s, 'm', 'attaching oneself, twice or early changes no rank', from => 'everyone');
sql($shard{a}, "SELECT approx_rank_detach('m', 'not yet there'), approx_rank_detach('m', 'b')");
ranks_match($s, 'm', 'a detached shard stops counting', from => '(TABLE scores UNION ALL TABLE on_c) s');
ranks_match($shard{c}, 'm', 'only where it was detached', from => 'everyone');
sql($s, "SELECT approx_rank_attach('m', 'b')");

sql($s, 'BEGIN; UPDATE scores SET score = 777777 WHERE id <= 3');
ranks_match($s, 'm', "a transaction's own changes count with the shards", from => 'everyone');
sql($s, 'COMMIT');
sql($shard{b}, 'UPDATE scores SET score = score * 250 WHERE id % 7 = 0');
sql($shard{c}, 'DELETE FROM scores WHERE score > 102000');
comes_to_match($shard{$_}, 'm', "changes on every shard reach $_", from => 'everyone') for @names;

# Echoes would keep the mesh busy for ever, or stop it on a duplicate key.
my $images = 'SELECT count(*), count(DISTINCT source) FROM approx_rank_images';
is(sql($shard{$_}, $images), '6|3', "$_ has each source's images once") for @names;

# What one shard does to its copies must not reach the others.
fails_with($s, 'TRUNCATE approx_rank_images', '55000', 'the published table cannot be truncated');
my $import = import_sql('m', 'b', export_image($shard{b}, 'm'));
fails_with($s, $import, '55000', 'an import would cut a subscribed source off');
sql($s, "SELECT approx_rank_detach('m', 'b'); $import");
sql($s, 'INSERT INTO scores VALUES (9999, 888888)');
comes_to_match($shard{c}, 'm', "importing over b's image on a leaves it on c", from => 'everyone');
sql($s, 'DELETE FROM scores WHERE id = 9999');

# A new subscription copies images that are here already, and has missed some.
sql($s, 'DROP SUBSCRIPTION a_from_b');
sql($shard{b}, 'DELETE FROM scores WHERE id % 11 = 0');
comes_to_match($shard{c}, 'm', 'the others do not need a', from => 'everyone');
subscribe($shard{a}, 'a', 'b', 'ranks');
comes_to_match($s, 'm', 'subscribing again catches up', from => 'everyone');

# A shard that is down
sql($s, 'CREATE TABLE last_of_c AS TABLE on_c');
$shard{c}->stop('immediate');
my $down_at = sql($s, 'SELECT clock_timestamp()');
sql($shard{b}, 'INSERT INTO scores VALUES (19999, 999999)');
comes_to_match($s, 'm', 'the last image of a shard that is down still counts',
	from => '(TABLE scores UNION ALL TABLE on_b UNION ALL TABLE last_of_c) s');

my $stale = "SELECT source FROM approx_rank_sources WHERE as_of < '$down_at'";
is(wait_until($s, $stale, 'c'), 'c', 'the view shows it as stale, and not the one that changed since');
is(sql($s, "SELECT as_of < '$down_at' FROM approx_rank_detail('m', 1)"), 't', 'as_of is that of the oldest source');
$shard{c}->start;
sql($shard{c}, 'UPDATE scores SET score = 5 WHERE id % 3 = 0');
comes_to_match($shard{$_}, 'm', "on its return, $_ catches up", from => 'everyone') for qw(a c);

is(sql($s, "SELECT approx_rank_finalize('m', 'results', from_table => 'everyone')"),
	sql($s, 'SELECT count(*) FROM everyone'), 'finalize reads every shard');
is( sql($s, q{
	SELECT count(*) FROM results FULL JOIN (
	  SELECT id, score, rank() OVER (ORDER BY score DESC), row_number() OVER (ORDER BY score DESC, id) AS place
	  FROM everyone) truth USING (id, score, rank, place)
	WHERE results.id IS NULL OR truth.id IS NULL}), 0, 'and is exact');

# A subscriber that gets a's rows as well as the images
my $both = start_node('both');
tracked_scores($both, scores_sql(1, 0));
sql($shard{a}, 'CREATE PUBLICATION score_rows FOR TABLE scores');
subscribe($both, 'both', 'a', 'ranks, score_rows');
wait_until($both, "SELECT entries FROM approx_rank_sources WHERE source = 'a'", 4000);
wait_until($both, 'SELECT count(*) FROM scores', 4000);
is(sql($both, "SELECT approx_rank_count('m')"), 4000, 'rows and their image count once');
ranks_match($both, 'm', 'in ranks too');
stop_clean($both);

# A shard whose definition is changed is never counted wrongly.
sql($shard{b}, q{
	BEGIN; SELECT approx_rank_untrack('m');
	SELECT approx_rank_track('m', 'scores', 'id', 'score', ascending => true); COMMIT});
wait_until($s, q{
	DO $$BEGIN PERFORM approx_rank_count('m'); RAISE 'still served';
	EXCEPTION WHEN invalid_binary_representation THEN END$$}, '');
fails_with($s, "SELECT approx_rank('m', 1)", [ '22P03', '"b"' ], 'a shard that ranks the other way is named');
sql($shard{b}, "SELECT approx_rank_untrack('m')");
comes_to_match($s, 'm', 'a shard that untracks stops counting', from => '(TABLE scores UNION ALL TABLE on_c) s');

sql($s, "SELECT approx_rank_untrack('m')");
ranks_match($s, 'm', 'without its table, a shard is a clone of the others', from => 'on_c');

$s->quit;
for my $name (@names)
{
	ok(!$shard{$name}->log_contains(qr/duplicate key|deadlock detected/), "replication met no conflict on $name");
	stop_clean($shard{$name});
}
done_testing();
