/*-------------------------------------------------------------------------
 *
 * ddl.c
 *	  Invalidating the boards that DDL changes.
 *
 * DDL that adds or removes rows fires no row trigger.  So it is watched, mostly
 * through the object access hook, and its commit invalidates the boards concerned.
 * Our row trigger is cloned to each partition, which tells when one comes or goes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_am.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_database.h"
#include "catalog/pg_subscription.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "metric/metric.h"
#include "metric/partitions.h"
#include "shared/registry.h"
#include "util/compat.h"
#include "write/ddl.h"
#include "write/order.h"

static object_access_hook_type previous_hook;

/* The tables that TRUNCATE has named; in TopTransactionContext */
static List *truncated;

/* Have no event wait for a trigger's report of the rows that its table has now. */
static void
stop_waiting(const TriggerRow *trigger)
{
	order_skip_through(trigger->oid, GetCurrentCommandId(false));
}

/*
 * Invalidate the boards that the table of a row trigger can hold.  The lowest
 * partition bound that says anything about them decides.
 */
static void
invalidate_rows_of(const TriggerRow *trigger, RowsFate fate)
{
	const TriggerRow *root = catalog_root_trigger(trigger->oid, true);
	const TriggerRow *defining;
	Definition definition;
	List *changes = NIL;
	ListCell *cell;

	if (root == NULL || root->kind != KIND_ROW)
		return;
	stop_waiting(trigger);
	defining =
		catalog_pick(catalog_table_triggers(root->relid, true), root->metric, KIND_DEFINITION);
	if (defining != NULL && definition_parse(defining, &definition).sqlstate == 0)
		while (changes == NIL && OidIsValid(trigger->parent))
		{
			const TriggerRow *parent = catalog_trigger(trigger->parent, true);

			changes = partitions_invalidations(&definition, parent->relid, trigger->relid, fate);
			trigger = parent;
		}
	foreach(cell, changes)
		pending_invalidate_some(metric_key(MyDatabaseId, root->oid), lfirst(cell));
	if (changes == NIL)
		pending_invalidate(metric_key(MyDatabaseId, root->oid));
}

static void
invalidate_table(Oid relid, const char *metric, RowsFate fate)
{
	List *triggers = catalog_table_triggers(relid, true);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		if (trigger->kind == KIND_ROW && (metric == NULL || strcmp(trigger->metric, metric) == 0))
			invalidate_rows_of(trigger, fate);
	}
}

/* Note that a table's rows changed unseen, for every metric that counts them or just one. */
void
ddl_invalidate_table(Oid relid, const char *metric)
{
	invalidate_table(relid, metric, ROWS_COME);
}

/*
 * Can a partition come or go without changing any board?  One that has
 * partitions of its own can come, since each of them is then looked at.
 * A cascaded drop of its trigger has not locked it yet, so we take that lock early.
 */
static bool
is_empty_partition(Oid relid, bool comes)
{
	Relation table = relation_open(relid, comes ? NoLock : AccessExclusiveLock);
	bool empty;

	if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		empty = comes || !table->rd_rel->relhassubclass;
	else
		empty = table->rd_rel->relam == HEAP_TABLE_AM_OID && RelationGetNumberOfBlocks(table) == 0;
	relation_close(table, NoLock);
	return empty;
}

static void
trigger_changed(ObjectAccessType access, Oid oid)
{
	const TriggerRow *trigger = catalog_trigger(oid, true);

	if (trigger == NULL)
		return;
	stop_waiting(trigger);
	if (!OidIsValid(trigger->parent))
	{
		if (access != OAT_POST_ALTER)
			metric_announce_names();
		invalidate_table(trigger->relid, trigger->metric, ROWS_COME);
	}
	else if (access == OAT_POST_ALTER || trigger->enabled == TRIGGER_DISABLED ||
			 !is_empty_partition(trigger->relid, access == OAT_POST_CREATE))
		invalidate_rows_of(trigger, access == OAT_DROP ? ROWS_GO : ROWS_COME);
}

/*
 * Invalidate each metric that has this enum among its board columns or, with
 * InvalidOid, each whose triggers would miss a subscription's rows.
 */
static void
invalidate_dependent_metrics(Oid enum_type)
{
	List *names = metric_names();
	ListCell *cell;

	foreach(cell, names)
	{
		const Metric *metric = metric_find(lfirst(cell));

		if (metric != NULL && metric->defined &&
			(OidIsValid(enum_type) ? label_type_has_enum(&metric->definition.label_type, enum_type)
								   : !metric_inspect(metric).fires_always))
			pending_invalidate(metric->key);
	}
}

static void
database_dropped(Oid database)
{
	int position = 0;
	MetricKey key;

	while (registry_next(&position, database, &key) != NULL)
		pending_invalidate(key);
}

static bool
is_generated(Oid relid, int column)
{
	HeapTuple tuple = column > 0 ? SearchSysCacheCopyAttNum(relid, (int16) column) : NULL;

	return HeapTupleIsValid(tuple) && ((Form_pg_attribute) GETSTRUCT(tuple))->attgenerated != '\0';
}

/* TRUNCATE calls the hook before it has the table's lock, so we look again before commit. */
static void
table_truncated(Oid relid)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (get_rel_relispartition(relid))
		truncated = list_append_unique_oid(truncated, relid);
	MemoryContextSwitchTo(caller);
	invalidate_table(relid, NULL, ROWS_GO);
}

/* ALTER TABLE and CLUSTER may have rewritten a table, which makes new versions of its rows. */
static void
table_altered(Oid relid)
{
	List *triggers = catalog_table_triggers(relid, true);
	ListCell *cell;

	foreach(cell, triggers)
		stop_waiting(lfirst(cell));
}

/* The object access hook */
static void
object_accessed(ObjectAccessType access, Oid class, Oid object, int subobject, void *argument)
{
	bool changes = access == OAT_POST_CREATE || access == OAT_POST_ALTER || access == OAT_DROP;

	if (previous_hook != NULL)
		previous_hook(access, class, object, subobject, argument);

	if (access == OAT_TRUNCATE)
		table_truncated(object);
	else if (changes && class == TriggerRelationId)
		trigger_changed(access, object);
	else if (access == OAT_POST_ALTER && class == RelationRelationId)
		table_altered(object);
	else if (access == OAT_POST_CREATE && class == AttrDefaultRelationId &&
			 is_generated(object, subobject))
		invalidate_table(object, NULL, ROWS_COME); /* SET EXPRESSION */
	else if (changes && class == SubscriptionRelationId)
		invalidate_dependent_metrics(InvalidOid);
	else if (access == OAT_DROP && class == DatabaseRelationId)
		database_dropped(object);
}

/*
 * Deal with what no hook reports.  DETACH CONCURRENTLY takes the rows out of the
 * table with its first commit.  Images hold an enum's values by name, so a
 * renamed one must be published again.  If the statement is refused, all of this
 * is rolled back with it.
 */
void
ddl_before_statement(Node *statement)
{
	if (IsA(statement, AlterTableStmt))
	{
		const AlterTableCmd *command = linitial(((AlterTableStmt *) statement)->cmds);
		const PartitionCmd *detach =
			command->subtype == AT_DetachPartition ? (const PartitionCmd *) command->def : NULL;

		if (detach != NULL && detach->concurrent)
			invalidate_table(RangeVarGetRelid(detach->name, NoLock, true), NULL,
							 ROWS_GO_CONCURRENTLY);
	}
	else if (IsA(statement, AlterEnumStmt) && ((AlterEnumStmt *) statement)->oldVal != NULL)
		invalidate_dependent_metrics(typenameTypeId(
			NULL, makeTypeNameFromNameList(((AlterEnumStmt *) statement)->typeName)));
}

/* Invalidate for the truncated partitions again, as they are now that we have them locked. */
void
ddl_before_commit(void)
{
	ListCell *cell;

	foreach(cell, truncated)
	{
		LOCKTAG tag;

		/* A TRUNCATE that was rolled back to a savepoint has lost its lock. */
		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		if (compat_lock_held(&tag, AccessExclusiveLock))
			invalidate_table(lfirst_oid(cell), NULL, ROWS_GO);
	}
}

void
ddl_end_transaction(void)
{
	truncated = NIL;
}

void
ddl_install_hook(void)
{
	previous_hook = object_access_hook;
	object_access_hook = object_accessed;
}
