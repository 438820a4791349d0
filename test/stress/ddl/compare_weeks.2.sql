BEGIN;
LOCK weeks IN SHARE MODE;
SELECT expect(wrong_places(metric, 'SELECT id, score, 0 AS tie FROM weeks WHERE board = ' || week,
	week) = 0, format('week %s of %s after DDL', week, metric))
FROM unnest(ARRAY['weeks', 'exact weeks']) AS metric, generate_series(0, 5) AS week;
COMMIT;
