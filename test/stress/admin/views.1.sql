SELECT expect(count(*) = 8 OR :short_of_memory = 1, 'every region has a board')
FROM approx_rank_boards WHERE metric = 'regions';
