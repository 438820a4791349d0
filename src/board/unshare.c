/*-------------------------------------------------------------------------
 *
 * unshare.c
 *	  Giving a local board a tree of its own.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* How many entries are read from the old tree at once */
#define STEP 256

/* Replaces a local board's tree by an unshared copy.  False, and unchanged, without memory. */
bool
board_unshare(Board *board)
{
	Tree *old = board_tree(board);
	Tree copy = tree_emptied(*old);
	BoardEntry entries[STEP];
	TreeLoader loader;

	Assert(board->room.tree && old->local);
	tree_load_begin(&loader, &copy);
	for (int64 first = 0; first < old->entries; first += STEP)
	{
		int count = (int) Min(STEP, old->entries - first);

		tree_read(old, (uint32) first, count, entries);
		for (int i = 0; i < count; i++)
			tree_load_entry(&loader, &entries[i]);
	}
	if (!tree_load_flush(&loader))
	{
		tree_release(&copy);
		return false;
	}
	tree_release(old);
	*old = copy;
	return true;
}
