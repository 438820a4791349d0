\set change random(1, 6)
\set commits random(0, 1)
BEGIN;
\if :change = 1 OR :change = 2 OR :change = 4
-- These lock a partition and then read the table, while others lock the table first.
LOCK ONLY seasons IN ACCESS SHARE MODE;
\endif
\if :change = 1
TRUNCATE late;
\elif :change = 2
CLUSTER early USING early_pkey;
\elif :change = 3
ALTER TABLE seasons DETACH PARTITION late;
DELETE FROM late WHERE id % 3 = 0;
ALTER TABLE seasons ATTACH PARTITION late FOR VALUES FROM (1000) TO (MAXVALUE);
\elif :change = 4
ALTER TABLE early DISABLE TRIGGER USER;
DELETE FROM early WHERE id % 3 = 0;
ALTER TABLE early ENABLE TRIGGER USER;
\elif :change = 5
-- DROP TRIGGER fails if it has to wait for a change to a partition's trigger.
LOCK seasons;
SELECT approx_rank_untrack('seasons');
DELETE FROM seasons WHERE id % 3 = 0;
SELECT approx_rank_track('seasons', 'seasons', 'id', 'score', top_size => 5);
\else
DELETE FROM seasons WHERE score > 700;
\endif
SELECT approx_rank_count('seasons');
\if :commits
COMMIT;
\else
ROLLBACK;
\endif
