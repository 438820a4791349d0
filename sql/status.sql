-- The view approx_rank_status: its rows, and who sees them.
\i sql/include/helpers.sql

CALL create_scores('scores', 10);
SELECT approx_rank_track('open', 'scores', 'id', 'points', public_read => true),
       approx_rank_track('closed', 'scores', 'id', 'points');
SELECT approx_rank_import('clone', 'eu', approx_rank_export('open'));
SET client_min_messages = warning;
SELECT approx_rank_attach('clone', 'us'), approx_rank_attach('open', 'asia');
RESET client_min_messages;
SELECT metric, missing_sources FROM approx_rank_status;

-- A clone is never published.
SELECT publish_top_lag, publish_lag, unpublished_boards FROM approx_rank_status WHERE metric = 'clone';

-- A role sees the metrics that it sees in approx_rank_metrics.
CREATE ROLE regress_guest;
SET ROLE regress_guest;
SELECT metric, missing_sources FROM approx_rank_status;
RESET ROLE;
GRANT pg_monitor TO regress_guest;
SET ROLE regress_guest;
SELECT metric FROM approx_rank_status;
RESET ROLE;

-- What a REVOKE on the older views' functions hides stays hidden.
BEGIN;
REVOKE EXECUTE ON FUNCTION approx_rank_list_sources FROM PUBLIC;
SET ROLE regress_guest;
SELECT metric, missing_sources FROM approx_rank_status;
ROLLBACK;
BEGIN;
REVOKE EXECUTE ON FUNCTION approx_rank_list_metrics FROM PUBLIC;
SET ROLE regress_guest;
SELECT metric FROM approx_rank_status;
ROLLBACK;
BEGIN;
REVOKE EXECUTE ON FUNCTION approx_rank_list_metrics_v2 FROM PUBLIC;
SET ROLE regress_guest;
SELECT metric FROM approx_rank_status;
ROLLBACK;
DROP ROLE regress_guest;
