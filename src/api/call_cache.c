/*-------------------------------------------------------------------------
 *
 * call_cache.c
 *	  What a call of a read function remembers from row to row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/primnodes.h"

#include "api/arguments.h"
#include "api/call_cache.h"

/* Not a parameter: PL/pgSQL changes those between the calls of one statement. */
static bool
is_constant(FunctionCallInfo fcinfo, int number)
{
	const Node *call = fcinfo->flinfo->fn_expr;

	return IsA(call, FuncExpr) && IsA(list_nth(((const FuncExpr *) call)->args, number), Const);
}

static CallCache *
new_call_cache(FunctionCallInfo fcinfo)
{
	CallCache *call = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallCache));

	call->value_type = argument_type(fcinfo, 1);
	call->board_type = argument_type(fcinfo, PG_NARGS() - 1);
	call->constant = is_constant(fcinfo, 0) && is_constant(fcinfo, PG_NARGS() - 1);
	fcinfo->flinfo->fn_extra = call;
	return call;
}

static bool
names_reading(FunctionCallInfo fcinfo, const Reading *reading)
{
	const text *name = PG_ARGISNULL(0) ? NULL : PG_GETARG_TEXT_PP(0);

	return name != NULL && VARSIZE_ANY_EXHDR(name) == reading->name_length &&
		   memcmp(VARDATA_ANY(name), reading->resolved.name, reading->name_length) == 0;
}

/* Finds the metric, and checks that it can be read and the caller may. */
CallCache *
call_open(FunctionCallInfo fcinfo)
{
	CallCache *call = fcinfo->flinfo->fn_extra;

	if (call == NULL)
		call = new_call_cache(fcinfo);
	else if (ticket_is_valid(&call->ticket) && names_reading(fcinfo, call->reading))
		return call;
	call->fixed = NULL;
	call->reading = statement_reading(argument_name(fcinfo, 0, "metric"), &call->ticket);
	return call;
}

/* False for a board that no row can have. */
bool
call_label(const CallCache *call, FunctionCallInfo fcinfo, LabelBuffer *buffer, Label *label)
{
	const ResolvedMetric *resolved = &call->reading->resolved;
	int number = PG_NARGS() - 1;

	argument_check_board(resolved->name, resolved->label_type.kind, !PG_ARGISNULL(number), false);
	return label_from_argument(&resolved->label_type, call->board_type, PG_GETARG_DATUM(number),
							   buffer, label);
}

Ranking *
call_ranking(CallCache *call, FunctionCallInfo fcinfo)
{
	LabelBuffer buffer;
	Label label;
	Ranking *ranking;

	if (call->fixed != NULL)
		return call->fixed;
	if (!call_label(call, fcinfo, &buffer, &label))
		return statement_ranking(call->reading, NULL);
	ranking = statement_ranking(call->reading, &label);
	if (call->constant &&
		(ranking->entries > 0 || call->reading->resolved.label_type.kind == VALUE_NONE))
		call->fixed = ranking;
	return ranking;
}
