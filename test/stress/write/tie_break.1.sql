\set first random(1, 9950)
\set salt random(0, 1000)
SELECT change(:client_id, 'UPDATE players SET reached = nullif((id + :salt) % 11, 0)
	WHERE id BETWEEN :first AND :first + 49');
