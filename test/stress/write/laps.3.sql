\set first random(1, 4900)
\set salt random(1, 100000)
SELECT change(:client_id, 'UPDATE laps SET score = (id * :salt % 99991) / 7.0
	WHERE id BETWEEN :first AND :first + 99');
