-- approx_rank_top: order, paging and the end of the list.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int);
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 6);
SELECT * FROM approx_rank_top('m', 6);

-- Ties go by id, as numbers.
INSERT INTO scores VALUES (10, 70), (9, 70), (-1, 70), (1, 90), (2, 50), (4, 30), (3, 30), (5, 10);
SELECT * FROM approx_rank_top('m', 6);

-- A page that starts inside a tie keeps the tie's rank.
SELECT * FROM approx_rank_top('m', 3, 2);
SELECT * FROM approx_rank_top('m', skip => 5, n => 1);
SELECT * FROM approx_rank_top('m', 0);
SELECT * FROM approx_rank_top('m', 0, 6);

-- skip + n stops at top_size.
SELECT * FROM approx_rank_top('m', 7); \echo :SQLSTATE
SELECT * FROM approx_rank_top('m', 2, 5); \echo :SQLSTATE

-- Fewer entries than asked for.
DELETE FROM scores WHERE points >= 50;
SELECT * FROM approx_rank_top('m', 6);
SELECT * FROM approx_rank_top('m', 3, 3);

-- An id need not be unique, nor need a whole entry.
INSERT INTO scores VALUES (3, 30), (3, 30), (3, 40);
SELECT * FROM approx_rank_top('m', 6);
DELETE FROM scores WHERE ctid = (SELECT min(ctid) FROM scores WHERE (id, points) = (3, 30));
SELECT * FROM approx_rank_top('m', 6);

-- The defaults: 100 rows of a list of 1000.  Pages join up without gap or overlap.
CALL create_scores('many', 2000);
SELECT approx_rank_track('many', 'many', 'id', 'points');
SELECT count(*), min(rank), max(rank) FROM approx_rank_top('many');
SELECT (SELECT array_agg(t.id::bigint ORDER BY page, ordinality)
        FROM generate_series(0, 39) page, approx_rank_top('many', 25, page * 25) WITH ORDINALITY t)
       = ARRAY(SELECT id FROM many ORDER BY points DESC, id LIMIT 1000) AS pages_join_up;

-- In a select list, and cut short.
SELECT (approx_rank_top('m', 6)).id LIMIT 2;

-- It comes from memory: the table is not scanned.
BEGIN;
SELECT pg_stat_get_xact_numscans('many'::regclass) + pg_stat_get_xact_numscans('many_pkey'::regclass)
       AS scans \gset
SELECT count(*) FROM approx_rank_top('many', 1000);
SELECT pg_stat_get_xact_numscans('many'::regclass) + pg_stat_get_xact_numscans('many_pkey'::regclass)
       - :scans AS scans;
COMMIT;
CALL check_ranks();
CALL check_faults();

-- A backend keeps the rows that it formed.  Entries with the same bits do not share them.
CREATE TABLE alike (id int, whole bigint, tenths numeric(5, 1));
INSERT INTO alike VALUES (1, 15, 1.5);
SELECT count(approx_rank_track(c, 'alike', 'id', c)) FROM unnest('{whole,tenths}'::name[]) c;
SELECT * FROM approx_rank_top('whole') UNION ALL SELECT * FROM approx_rank_top('tenths');
INSERT INTO alike VALUES (2, 16, 1.4);
SELECT * FROM approx_rank_top('whole') UNION ALL SELECT * FROM approx_rank_top('tenths');
