-- Our triggers beside the user's own, and reads in the middle of a write.
\i sql/include/helpers.sql

CREATE TABLE scores (
    id int PRIMARY KEY, base int, points int GENERATED ALWAYS AS (base * 2) STORED,
    banned boolean, note text) WITH (autovacuum_enabled = false);
SELECT approx_rank_track('m', 'scores', 'id', 'points', exclude_column => 'banned');
INSERT INTO scores (id, base) SELECT i, i FROM generate_series(1, 10) i;

UPDATE scores SET note = 'a';
UPDATE scores SET base = base + id;
UPDATE scores SET banned = true WHERE id < 3;
UPDATE scores SET id = 11 WHERE id = 10;
CALL check_ranks();

-- A write that reads ranks between its rows.
CREATE FUNCTION nested(i int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    PERFORM approx_rank_count('m');
    RETURN i;
END $$;
INSERT INTO scores
    SELECT i, CASE WHEN i = 21 THEN i ELSE nested(i) END FROM generate_series(21, 23) i;
CALL check_ranks();

-- A statement that fails half way leaves nothing.
SELECT outcome($$UPDATE scores SET base = 1000 / (id - 9)$$);
CALL check_ranks();

-- A user's AFTER triggers fire as ever, with their transition tables.
CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        RAISE NOTICE 'row %', NEW.id;
    ELSE
        RAISE NOTICE '% rows', (SELECT count(*) FROM changed);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER each_statement AFTER UPDATE ON scores REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION say();
UPDATE scores SET note = 'b' WHERE id < 4;
DROP TRIGGER each_statement ON scores;
CREATE TRIGGER each_row AFTER UPDATE ON scores FOR EACH ROW EXECUTE FUNCTION say();
UPDATE scores SET note = 'c' WHERE id = 5;
DROP TRIGGER each_row ON scores;

-- A BEFORE trigger can change any column, also under a statement prepared earlier.
PREPARE annotate AS UPDATE scores SET note = 'd' WHERE id = 6;
EXECUTE annotate;
CREATE FUNCTION reward() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.base := NEW.base + 100;
    RETURN NEW;
END $$;
CREATE TRIGGER reward BEFORE UPDATE ON scores FOR EACH ROW EXECUTE FUNCTION reward();
EXECUTE annotate;
SELECT * FROM approx_rank_top('m', 1);
CALL check_ranks();
DEALLOCATE annotate;

-- A partition may number its columns otherwise, and a row may leave it.
CREATE TABLE parts (id int, points int, region int, note text) PARTITION BY LIST (region);
CREATE TABLE part1 (note text, region int, points int, id int);
CREATE TABLE part2 PARTITION OF parts FOR VALUES IN (2);
ALTER TABLE parts ATTACH PARTITION part1 FOR VALUES IN (1);
SELECT approx_rank_track('p', 'parts', 'id', 'points');
INSERT INTO parts SELECT i, i, 1 + i % 2 FROM generate_series(1, 10) i;
UPDATE parts SET points = points * 3;
UPDATE parts SET note = 'e';
UPDATE parts SET region = 3 - region WHERE id < 6;
UPDATE part1 SET points = points + 1;
CALL check_ranks('p');
CALL check_faults();
