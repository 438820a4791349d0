/*-------------------------------------------------------------------------
 *
 * sql.h
 *	  Running our own SQL.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SQL_H
#define APPROX_RANK_SQL_H

#include "executor/spi.h"

#define MAX_SQL_ARGUMENTS 12

typedef struct SqlArguments
{
	int count;
	Oid types[MAX_SQL_ARGUMENTS];
	Datum values[MAX_SQL_ARGUMENTS];
} SqlArguments;

/* What sql_end() restores.  After an error, the transaction's abort restores it. */
typedef struct SqlSession
{
	Oid user;
	int security;
	int guc_level;
} SqlSession;

extern bool sql_is_ours(void);
extern SqlSession sql_begin(void);
extern SqlSession sql_begin_as_owner(Oid relid);
extern SqlSession sql_begin_for_owner(Oid relid);
extern SqlSession sql_become_owner(Oid relid);
extern void sql_restore(SqlSession session);
extern void sql_set(const char *name, const char *value);
extern void sql_set_portable_output(void);
extern void sql_end(SqlSession session);

extern int sql_bind(SqlArguments *arguments, Oid type, Datum value);
extern uint64 sql_write(const char *command, SqlArguments *arguments);

#endif
