\set first random(1, 9900)
\set gain random_exponential(1, 100000, 8)
SELECT change(:client_id, 'UPDATE players SET score = score + 1 + :gain * (id % 5)
	WHERE id BETWEEN :first AND :first + 99 AND score < 900000000');
