/*-------------------------------------------------------------------------
 *
 * directory.h
 *	  A metric's boards in shared memory, by label.
 *
 * A board is in one of three states:
 *
 * - current: its node holds every settled commit.  A node without a block is a
 *   board that is known to be empty.
 * - stale: it has a node, but must be built before it is served.  A block, if
 *   there is one, is its state before a bulk change.
 * - absent: it has no node.  That means empty if the directory is complete, and
 *   otherwise unknown.
 *
 * The metric's boards lock guards the directory and all that it points to.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DIRECTORY_H
#define APPROX_RANK_DIRECTORY_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "port/atomics.h"

#include "shared/hash_table.h"
#include "shared/shared_block.h"

/* What is yet to be done about a board.  These lists spare a walk over all boards. */
typedef enum NodeListKind
{
	LIST_UNINSPECTED,	 /* changed; it may want a refit or a refill */
	LIST_WANTED,		 /* to be built: the stale ones first */
	LIST_UNPUBLISHED,	 /* changed, in the order of published_through */
	LIST_TOP_UNPUBLISHED /* its top list changed too */
} NodeListKind;

#define NUM_NODE_LISTS (LIST_TOP_UNPUBLISHED + 1)

typedef struct NodeLinks
{
	dsa_pointer previous;
	dsa_pointer next;
} NodeLinks;

typedef struct BoardNode
{
	HashItem item; /* must come first */
	SharedBlock block;
	uint64 changed_at;			   /* the history's position at the last change */
	pg_atomic_uint64 used_at;	   /* a TimestampTz; readers write it under the shared lock */
	TimestampTz stale_since;	   /* zero if the board is current */
	TimestampTz published_through; /* valid while in LIST_UNPUBLISHED */
	dsa_pointer self;
	NodeLinks links[NUM_NODE_LISTS];
	Size counted_bytes; /* this node's share of the directory's totals */
	uint32 counted_entries;
	uint32 label_length;
	uint8 lists;  /* a bit for each list that it is in */
	uint8 reason; /* a BuildReason, while in LIST_WANTED */
	char label[FLEXIBLE_ARRAY_MEMBER];
} BoardNode;

typedef struct NodeList
{
	dsa_pointer first;
	dsa_pointer last;
} NodeList;

/* Zeroes are an empty, incomplete directory. */
typedef struct Directory
{
	BoardSpec spec;
	bool labelled; /* the metric has board columns */
	bool complete; /* an absent board is an empty one */
	uint64 losses; /* counts whatever ends completeness */

	HashTable table;
	uint32 nodes;
	uint32 stale;  /* of the nodes */
	uint32 boards; /* current and not empty */
	int64 entries; /* on those */
	Size bytes;
	int64 borrowed; /* of those, how many commits have taken from the reserve */
	NodeList lists[NUM_NODE_LISTS];

	bool published;	  /* the publisher is to hear of every changed board */
	bool unaccounted; /* a change is in no list, so the publisher must compare all boards */
	TimestampTz published_through; /* for the boards not in LIST_UNPUBLISHED */
} Directory;

/* Where a walk by directory_slice() ends */
#define DIRECTORY_END HASH_END

/* Return the size of a node's allocation. */
static inline Size
node_size(uint32 label_length)
{
	return offsetof(BoardNode, label) + label_length;
}

static inline Label
node_label(const BoardNode *node)
{
	return (Label){node->label, node->label_length};
}

static inline bool
node_is_stale(const BoardNode *node)
{
	return node->stale_since != 0;
}

static inline bool
node_is_in(const BoardNode *node, NodeListKind list)
{
	return (node->lists & (1 << list)) != 0;
}

/* Is the board current, and its top list long enough? */
static inline bool
node_is_servable(const BoardNode *node)
{
	return !node_is_stale(node) &&
		   (!block_exists(&node->block) || !board_is_short(block_board(&node->block)));
}

/* Does the directory have every board, and each one current? */
static inline bool
directory_is_whole(const Directory *directory)
{
	return directory->complete && directory->stale == 0;
}

/* Have commits taken this metric's share of the reserve?  See memory.c. */
static inline bool
directory_is_overdrawn(const Directory *directory)
{
	return memory_is_overdrawn(directory->borrowed);
}

extern BoardNode *directory_find(const Directory *directory, Label label);
extern BoardNode *directory_add(Directory *directory, Label label);
extern void directory_remove(Directory *directory, BoardNode *node);
extern void directory_recount(Directory *directory, BoardNode *node);
extern void directory_set_stale(Directory *directory, BoardNode *node, TimestampTz since);
extern void directory_clear(Directory *directory);
extern int directory_slice(const Directory *directory, uint64 *cursor, int buckets,
						   BoardNode **nodes, int room);

/* Room for the nodes of a slice of SLICE_CELLS buckets */
#define SLICE_CELLS 256
#define SLICE_NODES (2 * SLICE_CELLS)

extern BoardNode *directory_first(const Directory *directory, NodeListKind list);
extern BoardNode *directory_next(const BoardNode *node, NodeListKind list);
extern void directory_link(Directory *directory, BoardNode *node, NodeListKind list, bool first);
extern void directory_unlink(Directory *directory, BoardNode *node, NodeListKind list);

#endif
