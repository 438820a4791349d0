/*-------------------------------------------------------------------------
 *
 * local_board.c
 *	  A board in a backend's own memory, shared by counting references.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "read/local_board.h"

/* About where an index has paid for itself */
#define LOOKUPS_BEFORE_INDEX 200

static MemoryContext copies_context;
static uint64 last_serial;

static void *
allocate(Size size)
{
	if (unlikely(copies_context == NULL))
		copies_context = AllocSetContextCreate(TopMemoryContext, "approx_rank board copies",
											   ALLOCSET_DEFAULT_SIZES);
	return MemoryContextAllocHuge(copies_context, size);
}

LocalBoard *
local_board_allocate(Size size)
{
	Board *board = allocate(size);
	LocalBoard *copy = allocate(sizeof(LocalBoard));

	memset(copy, 0, sizeof(LocalBoard));
	copy->board = board;
	copy->references = 1;
	copy->serial = ++last_serial;
	return copy;
}

LocalBoard *
local_board_copy(const Board *board)
{
	LocalBoard *copy = local_board_allocate(board_size(board));

	memcpy(copy->board, board, board_size(board));
	return copy;
}

LocalBoard *
local_board_empty(const BoardSpec *spec)
{
	LocalBoard *copy = local_board_allocate(board_empty_size(spec));

	board_init(copy->board, spec);
	return copy;
}

void
local_board_release(LocalBoard *copy)
{
	if (--copy->references > 0)
		return;
	local_board_note_change(copy);
	pfree(copy->board);
	pfree(copy);
}

Size
local_board_memory(void)
{
	return copies_context != NULL ? MemoryContextMemAllocated(copies_context, false) : 0;
}

/* Only once nobody holds a reference. */
void
local_board_free_all(void)
{
	MemoryContextReset(copies_context);
}

void
local_board_note_change(LocalBoard *copy)
{
	Assert(copy->references <= 1);
	if (copy->index != NULL)
		pfree(copy->index);
	copy->index = NULL;
	copy->lookups = 0;
	copy->serial = ++last_serial;
}

static bool
apply_change(LocalBoard *copy, const Change *change)
{
	BoardEntry entry = change_entry(change);
	BoardResult result;

	if (!change->adds)
		return board_remove(copy->board, &entry) == BOARD_OK;
	while ((result = board_add(copy->board, &entry)) == BOARD_NEEDS_ROOM)
	{
		Board *grown = allocate(board_grown_size(copy->board, &entry));

		board_grow(grown, copy->board, &entry);
		pfree(copy->board);
		copy->board = grown;
	}
	return result == BOARD_OK;
}

/* Takes changes in any order.  False if the result cannot be served. */
bool
local_board_apply(LocalBoard *copy, const Change **changes, Size count)
{
	local_board_note_change(copy);
	count = change_coalesce(changes, count);
	for (int adds = 0; adds <= 1; adds++)
		for (Size i = 0; i < count; i++)
			if (changes[i]->adds == adds && !apply_change(copy, changes[i]))
				return false;
	return !board_is_short(copy->board);
}

int64
local_board_better_unindexed(LocalBoard *copy, BoardKey key)
{
	if (++copy->lookups >= LOOKUPS_BEFORE_INDEX)
	{
		copy->index = allocate(board_index_size(copy->board));
		board_index_build(copy->index, copy->board);
	}
	return board_better(copy->board, key).estimate;
}
