/*-------------------------------------------------------------------------
 *
 * writer.c
 *	  What one row trigger needs to note a row, cached by the trigger's oid.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "storage/sinval.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "util/map.h"
#include "write/writer.h"

static MemoryContext writers_context;
static Map *writers_by_trigger;
static Writer *writers;
static bool some_outdated;

static const Label no_label = {NULL, 0};

/* Outdate a table's writers.  A subpartition's goes with any table, as it depends on several. */
void
writer_relation_changed(Oid relid)
{
	for (Writer *writer = writers; writer != NULL; writer = writer->next)
		if (!OidIsValid(relid) || writer->relid == relid || writer->definition.relid == relid ||
			writer->in_subpartition)
		{
			writer->current = false;
			some_outdated = true;
		}
}

/* Free the writers that are not current. */
static void
forget_outdated_writers(void)
{
	if (!some_outdated)
		return;
	some_outdated = false;
	for (Writer **link = &writers; *link != NULL;)
	{
		Writer *writer = *link;

		if (writer->current)
			link = &writer->next;
		else
		{
			*link = writer->next;
			map_remove(writers_by_trigger, writer->trigger, no_label);
			if (writer->definition.condition != NULL)
				MemoryContextDelete(writer->definition.condition->home);
			pfree(writer);
		}
	}
}

/* Fill in a writer.  This allocates in the current context, which is reset after each row. */
static void
read_catalogs(Writer *writer, Relation table)
{
	TriggerRow *row = catalog_trigger(writer->trigger, false);
	bool attached = true;
	TriggerRow *definition;

	for (int depth = 0; row != NULL && OidIsValid(row->parent); depth++)
	{
		writer->in_subpartition = depth > 0;
		attached = attached && !catalog_is_detaching(row->relid);
		row = catalog_trigger(row->parent, false);
	}
	if (row == NULL)
		return;
	if (row->kind != KIND_ROW)
		catalog_report_malformed(NameStr(row->name));
	writer->key = metric_key(MyDatabaseId, row->oid);
	writer->definition.relid = row->relid;
	definition = catalog_metric_trigger(row->relid, row->metric, KIND_DEFINITION, false);
	writer->usable = attached && definition != NULL &&
					 table->rd_tableam == GetHeapamTableAmRoutine() &&
					 definition_parse(definition, &writer->definition).sqlstate == 0 &&
					 definition_map_columns(&writer->definition, writer->relid, writer->columns);
}

/* Make and cache a writer.  It serves only this row if an invalidation came meanwhile. */
static pg_noinline Writer *
load_writer(Relation table, Oid trigger)
{
	Writer loaded = {.trigger = trigger, .relid = RelationGetRelid(table)};
	uint64 invalidations = SharedInvalidMessageCounter;
	Writer *writer;

	if (writers_by_trigger == NULL)
	{
		writers_context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank writers", ALLOCSET_SMALL_SIZES);
		writers_by_trigger = map_create(writers_context);
	}
	read_catalogs(&loaded, table);
	forget_outdated_writers();

	if (loaded.definition.condition != NULL)
		loaded.definition.condition = condition_copy(
			loaded.definition.condition,
			AllocSetContextCreate(writers_context, "approx_rank condition", ALLOCSET_SMALL_SIZES));
	writer = MemoryContextAlloc(writers_context, sizeof(Writer));
	*writer = loaded;
	writer->current = invalidations == SharedInvalidMessageCounter;
	some_outdated = !writer->current;
	writer->next = writers;
	writers = writer;
	map_put(writers_by_trigger, writer->trigger, no_label, writer);
	return writer;
}

/* Return a row trigger's writer, which lasts until the next call. */
Writer *
writer_get(Relation table, Oid trigger)
{
	Writer *writer = writers;

	if (writer != NULL && writer->trigger != trigger)
		writer = map_get(writers_by_trigger, trigger, no_label);
	return likely(writer != NULL && writer->current) ? writer : load_writer(table, trigger);
}
