\set first random(1, 9950)
\set pause random(0, 2000)
BEGIN;
SELECT change(:client_id, 'UPDATE players SET score = score / 2 + :pause
	WHERE id BETWEEN :first AND :first + 49');
PREPARE TRANSACTION 'kept :client_id';
\sleep :pause us
COMMIT PREPARED 'kept :client_id';
