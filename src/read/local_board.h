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

/* Boards of equal versions are equal. */
typedef struct LocalVersion
{
	uint64 block;  /* the identity of the shared block that it is a copy of, or zero */
	uint64 change; /* that block's BoardNode.changed_at, or else a number of this backend's */
} LocalVersion;

/* What a LocalBoard was made from, so that its maker can tell if it is current */
typedef union LocalOrigin
{
	struct
	{
		SharedMetric *metric;
		uint64 quiet_mark;
		uint64 fingerprint;
		uint64 position;	 /* of the metric's history */
		Horizon commits;	 /* those before that position */
		TimestampTz used_at; /* as last written to the node */
	} shared;
	struct
	{
		LocalVersion base;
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
	struct
	{
		int64 id;
		uint64 token;
	} shard;
} LocalOrigin;

/* Only the holder of the one reference may change it. */
typedef struct LocalBoard
{
	Board *board;
	BoardIndex *index;	/* made once there have been enough look-ups */
	struct Memo *memos; /* likewise, for an exact board */
	int lookups;
	int references;
	LocalVersion version;
	LocalOrigin origin;
	bool has_tree;	 /* it does not outlive its transaction ... */
	bool pins;		 /* ... nor its statement, as the tree has shared nodes */
	dlist_node link; /* among those that have a tree */
} LocalBoard;

/* These return a board with one reference. */
extern LocalBoard *local_board_allocate(Size size, bool has_tree);
extern LocalBoard *local_board_copy(const Board *board);
extern LocalBoard *local_board_empty(const BoardSpec *spec);

extern void local_board_release(LocalBoard *local);
extern void local_board_replace(LocalBoard **held, LocalBoard *local);
extern Size local_board_memory(void);
extern void local_board_free_all(void);
extern void local_board_end_transaction(void);

extern void local_board_note_change(LocalBoard *local);
extern bool local_board_apply(LocalBoard **held, const Change **changes, Size count);
extern bool local_board_apply_records(LocalBoard **held, StringInfo records);
extern int64 local_board_better_unindexed(LocalBoard *local, BoardKey key);
extern Board *local_board_for_image(const Board *board);

static inline bool
local_version_equal(LocalVersion a, LocalVersion b)
{
	return a.block == b.block && a.change == b.change;
}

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
