SELECT expect(ok, 'verify: ' || problem) FROM approx_rank_verify('seasons');
