/*-------------------------------------------------------------------------
 *
 * dump.h
 *	  Writing a board out as bytes, and reading it back.
 *
 * The bytes are the block and the tree's nodes as they lie in memory, so only the
 * same build of the library can read them.  They are not checked: the reader must
 * pass on only what it has verified.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DUMP_H
#define APPROX_RANK_DUMP_H

#include "board/board.h"
#include "tree/tree_dump.h"

/* Writes board_memory() bytes. */
extern void board_dump(const Board *board, DumpWriter writer, void *stream);

/*
 * Reads a shared board into a block of its board_size().  If this returns false,
 * for want of bytes or of nodes, or if the allocator longjmps, the caller must
 * board_release() the block.
 */
extern bool board_undump(Board *board, Size size, DumpReader reader, void *stream);

#endif
