/*-------------------------------------------------------------------------
 *
 * read.c
 *	  Getting a board as of a snapshot.
 *
 * The snapshot comes first, and the board is brought to it.  We copy the shared
 * board, undo the commits that the snapshot does not see, and put this
 * transaction's own changes on top.  Where that cannot work, we build the board
 * from the table, under the same snapshot.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "builder/build.h"
#include "read/cache.h"
#include "read/overlay.h"
#include "read/read.h"
#include "shared/control.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/scan_stats.h"
#include "shared/settle.h"
#include "util/clock.h"

/* A board's time of last use is kept this exact. */
#define USE_INTERVAL (USECS_PER_SEC / 100)

/* What shared memory has for a request */
typedef enum Finding
{
	FOUND,
	FOUND_NO_BOARD,	  /* it has to be built */
	FOUND_NO_HISTORY, /* the board cannot be taken back to the snapshot */
	FOUND_SHORT_LIST  /* it can, but too little of its list is then left */
} Finding;

/* Has the shared board's time of last use been written so lately that it need not be again? */
static bool
was_used_lately(const LocalBoard *local)
{
	return clock_within(local->origin.shared.used_at, USE_INTERVAL,
						GetCurrentStatementStartTimestamp());
}

/* Can a request be answered from this node or, with NULL, from the board's absence? */
static bool
can_serve(const BoardRequest *request, const SharedMetric *shared, const BoardNode *node)
{
	if (!shared_serves(shared, request->metric->fingerprint))
		return false;
	if (node == NULL)
		return shared->directory.complete;
	if (node_is_stale(node))
		return request->allows_stale && block_exists(&node->block) &&
			   !board_is_short(block_board(&node->block));
	return node_is_servable(node);
}

/* Return a reference to a copy of a board: "cached", brought up to date, or a new one. */
static LocalBoard *
copy_node(const BoardNode *node, const BoardSpec *spec, LocalBoard *cached)
{
	LocalVersion version;
	LocalBoard *local = cached;

	if (node == NULL || !block_exists(&node->block))
		return cached != NULL && cached->version.block == 0 ? local_board_retain(cached)
															: local_board_empty(spec);
	version = (LocalVersion){.block = node->block.identity, .change = node->changed_at};
	if (cached != NULL && local_version_equal(cached->version, version))
		return local_board_retain(cached);
	if (cached == NULL || cached->version.block != version.block || cached->references > 1)
		local = local_board_copy(block_board(&node->block));
	else
	{
		local_board_note_change(local);
		board_refresh(local_board_retain(local)->board, block_board(&node->block));
	}
	local->version = version;
	return local;
}

/* Put a copy of the shared board at *held, and note its use.  The caller holds the boards lock. */
static void
copy_shared(BoardRequest *request, SharedMetric *shared, BoardNode *node, LocalBoard *cached,
			LocalBoard **held)
{
	LocalBoard *local = copy_node(node, &shared->directory.spec, cached);

	local_board_replace(held, local);
	request->stale_since = node != NULL ? node->stale_since : 0;
	local->origin.shared.metric = shared;
	local->origin.shared.quiet_mark = request->stale_since == 0 ? settle_quiet_mark(shared) : 0;
	local->origin.shared.fingerprint = request->metric->fingerprint;
	local->origin.shared.position = shared->history.end;
	local->origin.shared.commits = shared->history.settled;
	if (was_used_lately(local))
		return;
	local->origin.shared.used_at = GetCurrentStatementStartTimestamp();

	/* Writing it for each read of a tree, which is never cached, would slow the other readers. */
	if (node != NULL &&
		(!local->pins || !clock_within((TimestampTz) pg_atomic_read_u64(&node->used_at),
									   USE_INTERVAL, local->origin.shared.used_at)))
		pg_atomic_write_u64(&node->used_at, local->origin.shared.used_at);
}

/* Put the board at *held as other transactions' commits leave it for the viewpoint. */
static Finding
read_committed(BoardRequest *request, LocalBoard **held)
{
	MetricKey key = request->metric->key;
	Viewpoint *viewpoint = request->viewpoint;
	LocalBoard *cached = cache_find(CACHE_SHARED, key, request->label);
	StringInfoData changes = {0};
	SharedMetric *shared;
	BoardNode *node;
	Finding finding = FOUND;

	/* If nothing has happened to the metric since the last copy, we need no lock. */
	if (cached != NULL && cached->origin.shared.fingerprint != request->metric->fingerprint)
		cached = NULL;
	if (cached != NULL && was_used_lately(cached) &&
		settle_still_quiet(cached->origin.shared.metric, cached->origin.shared.quiet_mark) &&
		horizon_is_seen(&cached->origin.shared.commits, viewpoint->snapshot, NIL))
	{
		viewpoint->seen_through = cached->origin.shared.position;
		local_board_replace(held, local_board_retain(cached));
		return FOUND;
	}

	shared = registry_find(key);
	if (shared == NULL ||
		!settle_for_snapshot(shared, key, viewpoint->snapshot, &request->label, &changes))
		return FOUND_NO_BOARD;

	/*
	 * "changes" now has the board's share of the commits that are yet to be settled.  Add
	 * the opposites of the late ones, unless the board last changed before any of those.
	 * A stale board is served as it is.
	 */
	node = directory_find(&shared->directory, request->label);
	if (!can_serve(request, shared, node))
		finding = FOUND_NO_BOARD;
	else if (node != NULL && node_is_stale(node))
		changes.len = 0;
	else if ((node == NULL || viewpoint->seen_through < Max(node->changed_at, 1)) &&
			 !history_undo_late(&shared->history, viewpoint->snapshot, &request->label,
								&viewpoint->seen_through, &changes))
		finding = FOUND_NO_HISTORY;
	if (finding == FOUND)
		copy_shared(request, shared, node, cached, held);
	shared_unlock(shared);

	if (finding == FOUND && *held != cached && !(*held)->pins)
		cache_store(CACHE_SHARED, key, request->label, local_board_retain(*held));
	if (finding == FOUND && changes.len > 0)
		return local_board_apply_records(held, &changes) && !board_is_short((*held)->board)
				   ? FOUND
				   : FOUND_SHORT_LIST;
	if (changes.data != NULL)
		pfree(changes.data);
	return finding;
}

/* The same, after building the shared board if need be.  *cause says why one is still missing. */
static Finding
read_or_build(BoardRequest *request, LocalBoard **held, ScanCause *cause)
{
	BuildRequest build = {.goal = GOAL_SERVE, .label = &request->label, .wait = true};
	Finding finding = read_committed(request, held);
	BuildOutcome outcome;

	if (finding != FOUND_NO_BOARD)
		return finding;
	outcome = build_shared(request->metric, &build);
	if (metric_is_redefined(request->metric))
		return FOUND_NO_BOARD;
	problem_raise(build.problem);
	if (outcome != BUILD_PRIVATE && outcome != BUILD_UNFOLLOWED)
		*cause = outcome == BUILD_OVERTAKEN ? SCAN_OVERTAKEN : SCAN_NO_ROOM;
	if (outcome != BUILD_DONE)
		return FOUND_NO_BOARD;
	if (build.reason == REASON_ON_DEMAND)
		pg_atomic_fetch_add_u64(&control->loads, 1);
	request->metric = metric_refresh(request->metric);
	return read_committed(request, held);
}

/*
 * Put this transaction's changes on top of a shared board, or return false.  If
 * DETACH CONCURRENTLY has begun since the transaction did, the board lacks that
 * partition, and the log does not say which of the changes were made there.
 */
static bool
add_own_changes(const BoardRequest *request, Pending *pending, LocalBoard **held)
{
	const SharedMetric *shared;

	if (pending == NULL || !overlay_has_changes(pending, request->label))
		return true;
	shared = registry_find(pending->key);
	return shared != NULL && !queue_suspects_us(shared) &&
		   overlay_board(held, pending, request->label, FirstCommandId,
						 request->viewpoint->snapshot->curcid);
}

/*
 * Put a reference to a board at *held, as the request's viewpoint sees it, or say
 * why that cannot be done.  Even after an error, the caller must release *held.
 */
ReadResult
read_board(BoardRequest *request, LocalBoard **held)
{
	Viewpoint *viewpoint = request->viewpoint;
	ScanCause cause = SCAN_NONE;
	Pending *pending;
	TableSet *tables;
	ReadResult result;

	if (metric_is_redefined(request->metric))
		return READ_REDEFINED;
	request->metric = metric_refresh(request->metric);
	pending = pending_find(request->metric->key);
	request->allows_stale = unlikely(setting_stale_reads) && request->allows_stale &&
							pending == NULL && control_worker_is_running();
	if (private_find(request->metric, request->label, viewpoint, held))
		return READ_DONE;

	if (viewpoint_is_queued(viewpoint) && (pending == NULL || !pending_invalidates(pending)))
	{
		Finding finding = read_or_build(request, held, &cause);

		if (finding == FOUND && add_own_changes(request, pending, held))
			return READ_DONE;
		if (finding == FOUND_NO_HISTORY && viewpoint->may_move)
			return READ_TOO_OLD;
		if (finding != FOUND_NO_BOARD)
			cause = finding == FOUND ? SCAN_NONE : SCAN_OLD_SNAPSHOT;
	}

	result = viewpoint_lock_tables(viewpoint, request->metric, &request->label, NULL, &tables);
	if (result != READ_DONE)
		return result;
	if (!build_can_follow(tables))
		cause = SCAN_DETACHING;
	if (cause != SCAN_NONE)
		scan_stats_note(request->metric->key, request->metric->definition.name, cause);
	private_build(tables, request->label, viewpoint, held);
	return READ_DONE;
}

/*
 * Like read_board(), but only from shared memory: this builds nothing, waits for no
 * build, and never moves the viewpoint.  The caller has just found the metric sound.
 */
Readiness
read_board_if_ready(BoardRequest *request, LocalBoard **held)
{
	Pending *pending = pending_find(request->metric->key);
	Finding finding;

	Assert(!request->allows_stale);
	if (metric_changed_here(request->metric) || (pending != NULL && pending_invalidates(pending)))
		return BOARD_CHANGED_HERE;
	if (!viewpoint_is_queued(request->viewpoint))
		return BOARD_UNFOLLOWED;
	finding = read_committed(request, held);
	if (finding == FOUND_NO_BOARD)
	{
		build_ask_worker(request->metric, request->label);
		return BOARD_NOT_BUILT;
	}
	if (finding != FOUND)
		return BOARD_TOO_NEW;
	return add_own_changes(request, pending, held) ? BOARD_READY : BOARD_CHANGED_HERE;
}
