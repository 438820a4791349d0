/*-------------------------------------------------------------------------
 *
 * finalize.c
 *	  approx_rank_finalize(): exact ranks, by a window query, into a table.
 *
 * This file reads the arguments and orders the steps: check rights and wait for
 * writers, lock the source, write the query, claim the result's name, and write the
 * rows.  None of them uses shared memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/rls.h"

#include "api/arguments.h"
#include "citus/catalogs.h"
#include "citus/survey.h"
#include "results/rows.h"
#include "results/wait.h"
#include "sources/store.h"

PG_FUNCTION_INFO_V1(approx_rank_finalize_v1);

enum
{
	FINALIZE_METRIC,
	FINALIZE_RESULT,
	FINALIZE_TIE_BREAK,
	FINALIZE_BOARD,
	FINALIZE_FROM,
	FINALIZE_REPLACE,
	FINALIZE_WAIT, /* 0.1.0's signature ends before this one */
	FINALIZE_APPEND
};

/* Return a boolean argument, or false if the called signature lacks it. */
static bool
read_flag(FunctionCallInfo fcinfo, int number, const char *name)
{
	if (number >= PG_NARGS())
		return false;
	argument_require(fcinfo, number, name);
	return PG_GETARG_BOOL(number);
}

/* Lock the metric's table, so that its columns keep their names, and return the definition. */
static const Definition *
lock_definition(const char *name)
{
	const Metric *metric = argument_local_metric(name);

	if (!metric->defined)
		problem_raise(metric->problem);
	return &metric->definition;
}

/* Lock and return the relation to rank.  The user must see all of its rows. */
static Oid
lock_source(FunctionCallInfo fcinfo, const Definition *definition)
{
	Oid source = PG_ARGISNULL(FINALIZE_FROM) ? definition->relid : PG_GETARG_OID(FINALIZE_FROM);

	LockRelationOid(source, AccessShareLock);
	if (get_rel_name(source) == NULL)
		problem_raise(definition_check_table(source));
	if (check_enable_rls(source, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("row-level security on %s could hide entries of metric \"%s\"",
					   catalog_table_name(source), definition->name),
				errhint("Finalize as a role that its policies do not apply to."));
	return source;
}

/* Return the label of the argument "board", or NULL if no row can have that value. */
static const Label *
read_board(FunctionCallInfo fcinfo, const Definition *definition)
{
	Label *label = palloc(sizeof(Label));

	argument_check_board(definition->name, definition->shape.label_type, true, true);
	if (label_from_argument(&definition->label_type, argument_type(fcinfo, FINALIZE_BOARD),
							PG_GETARG_DATUM(FINALIZE_BOARD), palloc(sizeof(LabelBuffer)),
							label) != LABEL_READ)
		return NULL;
	return label;
}

/* Lock the relation to rank, check it and the arguments, and write the query. */
static FinalQuery
prepare_query(FunctionCallInfo fcinfo, const char *name)
{
	FinalQuery query = {.definition = lock_definition(name),
						.one_board = !PG_ARGISNULL(FINALIZE_BOARD)};

	query.in_shards = argument_unlocked_metric(name)->elsewhere;
	query.source = lock_source(fcinfo, query.definition);
	if (!PG_ARGISNULL(FINALIZE_TIE_BREAK))
		query.tie_break = NameStr(*PG_GETARG_NAME(FINALIZE_TIE_BREAK));
	if (query.one_board)
		query.label = read_board(fcinfo, query.definition);
	finalize_query_build(&query);
	return query;
}

/* Check the rights to the argument "result_table", and lock it. */
static ResultTable
claim_result(FunctionCallInfo fcinfo, bool may_exist, const FinalQuery *query)
{
	ResultTable table = finalize_table_claim(text_to_cstring(PG_GETARG_TEXT_PP(FINALIZE_RESULT)),
											 may_exist, query->source);

	/* Citus cannot read the tuple store that new rows come from. */
	if (OidIsValid(table.relid) && catalogs_have_table(table.relid))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot write results to table %s, which Citus manages", table.name),
				errhint("Finalize into another table, and copy its rows with INSERT ... SELECT."));
	return table;
}

/*
 * Raise the error that the call would get for its arguments or for lack of a right.
 * The checks take locks that a writer may need, so they run in a subtransaction,
 * whose rollback releases those.
 */
static void
check_without_locks(FunctionCallInfo fcinfo, const char *name, bool may_exist)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		FinalQuery query = prepare_query(fcinfo, name);

		finalize_query_check_rights(&query);
		(void) claim_result(fcinfo, may_exist, &query);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error != NULL)
		ReThrowError(error);
}

/* Wait for the writers of the metric's table, and of from_table, unless the call would fail. */
static void
wait_for_writers(FunctionCallInfo fcinfo, const char *name, bool may_exist)
{
	List *relids = list_make1_oid(argument_unlocked_metric(name)->definition.relid);

	if (IsolationUsesXactSnapshot())
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("approx_rank_finalize() cannot wait in a transaction whose snapshot is fixed"),
			errdetail("It would not see what the writers commit."),
			errhint("Call it at the isolation level READ COMMITTED."));
	check_without_locks(fcinfo, name, may_exist);
	if (!PG_ARGISNULL(FINALIZE_FROM))
		relids = list_append_unique_oid(relids, PG_GETARG_OID(FINALIZE_FROM));
	finalize_wait_for_writers(relids);

	/* Other nodes write to the shards without a lock here. */
	if (argument_unlocked_metric(name)->elsewhere)
		(void) survey_shards(argument_unlocked_metric(name), ASK_WAIT);
}

/* Warn that the live ranks count entries which the results lack. */
static void
warn_of_other_sources(const ResultTable *table, const char *metric)
{
	ereport(WARNING, errcode(ERRCODE_WARNING),
			errmsg("table %s has only this server's entries of metric \"%s\"", table->name, metric),
			errdetail("The live ranks also count the sources that are attached to it."),
			errhint("Pass a view over all servers' rows as \"from_table\"."));
}

/* Warn that nothing was written, which is more often a mistake than not. */
static void
warn_of_no_rows(const ResultTable *table, const FinalQuery *query)
{
	ereport(WARNING, errcode(ERRCODE_WARNING),
			errmsg("metric \"%s\" has no entries to write to table %s", query->definition->name,
				   table->name),
			query->one_board && OidIsValid(table->relid) ? errdetail("The table is unchanged.") : 0,
			query->one_board ? errhint("Check the argument \"board\".") : 0);
}

/* Write exact ranks and places to a table, and return their number. */
Datum
approx_rank_finalize_v1(PG_FUNCTION_ARGS)
{
	const char *name = argument_name(fcinfo, FINALIZE_METRIC, "metric");
	bool replace = read_flag(fcinfo, FINALIZE_REPLACE, "replace");
	bool wait = read_flag(fcinfo, FINALIZE_WAIT, "wait");
	bool append = read_flag(fcinfo, FINALIZE_APPEND, "append");
	FinalQuery query;
	ResultTable table;
	uint64 rows;

	argument_check_overload(fcinfo, FINALIZE_WAIT);
	argument_require(fcinfo, FINALIZE_RESULT, "result_table");
	if (replace && append)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("arguments \"replace\" and \"append\" cannot both be true"),
			errhint(
				"Use \"append\" to keep the table's other boards, or \"replace\" to remove them."));
	PreventCommandIfReadOnly("approx_rank_finalize()");
	if (wait)
		wait_for_writers(fcinfo, name, replace || append);

	query = prepare_query(fcinfo, name);
	table = claim_result(fcinfo, replace || append, &query);
	rows = OidIsValid(table.relid) ? finalize_rows_replace(&table, &query, append)
								   : finalize_rows_create(&table, &query);
	if (rows == 0)
		warn_of_no_rows(&table, &query);
	if (PG_ARGISNULL(FINALIZE_FROM) && store_attachments(name) != NIL)
		warn_of_other_sources(&table, name);
	PG_RETURN_INT64((int64) rows);
}
