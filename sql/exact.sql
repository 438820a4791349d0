-- An exact board: every read is exact, and nothing scans the table after the first build.
\i sql/include/helpers.sql

CALL create_scores('scores', 4000);
ALTER TABLE scores ADD reached timestamptz, ADD banned boolean, ADD team int DEFAULT 0;
UPDATE scores SET reached = timestamptz '2030-01-01' + nullif(id % 17, 0) * interval '1 hour', team = id % 5 / 4;
SELECT approx_rank_track('exact', 'scores', 'id', 'points', exclude_column => 'banned',
                         tie_break_column => 'reached', top_size => 10, exact => true),
       approx_rank_track('exact teams', 'scores', 'id', 'points', true, 'team', 'banned', exact => true);
CALL check_ranks();
SELECT ok, entries, mean_error, max_error FROM approx_rank_verify('exact');
CREATE TABLE first_builds AS SELECT metric, builds FROM approx_rank_metrics;

-- The top goes to any depth.
SELECT count(*), min(rank) FROM approx_rank_top('exact', 100, 3950);
SELECT count(*) FROM approx_rank_top('exact', 9223372036854775807, 9223372036854775807);

-- Most are banned, the rest fall, and one transaction changes every row three times.
CREATE VIEW scans AS
SELECT scans FROM reads_of($$
    SELECT approx_rank('exact', 5), approx_rank_top('exact', 1, 700), approx_rank_of('exact', 70),
           approx_rank_place('exact', 70), approx_rank_page('exact', 1, 700), approx_rank_around('exact', 70),
           approx_rank_page_around('exact', 70), approx_rank_score_at('exact', 700),
           approx_rank_histogram('exact')$$);
BEGIN;
UPDATE scores SET banned = true WHERE points > 10000;
TABLE scans;
CALL check_ranks();
COMMIT;
TABLE scans;
UPDATE scores SET points = -points WHERE points > 100;
CALL check_places();
BEGIN;
UPDATE scores SET banned = false;
UPDATE scores SET points = points + id % 3, team = 1 - team;
SAVEPOINT s;
DELETE FROM scores WHERE id > 10;
CALL check_places();
ROLLBACK TO s;
UPDATE scores SET reached = reached - id * interval '1 second';
TABLE scans;
CALL check_places();
COMMIT;
CALL check_ranks();
SELECT metric, m.builds - f.builds AS more_builds, ok
FROM approx_rank_metrics m JOIN first_builds f USING (metric), approx_rank_verify(metric) ORDER BY metric;

-- A long list holds the same places.
SELECT approx_rank_track('long', 'scores', 'id', 'points', tie_break_column => 'reached', top_size => 2500),
       approx_rank_track('short', 'scores', 'id', 'points', true, tie_break_column => 'reached', top_size => 10);
CALL check_places('long');
DELETE FROM scores WHERE points > 80;
UPDATE scores SET points = 900 - points WHERE id % 6 = 0;
CALL check_places('long');
CALL check_ranks('long');

-- Live places are the final ones.
SELECT metric, approx_rank_finalize(metric, metric || '_final') FROM unnest('{exact,long,short}'::text[]) metric;
SELECT metric, count(*) AS agree
FROM (SELECT 'exact' AS metric, place, rank, id FROM exact_final
      UNION ALL SELECT 'long', place, rank, id FROM long_final
      UNION ALL SELECT 'short', place, rank, id FROM short_final) f
JOIN (SELECT metric, place, rank, id::bigint
      FROM unnest('{exact,long,short}'::text[]) metric, approx_rank_page(metric, 100000)) p
     USING (metric, place, rank, id)
GROUP BY metric ORDER BY metric;
SELECT count(approx_rank_untrack(metric)) FROM unnest('{long,short,exact teams}'::text[]) metric;

-- Verification finds a write that the trigger missed, at any depth: of a tie-break, an id or a score.
\set verify_and_repair 'SELECT ok, problem FROM approx_rank_verify(''exact''); SELECT FROM approx_rank_rebuild(''exact'')'
SELECT id AS deep FROM exact_final JOIN scores USING (id) WHERE place > 3000 AND scores.reached IS NOT NULL
ORDER BY place LIMIT 1 \gset
SELECT FROM unseen('UPDATE scores SET reached = reached + interval ''1 microsecond'' WHERE id = ' || :deep);
:verify_and_repair;
SELECT FROM unseen('UPDATE scores SET id = 0 WHERE id = ' || :deep);
:verify_and_repair;
SELECT FROM unseen('UPDATE scores SET points = points - 1 WHERE id = 0');
:verify_and_repair;
:verify_and_repair;

-- Each of the three was counted as a fault.
CALL check_faults();
