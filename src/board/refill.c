/*-------------------------------------------------------------------------
 *
 * refill.c
 *	  Lengthening a board's list from a board of its best entries.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

static BoardRoom
refilled_room(const Board *from, const Board *part)
{
	BoardRoom room = from->room;
	Size heap = board_heap_room(&from->spec, part->listed, board_top_id_bytes(part));

	room.heap = Max(room.heap, heap);
	return room;
}

Size
board_refill_size(const Board *from, const Board *part)
{
	return board_room_size(&from->spec, refilled_room(from, part));
}

static bool
lists_agree(const Board *a, const Board *b)
{
	for (int place = 0; place < Min(board_listed(a), board_listed(b)); place++)
	{
		BoardEntry in_a = board_listed_entry(a, place);
		BoardEntry in_b = board_listed_entry(b, place);

		if (board_entry_compare(&in_a, &in_b) != 0)
			return false;
	}
	return true;
}

/* Takes unlisted entries off their counter; false if it has too few. */
static bool
uncount(Board *board, BoardKey key, uint32 count)
{
	if (key < board->cut_key)
		return board_histogram_remove(board, key, count) >= 0;
	if (key > board->cut_key || count > board->cut_ties)
		return false;
	board->cut_ties -= count;
	return true;
}

/* After the list has grown to that of "part", moves the cut down behind it. */
static bool
follow_list(Board *to, const Board *part)
{
	BoardEntry cut = board_listed_entry(part, board_listed(part) - 1);

	/* Both cuts are true of the unlisted entries, so the lower one serves. */
	if (part->listed < part->entries)
		cut = board_cut(part);
	if (cut.key > to->cut_key)
		return part->cut_ties == 0;
	if (part->cut_ties > 0 && !uncount(to, cut.key, part->cut_ties))
		return false;
	if (to->cut_ties > 0)
		return false;

	board_set_cut(to, &cut, part->cut_ties);
	if (to->listed == to->entries)
		to->cut_key = 0;
	return board_above_histogram(to) == to->entries || board_histogram_clip(to, cut.key);
}

bool
board_refill(Board *to, const Board *from, const Board *part)
{
	if (part->entries > from->entries || !lists_agree(from, part))
		return false;
	board_copy(to, from, refilled_room(from, part));
	if (part->listed <= from->listed)
		return true;

	for (int place = board_listed(from); place < board_listed(part); place++)
	{
		BoardEntry entry = board_listed_entry(part, place);

		if (!uncount(to, entry.key, 1))
			return false;
		board_top_append(to, &entry);
	}
	return follow_list(to, part);
}
