-- An answer that leaves out a shard says so.
\i sql/include/helpers.sql

CREATE TABLE here AS SELECT 1 AS id, 10 AS points;
CREATE TABLE there AS SELECT 2 AS id, 99 AS points;
CREATE VIEW everyone AS TABLE here UNION ALL TABLE there;
SELECT approx_rank_track('m', 'here', 'id', 'points'), approx_rank_track('other', 'there', 'id', 'points');
SELECT approx_rank_import('m', 'asia', approx_rank_export('other'));

-- Player 2 leads, but is not in this server's table.
SELECT id FROM approx_rank_page('m', 1);
SELECT approx_rank_finalize('m', 'local_results', wait => true);
SELECT approx_rank_finalize('m', 'results', from_table => 'everyone');
SELECT id FROM results WHERE place = 1;

-- A mistyped source counts as empty.  Each statement warns once for each metric.
SELECT approx_rank_detach('m', 'asia'), approx_rank_attach('m', 'aisa');
SELECT approx_rank('m', points), approx_rank_count('m'), approx_rank('other', points) FROM everyone ORDER BY id;
SELECT approx_rank_attach('m', 'us'), approx_rank_attach('other', 'us');
SELECT approx_rank_count('m'), approx_rank_count('other');

-- The warnings end when the image arrives, or the source is detached.
SELECT approx_rank_import('m', 'us', approx_rank_export('other')), approx_rank_detach('m', 'aisa');
SELECT approx_rank_count('m');
SELECT approx_rank_detach('m', 'us');
SELECT approx_rank_finalize('m', 'local_results', replace => true);
