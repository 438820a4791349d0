-- approx_rank, approx_rank_detail and approx_rank_count, on boards small enough to rank by eye.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int);
SELECT approx_rank_track('m', 'scores', 'id', 'points');

-- On an empty board any score would come first.
SELECT approx_rank('m', 5), approx_rank('m', -5), approx_rank_count('m');
SELECT rank, best, worst, entries, top_percent FROM approx_rank_detail('m', 5);

-- One entry.  top_percent stops at 100.
INSERT INTO scores VALUES (1, 500);
SELECT s, rank, best, worst, entries, top_percent
FROM unnest('{501,500,499}'::int[]) s, approx_rank_detail('m', s);

-- Ties share a rank and leave a gap.  A NULL id or score is no entry.
INSERT INTO scores VALUES (2, 900), (3, 500), (4, 0), (5, -7), (6, NULL), (NULL, 1000);
SELECT id, points, approx_rank('m', points), rank() OVER (ORDER BY points DESC)
FROM scores WHERE id IS NOT NULL AND points IS NOT NULL ORDER BY id;
SELECT approx_rank_count('m');

-- A score that nobody has gets the rank that it would have.
SELECT s, rank, best, worst, entries, top_percent
FROM unnest('{2147483647,901,899,501,499,1,-1,-8,-2147483648}'::int[]) s, approx_rank_detail('m', s);

-- A NULL score gives NULL.
SELECT approx_rank('m', NULL), approx_rank('m', NULL::int), approx_rank('m', NULL::float8);
SELECT rank, best, worst, top_percent FROM approx_rank_detail('m', NULL::int);

-- A local board is as fresh as the statement.
SELECT as_of BETWEEN statement_timestamp() AND clock_timestamp() AS fresh
FROM approx_rank_detail('m', 1);

-- Lower is better, on the same column.
SELECT approx_rank_track('lowest', 'scores', 'id', 'points', ascending => true);
SELECT id, points, approx_rank('m', points) AS m, approx_rank('lowest', points) AS lowest
FROM scores WHERE id IS NOT NULL ORDER BY id;

-- One call site may see another metric in every row.
SELECT metric, approx_rank(metric, 900), approx_rank_count(metric)
FROM unnest('{m,lowest,m,lowest}'::text[]) metric;

-- Arguments go by name too.
SELECT approx_rank(score => 0, metric => 'm'), approx_rank(metric => 'm', score => '0', board => NULL);

-- A plan holds no ranks: it follows writes, and a name that is used again.
PREPARE rank_of(text, int) AS SELECT approx_rank($1, $2), approx_rank('m', 500) AS constant;
SET plan_cache_mode = force_generic_plan;
EXECUTE rank_of('m', 0);
INSERT INTO scores VALUES (7, 600);
EXECUTE rank_of('m', 0);
CREATE TABLE others AS SELECT 1 AS id, 0.5::float8 AS points;
SELECT approx_rank_untrack('m');
SELECT approx_rank_track('m', 'others', 'id', 'points');
EXECUTE rank_of('m', 0);

-- Reading writes nothing, even when it has to build the board.
SELECT approx_rank_track('cold', 'scores', 'id', 'points');
BEGIN READ ONLY;
SELECT approx_rank('cold', 500), pg_current_xact_id_if_assigned() AS xid;
COMMIT;
CALL check_ranks();
