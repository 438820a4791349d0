/*-------------------------------------------------------------------------
 *
 * refill.c
 *	  Lengthening a board's list from a board of its best entries.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* Returns the room of "from", with enough heap for the ids of "part". */
static BoardRoom
refilled_room(const Board *from, const Board *part)
{
	BoardRoom room = from->room;
	uint32 heap = board_heap_room(&from->spec, part->listed, board_list_id_bytes(part));

	if (!room.tree)
		room.heap = Max(room.heap, heap);
	return room;
}

/* Returns the size that board_refill() needs. */
Size
board_refill_size(const Board *from, const Board *part)
{
	return board_room_size(&from->spec, refilled_room(from, part));
}

/* Is one list the start of the other? */
static bool
lists_agree(const Board *a, const Board *b)
{
	ListReader in_a;
	ListReader in_b;

	board_list_start(&in_a, a, 0);
	board_list_start(&in_b, b, 0);
	for (uint32 place = 0; place < Min(a->listed, b->listed); place++)
		if (board_entry_compare(board_list_next(&in_a), board_list_next(&in_b)) != 0)
			return false;
	return true;
}

/*
 * Gives "to" the longer list of "part", and moves the cut down behind it.  A
 * tree is taken over whole, without a reference.  False if the counters of "to"
 * lack the entries.
 */
static bool
take_list(Board *to, const Board *part)
{
	BoardEntry cut = board_listed_entry(part, part->listed - 1);
	ListReader reader;

	board_list_start(&reader, part, to->listed);
	for (uint32 place = to->listed; place < part->listed; place++)
	{
		const BoardEntry *entry = board_list_next(&reader);

		if (!board_uncount(to, entry->key, 1))
			return false;
		if (!to->room.tree)
			board_array_append(to, entry);
	}
	if (to->room.tree)
	{
		bool local = board_tree(to)->local;

		Assert(local || !board_tree(part)->local);
		*board_tree(to) = *board_tree(part);
		board_tree(to)->local = local;
		board_tree_changed(to);
	}

	if (part->listed < part->entries)
		cut = board_cut(part);
	return board_lower_cut(to, &cut, part->cut_ties);
}

/* Copies "from" with the longer of its own list and that of "part".  False if they disagree. */
bool
board_refill(Board *to, const Board *from, const Board *part)
{
	bool agree = part->entries <= from->entries && lists_agree(from, part);

	Assert(from->room.tree == part->room.tree);
	board_copy(to, from, refilled_room(from, part));
	if (agree && part->listed > from->listed)
		agree = take_list(to, part);
	if (to->room.tree)
	{
		if (!agree)
			board_tree(to)->root = 0;
		tree_retain(board_tree(to));
	}
	return agree;
}
