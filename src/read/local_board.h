/*-------------------------------------------------------------------------
 *
 * local_board.h
 *	  A board in a backend's own memory, shared by counting references.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOCAL_BOARD_H
#define APPROX_RANK_LOCAL_BOARD_H

#include "datatype/timestamp.h"

#include "shared/shared_metric.h"

/* What a copy was made from, so that its maker can tell if it is current */
typedef union LocalOrigin
{
	struct
	{
		SharedMetric *shared;
		uint64 quiet_mark;
		uint64 fingerprint;
		uint64 commits;
		uint64 identity; /* of the node; zero for an empty board */
		uint64 version;
	} shared;
	struct
	{
		uint64 base_serial;
		uint64 log_identity; /* zero if some of the log was passed over */
		Size places;		 /* how many of the board's it has dealt with */
		CommandId newest;
	} overlay;
	struct
	{
		uint64 epoch;
		uint64 row_version;
		TimestampTz as_of;
	} image;
} LocalOrigin;

/* Only the holder of the one reference may change it. */
typedef struct LocalBoard
{
	Board *board;
	BoardIndex *index; /* made once there have been enough look-ups */
	int lookups;
	int references;
	uint64 serial; /* differs after each change */
	LocalOrigin origin;
} LocalBoard;

/* These return a copy with one reference. */
extern LocalBoard *local_board_allocate(Size size);
extern LocalBoard *local_board_copy(const Board *board);
extern LocalBoard *local_board_empty(const BoardSpec *spec);

extern void local_board_release(LocalBoard *copy);
extern Size local_board_memory(void);
extern void local_board_free_all(void);
extern void local_board_note_change(LocalBoard *copy);
extern bool local_board_apply(LocalBoard *copy, const Change **changes, Size count);
extern int64 local_board_better_unindexed(LocalBoard *copy, BoardKey key);

static inline LocalBoard *
local_board_retain(LocalBoard *copy)
{
	copy->references++;
	return copy;
}

/* The estimated number of entries above a key */
static inline int64
local_board_better(LocalBoard *copy, BoardKey key)
{
	return copy->index != NULL ? board_index_better(copy->index, key)
							   : local_board_better_unindexed(copy, key);
}

#endif
