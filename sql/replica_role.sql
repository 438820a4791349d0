-- No write is missed under session_replication_role = replica.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF scores FOR VALUES FROM (0) TO (100);
CREATE TABLE high PARTITION OF scores DEFAULT;
CREATE TRIGGER theirs BEFORE UPDATE ON low FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
INSERT INTO scores SELECT i, i FROM generate_series(1, 200) i;
SELECT approx_rank_track('m', 'scores', 'id', 'points');
CREATE FUNCTION modes_after(command text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE command;
    RETURN (SELECT string_agg(DISTINCT tgenabled::text, '') FROM pg_trigger
            WHERE tgfoid = 'approx_rank_trigger'::regproc);
END $$;

-- However our triggers are enabled, they fire ALWAYS.  Other triggers are left alone.
SELECT command, modes_after(command) FROM (VALUES
    ('ALTER TABLE scores ENABLE TRIGGER ALL'),
    ('ALTER TABLE scores DISABLE TRIGGER USER'),
    ('ALTER TABLE scores ENABLE TRIGGER USER'),
    ('ALTER TABLE scores ENABLE TRIGGER approx_rank_m_rows'),
    ('ALTER TABLE scores ENABLE REPLICA TRIGGER approx_rank_m_rows'),
    ('ALTER TABLE ONLY scores ENABLE TRIGGER ALL'),
    ('ALTER TABLE low DISABLE TRIGGER ALL, ENABLE TRIGGER ALL'),
    ('CREATE OR REPLACE TRIGGER approx_rank_m_rows AFTER INSERT OR UPDATE OR DELETE ON scores '
     'FOR EACH ROW EXECUTE FUNCTION approx_rank_trigger(m)')) c(command);
SELECT tgenabled FROM pg_trigger WHERE tgname = 'theirs';
CALL check_ranks();
SET session_replication_role = replica;
DELETE FROM scores WHERE id % 10 = 0;
RESET session_replication_role;
CALL check_ranks();

-- So do those that receive other servers' images.
ALTER TABLE approx_rank_images DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
ALTER TABLE approx_rank_attachments ENABLE TRIGGER receive;
SELECT tgrelid::regclass, tgname, tgenabled FROM pg_trigger
WHERE tgfoid = 'approx_rank_receive'::regproc ORDER BY tgrelid::regclass::text, tgname;

-- Triggers as version 0.1.0 left them after ENABLE TRIGGER.  The ALTERs make backends notice.
SELECT modes_after($$UPDATE pg_trigger SET tgenabled = 'O' WHERE tgfoid = 'approx_rank_trigger'::regproc;
                     ALTER TABLE low SET (fillfactor = 90); ALTER TABLE high SET (fillfactor = 90)$$);
CALL check_ranks();
SET session_replication_role = replica;
DELETE FROM scores WHERE id % 10 = 1;
CALL check_ranks();
INSERT INTO scores VALUES (1000, 1000);
CALL check_ranks();
WITH moved AS (UPDATE low SET points = -points) SELECT 1;
CALL check_ranks();
COPY scores FROM stdin;
2000	2000
\.
CALL check_ranks();
BEGIN;
DELETE FROM high WHERE id % 10 = 2;
CALL check_ranks();
DELETE FROM high WHERE id % 10 = 3;
CALL check_ranks();
COMMIT;
RESET session_replication_role;
CALL check_ranks();
SELECT modes_after($$SELECT approx_rank_track('m', 'scores', 'id', 'points')$$);
CALL check_faults();
