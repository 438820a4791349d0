/*-------------------------------------------------------------------------
 *
 * read.c
 *	  Getting a board that is right for a statement.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/build.h"
#include "read/cache.h"
#include "read/overlay.h"
#include "read/read.h"
#include "shared/queue.h"
#include "shared/recent.h"
#include "shared/registry.h"

/* With the slot's lock.  Returns "cached" brought up to date, or a new copy. */
static LocalBoard *
copy_node(BoardNode *node, const BoardSpec *spec, LocalBoard *cached)
{
	uint64 identity = node != NULL ? node->identity : 0;
	uint64 version = node != NULL ? node->version : 0;
	bool same_block = cached != NULL && cached->origin.shared.identity == identity;
	LocalBoard *copy = cached;

	if (same_block && cached->origin.shared.version == version)
		return cached;
	if (node == NULL)
		copy = local_board_empty(spec);
	else if (!same_block || cached->references > 1)
		copy = local_board_copy(node_board(node));
	else
	{
		local_board_note_change(copy);
		board_refresh(copy->board, node_board(node));
	}
	copy->origin.shared.identity = identity;
	copy->origin.shared.version = version;
	return copy;
}

/* The board before some changes, or as it is if that cannot be served */
static LocalBoard *
take_back(LocalBoard *copy, const Metric *metric, Label label, const Change *undo, Size length)
{
	Size count;
	const Change **changes = change_list(undo, length, &count);
	LocalBoard *earlier = local_board_copy(copy->board);

	if (local_board_apply(earlier, changes, count))
		copy = cache_store(CACHE_EARLIER, metric->key, label, earlier);
	else
		local_board_release(earlier);
	pfree((void *) changes);
	return copy;
}

static LocalBoard *
copy_from_slot(const Metric *metric, Label label, LocalBoard *cached, uint64 moment)
{
	SharedMetric *shared = registry_lock(metric->key);
	Change *undo = NULL;
	Size undo_length = 0;
	LocalBoard *copy;
	BoardNode *node;

	if (shared == NULL)
		return NULL;
	queue_settle(shared);
	node = directory_find(&shared->directory, label);
	if (!shared_serves(shared, metric->fingerprint) ||
		(node != NULL && board_is_short(node_board(node))))
	{
		shared_unlock(shared);
		return NULL;
	}
	copy = copy_node(node, &shared->directory.spec, cached);
	copy->origin.shared.shared = shared;
	copy->origin.shared.quiet_mark = queue_quiet_mark(shared);
	copy->origin.shared.fingerprint = metric->fingerprint;
	copy->origin.shared.commits = shared->commits;
	if (moment != 0 && moment != shared->commits && (node == NULL || node->changed_at > moment))
		undo = recent_undo(shared, label, moment, &undo_length);
	shared_unlock(shared);

	if (copy != cached)
		cache_store(CACHE_SHARED, metric->key, label, copy);
	if (undo_length > 0)
		copy = take_back(copy, metric, label, undo, undo_length);
	if (undo != NULL)
		pfree(undo);
	return copy;
}

/* The board as committed, or NULL if shared memory has none to serve. */
static LocalBoard *
committed_board(const Metric *metric, Label label, uint64 *moment)
{
	LocalBoard *copy = cache_find(CACHE_SHARED, metric->key, label);

	if (copy != NULL && copy->origin.shared.fingerprint != metric->fingerprint)
		copy = NULL;
	if (copy == NULL || (*moment != 0 && *moment != copy->origin.shared.commits) ||
		!queue_still_quiet(copy->origin.shared.shared, copy->origin.shared.quiet_mark))
		copy = copy_from_slot(metric, label, copy, *moment);
	if (copy != NULL && *moment == 0)
		*moment = copy->origin.shared.commits;
	return copy;
}

static LocalBoard *
with_own_changes(LocalBoard *base, const Metric *metric, Label label, CommandId from, Reader reader)
{
	Pending *pending = pending_find(metric->key);

	return pending != NULL ? overlay_board(base, pending, label, from, reader.command) : base;
}

static LocalBoard *
read_shared(Metric *metric, Label label, Reader reader, uint64 *moment)
{
	for (int builds = 0;; builds++)
	{
		const Pending *pending = pending_find(metric->key);
		BuildRequest request = {.goal = GOAL_SERVE, .label = &label, .wait = true};
		LocalBoard *base;

		if ((pending != NULL && pending->voids != REASON_NONE) || private_serves(metric, reader))
			return NULL;
		base = committed_board(metric, label, moment);
		if (base != NULL)
			return with_own_changes(base, metric, label, FirstCommandId, reader);
		if (builds == MAX_BUILD_TRIES || !build_can_share(metric))
			return NULL;
		build_shared(metric, &request);
		problem_raise(request.problem);
		metric = metric_refresh(metric);
	}
}

static LocalBoard *
read_private(Metric *metric, Label label, Reader reader)
{
	CommandId built_at;
	LocalBoard *copy = private_board(metric, label, reader, false, &built_at);

	copy = with_own_changes(copy, metric, label, built_at, reader);
	if (copy == NULL)
		copy = private_board(metric, label, reader, true, &built_at);
	return copy;
}

LocalBoard *
read_board(Metric *metric, Label label, Reader reader, uint64 *moment)
{
	LocalBoard *copy;

	metric = metric_refresh(metric);
	copy = read_shared(metric, label, reader, moment);
	if (copy == NULL)
		copy = read_private(metric_refresh(metric), label, reader);
	return local_board_retain(copy);
}
