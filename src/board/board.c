/*-------------------------------------------------------------------------
 *
 * board.c
 *	  Adding and removing entries, and the cut between list and histogram.
 *
 * The cut is the best that an unlisted entry can be.  It stays where it is when
 * listed entries leave, so whatever is added above it may fill their places.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

int64
board_entries(const Board *board)
{
	return board->entries;
}

uint64
board_digest(const Board *board)
{
	return board->digest;
}

uint64
board_top_version(const Board *board)
{
	return board->top_version;
}

int
board_listed(const Board *board)
{
	return (int) board->listed;
}

bool
board_is_short(const Board *board)
{
	return board->listed < board->entries && board_listed(board) < board->spec.top_size;
}

bool
board_wants_refill(const Board *board)
{
	return board->listed < board->entries &&
		   board_listed(board) <= board->spec.top_size + BOARD_SLACK / 2;
}

BoardEntry
board_cut(const Board *board)
{
	BoardEntry cut = {.key = board->cut_key};

	cut.id.number = board->cut_id_number;
	cut.id.bytes = board->cut_id_bytes;
	cut.id.length = board->cut_id_length;
	return cut;
}

void
board_set_cut(Board *board, const BoardEntry *entry, uint32 ties)
{
	board->cut_key = entry->key;
	board->cut_ties = ties;
	board->cut_id_number = entry->id.number;
	board->cut_id_length = Min(entry->id.length, BOARD_CUT_ID_BYTES);
	if (entry->id.length > 0)
		memcpy(board->cut_id_bytes, entry->id.bytes, board->cut_id_length);
}

/* Once nothing ties at the cut, it can sink as far as the counters are empty. */
static void
lower_cut(Board *board)
{
	if (board->cut_ties == 0)
		board->cut_key = board->listed == board->entries ? 0 : board_histogram_best(board) + 1;
}

/* Counts an entry that is at least as good as every unlisted one. */
static void
raise_cut(Board *board, const BoardEntry *entry)
{
	uint32 ties = board->cut_ties;

	if (entry->key != board->cut_key && ties > 0)
	{
		board_histogram_add(board, board->cut_key, ties);
		ties = 0;
	}
	board_set_cut(board, entry, ties + 1);
}

static bool
precedes_last_listed(const Board *board, const BoardEntry *entry)
{
	BoardEntry last;

	if (board->listed == 0)
		return false;
	last = board_listed_entry(board, board_listed(board) - 1);
	return board_entry_compare(entry, &last) < 0;
}

/* Might an entry whose key is at least the cut's sort after an unlisted one? */
static bool
is_behind_cut(const Board *board, const BoardEntry *entry)
{
	BoardEntry cut = board_cut(board);

	return board->cut_ties > 0 && board_entry_compare(entry, &cut) > 0 &&
		   !precedes_last_listed(board, entry);
}

static BoardResult
add_above_cut(Board *board, const BoardEntry *entry)
{
	bool full = board_listed(board) == board_list_capacity(&board->spec);

	if (full ? board->room.buckets == 0 : board->listed == board->room.slots)
		return BOARD_NEEDS_ROOM;
	if (full && !precedes_last_listed(board, entry))
	{
		raise_cut(board, entry);
		return BOARD_OK;
	}
	if (!board_top_heap_has_room(board, entry))
		return BOARD_NEEDS_ROOM;
	if (full)
	{
		BoardEntry last = board_listed_entry(board, board_listed(board) - 1);

		raise_cut(board, &last);
		board_top_delete(board, board->listed - 1);
	}
	board_top_insert(board, entry);
	return BOARD_OK;
}

BoardResult
board_add(Board *board, const BoardEntry *entry)
{
	if (unlikely(board->entries == BOARD_MAX_ENTRIES))
		return BOARD_FULL;

	if (likely(entry->key < board->cut_key))
		board_histogram_add(board, entry->key, 1);
	else if (is_behind_cut(board, entry))
		board->cut_ties++;
	else if (board_top_id_bytes(board) + entry->id.length > BOARD_MAX_ID_BYTES)
		return BOARD_FULL;
	else if (add_above_cut(board, entry) != BOARD_OK)
		return BOARD_NEEDS_ROOM;

	board->entries++;
	board->changes++;
	board->digest += board_entry_digest(entry);
	return BOARD_OK;
}

/* Like board_histogram_remove(), for keys that are at least the cut's. */
static int64
remove_above_histogram(Board *board, const BoardEntry *entry)
{
	int place = board_top_find(board, entry);
	BoardEntry cut = board_cut(board);

	if (place >= 0)
	{
		board_top_delete(board, place);
		return board->listed;
	}
	if (board->cut_ties == 0 || board_entry_compare(entry, &cut) < 0)
		return -1;
	return --board->cut_ties;
}

BoardResult
board_remove(Board *board, const BoardEntry *entry)
{
	uint64 digest = board_entry_digest(entry);
	int64 left;

	if (likely(entry->key < board->cut_key))
		left = board_histogram_remove(board, entry->key, 1);
	else
		left = remove_above_histogram(board, entry);
	if (unlikely(left < 0))
		return BOARD_MISSING;

	board->entries--;
	board->changes++;
	board->digest -= digest;
	if (unlikely(left == 0))
		lower_cut(board);
	return BOARD_OK;
}
