/*-------------------------------------------------------------------------
 *
 * trigger.c
 *	  The trigger function's work: from a row to pending changes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "shared/control.h"
#include "write/commit.h"
#include "write/trigger.h"
#include "write/writer.h"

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
	if (TRIGGER_FIRED_BY_INSERT(event->tg_event))
		writer_note_row(writer, command_of(event), NULL, event->tg_trigslot);
	else
		writer_note_row(writer, command_of(event), event->tg_trigslot,
						TRIGGER_FIRED_BY_UPDATE(event->tg_event) ? event->tg_newslot : NULL);
}

/* Tells the metrics that count a table's rows, or just the one named. */
void
trigger_invalidate_table(Oid relid, const char *metric)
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
			pending_invalidate(metric_key(MyDatabaseId, row->oid));
	}
}

void
trigger_fire(const TriggerData *event)
{
	const Trigger *trigger = event->tg_trigger;
	bool for_row = TRIGGER_FIRED_FOR_ROW(event->tg_event);

	if (unlikely(!TRIGGER_FIRED_AFTER(event->tg_event) || trigger->tgnargs != (for_row ? 1 : 2)))
		catalog_report_malformed(trigger->tgname);
	if (unlikely(control == NULL))
		return;

	if (for_row)
	{
		Writer *writer = writer_get(event->tg_relation, trigger->tgoid);

		if (likely(writer->usable))
			note_row(writer, event);
		else if (writer->key != 0)
			pending_invalidate(writer->key);
	}
	else if (TRIGGER_FIRED_BY_TRUNCATE(event->tg_event))
		trigger_invalidate_table(RelationGetRelid(event->tg_relation), trigger->tgargs[0]);

	/* Another extension's pre-commit callback may write after ours has run. */
	if (unlikely(commit_has_staged))
		commit_stage_unqueued();
}
