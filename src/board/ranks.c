/*-------------------------------------------------------------------------
 *
 * ranks.c
 *	  Ranks that take more than the key into account, and dense ranks.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* Returns the first possible entry that shares an entry's rank, if ties take part. */
static BoardEntry
first_of_rank(const BoardSpec *spec, const BoardEntry *entry)
{
	BoardEntry first = *entry;

	if (spec->byte_ids)
		first.id.length = Min(first.id.length, spec->rank_bytes);
	else
		first.id.number = PG_INT64_MIN;
	return first;
}

/* Returns what the entries before a place count for in a rank. */
static int64
ahead_of_place(const Board *board, int64 place)
{
	return board->spec.dense ? tree_ranks(board_tree(board), (uint32) place) : place;
}

/* Returns the best rank that an entry with this key could have, less one. */
int64
board_ahead_of_key(const Board *board, BoardKey key)
{
	return ahead_of_place(board, board_better(board, key).least);
}

/* Returns an entry's rank, less one. */
int64
board_ahead_of(const Board *board, const BoardEntry *entry)
{
	BoardEntry first;
	bool found;

	if (!board_ranks_by_tie(&board->spec))
		return board_ahead_of_key(board, entry->key);
	first = first_of_rank(&board->spec, entry);
	return ahead_of_place(board, board_list_before(board, &first, &found));
}
