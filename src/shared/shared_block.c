/*-------------------------------------------------------------------------
 *
 * shared_block.c
 *	  A Board in shared memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/shared_block.h"
#include "shared/control.h"

/* Allocate a zeroed block, or return false if the budget is spent. */
bool
block_allocate(SharedBlock *block, Size size)
{
	dsa_pointer pointer = memory_allocate(size);

	if (!DsaPointerIsValid(pointer))
		return false;
	memset(memory_address(pointer), 0, size);
	*block = (SharedBlock){.pointer = pointer, .size = size, .identity = control_new_identity()};
	return true;
}

/*
 * Free a block, if there is one.  Its tree stays for as long as a reader has pinned
 * it.  A large tree takes long, so under a boards lock use discard_block().
 */
void
block_free(SharedBlock *block)
{
	SharedBlock old = *block;

	*block = (SharedBlock){0};
	if (!block_exists(&old))
		return;
	board_release(block_board(&old));
	memory_free(old.pointer, old.size);
}

/* Return what a block and its tree count for in the budget. */
Size
block_memory(const SharedBlock *block)
{
	const Board *board = block_board(block);

	return board == NULL ? 0 : memory_charge(block->size) + board_memory(board) - board_size(board);
}

/* Add or remove an entry, making the block or moving it to a larger one if need be. */
BoardResult
block_apply(SharedBlock *block, const BoardSpec *spec, const Change *change)
{
	BoardEntry entry = change_entry(change);
	BoardResult result;

	if (change->kind == CHANGE_REMOVE)
		return block_exists(block) ? board_remove(block_board(block), &entry) : BOARD_MISSING;

	Assert(change->kind == CHANGE_ADD);
	if (!block_exists(block))
	{
		if (!block_allocate(block, board_empty_size(spec)))
			return BOARD_NO_MEMORY;
		board_init(block_board(block), spec);
	}
	while ((result = board_add(block_board(block), &entry)) == BOARD_NEEDS_ROOM)
	{
		SharedBlock old = *block;

		if (!block_allocate(block, board_grown_size(block_board(&old), &entry)))
			return BOARD_NO_MEMORY;
		board_grow(block_board(block), block_board(&old), &entry);
		memory_free(old.pointer, old.size);
	}
	return result;
}
