/*-------------------------------------------------------------------------
 *
 * arguments.c
 *	  Checking the SQL functions' arguments.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/arguments.h"
#include "metric/parts.h"
#include "statement/rights.h"
#include "util/spelling.h"

/* Return true if the user may execute our function with this name and number of arguments. */
bool
argument_may_execute(FunctionCallInfo fcinfo, const char *name, int nargs)
{
	Oid schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	bool allowed = false;

	for (int i = 0; i < functions->n_members; i++)
	{
		Form_pg_proc proc = (Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple);

		/* A user's own function of that name does not count; only superusers write C. */
		if (proc->pronamespace == schema && proc->pronargs == nargs && proc->prolang == ClanguageId)
			allowed = compat_may_execute(proc->oid, GetUserId());
	}
	ReleaseSysCacheList(functions);
	return allowed;
}

/* Require EXECUTE on our function with this name and number of arguments. */
void
argument_require_execute(FunctionCallInfo fcinfo, const char *name, int nargs)
{
	if (!argument_may_execute(fcinfo, name, nargs))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for function %s", name),
				errhint("The call also needs EXECUTE on the form of %s that has %d arguments.",
						name, nargs));
}

/*
 * In a call through an overload that has new options, require EXECUTE on the
 * released function too: the one of the same name and schema that has
 * "released_nargs" arguments.  GRANTs and REVOKEs that name it then govern both.
 */
void
argument_check_overload(FunctionCallInfo fcinfo, int released_nargs)
{
	if (PG_NARGS() != released_nargs)
		argument_require_execute(fcinfo, get_func_name(fcinfo->flinfo->fn_oid), released_nargs);
}

/* The same for a view's function, whose later form has more columns and another name. */
void
argument_check_view(FunctionCallInfo fcinfo, const char *released_name)
{
	if (strcmp(get_func_name(fcinfo->flinfo->fn_oid), released_name) != 0)
		argument_require_execute(fcinfo, released_name, 0);
}

/* Raise an error if an argument is null. */
void
argument_require(FunctionCallInfo fcinfo, int number, const char *name)
{
	if (PG_ARGISNULL(number))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" must not be null", name),
				errhint("Pass a value, or leave the argument out if it has a default."));
}

/* Return an argument that is a metric's or a source's name, after checking its length. */
char *
argument_name(FunctionCallInfo fcinfo, int number, const char *name)
{
	text *value;
	char *string;

	argument_require(fcinfo, number, name);
	value = PG_GETARG_TEXT_PP(number);
	if (VARSIZE_ANY_EXHDR(value) > MAX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s name is too long", name),
				errhint("Use a name of at most %d bytes.", MAX_NAME_BYTES));
	if (VARSIZE_ANY_EXHDR(value) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s name must not be empty", name),
				errhint("Use a name of 1 to %d bytes.", MAX_NAME_BYTES));
	string = text_to_cstring(value);
	if (unlikely(part_is_name(string)))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("%s name \"%s\" is reserved for a shard", name, string),
				errhint("Leave out the shard: a metric's name stands for all of them."));
	return string;
}

/* Return a value, or raise an error if it is out of range. */
int64
argument_in_range(int64 value, const char *name, int64 least, int64 most)
{
	if (value < least || value > most)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" is out of range: %lld", name, (long long) value),
				most == PG_INT64_MAX ? errhint("Pass %lld or more.", (long long) least)
									 : errhint("Pass a value from %lld to %lld.", (long long) least,
											   (long long) most));
	return value;
}

/* Return the base type of a polymorphic argument, and text for varchar. */
Oid
argument_type(FunctionCallInfo fcinfo, int number)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, number);

	if (!OidIsValid(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("could not determine the type of argument %d", number + 1),
				errhint("Call the function from SQL."));
	return value_argument_type(type);
}

/* Raise the error for an unknown metric, and suggest a similar name if there is one. */
void
argument_report_unknown_metric(const char *name)
{
	List *names = resolve_all_names();
	const char *nearest;
	ResolvedMetric resolved;

	/* Suggest only what the caller may read. */
	while ((nearest = nearest_name(name, names)) != NULL &&
		   !(resolve_metric(nearest, &resolved) && rights_may_read(&resolved)))
		names = list_delete_ptr(names, unconstify(char *, nearest));
	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("metric \"%s\" does not exist", name),
		nearest != NULL
			? errhint("Perhaps you meant \"%s\".", nearest)
			: errhint("Define it with approx_rank_define(), or see the view approx_rank_metrics."));
}

/* Resolve a metric or a clone, or raise an error. */
void
argument_metric(const char *name, ResolvedMetric *resolved)
{
	if (!resolve_metric(name, resolved))
		argument_report_unknown_metric(name);
}

/* Return a metric that has a table on this server, or raise an error. */
Metric *
argument_unlocked_metric(const char *name)
{
	Metric *metric;
	ResolvedMetric clone;

	AcceptInvalidationMessages();
	metric = metric_find(name);
	if (metric != NULL)
		return metric;
	argument_metric(name, &clone);
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("metric \"%s\" is a clone, and has no table here", name),
			errhint("Call this function on a server that has the table."));
}

/*
 * The same, with the table locked against DDL until the transaction ends.  The
 * metric is found again after the wait, in which a column's type may have changed.
 */
Metric *
argument_local_metric(const char *name)
{
	for (;;)
	{
		Oid relid = argument_unlocked_metric(name)->definition.relid;
		Metric *metric;

		LockRelationOid(relid, AccessShareLock);
		metric = argument_unlocked_metric(name);
		if (metric->definition.relid == relid)
			return metric;
	}
}

/* Refuse a board for a metric that has none, and a missing one unless it is optional. */
void
argument_check_board(const char *metric, ValueType label_type, bool given, bool optional)
{
	if (given && label_type == VALUE_NONE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("metric \"%s\" has no board column", metric),
				errhint("Leave out the argument \"board\"."));
	if (!given && !optional && label_type != VALUE_NONE)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("metric \"%s\" needs a board", metric),
			label_type == VALUE_ROW
				? errhint("Pass the values of its board columns by name, as in board => ROW(...).")
				: errhint("Pass a value of its board column by name, as in board => ..."));
}
