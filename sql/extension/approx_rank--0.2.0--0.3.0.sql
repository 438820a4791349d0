\echo Use "ALTER EXTENSION approx_rank UPDATE TO '0.3.0'" to load this file. \quit

CREATE FUNCTION approx_rank_list_status()
    RETURNS TABLE (
        metric text,
        served_from text, scanned_reads bigint, last_scan_at timestamptz, last_scan_cause text,
        history_bytes bigint,
        logs_changes boolean, follows_log boolean, not_following_because text,
        publish_top_lag interval, publish_lag interval, unpublished_boards bigint,
        missing_sources text[],
        queries_served bigint, queries_fell_back bigint)
    AS 'MODULE_PATHNAME', 'approx_rank_list_status_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION approx_rank_list_status IS 'the rows of the view approx_rank_status';

CREATE VIEW approx_rank_status AS SELECT * FROM approx_rank_list_status();
COMMENT ON VIEW approx_rank_status IS 'what keeps each metric''s answers from being fast, fresh or whole';
COMMENT ON COLUMN approx_rank_status.metric IS 'the name of a metric or a clone';
COMMENT ON COLUMN approx_rank_status.served_from IS
    'memory; images, on a clone or a standby that does not follow the log; or scans, while reads cannot get a board into memory';
COMMENT ON COLUMN approx_rank_status.scanned_reads IS
    'how many reads have scanned the table for a board of their own, since the server started';
COMMENT ON COLUMN approx_rank_status.last_scan_at IS 'when the last of them began';
COMMENT ON COLUMN approx_rank_status.last_scan_cause IS 'why it had to';
COMMENT ON COLUMN approx_rank_status.history_bytes IS
    'the shared memory that the latest commits take; zero once the metric has been idle for a while';
COMMENT ON COLUMN approx_rank_status.logs_changes IS
    'whether commits write their changes to the WAL; null on a standby, and for a clone';
COMMENT ON COLUMN approx_rank_status.follows_log IS
    'whether this standby keeps boards of its own from those changes; null on a primary, and for a clone';
COMMENT ON COLUMN approx_rank_status.not_following_because IS 'why it does not';
COMMENT ON COLUMN approx_rank_status.publish_top_lag IS
    'how long a change to a top list has waited to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.publish_lag IS
    'how long any change has waited to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.unpublished_boards IS
    'how many boards wait to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.missing_sources IS
    'the attached sources that have sent no image, and so count as empty';
COMMENT ON COLUMN approx_rank_status.queries_served IS
    'how many ordinary queries approx_rank.accelerate has served from the metric, since the server started';
COMMENT ON COLUMN approx_rank_status.queries_fell_back IS
    'how many were planned to be served, but ran their ordinary plan';

-- The view filters its rows by the caller's rights.
GRANT SELECT ON approx_rank_status TO PUBLIC;

CREATE FUNCTION approx_rank_define(metric text, query text, options jsonb DEFAULT '{}') RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_define_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_define IS 'define a metric by the window query that it replaces';

CREATE FUNCTION approx_rank_definition(metric text) RETURNS text
    AS 'MODULE_PATHNAME', 'approx_rank_definition_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_definition IS 'the window query that lists a metric''s entries';

CREATE FUNCTION approx_rank_page_json(
    metric text, n bigint DEFAULT 100, from_place bigint DEFAULT 1,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX")) RETURNS json
    AS 'MODULE_PATHNAME', 'approx_rank_page_json_v1' LANGUAGE C STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION approx_rank_page_json IS 'the rows of approx_rank_page() as one JSON array';

-- Citus.  The function checks the caller's rights on each shard that it reads.

CREATE FUNCTION approx_rank_ask_shard(request bytea, shard regclass) RETURNS bytea
    AS 'MODULE_PATHNAME', 'approx_rank_ask_shard_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_ask_shard IS
    'internal: answers another node of a Citus cluster about the shards that are here';
