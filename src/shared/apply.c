/*-------------------------------------------------------------------------
 *
 * apply.c
 *	  Changing a metric's boards: by a commit, by a build, or by invalidation.
 *
 * Invalidating or dropping a board is always safe, because its next reader builds
 * it.  Every shortage ends there.  So does a commit that would take more than its
 * metric's share of the last free memory: the metric that grows pays, not the others.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "shared/apply.h"
#include "shared/control.h"
#include "shared/discard.h"
#include "shared/evict.h"
#include "shared/queue.h"

/* Tell the publisher that a board, and perhaps its top list, has changed. */
void
apply_note_unpublished(Directory *directory, BoardNode *node, bool top)
{
	if (!node_is_in(node, LIST_UNPUBLISHED))
	{
		node->published_through = directory->published_through;
		directory_link(directory, node, LIST_UNPUBLISHED, false);
	}
	if (top)
		directory_link(directory, node, LIST_TOP_UNPUBLISHED, false);
}

/* Ask the worker to build a board.  Stale ones go first, as their readers wait. */
void
apply_want(Directory *directory, BoardNode *node, BuildReason reason)
{
	if (node_is_stale(node))
		directory_unlink(directory, node, LIST_WANTED);
	node->reason = reason;
	directory_link(directory, node, LIST_WANTED, node_is_stale(node));
}

/* Note that an absent board may have entries. */
static void
lose_completeness(Directory *directory)
{
	directory->complete = false;
	directory->losses++;
}

/* Take a board out of memory.  It is built again when it is next read. */
void
apply_drop_board(SharedMetric *shared, BoardNode *node)
{
	Directory *directory = &shared->directory;

	AssertLockedExclusive(shared);
	lose_completeness(directory);
	if (node_is_in(node, LIST_UNPUBLISHED))
		directory->unaccounted = true;
	directory_remove(directory, node);
	shared_note_activity(shared);
}

/* Free what an empty board does not need: its block and, if absence says the same, its node. */
void
apply_tidy_board(Directory *directory, BoardNode *node)
{
	bool unpublished = node_is_in(node, LIST_UNPUBLISHED);

	if (node->counted_entries > 0 || node_is_stale(node))
		return;
	discard_block(&node->block);
	directory_recount(directory, node);
	if (directory->complete && !(unpublished && directory->published))
	{
		directory->unaccounted |= unpublished;
		directory_remove(directory, node);
	}
}

/*
 * Mark a board as stale.  After a bulk change it keeps its block, for
 * approx_rank.stale_reads.  It is right as of "since", or with zero as of now.
 */
static void
invalidate_node(SharedMetric *shared, BoardNode *node, BuildReason reason, TimestampTz since)
{
	Directory *directory = &shared->directory;

	if (reason != REASON_BULK_CHANGE)
		discard_block(&node->block);
	if (!node_is_stale(node))
		directory_set_stale(directory, node, since != 0 ? since : GetCurrentTimestamp());
	directory_unlink(directory, node, LIST_UNINSPECTED);
	apply_note_unpublished(directory, node, false);
	apply_want(directory, node, reason);
	node->changed_at = shared->history.end;
	shared_note_activity(shared);
	control_wake_launcher();
}

/* Have commits taken more memory than the metric may, even after spare memory is freed? */
static bool
is_overdrawn(SharedMetric *shared)
{
	while (directory_is_overdrawn(&shared->directory))
		if (!evict_spare_for_commit(shared))
			return true;
	return false;
}

/* Add a node for a board that a commit names, or return NULL if there is no memory for it. */
static BoardNode *
add_node(SharedMetric *shared, Label label)
{
	return is_overdrawn(shared) ? NULL : directory_add(&shared->directory, label);
}

/* If a board is unknown, as after its eviction, ask the worker to build it. */
void
apply_want_absent(SharedMetric *shared, Label label)
{
	BoardNode *node;

	AssertLockedExclusive(shared);
	if (shared->directory.complete || directory_find(&shared->directory, label) != NULL)
		return;
	node = add_node(shared, label);
	if (node != NULL)
		invalidate_node(shared, node, REASON_ON_DEMAND, 0);
}

/*
 * Invalidate one board.  If it is absent, it gets a stale node only where
 * someone must know of it: a reader who would take it for empty, a build that is
 * about to call the directory complete, or the publisher.
 */
static void
invalidate_label(SharedMetric *shared, Label label, BuildReason reason, TimestampTz since)
{
	Directory *directory = &shared->directory;
	BoardNode *node = directory_find(directory, label);

	AssertLockedExclusive(shared);
	if (node == NULL && (directory->complete || shared->whole_builds > 0 ||
						 (directory->published && shared->need == REASON_NONE)))
		node = add_node(shared, label);
	if (node != NULL)
		invalidate_node(shared, node, reason, since);
	else
	{
		lose_completeness(directory);
		directory->unaccounted = true;
	}
}

/* The same, for a board that is right up to now. */
void
invalidate_board(SharedMetric *shared, Label label, BuildReason reason)
{
	invalidate_label(shared, label, reason, 0);
}

/* Ask for a scan of the whole table, because there may be boards that we do not know of. */
static void
need_whole_build(SharedMetric *shared, BuildReason reason)
{
	if (shared->need == REASON_NONE)
		shared->need = reason;
	shared->invalidations++;
	if (reason != REASON_LOST_CHANGES)
		shared->stats.failure.retry_at = 0;
	lose_completeness(&shared->directory);
	shared_note_activity(shared);
	control_wake_launcher();
}

/*
 * Invalidate every board, outside a commit.  The next to settle does the work,
 * in slices, so the caller must not use the directory until it has settled.
 */
void
invalidate_all_boards(SharedMetric *shared, BuildReason reason)
{
	AssertLockedExclusive(shared);
	shared->invalidating = reason;
	shared->sweep = 0;
	shared->condemned = 0;
	shared->saved = (SavedBoards){0};
	need_whole_build(shared, reason);
	history_break(&shared->history);
}

/* Give up a metric's saved boards, which are not all loaded yet, and log why. */
void
invalidate_saved_boards(SharedMetric *shared, const char *why)
{
	ereport(LOG_SERVER_ONLY,
			errmsg("approx_rank is ignoring the saved boards of trigger %u in database %u",
				   metric_key_trigger(shared->key), metric_key_database(shared->key)),
			errdetail("%s", why));
	invalidate_all_boards(shared, REASON_STARTUP);
}

/*
 * Invalidate a range of boards, or all, until *budget is spent.  Return true
 * when done; otherwise call it again with the same record.
 */
bool
apply_sweep(SharedMetric *shared, const Change *invalidation, int *budget)
{
	Directory *directory = &shared->directory;
	BuildReason reason = invalidation->key;
	BoardNode *nodes[SLICE_NODES];

	AssertLockedExclusive(shared);

	/* Only after a bulk change is the last state of each board worth keeping. */
	if (invalidation->kind == CHANGE_INVALIDATE_ALL && reason != REASON_BULK_CHANGE)
		directory_clear(directory);
	while (directory->nodes > 0 && shared->sweep < DIRECTORY_END)
	{
		int count;

		if (*budget <= 0)
			return false;
		count = directory_slice(directory, &shared->sweep, SLICE_CELLS, nodes, SLICE_NODES);
		*budget -= Max(count, 1);
		for (int i = 0; i < count; i++)
			if (change_concerns(invalidation, node_label(nodes[i])))
				invalidate_node(shared, nodes[i], reason, invalidation->id_number);
	}
	shared->sweep = 0;
	directory->unaccounted |= !directory->complete;
	return true;
}

/* Add or remove an entry on a current board. */
static void
apply_entry(SharedMetric *shared, BoardNode *node, const Change *change)
{
	Directory *directory = &shared->directory;
	const Board *board = block_board(&node->block);
	uint64 top_version = board != NULL ? board_top_version(board) : 0;
	int64 borrowed = directory->borrowed;
	BoardResult result;

	do
		result = block_apply(&node->block, &directory->spec, change);
	while (unlikely(result == BOARD_NO_MEMORY) && evict_spare_for_commit(shared));
	if (unlikely(result != BOARD_OK))
	{
		if (result == BOARD_MISSING)
			shared_count_fault(shared, "a commit removed an entry that its board did not count");
		invalidate_node(shared, node, result == BOARD_MISSING ? REASON_FAULT : REASON_LOST_CHANGES,
						0);
		return;
	}
	board = block_board(&node->block);
	node->changed_at = shared->history.end;
	directory_recount(directory, node);
	if (unlikely(directory->borrowed > borrowed) && is_overdrawn(shared))
	{
		invalidate_node(shared, node, REASON_LOST_CHANGES, 0);
		return;
	}
	apply_note_unpublished(directory, node, board_top_version(board) != top_version);
	if (board_listed(board) < board_entries(board))
		directory_link(directory, node, LIST_UNINSPECTED, false);
	apply_tidy_board(directory, node);
}

/*
 * DETACH CONCURRENTLY lets older transactions go on writing to the partition, and
 * their changes must not be applied; see queue_suspect_running().  Normally the
 * build that follows the DDL sees to that, so make it do so again.  That is too
 * late for a range: if such a writer adds the first row of week 7 to a partition
 * for weeks 1 to 10, no board was invalidated and no build follows.
 */
static void
note_table_changed(SharedMetric *shared, const Change *change)
{
	shared->suspected_for = 0;
	if (change->kind == CHANGE_INVALIDATE_RANGE && shared->sweep == 0 &&
		change_range(change).fate == ROWS_GO_CONCURRENTLY)
		queue_suspect_running(shared, shared->history.end);
}

/*
 * Apply one record of a committed batch, and take its cost off *budget.
 * Return false if it is not finished; it must then be passed again.
 */
bool
apply_change(SharedMetric *shared, const Change *change, bool suspect, int *budget)
{
	Directory *directory = &shared->directory;
	Label label = change_label(change);
	BoardNode *node;

	AssertLockedExclusive(shared);
	(*budget)--;
	if (unlikely(change_invalidates(change)))
	{
		if (change->key == REASON_TABLE_CHANGED)
			note_table_changed(shared, change);
		if (change->kind == CHANGE_INVALIDATE_BOARD)
		{
			invalidate_label(shared, label, change->key, change->id_number);
			return true;
		}
		if (change->kind == CHANGE_INVALIDATE_ALL || change_range(change).fate == ROWS_COME)
			need_whole_build(shared, change->key);
		return apply_sweep(shared, change, budget);
	}
	if (unlikely(suspect))
	{
		invalidate_board(shared, label, REASON_TABLE_CHANGED);
		return true;
	}

	node = directory_find(directory, label);
	if (node == NULL && directory->complete)
		node = add_node(shared, label);
	if (node != NULL && !node_is_stale(node))
		apply_entry(shared, node, change);
	else if (node == NULL)
		invalidate_board(shared, label, REASON_ON_DEMAND);
	return true;
}

/*
 * Make a built block, or none for an empty board, the board's current state.
 * The caller has applied every settled change to it, and gets the old block in
 * exchange, to free.  Return false if there is no memory for a node.
 */
bool
apply_built_board(SharedMetric *shared, Label label, SharedBlock *block)
{
	Directory *directory = &shared->directory;
	BoardNode *node = directory_find(directory, label);
	SharedBlock old;

	/* A board that was merely out of memory has been published as it is. */
	bool changed = node != NULL || directory->unaccounted || shared->need != REASON_NONE;

	AssertLockedExclusive(shared);
	if (node == NULL && (node = directory_add(directory, label)) == NULL)
		return false;
	old = node->block;
	node->block = *block;
	*block = old;
	node->changed_at = shared->history.end;
	directory_set_stale(directory, node, 0);
	directory_unlink(directory, node, LIST_WANTED);
	if (node->counted_entries > board_list_capacity(&directory->spec) || !node_is_servable(node))
		directory_link(directory, node, LIST_UNINSPECTED, false);
	if (changed)
		apply_note_unpublished(directory, node, true);
	apply_tidy_board(directory, node);
	shared_note_activity(shared);
	control_wake_launcher();
	return true;
}
