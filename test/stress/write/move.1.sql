\set id random(1, 30)
\set board random(0, 9)
SELECT change(:client_id, 'UPDATE members SET board = :board WHERE id = :id');
