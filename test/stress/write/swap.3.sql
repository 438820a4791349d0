\set a random(1, 299)
\set b random(:a + 1, 300)
BEGIN;
SELECT score AS score_a FROM swaps WHERE id = :a FOR UPDATE \gset
SELECT score AS score_b FROM swaps WHERE id = :b FOR UPDATE \gset
SELECT change(:client_id, 'UPDATE swaps SET score = :score_b WHERE id = :a');
SELECT change(:client_id, 'UPDATE swaps SET score = :score_a WHERE id = :b');
COMMIT;
