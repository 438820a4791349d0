/*-------------------------------------------------------------------------
 *
 * read.c
 *	  Getting a board that is right for a statement.
 *
 * The committed board comes from this backend's cache if the metric has been quiet,
 * and otherwise from shared memory, after a build if need be.  The transaction's
 * own changes go on top.  Where that cannot work, the board is built privately.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "builder/build.h"
#include "read/cache.h"
#include "read/overlay.h"
#include "read/read.h"
#include "shared/control.h"
#include "shared/history.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "util/clock.h"
#include "util/snapshot.h"

/* A board's time of last use is kept this exact. */
#define USE_INTERVAL (USECS_PER_SEC / 100)

/* A board is taken back through at most so much history. */
#define MAX_UNDO_BYTES ((uint64) 2 * 1024 * 1024)

typedef struct Request
{
	const Metric *metric;
	Label label;
	const Moment *first; /* the statement's, if its position is not zero */
	bool take_snapshot;
	bool may_be_stale;
} Request;

/* Return the cached board, without any lock, if nothing has happened to the metric since. */
static LocalBoard *
read_cached(const Request *request, LocalBoard *cached, Moment *moment)
{
	if (cached == NULL ||
		(request->first->position != 0 &&
		 request->first->position != cached->origin.shared.position) ||
		!clock_within(cached->origin.shared.used_at, USE_INTERVAL,
					  GetCurrentStatementStartTimestamp()))
		return NULL;
	if (request->take_snapshot)
		moment->snapshot = snapshot_take();
	if (!settle_still_quiet(cached->origin.shared.metric, cached->origin.shared.quiet_mark))
	{
		snapshot_release(&moment->snapshot);
		return NULL;
	}
	moment->position = cached->origin.shared.position;
	return cached;
}

/* Return "cached" brought up to date, or a new copy.  The caller holds the boards lock. */
static LocalBoard *
copy_node(const BoardNode *node, const BoardSpec *spec, LocalBoard *cached)
{
	uint64 identity = node != NULL ? node->block.identity : 0;
	uint64 changed_at = identity != 0 ? node->changed_at : 0;
	bool same_block = cached != NULL && cached->origin.shared.identity == identity;
	LocalBoard *local = cached;

	if (same_block && cached->origin.shared.changed_at == changed_at)
		return cached;
	if (identity == 0)
		local = local_board_empty(spec);
	else if (!same_block || cached->references > 1 || cached->pins)
		local = local_board_copy(block_board(&node->block));
	else
	{
		local_board_note_change(local);
		board_refresh(local->board, block_board(&node->block));
	}
	local->origin.shared.identity = identity;
	local->origin.shared.changed_at = changed_at;
	return local;
}

/* Collect a board's records since a position.  False if the history does not lead back there. */
static bool
collect_undo(const SharedMetric *shared, Label label, uint64 position, StringInfo records)
{
	const Change *change = (const Change *) history_since(shared, position);
	const Change *end;

	if (change == NULL || shared->history.end - position > MAX_UNDO_BYTES)
		return false;
	end = (const Change *) ((const char *) change + (shared->history.end - position));
	initStringInfo(records);
	for (; change < end; change = change_next(change))
	{
		if (!change_concerns(change, label))
			continue;
		if (change_invalidates(change))
			return false;
		appendBinaryStringInfoNT(records, (const char *) change, (int) change_size(change));
	}
	return true;
}

/* Return the board as it was before some records, or NULL if that cannot be served. */
static LocalBoard *
take_back(const Request *request, const LocalBoard *local, const StringInfoData *records)
{
	LocalBoard *earlier = local_board_copy(local->board);

	if (local_board_undo(earlier, records->data, records->len) && !board_is_short(earlier->board))
		return cache_store(CACHE_EARLIER, request->metric->key, request->label, earlier);
	local_board_release(earlier);
	return NULL;
}

static bool
can_serve(const Request *request, const SharedMetric *shared, const BoardNode *node)
{
	if (!shared_serves(shared, request->metric->fingerprint))
		return false;
	if (node == NULL)
		return shared->directory.complete;
	if (node_is_stale(node))
		return request->may_be_stale && block_exists(&node->block) &&
			   !board_is_short(block_board(&node->block));
	return node_is_servable(node);
}

/* Copy the committed board from shared memory, or return NULL if there is none to serve. */
static LocalBoard *
read_shared(const Request *request, LocalBoard *cached, BoardState *state)
{
	const Metric *metric = request->metric;
	SharedMetric *shared = registry_find(metric->key);
	uint64 first = request->first->position;
	Moment *moment = &state->moment;
	StringInfoData undo = {0};
	bool as_at_first;
	LocalBoard *local;
	BoardNode *node;

	if (shared == NULL || !settle_and_lock(shared, metric->key, LW_SHARED,
										   request->take_snapshot ? &moment->snapshot : NULL))
		return NULL;
	node = directory_find(&shared->directory, request->label);
	if (!can_serve(request, shared, node))
	{
		shared_unlock(shared);
		snapshot_release(&moment->snapshot);
		return NULL;
	}
	local = copy_node(node, &shared->directory.spec, cached);
	state->stale_since = node != NULL ? node->stale_since : 0;
	moment->position = shared->history.end;
	local->origin.shared.metric = shared;
	local->origin.shared.quiet_mark = state->stale_since == 0 ? settle_quiet_mark(shared) : 0;
	local->origin.shared.fingerprint = metric->fingerprint;
	local->origin.shared.position = moment->position;
	if (local != cached || !clock_within(local->origin.shared.used_at, USE_INTERVAL,
										 GetCurrentStatementStartTimestamp()))
	{
		local->origin.shared.used_at = GetCurrentStatementStartTimestamp();
		if (node != NULL)
			pg_atomic_write_u64(&node->used_at, local->origin.shared.used_at);
	}
	as_at_first = first != 0 && state->stale_since == 0 &&
				  (first == moment->position || (node != NULL && node->changed_at <= first) ||
				   collect_undo(shared, request->label, first, &undo));
	shared_unlock(shared);

	if (local != cached)
		cache_store(CACHE_SHARED, metric->key, request->label, local);
	if (as_at_first && undo.len > 0)
	{
		LocalBoard *earlier = take_back(request, local, &undo);

		as_at_first = earlier != NULL;
		local = as_at_first ? earlier : local;
	}
	if ((as_at_first && undo.len > 0) || state->stale_since != 0)
		snapshot_release(&moment->snapshot);
	if (as_at_first && moment->snapshot == NULL)
		moment->position = first;
	if (undo.data != NULL)
		pfree(undo.data);
	return local;
}

static LocalBoard *
read_committed(const Request *request, BoardState *state)
{
	LocalBoard *cached = cache_find(CACHE_SHARED, request->metric->key, request->label);
	LocalBoard *local;

	if (cached != NULL && cached->origin.shared.fingerprint != request->metric->fingerprint)
		cached = NULL;
	state->moment.tables_serial = tables_serial();
	local = read_cached(request, cached, &state->moment);
	return local != NULL ? local : read_shared(request, cached, state);
}

/* Return the committed board, building it if need be, or NULL if it must be built privately. */
static LocalBoard *
read_or_build(Request *request, Metric *metric, BoardState *state)
{
	LocalBoard *local = read_committed(request, state);
	BuildRequest build = {.goal = GOAL_SERVE, .label = &request->label, .wait = true};

	if (local != NULL)
		return local;
	if (build_shared(metric, &build) != BUILD_DONE)
	{
		problem_raise(build.problem);
		return NULL;
	}
	if (build.reason == REASON_ON_DEMAND)
		pg_atomic_fetch_add_u64(&control->loads, 1);
	request->metric = metric_refresh(metric);
	return read_committed(request, state);
}

/* Have a statement's boards share its first one's moment, and that moment's snapshot. */
static void
share_moment(Moment *first, Moment *moment)
{
	if (first->position == 0)
		first->position = moment->position;
	if (first->position != moment->position)
		return;
	if (first->snapshot == NULL && moment->snapshot != NULL)
		*first = (Moment){first->position, snapshot_share(moment->snapshot), moment->tables_serial};
	else if (first->snapshot != NULL && moment->snapshot == NULL)
		*moment = (Moment){first->position, snapshot_share(first->snapshot), first->tables_serial};
}

static LocalBoard *
with_own_changes(LocalBoard *base, const Metric *metric, Label label, CommandId from, Reader reader)
{
	Pending *pending = pending_find(metric->key);

	return pending != NULL ? overlay_board(base, pending, label, from, reader.command) : base;
}

static LocalBoard *
read_private(Metric *metric, Label label, Reader reader, bool with_snapshot, BoardState *state)
{
	LocalBoard *local = NULL;

	for (int anew = false; local == NULL; anew = true)
	{
		read_release(state);
		state->moment.tables_serial = tables_serial();
		local = private_board(metric, label, reader, anew, &state->command,
							  with_snapshot ? &state->moment.snapshot : NULL);
		local = with_own_changes(local, metric, label, state->command, reader);
	}
	state->command = Max(state->command, reader.command);
	return local;
}

/*
 * Fill a zeroed state with a board for a reader.  *first starts as zeroes too;
 * passing it again gives the metric's other boards as of the same commit, as far
 * as its history allows.  "with_snapshot" asks for a snapshot that matches the
 * board, but there may be none if it is of an earlier moment, or private.
 * Even after an error, the caller must read_release() the state.
 */
void
read_board(Metric *metric, Label label, Reader reader, Moment *first, bool with_snapshot,
		   BoardState *state)
{
	const Pending *pending = pending_find(metric->key);
	Request request = {metric = metric_refresh(metric), label, first,
					   with_snapshot && first->snapshot == NULL};
	LocalBoard *local = NULL;

	request.may_be_stale = unlikely(setting_stale_reads) && reader.allows_stale &&
						   pending == NULL && control_worker_is_running();
	state->command = reader.command;
	if ((pending == NULL || !pending_invalidates(pending)) &&
		!private_serves(metric, label, reader))
		local = read_or_build(&request, metric, state);
	if (local != NULL && state->stale_since == 0)
	{
		share_moment(first, &state->moment);
		local = with_own_changes(local, metric, label, FirstCommandId, reader);
	}
	if (local == NULL)
		local = read_private(metric_refresh(metric), label, reader, with_snapshot, state);
	state->local = local_board_retain(local);
}

/* Let go of a state's board and snapshot, and zero it. */
void
read_release(BoardState *state)
{
	if (state->local != NULL)
		local_board_release(state->local);
	snapshot_release(&state->moment.snapshot);
	*state = (BoardState){0};
}
