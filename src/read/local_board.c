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

BoardCopy *
copy_allocate(Size size)
{
	Board *board = allocate(size);
	BoardCopy *copy = allocate(sizeof(BoardCopy));

	memset(copy, 0, sizeof(BoardCopy));
	copy->board = board;
	copy->references = 1;
	copy->serial = ++last_serial;
	return copy;
}

BoardCopy *
copy_of_board(const Board *board)
{
	BoardCopy *copy = copy_allocate(board_size(board));

	memcpy(copy->board, board, board_size(board));
	return copy;
}

BoardCopy *
copy_of_empty_board(const BoardSpec *spec)
{
	BoardCopy *copy = copy_allocate(board_empty_size(spec));

	board_init(copy->board, spec);
	return copy;
}

void
copy_release(BoardCopy *copy)
{
	if (--copy->references > 0)
		return;
	copy_note_change(copy);
	pfree(copy->board);
	pfree(copy);
}

Size
copy_memory(void)
{
	return copies_context != NULL ? MemoryContextMemAllocated(copies_context, false) : 0;
}

/* Only once nobody holds a reference. */
void
copy_free_all(void)
{
	MemoryContextReset(copies_context);
}

void
copy_note_change(BoardCopy *copy)
{
	Assert(copy->references <= 1);
	if (copy->index != NULL)
		pfree(copy->index);
	copy->index = NULL;
	copy->lookups = 0;
	copy->serial = ++last_serial;
}

static bool
apply_change(BoardCopy *copy, const Change *change)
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
copy_apply(BoardCopy *copy, const Change **changes, Size count)
{
	copy_note_change(copy);
	count = change_coalesce(changes, count);
	for (int adds = 0; adds <= 1; adds++)
		for (Size i = 0; i < count; i++)
			if (changes[i]->adds == adds && !apply_change(copy, changes[i]))
				return false;
	return !board_is_short(copy->board);
}

int64
copy_better_unindexed(BoardCopy *copy, BoardKey key)
{
	if (++copy->lookups >= LOOKUPS_BEFORE_INDEX)
	{
		copy->index = allocate(board_index_size(copy->board));
		board_index_build(copy->index, copy->board);
	}
	return board_better(copy->board, key).estimate;
}
