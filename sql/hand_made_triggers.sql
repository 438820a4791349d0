-- The triggers are the definition, so a dump recreates them by hand.  Wrong ones are refused.
\i sql/include/helpers.sql

CALL create_scores('scores', 20);
CALL create_scores('others', 5);
ALTER TABLE others ADD note text;
SELECT approx_rank_track('m', 'scores', 'id', 'points');
CALL check_ranks();

-- Dumps hold this text, so every later version has to read it.
SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'scores'::regclass ORDER BY tgnargs \g (format=unaligned)
\set options 'id=1 score=2 board=0 exclude=0 version=1 ascending=1 top_size=7 low_max=-1 public_read=0'
\set row_trigger 'CREATE TRIGGER a AFTER INSERT OR UPDATE OR DELETE ON others FOR EACH ROW EXECUTE FUNCTION approx_rank_trigger'
\set definition_trigger 'CREATE TRIGGER b AFTER UPDATE OF id, points OR TRUNCATE ON others EXECUTE FUNCTION approx_rank_trigger'

-- Half a metric fails no write and serves no read, whichever half it is.
:row_trigger('n');
INSERT INTO others VALUES (6, 6);
SELECT approx_rank_count('n'); \echo :SQLSTATE
:definition_trigger('n', :'options');
SELECT ascending, top_size, low_max FROM approx_rank_metrics WHERE metric = 'n';
CALL check_ranks('n');
DROP TRIGGER a ON others;
UPDATE others SET points = -points;
SELECT approx_rank_count('n'); \echo :SQLSTATE
:row_trigger('n');
CALL check_ranks('n');

-- Dropping the definition leaves the row trigger, which untracking removes.
BEGIN;
DROP TRIGGER b ON others;
ALTER TABLE others DROP points;
INSERT INTO others VALUES (7);
SELECT outcome($$SELECT approx_rank_count('n')$$);
SELECT approx_rank_untrack('n');
SELECT count(*) AS triggers FROM pg_trigger WHERE tgrelid = 'others'::regclass;
ROLLBACK;

-- Tracking completes half a metric.
DROP TRIGGER b ON others;
SELECT approx_rank_track('n', 'others', 'id', 'points');
CALL check_ranks('n');
SELECT approx_rank_untrack('n');

-- Wrong timing, events, clauses or arguments.
CREATE TRIGGER t BEFORE INSERT ON others FOR EACH ROW EXECUTE FUNCTION approx_rank_trigger('n'); \echo :SQLSTATE
SELECT events, clauses, arguments,
       outcome(format('CREATE TRIGGER t %s ON others %s EXECUTE FUNCTION approx_rank_trigger(%s)',
                      events, clauses, replace(arguments, '@', quote_literal(:'options'))))
FROM (VALUES ('BEFORE INSERT OR UPDATE OR DELETE', 'FOR EACH ROW', 'n'),
             ('AFTER INSERT OR UPDATE', 'FOR EACH ROW', 'n'),
             ('AFTER INSERT OR UPDATE OF points OR DELETE', 'FOR EACH ROW', 'n'),
             ('AFTER INSERT OR UPDATE OR DELETE', 'FOR EACH ROW WHEN (false)', 'n'),
             ('AFTER INSERT OR UPDATE OR DELETE', 'FOR EACH STATEMENT', 'n'),
             ('AFTER INSERT OR UPDATE OR DELETE', 'FOR EACH ROW', ''),
             ('AFTER INSERT OR UPDATE OR DELETE', 'FOR EACH ROW', $$''$$),
             ('AFTER INSERT OR UPDATE OR DELETE', 'FOR EACH ROW', 'n, @'),
             ('AFTER UPDATE OF id, points OR INSERT', '', 'n, @'),
             ('AFTER UPDATE OF id, points OR TRUNCATE', '', 'n'),
             ('AFTER UPDATE OF id, points OR TRUNCATE', '', 'n, nonsense'),
             ('AFTER UPDATE OF id OR TRUNCATE', '', 'n, @'),
             ('AFTER UPDATE OR TRUNCATE', '', 'n, @'),
             ('AFTER UPDATE OF id, note OR TRUNCATE', '', 'n, @')) t(events, clauses, arguments);
SELECT outcome($$CREATE CONSTRAINT TRIGGER t AFTER INSERT OR UPDATE OR DELETE ON others INITIALLY DEFERRED
                 FOR EACH ROW EXECUTE FUNCTION approx_rank_trigger('n')$$) AS deferred,
       outcome('SELECT approx_rank_trigger()') AS called;

-- Options that are out of range, or from a later version.
SELECT wrong, outcome(format('%s(n, %L)', :'definition_trigger', replace(:'options', "right", wrong)))
FROM (VALUES ('version=1', 'version=4'), ('top_size=7', 'top_size=0'), ('top_size=7', 'top_size=4294967303'),
             ('low_max=-1', 'low_max=-2'), ('score=2', 'score=0'), ('board=0', 'board=3'),
             ('public_read=0', 'public_read=0 more=1')) o("right", wrong);

-- A name that is in use, on another table or on its own, where it would count every row twice.
:row_trigger('m'); \echo :SQLSTATE
SELECT outcome(replace(:'row_trigger', 'others', 'scores') || '(m)');

-- The TRIGGER privilege is not enough: a definition could make the table public.
CREATE ROLE regress_guest;
GRANT TRIGGER ON others, scores TO regress_guest;
SET ROLE regress_guest;
:definition_trigger('n', :'options'); \echo :SQLSTATE
SELECT outcome(replace(replace(pg_get_triggerdef(oid), 'CREATE', 'CREATE OR REPLACE'), 'public_read=0', 'public_read=1'))
FROM pg_trigger WHERE tgrelid = 'scores'::regclass;

-- Nor can a role take a name from another by posing as a restore.
CALL create_scores('mine', 1);
SET check_function_bodies = off;
SELECT outcome(replace(:'row_trigger', 'others', 'mine') || '(m)');
RESET ROLE;
DROP OWNED BY regress_guest;
DROP ROLE regress_guest;
INSERT INTO others VALUES (8, 8);
CALL check_ranks();

-- A restore may bring a second table with the name.  Reads fail until one of them goes.
:row_trigger('m');
:definition_trigger('m', :'options');
RESET check_function_bodies;
INSERT INTO scores VALUES (21, 21);
INSERT INTO others VALUES (9, 9);
SELECT approx_rank_count('m'); \echo :SQLSTATE
DROP TABLE others;
CALL check_ranks();
CALL check_faults();
