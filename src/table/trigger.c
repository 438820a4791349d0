/*-------------------------------------------------------------------------
 *
 * trigger.c
 *	  The trigger function's work: from a row to pending changes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "storage/sinval.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "shared/control.h"
#include "table/commit.h"
#include "table/definition.h"
#include "table/map.h"
#include "table/pending.h"
#include "table/trigger.h"

/* What one row trigger needs; unlike a Metric, it knows of one partition only. */
typedef struct Writer
{
	Oid trigger;
	bool current;
	bool usable; /* if not, any write voids the metric */
	bool in_subpartition;
	Oid relid;
	MetricKey key;
	AttrNumber columns[NUM_ROLES];
	Pending *pending;
	uint64 pending_epoch;
	Definition definition;
	struct Writer *next;
} Writer;

static MemoryContext writers_context;
static Map *writers_by_trigger;
static Writer *writers;

static const Label no_label = {NULL, 0};

void
trigger_report_malformed(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		errmsg("trigger \"%s\" calls %s() in a way that is not supported", name, TRIGGER_FUNCTION),
		errhint("Define metrics with approx_rank_track(), which creates the triggers."));
}

/* A subpartition's writer depends on tables in between too, so it takes no chances. */
static void
relation_changed(Datum unused, Oid relid)
{
	for (Writer *writer = writers; writer != NULL; writer = writer->next)
		if (!OidIsValid(relid) || writer->relid == relid || writer->definition.relid == relid ||
			writer->in_subpartition)
			writer->current = false;
}

static void
forget_outdated_writers(void)
{
	for (Writer **link = &writers; *link != NULL;)
	{
		Writer *writer = *link;

		if (writer->current)
			link = &writer->next;
		else
		{
			*link = writer->next;
			map_remove(writers_by_trigger, writer->trigger, no_label);
			pfree(writer);
		}
	}
}

/* Loads into the current context, which the executor resets after each row. */
static void
load_writer(Writer *writer, const TriggerData *event)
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
		trigger_report_malformed(event->tg_trigger->tgname);
	writer->key = metric_key(MyDatabaseId, row->oid);
	writer->definition.relid = row->relid;
	definition =
		catalog_pick(catalog_table_triggers(row->relid, false), row->metric, KIND_DEFINITION);
	writer->usable = attached && definition != NULL &&
					 event->tg_relation->rd_tableam == GetHeapamTableAmRoutine() &&
					 definition_parse(definition, &writer->definition).sqlstate == 0 &&
					 definition_map_columns(&writer->definition, writer->relid, writer->columns);
}

static Writer *
new_writer(const TriggerData *event)
{
	Writer loaded = {.trigger = event->tg_trigger->tgoid,
					 .relid = RelationGetRelid(event->tg_relation)};
	uint64 invalidations = SharedInvalidMessageCounter;
	Writer *writer;

	if (writers_by_trigger == NULL)
	{
		writers_context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank writers", ALLOCSET_SMALL_SIZES);
		writers_by_trigger = map_create(writers_context);
		CacheRegisterRelcacheCallback(relation_changed, (Datum) 0);
	}
	load_writer(&loaded, event);
	forget_outdated_writers();

	writer = MemoryContextAlloc(writers_context, sizeof(Writer));
	*writer = loaded;
	writer->current = invalidations == SharedInvalidMessageCounter;
	writer->next = writers;
	writers = writer;
	map_put(writers_by_trigger, writer->trigger, no_label, writer);
	return writer;
}

static inline Writer *
find_writer(const TriggerData *event)
{
	Writer *writer = writers;

	if (writer != NULL && writer->trigger != event->tg_trigger->tgoid)
		writer = map_get(writers_by_trigger, event->tg_trigger->tgoid, no_label);
	return likely(writer != NULL && writer->current) ? writer : new_writer(event);
}

static bool
same_row(const Row *a, const Row *b)
{
	return a->entry.key == b->entry.key && board_entry_compare(&a->entry, &b->entry) == 0 &&
		   label_equal(a->label, b->label);
}

/* The tuple knows; by now the command counter may have moved on. */
static CommandId
command_of(const TriggerData *event)
{
	if (TRIGGER_FIRED_BY_DELETE(event->tg_event))
		return HeapTupleHeaderGetCmax(event->tg_trigtuple->t_data);
	if (TRIGGER_FIRED_BY_UPDATE(event->tg_event))
		return HeapTupleHeaderGetCmin(event->tg_newtuple->t_data);
	/* COPY FREEZE follows a TRUNCATE, and its rows show to every command. */
	if (HeapTupleHeaderXminFrozen(event->tg_trigtuple->t_data))
		return FirstCommandId;
	return HeapTupleHeaderGetCmin(event->tg_trigtuple->t_data);
}

static void
note_row(Writer *writer, const TriggerData *event)
{
	const Definition *definition = &writer->definition;
	TupleTableSlot *after =
		TRIGGER_FIRED_BY_UPDATE(event->tg_event) ? event->tg_newslot : event->tg_trigslot;
	Row old;
	Row new;
	bool removes = !TRIGGER_FIRED_BY_INSERT(event->tg_event) &&
				   definition_read_row(definition, writer->columns, event->tg_trigslot, &old);
	bool adds = !TRIGGER_FIRED_BY_DELETE(event->tg_event) &&
				definition_read_row(definition, writer->columns, after, &new);
	CommandId command;

	if (removes == adds && (!adds || same_row(&old, &new)))
		return;
	if (writer->pending_epoch != pending_epoch)
	{
		writer->pending = pending_open(writer->key);
		writer->pending_epoch = pending_epoch;
	}
	command = command_of(event);
	if (removes)
		pending_note(writer->pending, command, old.label, &old.entry, false);
	if (adds)
		pending_note(writer->pending, command, new.label, &new.entry, true);
}

/* Tells the metrics that count a table's rows, or just the one named. */
void
trigger_reset_table(Oid relid, const char *metric)
{
	List *triggers = catalog_table_triggers(relid, true);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *row = lfirst(cell);

		if (row->kind != KIND_ROW || (metric != NULL && strcmp(row->metric, metric) != 0))
			continue;
		row = catalog_root_trigger(row->oid, true);
		if (row != NULL)
			pending_reset_table(metric_key(MyDatabaseId, row->oid));
	}
}

void
trigger_fire(const TriggerData *event)
{
	const Trigger *trigger = event->tg_trigger;
	bool for_row = TRIGGER_FIRED_FOR_ROW(event->tg_event);

	if (unlikely(!TRIGGER_FIRED_AFTER(event->tg_event) || trigger->tgnargs != (for_row ? 1 : 2)))
		trigger_report_malformed(trigger->tgname);
	if (unlikely(control == NULL))
		return;

	if (for_row)
	{
		Writer *writer = find_writer(event);

		if (likely(writer->usable))
			note_row(writer, event);
		else if (writer->key != 0)
			pending_reset_table(writer->key);
	}
	else if (TRIGGER_FIRED_BY_TRUNCATE(event->tg_event))
		trigger_reset_table(RelationGetRelid(event->tg_relation), trigger->tgargs[0]);

	/* Another extension's pre-commit callback may write after ours has run. */
	if (unlikely(commit_has_staged))
		commit_stage_as_stray();
}
