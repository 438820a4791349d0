BEGIN;
LOCK seasons IN SHARE MODE;
SELECT expect(approx_rank_count('seasons') = count(*)
	AND approx_rank('seasons', 200) = 1 + count(*) FILTER (WHERE score > 200), 'ranks after DDL')
FROM seasons;
COMMIT;
