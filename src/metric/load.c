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
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metric/metric.h"

#define TRACK_AGAIN "Call approx_rank_track() again, or approx_rank_untrack() to remove the metric."

/* Record a problem in the metric, unless it has one already. */
static void
note_problem(Metric *metric, Problem problem)
{
	if (metric->problem.sqlstate == 0 && problem.sqlstate != 0)
		metric->problem =
			(Problem){problem.sqlstate, MemoryContextStrdup(metric->context, problem.message),
					  MemoryContextStrdup(metric->context, problem.hint)};
}

/* Record a problem with a trigger on one table; "how" ends the sentence. */
static void
note_broken_trigger(Metric *metric, Oid relid, const char *how, const char *hint)
{
	note_problem(metric,
				 (Problem){ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
						   psprintf("a trigger of metric \"%s\" on table %s %s",
									metric->definition.name, catalog_table_name(relid), how),
						   hint});
}

static void
add_to_fingerprint(Metric *metric, Oid object, uint32 version, TransactionId xmin)
{
	uint32 pair[2] = {object, version};

	metric->fingerprint =
		hash_bytes_extended((const unsigned char *) pair, sizeof(pair), metric->fingerprint);
	if (TransactionIdIsCurrentTransactionId(xmin))
		metric->changed_by = xmin;
}

static void
add_leaf(Metric *metric, HeapTuple class_tuple, const TriggerRow *trigger, bool subscribed)
{
	Form_pg_class table = (Form_pg_class) GETSTRUCT(class_tuple);
	Leaf leaf = {.relid = table->oid};
	MemoryContext caller;

	add_to_fingerprint(metric, table->oid, table->relfilenode,
					   HeapTupleHeaderGetRawXmin(class_tuple->t_data));
	if (!definition_map_columns(&metric->definition, leaf.relid, leaf.columns))
		note_broken_trigger(metric, leaf.relid, "has lost a column", TRACK_AGAIN);
	if (trigger->enabled != TRIGGER_FIRES_ALWAYS && trigger->enabled != TRIGGER_FIRES_ON_ORIGIN)
		note_broken_trigger(metric, leaf.relid, "is disabled",
							"Enable the trigger, or call approx_rank_track() again.");
	else if (trigger->enabled != TRIGGER_FIRES_ALWAYS && subscribed)
		note_broken_trigger(metric, leaf.relid, "does not fire for logical replication",
							"Call approx_rank_track() again to enable it ALWAYS.");
	metric->fires_always &= trigger->enabled == TRIGGER_FIRES_ALWAYS;

	caller = MemoryContextSwitchTo(metric->context);
	metric->leaves = lappend(metric->leaves, memcpy(palloc(sizeof(Leaf)), &leaf, sizeof(Leaf)));
	MemoryContextSwitchTo(caller);
}

/* Return a partition's clone of its parent's trigger, or NULL. */
static TriggerRow *
find_clone(Oid relid, Oid parent_trigger)
{
	List *triggers = catalog_table_triggers(relid, false);
	ListCell *cell;

	foreach(cell, triggers)
		if (((TriggerRow *) lfirst(cell))->parent == parent_trigger)
			return lfirst(cell);
	return NULL;
}

static void
add_relation(Metric *metric, Oid relid, const TriggerRow *trigger, bool subscribed)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	MemoryContext caller = MemoryContextSwitchTo(metric->context);
	List *partitions;
	ListCell *cell;

	metric->relations = lappend_oid(metric->relations, relid);
	MemoryContextSwitchTo(caller);
	check_stack_depth();
	note_problem(metric, definition_check_table(relid));
	if (!HeapTupleIsValid(tuple) || trigger == NULL)
	{
		note_broken_trigger(metric, relid, "is missing", TRACK_AGAIN);
		return;
	}
	add_to_fingerprint(metric, trigger->oid, trigger->xmin, trigger->xmin);
	metric->all_triggers_ours &= TransactionIdIsCurrentTransactionId(trigger->xmin);
	subscribed = subscribed || catalog_is_subscribed(relid);
	if (((Form_pg_class) GETSTRUCT(tuple))->relkind != RELKIND_PARTITIONED_TABLE)
	{
		add_leaf(metric, tuple, trigger, subscribed);
		return;
	}
	partitions = catalog_children(relid, &metric->detaching);
	foreach(cell, partitions)
		add_relation(metric, lfirst_oid(cell), find_clone(lfirst_oid(cell), trigger->oid),
					 subscribed);
}

/* Does a subscription write to a table of which this one is a partition? */
static bool
has_subscribed_ancestor(Oid relid)
{
	List *ancestors = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
	ListCell *cell;

	foreach(cell, ancestors)
		if (catalog_is_subscribed(lfirst_oid(cell)))
			return true;
	return false;
}

static void
load_table(Metric *metric, const TriggerRow *row_trigger, const TriggerRow *definition_trigger)
{
	Problem problem = definition_parse(definition_trigger, &metric->definition);

	note_problem(metric, problem);
	metric->key = metric_key(MyDatabaseId, row_trigger->oid);
	metric->defined = problem.sqlstate == 0;
	if (!metric->defined)
		return;
	add_to_fingerprint(metric, definition_trigger->oid, definition_trigger->xmin,
					   definition_trigger->xmin);
	metric->fires_always = metric->all_triggers_ours = true;
	add_relation(metric, row_trigger->relid, row_trigger,
				 has_subscribed_ancestor(row_trigger->relid));
}

/* Record that a second table has the metric's triggers.  That outranks any other problem. */
static void
note_duplicate(Metric *metric, Oid other)
{
	metric->defined = false;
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
		List *triggers = catalog_table_triggers(lfirst_oid(cell), false);
		TriggerRow *row = catalog_pick(triggers, name, KIND_ROW);
		TriggerRow *definition = catalog_pick(triggers, name, KIND_DEFINITION);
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
		note_broken_trigger(metric, metric->definition.relid, "is missing", TRACK_AGAIN);
	}
}
