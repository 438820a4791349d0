/*-------------------------------------------------------------------------
 *
 * triggers.c
 *	  Getting a metric's triggers to every shard.
 *
 * Citus copies a table's triggers to new, moved and split shards, and repeats DDL on
 * them at each shard.  Two things are in the way, for track and untrack as for a
 * restore or alter_distributed_table(), so both are dealt with in a hook:
 *
 * It refuses trigger DDL without citus.enable_unsafe_triggers.  Ours are safe, as
 * they touch nothing but their own shard's boards.
 *
 * It keeps DDL on a trigger that mentions TRUNCATE from the shards.  So in a database
 * with Citus, a definition trigger does without that event.  write/ddl.c and
 * write/replicated_truncate.c notice a TRUNCATE in any case.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "citus/distribution.h"
#include "citus/triggers.h"
#include "metric/parts.h"
#include "util/sql.h"

static ProcessUtility_hook_type previous_hook;

/* The table that a statement changes, and the one trigger that it names, if any */
typedef struct Subject
{
	const RangeVar *table;
	const char *trigger;
} Subject;

/* Return the subject of a table's renaming, or of a trigger's drop, renaming or switching. */
static Subject
find_subject(const Node *statement)
{
	if (IsA(statement, RenameStmt))
	{
		const RenameStmt *rename = (const RenameStmt *) statement;

		if (rename->renameType == OBJECT_TABLE || rename->renameType == OBJECT_TRIGGER)
			return (Subject){.table = rename->relation, .trigger = rename->subname};
	}
	else if (IsA(statement, DropStmt) &&
			 ((const DropStmt *) statement)->removeType == OBJECT_TRIGGER)
	{
		List *names = linitial(((const DropStmt *) statement)->objects);

		return (Subject){.table = makeRangeVarFromNameList(
							 list_truncate(list_copy(names), list_length(names) - 1)),
						 .trigger = strVal(llast(names))};
	}
	else if (IsA(statement, AlterTableStmt))
	{
		const AlterTableStmt *alter = (const AlterTableStmt *) statement;
		const AlterTableCmd *command = linitial(alter->cmds);

		if (command->subtype == AT_EnableTrig || command->subtype == AT_EnableAlwaysTrig ||
			command->subtype == AT_EnableReplicaTrig || command->subtype == AT_DisableTrig)
			return (Subject){.table = alter->relation, .trigger = command->name};
	}
	return (Subject){0};
}

/* Take TRUNCATE from those of a table's definition triggers that are older than Citus here. */
static void
remove_truncate_events(Oid relid)
{
	List *triggers = catalog_table_triggers(relid, false);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		if (trigger->kind != KIND_DEFINITION || !trigger->for_truncate)
			continue;
		LockRelationOid(relid, ShareRowExclusiveLock);
		catalog_remove_truncate_event(trigger->oid);
		CommandCounterIncrement();
	}
}

/*
 * Prepare for a statement other than CREATE TRIGGER, and return true if it is about a
 * trigger of ours.  Renaming a table is how Citus begins to make a local one its shard.
 */
static bool
prepare_change(const Node *statement)
{
	Subject subject = find_subject(statement);
	Oid relid;

	if (subject.table == NULL || XactReadOnly || IsInParallelMode() || !catalogs_exist())
		return false;
	relid = RangeVarGetRelid(subject.table, NoLock, true);
	if (!OidIsValid(relid) || !compat_owns_table(relid, GetUserId()) ||
		(subject.trigger != NULL &&
		 catalog_trigger(get_trigger_oid(relid, subject.trigger, true), false) == NULL))
		return false;
	remove_truncate_events(relid);
	return subject.trigger != NULL;
}

/* Does a statement create a trigger of ours, in a database with Citus? */
static bool
creates_ours(const Node *statement)
{
	Oid function;

	if (!IsA(statement, CreateTrigStmt) || !catalogs_exist())
		return false;
	function = LookupFuncName(((const CreateTrigStmt *) statement)->funcname, 0, NULL, true);
	return OidIsValid(function) && function == catalog_trigger_function();
}

/* Return a copy of a CREATE TRIGGER without TRUNCATE.  Refuse a shard, unless Citus sent it. */
static PlannedStmt *
prepare_creation(const PlannedStmt *plan)
{
	PlannedStmt *copy = copyObjectImpl(plan);
	CreateTrigStmt *create = (CreateTrigStmt *) copy->utilityStmt;
	Oid relid = RangeVarGetRelid(create->relation, NoLock, true);

	if (OidIsValid(relid) && part_number(create->trigname) != part_number(get_rel_name(relid)) &&
		catalogs_have_shard(relid))
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("cannot define a metric on %s, which is one shard", catalog_table_name(relid)),
			errhint("Track the distributed table, on the coordinator."));
	if (create->events == (TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_TRUNCATE))
		create->events = TRIGGER_TYPE_UPDATE;
	return copy;
}

/* Raise an error if a new trigger has completed a metric that cannot be right over shards. */
static void
check_creation(const CreateTrigStmt *create)
{
	Metric *metric;

	CommandCounterIncrement();
	metric = create->args != NIL ? metric_find(strVal(linitial(create->args))) : NULL;
	if (metric != NULL && metric->elsewhere && metric->definition.shape.spec.dense &&
		metric->definition.relid == RangeVarGetRelid(create->relation, NoLock, true))
		distribution_check_ranks(distribution_of(metric));
}

/*
 * Return a query's text with only one of its statements, in its old position.  Citus sends
 * the whole text to the shards, which refuse it if there are two, as from pg_restore.
 */
static const char *
own_text(const PlannedStmt *plan, const char *query)
{
	int start = Max(plan->stmt_location, 0);
	char *text = plan->stmt_len > 0 ? pnstrdup(query, start + plan->stmt_len) : pstrdup(query);

	return memset(text, ' ', start);
}

/* The ProcessUtility hook, which runs outside Citus's */
static void
process_utility(PlannedStmt *plan, const char *query, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	ProcessUtility_hook_type run = previous_hook != NULL ? previous_hook : standard_ProcessUtility;
	bool creates = creates_ours(plan->utilityStmt);
	int guc_level = 0;

	if (creates)
		plan = prepare_creation(plan);
	if (creates || prepare_change(plan->utilityStmt))
	{
		query = own_text(plan, query);
		guc_level = NewGUCNestLevel();
		sql_set("citus.enable_unsafe_triggers", "on");
	}
	run(plan, query, read_only_tree, context, parameters, environment, destination, completion);
	if (guc_level != 0)
		AtEOXact_GUC(true, guc_level);
	if (creates)
		check_creation((const CreateTrigStmt *) plan->utilityStmt);
}

/* Install the hook, at server start. */
void
triggers_install_hook(void)
{
	previous_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
