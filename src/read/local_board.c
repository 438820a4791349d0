/*-------------------------------------------------------------------------
 *
 * local_board.c
 *	  A board in a backend's own memory, shared by counting references.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "read/local_board.h"

/* About where an index has paid for itself */
#define LOOKUPS_BEFORE_INDEX 200

static MemoryContext boards_context;
static uint64 last_serial;
static dlist_head pinning = DLIST_STATIC_INIT(pinning);

static void *
allocate(Size size)
{
	if (unlikely(boards_context == NULL))
		boards_context = AllocSetContextCreate(TopMemoryContext, "approx_rank board copies",
											   ALLOCSET_DEFAULT_SIZES);
	return MemoryContextAllocHuge(boards_context, size);
}

/* Return room for a board.  If that may have a tree, "pins" must say so; it is then zeroed. */
LocalBoard *
local_board_allocate(Size size, bool pins)
{
	Board *board = allocate(size);
	LocalBoard *local = allocate(sizeof(LocalBoard));

	*local = (LocalBoard){.board = board, .references = 1, .serial = ++last_serial, .pins = pins};
	if (pins)
	{
		memset(board, 0, size);
		dlist_push_head(&pinning, &local->link);
	}
	return local;
}

/* Copy a board, which must not change meanwhile.  Its tree is pinned rather than copied. */
LocalBoard *
local_board_copy(const Board *board)
{
	LocalBoard *local = local_board_allocate(board_size(board), board_has_tree(board));

	memcpy(local->board, board, board_size(board));
	board_retain(local->board);
	return local;
}

LocalBoard *
local_board_empty(const BoardSpec *spec)
{
	LocalBoard *local = local_board_allocate(board_empty_size(spec), board_spec_has_tree(spec));

	board_init(local->board, spec);
	board_set_local(local->board);
	return local;
}

void
local_board_release(LocalBoard *local)
{
	Assert(local->references > 0);
	if (--local->references > 0)
		return;
	local_board_note_change(local);
	if (local->pins)
	{
		dlist_delete(&local->link);
		board_release(local->board);
	}
	pfree(local->board);
	pfree(local);
}

Size
local_board_memory(void)
{
	return boards_context != NULL ? MemoryContextMemAllocated(boards_context, false) : 0;
}

/* Free the memory of all local boards.  Nobody may hold a reference. */
void
local_board_free_all(void)
{
	Assert(dlist_is_empty(&pinning));
	MemoryContextReset(boards_context);
}

/* Unpin the trees that an error has left without a holder.  All holders have let go by now. */
void
local_board_end_transaction(void)
{
	while (!dlist_is_empty(&pinning))
	{
		LocalBoard *local = dlist_head_element(LocalBoard, link, &pinning);

		local->references = 1;
		local_board_release(local);
	}
}

/* Call before changing a board. */
void
local_board_note_change(LocalBoard *local)
{
	Assert(local->references <= 1);
	if (local->index != NULL)
		pfree(local->index);
	local->index = NULL;
	local->lookups = 0;
	local->serial = ++last_serial;
}

static bool
apply_entry(LocalBoard *local, const Change *change, bool adds)
{
	BoardEntry entry = change_entry(change);
	BoardResult result;

	CHECK_FOR_INTERRUPTS();
	if (!adds)
		return board_remove(local->board, &entry) == BOARD_OK;
	while ((result = board_add(local->board, &entry)) == BOARD_NEEDS_ROOM)
	{
		Board *grown = allocate(board_grown_size(local->board, &entry));

		board_grow(grown, local->board, &entry);
		pfree(local->board);
		local->board = grown;
	}
	return result == BOARD_OK;
}

/*
 * Apply additions and removals, given in any order.  Return false if the result
 * cannot be served.
 */
bool
local_board_apply(LocalBoard *local, const Change **changes, Size count)
{
	local_board_note_change(local);
	count = change_coalesce(changes, count);
	for (Size i = 0; i < count; i++)
		if (!apply_entry(local, changes[i], changes[i]->kind == CHANGE_ADD))
			return false;
	return !board_is_short(local->board);
}

/*
 * Undo one board's records from the history, the last first.  Return false if
 * they contradict the board.  Its list may be short afterwards.
 */
bool
local_board_undo(LocalBoard *local, const char *records, Size length)
{
	Size count;
	const Change **changes = change_list(records, length, &count);
	bool undone = true;

	local_board_note_change(local);
	while (undone && count > 0)
	{
		const Change *change = changes[--count];

		if (change->kind == CHANGE_NOTE)
			(void) board_note_undo(local->board, change_id_bytes(change));
		else
			undone = apply_entry(local, change, change->kind == CHANGE_REMOVE);
	}
	pfree((void *) changes);
	return undone;
}

/* The slow half of local_board_better(), which makes the index once it is worth it */
int64
local_board_better_unindexed(LocalBoard *local, BoardKey key)
{
	if (++local->lookups >= LOOKUPS_BEFORE_INDEX)
	{
		local->index = allocate(board_index_size(local->board));
		board_index_build(local->index, local->board);
	}
	return board_better(local->board, key).estimate;
}

/* Return a board as an image has it, without a tree, in the current memory context. */
Board *
local_board_for_image(const Board *board)
{
	Board *flat;
	BoardFit *scratch;

	if (!board_has_tree(board))
		return memcpy(MemoryContextAllocHuge(CurrentMemoryContext, board_size(board)), board,
					  board_size(board));
	flat = MemoryContextAllocHuge(CurrentMemoryContext, board_condensed_size(board));
	scratch = palloc(board_fit_scratch_size());
	board_condense(flat, board, scratch);
	pfree(scratch);
	return flat;
}
