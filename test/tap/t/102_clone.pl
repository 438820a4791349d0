# A server with an image and no table: what it answers, keeps and shows to whom.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $origin = start_node('origin');
my $clone = start_node('clone');
my $first = '(' . scores_sql(1, 5000) . ') AS s';
my $both = '(' . scores_sql(1, 5500) . ') AS s';

tracked_scores($origin, scores_sql(1, 5000));
my $image = export_image($origin, 'm');
my $import = import_sql('m', 'origin', $image);

my $s = session($clone);
sql($s, "BEGIN; $import");
ranks_match($s, 'm', 'the importing transaction reads the clone', from => $first);
fails_with($clone, "SELECT approx_rank('m', 1)", '42704', 'others do not, before its commit');
sql($s, 'ROLLBACK');
fails_with($s, "SELECT approx_rank('m', 1)", '42704', 'a rollback takes the clone away');

sql($clone, $import);
ranks_match($s, 'm', 'a clone answers at once', from => $first);
is(wrong_places($s, $first), '', 'also score_at and histogram');
is( sql($s, "SELECT count(*) FROM approx_rank_around('m', (SELECT id FROM approx_rank_top('m', 1, 9)), 2)"),
	5, 'and around, inside the top');
is(sql($s, 'SELECT metric, source, attached, entries, as_of < now() FROM approx_rank_sources'),
	'm|origin|t|5000|t', 'the view shows its source');
fails_with($s, "SELECT approx_rank_$_", '42809', "$_ has no table to work on")
  for "rebuild('m')", "verify('m')", "finalize('m', 'results')";

sql($origin, 'INSERT INTO scores ' . scores_sql(5001, 5500));
my $newer = import_sql('m', 'origin', export_image($origin, 'm'));
sql($s, "BEGIN; SAVEPOINT a; $newer; SELECT approx_rank('m', 1); ROLLBACK TO a");
ranks_match($s, 'm', 'an image that was rolled back is forgotten', from => $first);
sql($s, 'COMMIT');

# An image that arrives in the middle of a statement waits for the next one.
my $importer = session($clone);
sql($importer, 'SELECT pg_advisory_lock(1)');
$s->block_on('advisory',
	"SELECT approx_rank_count('m'), pg_advisory_xact_lock(1), approx_rank_count('m'), approx_rank('m', -1)");
sql($importer, "$newer; $newer; SELECT pg_advisory_unlock(1)");
is($s->end_query, '5000||5000|5001', 'one statement reads one image');
$importer->quit;
ranks_match($s, 'm', 'a newer image replaces the older, however often it comes', from => $both);
$s->quit;

$clone->stop('immediate');
$clone->start;
ranks_match($clone, 'm', 'a clone outlives a crash', from => $both);

# Beside the clone, a metric with a table, an attached image and a detached one.
sql($clone, qq{
	CREATE TABLE own AS ${\ scores_sql(5001, 5500)};
	SELECT approx_rank_track('mixed', 'own', 'id', 'score');
	${\ import_sql('mixed', 'counted', $image)};
	${\ import_sql('mixed', 'ignored', $image)};
	SELECT approx_rank_detach('mixed', 'ignored')});
set_setting($clone, 'approx_rank.publish', 'on');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$clone->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
sql($origin, 'CREATE DATABASE restored');
$origin->command_ok([ 'pg_restore', '-e', '-j2', '-d', 'restored', $dump ], 'restore');
ranks_match([ $origin, 'restored' ], 'm', 'a dump carries a clone', from => $both);
ranks_match([ $origin, 'restored' ], 'mixed', 'and which sources count', from => $both);

# Privileges
sql($origin, q{
	CREATE ROLE reader; GRANT SELECT ON scores TO reader;
	SELECT approx_rank_track('open', 'scores', 'id', 'score', public_read => true)});
fails_with($origin, "SET ROLE reader; SELECT approx_rank_export('$_')", '42501',
	"exporting $_ needs ownership")
  for qw(m open);

sql($clone, 'CREATE ROLE guest; ' . import_sql('open', 'origin', export_image($origin, 'open')));
my $guest = session($clone);
sql($guest, 'SET ROLE guest');
fails_with($guest, $_, '42501', 'a guest may not ' . substr $_, 0, 45)
  for $import, "SELECT approx_rank_attach('mixed', 'ignored')",
  "SELECT approx_rank_detach('m', 'origin')", "SELECT approx_rank_untrack('open')",
  'TABLE approx_rank_images', 'DELETE FROM approx_rank_images',
  "SELECT approx_rank('m', 1)", "SELECT approx_rank_top('m')", "SELECT approx_rank_count('mixed')";
ranks_match($guest, 'open', 'anyone reads the clone of a public metric', from => $both);
fails_with($guest, "SELECT approx_rank('opem', 1)", [ '42704', 'Perhaps you meant "open"' ],
	'a hint knows of clones');
is(sql($guest, 'SELECT metric FROM approx_rank_sources'), 'open', 'and sees only its sources');

sql($clone, 'CREATE TABLE mine (LIKE own); ALTER TABLE mine OWNER TO guest');
fails_with($guest, "SELECT approx_rank_track('m', 'mine', 'id', 'score')", '42710',
	"a guest cannot get at a clone by tracking under its name");

sql($clone, 'GRANT SELECT ON own TO guest');
ranks_match($guest, 'mixed', "reading the table is enough for all of its metric's sources", from => $both);
sql($clone, 'GRANT SELECT ON approx_rank_images TO guest');
ranks_match($guest, 'm', 'reading the images is enough for a clone', from => $both);
sql($clone, 'REVOKE SELECT ON approx_rank_images FROM guest');
fails_with($guest, "SELECT approx_rank('m', 1)", '42501', 'until that is revoked');

sql($clone, 'GRANT EXECUTE ON FUNCTION approx_rank_import TO guest');
sql($guest, import_sql('theirs', 'origin', $image));
ranks_match($clone, 'theirs', 'the right to import can be granted', from => $first);
$guest->quit;

is(sql($clone, "SELECT approx_rank_untrack('m')"), 't', 'untrack removes a clone');
fails_with($clone, "SELECT approx_rank('m', 1)", '42704', 'which is then unknown');
is(sql($clone, "SELECT count(*) FROM approx_rank_images WHERE metric = 'm'"), 0, 'and leaves no image');

stop_clean($_) for $origin, $clone;
done_testing();
