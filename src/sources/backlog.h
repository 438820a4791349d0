/*-------------------------------------------------------------------------
 *
 * backlog.h
 *	  Changes to a metric's own rows that are yet to be written.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BACKLOG_H
#define APPROX_RANK_BACKLOG_H

#include "utils/tuplestore.h"

#include "sources/store.h"

typedef struct Backlog
{
	Tuplestorestate *changes;
	TupleTableSlot *slot;
	int64 added;
	int64 taken;
} Backlog;

extern void backlog_open(Backlog *backlog);
extern void backlog_add(Backlog *backlog, const ImageRow *row);
extern void backlog_take(Backlog *backlog, ImageRow *row);
extern void backlog_close(Backlog *backlog);

#endif
