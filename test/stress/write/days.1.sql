-- Rows of one writer only, as an update fails if another has moved its row to another partition.
\set salt random(0, 999)
SELECT change(:client_id, 'UPDATE days SET score = id * :salt % 997, board = (board + 1) % 20
	WHERE id % 12 = :client_id AND id / 120 = :salt % 17');
