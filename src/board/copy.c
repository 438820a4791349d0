/*-------------------------------------------------------------------------
 *
 * copy.c
 *	  Copying a board to another block, and sharing its tree between blocks.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* Makes the board take its new nodes from backend memory. */
void
board_set_local(Board *board)
{
	if (board->room.tree)
		board_tree(board)->local = true;
}

/* Gives a bytewise copy of a block its own reference to the tree. */
void
board_retain(Board *copy)
{
	if (copy->room.tree)
		tree_retain(board_tree(copy));
	board_set_local(copy);
}

/* Gives up the block's reference to its tree, if it has one. */
void
board_release(Board *board)
{
	if (board->room.tree)
		tree_release(board_tree(board));
}

/* Returns the root of a board's tree, or zero. */
NodeRef
board_root(const Board *board)
{
	return board->room.tree ? board_tree(board)->root : 0;
}

/*
 * Copies a board into a block with other room.  If "from" has buckets, "room" must
 * have as many.  A tree is not copied: "to" gets the same root, and no reference of
 * its own.
 */
void
board_copy(Board *to, const Board *from, BoardRoom room)
{
	ListReader reader;

	memcpy(to, from, BOARD_HEADER_SIZE);
	board_place_sections(to, &from->spec, room);
	if (from->room.buckets > 0)
	{
		Assert(room.buckets == from->room.buckets);
		memcpy(board_floors(to), board_floors(from), from->list_offset - BOARD_HEADER_SIZE);
	}
	else if (room.buckets > 0)
		board_histogram_init(to);
	if (from->spec.tie_break)
		*board_cut_tie(to) = *board_cut_tie(from);

	if (room.tree)
	{
		*board_tree(to) = *board_tree(from);
		return;
	}
	to->listed = to->heap_used = to->heap_dead = 0;
	board_list_start(&reader, from, 0);
	while (to->listed < from->listed)
		board_array_append(to, board_list_next(&reader));
	to->top_version = from->top_version;
}

/* Returns room in which an entry can be added: more list or heap, or the first buckets. */
static BoardRoom
grown_room(const Board *from, const BoardEntry *entry)
{
	BoardRoom room = from->room;
	int64 capacity = board_list_capacity(&from->spec);
	uint32 heap;

	if (from->listed == capacity && room.buckets == 0)
		room.buckets = board_bucket_room(&from->spec, from->entries);
	if (room.tree)
		return room;
	if (from->listed == room.listed)
		room.listed = Min(room.listed + room.listed / 2 + BOARD_FIRST_LIST_ROOM, capacity);
	heap = board_heap_room(&from->spec, from->listed + 1,
						   board_array_id_bytes(from) + entry->id.length);
	room.heap = Max(room.heap, heap);
	return room;
}

/* Returns the size that board_grow() needs. */
Size
board_grown_size(const Board *from, const BoardEntry *entry)
{
	return board_room_size(&from->spec, grown_room(from, entry));
}

/* Copies a board into a block in which the entry can be added. */
void
board_grow(Board *to, const Board *from, const BoardEntry *entry)
{
	board_copy(to, from, grown_room(from, entry));
}

/* Updates an earlier copy of this block, skipping each section whose version is the same. */
void
board_refresh(Board *copy, const Board *from)
{
	Assert(!from->room.tree && board_size(copy) == board_size(from));
	if (copy->top_version != from->top_version)
	{
		memcpy(board_array(copy), board_array(from), from->listed * sizeof(ListEntry));
		if (from->spec.tie_break)
		{
			memcpy(board_tie_values(copy), board_tie_values(from), from->listed * sizeof(uint64));
			memcpy(board_tie_nulls(copy), board_tie_nulls(from), from->listed * sizeof(bool));
		}
		memcpy(board_heap(copy), board_heap(from), from->heap_used);
	}
	if (from->spec.tie_break)
		*board_cut_tie(copy) = *board_cut_tie(from);
	if (copy->floors_version != from->floors_version)
		memcpy(board_floors(copy), board_floors(from), from->buckets * sizeof(BoardKey));
	if (copy->lows_version != from->lows_version)
		memcpy(board_lows(copy).totals, board_lows(from).totals, counters_size(from->lows));
	memcpy(board_counts(copy).totals, board_counts(from).totals, counters_size(from->room.buckets));
	memcpy(copy, from, BOARD_HEADER_SIZE);
}
