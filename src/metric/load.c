/*-------------------------------------------------------------------------
 *
 * load.c
 *	  Reading a metric from the catalogs, and finding what is wrong with it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "metric/metric.h"

#define TRACK_AGAIN "Define the metric again, or remove it with approx_rank_untrack()."

Problem (*metric_locate_hook)(const Metric *metric, bool *elsewhere) = NULL;

/* Record a problem in the metric, unless it has one already. */
static void
note_problem(Metric *metric, Problem problem)
{
	if (metric->problem.sqlstate == 0 && problem.sqlstate != 0)
		metric->problem =
			(Problem){problem.sqlstate, MemoryContextStrdup(metric->context, problem.message),
					  MemoryContextStrdup(metric->context, problem.hint)};
}

/* Describe what is wrong with one of a metric's triggers on a table. */
static Problem
broken_trigger(const Metric *metric, Oid relid, const char *how, const char *hint)
{
	return (Problem){ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					 psprintf("a trigger of metric \"%s\" on table %s %s", metric->definition.name,
							  catalog_table_name(relid), how),
					 hint};
}

/* Mix a trigger's version into the fingerprint, and note if this transaction wrote it. */
static void
add_to_fingerprint(Metric *metric, const TriggerRow *trigger)
{
	uint32 version[2] = {trigger->oid, trigger->xmin};

	metric->fingerprint =
		hash_bytes_extended((const unsigned char *) version, sizeof(version), metric->fingerprint) |
		1;
	if (TransactionIdIsCurrentTransactionId(trigger->xmin))
		metric->changed_by = trigger->xmin;
}

/* Does a subscription write to a table, directly or through an ancestor? */
static bool
is_subscribed(Oid relid)
{
	List *tables = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
	ListCell *cell;

	tables = lappend_oid(tables, relid);
	foreach(cell, tables)
		if (catalog_is_subscribed(lfirst_oid(cell)))
			return true;
	return false;
}

/*
 * Check that the tracked table, or a partition whose parent has "parent_trigger",
 * can be ranked.  If so, give its row trigger and its numbers for the columns.
 */
Problem
metric_check_table(const Metric *metric, Oid relid, Oid parent_trigger, AttrNumber *columns,
				   const TriggerRow **trigger)
{
	Problem problem = definition_check_table(relid);

	*trigger = OidIsValid(parent_trigger) ? catalog_clone(relid, parent_trigger)
										  : catalog_trigger(metric_key_trigger(metric->key), false);
	if (problem.sqlstate != 0)
		return problem;
	if (*trigger == NULL)
		return broken_trigger(metric, relid, "is missing", TRACK_AGAIN);
	if (!definition_map_columns(&metric->definition, relid, columns))
		return broken_trigger(metric, relid, "has lost a column", TRACK_AGAIN);

	/* A partitioned table's own trigger never fires. */
	if ((*trigger)->enabled == TRIGGER_FIRES_ALWAYS ||
		get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)
		return problem;
	if ((*trigger)->enabled != TRIGGER_FIRES_ON_ORIGIN)
		return broken_trigger(metric, relid, "is disabled",
							  "Enable the trigger, or define the metric again in the same way.");
	if (is_subscribed(relid))
		return broken_trigger(metric, relid, "does not fire for logical replication",
							  "Define the metric again in the same way, to enable it ALWAYS.");
	return problem;
}

/* Add a table, and its partitions at any depth, to an inspection. */
static void
inspect_table(const Metric *metric, Oid relid, Oid parent_trigger, Inspection *inspection)
{
	AttrNumber columns[NUM_COLUMN_KINDS];
	const TriggerRow *trigger;
	Problem problem = metric_check_table(metric, relid, parent_trigger, columns, &trigger);
	List *partitions;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* We hold no lock, so a partition may have left since its parent was read. */
	if (problem.sqlstate != 0 && OidIsValid(parent_trigger))
	{
		const TriggerRow *parent;

		AcceptInvalidationMessages();
		InvalidateCatalogSnapshot();
		parent = catalog_trigger(parent_trigger, false);
		if (parent == NULL || !list_member_oid(catalog_children(parent->relid, NULL), relid))
			return;
	}
	if (inspection->problem.sqlstate == 0)
		inspection->problem = problem;
	inspection->all_ours &= trigger != NULL && TransactionIdIsCurrentTransactionId(trigger->xmin);
	if (trigger == NULL)
		return;
	if (get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
	{
		inspection->fires_always &= trigger->enabled == TRIGGER_FIRES_ALWAYS;
		return;
	}
	partitions = catalog_children(relid, NULL);
	foreach(cell, partitions)
		inspect_table(metric, lfirst_oid(cell), trigger->oid, inspection);
}

/*
 * Look at every partition of a metric, without locking any.  Reads do not, so
 * that their cost is independent of the partitions that they do not need.
 */
Inspection
metric_inspect(const Metric *metric)
{
	Inspection inspection = {metric->problem, metric->defined, metric->defined};

	if (metric->elsewhere)
		inspection.problem = (Problem){0};
	if (metric->defined)
		inspect_table(metric, metric->definition.relid, InvalidOid, &inspection);
	return inspection;
}

/* Is a table unlogged, and not partitioned?  It may have been dropped, as we hold no lock. */
static bool
is_unlogged(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	Form_pg_class form = HeapTupleIsValid(tuple) ? (Form_pg_class) GETSTRUCT(tuple) : NULL;

	return form != NULL && form->relkind == RELKIND_RELATION &&
		   form->relpersistence != RELPERSISTENCE_PERMANENT;
}

/* Fill in a metric from its two triggers on one table. */
static void
load_table(Metric *metric, const TriggerRow *row_trigger, const TriggerRow *definition_trigger)
{
	Problem problem = definition_parse(definition_trigger, &metric->definition);
	AttrNumber columns[NUM_COLUMN_KINDS];

	metric->definition.condition = condition_copy(metric->definition.condition, metric->context);
	note_problem(metric, problem);
	metric->key = metric_key(MyDatabaseId, row_trigger->oid);
	metric->defined = problem.sqlstate == 0;
	if (!metric->defined)
		return;
	metric->unlogged = is_unlogged(row_trigger->relid);
	add_to_fingerprint(metric, definition_trigger);
	add_to_fingerprint(metric, row_trigger);
	note_problem(metric,
				 metric_check_table(metric, row_trigger->relid, InvalidOid, columns, &row_trigger));
	metric->excludes_writers =
		TransactionIdIsValid(metric->changed_by) && metric_inspect(metric).all_ours;
	if (metric_locate_hook != NULL && metric->problem.sqlstate == 0)
		note_problem(metric, metric_locate_hook(metric, &metric->elsewhere));
}

/* Record that a second table has the metric's triggers.  That outranks any other problem. */
static void
note_duplicate(Metric *metric, Oid other)
{
	metric->defined = metric->elsewhere = false;
	metric->problem.sqlstate = 0;
	note_problem(
		metric,
		(Problem){ERRCODE_DUPLICATE_OBJECT,
				  psprintf("metric \"%s\" is defined on both %s and %s", metric->definition.name,
						   catalog_table_name(metric->definition.relid), catalog_table_name(other)),
				  "Call approx_rank_untrack(), then track each table under a name of its own."});
}

/*
 * Fills a zeroed metric from the tables that may have triggers with its name.
 * Metric.tables stays empty if none has.  Takes no locks, so the result may be
 * torn; the caller then gets an invalidation.
 */
void
metric_load(Metric *metric, const char *name, List *tables)
{
	ListCell *cell;

	strlcpy(metric->definition.name, name, sizeof(metric->definition.name));
	foreach(cell, tables)
	{
		TriggerRow *row = catalog_metric_trigger(lfirst_oid(cell), name, KIND_ROW, false);
		TriggerRow *definition =
			catalog_metric_trigger(lfirst_oid(cell), name, KIND_DEFINITION, false);
		MemoryContext caller;

		if (row == NULL && definition == NULL)
			continue;
		caller = MemoryContextSwitchTo(metric->context);
		metric->tables = lappend_oid(metric->tables, lfirst_oid(cell));
		MemoryContextSwitchTo(caller);
		if (row == NULL || definition == NULL)
			continue;
		if (metric->key == 0)
			load_table(metric, row, definition);
		else
			note_duplicate(metric, lfirst_oid(cell));
	}
	if (metric->key == 0 && metric->tables != NIL)
	{
		metric->definition.relid = linitial_oid(metric->tables);
		note_problem(metric,
					 broken_trigger(metric, metric->definition.relid, "is missing", TRACK_AGAIN));
	}
}
