-- Brings deleted players back, and bans, unbans and moves others.
\set first random(1, 9950)
\set salt random(0, 1000)
SELECT change(:client_id, $$INSERT INTO players
	SELECT id, 'player ' || id, (id + :salt) % 8, (id + :salt) % 30 = 0, :salt, :salt
	FROM generate_series(:first, :first + 49) AS id
	ON CONFLICT (id) DO UPDATE SET region = excluded.region, banned = excluded.banned$$);
