/*-------------------------------------------------------------------------
 *
 * list.c
 *	  A board's list, whether an array or a tree holds it.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

bool
board_has_tree(const Board *board)
{
	return board->room.tree;
}

int64
board_listed(const Board *board)
{
	return board->listed;
}

/* Reads "count" listed entries from a place on. */
void
board_list_read(const Board *board, int64 first, int count, BoardEntry *out)
{
	Assert(first >= 0 && count >= 0 && first + count <= board->listed);
	if (!board->room.tree)
		board_array_read(board, (uint32) first, count, out);
	else if (count > 0)
		tree_read(board_tree(board), (uint32) first, count, out);
}

/* Returns the listed entry in a place. */
BoardEntry
board_listed_entry(const Board *board, int64 place)
{
	BoardEntry entry;

	board_list_read(board, place, 1, &entry);
	return entry;
}

/* Returns a reader's next entry, which must be listed. */
const BoardEntry *
board_list_next(ListReader *reader)
{
	if (reader->next == reader->count)
	{
		reader->place += reader->count;
		reader->count = (int) Min(reader->board->listed - reader->place, LIST_READER_BATCH);
		reader->next = 0;
		Assert(reader->count > 0);
		board_list_read(reader->board, reader->place, reader->count, reader->entries);
	}
	return &reader->entries[reader->next++];
}

/* Returns how many listed entries sort strictly before an entry; *found says if it is listed. */
int64
board_list_before(const Board *board, const BoardEntry *entry, bool *found)
{
	if (board->room.tree)
		return tree_before(board_tree(board), entry, found);
	return board_array_before(board, entry, found);
}

/* The total length of the listed ids. */
Size
board_list_id_bytes(const Board *board)
{
	return board->room.tree ? board_tree(board)->id_bytes : board_array_id_bytes(board);
}

/* Brings the header up to date after the tree's contents have changed. */
void
board_tree_changed(Board *board)
{
	board->listed = board_tree(board)->entries;
	board->top_version++;
}

/* Lists an entry.  An array must have room for it; a tree returns false without memory. */
bool
board_list_insert(Board *board, const BoardEntry *entry)
{
	if (!board->room.tree)
	{
		board_array_insert(board, entry);
		return true;
	}
	if (!tree_insert(board_tree(board), entry))
		return false;
	board_tree_changed(board);
	return true;
}

/* Takes an entry off the list: BOARD_OK, BOARD_MISSING or BOARD_NO_MEMORY. */
BoardResult
board_list_remove(Board *board, const BoardEntry *entry)
{
	TreeRemoval removal;

	if (!board->room.tree)
		return board_array_remove(board, entry) ? BOARD_OK : BOARD_MISSING;
	removal = tree_remove(board_tree(board), entry);
	if (removal != TREE_REMOVED)
		return removal == TREE_MISSING ? BOARD_MISSING : BOARD_NO_MEMORY;
	board_tree_changed(board);
	return BOARD_OK;
}

/* Lists an entry in place of the last one, which it precedes.  False without memory. */
bool
board_list_displace_last(Board *board, const BoardEntry *entry)
{
	if (!board->room.tree)
	{
		board_array_delete(board, board->listed - 1);
		board_array_insert(board, entry);
		return true;
	}
	if (!tree_prepare_pop(board_tree(board)) || !tree_insert(board_tree(board), entry))
		return false;
	tree_pop(board_tree(board));
	board_tree_changed(board);
	return true;
}

/* Returns how many listed entries have a better key. */
uint32
board_list_better(const Board *board, BoardKey key)
{
	return board->room.tree ? tree_better(board_tree(board), key) : board_array_better(board, key);
}
