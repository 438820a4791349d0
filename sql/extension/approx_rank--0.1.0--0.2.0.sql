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

-- A board that is left out is an error where one is needed, while a NULL board gives NULL.  The
-- library tells the two apart by the default's collation, which the server would strip from a bare
-- NULL.  Nothing else changes here.

CREATE OR REPLACE FUNCTION approx_rank(
    metric text, score anyelement,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank(
    metric text, score text,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank_detail(
    metric text, score anyelement,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"),
    OUT rank bigint, OUT best bigint, OUT worst bigint, OUT entries bigint,
    OUT top_percent float8, OUT as_of timestamptz)
    AS 'MODULE_PATHNAME', 'approx_rank_detail_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank_detail(
    metric text, score text,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"),
    OUT rank bigint, OUT best bigint, OUT worst bigint, OUT entries bigint,
    OUT top_percent float8, OUT as_of timestamptz)
    AS 'MODULE_PATHNAME', 'approx_rank_detail_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank_count(
    metric text,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_count_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank_top(
    metric text, n bigint DEFAULT 100, skip bigint DEFAULT 0,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_top_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 100;

CREATE OR REPLACE FUNCTION approx_rank_around(
    metric text, id anyelement, n bigint DEFAULT 5,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;

CREATE OR REPLACE FUNCTION approx_rank_around(
    metric text, id text, n bigint DEFAULT 5,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;

CREATE OR REPLACE FUNCTION approx_rank_score_at(
    metric text, rank bigint,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS numeric
    AS 'MODULE_PATHNAME', 'approx_rank_score_at_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;

CREATE OR REPLACE FUNCTION approx_rank_histogram(
    metric text, bins bigint DEFAULT 20,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (low numeric, high numeric, entries bigint, bar text)
    AS 'MODULE_PATHNAME', 'approx_rank_histogram_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 20;

-- Ranks by id, exact places and pages.  An id may also be text, as for approx_rank_around.

CREATE FUNCTION approx_rank_of(
    metric text, id anyelement,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_of_v1' LANGUAGE C STABLE PARALLEL RESTRICTED COST 50;
COMMENT ON FUNCTION approx_rank_of(text, anyelement, anycompatible) IS
    'the rank of the entry with an id';

CREATE FUNCTION approx_rank_of(
    metric text, id text,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_of_v1' LANGUAGE C STABLE PARALLEL RESTRICTED COST 50;
COMMENT ON FUNCTION approx_rank_of(text, text, anycompatible) IS
    'the rank of the entry with an id given as text';

CREATE FUNCTION approx_rank_place(
    metric text, id anyelement,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_place_v1' LANGUAGE C STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION approx_rank_place(text, anyelement, anycompatible) IS
    'the exact place of the entry with an id';

CREATE FUNCTION approx_rank_place(
    metric text, id text,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_place_v1' LANGUAGE C STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION approx_rank_place(text, text, anycompatible) IS
    'the exact place of the entry with an id given as text';

CREATE FUNCTION approx_rank_page(
    metric text, n bigint DEFAULT 100, from_place bigint DEFAULT 1,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (place bigint, rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_page_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 100;
COMMENT ON FUNCTION approx_rank_page(text, bigint, bigint, anycompatible) IS
    'n entries from any place on, with exact places and ranks';

CREATE FUNCTION approx_rank_page_around(
    metric text, id anyelement, n bigint DEFAULT 11,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (place bigint, rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_page_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;
COMMENT ON FUNCTION approx_rank_page_around(text, anyelement, bigint, anycompatible) IS
    'n entries around the one with an id, with exact places and ranks';

CREATE FUNCTION approx_rank_page_around(
    metric text, id text, n bigint DEFAULT 11,
    board anycompatible DEFAULT coalesce(NULL::text COLLATE "POSIX"))
    RETURNS TABLE (place bigint, rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_page_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;
COMMENT ON FUNCTION approx_rank_page_around(text, text, bigint, anycompatible) IS
    'n entries around the one with an id given as text, with exact places and ranks';

-- A restore with --disable-triggers could leave these firing on origin only.

ALTER TABLE approx_rank_images ENABLE ALWAYS TRIGGER receive;
ALTER TABLE approx_rank_attachments ENABLE ALWAYS TRIGGER receive;
