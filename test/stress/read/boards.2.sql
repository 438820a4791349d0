-- One state also across a metric's boards, which come and go here.
SELECT expect(sum(approx_rank_count('teams', board)) = 30, 'no member is on two boards, or none')
FROM generate_series(0, 9) AS board, pg_sleep(CASE board WHEN 5 THEN 0.002 ELSE 0 END);
