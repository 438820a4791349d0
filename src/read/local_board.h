/*-------------------------------------------------------------------------
 *
 * local_board.h
 *	  A board in a backend's own memory, shared by counting references.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOCAL_BOARD_H
#define APPROX_RANK_LOCAL_BOARD_H

#include "shared/shared_metric.h"
#include "lib/ilist.h"

/* What a LocalBoard was made from, so that its maker can tell if it is current */
typedef union LocalOrigin
{
	struct
	{
		SharedMetric *metric;
		uint64 quiet_mark;
		uint64 fingerprint;
		uint64 position; /* of the metric's history */
		uint64 identity; /* of the block; zero for an empty board */
		uint64 changed_at;
		TimestampTz used_at; /* as last written to the node */
	} shared;
	struct
	{
		uint64 base_serial;
		uint64 log_identity; /* zero if some of the log was passed over */
		Size changes;		 /* how many of the board's it has dealt with */
		CommandId newest;
	} overlay;
	struct
	{
		uint64 epoch;
		uint64 row_version;
		TimestampTz as_of;
	} image;
} LocalOrigin;

/*
 * Only the holder of the one reference may change it.  One with a tree pins
 * shared nodes, and so does not outlive its transaction.
 */
typedef struct LocalBoard
{
	Board *board;
	BoardIndex *index; /* made once there have been enough look-ups */
	int lookups;
	int references;
	uint64 serial; /* differs after each change */
	LocalOrigin origin;
	bool pins;
	dlist_node link; /* among those that do */
} LocalBoard;

/* These return a board with one reference. */
extern LocalBoard *local_board_allocate(Size size, bool pins);
extern LocalBoard *local_board_copy(const Board *board);
extern LocalBoard *local_board_empty(const BoardSpec *spec);

extern void local_board_release(LocalBoard *local);
extern Size local_board_memory(void);
extern void local_board_free_all(void);
extern void local_board_end_transaction(void);

extern void local_board_note_change(LocalBoard *local);
extern bool local_board_apply(LocalBoard *local, const Change **changes, Size count);
extern bool local_board_undo(LocalBoard *local, const char *records, Size length);
extern int64 local_board_better_unindexed(LocalBoard *local, BoardKey key);
extern Board *local_board_for_image(const Board *board);

static inline LocalBoard *
local_board_retain(LocalBoard *local)
{
	local->references++;
	return local;
}

/* Return the estimated number of entries above a key. */
static inline int64
local_board_better(LocalBoard *local, BoardKey key)
{
	return local->index != NULL ? board_index_better(local->index, key)
								: local_board_better_unindexed(local, key);
}

#endif
