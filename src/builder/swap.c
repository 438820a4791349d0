/*-------------------------------------------------------------------------
 *
 * swap.c
 *	  Fitting a scanned board in shared memory, and swapping it in.
 *
 * The new board takes the changes that its snapshot missed without any lock, until
 * only a few are left.  Those it takes under the lock that the swap holds.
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

void
swap_free_blocks(Swap *swap)
{
	block_free(&swap->block);
	block_free(&swap->spare);
}

/* Try once to fit the collector's current board.  If that fails, note the bytes that it needs. */
static bool
try_fit(Swap *swap, Collector *collector)
{
	Size size = collector_fitted_size(collector);

	swap->needed = memory_charge(size);
	if (block_allocate(&swap->block, size) &&
		collector_fit(collector, block_board(&swap->block), false, &swap->needed))
		return true;
	block_free(&swap->block);
	return false;
}

/* Fit the collector's current board, dropping others for it only if that is allowed. */
static SwapResult
fit_board(Swap *swap, Collector *collector, bool may_evict)
{
	for (int extra = 1; !try_fit(swap, collector); extra *= 2)
	{
		uint64 used = memory_used();

		if (swap->needed > memory_allowed())
			return SWAP_TOO_LARGE;
		if (!may_evict)
			return SWAP_NO_ROOM;
		evict_for(swap->needed);

		/* The budget has room, but perhaps not in one piece. */
		for (int i = 0; memory_used() >= used && i < extra; i++)
			if (!evict_one_board())
				return SWAP_NO_ROOM;
		if (extra > PG_INT32_MAX / 2)
			return SWAP_NO_ROOM;
	}
	if (may_evict)
		evict_for(0);
	return may_evict || evict_has_room(0) ? SWAP_DONE : SWAP_NO_ROOM;
}

/* Apply those of a board's missed changes that are left, for the keys from "cutoff" up. */
static BoardResult
apply_missed(Swap *swap, MissedChanges *missed, BoardKey cutoff)
{
	while (missed != NULL && missed->records.cursor < missed->records.len)
	{
		const Change *change = (const Change *) (missed->records.data + missed->records.cursor);
		BoardResult result = change->kind == CHANGE_NOTE || change->key < cutoff
								 ? BOARD_OK
								 : block_apply(&swap->block, &swap->spec, change);

		if (result != BOARD_OK)
			return result;
		missed->records.cursor += (int) change_size(change);
		CHECK_FOR_INTERRUPTS();
	}
	return BOARD_OK;
}

/* Bring the new board up to date.  If that is done, return with the exclusive lock. */
static SwapResult
catch_up(Swap *swap, Label label, BoardKey cutoff)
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
		if (result == BOARD_NO_MEMORY && !evict_one_board())
			return SWAP_NO_ROOM;
	}
}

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

/* Swap in the swap's block, with the lock that catch_up() took. */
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
		result = board->too_large ? SWAP_TOO_LARGE : fit_board(swap, collector, may_evict);
	else if (may_evict)
		evict_for(0);

	/* The directory may need more cells, which dropping one of its boards spares it. */
	for (int tries = 0; result == SWAP_DONE; tries++)
	{
		result = catch_up(swap, label, 0);
		if (result != SWAP_DONE)
			break;

		result = swap_block(swap, label, may_evict);
		if (result == SWAP_DONE || !may_evict || tries == SLICE_CELLS || !evict_one_board())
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
	SwapResult result = fit_board(swap, collector, true);
	const BoardNode *node;
	const Board *top;

	if (result == SWAP_DONE)
		result = catch_up(swap, label, cutoff);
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
