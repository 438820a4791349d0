-- Changes scores in any week, and moves rows between the two weeks that stay.
\set week random(0, 5)
\set salt random(0, 999)
SELECT change(:client_id, 'UPDATE weeks SET score = id * :salt % 997,
		board = CASE WHEN board < 2 AND id % 3 = 0 THEN 1 - board ELSE board END
	WHERE board = :week AND id % 20 = :salt % 20');
