/*-------------------------------------------------------------------------
 *
 * metric.c
 *	  A backend's cache of metrics.
 *
 * A relation cache invalidation for one of a metric's tables outdates that
 * metric.  When a trigger of ours is created or dropped, pg_trigger's own entry
 * is invalidated too.  That announcement outdates every metric, and makes the
 * backend bring its index of names up to date.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "metric/metric.h"
#include "metric/names.h"
#include "shared/control.h"
#include "util/map.h"

#define INVALIDATION_RING_SIZE 4096

/* With more tables than this to look at, reading all of pg_trigger is no slower. */
#define MAX_TABLES_TO_REREAD 256

static MemoryContext cache_context;
static Map *metrics_by_name; /* the latest of each name, current or not */
static dlist_head current_metrics = DLIST_STATIC_INIT(current_metrics);
static dlist_head outdated_metrics = DLIST_STATIC_INIT(outdated_metrics);

/* The relations that were invalidated last; InvalidOid stands for all. */
static Oid invalidation_ring[INVALIDATION_RING_SIZE];
static uint64 invalidation_count;

/* The state of the index of names */
static bool names_complete;	  /* a full read has ended, and no invalidation was lost since */
static bool names_announced;  /* an announcement has come since that read began */
static uint64 names_position; /* how many invalidations it reflects */

/* Could an invalidation of this relation mean a change to the metric? */
static bool
concerns(const Metric *metric, Oid relid)
{
	return !OidIsValid(relid) || relid == TriggerRelationId ||
		   list_member_oid(metric->tables, relid);
}

/* Outdate the metrics that a relation's invalidation concerns.  This reads no catalog. */
void
metric_relation_changed(Oid relid)
{
	dlist_mutable_iter iter;

	invalidation_ring[invalidation_count++ % INVALIDATION_RING_SIZE] = relid;
	if (!OidIsValid(relid))
		names_complete = false;
	if (relid == TriggerRelationId)
		names_announced = true;
	dlist_foreach_modify(iter, &current_metrics)
	{
		Metric *metric = dlist_container(Metric, cache_link, iter.cur);

		if (concerns(metric, relid))
		{
			metric->current = false;
			dlist_delete(&metric->cache_link);
			dlist_push_tail(&outdated_metrics, &metric->cache_link);
		}
	}
}

/*
 * Outdate every metric.  Roles, schemas and databases decide who may read, and
 * subscriptions decide whether a trigger must fire ALWAYS.
 */
static void
catalog_changed(Datum unused, int cache, uint32 hash)
{
	metric_relation_changed(TriggerRelationId);
}

/* Set up the cache, on its first use. */
static void
create_cache(void)
{
	cache_context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank metrics", ALLOCSET_SMALL_SIZES);
	metrics_by_name = map_create(cache_context);
	CacheRegisterSyscacheCallback(AUTHOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(NAMESPACEOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(DATABASEOID, catalog_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, catalog_changed, (Datum) 0);
}

/* Read the names of each table that is in the ring from names_position on, once. */
static void
read_changed_tables(void)
{
	List *tables = NIL;
	ListCell *cell;

	/* Copy them first, as reading catalogs adds to the ring. */
	for (; names_position < invalidation_count; names_position++)
	{
		Oid relid = invalidation_ring[names_position % INVALIDATION_RING_SIZE];

		/* In single-user mode, a user's table can get an oid below FirstNormalObjectId. */
		if (OidIsValid(relid) && !IsCatalogRelationOid(relid))
			tables = list_append_unique_oid(tables, relid);
	}
	foreach(cell, tables)
		names_read_table(lfirst_oid(cell));
	list_free(tables);
}

/*
 * Bring the index of names up to date.
 *
 * An announcement does not say which table changed, but that table is
 * invalidated by the same commit, so it is enough to reread the tables in the
 * ring.  The two messages may come in either order, and at different times.
 * Hence names_announced stays set until the next full read.
 */
static void
update_names(void)
{
	static bool interrupted; /* an error left the index half changed */
	uint64 count = invalidation_count - names_position;
	bool read_all;

	if (unlikely(metrics_by_name == NULL))
		create_cache();

	/* Unless the library is preloaded, nobody announces anything. */
	read_all = !names_complete || interrupted || control == NULL ||
			   (names_announced && count > MAX_TABLES_TO_REREAD);
	if (!read_all && !names_announced)
		return;

	interrupted = true;
	if (read_all)
	{
		names_position = invalidation_count;
		names_complete = true;
		names_announced = false;
		names_read_all();
	}
	else
		read_changed_tables();
	interrupted = false;
}

/*
 * Load a metric into a new child of the current memory context.  It is current
 * unless an invalidation that concerns it came meanwhile, or may have.
 */
static Metric *
load_metric(const char *name)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank metric", ALLOCSET_SMALL_SIZES);
	Metric *metric = MemoryContextAllocZero(context, sizeof(Metric));
	uint64 position = invalidation_count;

	metric->context = context;
	update_names();
	metric_load(metric, name, names_tables(name));
	AcceptInvalidationMessages();
	metric->current = invalidation_count - position <= INVALIDATION_RING_SIZE;
	for (; metric->current && position < invalidation_count; position++)
		metric->current = !concerns(metric, invalidation_ring[position % INVALIDATION_RING_SIZE]);
	return metric;
}

/* Did two loads find the same triggers and definition? */
static bool
metric_unchanged(const Metric *a, const Metric *b)
{
	return a->key == b->key && a->fingerprint == b->fingerprint && a->defined == b->defined &&
		   a->problem.sqlstate == b->problem.sqlstate && a->changed_by == b->changed_by &&
		   a->excludes_writers == b->excludes_writers && a->unlogged == b->unlogged &&
		   a->elsewhere == b->elsewhere && definition_equal(&a->definition, &b->definition) &&
		   equal(a->tables, b->tables);
}

/*
 * Load a metric as it was at one moment.  "known" is an earlier load, or NULL.
 *
 * A load takes no locks, so DDL can commit in the middle of it.  That is ruled
 * out if no invalidation concerned the metric, and also if the load agrees with
 * the one before.  The second test ends the loop where invalidations never stop,
 * as under debug_discard_caches; the result is then right, but not current.
 */
static Metric *
load_consistent_metric(const char *name, const Metric *known)
{
	Metric *metric = load_metric(name);

	if (known != NULL && metric_unchanged(known, metric))
		return metric;
	while (!metric->current)
	{
		Metric *previous = metric;
		bool agree;

		CHECK_FOR_INTERRUPTS();
		metric = load_metric(name);
		agree = metric_unchanged(previous, metric);
		MemoryContextDelete(previous->context);
		if (agree)
			break;
	}
	return metric;
}

/* Move a metric that was just loaded into the cache. */
static void
remember_metric(Metric *metric)
{
	/* Some remedies of a problem, such as dropping an inheritance child, send no message. */
	if ((metric->problem.sqlstate != 0 && !metric->elsewhere) || control == NULL)
		metric->current = false;
	map_put(metrics_by_name, 0, label_of_string(metric->definition.name), metric);
	MemoryContextSetParent(metric->context, cache_context);
	dlist_push_tail(metric->current ? &current_metrics : &outdated_metrics, &metric->cache_link);
}

/*
 * Return the metric of this name, or NULL.  It reflects every invalidation that
 * the caller has accepted, even where it is not marked current.
 */
Metric *
metric_find(const char *name)
{
	Metric *metric =
		likely(metrics_by_name != NULL) ? map_get(metrics_by_name, 0, label_of_string(name)) : NULL;
	MemoryContext scratch;
	MemoryContext caller;

	if (metric != NULL && metric->current)
		return metric;

	/* Every read of a clone comes this way. */
	if (names_complete && control != NULL)
	{
		update_names();
		if (names_tables(name) == NIL)
			return NULL;
	}

	scratch = AllocSetContextCreate(CurrentMemoryContext, "approx_rank metric load",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	metric = load_consistent_metric(name, metric);
	if (metric->tables != NIL)
		remember_metric(metric);
	else
		metric = NULL;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return metric;
}

/* Return the metric that has this key, or NULL.  *exists says if the key's trigger does. */
Metric *
metric_find_by_key(MetricKey key, bool *exists)
{
	TriggerRow *trigger = catalog_trigger(metric_key_trigger(key), false);
	Metric *metric = trigger != NULL ? metric_find(trigger->metric) : NULL;

	*exists = trigger != NULL;
	return metric != NULL && metric->key == key ? metric : NULL;
}

/* Return a copy of every name that a trigger has here.  Some may belong to a broken metric. */
List *
metric_names(void)
{
	update_names();
	return names_list();
}

/* Return the length of that list. */
int
metric_count(void)
{
	update_names();
	return names_count();
}

/* Does the metric's name now stand for another definition, as after ALTER COLUMN TYPE? */
bool
metric_is_redefined(const Metric *metric)
{
	const Metric *now = metric->current ? NULL : metric_find(metric->definition.name);

	return now != NULL && now->defined && !definition_equal(&now->definition, &metric->definition);
}

/* Return the error for a statement that cannot start again with the new definition. */
Problem
metric_redefined_problem(const Metric *metric)
{
	return (Problem){.sqlstate = ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					 .message = psprintf("metric \"%s\" was redefined while this statement ran",
										 metric->definition.name),
					 .hint = "Run the statement again."};
}

/*
 * Replace *metric by the same metric as it is now, or say why that cannot be served.
 * Callers have checked rights and taken the shape, so a new definition is a
 * problem too.
 */
Problem
metric_try_refresh(Metric **metric)
{
	const Metric *old = *metric;
	Metric *now = old->current ? *metric : metric_find(old->definition.name);

	if (now == NULL)
		return (Problem){.sqlstate = ERRCODE_UNDEFINED_OBJECT,
						 .message = psprintf("metric \"%s\" does not exist", old->definition.name),
						 .hint = "It was removed while this statement ran."};
	if (now->problem.sqlstate != 0)
		return now->problem;
	if (now != old && !definition_equal(&now->definition, &old->definition))
		return metric_redefined_problem(old);
	*metric = now;
	return (Problem){0};
}

/* Return the same metric as it is now, or raise that problem. */
Metric *
metric_refresh(Metric *metric)
{
	if (unlikely(!metric->current || metric->problem.sqlstate != 0))
		problem_raise(metric_try_refresh(&metric));
	return metric;
}

/* Has this transaction created or changed one of the metric's two triggers? */
bool
metric_changed_here(const Metric *metric)
{
	return TransactionIdIsCurrentTransactionId(metric->changed_by);
}

/* Tell all backends, at commit, that a trigger of ours was created or dropped. */
void
metric_announce_names(void)
{
	CacheInvalidateRelcacheByRelid(TriggerRelationId);
}

/* Free the outdated metrics, to which nobody can have a pointer any more. */
void
metric_end_transaction(void)
{
	while (!dlist_is_empty(&outdated_metrics))
	{
		Metric *metric =
			dlist_container(Metric, cache_link, dlist_pop_head_node(&outdated_metrics));
		Label name = label_of_string(metric->definition.name);

		Assert(!metric->current);
		if (map_get(metrics_by_name, 0, name) == metric)
			map_remove(metrics_by_name, 0, name);
		MemoryContextDelete(metric->context);
	}
}
