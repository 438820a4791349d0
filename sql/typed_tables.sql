-- ALTER TYPE ... CASCADE is a migration of each table that was declared OF the type.
\i sql/include/helpers.sql

CREATE TYPE entry AS (id int, points int, week int, note text);
CREATE TABLE plain OF entry;
CREATE TABLE weeks OF entry PARTITION BY LIST (week);
CREATE TABLE week1 (note text, week int, points int, id int);
ALTER TABLE weeks ATTACH PARTITION week1 DEFAULT;
INSERT INTO plain SELECT i, floor(1e4 * noise(i)), i % 2 FROM generate_series(1, 20) i;
INSERT INTO weeks TABLE plain;
SELECT approx_rank_track('plain', 'plain', 'id', 'points'),
       approx_rank_track('weeks', 'weeks', 'id', 'points', board_column => 'week'),
       approx_rank_track('week1', 'week1', 'id', 'week');
CALL check_ranks();

-- A new type keeps the metrics.
ALTER TYPE entry ALTER ATTRIBUTE points TYPE float8 CASCADE, ALTER ATTRIBUTE id TYPE bigint CASCADE;
INSERT INTO plain VALUES (5000000000, 1e6 + 0.5, 1);
INSERT INTO weeks VALUES (5000000000, 1e6 + 0.5, 1);
CALL check_ranks();

-- The server wants CASCADE, and we want a type that can be ranked.
SELECT outcome('ALTER TYPE entry ALTER ATTRIBUTE points TYPE real') AS retype,
       outcome('ALTER TYPE entry DROP ATTRIBUTE points') AS drop,
       outcome('ALTER TYPE entry ALTER ATTRIBUTE points TYPE text CASCADE') AS to_text;

-- Other changes leave the metrics alone.
ALTER TYPE entry RENAME ATTRIBUTE points TO score CASCADE;
ALTER TYPE entry ADD ATTRIBUTE spare int CASCADE, DROP ATTRIBUTE note CASCADE;
UPDATE plain SET score = -score WHERE id < 5;
UPDATE weeks SET score = -score WHERE id < 5;
CALL check_ranks();
CALL check_faults();

-- Dropping an attribute drops the metrics that use it, with both of their triggers.
SET client_min_messages = warning;
ALTER TYPE entry DROP ATTRIBUTE score CASCADE;
SELECT tgrelid::regclass, tgname FROM pg_trigger WHERE tgfoid = 'approx_rank_trigger'::regproc ORDER BY 2;
DROP TYPE entry CASCADE;
SELECT count(*) FROM approx_rank_metrics;
