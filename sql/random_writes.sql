-- Writes of every kind in a fixed random order, in transactions and subtransactions that end either way.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int, team int, banned boolean) PARTITION BY LIST (team);
CREATE TABLE team_0 PARTITION OF scores FOR VALUES IN (0);
CREATE TABLE other_teams PARTITION OF scores DEFAULT;
SELECT approx_rank_track('all', 'scores', 'id', 'points', top_size => 5, low_max => 20),
       approx_rank_track('teams', 'scores', 'id', 'points', true, 'team', 'banned', 5, 20);

CREATE SEQUENCE seed;
CREATE FUNCTION below(n int) RETURNS int LANGUAGE sql RETURN floor(n * noise(nextval('seed')));

-- Now and then, a read in the middle of a write.
CREATE FUNCTION peek(n int) RETURNS boolean LANGUAGE plpgsql
AS $$ BEGIN RETURN n % 97 <> 0 OR approx_rank('all', n) + approx_rank('teams', n, n % 3) > 0; END $$;

-- Which rows change depends on their values only, and so not on the plan.
CREATE PROCEDURE write_something() LANGUAGE plpgsql AS $$
DECLARE
    kind int := below(40);
    r int := below(1000000);
    step int := 1 + below(30);
BEGIN
    CASE
    WHEN kind < 12 THEN
        INSERT INTO scores SELECT (r + i) % 500, 3000 * noise(r + i) ^ 3 - 5, i % 3
        FROM generate_series(1, step * 5) i WHERE peek(r + i);
    WHEN kind < 20 THEN UPDATE scores SET points = points + r % 400 - 200 WHERE (id + r) % step = 0;
    WHEN kind < 24 THEN UPDATE scores SET team = r % 3 WHERE (id + r) % step = 0 AND peek(id);
    WHEN kind < 28 THEN UPDATE scores SET banned = r % 2 = 0 WHERE (id + r) % step = 0;
    WHEN kind < 32 THEN DELETE FROM scores WHERE (id + r) % (step + 1) = 0;
    WHEN kind < 35 THEN DELETE FROM scores WHERE points > r % 1500 AND peek(id + r);
    WHEN kind < 37 THEN UPDATE scores SET points = r % 100 WHERE points < step;
    WHEN kind < 39 THEN PERFORM approx_rank_rebuild(CASE r % 2 WHEN 0 THEN 'all' ELSE 'teams' END);
    ELSE TRUNCATE team_0;
    END CASE;
END $$;

-- Quicker than check_ranks: the count, the list and the bounds of one score.
CREATE PROCEDURE spot_check() LANGUAGE plpgsql AS $$
DECLARE
    probe int := below(600);
    board int := below(3);
BEGIN
    ASSERT (SELECT entries = (SELECT count(*) FROM scores)
                   AND (SELECT 1 + count(*) FROM scores WHERE points > probe) BETWEEN best AND worst
            FROM approx_rank_detail('all', probe));
    ASSERT ARRAY(SELECT id || '=' || score FROM approx_rank_top('all', 5))
         = ARRAY(SELECT id || '=' || points FROM scores ORDER BY points DESC, id LIMIT 5);
    ASSERT ARRAY(SELECT id || '=' || score FROM approx_rank_top('teams', 5, 0, board))
         = ARRAY(SELECT id || '=' || points FROM scores WHERE team = board AND banned IS NOT TRUE
                 ORDER BY points, id LIMIT 5);
    ASSERT approx_rank_count('teams', board)
         = (SELECT count(*) FROM scores WHERE team = board AND banned IS NOT TRUE);
END $$;

CREATE PROCEDURE subtransaction(depth int) LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 0..below(3) LOOP
        IF depth > 0 AND below(3) = 0 THEN CALL subtransaction(depth - 1); ELSE CALL write_something(); END IF;
        IF below(2) = 0 THEN CALL spot_check(); END IF;
    END LOOP;
    IF below(3) = 0 THEN RAISE SQLSTATE 'UNDO1'; END IF;
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;

DO $$
BEGIN
    FOR i IN 1..100 LOOP
        CALL subtransaction(3);
        IF below(5) = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
        CALL spot_check();
    END LOOP;
END $$;
CALL check_ranks();
CALL check_faults();
