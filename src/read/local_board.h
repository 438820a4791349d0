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
typedef union CopyOrigin
{
	struct
	{
		Slot *slot;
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
} CopyOrigin;

/* Only the holder of the one reference may change it. */
typedef struct BoardCopy
{
	Board *board;
	BoardIndex *index; /* made once there have been enough look-ups */
	int lookups;
	int references;
	uint64 serial; /* differs after each change */
	CopyOrigin origin;
} BoardCopy;

/* These return a copy with one reference. */
extern BoardCopy *copy_allocate(Size size);
extern BoardCopy *copy_of_board(const Board *board);
extern BoardCopy *copy_of_empty_board(const BoardSpec *spec);

extern void copy_release(BoardCopy *copy);
extern Size copy_memory(void);
extern void copy_free_all(void);
extern void copy_note_change(BoardCopy *copy);
extern bool copy_apply(BoardCopy *copy, const Change **changes, Size count);
extern int64 copy_better_unindexed(BoardCopy *copy, BoardKey key);

static inline BoardCopy *
copy_retain(BoardCopy *copy)
{
	copy->references++;
	return copy;
}

/* The estimated number of entries above a key */
static inline int64
copy_better(BoardCopy *copy, BoardKey key)
{
	return copy->index != NULL ? board_index_better(copy->index, key)
							   : copy_better_unindexed(copy, key);
}

#endif
