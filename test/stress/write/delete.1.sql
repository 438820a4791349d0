\set first random(1, 9980)
SELECT change(:client_id, 'DELETE FROM players WHERE id BETWEEN :first AND :first + 19');
