-- The page creates its own tables.
CREATE EXTENSION approx_rank;
