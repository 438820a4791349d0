/*-------------------------------------------------------------------------
 *
 * names.c
 *	  A backend's index from a metric's name to the tables with its triggers.
 *
 * The name is a trigger's argument, on which pg_trigger has no index.  metric.c
 * decides when to read this one again, in whole or for one table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/memutils.h"

#include "metric/catalog.h"
#include "metric/names.h"
#include "util/map.h"

typedef struct NameEntry
{
	dlist_node link;
	List *tables; /* oids; more than one only after a restore brought a copy */
	char name[FLEXIBLE_ARRAY_MEMBER];
} NameEntry;

static MemoryContext names_context;
static Map *entry_by_name;
static Map *entries_by_table; /* a List of NameEntry for each oid */
static dlist_head all_entries;
static int entry_count;

static const Label no_label = {NULL, 0};

/* Record that a table has a trigger with this name.  names_context is current. */
static void
add_name(const char *name, Oid relid)
{
	NameEntry *entry = map_get(entry_by_name, 0, label_of_string(name));

	Assert(CurrentMemoryContext == names_context);
	if (entry == NULL)
	{
		entry = palloc0(offsetof(NameEntry, name) + strlen(name) + 1);
		memcpy(entry->name, name, strlen(name) + 1);
		map_put(entry_by_name, 0, label_of_string(name), entry);
		dlist_push_tail(&all_entries, &entry->link);
		entry_count++;
	}
	if (list_member_oid(entry->tables, relid))
		return;

	/* Sorted, so that every backend takes the same table for a duplicate name's first. */
	entry->tables = lappend_oid(entry->tables, relid);
	list_sort(entry->tables, list_oid_cmp);
	map_put(entries_by_table, relid, no_label,
			lappend(map_get(entries_by_table, relid, no_label), entry));
}

/*
 * Record the names of our triggers on a table or, with InvalidOid, on all.  Partitions'
 * clones and malformed triggers do not count.  The rows that are read are freed at once,
 * since one statement may come here for each of a table's metrics.
 */
static void
add_names(Oid relid)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank triggers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	List *triggers =
		OidIsValid(relid) ? catalog_table_triggers(relid, false) : catalog_all_triggers();
	ListCell *cell;

	MemoryContextSwitchTo(names_context);
	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);

		if (trigger->kind != KIND_MALFORMED && !OidIsValid(trigger->parent))
			add_name(trigger->metric, trigger->relid);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Remove a table from the index, with the names that no other table has. */
static void
forget_table(Oid relid)
{
	List *entries = map_get(entries_by_table, relid, no_label);
	ListCell *cell;

	if (entries == NIL)
		return;
	map_remove(entries_by_table, relid, no_label);
	foreach(cell, entries)
	{
		NameEntry *entry = lfirst(cell);

		entry->tables = list_delete_oid(entry->tables, relid);
		if (entry->tables != NIL)
			continue;
		map_remove(entry_by_name, 0, label_of_string(entry->name));
		dlist_delete(&entry->link);
		entry_count--;
		pfree(entry);
	}
	list_free(entries);
}

/* Make the index anew, by a scan of pg_trigger. */
void
names_read_all(void)
{
	if (names_context == NULL)
		names_context = AllocSetContextCreate(TopMemoryContext, "approx_rank metric names",
											  ALLOCSET_SMALL_SIZES);
	MemoryContextReset(names_context);
	entry_by_name = map_create(names_context);
	entries_by_table = map_create(names_context);
	dlist_init(&all_entries);
	entry_count = 0;
	add_names(InvalidOid);
}

/* Read one relation's triggers again.  It need not exist. */
void
names_read_table(Oid relid)
{
	forget_table(relid);
	add_names(relid);
}

/* Return the oids of the tables that have a name.  The list lasts until the index is next read. */
List *
names_tables(const char *name)
{
	const NameEntry *entry = map_get(entry_by_name, 0, label_of_string(name));

	return entry != NULL ? entry->tables : NIL;
}

/* Return a copy of every name. */
List *
names_list(void)
{
	List *names = NIL;
	dlist_iter iter;

	dlist_foreach(iter, &all_entries)
		names = lappend(names, pstrdup(dlist_container(NameEntry, link, iter.cur)->name));
	return names;
}

/* Return how many names there are. */
int
names_count(void)
{
	return entry_count;
}
