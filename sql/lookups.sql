-- Many ranks in one statement.  Those by id share one scan.
\i sql/include/helpers.sql

CREATE TABLE scores AS SELECT i::smallint AS id, i % 2 AS team, (i * 37) % 1009 AS points FROM generate_series(1, 3000) i;
INSERT INTO scores VALUES (5, 1, 2000), (6, 0, NULL);
CREATE INDEX scores_id ON scores (id);
CREATE TABLE hashed (LIKE scores INCLUDING INDEXES) PARTITION BY HASH (id);
CREATE TABLE hashed0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO hashed TABLE scores;
SELECT approx_rank_track('all', 'scores', 'id', 'points', exact => true),
       approx_rank_track('teams', 'scores', 'id', 'points', board_column => 'team', exact => true),
       approx_rank_track('hashed', 'hashed', 'id', 'points', exact => true);

-- Some ids are absent, one is there twice, and 65537 would be 1 as a smallint.
CREATE TABLE truth AS
SELECT id, min(overall) AS overall, min(in_team) FILTER (WHERE team = 1) AS in_team
FROM (SELECT generate_series(-5, 60) UNION ALL SELECT 65537) ids (id)
LEFT JOIN (SELECT id, team, rank() OVER (ORDER BY points DESC) AS overall,
                  rank() OVER (PARTITION BY team ORDER BY points DESC) AS in_team
           FROM scores WHERE points IS NOT NULL) ranks USING (id)
GROUP BY id ORDER BY id;
SELECT count(*) FILTER (WHERE approx_rank_of('all', id) IS DISTINCT FROM overall) AS wrong FROM truth;
SELECT count(*) FILTER (WHERE approx_rank_of('teams', id, 1) IS DISTINCT FROM in_team) AS wrong FROM truth;
SELECT count(*) FILTER (WHERE approx_rank_of('hashed', id) IS DISTINCT FROM overall) AS wrong FROM truth;
SELECT count(*) FILTER (WHERE (approx_rank_of('all', id), approx_rank_of('all', id), approx_rank_of('teams', id, 1))
                              IS DISTINCT FROM (overall, overall, in_team)) AS wrong FROM truth;

-- The index notes the dead rows that it meets, in memory that must last as long as the scan.
UPDATE scores SET id = -id - 100 WHERE id BETWEEN 200 AND 400;
SELECT count(approx_rank_of('all', i)) AS found FROM generate_series(190, 410) i;

-- The scan holds the index's lock from the second look-up on.  pg_lock_status() runs no statement.
SELECT id, approx_rank_of('all', id) > 0 AS found,
       EXISTS (SELECT FROM (SELECT pg_lock_status() AS lock WHERE id > 0) locks
               WHERE (lock).relation = 'scores_id'::regclass AND (lock).pid = pg_backend_pid()) AS open
FROM generate_series(1, 3) id;

-- Between look-ups come DDL on the table, subtransactions that fail, and other statements' look-ups.
CREATE FUNCTION disturb(id int) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    zero int := 0;
    found bigint;
BEGIN
    CASE id % 12
    WHEN 0 THEN REINDEX INDEX scores_id;
    WHEN 3 THEN BEGIN found := approx_rank_of('all', id) / zero; EXCEPTION WHEN division_by_zero THEN END;
    WHEN 6 THEN BEGIN PERFORM approx_rank_of('all', i) / (5 - i) FROM generate_series(1, 9) i; EXCEPTION WHEN division_by_zero THEN END;
    WHEN 9 THEN BEGIN PERFORM approx_rank_of('all', i) FROM generate_series(1, 9) i; EXCEPTION WHEN division_by_zero THEN END;
    ELSE END CASE;
    RETURN true;
END $$;
SELECT count(*) FILTER (WHERE disturb(id) AND approx_rank_of('all', id) IS DISTINCT FROM overall) AS wrong FROM truth;

-- A statement fails with the scan open, and a cursor leaves none open between fetches.
BEGIN;
SAVEPOINT before;
SELECT approx_rank_of('all', i) / (5 - i) FROM generate_series(1, 9) i;
ROLLBACK TO before;
DECLARE ranks CURSOR FOR SELECT id, approx_rank_of('all', id) = overall AS agrees FROM truth WHERE id > 0;
FETCH 3 FROM ranks;
DROP INDEX scores_id;
FETCH 3 FROM ranks;
ROLLBACK;

-- After 20,000 ranks by score, an exact board remembers its answers.  These scores share places in that table.
CREATE TABLE wide AS SELECT i AS id, (i % 7) * 65536 + i % 50 AS points FROM generate_series(1, 30000) i;
UPDATE wide SET points = -2147483648 WHERE id > 29990;
SELECT approx_rank_track('wide', 'wide', 'id', 'points', exact => true);
SELECT count(*) FILTER (WHERE approx_rank('wide', points) <> rank) AS wrong,
       count(*) FILTER (WHERE approx_rank('wide', -9223372036854775808) <> 30001) AS wrong_last
FROM (SELECT *, rank() OVER (ORDER BY points DESC) FROM wide ORDER BY id) ranks;
CALL check_faults();
