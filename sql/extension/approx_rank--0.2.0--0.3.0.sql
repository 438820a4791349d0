\echo Use "ALTER EXTENSION approx_rank UPDATE TO '0.3.0'" to load this file. \quit

CREATE FUNCTION approx_rank_list_status()
    RETURNS TABLE (
        metric text,
        publish_top_lag interval, publish_lag interval, unpublished_boards bigint,
        missing_sources text[])
    AS 'MODULE_PATHNAME', 'approx_rank_list_status_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION approx_rank_list_status IS 'the rows of the view approx_rank_status';

CREATE VIEW approx_rank_status AS SELECT * FROM approx_rank_list_status();
COMMENT ON VIEW approx_rank_status IS 'what keeps each metric''s answers from being fast, fresh or whole';
COMMENT ON COLUMN approx_rank_status.metric IS 'the name of a metric or a clone';
COMMENT ON COLUMN approx_rank_status.publish_top_lag IS
    'how long a change to a top list has waited to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.publish_lag IS
    'how long any change has waited to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.unpublished_boards IS
    'how many boards wait to be published; null if nothing is published here';
COMMENT ON COLUMN approx_rank_status.missing_sources IS
    'the attached sources that have sent no image, and so count as empty';

-- The view filters its rows by the caller's rights.
GRANT SELECT ON approx_rank_status TO PUBLIC;
