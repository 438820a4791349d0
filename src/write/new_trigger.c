/*-------------------------------------------------------------------------
 *
 * new_trigger.c
 *	  Checking a trigger of ours as it is created.
 *
 * A restore, or a user, can define a metric with CREATE TRIGGER alone.  So the
 * rules on rights, options and names are enforced in the object access hook.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "metric/metric.h"
#include "write/new_trigger.h"

static object_access_hook_type previous_hook;
static NameCheck further_name_check;

/*
 * Report that table "relid" cannot have a metric's name, since "holder" has it.
 * The hint does not suggest untracking: the other metric is probably in use,
 * and its readers would get this table's boards.
 */
void
new_trigger_report_name_in_use(int level, const char *metric, Oid holder, Oid relid)
{
	Oid schema = get_rel_namespace(relid);
	const char *prefix =
		schema != get_rel_namespace(holder) ? get_namespace_name(schema) : get_rel_name(relid);
	const char *suggestion = psprintf("%s.%s", prefix, metric);

	ereport(level, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("metric \"%s\" already exists on table %s", metric, catalog_table_name(holder)),
			errdetail("All schemas of a database share one set of metric names."),
			strlen(suggestion) <= MAX_NAME_BYTES
				? errhint("Track %s under another name, such as \"%s\".", catalog_table_name(relid),
						  suggestion)
				: errhint("Track %s under another name.", catalog_table_name(relid)));
}

/*
 * Refuse a name that another table has, or a second trigger of the same kind.
 *
 * A restore, which turns check_function_bodies off, may bring a copy of a
 * tracked table.  That gets a warning, and the owner decides which to keep.
 */
static void
check_name(const TriggerRow *trigger)
{
	Metric *metric;
	ListCell *cell;

	catalog_lock_name(trigger->metric);
	further_name_check(trigger->metric, trigger->relid);
	metric = metric_find(trigger->metric);
	if (metric == NULL)
		return;
	foreach(cell, metric->tables)
	{
		Oid relid = lfirst_oid(cell);
		const TriggerRow *twin;

		if (relid != trigger->relid)
		{
			bool restoring = !check_function_bodies && compat_owns_table(relid, GetUserId());

			new_trigger_report_name_in_use(restoring ? WARNING : ERROR, trigger->metric, relid,
										   trigger->relid);
			continue;
		}
		twin = catalog_metric_trigger(relid, trigger->metric, trigger->kind, false);
		if (twin != NULL && twin->oid != trigger->oid)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
					errmsg("metric \"%s\" already exists on table %s", trigger->metric,
						   catalog_table_name(relid)),
					errhint("Remove it with approx_rank_untrack(), or track under another name."));
	}
}

/* Raise an error unless the user may create this trigger of ours, and it is well formed. */
static void
check_new_trigger(const TriggerRow *trigger)
{
	Definition definition;
	char kind = get_rel_relkind(trigger->relid);

	if (!compat_owns_table(trigger->relid, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of table %s to define a metric on it",
					   catalog_table_name(trigger->relid)),
				errhint("Ask the table's owner to define it."));
	if (trigger->kind == KIND_MALFORMED)
		catalog_report_malformed(NameStr(trigger->name));

	/* A tracked table can gain inheritance children later, and its dump must still restore. */
	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		get_rel_persistence(trigger->relid) == RELPERSISTENCE_TEMP)
		problem_raise(definition_check_table(trigger->relid));
	if (trigger->kind == KIND_DEFINITION)
		problem_raise(definition_parse(trigger, &definition));
	check_name(trigger);
}

/*
 * Wait for those who write straight to a table's partitions, and keep them out.  The
 * server locks only the table itself for a definition trigger, and such a writer would
 * commit entries that it read by the old definition to the boards of the new one.
 */
static void
exclude_partition_writers(Oid relid)
{
	if (get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)
		(void) find_all_inheritors(relid, ShareRowExclusiveLock, NULL);
}

/* The object access hook.  It also hears of CREATE OR REPLACE TRIGGER. */
static void
object_accessed(ObjectAccessType access, Oid class, Oid object, int subobject, void *argument)
{
	if (access == OAT_POST_CREATE && class == TriggerRelationId)
	{
		const TriggerRow *trigger = catalog_trigger(object, true);

		if (trigger != NULL && !OidIsValid(trigger->parent))
		{
			check_new_trigger(trigger);
			exclude_partition_writers(trigger->relid);
		}
	}
	if (previous_hook != NULL)
		previous_hook(access, class, object, subobject, argument);
}

/* Install the hook, at server start.  "check" may refuse a name for reasons of its own. */
void
new_trigger_install_hook(NameCheck check)
{
	further_name_check = check;
	previous_hook = object_access_hook;
	object_access_hook = object_accessed;
}
