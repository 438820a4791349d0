\set id random(1, 10000)
\set end random(0, 2)
BEGIN;
SAVEPOINT doomed;
WITH raised AS (UPDATE players SET score = 2000000000, banned = false WHERE id = :id RETURNING 1)
SELECT count(*) AS raised FROM raised \gset
SELECT expect(approx_rank('global', 1000000000) = 1 + :raised, 'a transaction sees its own write');
\if :end = 0
ROLLBACK;
\elif :end = 1
ROLLBACK TO doomed;
SELECT change(:client_id, 'UPDATE players SET score = score / 2 + 7 WHERE id = :id');
COMMIT;
\else
PREPARE TRANSACTION 'doomed :client_id';
ROLLBACK PREPARED 'doomed :client_id';
\endif
