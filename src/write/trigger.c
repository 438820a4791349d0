/*-------------------------------------------------------------------------
 *
 * trigger.c
 *	  The trigger function's work: from a row to pending changes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "shared/control.h"
#include "write/commit.h"
#include "write/ddl.h"
#include "write/order.h"
#include "write/trigger.h"
#include "write/writer.h"

/*
 * Return the command that made a change.  The tuple knows; the command counter
 * may have moved on.
 */
static CommandId
command_of(const TriggerData *data)
{
	if (TRIGGER_FIRED_BY_DELETE(data->tg_event))
		return HeapTupleHeaderGetCmax(data->tg_trigtuple->t_data);
	if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		return HeapTupleHeaderGetCmin(data->tg_newtuple->t_data);
	/* COPY FREEZE follows a TRUNCATE, and its rows show to every command. */
	if (HeapTupleHeaderXminFrozen(data->tg_trigtuple->t_data))
		return FirstCommandId;
	return HeapTupleHeaderGetCmin(data->tg_trigtuple->t_data);
}

/* Read a tuple, if there is one, as an entry.  Return NULL if it is none. */
static const Row *
read_entry(const Writer *writer, TupleTableSlot *tuple, Row *row)
{
	return tuple != NULL && definition_read_row(&writer->definition, writer->columns, tuple, row)
			   ? row
			   : NULL;
}

static bool
same_entry(const Row *a, const Row *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	return a->entry.key == b->entry.key && board_entry_compare(&a->entry, &b->entry) == 0 &&
		   label_equal(a->label, b->label);
}

/*
 * Turn a row's insert, update or delete into the removal of one entry and the
 * addition of another.
 */
static void
note_row(Writer *writer, const TriggerData *data)
{
	bool inserts = TRIGGER_FIRED_BY_INSERT(data->tg_event);
	TupleTableSlot *before = inserts ? NULL : data->tg_trigslot;
	TupleTableSlot *after = inserts ? data->tg_trigslot : NULL;
	RowEvent event = {.trigger = writer->trigger, .command = command_of(data)};
	Row old;
	Row new;

	/* The rest of a bulk change need not be read. */
	if (writer->pending_epoch == pending_epoch && pending_ignores(writer->pending, event.command) &&
		!order_is_holding())
	{
		order_skip_through(event.trigger, event.command);
		return;
	}
	if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		after = data->tg_newslot;
	if (after != NULL)
		event.new_tid = &after->tts_tid;
	if (before != NULL && event.command > FirstCommandId &&
		TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(data->tg_trigtuple->t_data)))
	{
		event.old_tid = &before->tts_tid;
		event.old_command = HeapTupleHeaderGetCmin(data->tg_trigtuple->t_data);
	}

	event.removed = read_entry(writer, before, &old);
	event.added = read_entry(writer, after, &new);
	if (same_entry(event.removed, event.added))
		event.removed = event.added = NULL;
	else
		event.pending = writer_pending(writer);
	order_note_event(&event);
}

/* Note whether standbys have the table of a row, if the transaction has changed its metric. */
static void
note_persistence(const Writer *writer, Relation table)
{
	Pending *pending = writer->pending_epoch == pending_epoch ? writer->pending : NULL;

	if (pending != NULL && RelationIsPermanent(table))
		pending->wrote_logged = true;
	else if (pending != NULL)
		pending->wrote_unlogged = true;
}

/* Do the work of one of a metric's two triggers. */
void
trigger_fire(const TriggerData *event)
{
	const Trigger *trigger = event->tg_trigger;
	bool for_row = TRIGGER_FIRED_FOR_ROW(event->tg_event);

	if (unlikely(!TRIGGER_FIRED_AFTER(event->tg_event) || trigger->tgnargs != (for_row ? 1 : 2)))
	{
		/* A row-level definition trigger stays enabled only where the library was not loaded. */
		if (trigger->tgnargs == 2 && trigger->tgtype == (TRIGGER_TYPE_ROW | TRIGGER_TYPE_UPDATE))
			return;
		catalog_report_malformed(trigger->tgname);
	}
	if (unlikely(control == NULL))
		return;

	if (for_row)
	{
		Writer *writer = writer_get(event->tg_relation, trigger->tgoid);

		if (likely(writer->usable))
		{
			note_row(writer, event);
			note_persistence(writer, event->tg_relation);
		}
		else if (writer->key != 0)
		{
			order_skip_through(writer->trigger, command_of(event));
			pending_invalidate(writer->key);
		}
	}
	else if (TRIGGER_FIRED_BY_TRUNCATE(event->tg_event))
		ddl_invalidate_metric(RelationGetRelid(event->tg_relation), trigger->tgargs[0]);

	/* Another extension's pre-commit callback may write after ours has run. */
	if (unlikely(commit_has_staged))
		commit_stage_unqueued();
}
