/*-------------------------------------------------------------------------
 *
 * discard.h
 *	  Freeing large trees and whole directories later, a slice at a time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DISCARD_H
#define APPROX_RANK_DISCARD_H

#include "shared/hash_table.h"
#include "shared/shared_block.h"

extern Size discard_shmem_size(void);
extern void discard_shmem_init(void);

/* These take no lock of their own, allocate nothing, and are quick. */
extern void discard_block(SharedBlock *block);
extern void discard_nodes(HashTable nodes);

/* How many allocations can be freed in about a millisecond */
#define DISCARD_SLICE 2048

extern bool discard_free_some(int count);

#endif
