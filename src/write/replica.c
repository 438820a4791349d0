/*-------------------------------------------------------------------------
 *
 * replica.c
 *	  Missing no write under session_replication_role = replica.
 *
 * Only a trigger that is enabled ALWAYS fires under both roles, so ours are put
 * back to that whenever they are enabled.  Version 0.1.0 did not do so, nor does
 * a server without the library, and such triggers fire on ORIGIN only.  Their
 * metrics go on being served, and a write that skips them invalidates the boards.
 *
 * Logical replication runs no statements.  load.c refuses to serve a subscribed
 * table whose trigger fires on ORIGIN.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "metric/catalog.h"
#include "write/ddl.h"
#include "write/replica.h"

static ExecutorFinish_hook_type previous_hook;

/*
 * Set those of these triggers to fire ALWAYS that are ours and not disabled, but disable
 * one that only stores a definition.  The caller's statement has just created or altered
 * them, and so has their tables locked.
 */
void
replica_restore_always(const List *triggers)
{
	List *distinct = list_copy(triggers);
	ListCell *cell;

	/* One command can update a row only once. */
	list_sort(distinct, list_oid_cmp);
	list_deduplicate_oid(distinct);
	foreach(cell, distinct)
	{
		char due = catalog_due_firing(lfirst_oid(cell));

		if (due != 0)
			catalog_update_trigger(lfirst_oid(cell), due, NULL);
	}
	CommandCounterIncrement();
}

/* Invalidate each metric whose row trigger on this table fires on ORIGIN only. */
static void
invalidate_skipped_metrics(Oid relid)
{
	List *triggers = catalog_table_triggers(relid, false);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		if (trigger->kind == KIND_ROW && trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
			ddl_invalidate_rows(trigger, ROWS_COME);
	}
}

/*
 * Do that for the tables in a list of ResultRelInfo.  Most have no such trigger,
 * and cost little.
 */
static void
check_result_relations(List *relations)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		const ResultRelInfo *relation = lfirst(cell);
		const TriggerDesc *descriptor = relation->ri_TrigDesc;
		bool skipped = false;

		for (int i = 0; descriptor != NULL && !skipped && i < descriptor->numtriggers; i++)
			skipped = descriptor->triggers[i].tgenabled == TRIGGER_FIRES_ON_ORIGIN &&
					  descriptor->triggers[i].tgnargs == 1 &&
					  descriptor->triggers[i].tgfoid == catalog_trigger_function();
		if (skipped)
			invalidate_skipped_metrics(RelationGetRelid(relation->ri_RelationDesc));
	}
}

/* The ExecutorFinish hook.  When it returns, the statement has written all of its rows. */
static void
executor_finish(QueryDesc *query)
{
	if (previous_hook != NULL)
		previous_hook(query);
	else
		standard_ExecutorFinish(query);
	if (unlikely(SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA))
	{
		check_result_relations(query->estate->es_opened_result_relations);
		check_result_relations(query->estate->es_tuple_routing_result_relations);
	}
}

/* The same for COPY, which does not use the executor's hooks.  It still has the table locked. */
void
replica_after_copy(const CopyStmt *statement)
{
	Oid relid;
	List *tables;
	ListCell *cell;

	if (SessionReplicationRole != SESSION_REPLICATION_ROLE_REPLICA || !statement->is_from)
		return;
	relid = RangeVarGetRelid(statement->relation, NoLock, true);
	tables = OidIsValid(relid) ? find_all_inheritors(relid, NoLock, NULL) : NIL;
	foreach(cell, tables)
		invalidate_skipped_metrics(lfirst_oid(cell));
}

/* Install the hook, at server start. */
void
replica_install_hook(void)
{
	previous_hook = ExecutorFinish_hook;
	ExecutorFinish_hook = executor_finish;
}
