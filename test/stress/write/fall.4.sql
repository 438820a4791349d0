\set first random(1, 9900)
\set divisor random_exponential(2, 5000, 10)
SELECT change(:client_id, 'UPDATE players SET score = score / :divisor - 1
	WHERE id BETWEEN :first AND :first + 99');
