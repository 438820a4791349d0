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

/* The same for an exact board's table of answers, which takes 1 MB */
#define LOOKUPS_BEFORE_MEMOS 20000
#define MEMOS 65536

typedef struct Memo
{
	BoardKey key;
	int64 rank; /* the entries above the key, plus one; zero if the memo is unused */
} Memo;

static MemoryContext boards_context;
static uint64 last_change;
static dlist_head trees = DLIST_STATIC_INIT(trees);

static void *
allocate(Size size)
{
	if (unlikely(boards_context == NULL))
		boards_context = AllocSetContextCreate(TopMemoryContext, "approx_rank board copies",
											   ALLOCSET_DEFAULT_SIZES);
	return MemoryContextAllocHuge(boards_context, size);
}

/* Return room for a board.  If that may have a tree, the room is zeroed. */
LocalBoard *
local_board_allocate(Size size, bool has_tree)
{
	Board *board = allocate(size);
	LocalBoard *local = allocate(sizeof(LocalBoard));

	*local = (LocalBoard){
		.board = board, .references = 1, .version.change = ++last_change, .has_tree = has_tree};
	if (has_tree)
	{
		memset(board, 0, size);
		dlist_push_head(&trees, &local->link);
	}
	return local;
}

/* Copy a board, which must not change meanwhile.  Its tree is pinned, not copied. */
LocalBoard *
local_board_copy(const Board *board)
{
	LocalBoard *local = local_board_allocate(board_size(board), board_has_tree(board));

	memcpy(local->board, board, board_size(board));
	board_retain(local->board);
	local->pins = local->has_tree;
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
	if (local->has_tree)
	{
		dlist_delete(&local->link);
		board_release(local->board);
	}
	pfree(local->board);
	pfree(local);
}

/* Put a reference, or NULL, in place of the one at *held, and release that if there is one. */
void
local_board_replace(LocalBoard **held, LocalBoard *local)
{
	LocalBoard *old = *held;

	*held = local;
	if (old != NULL)
		local_board_release(old);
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
	Assert(dlist_is_empty(&trees));
	MemoryContextReset(boards_context);
}

/* Free the trees that an error has left without a holder.  All holders have let go by now. */
void
local_board_end_transaction(void)
{
	while (!dlist_is_empty(&trees))
	{
		LocalBoard *local = dlist_head_element(LocalBoard, link, &trees);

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
	if (local->memos != NULL)
		pfree(local->memos);
	local->index = NULL;
	local->memos = NULL;
	local->lookups = 0;
	local->version = (LocalVersion){.change = ++last_change};
}

/* Add or remove one entry, moving the board to a larger block if need be. */
static bool
apply_entry(LocalBoard *local, const Change *change)
{
	BoardEntry entry = change_entry(change);
	BoardResult result;

	CHECK_FOR_INTERRUPTS();
	if (change->kind == CHANGE_REMOVE)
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
 * Apply additions and removals, given in any order, to the board at *held.  If
 * others refer to that, a copy takes its place first.  Return false if they
 * contradict the board, or memory is short.  Its list may be short afterwards.
 */
bool
local_board_apply(LocalBoard **held, const Change **changes, Size count)
{
	bool pins = (*held)->pins;

	if ((*held)->references > 1)
		local_board_replace(held, local_board_copy((*held)->board));
	(*held)->pins = pins;
	local_board_note_change(*held);
	count = change_coalesce(changes, count);
	for (Size i = 0; i < count; i++)
		if (!apply_entry(*held, changes[i]))
			return false;
	return true;
}

/* The same for a sequence of records, which this frees. */
bool
local_board_apply_records(LocalBoard **held, StringInfo records)
{
	Size count;
	const Change **changes = change_list(records->data, records->len, &count);
	bool applied = local_board_apply(held, changes, count);

	pfree((void *) changes);
	pfree(records->data);
	return applied;
}

/*
 * Look a key up in an exact board.  A search of the tree takes several times as long as
 * an estimate, and over a whole table most scores come again, so remember the answers.
 */
static int64
better_in_tree(LocalBoard *local, BoardKey key)
{
	Memo *memo;

	if (local->memos == NULL)
	{
		if (++local->lookups < LOOKUPS_BEFORE_MEMOS)
			return board_better(local->board, key).least;
		local->memos = memset(allocate(MEMOS * sizeof(Memo)), 0, MEMOS * sizeof(Memo));
	}

	/* Integers differ in their low bits, and round floats only in their high ones. */
	memo = &local->memos[(key ^ key >> 40) % MEMOS];
	if (memo->key != key || memo->rank == 0)
		*memo = (Memo){.key = key, .rank = board_better(local->board, key).least + 1};
	return memo->rank - 1;
}

/* The slow half of local_board_better(), which makes the index once it is worth it */
int64
local_board_better_unindexed(LocalBoard *local, BoardKey key)
{
	if (local->has_tree && board_listed(local->board) == board_entries(local->board))
		return better_in_tree(local, key);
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
