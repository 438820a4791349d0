-- A board counts every row, so a role under row-level security may not read it.
\i sql/include/helpers.sql

CREATE ROLE regress_owner;
CREATE ROLE regress_player;
CREATE ROLE regress_auditor BYPASSRLS;
SET ROLE regress_owner;
CALL create_scores('scores', 400);
GRANT ALL ON scores TO PUBLIC;
SELECT approx_rank_track('m', 'scores', 'id', 'points', top_size => 10);
CREATE VIEW reads AS
SELECT code, count(*) AS functions
FROM unnest(ARRAY[$$('m', 1)$$, $$_detail('m', 1)$$, $$_count('m')$$, $$_top('m', 1)$$, $$_around('m', 1)$$,
                  $$_score_at('m', 1)$$, $$_histogram('m')$$]) call, outcome('SELECT approx_rank' || call) code
GROUP BY code;
GRANT SELECT ON reads TO PUBLIC;

-- It holds as soon as it is switched on.
SET ROLE regress_player;
TABLE reads;
SET ROLE regress_owner;
ALTER TABLE scores ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_row ON scores USING (id = 1);
SET ROLE regress_player;
TABLE reads;
SELECT approx_rank('m', points) FROM scores; \echo :SQLSTATE
SELECT count(entries) AS counts, (SELECT count(*) FROM approx_rank_boards) AS boards FROM approx_rank_metrics;
SET row_security = off;
TABLE reads;
RESET row_security;

-- Final results are never partial, also when the policy is behind a view.
SELECT approx_rank_finalize('m', 'results'); \echo :SQLSTATE
CREATE VIEW my_scores AS TABLE scores;
SELECT outcome($$SELECT approx_rank_finalize('m', 'results', from_table => 'my_scores')$$);
SELECT to_regclass('results'), current_setting('row_security') AS row_security;

-- The player's writes count.
UPDATE scores SET points = 2000000;

-- The owner and a role that bypasses it may read, until it is forced on the owner.
SET ROLE regress_auditor;
SELECT * FROM approx_rank_top('m', 1);
SELECT approx_rank_finalize('m', 'results');
SET ROLE regress_owner;
TABLE reads;
ALTER TABLE scores FORCE ROW LEVEL SECURITY;
TABLE reads;
SELECT call, outcome('SELECT ' || call)
FROM unnest(ARRAY[$$approx_rank_finalize('m', 'forced')$$, $$approx_rank_verify('m')$$, $$approx_rank_export('m')$$,
                  $$approx_rank_rebuild('m')$$]) call;

-- With public_read a player sees all entries, whoever builds the board.
SELECT approx_rank_track('open', 'scores', 'id', 'points', top_size => 10, public_read => true);
SET ROLE regress_player;
SELECT approx_rank_count('open'), (SELECT count(*) FROM scores) AS visible,
       (SELECT count(*) FROM generate_series(1, 400) id, approx_rank_around('open', id, 0)) AS found;
SELECT outcome($$SELECT approx_rank_finalize('open', 'partial')$$);

RESET ROLE;
CALL check_ranks();
DROP OWNED BY regress_owner, regress_player, regress_auditor;
DROP ROLE regress_owner, regress_player, regress_auditor;
