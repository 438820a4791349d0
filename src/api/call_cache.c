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

static Site *
new_site(FunctionCallInfo fcinfo)
{
	Site *site = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Site));

	site->value_type = argument_type(fcinfo, 1);
	site->board_type = argument_type(fcinfo, PG_NARGS() - 1);
	site->constant = is_constant(fcinfo, 0) && is_constant(fcinfo, PG_NARGS() - 1);
	fcinfo->flinfo->fn_extra = site;
	return site;
}

static bool
names_reading(FunctionCallInfo fcinfo, const Reading *reading)
{
	const text *name = PG_ARGISNULL(0) ? NULL : PG_GETARG_TEXT_PP(0);

	return name != NULL && VARSIZE_ANY_EXHDR(name) == reading->name_length &&
		   memcmp(VARDATA_ANY(name), reading->subject.name, reading->name_length) == 0;
}

/* Finds the metric, and checks that it can be read and the caller may. */
Site *
site_open(FunctionCallInfo fcinfo)
{
	Site *site = fcinfo->flinfo->fn_extra;

	if (site == NULL)
		site = new_site(fcinfo);
	else if (ticket_is_valid(&site->ticket) && names_reading(fcinfo, site->reading))
		return site;
	site->fixed = NULL;
	site->reading = statement_reading(argument_name(fcinfo, 0, "metric"), &site->ticket);
	return site;
}

/* False for a board that no row can have. */
bool
site_label(const Site *site, FunctionCallInfo fcinfo, LabelBuffer *buffer, Label *label)
{
	const Subject *subject = &site->reading->subject;
	int number = PG_NARGS() - 1;
	BoardId value;

	argument_check_board(subject->name, subject->label_type, !PG_ARGISNULL(number), false);
	*label = (Label){NULL, 0};
	if (subject->label_type == VALUE_NONE)
		return true;
	if (!value_from_argument(subject->label_type, subject->enum_type, site->board_type,
							 PG_GETARG_DATUM(number), &value))
		return false;
	*label = value_to_label(subject->label_type, value, buffer);
	return true;
}

Ranking *
site_ranking(Site *site, FunctionCallInfo fcinfo)
{
	LabelBuffer buffer;
	Label label;
	Ranking *ranking;

	if (site->fixed != NULL)
		return site->fixed;
	if (!site_label(site, fcinfo, &buffer, &label))
		return statement_ranking(site->reading, NULL);
	ranking = statement_ranking(site->reading, &label);
	if (site->constant && (ranking->entries > 0 || site->reading->subject.label_type == VALUE_NONE))
		site->fixed = ranking;
	return ranking;
}
