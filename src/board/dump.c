/*-------------------------------------------------------------------------
 *
 * dump.c
 *	  Writing a board out as bytes, and reading it back.
 *
 * The block comes first, then the nodes of its tree if it has one.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/dump.h"
#include "board/layout.h"

/* Writes the block, and then its tree's nodes. */
void
board_dump(const Board *board, DumpWriter writer, void *stream)
{
	writer(stream, board, board_size(board));
	if (board->room.tree)
		tree_dump(board_tree(board), writer, stream);
}

/* Reads what board_dump() wrote.  After a failure the block can still be released. */
bool
board_undump(Board *board, Size size, DumpReader reader, void *stream)
{
	if (!reader(stream, board, size))
	{
		memset(board, 0, size);
		return false;
	}
	return !board->room.tree || tree_undump(board_tree(board), reader, stream);
}
