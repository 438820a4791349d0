\echo Use "ALTER EXTENSION approx_rank UPDATE TO '0.2.0'" to load this file. \quit

-- Users' views, functions, grants and dumps name the released functions by their signatures, so
-- none is dropped.  A function with new options is a second one of the same name, which also
-- requires EXECUTE on the first.  Its metric has this type, so that a call which suits both is
-- not ambiguous, and goes to the first.

CREATE DOMAIN approx_rank_name AS text;
COMMENT ON DOMAIN approx_rank_name IS 'a metric''s name; any text will do for it';

CREATE FUNCTION approx_rank_track(
    metric approx_rank_name, score_table regclass, id_column name, score_column name,
    ascending boolean DEFAULT false,
    board_column name DEFAULT NULL,
    exclude_column name DEFAULT NULL,
    top_size integer DEFAULT 1000,
    low_max integer DEFAULT 300,
    public_read boolean DEFAULT false,
    tie_break_column name DEFAULT NULL,
    exact boolean DEFAULT false,
    board_columns name[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_track_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_track(
    approx_rank_name, regclass, name, name, boolean, name, name, integer, integer, boolean,
    name, boolean, name[]) IS
    'defines a metric, which may have a tie-break, be exact, or have several board columns';

CREATE FUNCTION approx_rank_finalize(
    metric approx_rank_name, result_table text,
    tie_break_column name DEFAULT NULL,
    board anycompatible DEFAULT NULL::text,
    from_table regclass DEFAULT NULL,
    replace boolean DEFAULT false,
    wait boolean DEFAULT false,
    append boolean DEFAULT false)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_finalize_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_finalize(
    approx_rank_name, text, name, anycompatible, regclass, boolean, boolean, boolean) IS
    'writes exact ranks and places to a table; can wait for writers, and keep other boards';

-- The views gain columns, from new functions.  The released ones return the first columns.

CREATE FUNCTION approx_rank_list_metrics_v2()
    RETURNS TABLE (
        metric text, score_table regclass, id_column name, score_column name, ascending boolean,
        board_column name, exclude_column name, top_size integer, low_max integer,
        public_read boolean, state text, boards bigint, entries bigint, bytes bigint,
        builds bigint, last_build_at timestamptz, last_build_duration interval,
        last_build_reason text, rows_scanned bigint, last_error text,
        tie_break_column name, exact boolean, board_columns name[])
    AS 'MODULE_PATHNAME', 'approx_rank_list_metrics_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION approx_rank_list_metrics_v2 IS 'the rows of the view approx_rank_metrics';
COMMENT ON FUNCTION approx_rank_list_metrics IS 'the first columns of the view approx_rank_metrics';
CREATE OR REPLACE VIEW approx_rank_metrics AS SELECT * FROM approx_rank_list_metrics_v2();

CREATE FUNCTION approx_rank_get_info_v2(
    OUT memory_used bigint, OUT memory_allowed bigint, OUT worker_state text,
    OUT worker_pid integer, OUT publishing boolean, OUT faults bigint,
    OUT publishing_note text, OUT evictions bigint, OUT loads bigint)
    AS 'MODULE_PATHNAME', 'approx_rank_get_info_v1' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_get_info_v2 IS 'the row of the view approx_rank_info';
COMMENT ON FUNCTION approx_rank_get_info IS 'the first columns of the view approx_rank_info';
CREATE OR REPLACE VIEW approx_rank_info AS SELECT * FROM approx_rank_get_info_v2();
