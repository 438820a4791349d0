SELECT expect(count(*) = 8, 'every region has a board')
FROM approx_rank_boards WHERE metric = 'regions';
