/*-------------------------------------------------------------------------
 *
 * memory.c
 *	  Dynamic shared memory, within approx_rank.max_memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/freepage.h"
#include "utils/memutils.h"

#include "shared/control.h"
#include "shared/memory.h"
#include "shared/settings.h"

/* This much lies in the main segment, so a few dozen boards need no other. */
#define FIRST_SEGMENT_SIZE ((Size) 2 * 1024 * 1024)

/* DSA serves anything larger in whole pages. */
#define LARGEST_POOLED_SIZE 8192

typedef struct Budget
{
	pg_atomic_uint64 used;
	pg_atomic_uint64 allowed; /* as last told to DSA */
} Budget;

static Budget *budget;
static dsa_area *attached_area;

static void *
first_segment(void)
{
	return (char *) budget + CACHELINEALIGN(sizeof(Budget));
}

Size
memory_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Budget)) + FIRST_SEGMENT_SIZE;
}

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

dsa_pointer
memory_allocate(Size size)
{
	uint64 allowed = memory_allowed();
	int64 charge = (int64) memory_charge(size);

	limit_segments(allowed);
	if (pg_atomic_add_fetch_u64(&budget->used, charge) <= allowed)
		return allocate_charged(size, charge);
	pg_atomic_fetch_sub_u64(&budget->used, charge);
	return InvalidDsaPointer;
}

void
memory_free(dsa_pointer pointer, Size size)
{
	pg_atomic_fetch_sub_u64(&budget->used, (int64) memory_charge(size));
	dsa_free(get_area(), pointer);
}

void *
memory_address(dsa_pointer pointer)
{
	return dsa_get_address(get_area(), pointer);
}

Size
memory_charge(Size size)
{
	return size > LARGEST_POOLED_SIZE ? TYPEALIGN(FPM_PAGE_SIZE, size) : TYPEALIGN(64, size);
}

uint64
memory_used(void)
{
	return pg_atomic_read_u64(&budget->used);
}

uint64
memory_allowed(void)
{
	return (uint64) setting_max_memory * 1024;
}

/* A shared node's reference is its dsa_pointer, and a local one's its address plus one. */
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

static void *
node_address(NodeRef node)
{
	return NODE_REF_IS_LOCAL(node) ? (void *) (uintptr_t) (node - 1) : memory_address(node);
}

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
