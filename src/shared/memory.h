/*-------------------------------------------------------------------------
 *
 * memory.h
 *	  Dynamic shared memory, within approx_rank.max_memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_MEMORY_H
#define APPROX_RANK_MEMORY_H

#include "utils/dsa.h"

extern Size memory_shmem_size(void);
extern void memory_shmem_init(void);
extern void memory_set_board_allocator(void);

/* InvalidDsaPointer when the budget is spent.  Free with the same size. */
extern dsa_pointer memory_allocate(Size size);
extern void memory_free(dsa_pointer pointer, Size size);
extern void *memory_address(dsa_pointer pointer);

/* What an allocation of this size counts for. */
extern Size memory_charge(Size size);
extern uint64 memory_used(void);
extern uint64 memory_allowed(void);

/* The reserve; see memory.c */
extern bool memory_has_room(Size size);
extern bool memory_can_spare(Size size);
extern bool memory_is_overdrawn(Size taken);
extern int64 memory_reserve_used(void);

#endif
