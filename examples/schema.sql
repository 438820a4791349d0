-- The table behind both example programs: each player's best score of each week.
CREATE EXTENSION IF NOT EXISTS approx_rank;

CREATE TABLE scores (
    week   integer,
    player text,
    points bigint NOT NULL,
    PRIMARY KEY (week, player)
);

-- For places below the top 1000.  Ranks alone do not need it.
CREATE INDEX ON scores (week, points DESC, player COLLATE "C");

SELECT approx_rank_define('weekly', $$
    SELECT player, rank() OVER (PARTITION BY week ORDER BY points DESC) FROM scores $$);
