# Runs two screens of docs/recipes.md, as they stand on the page, while scores change.
use strict;
use warnings FATAL => 'all';

use ApproxRank::Recipes qw(:all);
use ApproxRank::Test    qw(:all);
use Test::More;

my $node = start_node('main');
my $reader = session($node);
my ($scrolling) = recipe('Scrolling');
my ($top_tenth) = map { s/;\s*\z//r } recipe('Reward borders');

start_writers($node);
sql($reader, join ';', recipe('Recipes'), $scrolling);
sql($reader, 'DELETE FROM scores; INSERT INTO players SELECT i, i FROM generate_series(7, 20000) i');
is(sql($reader, $top_tenth), '', 'an empty board has no top 10%');

# Only the even players change.
my $even = 'WHERE player_id = (SELECT 2 * pick(100))';
my @writes = (
	"UPDATE scores SET points = pick(40) $even",
	"UPDATE scores SET banned = random() < 0.2 $even");

sql($reader, 'INSERT INTO scores SELECT i, i % 40 FROM generate_series(1, 200) i');
while_writing(
	'scrolling',
	\@writes,
	sub {
		my $page = sql($reader, "SELECT place, id, score FROM approx_rank_page('season', 3)");
		my (@shown, $id, $score);

		while ($page ne '' && @shown <= 200)
		{
			for my $row (split /\n/, $page)
			{
				(undef, $id, $score) = split /[|]/, $row;
				push @shown, $id;
			}

			# The last player shown falls, and would come again.
			sql($reader, "UPDATE scores SET points = $score - 5 WHERE player_id = $id") if $id % 2 == 0;
			$page = sql($reader, "EXECUTE next_players($score, $id, '{@{[ join ',', @shown ]}}')");
		}
		my %times;
		is(join(' ', grep { $times{$_}++ } @shown), '', 'nobody is shown twice');
		is( join("\n", grep { $_ % 2 } @shown),
			sql($reader, 'SELECT player_id FROM scores WHERE player_id % 2 = 1 ORDER BY points DESC, player_id'),
			'all who stood still are shown, in order');
	});

# The border is the worst score with less than a tenth of the board ahead, here below the top list.
my $is_border = qq{
SELECT ($top_tenth) = min(points)
FROM (SELECT points, rank() OVER (ORDER BY points DESC), count(*) OVER () FROM scores WHERE NOT banned) r
WHERE 10 * (rank - 1) < count;};

sql($reader, 'INSERT INTO scores SELECT i, i * 7919 % 100003 FROM generate_series(201, 20000) i');
while_writing(
	'the top 10%',
	[ @writes, "UPDATE scores SET points = pick(200000) $even" ],
	sub { is(sql($reader, $is_border x 10), join("\n", ('t') x 10), 'the border is exact') });

stop_clean($node);
done_testing();
