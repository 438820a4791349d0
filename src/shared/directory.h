/*-------------------------------------------------------------------------
 *
 * directory.h
 *	  A metric's boards in shared memory, by label.
 *
 * The lock of the slot that holds a directory guards all of it.  One that a
 * build is still filling belongs to that backend alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DIRECTORY_H
#define APPROX_RANK_DIRECTORY_H

#include "datatype/timestamp.h"
#include "utils/dsa.h"

#include "shared/change.h"

/* What is yet to be done about a board's changes */
#define BOARD_UNINSPECTED 0x01
#define BOARD_UNPUBLISHED 0x02
#define BOARD_TOP_UNPUBLISHED 0x04
#define DIRECTORY_LOST_BOARD 0x08 /* only in Directory.flags */
#define BOARD_ALL_FLAGS (BOARD_UNINSPECTED | BOARD_UNPUBLISHED | BOARD_TOP_UNPUBLISHED)

/* One allocation: this, the label, the board. */
typedef struct BoardNode
{
	uint64 identity;			   /* of the allocation */
	uint64 version;				   /* counts changes */
	uint64 changed_at;			   /* Directory.clock at the last one */
	TimestampTz published_through; /* valid while BOARD_UNPUBLISHED */
	Size size;
	uint32 label_length;
	char label[FLEXIBLE_ARRAY_MEMBER];
} BoardNode;

typedef struct DirectoryCell
{
	dsa_pointer node; /* invalid in a free cell */
	uint32 hash;
	uint32 flags;
} DirectoryCell;

/* A hash table with linear probing.  Zeroes are an empty one. */
typedef struct Directory
{
	BoardSpec spec;
	dsa_pointer cells;
	uint32 capacity;
	uint32 boards;
	uint32 flags; /* at least those of all cells */
	int64 entries;
	Size bytes;
	bool labelled; /* the metric has a board column */
	uint64 clock;  /* the commit being applied; before the first, the greatest number */
	TimestampTz published_through; /* for the boards without BOARD_UNPUBLISHED */
} Directory;

typedef enum DirectoryResult
{
	DIRECTORY_OK,
	DIRECTORY_NO_MEMORY,
	DIRECTORY_TOO_MANY_BOARDS,
	DIRECTORY_BOARD_FULL,
	DIRECTORY_ENTRY_MISSING
} DirectoryResult;

static inline Label
node_label(const BoardNode *node)
{
	return (Label){node->label, node->label_length};
}

static inline Board *
node_board(BoardNode *node)
{
	return (Board *) ((char *) node + MAXALIGN(offsetof(BoardNode, label) + node->label_length));
}

extern void directory_init(Directory *directory, const BoardSpec *spec, bool labelled);
extern void directory_free(Directory *directory);
extern BoardNode *directory_find(const Directory *directory, Label label);
extern DirectoryCell *directory_next(const Directory *directory, uint32 *position);
extern BoardNode *directory_node(const DirectoryCell *cell);
extern DirectoryResult directory_add(Directory *directory, Label label, Size size, int64 entries,
									 Board **board);
extern DirectoryResult directory_apply(Directory *directory, const Change *change);
extern DirectoryResult directory_refill(Directory *directory, const Directory *part);
extern bool directory_same_contents(const Directory *a, const Directory *b);

#endif
