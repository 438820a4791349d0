\set first random(1, 1950)
\set salt random(1, 1000)
SELECT change(:client_id, 'INSERT INTO seasons
	SELECT id, id * :salt % 997 FROM generate_series(:first, :first + 49) AS id
	ON CONFLICT (id) DO UPDATE SET score = excluded.score');
