/*-------------------------------------------------------------------------
 *
 * swap.c
 *	  Fitting a scanned board in shared memory, and swapping it in.
 *
 * The board's size is known before any of it is allocated, so one that cannot fit
 * costs the other boards nothing.
 *
 * The commits that the scan's snapshot missed are applied to the new board without
 * any lock, until only a few are left.  Those are applied under the boards lock, and
 * the board is swapped in before the lock is released.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "builder/swap.h"
#include "shared/apply.h"
#include "shared/evict.h"

/* So many bytes of changes may be applied under the lock. */
#define LAST_CHANGES_BYTES 32768

#define MAX_SWAP_TRIES 256

/* Free the blocks that are in no directory.  The caller holds no lock, as a tree takes long. */
void
swap_free_blocks(Swap *swap)
{
	block_free(&swap->block);
	block_free(&swap->spare);
}

/* Return what the directory's own copy of a board takes; zero if it has none. */
static Size
old_copy_size(const Swap *swap, Label label)
{
	SharedMetric *shared = swap->replay.shared;
	const BoardNode *node;
	Size size;

	shared_lock(shared, LW_SHARED);
	node = directory_find(&shared->directory, label);
	size = node != NULL ? block_memory(&node->block) : 0;
	shared_unlock(shared);
	return size;
}

/* Give up the directory's copy of a board.  Its readers then wait for this build. */
static void
discard_old_copy(Swap *swap, Label label)
{
	SharedMetric *shared = swap->replay.shared;
	const BoardNode *node;

	replay_lock(&swap->replay, LW_EXCLUSIVE);
	node = directory_find(&shared->directory, label);
	if (node != NULL && block_exists(&node->block))
		invalidate_board(shared, label, REASON_ON_DEMAND);
	shared_unlock(shared);
}

/*
 * Make room for the collector's current board, and set swap->needed.  "replaced" is
 * the label of the board whose place it takes, or NULL if it takes nobody's.
 *
 * Other boards make way only for what the new copy needs beyond the old one.  If
 * there is then no room for both copies, the old one goes first.
 */
static SwapResult
make_room(Swap *swap, Collector *collector, const Label *replaced, bool may_evict)
{
	Size old_size;
	Size growth;

	swap->needed = collector_most_memory(collector);
	if (memory_has_room(swap->needed))
		return SWAP_DONE;
	swap->needed = collector_memory(collector);
	if (swap->needed > memory_allowed())
		return SWAP_TOO_LARGE;
	if (evict_spare_for(swap->needed))
		return SWAP_DONE;

	old_size = replaced != NULL ? old_copy_size(swap, *replaced) : 0;
	growth = swap->needed - Min(old_size, swap->needed);
	if (old_size > 0 && (may_evict || memory_has_room(growth)))
	{
		if (may_evict)
			evict_for(growth);
		if (memory_can_spare(swap->needed))
			return SWAP_DONE;
		discard_old_copy(swap, *replaced);
	}
	if (may_evict)
		evict_for(swap->needed);
	return may_evict || evict_spare_for(swap->needed) ? SWAP_DONE : SWAP_NO_ROOM;
}

/* Try once to fit the collector's current board in swap->block. */
static bool
try_fit(Swap *swap, Collector *collector)
{
	Size needed = 0;

	if (block_allocate(&swap->block, collector_fitted_size(collector)) &&
		collector_fit(collector, block_board(&swap->block), false, &needed))
		return true;
	block_free(&swap->block);
	swap->needed = Max(swap->needed, needed);
	return false;
}

/* Fit the collector's current board in swap->block.  The arguments are make_room()'s. */
static SwapResult
fit_board(Swap *swap, Collector *collector, const Label *replaced, bool may_evict)
{
	SwapResult result = make_room(swap, collector, replaced, may_evict);

	/* Others may have taken the room, or it may not be in one piece.  Then free ever more. */
	for (int64 steps = 1; result == SWAP_DONE && !try_fit(swap, collector); steps *= 2)
	{
		if (swap->needed > memory_allowed())
			return SWAP_TOO_LARGE;
		if (!may_evict || steps > PG_INT32_MAX || !evict_some())
			return SWAP_NO_ROOM;
		evict_for(swap->needed);
		for (int64 i = 1; i < steps && evict_some(); i++)
			continue;
	}
	return result;
}

/*
 * Apply the missed changes that the new board still lacks, except those with keys
 * below "cutoff".
 */
static BoardResult
apply_missed(Swap *swap, MissedChanges *missed, BoardKey cutoff)
{
	while (missed != NULL && missed->records.cursor < missed->records.len)
	{
		const Change *change = (const Change *) (missed->records.data + missed->records.cursor);
		BoardResult result =
			change->key < cutoff ? BOARD_OK : block_apply(&swap->block, &swap->spec, change);

		if (result != BOARD_OK)
			return result;
		missed->records.cursor += (int) change_size(change);
		CHECK_FOR_INTERRUPTS();
	}
	return BOARD_OK;
}

/*
 * Bring the new board up to date.  On SWAP_DONE, and only then, the caller holds the
 * boards lock exclusively.
 */
static SwapResult
catch_up(Swap *swap, Label label, BoardKey cutoff, bool may_evict)
{
	Replay *replay = &swap->replay;

	for (int round = 0;; round++)
	{
		MissedChanges *missed;
		BoardResult result;
		bool last;

		replay_lock(replay, LW_EXCLUSIVE);
		if (!replay_is_valid(replay, label))
		{
			shared_unlock(replay->shared);
			return SWAP_OVERTAKEN;
		}

		/* Writers that outpace us must not keep the build from ending. */
		missed = replay_missed(replay, label);
		last = missed == NULL ||
			   missed->records.len - missed->records.cursor <= LAST_CHANGES_BYTES || round >= 16;
		if (!last)
			shared_unlock(replay->shared);
		result = apply_missed(swap, missed, cutoff);
		if (last && result == BOARD_OK)
			return SWAP_DONE;
		if (last)
			shared_unlock(replay->shared);
		if (result == BOARD_MISSING)
			shared_count_fault(replay->shared,
							   "a commit removed an entry that the build did not see");
		if (result == BOARD_MISSING || result == BOARD_FULL)
			return SWAP_OVERTAKEN;
		if (result == BOARD_NO_MEMORY && !(may_evict && evict_some()))
			return SWAP_NO_ROOM;
	}
}

/* Return the sum of the hashes of a block's entries; zero without a block. */
static uint64
digest_of(const SharedBlock *block)
{
	return block_exists(block) ? board_digest(block_board(block)) : 0;
}

/* Count a fault if the directory already has this board, with other entries. */
static void
compare_with_old(const Swap *swap, const BoardNode *old)
{
	SharedMetric *shared = swap->replay.shared;

	if ((old != NULL ? !node_is_stale(old) : shared->directory.complete) && !shared->condemned &&
		(old != NULL ? digest_of(&old->block) : 0) != digest_of(&swap->block))
		shared_count_fault(shared, "a rebuild disagreed with the board that it replaced");
}

/*
 * Exchange swap->block for the directory's, and release the lock that catch_up()
 * took.  "used" makes a board that was never read count as read now, so that it is
 * not the first to be evicted.
 */
static SwapResult
swap_block(Swap *swap, Label label, bool used)
{
	SharedMetric *shared = swap->replay.shared;
	BoardNode *node;
	bool swapped;

	compare_with_old(swap, directory_find(&shared->directory, label));
	swapped = apply_built_board(shared, label, &swap->block);
	node = directory_find(&shared->directory, label);
	if (node != NULL && used && pg_atomic_read_u64(&node->used_at) == 0)
		pg_atomic_write_u64(&node->used_at, GetCurrentTimestamp());

	/* The build has made room, so only what commits add from now on is borrowed. */
	shared->directory.borrowed = 0;
	if (swapped && shared->stats.failure.label_hash == label_hash(label))
		shared->stats.failure.failed = false;
	shared_unlock(shared);
	return swapped ? SWAP_DONE : SWAP_NO_ROOM;
}

/* Install the collector's current board or, if "board" is NULL, one that had no rows. */
SwapResult
swap_board(Swap *swap, Label label, Collector *collector, const CollectedBoard *board,
		   bool may_evict)
{
	SwapResult result = SWAP_DONE;

	swap->needed = 0;
	if (board != NULL)
		result = board->too_large ? SWAP_TOO_LARGE : fit_board(swap, collector, &label, may_evict);
	else if (may_evict)
		evict_for(0);

	/* The swap fails if there is no memory for the board's node.  Then free some, and try again. */
	for (int tries = 0; result == SWAP_DONE; tries++)
	{
		result = catch_up(swap, label, 0, may_evict);
		if (result != SWAP_DONE)
			break;

		result = swap_block(swap, label, may_evict);
		if (result == SWAP_DONE || !may_evict || tries == MAX_SWAP_TRIES || !evict_some())
			break;
		result = SWAP_DONE;
	}
	swap_free_blocks(swap);
	return result;
}

/* Lengthen a board's top list.  The collector's current board has all its keys from "cutoff" up. */
SwapResult
swap_top(Swap *swap, Label label, Collector *collector, BoardKey cutoff)
{
	SharedMetric *shared = swap->replay.shared;
	SwapResult result = fit_board(swap, collector, NULL, true);
	const BoardNode *node;
	const Board *top;

	if (result == SWAP_DONE)
		result = catch_up(swap, label, cutoff, true);
	if (result != SWAP_DONE)
	{
		swap_free_blocks(swap);
		return result;
	}

	node = directory_find(&shared->directory, label);
	top = block_board(&swap->block);
	if (node == NULL || node_is_stale(node) || !block_exists(&node->block))
		result = SWAP_OVERTAKEN;
	else if (!block_allocate(&swap->spare, board_refill_size(block_board(&node->block), top)))
	{
		invalidate_board(shared, label, REASON_REFILL);
		result = SWAP_OVERTAKEN;
	}
	else if (board_refill(block_board(&swap->spare), block_board(&node->block), top))
		(void) apply_built_board(shared, label, &swap->spare);
	else
	{
		shared_count_fault(shared, "a refill disagreed with its board");
		invalidate_board(shared, label, REASON_FAULT);
		result = SWAP_OVERTAKEN;
	}
	shared_unlock(shared);
	swap_free_blocks(swap);
	return result;
}
