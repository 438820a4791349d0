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

	sql_write(command, NULL);
	sql_end(session);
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
	const char *options = definition_options(definition, &columns);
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
	run(psprintf(
		"CREATE TRIGGER %s AFTER UPDATE OF %s OR TRUNCATE ON %s FOR EACH STATEMENT EXECUTE FUNCTION %s(%s, %s)",
		trigger_name(definition, KIND_DEFINITION), list.data, table, function, metric,
		quote_literal_cstr(options)));
	install_enable(definition->relid, definition->name);
}

/* Return the quoted names of a metric's triggers on a table, without clones. */
static List *
own_trigger_names(Oid relid, const char *metric)
{
	List *triggers = catalog_metric_triggers(relid, metric);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		names = lappend(names, pstrdup(quote_identifier(NameStr(trigger->name))));
	}
	return names;
}

/* Enable a metric's triggers ALWAYS, so that they fire under the replica role too. */
void
install_enable(Oid relid, const char *metric)
{
	List *names = own_trigger_names(relid, metric);
	ListCell *cell;

	foreach(cell, names)
		run(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", catalog_table_name(relid),
					 (const char *) lfirst(cell)));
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
	List *names = own_trigger_names(relid, metric);
	ListCell *cell;

	install_lock_for_drop(relid);
	foreach(cell, names)
		run(psprintf("DROP TRIGGER %s ON %s", (const char *) lfirst(cell),
					 catalog_table_name(relid)));
}
