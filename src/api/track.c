/*-------------------------------------------------------------------------
 *
 * track.c
 *	  approx_rank_track(), approx_rank_untrack(), and the trigger functions.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "api/transfer.h"
#include "metric/install.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "sources/receive.h"
#include "statement/rights.h"
#include "write/trigger.h"

PG_FUNCTION_INFO_V1(approx_rank_track_v1);
PG_FUNCTION_INFO_V1(approx_rank_untrack_v1);
PG_FUNCTION_INFO_V1(approx_rank_trigger_v1);
PG_FUNCTION_INFO_V1(approx_rank_receive_v1);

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
	TRACK_PUBLIC_READ
};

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
}

static void
read_columns(FunctionCallInfo fcinfo, Definition *definition)
{
	static const int arguments[NUM_COLUMN_KINDS] = {TRACK_ID, TRACK_SCORE, TRACK_EXCLUDE, 0,
													TRACK_BOARD};
	List *relations;
	ListCell *cell;

	LockRelationOid(definition->relid, AccessShareLock);
	problem_raise(definition_check_table(definition->relid));
	relations = find_all_inheritors(definition->relid, AccessShareLock, NULL);
	foreach(cell, relations)
		problem_raise(definition_check_table(lfirst_oid(cell)));
	for (int role = 0; role < NUM_COLUMN_KINDS; role++)
		if (arguments[role] != 0 && !PG_ARGISNULL(arguments[role]))
			definition->columns[role] =
				argument_column(definition->relid, NameStr(*PG_GETARG_NAME(arguments[role])));
	problem_raise(definition_complete(definition));
}

static void
remove_metric(const Metric *metric)
{
	ListCell *cell;

	foreach(cell, metric->tables)
		rights_check_owner(lfirst_oid(cell));
	foreach(cell, metric->tables)
		install_drop(lfirst_oid(cell), metric->definition.name);
}

static void
check_room(void)
{
	int position = 0;
	int slots = 0;

	while (control != NULL && registry_peek_next(&position, InvalidOid) != NULL)
		slots++;
	if (Max(slots, list_length(metric_names())) >= MAX_METRICS)
		registry_report_full();
}

static void
say_what_to_expect(const Definition *definition)
{
	if (definition->shape.score_type == SCORE_NUMERIC)
		ereport(NOTICE,
				errmsg("the scores of metric \"%s\" are compared as double precision",
					   definition->name),
				errhint("For exact comparison, use numeric(p,s) with a precision of at most 18."));
	if (control == NULL)
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("library \"approx_rank\" is not preloaded, so ranks cannot be read yet"),
				errhint("Add approx_rank to shared_preload_libraries and restart the server."));
}

static void
track_again(const Metric *existing, const Definition *definition)
{
	if (!existing->defined)
		problem_raise(existing->problem);
	if (!definition_equal(&existing->definition, definition))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("metric \"%s\" already exists with another definition", definition->name),
				errhint("Call approx_rank_untrack() first, or choose another name."));
	if (!existing->fires_always)
		install_enable(definition->relid, definition->name);
}

Datum
approx_rank_track_v1(PG_FUNCTION_ARGS)
{
	Definition definition = {0};
	Metric *existing;

	read_options(fcinfo, &definition);
	PreventCommandIfReadOnly("approx_rank_track()");
	if (get_rel_name(definition.relid) != NULL)
		rights_check_owner(definition.relid);
	catalog_lock_name(definition.name);
	read_columns(fcinfo, &definition);

	existing = metric_find(definition.name);
	if (existing != NULL &&
		(existing->defined || existing->problem.sqlstate == ERRCODE_DUPLICATE_OBJECT))
	{
		track_again(existing, &definition);
		PG_RETURN_VOID();
	}

	/* What is left of a metric that lost a trigger makes way. */
	if (existing != NULL)
		remove_metric(existing);
	else
		check_room();
	install_create(&definition);
	say_what_to_expect(&definition);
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

static const TriggerData *
trigger_event(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as a trigger"),
				errhint("Define metrics with approx_rank_track(), which creates the triggers."));
	return (const TriggerData *) fcinfo->context;
}

Datum
approx_rank_trigger_v1(PG_FUNCTION_ARGS)
{
	trigger_fire(trigger_event(fcinfo));
	return PointerGetDatum(NULL);
}

Datum
approx_rank_receive_v1(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(receive_row(trigger_event(fcinfo)));
}
