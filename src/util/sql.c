/*-------------------------------------------------------------------------
 *
 * sql.c
 *	  Running our own SQL.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "util/sql.h"

/* Code that runs under these can neither change the role nor leave anything in the session. */
#define AS_OWNER (SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION)

static int open_sessions;

/* Called when a session's SPI memory goes, which an abort also sees to. */
static void
count_session_out(void *unused)
{
	open_sessions--;
}

/* Is the SQL that runs now ours, or called by ours? */
bool
sql_is_ours(void)
{
	return open_sessions > 0;
}

/* Connect to SPI, as the caller and under the caller's search_path. */
SqlSession
sql_begin(void)
{
	SqlSession session;
	MemoryContextCallback *callback;

	GetUserIdAndSecContext(&session.user, &session.security);
	session.guc_level = NewGUCNestLevel();
	if (SPI_connect() != SPI_OK_CONNECT)
		elog(ERROR, "could not connect to SPI");
	callback = palloc(sizeof(MemoryContextCallback));
	*callback = (MemoryContextCallback){.func = count_session_out};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	open_sessions++;
	return session;
}

static Oid
relation_owner(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	return ((Form_pg_class) GETSTRUCT(tuple))->relowner;
}

/*
 * Connect to SPI as a table's owner, as maintenance commands do: in a restricted
 * operation, with a safe search_path.  The caller may have fewer rights than the
 * owner, so a write must also keep other roles' triggers from firing.
 */
SqlSession
sql_begin_as_owner(Oid relid)
{
	SqlSession session = sql_begin();

	SetUserIdAndSecContext(relation_owner(relid),
						   session.security | AS_OWNER | SECURITY_NOFORCE_RLS);
	sql_set("search_path", "pg_catalog, pg_temp");
	return session;
}

/*
 * Connect to SPI to change a user's table, with its owner's rights and no more.
 * The caller must have all of those rights already, so its search_path stays,
 * for the table's triggers.  Forced row-level security does not apply.
 */
SqlSession
sql_begin_for_owner(Oid relid)
{
	SqlSession session = sql_begin();
	Oid owner = relation_owner(relid);

	Assert(has_privs_of_role(session.user, owner));
	SetUserIdAndSecContext(owner, session.security | SECURITY_NOFORCE_RLS |
									  (owner != session.user ? AS_OWNER : 0));
	return session;
}

/* Become a table's owner in a restricted operation, without SPI, until sql_restore(). */
SqlSession
sql_become_owner(Oid relid)
{
	SqlSession session = {.guc_level = NewGUCNestLevel()};

	GetUserIdAndSecContext(&session.user, &session.security);
	SetUserIdAndSecContext(relation_owner(relid),
						   session.security | AS_OWNER | SECURITY_NOFORCE_RLS);
	return session;
}

/* Restore the user and the settings. */
void
sql_restore(SqlSession session)
{
	AtEOXact_GUC(false, session.guc_level);
	SetUserIdAndSecContext(session.user, session.security);
}

/* Change a setting that any user may change, until sql_end(). */
void
sql_set(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* Have values printed so that they read back the same under any settings, until sql_end(). */
void
sql_set_portable_output(void)
{
	sql_set("DateStyle", "ISO");
	sql_set("IntervalStyle", "postgres");
	sql_set("extra_float_digits", "3");
	sql_set("bytea_output", "hex");
}

/* Disconnect, which frees what was allocated meanwhile, and restore the user and the settings. */
void
sql_end(SqlSession session)
{
	SPI_finish();
	sql_restore(session);
}

/* Add a parameter, which is not null, and return its number. */
int
sql_bind(SqlArguments *arguments, Oid type, Datum value)
{
	Assert(arguments->count < MAX_SQL_ARGUMENTS);
	arguments->types[arguments->count] = type;
	arguments->values[arguments->count] = value;
	return ++arguments->count;
}

/* Run any command under a new snapshot, and return the number of rows. */
uint64
sql_write(const char *command, SqlArguments *arguments)
{
	int status = arguments == NULL || arguments->count == 0
					 ? SPI_execute(command, false, 0)
					 : SPI_execute_with_args(command, arguments->count, arguments->types,
											 arguments->values, NULL, false, 0);

	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", command, SPI_result_code_string(status));
	return SPI_processed;
}
