/*-------------------------------------------------------------------------
 *
 * layout.h
 *	  The inside of a Board, private to this directory.
 *
 * Every entry is counted in exactly one of three places:
 *
 * - the list, whose keys are all at least cut_key;
 * - cut_ties, if it is unlisted and its key is cut_key;
 * - the histogram, if its key is below cut_key.
 *
 * The histogram's buckets run best first and cover all keys: each reaches from
 * its floor to just under the floor before it, and the last floor is zero.  One
 * bucket spans exactly the low scores, and the low counters divide up its count.
 * No other bucket that holds entries reaches up to cut_key.
 *
 * After the header come the floors, the buckets' counts, the low counters and
 * the list: a Tree, or an array of ListEntry.  With a tie-break, the cut's tie
 * follows, and for an array its entries' tie values and NULL flags.  An array's
 * heap of byte ids comes last.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LAYOUT_H
#define APPROX_RANK_LAYOUT_H

#include "board/board.h"
#include "board/counters.h"

#define BOARD_SLACK 128
#define BOARD_FIRST_LIST_ROOM 4
#define BOARD_MAX_BUCKETS 1024
#define BOARD_NO_BUCKET PG_UINT32_MAX
#define BOARD_CUT_ID_BYTES 40

/* In the heap, each id follows a tag; see array.c. */
#define BOARD_TAG_SIZE sizeof(uint32)

/* One entry of an array list. */
typedef struct ListEntry
{
	BoardKey key;
	union
	{
		int64 number;
		struct
		{
			uint32 offset;
			uint32 length;
		} heap;
	} id;
} ListEntry;

/* What a block has space for.  Without buckets it has no low counters. */
typedef struct BoardRoom
{
	uint32 listed; /* entries of an array list */
	uint32 buckets;
	uint32 heap; /* bytes for an array list's ids */
	bool tree;	 /* the list is a tree, and needs neither of those */
} BoardRoom;

/* Where an added entry goes, if its key is at least the cut's. */
typedef enum Placement
{
	PLACE_IN_LIST,		   /* the list has a free place */
	PLACE_DISPLACING_LAST, /* the list's last entry leaves it and becomes the cut */
	PLACE_AT_CUT,		   /* the entry stays unlisted and becomes the cut */
	PLACE_BEHIND_CUT	   /* the entry is one more of the cut's ties */
} Placement;

#define LIST_READER_BATCH 64

/* Reads a list in order, a batch at a time.  The list must not change meanwhile. */
typedef struct ListReader
{
	const Board *board;
	int64 place; /* of entries[0] */
	int count;
	int next;
	BoardEntry entries[LIST_READER_BATCH];
} ListReader;

struct Board
{
	/* What a change below the list uses comes first, to share a cache line. */
	uint64 digest;
	uint64 changes;		  /* since the last fit */
	BoardKey cut_key;	  /* zero while every entry is listed */
	BoardKey low_ceiling; /* the key of the first low counter */
	uint32 lows;		  /* how many low counters there are */
	uint32 entries;
	uint32 listed;
	uint32 cut_ties;
	uint32 buckets;
	uint32 low_bucket; /* or BOARD_NO_BUCKET */
	uint32 counts_offset;
	uint32 lows_offset;

	BoardRoom room;
	BoardSpec spec;
	uint32 list_offset;
	uint32 heap_offset;
	uint32 heap_used;
	uint32 heap_dead;	  /* the part of heap_used that is garbage */
	float fit_share;	  /* of its rank that the fit let a bucket hold */
	uint32 fit_allowance; /* or this many entries, if that is more */

	uint64 top_version;
	uint64 floors_version;
	uint64 lows_version;

	/* No entry among the cut_ties sorts before the cut's tie and this id, which may be a prefix. */
	int64 cut_id_number;
	uint32 cut_id_length;
	char cut_id_bytes[BOARD_CUT_ID_BYTES];
};

StaticAssertDecl(sizeof(Board) >= BOARD_MIN_SIZE, "BOARD_MIN_SIZE is too large");

/* Buckets get the bytes that the header leaves, so its size affects every fit. */
#define BOARD_HEADER_SIZE TYPEALIGN(sizeof(BoardKey), sizeof(Board))

static inline BoardKey *
board_floors(const Board *board)
{
	return (BoardKey *) ((char *) board + BOARD_HEADER_SIZE);
}

static inline Counters
board_counts(const Board *board)
{
	return counters_at((char *) board + board->counts_offset, board->room.buckets);
}

static inline Counters
board_lows(const Board *board)
{
	return counters_at((char *) board + board->lows_offset, board->lows);
}

static inline ListEntry *
board_array(const Board *board)
{
	Assert(!board->room.tree);
	return (ListEntry *) ((char *) board + board->list_offset);
}

static inline Tree *
board_tree(const Board *board)
{
	Assert(board->room.tree);
	return (Tree *) ((char *) board + board->list_offset);
}

/* The bytes that the list takes in the block, without ties and byte ids. */
static inline Size
board_list_size(BoardRoom room)
{
	return room.tree ? sizeof(Tree) : room.listed * sizeof(ListEntry);
}

static inline BoardTie *
board_cut_tie(const Board *board)
{
	Assert(board->spec.tie_break);
	return (BoardTie *) ((char *) board + board->list_offset + board_list_size(board->room));
}

static inline uint64 *
board_tie_values(const Board *board)
{
	return (uint64 *) (board_cut_tie(board) + 1);
}

static inline bool *
board_tie_nulls(const Board *board)
{
	return (bool *) (board_tie_values(board) + board->room.listed);
}

static inline char *
board_heap(const Board *board)
{
	return (char *) board + board->heap_offset;
}

/* The entries that are better than every entry in the histogram. */
static inline int64
board_above_histogram(const Board *board)
{
	return (int64) board->listed + board->cut_ties;
}

/* Has the key a low counter? */
static inline bool
board_key_is_low(const Board *board, BoardKey key)
{
	return board->low_ceiling - key < board->lows;
}

static inline BoardKey
board_low_floor(const Board *board)
{
	return board->low_ceiling - (board->lows - 1);
}

/* The best key in a bucket's range. */
static inline BoardKey
board_ceiling(const Board *board, uint32 bucket)
{
	return bucket == 0 ? PG_UINT64_MAX : board_floors(board)[bucket - 1] - 1;
}

/* How far apart the bounds are for keys in a bucket, at most. */
static inline uint32
board_bucket_uncertainty(const Board *board, uint32 bucket)
{
	if (bucket == board->low_bucket || board_floors(board)[bucket] == board_ceiling(board, bucket))
		return 0;
	return board_counts(board).counts[bucket];
}

/*
 * The first of "length" floors that is at most "key"; the last one must be.
 * Keys come in no order, so the search uses a mask where a branch would miss.
 */
static inline uint32
board_search_floors(const BoardKey *floors, uint32 length, BoardKey key)
{
	Size first = 0;

	while (length > 1)
	{
		Size half = length / 2;

		first += half & -(Size) (floors[first + half - 1] > key);
		length -= half;
	}
	return (uint32) first;
}

/* The bucket whose range holds a key. */
static inline uint32
board_bucket_of(const Board *board, BoardKey key)
{
	return board_search_floors(board_floors(board), board->buckets, key);
}

/* Each of these files calls only those above it here, and the folders below. */

/* block.c */
extern bool board_spec_has_tree(const BoardSpec *spec);
extern Size board_place_sections(Board *board, const BoardSpec *spec, BoardRoom room);
extern Size board_room_size(const BoardSpec *spec, BoardRoom room);
extern uint32 board_bucket_room(const BoardSpec *spec, int64 entries);
extern uint32 board_heap_room(const BoardSpec *spec, Size ids, Size id_bytes);
extern void board_lay_out(Board *board, const BoardSpec *spec, BoardRoom room);

/* array.c */
extern void board_array_read(const Board *board, uint32 first, int count, BoardEntry *out);
extern uint32 board_array_better(const Board *board, BoardKey key);
extern uint32 board_array_before(const Board *board, const BoardEntry *entry, bool *found);
extern Size board_array_id_bytes(const Board *board);
extern bool board_array_heap_suffices(const Board *board, const BoardEntry *entry);
extern void board_array_append(Board *board, const BoardEntry *entry);
extern void board_array_insert(Board *board, const BoardEntry *entry);
extern void board_array_delete(Board *board, uint32 place);
extern bool board_array_remove(Board *board, const BoardEntry *entry);

/* list.c */
extern const BoardEntry *board_list_next(ListReader *reader);
extern uint32 board_list_better(const Board *board, BoardKey key);
extern Size board_list_id_bytes(const Board *board);
extern void board_tree_changed(Board *board);
extern bool board_list_insert(Board *board, const BoardEntry *entry);
extern BoardResult board_list_remove(Board *board, const BoardEntry *entry);
extern bool board_list_displace_last(Board *board, const BoardEntry *entry);

/* fold.c */
extern void board_fold(Board *board);

/* histogram.c */
extern void board_histogram_init(Board *board);
extern void board_histogram_add(Board *board, BoardKey key, uint32 count);
extern int64 board_histogram_remove(Board *board, BoardKey key, uint32 count);
extern BoardKey board_histogram_best(const Board *board);
extern bool board_histogram_clip(Board *board, BoardKey key);

/* cut.c */
extern BoardEntry board_cut(const Board *board);
extern void board_set_cut(Board *board, const BoardEntry *entry, uint32 ties);
extern void board_raise_cut(Board *board, const BoardEntry *entry);
extern void board_settle_cut(Board *board);
extern bool board_uncount(Board *board, BoardKey key, uint32 count);
extern bool board_lower_cut(Board *board, const BoardEntry *cut, uint32 ties);
extern Placement board_placement(const Board *board, const BoardEntry *entry);

/* copy.c */
extern void board_copy(Board *to, const Board *from, BoardRoom room);

/* Makes board_list_next() start at this place. */
static inline void
board_list_start(ListReader *reader, const Board *board, int64 place)
{
	reader->board = board;
	reader->place = place;
	reader->count = reader->next = 0;
}

#endif
