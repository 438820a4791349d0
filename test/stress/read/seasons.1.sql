SELECT expect(approx_rank('seasons', -1) = approx_rank_count('seasons') + 1, 'a read during DDL');
