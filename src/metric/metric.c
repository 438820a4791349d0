/*-------------------------------------------------------------------------
 *
 * metric.c
 *	  A backend's cache of metrics.
 *
 * A change to one of a metric's tables invalidates that metric.  A trigger of
 * ours that comes or goes invalidates pg_trigger's own relation cache entry,
 * which is the signal to forget everything.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "metric/metric.h"
#include "shared/control.h"
#include "util/map.h"

#define MAX_NOTED_RELATIONS 64

static MemoryContext cache_context;
static Map *metrics_by_name;
static List *cached_metrics;
static bool any_outdated;

/* The tables with triggers of each name; may list some that have them no more */
static MemoryContext names_context;
static Map *tables_by_name;
static List *all_names;
static bool names_current;

/* Invalidations that came while a metric was being loaded */
static Oid noted_relations[MAX_NOTED_RELATIONS];
static int noted_count;

static bool
concerns(const Metric *metric, Oid relid)
{
	return !OidIsValid(relid) || relid == TriggerRelationId ||
		   list_member_oid(metric->tables, relid) || list_member_oid(metric->relations, relid);
}

static void
relation_changed(Datum unused, Oid relid)
{
	ListCell *cell;

	if (!OidIsValid(relid) || relid == TriggerRelationId)
		names_current = false;
	if (noted_count < MAX_NOTED_RELATIONS)
		noted_relations[noted_count++] = relid;
	else
		noted_relations[0] = InvalidOid;
	foreach(cell, cached_metrics)
	{
		Metric *metric = lfirst(cell);

		if (metric->current && concerns(metric, relid))
		{
			metric->current = false;
			any_outdated = true;
		}
	}
}

/* Roles and schemas decide who may read; subscriptions, if ORIGIN triggers will do. */
static void
catalog_changed(Datum unused, int cache, uint32 hash)
{
	relation_changed(unused, InvalidOid);
}

static void
create_cache(void)
{
	cache_context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank metrics", ALLOCSET_SMALL_SIZES);
	names_context =
		AllocSetContextCreate(cache_context, "approx_rank metric names", ALLOCSET_SMALL_SIZES);
	metrics_by_name = map_create(cache_context);
	CacheRegisterRelcacheCallback(relation_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(NAMESPACEOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(DATABASEOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, catalog_changed, (Datum) 0);
}

static void
add_name(const TriggerRow *trigger)
{
	Label name = label_of_string(trigger->metric);
	List *tables = map_get(tables_by_name, 0, name);

	if (tables == NIL)
		all_names = lappend(all_names, pstrdup(trigger->metric));
	map_put(tables_by_name, 0, name, list_append_unique_oid(tables, trigger->relid));
}

static void
load_names(void)
{
	static bool complete;
	MemoryContext caller;
	List *triggers;
	ListCell *cell;

	/* Without the preloaded hook, nobody announces new triggers. */
	if (names_current && complete && control != NULL)
		return;
	names_current = true;
	complete = false;
	triggers = catalog_all_triggers();

	MemoryContextReset(names_context);
	caller = MemoryContextSwitchTo(names_context);
	tables_by_name = map_create(names_context);
	all_names = NIL;
	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		if (trigger->kind != KIND_MALFORMED && !OidIsValid(trigger->parent))
			add_name(trigger);
	}
	MemoryContextSwitchTo(caller);
	complete = true;
}

/* In a child of the current context, which is scratch space. */
static Metric *
load_metric(const char *name)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank metric", ALLOCSET_SMALL_SIZES);
	Metric *metric = MemoryContextAllocZero(context, sizeof(Metric));

	metric->context = context;
	noted_count = 0;
	load_names();
	metric_load(metric, name, map_get(tables_by_name, 0, label_of_string(name)));
	AcceptInvalidationMessages();
	metric->current = true;
	for (int i = 0; i < noted_count; i++)
		metric->current &= !concerns(metric, noted_relations[i]);
	return metric;
}

static void
remember_metric(Metric *metric)
{
	MemoryContext caller = MemoryContextSwitchTo(cache_context);

	cached_metrics = lappend(cached_metrics, metric);
	MemoryContextSetParent(metric->context, cache_context);
	MemoryContextSwitchTo(caller);
	map_put(metrics_by_name, 0, label_of_string(metric->definition.name), metric);

	/* Some remedies, such as dropping an inheritance child, send no message. */
	if (metric->problem.sqlstate != 0 || control == NULL)
	{
		metric->current = false;
		any_outdated = true;
	}
}

/* NULL if there is none.  The caller has accepted invalidation messages. */
Metric *
metric_find(const char *name)
{
	Metric *metric;
	MemoryContext scratch;
	MemoryContext caller;

	if (unlikely(metrics_by_name == NULL))
		create_cache();
	metric = map_get(metrics_by_name, 0, label_of_string(name));
	if (metric != NULL && metric->current)
		return metric;
	if (names_current && control != NULL)
	{
		load_names();
		if (map_get(tables_by_name, 0, label_of_string(name)) == NULL)
			return NULL;
	}

	scratch = AllocSetContextCreate(CurrentMemoryContext, "approx_rank metric load",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
		metric = load_metric(name);
	} while (!metric->current);
	if (metric->tables != NIL)
		remember_metric(metric);
	else
		metric = NULL;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return metric;
}

/* NULL if the slot's trigger is gone (*exists says so) or is not the metric's. */
Metric *
metric_find_by_key(MetricKey key, bool *exists)
{
	TriggerRow *trigger = catalog_trigger(metric_key_trigger(key), false);
	Metric *metric = trigger != NULL ? metric_find(trigger->metric) : NULL;

	*exists = trigger != NULL;
	return metric != NULL && metric->key == key ? metric : NULL;
}

/* Some of the names may belong to no metric any more. */
List *
metric_names(void)
{
	List *names = NIL;
	ListCell *cell;

	if (metrics_by_name == NULL)
		create_cache();
	load_names();
	foreach(cell, all_names)
		names = lappend(names, pstrdup(lfirst(cell)));
	return names;
}

/*
 * The same metric as it is now, or an error if it cannot be served.  Callers
 * have checked rights and taken the shape, so the definition must still hold.
 */
Metric *
metric_refresh(Metric *metric)
{
	Metric *now = metric->current ? metric : metric_find(metric->definition.name);

	if (now == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("metric \"%s\" does not exist", metric->definition.name),
				errhint("It was removed while this statement ran."));
	problem_raise(now->problem);
	if (now != metric && !definition_equal(&now->definition, &metric->definition))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("metric \"%s\" was redefined while this statement ran", now->definition.name),
			errhint("Run the statement again."));
	return now;
}

/* Has this transaction rewritten a table, or changed a trigger, of the metric? */
bool
metric_changed_here(const Metric *metric)
{
	return TransactionIdIsCurrentTransactionId(metric->changed_by);
}

void
metric_announce_names(void)
{
	CacheInvalidateRelcacheByRelid(TriggerRelationId);
}

void
metric_end_transaction(void)
{
	ListCell *cell;

	if (!any_outdated)
		return;
	any_outdated = false;
	foreach(cell, cached_metrics)
	{
		Metric *metric = lfirst(cell);
		Label name = label_of_string(metric->definition.name);

		if (metric->current)
			continue;
		if (map_get(metrics_by_name, 0, name) == metric)
			map_remove(metrics_by_name, 0, name);
		cached_metrics = foreach_delete_current(cached_metrics, cell);
		MemoryContextDelete(metric->context);
	}
}
