/*-------------------------------------------------------------------------
 *
 * writer.h
 *	  What one row trigger needs to note a row, cached by the trigger's oid.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WRITER_H
#define APPROX_RANK_WRITER_H

#include "utils/relcache.h"

#include "metric/definition.h"
#include "write/pending.h"

/* Unlike a Metric, it knows of one partition only, so it loads quickly. */
typedef struct Writer
{
	Oid trigger;
	bool current;
	bool usable; /* if not, any write voids the metric */
	bool in_subpartition;
	Oid relid;
	MetricKey key;
	AttrNumber columns[NUM_COLUMN_KINDS];
	Pending *pending;
	uint64 pending_epoch;
	Definition definition;
	struct Writer *next;
} Writer;

/* Each result lasts until the next writer_get(). */
extern Writer *writer_find(Oid trigger);
extern Writer *writer_get(Relation table, Oid trigger);

extern void writer_note_row(Writer *writer, CommandId command, TupleTableSlot *before,
							TupleTableSlot *after);

#endif
