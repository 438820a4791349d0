/*-------------------------------------------------------------------------
 *
 * ddl.c
 *	  Watching DDL, through the object access hook.
 *
 * A fingerprint cannot tell that a partition came and went again, nor wake the
 * worker.  So DDL that changes a metric's entries also voids it, at commit,
 * through the queue.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "catalog/pg_subscription.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metric/metric.h"
#include "shared/registry.h"
#include "write/ddl.h"
#include "write/pending.h"
#include "write/trigger.h"

static object_access_hook_type previous_hook;

static void
trigger_changed(ObjectAccessType access, Oid oid)
{
	const TriggerRow *trigger = catalog_trigger(oid, true);

	if (trigger == NULL)
		return;
	if (!OidIsValid(trigger->parent) && access != OAT_POST_ALTER)
		metric_announce_names();
	trigger_invalidate_table(trigger->relid, trigger->metric);
}

/*
 * Triggers that fire on ORIGIN miss a subscription's rows, and images hold an
 * enum's values by name.
 */
static void
reset_dependent_metrics(Oid class, Oid object)
{
	List *names = metric_names();
	ListCell *cell;

	foreach(cell, names)
	{
		const Metric *metric = metric_find(lfirst(cell));

		if (metric == NULL || !metric->defined)
			continue;
		if (class == SubscriptionRelationId
				? !metric->fires_always
				: label_type_has_enum(&metric->definition.label_type, object))
			pending_invalidate(metric->key);
	}
}

static void
database_dropped(Oid database)
{
	int position = 0;
	SharedMetric *shared;

	while ((shared = registry_lock_next(&position, database)) != NULL)
	{
		MetricKey key = shared->key;

		shared_unlock(shared);
		pending_invalidate(key);
	}
}

/* SET EXPRESSION gives such a column new values, and fires no trigger. */
static bool
is_generated(Oid relid, int column)
{
	HeapTuple tuple = column > 0 ? SearchSysCacheCopyAttNum(relid, (int16) column) : NULL;

	return HeapTupleIsValid(tuple) && ((Form_pg_attribute) GETSTRUCT(tuple))->attgenerated != '\0';
}

static void
object_accessed(ObjectAccessType access, Oid class, Oid object, int subobject, void *argument)
{
	bool changes = access == OAT_POST_CREATE || access == OAT_POST_ALTER || access == OAT_DROP;

	if (previous_hook != NULL)
		previous_hook(access, class, object, subobject, argument);

	if (access == OAT_TRUNCATE || (access == OAT_POST_ALTER && class == RelationRelationId &&
								   is_generated(object, subobject)))
		trigger_invalidate_table(object, NULL);
	else if (changes && class == TriggerRelationId)
		trigger_changed(access, object);
	else if ((changes && class == SubscriptionRelationId) ||
			 (access == OAT_POST_ALTER && class == TypeRelationId && type_is_enum(object)))
		reset_dependent_metrics(class, object);
	else if (access == OAT_DROP && class == DatabaseRelationId)
		database_dropped(object);
}

void
ddl_install_hook(void)
{
	previous_hook = object_access_hook;
	object_access_hook = object_accessed;
}
