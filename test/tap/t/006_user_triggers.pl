#!/usr/bin/env perl
# The user's own triggers and foreign keys, around the extension's.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Test::More;

my $node = start_node('main', conf => 'max_worker_processes = 0');
track_scores($node);
sql($node, q{
CREATE FUNCTION rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.score := coalesce(NEW.spare, NEW.score * 2);
  RETURN CASE WHEN NEW.id % 10 <> 0 THEN NEW END;
END $$;

CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.id % 10 = 0 THEN
    DELETE FROM scores WHERE id = NEW.id;
  ELSIF pg_trigger_depth() < 3 THEN
    UPDATE scores SET score = score + 100000 WHERE id = NEW.id;
  END IF;
  PERFORM approx_rank('m', NEW.score);
  RETURN NULL;
END $$}
);

# Triggers fire in the order of their names.
my $id = 5000;
for my $name ('" first"', '"~ last"')
{
	for ([ BEFORE => 'rewrite' ], [ AFTER => 'again' ])
	{
		my ($when, $function) = @{$_};
		sql($node, qq{
CREATE TRIGGER $name $when INSERT OR UPDATE ON scores
  FOR EACH ROW EXECUTE FUNCTION $function()}
		);

		my $own = session($node);
		follows(
			$own,
			'BEGIN; INSERT INTO scores ' . scores_sql($id + 1, $id += 20),
			"$when trigger $name on INSERT");
		follows(
			$own,
			'UPDATE scores SET score = score + 7 WHERE id % 151 = 0',
			"$when trigger $name on UPDATE");
		follows(
			$own,
			"UPDATE scores SET spare = id + $id WHERE id % 149 = 0",
			"$when trigger $name sets a score that the UPDATE does not name");
		follows($node, sub { $own->query('COMMIT') }, "$when $name committed");
		$own->quit;
		sql($node, "DROP TRIGGER $name ON scores");
	}
}

sql($node, q{
CREATE TABLE players AS SELECT id FROM scores;
ALTER TABLE players ADD PRIMARY KEY (id);
ALTER TABLE scores ADD FOREIGN KEY (id) REFERENCES players
  ON DELETE CASCADE ON UPDATE CASCADE}
);
follows($node, 'DELETE FROM players WHERE id % 41 = 0', 'cascading deletes');
follows(
	$node,
	'UPDATE players SET id = -id WHERE id % 3 = 0',
	'ids that change, which reorders ties');
sql($node, 'TRUNCATE players CASCADE');
ranks_match($node, 'm', 'a cascading TRUNCATE');

stop_clean($node);
done_testing();
