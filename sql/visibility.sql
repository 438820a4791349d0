-- A call sees the statements before its own, and not its own: just as a sub-select does.
\i sql/include/helpers.sql

CREATE TABLE scores (id int PRIMARY KEY, points int);
INSERT INTO scores VALUES (1, 10), (2, 20), (3, 30);
SELECT approx_rank_track('m', 'scores', 'id', 'points');
CREATE FUNCTION counted(score int) RETURNS bigint LANGUAGE sql STABLE
RETURN (SELECT count(*) + 1 FROM scores WHERE points > score);

-- In RETURNING the row's old score still counts.
BEGIN;
UPDATE scores SET points = 5 WHERE id = 3 RETURNING approx_rank('m', points), counted(points);
UPDATE scores SET points = points - 100 RETURNING id, approx_rank('m', points), counted(points);
INSERT INTO scores VALUES (4, 40), (5, 50) RETURNING id, approx_rank_count('m');
DELETE FROM scores WHERE id > 3 RETURNING id, approx_rank_count('m');
ROLLBACK;

-- The same when that call is the first to read a board private to the transaction.
BEGIN;
TRUNCATE scores;
INSERT INTO scores VALUES (1, 10), (2, 20);
INSERT INTO scores VALUES (3, 30), (4, 40) RETURNING id, approx_rank_count('m');
CALL check_ranks();
ROLLBACK;

-- A data-modifying WITH is part of its statement.
BEGIN;
WITH added AS (INSERT INTO scores VALUES (4, 40) RETURNING id)
SELECT id, approx_rank('m', 30), counted(30), (SELECT count(*) FROM approx_rank_around('m', 4)) FROM added;
ROLLBACK;

-- Ranks may steer a write to the same table.
BEGIN;
UPDATE scores SET points = 100 * approx_rank('m', points);
DELETE FROM scores WHERE approx_rank('m', points) = 1;
SELECT * FROM scores ORDER BY id;
ROLLBACK;

-- Writes by a function that the statement calls are its own too, whether or
-- not it has read the board before them.
CREATE FUNCTION add_player(id int) RETURNS int LANGUAGE sql
AS 'INSERT INTO scores VALUES (id, id * 10) RETURNING id';
BEGIN;
SELECT add_player(i), approx_rank('m', 0), counted(0) FROM generate_series(4, 6) i;
SELECT approx_rank('m', 0), add_player(i), counted(0) FROM generate_series(7, 8) i;
ROLLBACK;

-- A STABLE function shares its caller's state.  Each statement of a VOLATILE one has its own.
CREATE FUNCTION stable_count() RETURNS bigint LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN approx_rank_count('m'); END $$;
CREATE FUNCTION volatile_count() RETURNS bigint LANGUAGE plpgsql VOLATILE
AS $$ BEGIN RETURN approx_rank_count('m'); END $$;
BEGIN;
SELECT add_player(i), volatile_count(), stable_count(), approx_rank_count('m')
FROM generate_series(4, 6) i;
ROLLBACK;

-- A private board that is built while a statement is still writing must not lose the rest of its rows.
BEGIN;
TRUNCATE scores;
INSERT INTO scores SELECT i, volatile_count() FROM generate_series(1, 5) i;
CALL check_ranks();
TRUNCATE scores;
INSERT INTO scores SELECT i, i FROM generate_series(1, 5) i;
DELETE FROM scores WHERE id < 5 AND volatile_count() > 0;
CALL check_ranks();
ROLLBACK;

-- PL/pgSQL keeps a simple expression's state for the whole transaction, but not its answer.
CREATE FUNCTION ranks_while_adding() RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    ranks bigint[];
BEGIN
    FOR i IN 4..7 LOOP
        ranks := ranks || approx_rank('m', 30);
        INSERT INTO scores VALUES (i, i * 10);
    END LOOP;
    DELETE FROM scores WHERE id > 3;
    RETURN ranks || approx_rank('m', 30);
END $$;
SELECT ranks_while_adding(), ranks_while_adding();
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT ranks_while_adding();
COMMIT;

-- The statements of a SQL function, and of one query string.
CREATE FUNCTION submit(player int, score int) RETURNS bigint LANGUAGE sql AS $$
    UPDATE scores SET points = score WHERE id = player;
    SELECT approx_rank('m', score);
$$;
BEGIN;
SELECT submit(3, 5), submit(2, 6);
ROLLBACK;
BEGIN;
DELETE FROM scores WHERE id = 1 \; SELECT approx_rank_count('m');
ROLLBACK;

-- A cursor is one statement, from DECLARE on, whatever happens between fetches.
BEGIN;
DECLARE started CURSOR FOR SELECT i, approx_rank('m', 0), counted(0) FROM generate_series(1, 3) i;
DECLARE unstarted CURSOR FOR SELECT approx_rank('m', 0), counted(0);
FETCH started;
INSERT INTO scores VALUES (4, 40);
SELECT approx_rank('m', 0);
FETCH started;
FETCH unstarted;
SAVEPOINT a;
DELETE FROM scores;
SELECT approx_rank('m', 0);
ROLLBACK TO a;
FETCH started;
ROLLBACK;

-- A cursor that outlives its transaction.
BEGIN;
INSERT INTO scores VALUES (4, 40);
DECLARE held CURSOR WITH HOLD FOR SELECT i, approx_rank('m', 0) FROM generate_series(1, 2) i;
FETCH held;
DELETE FROM scores WHERE id = 4;
COMMIT;
FETCH held;
CLOSE held;

-- A statement-level AFTER trigger comes after the statement's rows.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %: % live, % counted', TG_WHEN, TG_OP, approx_rank('m', 0), counted(0);
    RETURN NULL;
END $$;
CREATE TRIGGER a BEFORE INSERT ON scores EXECUTE FUNCTION announce();
CREATE TRIGGER b AFTER INSERT ON scores EXECUTE FUNCTION announce();
INSERT INTO scores VALUES (4, 40), (5, 50);
CALL check_ranks();
CALL check_faults();
