-- Between neighbours this often changes the tie-break alone.
\set group random_exponential(0, 99, 30) * 20
\set a :group + random(0, 18)
\set b random(:a + 1, :group + 19)
BEGIN;
SELECT rung AS rung_a FROM ladder WHERE id = :a FOR UPDATE \gset
SELECT rung AS rung_b FROM ladder WHERE id = :b FOR UPDATE \gset
SELECT change(:client_id, 'UPDATE ladder SET rung = :rung_b, score = 1000 - :rung_b / 4 WHERE id = :a');
SELECT change(:client_id, 'UPDATE ladder SET rung = :rung_a, score = 1000 - :rung_a / 4 WHERE id = :b');
COMMIT;
