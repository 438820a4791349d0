# Whom approx_rank_finalize waits for, and what it checks first.  Also the other
# functions that read a whole table, when they wait behind ALTER COLUMN TYPE.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int, points int);
	INSERT INTO scores VALUES (1, 100), (2, 90);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points');
	CREATE TABLE abroad (LIKE scores);
	CREATE ROLE regress_judge;
	CREATE SCHEMA judged AUTHORIZATION regress_judge;

	CREATE FUNCTION judged.parsed() RETURNS SETOF abroad STABLE BEGIN ATOMIC TABLE abroad; END;
	CREATE FUNCTION judged.dynamic() RETURNS SETOF abroad LANGUAGE plpgsql
		AS $$BEGIN RETURN QUERY EXECUTE 'TABLE ' || 'abroad'; END$$;
	CREATE FUNCTION judged.bonus(int, int) RETURNS int IMMUTABLE LANGUAGE sql
		AS 'SELECT $2 + count(*)::int FROM public.abroad';
	CREATE OPERATOR judged.### (FUNCTION = judged.bonus, LEFTARG = int, RIGHTARG = int);
	CREATE AGGREGATE judged.total(int) (SFUNC = judged.bonus, STYPE = int, INITCOND = 0);
	GRANT SELECT ON abroad TO regress_judge;

	CREATE VIEW judged.by_parsed AS SELECT * FROM judged.parsed();
	CREATE VIEW judged.by_dynamic AS WITH w AS (SELECT * FROM judged.dynamic()) TABLE w;
	CREATE VIEW judged.by_operator AS SELECT * FROM scores WHERE id OPERATOR(judged.###) 0 > 0;
	CREATE VIEW judged.by_aggregate AS SELECT * FROM scores WHERE (SELECT judged.total(0)) > 0;
	CREATE VIEW judged.by_built_in AS
		SELECT * FROM scores WHERE EXISTS (SELECT FROM ts_stat($$SELECT 'a'::tsvector FROM abroad$$));
	CREATE VIEW judged.plain AS SELECT id, abs(points) AS points FROM scores WHERE now() IS NOT NULL;
}

teardown
{
	SET client_min_messages = warning;
	DROP SCHEMA judged CASCADE;
	DROP TABLE IF EXISTS scores, abroad, results;
	DROP ROLE regress_judge;
	DROP EXTENSION approx_rank;
}

session writer
setup { BEGIN; }
step write { INSERT INTO scores VALUES (3, 300); }
step write_abroad { INSERT INTO abroad VALUES (9, 900); }
step retype { ALTER TABLE scores ALTER points TYPE bigint; INSERT INTO scores VALUES (3, 5000000000); }
step commit { COMMIT; }

session judge
step parsed { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.by_parsed', wait => true); }
step dynamic { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.by_dynamic', wait => true); }
step operator { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.by_operator', wait => true); }
step aggregate { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.by_aggregate', wait => true); }
step built_in { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.by_built_in', wait => true); }
step plain { SELECT approx_rank_finalize('m', 'results', from_table => 'judged.plain', wait => true); }
step as_judge { SET ROLE regress_judge; }
step unreadable { SELECT approx_rank_finalize('m', 'judged.results', wait => true); }
step unwritable { SELECT approx_rank_finalize('m', 'information_schema.results', from_table => 'abroad', wait => true); }
step drop_views { DROP VIEW judged.by_operator, judged.by_aggregate, judged.by_built_in, judged.plain; }
step finalize { SELECT approx_rank_finalize('m', 'results'); }
step finalize_wait { SELECT approx_rank_finalize('m', 'results', wait => true); }
step export { SELECT approx_rank_import('copy', 'here', approx_rank_export('m')); }
step copied { SELECT approx_rank_count('copy'); }
step verify { SELECT ok, entries FROM approx_rank_verify('m'); }
step rebuild { SELECT approx_rank_rebuild('m'); }
teardown { RESET ROLE; }

# However a view reaches a table, its writer is waited for.  Otherwise there would be no rows.
permutation write_abroad parsed commit
permutation write_abroad dynamic commit
permutation write_abroad operator commit
permutation write_abroad aggregate commit
permutation write_abroad built_in commit

# A view whose tables are all known waits for no other's writer.
permutation write_abroad plain commit

# A call that would be refused does not wait first.
permutation write as_judge unreadable unwritable commit

# Each goes on with the new type, and finds three entries.
permutation drop_views retype finalize commit
permutation drop_views retype finalize_wait commit
permutation drop_views retype export commit copied
permutation drop_views retype verify commit
permutation drop_views retype rebuild commit
