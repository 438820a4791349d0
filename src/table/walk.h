/*-------------------------------------------------------------------------
 *
 * walk.h
 *	  Reading one table's entries along an index, away from a point in the list.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WALK_H
#define APPROX_RANK_WALK_H

#include "metric/tables.h"
#include "table/nearest.h"

typedef enum WalkState
{
	WALK_PAUSED,  /* it has yet to read "from" and what lies beyond */
	WALK_READING, /* inside walk_read() */
	WALK_ENDED	  /* the table has no more entries that the side needs */
} WalkState;

/* The progress of one side through one table, whose index on the score serves the snapshot */
typedef struct Walk
{
	const TableSet *set;
	const Table *table;
	Label label;
	Snapshot snapshot;
	Nearest *side;

	WalkState state;
	EntryGroup from; /* the nearest group that has not been read */
	int64 taken;	 /* how many entries it has given to the side */
	int64 quota;	 /* private to walk.c: it pauses once it has given so many */
} Walk;

extern void walk_read(Walk *walk, int64 count);

#endif
