-- approx_rank_score_at: the score in a given place.
\i sql/include/helpers.sql

CREATE TABLE scores (id int, points int);
SELECT approx_rank_track('m', 'scores', 'id', 'points'),
       approx_rank_track('lowest', 'scores', 'id', 'points', ascending => true);
SELECT approx_rank_score_at('m', 1);

-- Every entry has a place of its own, also in a tie.
INSERT INTO scores VALUES (1, 90), (2, 70), (3, 70), (4, 0), (5, -3);
SELECT place, approx_rank_score_at('m', place) AS m, approx_rank_score_at('lowest', place) AS lowest
FROM generate_series(1, 6) place;
SELECT approx_rank_score_at('m', 9223372036854775807), approx_rank_score_at('m', NULL);
SELECT approx_rank_score_at('m', 0); \echo :SQLSTATE

-- In the middle it is an estimate.  It never rises with the place, it is a
-- whole number, it earns that place, and a point less does not.
CALL create_scores('many', 5000);
SELECT approx_rank_track('many', 'many', 'id', 'points', top_size => 20);
WITH borders AS (
    SELECT place, approx_rank_score_at('many', place) AS border
    FROM generate_series(1, 5000) place)
SELECT count(border) AS places, bool_and(border <= previous) AS falls,
       bool_and(border = trunc(border)) AS whole,
       bool_and(approx_rank('many', border) <= place) AS earns_place,
       bool_and(approx_rank('many', border - 1) > place) AS is_least
FROM (SELECT *, lag(border) OVER (ORDER BY place) AS previous FROM borders) b;

-- The true score of a place nearby, as promised for ranks: 2% or 50.
WITH sorted AS (SELECT array_agg(points ORDER BY points DESC) AS points FROM many)
SELECT bool_and(approx_rank_score_at('many', place)
                BETWEEN points[least(place + slack, 5000)] AND points[greatest(place - slack, 1)]) AS near
FROM sorted, generate_series(1, 5000, 13) place, greatest(50, place / 50) slack;
CALL check_ranks();
