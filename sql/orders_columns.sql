-- Rights, renames, type changes and drops treat every key as they treat a score.
\i sql/include/helpers.sql
\i sql/include/orders.sql

CREATE TABLE scores (id int PRIMARY KEY, points int, a int, b int2, c int, other int) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF scores FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 (other int, c int, b int2, a int, points int, id int NOT NULL);
ALTER TABLE scores ATTACH PARTITION part1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO scores SELECT i, i % 3, i % 2, nullif(i % 5, 0), nullif(i % 7, 0) - 1 FROM generate_series(1, 400) i;
SELECT define_order('m', 'scores', '{points DESC, a, b DESC}', '{c NULLS FIRST}', 'id DESC', 'dense_rank');
CALL check_orders();

-- Reading needs SELECT on each of them.
CREATE ROLE regress_order_reader;
CREATE FUNCTION read_without(missing text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    GRANT SELECT (id, points, a, b, c) ON scores TO regress_order_reader;
    EXECUTE format('REVOKE SELECT (%I) ON scores FROM regress_order_reader', missing);
    SET LOCAL ROLE regress_order_reader;
    result := outcome($query$SELECT approx_rank_of('m', 1)$query$);
    RESET ROLE;
    RETURN result;
END $$;
SELECT read_without('a');
SELECT read_without('b');
SELECT read_without('c');
SELECT read_without('other');
DROP OWNED BY regress_order_reader;
DROP ROLE regress_order_reader;

ALTER TABLE scores RENAME b TO second;
ALTER TABLE scores RENAME c TO third;
UPDATE orders SET window_keys = '{points DESC, a, second DESC}', tie_breaks = '{third NULLS FIRST}';
UPDATE scores SET second = second + 1, third = third - 1 WHERE id % 31 = 0;
CALL check_orders();
SELECT final_differences('m');

-- A new type has another width, also for the changes that the transaction made before and after.
BEGIN;
UPDATE scores SET second = 9 WHERE id = 5;
ALTER TABLE scores ALTER second TYPE bigint USING second * -1e15;
UPDATE scores SET second = 8 WHERE id = 6;
CALL check_orders();
COMMIT;
CALL check_orders();
ALTER TABLE scores ALTER a TYPE boolean USING a = 0, ALTER third TYPE numeric;
UPDATE scores SET third = 2.5 WHERE id % 29 = 0;
CALL check_orders();
SELECT final_differences('m');
ALTER TABLE scores ALTER third TYPE text;
CALL check_faults();

ALTER TABLE scores DROP COLUMN second;
SET client_min_messages = warning;
ALTER TABLE scores DROP COLUMN third CASCADE;
RESET client_min_messages;
SELECT count(*) AS triggers FROM pg_trigger WHERE tgfoid = 'approx_rank_trigger'::regproc;
