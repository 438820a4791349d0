/*-------------------------------------------------------------------------
 *
 * backlog.c
 *	  Changes to a metric's own rows that are yet to be written.
 *
 * A backlog is filled in one transaction, and emptied in the same order by that
 * and later ones.  Beyond work_mem it lies in a temporary file.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "sources/backlog.h"
#include "types/value.h"

enum
{
	CHANGE_PART,
	CHANGE_SOURCE,
	CHANGE_AS_OF,
	CHANGE_ENTRIES,
	CHANGE_IMAGE,
	NUM_CHANGE_COLUMNS
};

/* Start an empty backlog in the current memory context, which must outlive the transaction. */
void
backlog_open(Backlog *backlog)
{
	static const Oid types[NUM_CHANGE_COLUMNS] = {[CHANGE_PART] = BYTEAOID,
												  [CHANGE_SOURCE] = TEXTOID,
												  [CHANGE_AS_OF] = TIMESTAMPTZOID,
												  [CHANGE_ENTRIES] = INT8OID,
												  [CHANGE_IMAGE] = BYTEAOID};
	TupleDesc descriptor = CreateTemplateTupleDesc(NUM_CHANGE_COLUMNS);

	for (int i = 0; i < NUM_CHANGE_COLUMNS; i++)
		TupleDescInitEntry(descriptor, (AttrNumber) (i + 1), NULL, types[i], -1, 0);
	*backlog = (Backlog){.changes = tuplestore_begin_heap(false, true, work_mem),
						 .slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple)};
}

/* Append a row to write, or to delete if it has no image. */
void
backlog_add(Backlog *backlog, const ImageRow *row)
{
	BoardId part = {.bytes = row->part.bytes, .length = row->part.length};
	Datum values[NUM_CHANGE_COLUMNS] = {[CHANGE_PART] = value_to_datum(VALUE_TEXT, part),
										[CHANGE_SOURCE] = CStringGetTextDatum(row->source),
										[CHANGE_AS_OF] = TimestampTzGetDatum(row->as_of),
										[CHANGE_ENTRIES] = Int64GetDatum(row->entries),
										[CHANGE_IMAGE] = row->image};
	bool nulls[NUM_CHANGE_COLUMNS] = {[CHANGE_IMAGE] = DatumGetPointer(row->image) == NULL};

	tuplestore_putvalues(backlog->changes, backlog->slot->tts_tupleDescriptor, values, nulls);
	backlog->added++;
}

/*
 * Take the next change, which must exist, and set the fields of "row" that differ
 * between boards.  What they point to is in the current memory context.
 */
void
backlog_take(Backlog *backlog, ImageRow *row)
{
	TupleTableSlot *slot = backlog->slot;
	const bytea *part;

	if (!tuplestore_gettupleslot(backlog->changes, true, false, slot))
		elog(ERROR, "the backlog of metric \"%s\" ended early", row->metric);
	slot_getallattrs(slot);
	part = DatumGetByteaPCopy(slot->tts_values[CHANGE_PART]);
	row->part = (Label){.bytes = VARDATA(part), .length = VARSIZE(part) - VARHDRSZ};
	row->source = TextDatumGetCString(slot->tts_values[CHANGE_SOURCE]);
	row->created_at = row->as_of = DatumGetTimestampTz(slot->tts_values[CHANGE_AS_OF]);
	row->entries = DatumGetInt64(slot->tts_values[CHANGE_ENTRIES]);
	row->boards = !slot->tts_isnull[CHANGE_IMAGE];
	row->image = PointerGetDatum(
		slot->tts_isnull[CHANGE_IMAGE] ? NULL : DatumGetByteaPCopy(slot->tts_values[CHANGE_IMAGE]));
	ExecClearTuple(slot);
	backlog->taken++;
}

/* Remove the temporary file, if there is one.  The rest goes with the memory context. */
void
backlog_close(Backlog *backlog)
{
	if (backlog->changes != NULL)
		tuplestore_end(backlog->changes);
	backlog->changes = NULL;
}
