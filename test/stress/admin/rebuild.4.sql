-- A rebuild that disagrees with the board it replaces counts as a fault.
\set metric random(1, 12)
SELECT try_rebuild((ARRAY['global', 'regions', 'laps', 'swaps', 'tallies', 'teams',
	'event', 'ladder', 'exact ladder', 'leagues', 'exact leagues', 'days'])[:metric]);
