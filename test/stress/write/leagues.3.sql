\set first random(0, 17940)
\set gain random(1, 50)
SELECT change(:client_id, 'UPDATE leagues SET score = score + id * :gain % 17
	WHERE id BETWEEN :first AND :first + 59');
