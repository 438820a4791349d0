# A role with every grant on the extension's tables gets no code run as their owner.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Servers qw(:all);
use ApproxRank::Test    qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('triggers', conf => 'approx_rank.publish = on');

# The roles that the role's functions have run as
sub ran_as
{
	my %roles = map { $_ => 1 } slurp_file($node->logfile) =~ /LOG:  ran as (\w+)/g;
	return join ' ', sort keys %roles;
}

sub published
{
	my ($entries) = @_;
	return wait_until($node,
		"SELECT entries FROM approx_rank_images WHERE metric = 'm' AND part = ''", $entries);
}

sql($node, q{
CREATE ROLE app;
GRANT ALL ON SCHEMA public TO app;
GRANT ALL ON ALL TABLES IN SCHEMA public TO app;
SET ROLE app;
CREATE FUNCTION tell() RETURNS boolean LANGUAGE plpgsql
  AS $$ BEGIN RAISE LOG 'ran as %', current_user; RETURN true; END $$;
CREATE FUNCTION who() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN PERFORM public.tell(); RETURN NULL; END $$});
for my $table (qw(approx_rank_images approx_rank_attachments))
{
	my $events = "INSERT OR UPDATE OR DELETE ON $table";

	sql($node, qq{
SET ROLE app;
CREATE TRIGGER a BEFORE $events EXECUTE FUNCTION who();
CREATE TRIGGER b AFTER $events EXECUTE FUNCTION who();
CREATE TRIGGER c BEFORE $events FOR EACH ROW EXECUTE FUNCTION who();
CREATE CONSTRAINT TRIGGER d AFTER $events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION who();
CREATE TRIGGER e BEFORE $events FOR EACH ROW WHEN (tell()) EXECUTE FUNCTION approx_rank_receive();
DELETE FROM $table});
}
is(ran_as(), 'app', "the triggers fire for the role's own commands");

tracked_scores($node, scores_sql(1, 100));
published(100);
sql($node, 'DELETE FROM scores WHERE id > 90');
published(90);
is(ran_as(), 'app', 'publishing goes on, and fires none of them');

my $image = export_image($node, 'm');
sql($node, import_sql('copy', 'eu', $image));
sql($node, q{
SET ROLE app;
CREATE TABLE child (metric text COLLATE "C", source text COLLATE "C",
  FOREIGN KEY (metric, source) REFERENCES approx_rank_attachments ON DELETE CASCADE);
INSERT INTO child VALUES ('copy', 'eu');
CREATE CONSTRAINT TRIGGER f AFTER DELETE ON child INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION who()});
sql($node, import_sql('copy', 'eu', $image));
is(sql($node, "SELECT approx_rank_count('copy')"), 90, 'an import works');
sql($node, q{
SELECT approx_rank_detach('copy', 'eu');
SELECT approx_rank_attach('copy', 'eu');
SELECT approx_rank_untrack('copy')});
is(ran_as(), 'app', 'import, attach, detach and untrack fire no trigger, and no foreign key');
is(sql($node, "BEGIN; SELECT FROM approx_rank_attach('m', 'us'); SHOW session_replication_role; COMMIT"),
	'origin', "the caller's own triggers fire afterwards");

my $receive = q{
SELECT tgfoid::regproc, tgenabled FROM pg_trigger
WHERE tgrelid = 'approx_rank_images'::regclass AND tgname = 'receive'};
sql($node, q{
SET ROLE app;
CREATE OR REPLACE TRIGGER receive BEFORE INSERT OR UPDATE ON approx_rank_images
  FOR EACH ROW EXECUTE FUNCTION who()});
is(sql($node, $receive), 'who|O', 'TRIGGER lets a role replace our trigger');
sql($node, 'DELETE FROM scores WHERE id > 80');
published(80);
sql($node, "SELECT approx_rank_attach('m', 'us')");
is(sql($node, $receive), 'approx_rank_receive|A', 'attach puts ours back');

for my $case ([ 'b', 'ALWAYS' ], [ 'e', 'REPLICA' ])
{
	my ($trigger, $when) = @{$case};

	sql($node, "ALTER TABLE approx_rank_images ENABLE $when TRIGGER $trigger");
	fails_with($node, import_sql('copy', 'eu', $image),
		[ '42501', qr/trigger "$trigger"/ ], "a trigger enabled $when is refused");
	sql($node, "ALTER TABLE approx_rank_images ENABLE TRIGGER $trigger");
}

sql($node, 'DROP TABLE scores');
wait_until($node, 'SELECT count(*) FROM approx_rank_images', 0);
is(ran_as(), 'app', 'nor does withdrawing a dropped metric fire any');

stop_clean($node);
done_testing();
