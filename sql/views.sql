-- approx_rank_metrics, approx_rank_boards and approx_rank_info.
\i sql/include/helpers.sql

SELECT (SELECT count(*) FROM approx_rank_metrics) AS metrics, (SELECT count(*) FROM approx_rank_boards) AS boards;
CREATE TABLE scores (id int, points int, level int, banned boolean);
INSERT INTO scores SELECT i, i * 10, i % 2, i = 9 FROM generate_series(1, 9) i;
\x on

-- The definition, and a metric that nobody has built: the worker cannot see it yet.
BEGIN;
SELECT FROM approx_rank_track('plain', 'scores', 'id', 'points');
SELECT FROM approx_rank_track('full', 'scores', 'id', 'points', true, 'level', 'banned', 5, NULL, true);
SELECT * FROM approx_rank_metrics ORDER BY metric;
COMMIT;
\x off

-- approx_rank_boards builds what is pending.
SELECT metric, board, entries, bytes > 0 AS bytes, best_score, widest_bound FROM approx_rank_boards ORDER BY 1, 2;
CREATE VIEW states AS
SELECT metric, state, boards, entries, bytes >= (SELECT sum(bytes) FROM approx_rank_boards b WHERE b.metric = m.metric) AS bytes,
       builds, last_build_reason, rows_scanned, last_error
FROM approx_rank_metrics m ORDER BY metric;
TABLE states;

-- Writes show without a read or a build.
DELETE FROM scores WHERE level = 0;
SELECT metric, boards, entries, builds FROM approx_rank_metrics ORDER BY 1;

-- A rebuild is recorded.
SELECT clock_timestamp() AS before \gset
SELECT approx_rank_rebuild('plain');
SELECT builds, last_build_reason, last_build_at BETWEEN :'before' AND clock_timestamp() AS just_now,
       last_build_duration BETWEEN '0' AND clock_timestamp() - :'before' AS took
FROM approx_rank_metrics WHERE metric = 'plain';

-- A metric that cannot be served says why, and does not break the views for the rest.
CALL create_scores('many', 5000);
SELECT approx_rank_track('many', 'many', 'id', 'points', top_size => 10);
ALTER TABLE scores DISABLE TRIGGER USER;
SELECT metric, state, entries, last_error FROM approx_rank_metrics WHERE metric <> 'many' ORDER BY 1;
SELECT metric, entries FROM approx_rank_boards;
ALTER TABLE scores ENABLE TRIGGER USER;
SELECT count(*) FROM approx_rank_boards;
SELECT metric, state, entries, last_error FROM approx_rank_metrics ORDER BY 1;

-- widest_bound is the largest worst - best on the board.
SELECT widest_bound > 0 AS estimated, widest_bound >= seen AS covers_entries, widest_bound <= 100 AS narrow
FROM approx_rank_boards, (SELECT max(worst - best) AS seen FROM many, approx_rank_detail('many', points)) d
WHERE metric = 'many';

SELECT memory_used BETWEEN (SELECT sum(bytes) FROM approx_rank_boards) AND memory_allowed AS used,
       memory_allowed = pg_size_bytes(current_setting('approx_rank.max_memory')) AS allowed, worker_state,
       (SELECT backend_type FROM pg_stat_activity WHERE pid = worker_pid)
FROM approx_rank_info;
