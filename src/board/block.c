/*-------------------------------------------------------------------------
 *
 * block.c
 *	  Sizing and laying out the block that holds a board.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/*
 * A default board fills seven pages, less some room for its owner's header.
 * From LARGE_ENTRIES on, ranks span so many doublings that it takes all of
 * the 30 KiB that a board may have.
 */
#define USUAL_SIZE (28 * 1024 - 128)
#define LARGE_SIZE (30 * 1024 - 128)
#define LARGE_ENTRIES 2000000
#define DEFAULT_TOP_SIZE 1000
#define DEFAULT_LOW_MAX 300

/* The heap that the longest array list needs when its ids are at their limit. */
#define MAX_HEAP (BOARD_MAX_ID_BYTES + (BOARD_MAX_TOP_SIZE + BOARD_SLACK) * BOARD_TAG_SIZE)

/* Is the list a tree?  Boards for images have arrays whatever their spec. */
bool
board_spec_has_tree(const BoardSpec *spec)
{
	return spec->exact || spec->top_size > BOARD_MAX_ARRAY_TOP_SIZE;
}

/* Returns the tree of an empty shared board. */
Tree
board_empty_tree(const BoardSpec *spec)
{
	return (Tree){.byte_ids = spec->byte_ids,
				  .dense = spec->dense,
				  .rank_tie = board_ranks_by_tie(spec),
				  .rank_bytes = spec->rank_bytes};
}

/* Returns how many low counters a block has: one for each low score, once it has buckets. */
static uint32
low_counters(const BoardSpec *spec, BoardRoom room)
{
	return room.buckets > 0 ? (uint32) (spec->low_max + 1) : 0;
}

/* Sets the offsets of the sections, and gives the size of the whole. */
Size
board_place_sections(Board *board, const BoardSpec *spec, BoardRoom room)
{
	board->room = room;
	board->lows = low_counters(spec, room);
	board->counts_offset = BOARD_HEADER_SIZE + room.buckets * sizeof(BoardKey);
	board->lows_offset = board->counts_offset + counters_size(room.buckets);
	board->list_offset =
		TYPEALIGN(sizeof(BoardKey), board->lows_offset + counters_size(board->lows));
	board->heap_offset = board->list_offset + board_list_size(room);
	if (spec->tie_break)
		board->heap_offset += sizeof(BoardTie) + room.listed * (sizeof(uint64) + sizeof(bool));
	return board_size(board);
}

/* Returns the size of the block. */
Size
board_size(const Board *board)
{
	return MAXALIGN((Size) board->heap_offset + board->room.heap);
}

/* Returns the size of the block and of its tree's nodes. */
Size
board_memory(const Board *board)
{
	return board_size(board) + (board->room.tree ? board_tree(board)->bytes : 0);
}

/* The size of a block with this room. */
Size
board_room_size(const BoardSpec *spec, BoardRoom room)
{
	Board header;

	return board_place_sections(&header, spec, room);
}

/* Returns the most entries that a list may hold. */
int64
board_list_capacity(const BoardSpec *spec)
{
	return spec->exact ? BOARD_MAX_ENTRIES : spec->top_size + BOARD_SLACK;
}

/*
 * Returns how many buckets a board gets: as many as fit in its size, beside the list
 * and the low counters.  Where those are larger than the defaults, the board grows
 * instead, so that its ranks get no coarser.
 */
uint32
board_bucket_room(const BoardSpec *spec, int64 entries)
{
	Size bytes = entries < LARGE_ENTRIES ? USUAL_SIZE : LARGE_SIZE;

	bytes -= BOARD_HEADER_SIZE + sizeof(BoardKey);
	bytes -= (Min(spec->top_size, DEFAULT_TOP_SIZE) + BOARD_SLACK) * sizeof(ListEntry);
	bytes -= counters_size(Min(spec->low_max, DEFAULT_LOW_MAX) + 1);
	bytes -= counters_blocks(BOARD_MAX_BUCKETS) * sizeof(uint32);
	return Min(bytes / (sizeof(BoardKey) + sizeof(uint32)), BOARD_MAX_BUCKETS);
}

/* The heap for an array's ids: half as much again as they need, so compaction is rare. */
uint32
board_heap_room(const BoardSpec *spec, Size ids, Size id_bytes)
{
	Size needed = ids * BOARD_TAG_SIZE + id_bytes;

	return spec->byte_ids ? (uint32) Min(needed + needed / 2, MAX_HEAP) : 0;
}

/* Makes an empty board with the given room. */
void
board_lay_out(Board *board, const BoardSpec *spec, BoardRoom room)
{
	Assert(spec->exact || board_ranks_by_key(spec));
	Assert(spec->byte_ids || spec->rank_bytes == 0);
	memset(board, 0, BOARD_HEADER_SIZE);
	board->spec = *spec;
	board->low_ceiling = board_key_from_int(spec->ascending ? 0 : spec->low_max, spec->ascending);
	board->low_bucket = BOARD_NO_BUCKET;
	board_place_sections(board, spec, room);
	memset((char *) board + board->counts_offset, 0, board->list_offset - board->counts_offset);
	if (room.tree)
		*board_tree(board) = board_empty_tree(spec);
	if (spec->tie_break)
		*board_cut_tie(board) = (BoardTie){0};
}

/* Returns the room of a new board: a few entries, and no buckets yet. */
static BoardRoom
empty_room(const BoardSpec *spec)
{
	BoardRoom room = {.listed = BOARD_FIRST_LIST_ROOM};

	if (board_spec_has_tree(spec))
		return (BoardRoom){.tree = true};
	room.heap = board_heap_room(spec, room.listed, room.listed * sizeof(int64));
	return room;
}

/* Returns the size that board_init() needs. */
Size
board_empty_size(const BoardSpec *spec)
{
	return board_room_size(spec, empty_room(spec));
}

/* Makes an empty board with the least room. */
void
board_init(Board *board, const BoardSpec *spec)
{
	board_lay_out(board, spec, empty_room(spec));
}
