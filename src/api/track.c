/*-------------------------------------------------------------------------
 *
 * track.c
 *	  approx_rank_track() and approx_rank_untrack(), and the steps of any definition.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "api/track.h"
#include "api/transfer.h"
#include "metric/install.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "statement/rights.h"
#include "write/new_trigger.h"

PG_FUNCTION_INFO_V1(approx_rank_track_v1);
PG_FUNCTION_INFO_V1(approx_rank_untrack_v1);

/* The arguments of approx_rank_track() */
enum
{
	TRACK_METRIC,
	TRACK_TABLE,
	TRACK_ID,
	TRACK_SCORE,
	TRACK_ASCENDING,
	TRACK_BOARD,
	TRACK_EXCLUDE,
	TRACK_TOP_SIZE,
	TRACK_LOW_MAX,
	TRACK_PUBLIC_READ,
	TRACK_TIE_BREAK,
	TRACK_EXACT,
	TRACK_BOARD_COLUMNS
};

StaticAssertDecl(TRACK_RELEASED_NARGS == TRACK_TIE_BREAK, "0.1.0 ends before tie_break_column");

/* Fill in the name, the table and the options that name no column. */
static void
read_options(FunctionCallInfo fcinfo, Definition *definition)
{
	strlcpy(definition->name, argument_name(fcinfo, TRACK_METRIC, "metric"),
			sizeof(definition->name));
	argument_require(fcinfo, TRACK_TABLE, "score_table");
	argument_require(fcinfo, TRACK_ID, "id_column");
	argument_require(fcinfo, TRACK_SCORE, "score_column");
	argument_require(fcinfo, TRACK_ASCENDING, "ascending");
	argument_require(fcinfo, TRACK_TOP_SIZE, "top_size");
	argument_require(fcinfo, TRACK_PUBLIC_READ, "public_read");
	definition->relid = PG_GETARG_OID(TRACK_TABLE);
	definition->shape.spec.ascending = PG_GETARG_BOOL(TRACK_ASCENDING);
	definition->shape.spec.top_size = (int32) argument_in_range(PG_GETARG_INT32(TRACK_TOP_SIZE),
																"top_size", 1, BOARD_MAX_TOP_SIZE);
	definition->low_max = PG_ARGISNULL(TRACK_LOW_MAX)
							  ? BOARD_NO_LOW
							  : (int32) argument_in_range(PG_GETARG_INT32(TRACK_LOW_MAX), "low_max",
														  0, BOARD_MAX_LOW_MAX);
	definition->public_read = PG_GETARG_BOOL(TRACK_PUBLIC_READ);
	if (PG_NARGS() > TRACK_EXACT)
	{
		argument_require(fcinfo, TRACK_EXACT, "exact");
		definition->shape.spec.exact = PG_GETARG_BOOL(TRACK_EXACT);
	}
}

static bool
is_given(FunctionCallInfo fcinfo, int number)
{
	return number < PG_NARGS() && !PG_ARGISNULL(number);
}

/* Return the column that an argument names, or InvalidAttrNumber if it is null or absent. */
static AttrNumber
read_column(FunctionCallInfo fcinfo, int number, Oid relid)
{
	return is_given(fcinfo, number) ? catalog_column(relid, NameStr(*PG_GETARG_NAME(number)))
									: InvalidAttrNumber;
}

/* Fill in the board columns from the array "board_columns". */
static void
read_board_columns(ArrayType *array, Definition *definition)
{
	AttrNumber *columns = &definition->columns[COLUMN_BOARD];
	Datum *names;
	bool *nulls;
	int count;

	if (columns[0] != InvalidAttrNumber)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("arguments \"board_column\" and \"board_columns\" cannot both be given"),
				errhint("List all of the board's columns in board_columns."));
	deconstruct_array(array, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR, &names, &nulls, &count);
	if (ARR_NDIM(array) != 1 || count > MAX_BOARD_COLUMNS || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"board_columns\" must list 1 to %d columns", MAX_BOARD_COLUMNS),
				errhint("Pass an array of names such as '{season,track}', or leave it out."));
	for (int i = 0; i < count; i++)
	{
		const char *name = NameStr(*DatumGetName(names[i]));

		columns[i] = catalog_column(definition->relid, name);
		for (int j = 0; j < i; j++)
			if (columns[j] == columns[i])
				ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("column \"%s\" appears twice in \"board_columns\"", name),
						errhint("List each column once."));
	}
}

/* Check the caller's rights, then lock the metric's name, and lock and check its tables. */
void
track_begin(const Definition *definition, const char *function)
{
	Oid relid = definition->relid;
	List *relations;
	ListCell *cell;

	PreventCommandIfReadOnly(function);
	if (get_rel_name(relid) != NULL)
		rights_check_owner(relid);
	catalog_lock_name(definition->name);
	LockRelationOid(relid, AccessShareLock);
	problem_raise(definition_check_table(relid));
	relations = find_all_inheritors(relid, AccessShareLock, NULL);
	foreach(cell, relations)
		problem_raise(definition_check_table(lfirst_oid(cell)));
}

/* Fill in the columns, from the locked table. */
static void
read_columns(FunctionCallInfo fcinfo, Definition *definition)
{
	Oid relid = definition->relid;

	definition->columns[COLUMN_ID] = read_column(fcinfo, TRACK_ID, relid);
	definition->columns[COLUMN_SCORE] = read_column(fcinfo, TRACK_SCORE, relid);
	definition->columns[COLUMN_BOARD] = read_column(fcinfo, TRACK_BOARD, relid);
	definition->columns[COLUMN_EXCLUDE] = read_column(fcinfo, TRACK_EXCLUDE, relid);
	definition->columns[COLUMN_TIE_BREAK] = read_column(fcinfo, TRACK_TIE_BREAK, relid);
	if (is_given(fcinfo, TRACK_BOARD_COLUMNS))
		read_board_columns(PG_GETARG_ARRAYTYPE_P(TRACK_BOARD_COLUMNS), definition);
}

/* Drop a metric's triggers from every table that has one.  The caller must own them all. */
static void
remove_metric(const Metric *metric)
{
	ListCell *cell;

	foreach(cell, metric->tables)
		rights_check_owner(lfirst_oid(cell));
	foreach(cell, metric->tables)
		install_drop(lfirst_oid(cell), metric->definition.name);
}

/* Raise an error if the server, or this database alone, has all the metrics that it can. */
static void
check_room(void)
{
	if (Max(control != NULL ? registry_count() : 0, metric_count()) >= MAX_METRICS)
		registry_report_full();
}

/* Tell the user of anything about a new metric that could surprise them. */
static void
say_what_to_expect(const Definition *definition)
{
	definition_notice_precision(definition, COLUMN_SCORE);
	for (int i = 0; i < MAX_TIE_COLUMNS; i++)
		definition_notice_precision(definition, COLUMN_TIE_BREAK + i);
	if (control == NULL)
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("library \"approx_rank\" is not preloaded, so ranks cannot be read yet"),
				errhint("Add approx_rank to shared_preload_libraries and restart the server."));
}

/* Accept a repeated call, which also enables the triggers; refuse any other definition. */
static void
track_again(const Metric *existing, const Definition *definition)
{
	if (!existing->defined)
		problem_raise(existing->problem);
	if (existing->definition.relid != definition->relid)
		new_trigger_report_name_in_use(ERROR, definition->name, existing->definition.relid,
									   definition->relid);
	if (!definition_equal(&existing->definition, definition))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("metric \"%s\" already exists with another definition", definition->name),
				errhint("Call approx_rank_untrack() first, or choose another name."));
	if (!metric_inspect(existing).fires_always)
		install_enable(definition->relid, definition->name);
}

/* Make a metric, after track_begin().  Return false if it exists already, as it is defined here. */
bool
track_finish(Definition *definition)
{
	Metric *existing;

	problem_raise(definition_complete(definition));
	existing = metric_find(definition->name);
	if (existing != NULL &&
		(existing->defined || existing->problem.sqlstate == ERRCODE_DUPLICATE_OBJECT))
	{
		track_again(existing, definition);
		return false;
	}

	/* If a metric of this name has lost a trigger, drop what is left of it. */
	if (existing != NULL)
		remove_metric(existing);
	else
		check_room();
	install_create(definition);
	say_what_to_expect(definition);
	return true;
}

Datum
approx_rank_track_v1(PG_FUNCTION_ARGS)
{
	Definition definition = {0};

	argument_check_overload(fcinfo, TRACK_RELEASED_NARGS);
	read_options(fcinfo, &definition);
	track_begin(&definition, "approx_rank_track()");
	read_columns(fcinfo, &definition);
	(void) track_finish(&definition);
	PG_RETURN_VOID();
}

static void
remove_clone(const char *name)
{
	if (!rights_may_remove_images())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to remove clone \"%s\"", name),
				errhint("Removing a clone needs DELETE on approx_rank_images."));
	transfer_drop_clone(name);
}

Datum
approx_rank_untrack_v1(PG_FUNCTION_ARGS)
{
	const char *name = argument_name(fcinfo, 0, "metric");
	Metric *metric;

	argument_require(fcinfo, 1, "missing_ok");
	PreventCommandIfReadOnly("approx_rank_untrack()");
	catalog_lock_name(name);
	metric = metric_find(name);
	if (metric != NULL)
	{
		remove_metric(metric);
		if (store_attachments(name) != NIL)
			ereport(
				NOTICE, errmsg("metric \"%s\" stays, as a clone of its attached sources", name),
				errhint(
					"Track a table again to add its entries, or untrack once more to remove the clone."));
	}
	else if (store_attachments(name) != NIL)
		remove_clone(name);
	else if (PG_GETARG_BOOL(1))
		PG_RETURN_BOOL(false);
	else
		argument_report_unknown_metric(name);
	PG_RETURN_BOOL(true);
}
