-- Promise 5: half of a swap would move a rank.
SELECT expect(bool_and(approx_rank('swaps', score) = 301 - score), 'each commit is seen whole')
FROM generate_series(1, 300) AS score;
