/*-------------------------------------------------------------------------
 *
 * memory.c
 *	  Dynamic shared memory, within approx_rank.max_memory.
 *
 * Builds make room by eviction, and leave the last sixteenth free: the reserve.  It
 * is for what cannot wait for room: queues, histories, and boards that commits make
 * larger.  None of those may take more of the reserve than it leaves.  So one that
 * grows without end is stopped half way, two are stopped at a third each, and there
 * is always some left for the other metrics.  memory_allocate() holds each single
 * allocation to that rule, apply.c the sum of a metric's boards, and settle.c its
 * history.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/freepage.h"
#include "utils/memutils.h"

#include "shared/control.h"
#include "shared/discard.h"
#include "shared/memory.h"
#include "shared/settings.h"

/* This much lies in the main segment, so a few dozen boards need no other. */
#define FIRST_SEGMENT_SIZE ((Size) 2 * 1024 * 1024)

#define RESERVE_DIVISOR 16

/* No allocation counts for less. */
#define LEAST_CHARGE 64

/* DSA serves anything larger in whole pages. */
#define LARGEST_POOLED_SIZE 8192

typedef struct Budget
{
	pg_atomic_uint64 used;
	pg_atomic_uint64 allowed; /* as last told to DSA */
} Budget;

static Budget *budget;
static dsa_area *attached_area;

/* Return the DSA area's own part of the main shared segment. */
static void *
first_segment(void)
{
	return (char *) budget + CACHELINEALIGN(sizeof(Budget));
}

/* Return how much of the main shared segment this file needs. */
Size
memory_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Budget)) + FIRST_SEGMENT_SIZE;
}

/* Set up the budget and the DSA area, or find them. */
void
memory_shmem_init(void)
{
	bool found;
	dsa_area *area;

	budget = ShmemInitStruct("approx_rank memory", memory_shmem_size(), &found);
	attached_area = NULL;
	if (found)
		return;
	pg_atomic_init_u64(&budget->used, 0);
	pg_atomic_init_u64(&budget->allowed, 0);

	/* The creator's reference is never released, so the area stays. */
	area = dsa_create_in_place(first_segment(), FIRST_SEGMENT_SIZE,
							   control->tranches[TRANCHE_MEMORY], NULL);
	dsa_pin(area);
	dsa_detach(area);
}

/* Return the DSA area, attaching to it on first use. */
static dsa_area *
get_area(void)
{
	if (unlikely(attached_area == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		attached_area = dsa_attach_in_place(first_segment(), NULL);
		dsa_pin_mapping(attached_area);
		on_shmem_exit(dsa_on_shmem_exit_release_in_place, PointerGetDatum(first_segment()));
		MemoryContextSwitchTo(caller);
	}
	return attached_area;
}

/* Keep DSA's segments, which double in size, near the budget, with room for waste. */
static void
limit_segments(uint64 allowed)
{
	if (pg_atomic_read_u64(&budget->allowed) == allowed)
		return;
	dsa_set_size_limit(get_area(), allowed + allowed / 4 + 2 * FIRST_SEGMENT_SIZE);
	pg_atomic_write_u64(&budget->allowed, allowed);
}

/* Allocate what has been charged.  If the system refuses a segment, raise 53200. */
static dsa_pointer
allocate_charged(Size size, int64 charge)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile dsa_pointer pointer = InvalidDsaPointer;

	PG_TRY();
	{
		pointer = dsa_allocate_extended(get_area(), size, DSA_ALLOC_HUGE | DSA_ALLOC_NO_OOM);
	}
	PG_CATCH();
	{
		ErrorData *error;

		pg_atomic_fetch_sub_u64(&budget->used, charge);
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		error->sqlerrcode = ERRCODE_OUT_OF_MEMORY;
		error->hint = pstrdup("Give the server room for approx_rank.max_memory in dynamic shared "
							  "memory, which is /dev/shm on Linux.");
		ReThrowError(error);
	}
	PG_END_TRY();
	if (!DsaPointerIsValid(pointer))
		pg_atomic_fetch_sub_u64(&budget->used, charge);
	return pointer;
}

/* Return how far into the reserve so many bytes of use would reach. */
static int64
reserve_part(uint64 used)
{
	return Max((int64) used - (int64) (memory_allowed() - memory_allowed() / RESERVE_DIVISOR), 0);
}

/* May "charge" bytes be taken, if that brings the use to "used"? */
static bool
is_allowed(Size charge, uint64 used)
{
	return used + Min((int64) charge, reserve_part(used)) <= memory_allowed();
}

/* Can so many bytes be added without touching the reserve? */
bool
memory_has_room(Size size)
{
	return reserve_part(memory_used() + size) == 0;
}

/* Can so many bytes be added, if they may take their share of the reserve? */
bool
memory_can_spare(Size size)
{
	return is_allowed(size, memory_used() + size);
}

/* Return how many bytes of the reserve are in use. */
int64
memory_reserve_used(void)
{
	return reserve_part(memory_used());
}

/* Does a user that has taken so many bytes hold more of the reserve than is left of it? */
bool
memory_is_overdrawn(Size taken)
{
	return taken > 0 && !is_allowed(taken, memory_used());
}

/*
 * Before the reserve is touched, free discarded memory if there is any.  The caller
 * may hold a lock, so the work is in proportion to what it asks for.
 */
static void
free_discarded_for(Size charge)
{
	int64 left = (int64) (charge / LEAST_CHARGE) + 16;

	while (left > 0 && !memory_has_room(charge) && discard_free_some(Min(left, DISCARD_SLICE)))
		left -= DISCARD_SLICE;
}

/* Allocate, or return InvalidDsaPointer if the budget does not allow it.  This evicts nothing. */
dsa_pointer
memory_allocate(Size size)
{
	int64 charge = (int64) memory_charge(size);

	limit_segments(memory_allowed());
	free_discarded_for(charge);

	/* Look first: while a large charge waits to be taken back, others would be refused. */
	if (!memory_can_spare(charge))
		return InvalidDsaPointer;
	if (pg_atomic_add_fetch_u64(&budget->used, charge) <= memory_allowed())
		return allocate_charged(size, charge);
	pg_atomic_fetch_sub_u64(&budget->used, charge);
	return InvalidDsaPointer;
}

/* Free an allocation.  "size" is what was asked for. */
void
memory_free(dsa_pointer pointer, Size size)
{
	pg_atomic_fetch_sub_u64(&budget->used, (int64) memory_charge(size));
	dsa_free(get_area(), pointer);
}

/* Return an allocation's address, or NULL for InvalidDsaPointer.  Mapping it can raise an error. */
void *
memory_address(dsa_pointer pointer)
{
	return dsa_get_address(get_area(), pointer);
}

/* Return what an allocation of this size counts for in the budget. */
Size
memory_charge(Size size)
{
	return size > LARGEST_POOLED_SIZE ? TYPEALIGN(FPM_PAGE_SIZE, size)
									  : TYPEALIGN(LEAST_CHARGE, size);
}

/* Return the sum of the charges of all allocations. */
uint64
memory_used(void)
{
	return pg_atomic_read_u64(&budget->used);
}

/* Return approx_rank.max_memory in bytes. */
uint64
memory_allowed(void)
{
	return (uint64) setting_max_memory * 1024;
}

/*
 * Allocate a tree's node, or return zero.  A shared node's reference is its
 * dsa_pointer, and a local one's is its address plus one.
 */
static NodeRef
allocate_node(Size size, bool local)
{
	static MemoryContext local_context;
	void *node;

	if (!local)
		return memory_allocate(size);
	if (unlikely(local_context == NULL))
		local_context = AllocSetContextCreate(TopMemoryContext, "approx_rank local nodes",
											  ALLOCSET_DEFAULT_SIZES);
	node = MemoryContextAllocExtended(local_context, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	return node != NULL ? (NodeRef) (uintptr_t) node + 1 : 0;
}

/* Return the address of a tree's node. */
static void *
node_address(NodeRef node)
{
	return NODE_REF_IS_LOCAL(node) ? (void *) (uintptr_t) (node - 1) : memory_address(node);
}

/* Free a tree's node. */
static void
free_node(NodeRef node, Size size)
{
	if (NODE_REF_IS_LOCAL(node))
		pfree(node_address(node));
	else
		memory_free(node, size);
}

/* Tell board/ where the nodes of its trees come from. */
void
memory_set_board_allocator(void)
{
	tree_set_allocator(&(NodeAllocator){allocate_node, free_node, node_address});
}
