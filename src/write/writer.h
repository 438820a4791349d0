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

/* The definition, with its columns as one table or partition numbers them */
typedef struct Writer
{
	Oid trigger;
	bool current;
	bool usable; /* if not, any write invalidates the metric */
	bool in_subpartition;
	Oid relid;
	MetricKey key;
	AttrNumber columns[NUM_COLUMN_KINDS];
	Pending *pending;
	uint64 pending_epoch;
	Definition definition;
	struct Writer *next;
} Writer;

extern Writer *writer_get(Relation table, Oid trigger);
extern void writer_relation_changed(Oid relid);

/* Return the transaction's log for the writer's metric. */
static inline Pending *
writer_pending(Writer *writer)
{
	if (writer->pending_epoch != pending_epoch)
	{
		writer->pending = pending_open(writer->key);
		writer->pending_epoch = pending_epoch;
	}
	return writer->pending;
}

#endif
