/*-------------------------------------------------------------------------
 *
 * call_cache.c
 *	  What a call of a read function remembers from row to row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "api/arguments.h"
#include "api/call_cache.h"
#include "citus/reads.h"

/* Return an argument if it is a constant.  A parameter is none: PL/pgSQL changes those. */
static const Const *
constant_argument(FunctionCallInfo fcinfo, int number)
{
	const Node *call = fcinfo->flinfo->fn_expr;
	const Node *argument =
		IsA(call, FuncExpr) ? list_nth(((const FuncExpr *) call)->args, number) : NULL;

	return argument != NULL && IsA(argument, Const) ? (const Const *) argument : NULL;
}

static CallCache *
new_call_cache(FunctionCallInfo fcinfo)
{
	CallCache *call = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallCache));

	call->value_type = argument_type(fcinfo, 1);
	call->board_type = argument_type(fcinfo, PG_NARGS() - 1);
	call->constant =
		constant_argument(fcinfo, 0) != NULL && constant_argument(fcinfo, PG_NARGS() - 1) != NULL;
	fcinfo->flinfo->fn_extra = call;
	return call;
}

static bool
names_metric(FunctionCallInfo fcinfo, const StatementMetric *metric)
{
	const text *name = PG_ARGISNULL(0) ? NULL : PG_GETARG_TEXT_PP(0);

	return name != NULL && VARSIZE_ANY_EXHDR(name) == metric->name_length &&
		   memcmp(VARDATA_ANY(name), metric->resolved.name, metric->name_length) == 0;
}

/* Find the metric, and check that it can be read and that the caller may. */
CallCache *
call_open(FunctionCallInfo fcinfo)
{
	CallCache *call = fcinfo->flinfo->fn_extra;
	StatementMetric *metric;
	const char *name;

	if (call == NULL)
		call = new_call_cache(fcinfo);
	else if (statement_is_current(&call->stamp) && names_metric(fcinfo, call->metric))
		return call;
	call->fixed = NULL;
	call->stamp.epoch = 0;
	name = argument_name(fcinfo, 0, "metric");
	metric = statement_metric(name, &call->stamp);
	if (metric == NULL)
		argument_report_unknown_metric(name);
	call->metric = metric;
	return call;
}

/*
 * Was a NULL board left out, rather than passed?  The default is a NULL text in
 * the collation "POSIX", which the planner's constant keeps.  A NULL that is
 * passed in that collation also gives it to the call, and a default does not.  In
 * the SQL objects of 0.1.0 it is a plain NULL, and any constant NULL text counts.
 */
static bool
board_is_left_out(FunctionCallInfo fcinfo)
{
	const Const *board = constant_argument(fcinfo, PG_NARGS() - 1);
	HeapTuple function;
	Datum defaults;
	bool is_null;

	if (board == NULL || board->consttype != TEXTOID)
		return false;

	/* A call has no collation if those of its arguments conflict. */
	if (board->constcollid != DEFAULT_COLLATION_OID &&
		(PG_GET_COLLATION() == board->constcollid || !OidIsValid(PG_GET_COLLATION())))
		return false;
	function = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	defaults = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proargdefaults, &is_null);
	return !is_null &&
		   board->constcollid ==
			   exprCollation(llast((List *) stringToNode(TextDatumGetCString(defaults))));
}

/* Return the statement's state of the call's board, or NULL if the board is NULL. */
Ranking *
call_ranking(CallCache *call, FunctionCallInfo fcinfo, ReadPurpose purpose)
{
	const ResolvedMetric *resolved = &call->metric->resolved;
	ValueType kind = resolved->label_type.kind;
	int number = PG_NARGS() - 1;
	LabelReading reading;
	LabelBuffer buffer;
	Label label;
	Ranking *ranking;

	if (call->fixed != NULL && call->fixed->ready_for >= purpose)
	{
		call->fixed->answered = true;
		return call->fixed;
	}
	if (PG_ARGISNULL(number) && kind != VALUE_NONE &&
		(call->board_given = call->board_given || !board_is_left_out(fcinfo)))
		return NULL;
	argument_check_board(resolved->name, kind, !PG_ARGISNULL(number), false);
	reading = label_from_argument(&resolved->label_type, call->board_type, PG_GETARG_DATUM(number),
								  &buffer, &label);
	if (reading != LABEL_READ)
		return reading == LABEL_NULL ? NULL : statement_ranking(call->metric, NULL, purpose);
	ranking = unlikely(resolved_is_sharded(resolved))
				  ? shards_ranking(call->metric, label, purpose)
				  : statement_ranking(call->metric, &label, purpose);
	if (ranking == NULL)
		return call_ranking(call_open(fcinfo), fcinfo, purpose);
	if (call->constant && ranking->ready_for >= purpose)
		call->fixed = ranking;
	return ranking;
}

/* Read argument 1 as an id.  Return false if it is NULL, or if no row can have it. */
bool
call_id(const CallCache *call, FunctionCallInfo fcinfo, BoardId *id)
{
	return !PG_ARGISNULL(1) && value_from_argument(call->metric->resolved.shape.id_type, InvalidOid,
												   call->value_type, PG_GETARG_DATUM(1), id);
}
