# Another connection's TRUNCATE, rewrite, DETACH or REVOKE is seen by the next
# statement, even inside BEGIN and by a reader that locks no table.

setup
{
	CREATE EXTENSION approx_rank;
	CREATE TABLE scores (id int, points int, extra int) PARTITION BY RANGE (id);
	CREATE TABLE early PARTITION OF scores FOR VALUES FROM (1) TO (3);
	CREATE TABLE late PARTITION OF scores FOR VALUES FROM (3) TO (100);
	INSERT INTO scores VALUES (1, 10), (2, 20), (3, 30);
	SELECT FROM approx_rank_track('m', 'scores', 'id', 'points');
	CREATE ROLE regress_reader;
	GRANT SELECT ON scores TO regress_reader;
}

teardown
{
	DROP TABLE scores, early;
	DROP ROLE regress_reader;
	DROP EXTENSION approx_rank;
}

session admin
step begin_ddl { BEGIN; }
step truncate { TRUNCATE scores; }
step insert { INSERT INTO scores VALUES (4, 40); }
step rewrite { ALTER TABLE scores ALTER extra TYPE bigint; }
step detach { ALTER TABLE scores DETACH PARTITION early; }
step disable { ALTER TABLE late DISABLE TRIGGER USER; }
step enable { ALTER TABLE late ENABLE TRIGGER USER; }
step revoke { REVOKE SELECT ON scores FROM regress_reader; }
step untrack { SELECT approx_rank_untrack('m'); }
step warm { SELECT approx_rank_count('m'); }
step commit_ddl { COMMIT; }
step rollback_ddl { ROLLBACK; }

session reader
step begin { BEGIN; }
step begin_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step as_reader { SET LOCAL ROLE regress_reader; }
step impatient { SET LOCAL lock_timeout = '10ms'; }
step count { SELECT approx_rank_count('m'); }
step rebuild { SELECT FROM approx_rank_rebuild('m'); }
step commit { COMMIT; }

permutation warm begin count truncate count insert count commit
permutation warm begin_rr count truncate insert count commit
permutation warm begin count detach count commit
permutation warm begin as_reader count revoke count commit
permutation warm begin count untrack count commit

# Rows written while a trigger was off are found when it is back on.
permutation warm begin count disable insert enable count commit

# Until a TRUNCATE commits, the old board is right, and is read without waiting.
permutation warm begin_ddl truncate insert warm count commit_ddl count
permutation warm begin_ddl truncate insert warm rollback_ddl count

# A build waits for a rewrite, and then must not take the table for empty.
permutation warm begin_ddl rewrite rebuild commit_ddl count
permutation warm begin_rr count rewrite count commit

# That wait can be given up.
permutation warm begin_ddl rewrite begin impatient rebuild(*) commit commit_ddl count
