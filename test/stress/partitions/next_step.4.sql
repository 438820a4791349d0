-- Takes a week from the state that it is in, even after a crash, to another.
\set week random(2, 5)
\set way random(1, 4)
SELECT to_regclass('week_:week') IS NULL AS absent, count(*) = 0 AS detached,
	count(*) FILTER (WHERE inhdetachpending) AS detaching
FROM pg_inherits WHERE inhrelid = to_regclass('week_:week') \gset
SELECT coalesce(min(inhrelid::bigint), 0) AS unfinished FROM pg_inherits WHERE inhdetachpending \gset
\if :detaching
ALTER TABLE weeks DETACH PARTITION week_:week FINALIZE;
\elif :absent
CREATE TABLE week_:week PARTITION OF weeks FOR VALUES IN (:week);
INSERT INTO weeks SELECT * FROM week_rows(:week);
SELECT reach('partitions created');
\elif :detached
UPDATE week_:week SET score = score / 2 + id % 13;
ALTER TABLE weeks ATTACH PARTITION week_:week FOR VALUES IN (:week);
SELECT reach('partitions attached');
\elif :way = 1
DROP TABLE week_:week;
SELECT reach('partitions dropped');
\elif :way = 2
TRUNCATE week_:week;
INSERT INTO weeks SELECT * FROM week_rows(:week);
SELECT reach('partitions truncated');
\elif :way = 3 OR :unfinished > 0
ALTER TABLE weeks DETACH PARTITION week_:week;
SELECT reach('partitions detached');
\else
ALTER TABLE weeks DETACH PARTITION week_:week CONCURRENTLY;
SELECT reach('partitions detached concurrently');
\endif
