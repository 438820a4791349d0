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

/* The logged tables with triggers of ours that have been altered; likewise */
static List *altered;

/* Have no event wait for a trigger's report of the rows that its table has now. */
static void
stop_waiting(const TriggerRow *trigger)
{
	order_skip_through(trigger->oid, GetCurrentCommandId(false));
}

/*
 * Return records that invalidate the boards that the table of a row trigger's clone can
 * hold, or NIL for all boards.  The lowest partition bound that says anything decides.
 */
static List *
boards_of_partition(const TriggerRow *clone, const TriggerRow *root, RowsFate fate)
{
	const TriggerRow *defining =
		catalog_metric_trigger(root->relid, root->metric, KIND_DEFINITION, true);
	Definition definition;
	List *changes = NIL;

	if (defining == NULL || definition_parse(defining, &definition).sqlstate != 0)
		return NIL;
	while (changes == NIL)
	{
		const TriggerRow *parent = catalog_trigger(clone->parent, true);

		/* That was the tracked table, or one that we have not locked has lost its trigger. */
		if (parent == NULL)
			break;
		changes = partitions_invalidations(&definition, parent->relid, clone->relid, fate);
		clone = parent;
	}
	return changes;
}

/* Invalidate the boards that the table of a row trigger can hold. */
void
ddl_invalidate_rows(const TriggerRow *trigger, RowsFate fate)
{
	const TriggerRow *root =
		OidIsValid(trigger->parent) ? catalog_root_trigger(trigger->parent, true) : trigger;
	MetricKey key;
	List *changes = NIL;
	ListCell *cell;

	if (root == NULL || root->kind != KIND_ROW)
		return;
	stop_waiting(trigger);
	key = metric_key(MyDatabaseId, root->oid);
	if (root != trigger && !pending_open(key)->invalid.all)
		changes = boards_of_partition(trigger, root, fate);
	foreach(cell, changes)
		pending_invalidate_some(key, lfirst(cell));
	if (changes == NIL)
		pending_invalidate(key);
}

/* Do that for every metric that counts a table's rows. */
void
ddl_invalidate_table(Oid relid, RowsFate fate)
{
	List *triggers = catalog_table_triggers(relid, true);
	ListCell *cell;

	foreach(cell, triggers)
		if (((const TriggerRow *) lfirst(cell))->kind == KIND_ROW)
			ddl_invalidate_rows(lfirst(cell), fate);
}

/* Invalidate all boards of one metric, given its tracked table. */
void
ddl_invalidate_metric(Oid relid, const char *metric)
{
	const TriggerRow *trigger = catalog_metric_trigger(relid, metric, KIND_ROW, true);

	if (trigger != NULL)
		ddl_invalidate_rows(trigger, ROWS_COME);
}

/*
 * Can a partition come or go without changing any board?  One that has
 * partitions of its own can come, since each of them is then looked at.
 * An unlogged one cannot, as a standby's boards would not follow its rows.
 * A cascaded drop of its trigger has not locked it yet, so we take that lock early.
 */
static bool
is_empty_partition(Oid relid, bool comes)
{
	Relation table = relation_open(relid, comes ? NoLock : AccessExclusiveLock);
	bool empty;

	if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		empty = comes || !table->rd_rel->relhassubclass;
	else if (comes && !RelationIsPermanent(table))
		empty = false;
	else
		empty = table->rd_rel->relam == HEAP_TABLE_AM_OID && RelationGetNumberOfBlocks(table) == 0;
	relation_close(table, NoLock);
	return empty;
}

/* Deal with a trigger, perhaps not ours, that is being created, altered or dropped. */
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
		if (trigger->kind == KIND_ROW)
			ddl_invalidate_rows(trigger, ROWS_COME);
		else
			ddl_invalidate_metric(trigger->relid, trigger->metric);
	}
	else if (access == OAT_POST_ALTER || trigger->enabled == TRIGGER_DISABLED ||
			 !is_empty_partition(trigger->relid, access == OAT_POST_CREATE))
		ddl_invalidate_rows(trigger, access == OAT_DROP ? ROWS_GO : ROWS_COME);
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

/* Have the commit free the boards of a database's metrics. */
static void
database_dropped(Oid database)
{
	int position = 0;
	MetricKey key;

	while (registry_next(&position, database, &key) != NULL)
		pending_invalidate(key);
}

/* Is this a generated column? */
static bool
is_generated(Oid relid, int column)
{
	HeapTuple tuple = column > 0 ? SearchSysCacheCopyAttNum(relid, (int16) column) : NULL;

	return HeapTupleIsValid(tuple) && ((Form_pg_attribute) GETSTRUCT(tuple))->attgenerated != '\0';
}

/*
 * Make the current command later than that of any snapshot so far.  A transaction's
 * second TRUNCATE empties the table in place and writes no catalog row, so a cursor
 * could not otherwise tell that it came later.
 */
static void
begin_new_command(void)
{
	(void) GetCurrentCommandId(true);
	CommandCounterIncrement();
}

/* TRUNCATE calls the hook before it has the table's lock, so we look again before commit. */
static void
table_truncated(Oid relid)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (get_rel_relispartition(relid))
		truncated = list_append_unique_oid(truncated, relid);
	MemoryContextSwitchTo(caller);
	if (catalog_table_triggers(relid, true) != NIL)
		begin_new_command();
	ddl_invalidate_table(relid, ROWS_GO);
}

/* Is a table logged?  One that has been dropped counts as such. */
static bool
is_permanent(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	return !HeapTupleIsValid(tuple) ||
		   ((Form_pg_class) GETSTRUCT(tuple))->relpersistence == RELPERSISTENCE_PERMANENT;
}

/* ALTER TABLE and CLUSTER may have rewritten a table, which makes new versions of its rows. */
static void
table_altered(Oid relid)
{
	List *triggers = catalog_table_triggers(relid, true);
	ListCell *cell;

	foreach(cell, triggers)
		stop_waiting(lfirst(cell));

	/* The catalog caches do not show the change yet. */
	if (triggers != NIL && is_permanent(relid))
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		altered = list_append_unique_oid(altered, relid);
		MemoryContextSwitchTo(caller);
	}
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
		ddl_invalidate_table(object, ROWS_COME); /* SET EXPRESSION */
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
			ddl_invalidate_table(RangeVarGetRelid(detach->name, NoLock, true),
								 ROWS_GO_CONCURRENTLY);
	}
	else if (IsA(statement, AlterEnumStmt) && ((AlterEnumStmt *) statement)->oldVal != NULL)
		invalidate_dependent_metrics(typenameTypeId(
			NULL, makeTypeNameFromNameList(((AlterEnumStmt *) statement)->typeName)));
}

/*
 * Invalidate for the truncated partitions again, as they are now that we have them
 * locked; and for the tables that were made unlogged, whose rows a standby loses.
 * A table that was unlogged only in between keeps them, so its changes must be logged.
 */
void
ddl_before_commit(void)
{
	ListCell *cell;

	for (Pending *pending = pending_first(); pending != NULL; pending = pending->next)
		pending->wrote_logged |= altered != NIL;
	foreach(cell, altered)
		if (!is_permanent(lfirst_oid(cell)))
			ddl_invalidate_table(lfirst_oid(cell), ROWS_COME);
	foreach(cell, truncated)
	{
		LOCKTAG tag;

		/* A TRUNCATE that was rolled back to a savepoint has lost its lock. */
		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		if (compat_lock_held(&tag, AccessExclusiveLock))
			ddl_invalidate_table(lfirst_oid(cell), ROWS_GO);
	}
}

void
ddl_end_transaction(void)
{
	truncated = altered = NIL;
}

void
ddl_install_hook(void)
{
	previous_hook = object_access_hook;
	object_access_hook = object_accessed;
}
