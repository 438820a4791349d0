/*-------------------------------------------------------------------------
 *
 * board.c
 *	  Adding and removing entries.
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

/* Does the list lack some of the best top_size entries? */
bool
board_is_short(const Board *board)
{
	return board->listed < board->entries && (int64) board->listed < board->spec.top_size;
}

/* Has the list used up half of its slack, while there are unlisted entries? */
bool
board_wants_refill(const Board *board)
{
	return board->listed < board->entries &&
		   (int64) board->listed <= board->spec.top_size + BOARD_SLACK / 2;
}

/* Says whether an array list can take an entry as it is, only after growing, or never. */
static BoardResult
check_array_room(const Board *board, const BoardEntry *entry, Placement placement)
{
	if (board_array_id_bytes(board) + entry->id.length > BOARD_MAX_ID_BYTES)
		return BOARD_FULL;
	if (placement == PLACE_IN_LIST && board->listed == board->room.listed)
		return BOARD_NEEDS_ROOM;
	return board_array_heap_suffices(board, entry) ? BOARD_OK : BOARD_NEEDS_ROOM;
}

/* Lists an entry in a full list, whose last entry becomes the cut.  False without memory. */
static bool
displace_last(Board *board, const BoardEntry *entry)
{
	BoardEntry last = board_listed_entry(board, board->listed - 1);
	char id[BOARD_CUT_ID_BYTES];

	/* The id leaves with its entry, so keep as much as the cut needs. */
	last.id.length = Min(last.id.length, sizeof(id));
	if (last.id.length > 0)
		last.id.bytes = memcpy(id, last.id.bytes, last.id.length);
	if (!board_list_displace_last(board, entry))
		return false;
	board_raise_cut(board, &last);
	return true;
}

/* Lists or counts an entry whose key is at least the cut's. */
static pg_noinline BoardResult
add_above_histogram(Board *board, const BoardEntry *entry)
{
	Placement placement = board_placement(board, entry);
	BoardResult result;

	if (placement == PLACE_BEHIND_CUT)
	{
		board->cut_ties++;
		return BOARD_OK;
	}
	if (placement != PLACE_IN_LIST && board->room.buckets == 0)
		return BOARD_NEEDS_ROOM;
	if (placement == PLACE_AT_CUT)
	{
		board_raise_cut(board, entry);
		return BOARD_OK;
	}

	result = board->room.tree ? BOARD_OK : check_array_room(board, entry, placement);
	if (result != BOARD_OK)
		return result;
	if (placement == PLACE_IN_LIST)
		return board_list_insert(board, entry) ? BOARD_OK : BOARD_NO_MEMORY;
	return displace_last(board, entry) ? BOARD_OK : BOARD_NO_MEMORY;
}

/* Adds an entry.  Unless this returns BOARD_OK, the board is unchanged. */
BoardResult
board_add(Board *board, const BoardEntry *entry)
{
	Assert(entry->tie.value == 0 || !entry->tie.is_null);
	Assert(board->spec.tie_break || (entry->tie.value == 0 && !entry->tie.is_null));
	if (unlikely(board->entries == BOARD_MAX_ENTRIES))
		return BOARD_FULL;

	if (likely(entry->key < board->cut_key))
		board_histogram_add(board, entry->key, 1);
	else
	{
		BoardResult result = add_above_histogram(board, entry);

		if (result != BOARD_OK)
			return result;
	}
	board->entries++;
	board->changes++;
	board->digest += board_entry_digest(entry);
	return BOARD_OK;
}

/*
 * Removes an entry whose key is at least the cut's.  *left gets how many
 * entries remain where it was: in the list, or among the cut's ties.
 */
static pg_noinline BoardResult
remove_above_histogram(Board *board, const BoardEntry *entry, int64 *left)
{
	BoardResult result = board_list_remove(board, entry);
	BoardEntry cut;

	*left = board->listed;
	if (result != BOARD_MISSING || board->cut_ties == 0)
		return result;
	cut = board_cut(board);
	if (board_entry_compare(entry, &cut) < 0)
		return BOARD_MISSING;
	*left = --board->cut_ties;
	return BOARD_OK;
}

/* Removes an entry.  Unless this returns BOARD_OK, the board is unchanged. */
BoardResult
board_remove(Board *board, const BoardEntry *entry)
{
	uint64 digest = board_entry_digest(entry);
	BoardResult result;
	int64 left;

	if (likely(entry->key < board->cut_key))
	{
		left = board_histogram_remove(board, entry->key, 1);
		result = left < 0 ? BOARD_MISSING : BOARD_OK;
	}
	else
		result = remove_above_histogram(board, entry, &left);
	if (unlikely(result != BOARD_OK))
		return result;

	board->entries--;
	board->changes++;
	board->digest -= digest;
	if (unlikely(left == 0))
		board_settle_cut(board);
	return BOARD_OK;
}
