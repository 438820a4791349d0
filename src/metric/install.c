/*-------------------------------------------------------------------------
 *
 * install.c
 *	  Creating, enabling and dropping a metric's triggers, as the caller.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "metric/install.h"
#include "util/sql.h"

/* Does the table or one of its partitions have a trigger of this name? */
static bool
is_taken(Oid relid, const char *name)
{
	List *relations = find_all_inheritors(relid, NoLock, NULL);
	ListCell *cell;

	foreach(cell, relations)
		if (OidIsValid(get_trigger_oid(lfirst_oid(cell), name, true)))
			return true;
	return false;
}

/* Choose a free, quoted name.  A trigger is known by its arguments, so any name would work. */
static const char *
trigger_name(const Definition *definition, TriggerKind kind)
{
	const char *usual = catalog_usual_trigger_name(definition->name, kind);
	const char *name = usual;

	for (int number = 1; is_taken(definition->relid, name); number++)
		name = psprintf("%s%d", usual, number);
	return quote_identifier(name);
}

/* Run one command through SPI. */
static void
run(const char *command)
{
	SqlSession session = sql_begin();

	/* A condition's lists are printed as arrays. */
	sql_set("array_nulls", "on");
	sql_write(command, NULL);
	sql_end(session);
}

/*
 * Return what follows the column list in a definition trigger's CREATE TRIGGER.
 *
 * From version 3 on it is a row trigger that never fires.  Only a row trigger can have
 * a condition on columns, and Citus gives existing shards no trigger on TRUNCATE.
 * The object access hook reports a TRUNCATE in any case.
 */
static const char *
definition_clauses(const Definition *definition, int version)
{
	const char *table = catalog_table_name(definition->relid);

	if (version < 3)
		return psprintf("OR TRUNCATE ON %s FOR EACH STATEMENT", table);
	if (definition->condition == NULL)
		return psprintf("ON %s FOR EACH ROW", table);
	return psprintf("ON %s FOR EACH ROW WHEN (%s)", table,
					condition_text(definition->condition->expr, definition->relid, "new"));
}

/* Create a metric's row trigger and definition trigger. */
void
install_create(const Definition *definition)
{
	const char *table = catalog_table_name(definition->relid);
	const char *function =
		quote_qualified_identifier(get_namespace_name(catalog_schema()), TRIGGER_FUNCTION);
	const char *metric = quote_literal_cstr(definition->name);
	List *columns;
	int version;
	const char *options = definition_options(definition, &columns, &version);
	StringInfoData list;
	ListCell *cell;

	initStringInfo(&list);
	foreach(cell, columns)
		appendStringInfo(
			&list, "%s%s", list.len > 0 ? ", " : "",
			quote_identifier(get_attname(definition->relid, (AttrNumber) lfirst_int(cell), false)));

	/* Not UPDATE OF: that would miss a score which a BEFORE trigger sets. */
	run(psprintf(
		"CREATE TRIGGER %s AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION %s(%s)",
		trigger_name(definition, KIND_ROW), table, function, metric));
	run(psprintf("CREATE TRIGGER %s AFTER UPDATE OF %s %s EXECUTE FUNCTION %s(%s, %s)",
				 trigger_name(definition, KIND_DEFINITION), list.data,
				 definition_clauses(definition, version), function, metric,
				 quote_literal_cstr(options)));
	install_enable(definition->relid, definition->name);
}

/*
 * Enable a metric's triggers ALWAYS, so that they fire under the replica role too.
 * Disable one that only stores the definition.
 */
void
install_enable(Oid relid, const char *metric)
{
	List *triggers = catalog_metric_triggers(relid, metric);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		run(psprintf("ALTER TABLE %s %s TRIGGER %s", catalog_table_name(relid),
					 trigger->kind == KIND_DEFINITION && trigger->for_rows ? "DISABLE"
																		   : "ENABLE ALWAYS",
					 quote_identifier(NameStr(trigger->name))));
	}
}

/*
 * Lock a table and its partitions before a trigger of theirs is dropped.  The
 * server itself would read a partition's trigger before it has locked the partition.
 */
void
install_lock_for_drop(Oid relid)
{
	LockRelationOid(relid, AccessExclusiveLock);
	find_all_inheritors(relid, AccessExclusiveLock, NULL);
}

/* Drop whichever of a metric's triggers a table has. */
void
install_drop(Oid relid, const char *metric)
{
	List *triggers = catalog_metric_triggers(relid, metric);
	ListCell *cell;

	install_lock_for_drop(relid);
	foreach(cell, triggers)
		run(psprintf("DROP TRIGGER %s ON %s",
					 quote_identifier(NameStr(((const TriggerRow *) lfirst(cell))->name)),
					 catalog_table_name(relid)));
}
