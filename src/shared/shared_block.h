/*-------------------------------------------------------------------------
 *
 * shared_block.h
 *	  A Board in shared memory.
 *
 * A block in a directory is guarded by its metric's boards lock.  One that a
 * build is still filling belongs to that backend alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHARED_BLOCK_H
#define APPROX_RANK_SHARED_BLOCK_H

#include "shared/change.h"
#include "shared/memory.h"

/* Zeroes are no block. */
typedef struct SharedBlock
{
	dsa_pointer pointer;
	Size size;
	uint64 identity; /* no other block has had it since the server started */
} SharedBlock;

static inline Board *
block_board(const SharedBlock *block)
{
	return memory_address(block->pointer);
}

static inline bool
block_exists(const SharedBlock *block)
{
	return DsaPointerIsValid(block->pointer);
}

extern bool block_allocate(SharedBlock *block, Size size);
extern void block_free(SharedBlock *block);
extern Size block_memory(const SharedBlock *block);
extern BoardResult block_apply(SharedBlock *block, const BoardSpec *spec, const Change *change);

#endif
