/*-------------------------------------------------------------------------
 *
 * cut.c
 *	  The cut between the list and the histogram.
 *
 * A board knows its unlisted entries only as counts, so it cannot move one up when a
 * listed entry leaves.  The cut is a bound: no unlisted entry sorts before it.  So an
 * added entry may be listed if it sorts before the cut, and must only be counted if
 * it sorts after, even when the list has room: an unlisted one might be better.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* The cut as an entry.  Its tie and id mean something only while cut_ties is not zero. */
BoardEntry
board_cut(const Board *board)
{
	BoardEntry cut = {.key = board->cut_key};

	cut.id.number = board->cut_id_number;
	cut.id.bytes = board->cut_id_bytes;
	cut.id.length = board->cut_id_length;
	if (board->spec.tie_break)
		cut.tie = *board_cut_tie(board);
	return cut;
}

/* Puts the cut at an entry, with "ties" unlisted entries at its key. */
void
board_set_cut(Board *board, const BoardEntry *entry, uint32 ties)
{
	board->cut_key = entry->key;
	board->cut_ties = ties;
	board->cut_id_number = entry->id.number;
	board->cut_id_length = Min(entry->id.length, BOARD_CUT_ID_BYTES);
	if (entry->id.length > 0)
		memcpy(board->cut_id_bytes, entry->id.bytes, board->cut_id_length);
	if (board->spec.tie_break)
		*board_cut_tie(board) = entry->tie;
}

/*
 * Counts an unlisted entry that is at least as good as all other unlisted ones, and
 * makes it the cut.  If its key is better, the old cut's ties move to the histogram.
 */
void
board_raise_cut(Board *board, const BoardEntry *entry)
{
	uint32 ties = board->cut_ties;

	if (entry->key != board->cut_key && ties > 0)
	{
		board_histogram_add(board, board->cut_key, ties);
		ties = 0;
	}
	board_set_cut(board, entry, ties + 1);
}

/*
 * If no entry is left at the cut's key, lowers the cut to just above the histogram's
 * best counter.  Additions above that can then be listed.
 */
void
board_settle_cut(Board *board)
{
	if (board->cut_ties == 0)
		board->cut_key = board->listed == board->entries ? 0 : board_histogram_best(board) + 1;
}

/* Takes unlisted entries off their counter; false if it has too few. */
bool
board_uncount(Board *board, BoardKey key, uint32 count)
{
	if (key < board->cut_key)
		return board_histogram_remove(board, key, count) >= 0;
	if (key > board->cut_key || count > board->cut_ties)
		return false;
	board->cut_ties -= count;
	return true;
}

/*
 * Moves the cut down behind entries that a refill has listed.  The caller knows that
 * no unlisted entry sorts before "cut", and that "ties" of them have its key; those
 * are taken off their counter.  If the board's cut has a lower key already, it stays.
 * Returns false if the counters contradict the caller; the board must then be
 * discarded.
 */
bool
board_lower_cut(Board *board, const BoardEntry *cut, uint32 ties)
{
	if (cut->key > board->cut_key)
		return ties == 0;
	if (ties > 0 && !board_uncount(board, cut->key, ties))
		return false;
	if (board->cut_ties > 0)
		return false;

	board_set_cut(board, cut, ties);
	if (board->listed == board->entries)
		board->cut_key = 0;
	return board_above_histogram(board) == board->entries || board_histogram_clip(board, cut->key);
}

/* Does an entry sort strictly before the list's last one? */
static bool
precedes_last_listed(const Board *board, const BoardEntry *entry)
{
	BoardEntry last;

	if (board->listed == 0)
		return false;
	last = board_listed_entry(board, board->listed - 1);
	return board_entry_compare(entry, &last) < 0;
}

/* Says where an added entry goes, whose key is at least the cut's. */
Placement
board_placement(const Board *board, const BoardEntry *entry)
{
	Assert(entry->key >= board->cut_key);
	if (board->cut_ties > 0 && entry->key == board->cut_key)
	{
		BoardEntry cut = board_cut(board);

		/* The cut's id may be a prefix, and so sort before listed entries. */
		if (board_entry_compare(entry, &cut) > 0 && !precedes_last_listed(board, entry))
			return PLACE_BEHIND_CUT;
	}
	if (board->listed < board_list_capacity(&board->spec))
		return PLACE_IN_LIST;
	return precedes_last_listed(board, entry) ? PLACE_DISPLACING_LAST : PLACE_AT_CUT;
}
