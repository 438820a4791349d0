\set id random(1, 3)
\set score random(0, 5000000)
SELECT change(:client_id, 'UPDATE players SET score = :score WHERE id = :id');
