\set day random(0, 19)
SELECT expect(count(*) = 5, 'a day has its top list') FROM approx_rank_top('days', 5, 0, :day);
\set exact random(0, 1)
\set week random(2, 5)
SELECT expect(count(*) IN (0, 300) AND count(DISTINCT id) = count(*), 'a week is whole or gone')
FROM approx_rank_page((ARRAY['weeks', 'exact weeks'])[:exact + 1], 1000, 1, :week);
