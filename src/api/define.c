/*-------------------------------------------------------------------------
 *
 * define.c
 *	  approx_rank_define() and approx_rank_definition().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "api/arguments.h"
#include "api/track.h"
#include "define/parse.h"
#include "define/print.h"
#include "define/unique.h"
#include "statement/rights.h"

PG_FUNCTION_INFO_V1(approx_rank_define_v1);
PG_FUNCTION_INFO_V1(approx_rank_definition_v1);

/* As in the declaration of approx_rank_track() */
#define DEFAULT_TOP_SIZE 1000
#define DEFAULT_LOW_MAX 300

#define OPTIONS_HINT "The options are exact, top_size, low_max and public_read."

static bool
boolean_option(const char *name, const JsonbValue *value)
{
	if (value->type != jbvBool)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"%s\" must be a boolean", name),
				errhint("Write true or false, without quotes."));
	return value->val.boolean;
}

static int32
integer_option(const char *name, const JsonbValue *value, int least, int most)
{
	bool failed = value->type != jbvNumeric;
	int32 number = 0;

	if (!failed)
	{
		const char *digits = numeric_normalize(value->val.numeric);
		char *end;
		long parsed = strtol(digits, &end, 10);

		failed = *end != '\0' || parsed < least || parsed > most;
		number = (int32) parsed;
	}
	if (failed)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"%s\" must be an integer from %d to %d", name, least, most),
				errhint("Write a number, without quotes."));
	return number;
}

/* Fill in the options.  Return true if they say "exact": false. */
static bool
read_options(Jsonb *options, Definition *definition)
{
	JsonbIterator *iterator = JsonbIteratorInit(&options->root);
	BoardSpec *spec = &definition->shape.spec;
	bool inexact = false;
	JsonbValue value;

	if (JsonbIteratorNext(&iterator, &value, true) != WJB_BEGIN_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"options\" must be a JSON object"), errhint(OPTIONS_HINT));
	spec->top_size = DEFAULT_TOP_SIZE;
	definition->low_max = DEFAULT_LOW_MAX;
	while (JsonbIteratorNext(&iterator, &value, true) == WJB_KEY)
	{
		const char *name = pnstrdup(value.val.string.val, value.val.string.len);

		(void) JsonbIteratorNext(&iterator, &value, true);
		if (strcmp(name, "exact") == 0)
		{
			spec->exact = boolean_option(name, &value);
			inexact = !spec->exact;
		}
		else if (strcmp(name, "top_size") == 0)
			spec->top_size = integer_option(name, &value, 1, BOARD_MAX_TOP_SIZE);
		else if (strcmp(name, "low_max") == 0)
			definition->low_max = value.type == jbvNull
									  ? BOARD_NO_LOW
									  : integer_option(name, &value, 0, BOARD_MAX_LOW_MAX);
		else if (strcmp(name, "public_read") == 0)
			definition->public_read = boolean_option(name, &value);
		else
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("option \"%s\" is unknown", name), errhint(OPTIONS_HINT));
	}
	return inexact;
}

/* Make a metric exact if a histogram cannot give its ranks or hold its order. */
static void
require_exact(Definition *definition, bool inexact)
{
	Shape *shape = &definition->shape;

	if (shape_ranks_by_score(shape) &&
		definition->columns[COLUMN_TIE_BREAK + 1] == InvalidAttrNumber)
		return;
	if (inexact)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("metric \"%s\" must be exact", definition->name),
			errdetail(
				"Several keys in the window, several tie-breaks and dense_rank() need every entry in memory."),
			errhint("Leave out the option \"exact\"."));
	shape->spec.exact = true;
}

/* Does a definition use an option that only the longer form of approx_rank_track() has? */
static bool
needs_full_track(const Definition *definition)
{
	return definition->shape.spec.exact ||
		   definition->columns[COLUMN_TIE_BREAK] != InvalidAttrNumber ||
		   definition->columns[COLUMN_BOARD + 1] != InvalidAttrNumber;
}

/* Return the argument "query", after checking its length. */
static const char *
query_argument(FunctionCallInfo fcinfo, int number)
{
	const text *query;

	argument_require(fcinfo, number, "query");
	query = PG_GETARG_TEXT_PP(number);
	if (VARSIZE_ANY_EXHDR(query) > MAX_QUERY_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the query of a metric cannot be longer than %d bytes", MAX_QUERY_BYTES),
			errhint(
				"Compute its condition in a stored generated column of type boolean, and test that column."));
	return text_to_cstring(query);
}

Datum
approx_rank_define_v1(PG_FUNCTION_ARGS)
{
	Definition definition = {0};
	WindowQuery query;
	bool inexact;

	argument_require_execute(fcinfo, "approx_rank_track", TRACK_RELEASED_NARGS);
	strlcpy(definition.name, argument_name(fcinfo, 0, "metric"), sizeof(definition.name));
	argument_require(fcinfo, 2, "options");
	inexact = read_options(PG_GETARG_JSONB_P(2), &definition);
	query = parse_outline(query_argument(fcinfo, 1));
	definition.relid = query.relid;

	track_begin(&definition, "approx_rank_define()");
	parse_definition(&query, &definition);
	require_exact(&definition, inexact);
	if (needs_full_track(&definition))
		argument_require_execute(fcinfo, "approx_rank_track", TRACK_FULL_NARGS);
	if (track_finish(&definition))
		unique_notice_if_missing(&definition);
	PG_RETURN_VOID();
}

/* Require the rights that reading approx_rank_metrics takes, as that shows definitions too. */
static void
check_may_list(FunctionCallInfo fcinfo)
{
	Oid view = get_relname_relid("approx_rank_metrics", get_func_namespace(fcinfo->flinfo->fn_oid));

	argument_require_execute(fcinfo, "approx_rank_list_metrics", 0);
	if (pg_class_aclcheck(view, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for view approx_rank_metrics"),
				errhint("The call also needs SELECT on that view."));
}

/* Raise an error unless approx_rank_metrics would show the user this metric. */
static void
check_may_see(const char *name)
{
	ResolvedMetric resolved;

	argument_metric(name, &resolved);
	if (!rights_may_monitor(&resolved))
		rights_check_read(&resolved);
}

Datum
approx_rank_definition_v1(PG_FUNCTION_ARGS)
{
	const char *name = argument_name(fcinfo, 0, "metric");
	const Metric *metric;

	check_may_list(fcinfo);

	/* Check before taking a lock, and again for the metric as it is after the wait. */
	check_may_see(name);
	metric = argument_local_metric(name);
	check_may_see(name);
	if (!metric->defined)
		problem_raise(metric->problem);
	PG_RETURN_TEXT_P(cstring_to_text(print_definition(&metric->definition)));
}
