\echo Use "CREATE EXTENSION approx_rank" to load this file. \quit

-- Defining

CREATE FUNCTION approx_rank_trigger() RETURNS trigger
    AS 'MODULE_PATHNAME', 'approx_rank_trigger_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_trigger IS
    'reports a tracked table''s changes; approx_rank_track creates the triggers that call it';

CREATE FUNCTION approx_rank_track(
    metric text, score_table regclass, id_column name, score_column name,
    ascending boolean DEFAULT false,
    board_column name DEFAULT NULL,
    exclude_column name DEFAULT NULL,
    top_size integer DEFAULT 1000,
    low_max integer DEFAULT 300,
    public_read boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_track_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_track IS 'defines a metric: starts ranking a table by a score column';

CREATE FUNCTION approx_rank_untrack(metric text, missing_ok boolean DEFAULT false)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'approx_rank_untrack_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_untrack IS 'removes a metric or a clone; the table stays as it is';

-- Reading.  A score or an id may also be text, so an untyped parameter loses no precision.
-- A parallel worker would lack its leader's state of the board, hence RESTRICTED.

CREATE FUNCTION approx_rank(metric text, score anyelement, board anycompatible DEFAULT NULL::text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank(text, anyelement, anycompatible) IS
    'the rank that a score has, or would have';

CREATE FUNCTION approx_rank(metric text, score text, board anycompatible DEFAULT NULL::text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank(text, text, anycompatible) IS
    'the rank that a score, given as text, has or would have';

CREATE FUNCTION approx_rank_detail(
    metric text, score anyelement, board anycompatible DEFAULT NULL::text,
    OUT rank bigint, OUT best bigint, OUT worst bigint, OUT entries bigint,
    OUT top_percent float8, OUT as_of timestamptz)
    AS 'MODULE_PATHNAME', 'approx_rank_detail_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_detail(text, anyelement, anycompatible) IS
    'a score''s rank, with its bounds, its percentile and its age';

CREATE FUNCTION approx_rank_detail(
    metric text, score text, board anycompatible DEFAULT NULL::text,
    OUT rank bigint, OUT best bigint, OUT worst bigint, OUT entries bigint,
    OUT top_percent float8, OUT as_of timestamptz)
    AS 'MODULE_PATHNAME', 'approx_rank_detail_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_detail(text, text, anycompatible) IS
    'the rank of a score given as text, with its bounds, its percentile and its age';

CREATE FUNCTION approx_rank_count(metric text, board anycompatible DEFAULT NULL::text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_count_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_count IS 'the exact number of entries on a board';

CREATE FUNCTION approx_rank_top(
    metric text, n bigint DEFAULT 100, skip bigint DEFAULT 0,
    board anycompatible DEFAULT NULL::text)
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_top_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 100;
COMMENT ON FUNCTION approx_rank_top IS 'a page of a board''s best entries, exact and from memory';

CREATE FUNCTION approx_rank_around(
    metric text, id anyelement, n bigint DEFAULT 5, board anycompatible DEFAULT NULL::text)
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;
COMMENT ON FUNCTION approx_rank_around(text, anyelement, bigint, anycompatible) IS
    'an entry and up to n on each side of it';

CREATE FUNCTION approx_rank_around(
    metric text, id text, n bigint DEFAULT 5, board anycompatible DEFAULT NULL::text)
    RETURNS TABLE (rank bigint, id text, score numeric)
    AS 'MODULE_PATHNAME', 'approx_rank_around_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 11;
COMMENT ON FUNCTION approx_rank_around(text, text, bigint, anycompatible) IS
    'the entry with an id given as text, and up to n on each side of it';

CREATE FUNCTION approx_rank_score_at(
    metric text, rank bigint, board anycompatible DEFAULT NULL::text)
    RETURNS numeric
    AS 'MODULE_PATHNAME', 'approx_rank_score_at_v1' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_score_at IS 'the score of the entry in a place, such as a reward border';

CREATE FUNCTION approx_rank_histogram(
    metric text, bins bigint DEFAULT 20, board anycompatible DEFAULT NULL::text)
    RETURNS TABLE (low numeric, high numeric, entries bigint, bar text)
    AS 'MODULE_PATHNAME', 'approx_rank_histogram_v1' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 20;
COMMENT ON FUNCTION approx_rank_histogram IS 'a picture of a board''s scores, in bins of equal width';

-- Ending an event

CREATE FUNCTION approx_rank_finalize(
    metric text, result_table text,
    tie_break_column name DEFAULT NULL,
    board anycompatible DEFAULT NULL::text,
    from_table regclass DEFAULT NULL,
    replace boolean DEFAULT false)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'approx_rank_finalize_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_finalize IS 'writes every entry''s exact rank and place to a new table';

-- Operating

CREATE FUNCTION approx_rank_verify(
    metric text,
    OUT ok boolean, OUT entries bigint, OUT mean_error float8, OUT max_error float8,
    OUT problem text)
    AS 'MODULE_PATHNAME', 'approx_rank_verify_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_verify IS
    'compares a metric''s boards with its table; errors are in percent of the rank';

CREATE FUNCTION approx_rank_rebuild(metric text) RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_rebuild_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_rebuild IS 'rebuilds and refits a metric now, while reads and writes go on';

CREATE FUNCTION approx_rank_list_metrics()
    RETURNS TABLE (
        metric text, score_table regclass, id_column name, score_column name, ascending boolean,
        board_column name, exclude_column name, top_size integer, low_max integer,
        public_read boolean, state text, boards bigint, entries bigint, bytes bigint,
        builds bigint, last_build_at timestamptz, last_build_duration interval,
        last_build_reason text, rows_scanned bigint, last_error text)
    AS 'MODULE_PATHNAME', 'approx_rank_list_metrics_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION approx_rank_list_metrics IS 'the rows of the view approx_rank_metrics';

CREATE VIEW approx_rank_metrics AS SELECT * FROM approx_rank_list_metrics();
COMMENT ON VIEW approx_rank_metrics IS 'each metric''s definition, state, size and last build';

CREATE FUNCTION approx_rank_list_boards()
    RETURNS TABLE (
        metric text, board text, entries bigint, bytes bigint, best_score numeric,
        widest_bound bigint)
    AS 'MODULE_PATHNAME', 'approx_rank_list_boards_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 100;
COMMENT ON FUNCTION approx_rank_list_boards IS 'the rows of the view approx_rank_boards';

CREATE VIEW approx_rank_boards AS SELECT * FROM approx_rank_list_boards();
COMMENT ON VIEW approx_rank_boards IS 'each board''s entries, size, best score and widest bound';

CREATE FUNCTION approx_rank_get_info(
    OUT memory_used bigint, OUT memory_allowed bigint, OUT worker_state text,
    OUT worker_pid integer, OUT publishing boolean, OUT faults bigint)
    AS 'MODULE_PATHNAME', 'approx_rank_get_info_v1' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION approx_rank_get_info IS 'the row of the view approx_rank_info';

CREATE VIEW approx_rank_info AS SELECT * FROM approx_rank_get_info();
COMMENT ON VIEW approx_rank_info IS 'the server''s memory for boards, its worker, and faults found';

-- Several servers.  The library reads both tables by column number.

CREATE TABLE approx_rank_images (
    metric text COLLATE "C" NOT NULL,
    part bytea NOT NULL,
    source text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    received boolean NOT NULL,
    definition oid NOT NULL,
    as_of timestamptz NOT NULL,
    boards integer NOT NULL,
    entries bigint NOT NULL,
    image bytea NOT NULL,
    PRIMARY KEY (metric, part, source, created_at)
) WITH (
    -- Vacuum's truncation takes a lock that would stall a standby's readers.
    vacuum_truncate = false, toast.vacuum_truncate = false,
    autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05
);
ALTER TABLE approx_rank_images ALTER image SET STORAGE EXTERNAL;
COMMENT ON TABLE approx_rank_images IS
    'each source''s published boards, and a head row with an empty part; replication carries it';

CREATE TABLE approx_rank_attachments (
    metric text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    score_table regclass NOT NULL,
    PRIMARY KEY (metric, source)
);
COMMENT ON TABLE approx_rank_attachments IS
    'the sources that count in this server''s ranks; see approx_rank_attach';

CREATE FUNCTION approx_rank_receive() RETURNS trigger
    AS 'MODULE_PATHNAME', 'approx_rank_receive_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_receive IS
    'tells readers of new images, and keeps replicated ones from going round in circles';

CREATE TRIGGER receive BEFORE INSERT OR UPDATE OR DELETE ON approx_rank_images
    FOR EACH ROW EXECUTE FUNCTION approx_rank_receive();
CREATE TRIGGER receive BEFORE INSERT OR UPDATE OR DELETE ON approx_rank_attachments
    FOR EACH ROW EXECUTE FUNCTION approx_rank_receive();
CREATE TRIGGER guard BEFORE TRUNCATE ON approx_rank_images
    FOR EACH STATEMENT EXECUTE FUNCTION approx_rank_receive();
ALTER TABLE approx_rank_images ENABLE ALWAYS TRIGGER receive;
ALTER TABLE approx_rank_attachments ENABLE ALWAYS TRIGGER receive;

CREATE FUNCTION approx_rank_export(metric text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'approx_rank_export_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_export IS 'this server''s boards of a metric, as a checksummed image';

CREATE FUNCTION approx_rank_import(metric text, source text, image bytea) RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_import_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_import IS
    'stores and attaches a source''s image; without a table here, the metric is a read-only clone';

CREATE FUNCTION approx_rank_attach(metric text, source text) RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_attach_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_attach IS 'counts a source''s entries in this server''s ranks';

CREATE FUNCTION approx_rank_detach(metric text, source text) RETURNS void
    AS 'MODULE_PATHNAME', 'approx_rank_detach_v1' LANGUAGE C;
COMMENT ON FUNCTION approx_rank_detach IS 'stops counting a source''s entries; its image stays';

CREATE FUNCTION approx_rank_list_sources()
    RETURNS TABLE (metric text, source text, attached boolean, entries bigint, as_of timestamptz)
    AS 'MODULE_PATHNAME', 'approx_rank_list_sources_v1' LANGUAGE C PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION approx_rank_list_sources IS 'the rows of the view approx_rank_sources';

CREATE VIEW approx_rank_sources AS SELECT * FROM approx_rank_list_sources();
COMMENT ON VIEW approx_rank_sources IS 'other servers'' images of each metric, and how old they are';

-- The views filter their rows by the caller's rights.
GRANT SELECT ON approx_rank_metrics, approx_rank_boards, approx_rank_info, approx_rank_sources
    TO PUBLIC;
REVOKE ALL ON approx_rank_images, approx_rank_attachments FROM PUBLIC;
REVOKE ALL ON FUNCTION approx_rank_import, approx_rank_attach, approx_rank_detach FROM PUBLIC;
