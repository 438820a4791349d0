-- Rollback, savepoints, exception blocks and procedures that commit.
\i sql/include/helpers.sql

CALL create_scores('scores', 400);
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 10);
CALL check_ranks();

-- What a transaction has read of its own writes goes with the rollback.
BEGIN;
DELETE FROM scores WHERE id <= 100;
CALL check_ranks();
ROLLBACK;
CALL check_ranks();

-- A statement that fails part-way, and a commit that fails.
INSERT INTO scores VALUES (401, 9000000), (1, 9000000);
ALTER TABLE scores ADD seat int UNIQUE DEFERRABLE INITIALLY DEFERRED;
INSERT INTO scores VALUES (401, 9000000, 1), (402, 9000000, 1);
CALL check_ranks();

-- Nested savepoints, with a read at every level.
BEGIN;
INSERT INTO scores VALUES (401, 2000001);
SAVEPOINT a;
INSERT INTO scores VALUES (402, 2000002);
SAVEPOINT b;
UPDATE scores SET points = 2000009 WHERE id = 401;
SELECT * FROM approx_rank_top('m', 2);
ROLLBACK TO b;
SELECT * FROM approx_rank_top('m', 2);
INSERT INTO scores VALUES (403, 2000003);
RELEASE b;
SELECT * FROM approx_rank_top('m', 3);
ROLLBACK TO a;
CALL check_ranks();
DELETE FROM scores WHERE id = 401;
INSERT INTO scores VALUES (404, 2000004);
SAVEPOINT left_open;
INSERT INTO scores VALUES (405, 2000005);
COMMIT;
SELECT * FROM approx_rank_top('m', 2);
CALL check_ranks();

-- A first write inside a savepoint that is rolled back, then one more.
BEGIN;
SAVEPOINT a;
DELETE FROM scores;
CALL check_ranks();
ROLLBACK TO a;
DELETE FROM scores WHERE id = 405;
COMMIT;
CALL check_ranks();

-- A TRUNCATE that is rolled back keeps the writes before it.
BEGIN;
INSERT INTO scores VALUES (406, 2000006);
SAVEPOINT a;
TRUNCATE scores;
INSERT INTO scores VALUES (1, 1);
CALL check_ranks();
ROLLBACK TO a;
CALL check_ranks();
COMMIT;
CALL check_ranks();
BEGIN;
TRUNCATE scores;
CALL check_ranks();
ROLLBACK;
CALL check_ranks();

-- The transaction empties the top list itself, then takes that back.
BEGIN;
SAVEPOINT a;
DELETE FROM scores WHERE id IN (SELECT id FROM scores ORDER BY points DESC, id LIMIT 200);
CALL check_ranks();
UPDATE scores SET points = points + 1000 WHERE id % 2 = 0;
CALL check_ranks();
ROLLBACK TO a;
CALL check_ranks();
COMMIT;

-- Exception blocks: every third write is undone.
DO $$
BEGIN
    FOR i IN 501..590 LOOP
        BEGIN
            INSERT INTO scores VALUES (i, i * 10000);
            ASSERT approx_rank('m', i * 10000) = 1;
            PERFORM 1 / (i % 3);
        EXCEPTION WHEN division_by_zero THEN
            ASSERT approx_rank_count('m') = (SELECT count(*) FROM scores);
        END;
    END LOOP;
END $$;
CALL check_ranks();

-- A procedure that commits and rolls back by turns.
DO $$
BEGIN
    FOR i IN 601..610 LOOP
        INSERT INTO scores VALUES (i, i * 10000);
        IF i % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
        ASSERT approx_rank_count('m') = (SELECT count(*) FROM scores);
    END LOOP;
END $$;
CALL check_ranks();

-- Chained transactions at a stricter level.
BEGIN ISOLATION LEVEL SERIALIZABLE;
DELETE FROM scores WHERE id > 600;
CALL check_ranks();
COMMIT AND CHAIN;
DELETE FROM scores WHERE id > 500;
CALL check_ranks();
ROLLBACK AND CHAIN;
CALL check_ranks();
COMMIT;
CALL check_faults();
