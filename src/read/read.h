/*-------------------------------------------------------------------------
 *
 * read.h
 *	  Getting a board that is right for a statement.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_READ_H
#define APPROX_RANK_READ_H

#include "read/private.h"

/* A state of a metric's committed entries.  It starts as zeroes. */
typedef struct Moment
{
	uint64 position;	  /* of the metric's history */
	Snapshot snapshot;	  /* a reference to one that sees just those commits, or NULL */
	uint64 tables_serial; /* from just before the snapshot */
} Moment;

/* A board as a statement reads it.  It holds a reference to the board and to the snapshot. */
typedef struct BoardState
{
	LocalBoard *local;
	Moment moment;
	CommandId command;		 /* it has this transaction's commands before this one */
	TimestampTz stale_since; /* zero, unless approx_rank.stale_reads allowed an old board */
} BoardState;

extern void read_board(Metric *metric, Label label, Reader reader, Moment *first,
					   bool with_snapshot, BoardState *state);
extern void read_release(BoardState *state);

#endif
