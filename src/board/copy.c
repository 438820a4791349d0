/*-------------------------------------------------------------------------
 *
 * copy.c
 *	  Copying a board to another block, and sharing its tree between blocks.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

void
board_set_local(Board *board)
{
	if (board->room.tree)
		board_tree(board)->local = true;
}

void
board_retain(Board *copy)
{
	if (copy->room.tree)
		tree_retain(board_tree(copy));
	board_set_local(copy);
}

void
board_release(Board *board)
{
	if (board->room.tree)
		tree_release(board_tree(board));
}

/*
 * Copies a board into other room, which has as many buckets if it had any.
 * Room for a tree gets the same root, without a reference of its own.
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

Size
board_grown_size(const Board *from, const BoardEntry *entry)
{
	return board_room_size(&from->spec, grown_room(from, entry));
}

void
board_grow(Board *to, const Board *from, const BoardEntry *entry)
{
	board_copy(to, from, grown_room(from, entry));
}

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
