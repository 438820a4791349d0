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
#include "utils/guc.h"
#include "utils/syscache.h"

#include "util/sql.h"

/* Connects to SPI, as the caller and under the caller's search_path. */
SqlSession
sql_begin(void)
{
	SqlSession session;

	GetUserIdAndSecContext(&session.user, &session.security);
	session.guc_level = NewGUCNestLevel();
	if (SPI_connect() != SPI_OK_CONNECT)
		elog(ERROR, "could not connect to SPI");
	return session;
}

/* As maintenance commands do: as the table's owner, with a safe search_path. */
SqlSession
sql_begin_as_owner(Oid relid)
{
	SqlSession session = sql_begin();
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	SetUserIdAndSecContext(((Form_pg_class) GETSTRUCT(tuple))->relowner,
						   session.security | SECURITY_LOCAL_USERID_CHANGE |
							   SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
	sql_set("search_path", "pg_catalog, pg_temp");
	return session;
}

/* Until sql_end() */
void
sql_set(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

void
sql_end(SqlSession session)
{
	SPI_finish();
	AtEOXact_GUC(false, session.guc_level);
	SetUserIdAndSecContext(session.user, session.security);
}

/* Returns the parameter's number. */
int
sql_bind(SqlArguments *arguments, Oid type, Datum value)
{
	Assert(arguments->count < MAX_SQL_ARGUMENTS);
	arguments->types[arguments->count] = type;
	arguments->values[arguments->count] = value;
	return ++arguments->count;
}

static uint64
run(const char *text, SqlArguments *arguments, bool read_only)
{
	int status = arguments == NULL || arguments->count == 0
					 ? SPI_execute(text, read_only, 0)
					 : SPI_execute_with_args(text, arguments->count, arguments->types,
											 arguments->values, NULL, read_only, 0);

	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", text, SPI_result_code_string(status));
	return SPI_processed;
}

/* Under the calling statement's snapshot.  Returns the number of rows. */
uint64
sql_read(const char *query, SqlArguments *arguments)
{
	return run(query, arguments, true);
}

uint64
sql_write(const char *command, SqlArguments *arguments)
{
	return run(command, arguments, false);
}

/* From the last result; columns count from 1. */
Datum
sql_value(uint64 row, int column, bool *is_null)
{
	bool ignored;

	return SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, column,
						 is_null != NULL ? is_null : &ignored);
}
