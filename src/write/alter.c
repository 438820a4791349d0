/*-------------------------------------------------------------------------
 *
 * alter.c
 *	  Keeping metrics whole through migrations.
 *
 * A metric should behave like an index, but the server sees two unrelated
 * triggers.  A ProcessUtility hook makes up the difference:
 *
 * - The server refuses ALTER COLUMN TYPE if a trigger depends on the column.
 *   So the definition trigger loses that dependency while the statement runs.
 *   It names its columns by number, and those stay the same.  ALTER TYPE does
 *   the same to the tables that were declared OF the type.  A condition is
 *   analysed again for the new types.
 * - Dropping a column with CASCADE drops only the definition trigger.  The row
 *   trigger is dropped after the statement.
 * - CREATE TRIGGER and ENABLE TRIGGER leave a trigger that does not fire under
 *   session_replication_role = replica.  Ours are set to ALWAYS afterwards.
 *
 * All of this changes the catalogs directly, as the server does for an index.
 * The user may have no right to the table, as in DROP TYPE ... CASCADE.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "rewrite/prs2lock.h"
#include "rewrite/rewriteManip.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "define/retype.h"
#include "metric/definition.h"
#include "metric/install.h"
#include "write/alter.h"
#include "write/ddl.h"
#include "write/replica.h"

/* A definition trigger, some of whose columns get a new type */
typedef struct Retyping
{
	Oid trigger;
	Bitmapset *columns;
	Expr *condition; /* for the new types; NULL if it has none of those columns */
} Retyping;

/* A metric that has lost its definition trigger */
typedef struct Orphan
{
	Oid relid;
	const char *metric;
} Orphan;

/* What is left to do when the running statement ends */
typedef struct Migration
{
	MemoryContext context; /* holds the lists */
	bool drops_trigger;	   /* DROP TRIGGER, which removes just what it names */
	bool in_truncate;	   /* it is a TRUNCATE, or runs inside one */
	List *retypings;
	List *orphans;
	List *changed_triggers; /* oids of anyone's triggers that were created or altered */
} Migration;

static ProcessUtility_hook_type previous_utility_hook;
static object_access_hook_type previous_access_hook;

/* That of the innermost statement which has one */
static Migration *migration;

/*
 * Make a definition trigger depend on each of its columns, except those in "skipped".
 * The caller increments the command counter, once for all triggers: each increment
 * can make the server read all of the table's triggers again.
 */
static void
set_column_dependencies(const TriggerRow *trigger, const Bitmapset *skipped)
{
	ObjectAddress self;

	ObjectAddressSet(self, TriggerRelationId, trigger->oid);

	/* Its dependency on the table itself is AUTO, and stays. */
	deleteDependencyRecordsForClass(TriggerRelationId, trigger->oid, RelationRelationId,
									DEPENDENCY_NORMAL);
	for (int i = 0; i < trigger->ncolumns; i++)
	{
		ObjectAddress column;

		if (bms_is_member(trigger->columns[i], skipped))
			continue;
		ObjectAddressSubSet(column, RelationRelationId, trigger->relid, trigger->columns[i]);
		recordDependencyOn(&self, &column, DEPENDENCY_NORMAL);
	}

	/* A new version of the trigger's row retires the boards that have the other types. */
	catalog_update_trigger(trigger->oid, trigger->enabled, trigger->when);
}

/* Give a copy of a definition trigger another condition, and record the types that it needs. */
static void
replace_condition(TriggerRow *trigger, const Expr *condition)
{
	Node *when = copyObjectImpl(condition);
	ObjectAddress self;

	ObjectAddressSet(self, TriggerRelationId, trigger->oid);
	deleteDependencyRecordsForClass(TriggerRelationId, trigger->oid, TypeRelationId,
									DEPENDENCY_NORMAL);
	deleteDependencyRecordsForClass(TriggerRelationId, trigger->oid, CollationRelationId,
									DEPENDENCY_NORMAL);
	recordDependencyOnSingleRelExpr(&self, when, trigger->relid, DEPENDENCY_NORMAL,
									DEPENDENCY_NORMAL, false);
	ChangeVarNodes(when, CONDITION_VARNO, PRS2_NEW_VARNO, 0);
	trigger->when = nodeToString(when);
}

/*
 * Will DROP COLUMN on table "target" remove this column of "relid", which is
 * that table or a descendant?  An inheritance child keeps a column that it also
 * defines itself, and the server refuses to drop an inherited one directly.
 */
static bool
loses_column(Oid target, Oid relid, AttrNumber number)
{
	HeapTuple tuple = SearchSysCacheCopyAttNum(relid, number);
	Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);

	return relid == target ? column->attinhcount == 0
						   : column->attinhcount == 1 && !column->attislocal;
}

/* Refuse DROP COLUMN without CASCADE, as the server would, but name the metric. */
static void
refuse_drop(const Definition *definition, const char *column)
{
	ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot drop column \"%s\" of table %s because metric \"%s\" depends on it",
				   column, catalog_table_name(definition->relid), definition->name),
			errhint("Use DROP ... CASCADE to drop the metric too, or call approx_rank_untrack() "
					"first."));
}

/*
 * Check an ALTER TABLE's subcommands against one metric, before any table is
 * rewritten.  Fill in what they retype.
 */
static void
check_commands(const Definition *definition, Oid target, List *commands, Retyping *retyping)
{
	List *in_condition = NIL;
	ListCell *cell;

	foreach(cell, commands)
	{
		const AlterTableCmd *command = lfirst(cell);
		AttrNumber column = get_attnum(definition->relid, command->name);

		for (int kind = 0; column > 0 && kind < NUM_COLUMN_KINDS; kind++)
		{
			Oid type;
			int32 typmod;

			if (definition->columns[kind] != column)
				continue;
			if (command->subtype == AT_AlterColumnType)
			{
				typenameTypeIdAndMod(NULL, castNode(ColumnDef, command->def)->typeName, &type,
									 &typmod);
				problem_raise(definition_check_new_type(definition, kind, type, typmod));
				retyping->columns = bms_add_member(retyping->columns, column);
				if (kind >= COLUMN_CONDITION)
					in_condition = lappend(
						in_condition,
						makeVar(CONDITION_VARNO, column, type, typmod,
								GetColumnDefCollation(NULL, (ColumnDef *) command->def, type), 0));
			}
			else if (loses_column(target, definition->relid, column))
				refuse_drop(definition, command->name);
		}
	}
	if (in_condition != NIL)
		retyping->condition = retype_condition(definition, in_condition);
}

/* Check the metrics of one table, and let go of the columns that will be retyped. */
static void
prepare_table(Oid relid, Oid target, List *commands)
{
	List *triggers = catalog_table_triggers(relid, false);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);
		Definition definition;
		Retyping *retyping;

		if (trigger->kind != KIND_DEFINITION ||
			definition_parse(trigger, &definition).sqlstate != 0)
			continue;
		retyping = palloc(sizeof(Retyping));
		*retyping = (Retyping){.trigger = trigger->oid};
		check_commands(&definition, target, commands, retyping);
		if (bms_is_empty(retyping->columns))
			continue;
		set_column_dependencies(trigger, retyping->columns);
		migration->retypings = lappend(migration->retypings, retyping);
	}
	CommandCounterIncrement();
}

/* Prepare the metrics of a locked table and, with "recurse", of its descendants. */
static void
prepare_tree(Oid target, bool recurse, List *commands)
{
	List *tables =
		recurse ? find_all_inheritors(target, AccessExclusiveLock, NULL) : list_make1_oid(target);
	ListCell *cell;

	foreach(cell, tables)
		prepare_table(lfirst_oid(cell), target, commands);
}

/* Prepare the metrics of the tables that were declared OF a composite type, given its relation. */
static void
prepare_typed_tables(Oid composite, List *commands)
{
	List *tables = catalog_typed_tables(get_rel_type_id(composite));
	ListCell *cell;

	foreach(cell, tables)
	{
		LockRelationOid(lfirst_oid(cell), AccessExclusiveLock);

		/* It may have been dropped while we waited. */
		if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(lfirst_oid(cell))))
			prepare_tree(lfirst_oid(cell), true, commands);
	}
}

/*
 * Would the server refuse this subcommand, if a definition trigger depended on its
 * column?  ALTER TYPE reaches tables only with CASCADE, under which a drop just works.
 */
static bool
is_refused_for_trigger(const AlterTableStmt *statement, const AlterTableCmd *command)
{
	if (statement->objtype == OBJECT_TYPE)
		return command->subtype == AT_AlterColumnType && command->behavior == DROP_CASCADE;
	return command->subtype == AT_AlterColumnType ||
		   (command->subtype == AT_DropColumn && command->behavior == DROP_RESTRICT);
}

/* Prepare every metric that an ALTER TABLE, or an ALTER TYPE of attributes, reaches. */
static void
prepare_alter_table(AlterTableStmt *statement)
{
	List *commands = NIL;
	ListCell *cell;
	Oid target;

	foreach(cell, statement->cmds)
		if (is_refused_for_trigger(statement, lfirst(cell)))
			commands = lappend(commands, lfirst(cell));

	/* Where nothing may be written, the server is about to say so. */
	if (commands == NIL || XactReadOnly || IsInParallelMode() ||
		!OidIsValid(catalog_trigger_function()))
		return;

	/* This checks ownership first.  The statement would take all of these locks anyway. */
	target = AlterTableLookupRelation(statement, AccessExclusiveLock);
	if (!OidIsValid(target))
		return;
	if (statement->objtype == OBJECT_TYPE)
		prepare_typed_tables(target, commands);
	else
		prepare_tree(target, statement->relation->inh, commands);
}

/* Give a definition trigger its dependencies back, unless the statement dropped it. */
static void
finish_retyping(const Retyping *retyping)
{
	TriggerRow *trigger = catalog_trigger(retyping->trigger, false);
	Definition definition;

	if (trigger == NULL)
		return;
	if (retyping->condition != NULL)
		replace_condition(trigger, retyping->condition);
	problem_raise(definition_parse(trigger, &definition));
	set_column_dependencies(trigger, NULL);

	/* The partitions' clones would only repeat the notice. */
	if (OidIsValid(trigger->parent))
		return;
	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
		if (bms_is_member(definition.columns[kind], retyping->columns))
			definition_notice_precision(&definition, kind);
}

/* Drop the row trigger of a metric whose definition went by CASCADE, if its table remains. */
static void
drop_orphan(const Orphan *orphan)
{
	const TriggerRow *trigger;
	ObjectAddress address;

	if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(orphan->relid)))
		return;
	trigger = catalog_metric_trigger(orphan->relid, orphan->metric, KIND_ROW, false);
	if (trigger == NULL)
		return;
	ereport(NOTICE, errmsg("drop cascades to metric \"%s\" on table %s", orphan->metric,
						   catalog_table_name(orphan->relid)));
	install_lock_for_drop(orphan->relid);
	ObjectAddressSet(address, TriggerRelationId, trigger->oid);
	performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/* Do what a statement left to do.  It is no longer "migration", so the lists stay as they are. */
static void
finish_migration(const Migration *finished)
{
	ListCell *cell;

	if (finished->retypings == NIL && finished->orphans == NIL && finished->changed_triggers == NIL)
		return;
	CommandCounterIncrement();
	foreach(cell, finished->retypings)
		finish_retyping(lfirst(cell));
	CommandCounterIncrement();
	foreach(cell, finished->orphans)
		drop_orphan(lfirst(cell));
	replica_restore_always(finished->changed_triggers);
}

/* The object access hook: note what the running statement does to triggers. */
static void
object_accessed(ObjectAccessType access, Oid class, Oid object, int subobject, void *argument)
{
	const TriggerRow *dropped;
	MemoryContext caller;

	if (previous_access_hook != NULL)
		previous_access_hook(access, class, object, subobject, argument);
	if (migration == NULL || class != TriggerRelationId)
		return;

	dropped =
		access == OAT_DROP && !migration->drops_trigger ? catalog_trigger(object, true) : NULL;
	caller = MemoryContextSwitchTo(migration->context);
	if (access == OAT_POST_CREATE || access == OAT_POST_ALTER)
		migration->changed_triggers = lappend_oid(migration->changed_triggers, object);
	else if (dropped != NULL && dropped->kind == KIND_DEFINITION && !OidIsValid(dropped->parent))
	{
		Orphan *orphan = palloc(sizeof(Orphan));

		*orphan = (Orphan){.relid = dropped->relid, .metric = pstrdup(dropped->metric)};
		migration->orphans = lappend(migration->orphans, orphan);
	}
	MemoryContextSwitchTo(caller);
}

/*
 * Is a TRUNCATE running?  It is reported before its BEFORE triggers fire, and the
 * rows go after them.  So what those read from the table must not be kept.
 */
bool
alter_is_truncating(void)
{
	return migration != NULL && migration->in_truncate;
}

/* The ProcessUtility hook.  Statements nest, through functions and event triggers. */
static void
process_utility(PlannedStmt *plan, const char *query, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	ProcessUtility_hook_type run =
		previous_utility_hook != NULL ? previous_utility_hook : standard_ProcessUtility;
	Node *statement = plan->utilityStmt;
	Migration *outer = migration;
	Migration inner = {.context = CurrentMemoryContext};

	ddl_before_statement(statement);

	if (!IsA(statement, AlterTableStmt) && !IsA(statement, CreateTrigStmt) &&
		!IsA(statement, DropStmt) && !IsA(statement, DropOwnedStmt) &&
		!IsA(statement, TruncateStmt))
	{
		run(plan, query, read_only_tree, context, parameters, environment, destination, completion);
		if (IsA(statement, CopyStmt))
			replica_after_copy((const CopyStmt *) statement);
		return;
	}

	inner.drops_trigger =
		IsA(statement, DropStmt) && ((DropStmt *) statement)->removeType == OBJECT_TRIGGER;
	inner.in_truncate = IsA(statement, TruncateStmt) || alter_is_truncating();
	migration = &inner;
	PG_TRY();
	{
		if (IsA(statement, AlterTableStmt))
			prepare_alter_table((AlterTableStmt *) statement);
		run(plan, query, read_only_tree, context, parameters, environment, destination, completion);
		migration = NULL;
		finish_migration(&inner);
	}
	PG_FINALLY();
	{
		migration = outer;
	}
	PG_END_TRY();
}

/* Install this file's hooks, at server start. */
void
alter_install_hooks(void)
{
	previous_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
	previous_access_hook = object_access_hook;
	object_access_hook = object_accessed;
}
