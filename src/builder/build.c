/*-------------------------------------------------------------------------
 *
 * build.c
 *	  Building a metric's shared boards while writers go on.
 *
 * One routine serves the worker, approx_rank_rebuild() and a reader that finds
 * no usable board.  Builds of a metric take turns under a heavyweight lock, so
 * waits can be cancelled.  Its holder has the table's locks already.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "builder/build.h"
#include "builder/scan.h"
#include "shared/memory.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/swap.h"
#include "write/pending.h"

/* After two failures, small commits earn a new try only so many build times later. */
#define RETRY_FACTOR 10

typedef struct Build
{
	const Metric *metric;
	SharedMetric *shared;
	BuildReason reason;
	bool top_only; /* a refill will do */
	Snapshot snapshot;
	uint64 commits;
	TimestampTz started_at;
	Directory directory; /* being filled, or just replaced: ours to free */
	DirectoryResult result;
	bool overtaken;
} Build;

const char *
build_reason_name(BuildReason reason)
{
	static const char *const names[] = {[REASON_FIRST] = "first build",
										[REASON_STARTUP] = "start-up",
										[REASON_TABLE_CHANGED] = "table changed",
										[REASON_BULK_CHANGE] = "bulk change",
										[REASON_LOST_CHANGES] = "lost changes",
										[REASON_FAULT] = "fault",
										[REASON_REFILL] = "refill",
										[REASON_REFIT] = "refit",
										[REASON_REQUESTED] = "requested"};

	return names[reason];
}

Problem
build_problem(const Metric *metric, DirectoryResult result)
{
	const char *name = metric->definition.name;

	switch (result)
	{
		case DIRECTORY_NO_MEMORY:
			return (Problem){ERRCODE_OUT_OF_MEMORY,
							 psprintf("metric \"%s\" does not fit in approx_rank.max_memory", name),
							 "Raise approx_rank.max_memory and reload, or untrack other metrics."};
		case DIRECTORY_TOO_MANY_BOARDS:
			return (Problem){
				ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				psprintf("metric \"%s\" has more than %d boards", name, MAX_BOARDS),
				"Delete the rows of past boards, or choose a board_column with fewer values."};
		case DIRECTORY_BOARD_FULL:
			return (Problem){
				ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				psprintf("a board of metric \"%s\" is too large", name),
				"A board holds at most 4294967295 entries, and 512 MB of ids in its top list."};
		default:
			return (Problem){0};
	}
}

/*
 * A shared build hides this transaction's rows, but could not hide that it
 * truncated or rewrote the table, or changed the definition.
 */
bool
build_can_share(const Metric *metric)
{
	const Pending *pending = pending_find(metric->key);

	return !metric_changed_here(metric) &&
		   (pending == NULL || pending->voids == REASON_NONE || pending->table_resets == 0);
}

bool
build_is_ready(const Metric *metric)
{
	SharedMetric *shared = registry_lock(metric->key);
	bool ready;

	if (shared == NULL)
		return false;
	queue_settle(shared);
	ready = shared_serves(shared, metric->fingerprint);
	shared_unlock(shared);
	return ready;
}

static uint64
memory_left(void)
{
	uint64 used = memory_used();

	return memory_allowed() > used ? memory_allowed() - used : 0;
}

/* Would a build now fail as the last one did?  Then refuse without a scan. */
bool
build_would_fail_again(const SharedMetric *shared)
{
	const BuildFailure *failure = &shared->history.failure;

	return failure->result != DIRECTORY_OK && memory_left() <= failure->memory_left &&
		   (shared->commits == failure->commits || GetCurrentTimestamp() < failure->retry_at);
}

static BuildReason
choose_reason(SharedMetric *shared, const Metric *metric, const BuildRequest *request)
{
	BoardNode *node;

	if (shared->has_boards && shared->fingerprint != metric->fingerprint)
		shared_invalidate(shared, REASON_TABLE_CHANGED);
	if (request->goal == GOAL_REBUILD)
		return REASON_REQUESTED;
	if (shared->condemned)
		return REASON_FAULT;
	if (!shared->has_boards)
		return shared->history.builds == 0 && shared->need != REASON_STARTUP ? REASON_FIRST
																			 : shared->need;
	if (request->goal == GOAL_UPKEEP)
		return shared->need;
	node = request->label != NULL ? directory_find(&shared->directory, *request->label) : NULL;
	return node != NULL && board_is_short(node_board(node)) ? REASON_REFILL : REASON_NONE;
}

/* False if there is nothing to do, or no point in trying. */
static bool
begin_build(Build *build, const BuildRequest *request)
{
	SharedMetric *shared = build->shared = registry_lock_required(build->metric->key);

	queue_settle(shared);
	build->reason = choose_reason(shared, build->metric, request);
	if (build->reason != REASON_NONE && request->goal != GOAL_REBUILD && !shared->has_boards &&
		shared->history.failure.fingerprint == build->metric->fingerprint &&
		build_would_fail_again(shared))
		build->result = shared->history.failure.result;
	else if (build->reason != REASON_NONE)
	{
		if (build->metric->detaching)
			queue_distrust_running(shared, build->metric->fingerprint);
		build->snapshot = swap_begin(shared);
		build->snapshot->curcid = FirstCommandId;
		build->commits = shared->commits;
		build->top_only = build->reason == REASON_REFILL && shared->has_boards;
	}
	shared_unlock(shared);
	build->started_at = GetCurrentTimestamp();
	return build->snapshot != NULL;
}

/* Dropped metrics give their memory back when settled; so can our old boards. */
static bool
reclaim_memory(Build *build)
{
	uint64 before = memory_used();

	queue_settle_all(InvalidOid);
	if (memory_used() < before)
		return true;
	shared_lock(build->shared);
	if (build->shared->has_boards)
		shared_invalidate(build->shared, build->reason);
	shared_unlock(build->shared);
	return memory_used() < before;
}

static DirectoryResult
fit_boards(Build *build, Collector *collector)
{
	DirectoryResult result = DIRECTORY_OK;
	const CollectedBoard *source;

	while (result == DIRECTORY_OK && (source = collector_next(collector)) != NULL)
	{
		Size size = collector_fitted_size(collector);
		Board *board;

		if (source->too_large)
			return DIRECTORY_BOARD_FULL;
		do
			result = directory_add(&build->directory, source->label, size, source->entries, &board);
		while (result == DIRECTORY_NO_MEMORY && reclaim_memory(build));
		if (result == DIRECTORY_OK && !collector_fit(collector, board, false, &size))
			result = DIRECTORY_NO_MEMORY;
	}
	return result;
}

static void
scan_and_swap(Build *build)
{
	SharedMetric *shared = build->shared;
	BoardKey cutoff = 0;
	Collector *collector =
		build->top_only ? scan_best_entries(build->metric, build->snapshot, &cutoff) : NULL;

	build->top_only = collector != NULL;
	if (collector == NULL)
		collector = scan_entries(build->metric, build->snapshot, &shared->rows_scanned);
	build->result = fit_boards(build, collector);
	collector_free(collector);
	if (build->result != DIRECTORY_OK)
		return;

	shared_lock(shared);
	if (build->top_only)
		swap_top(shared, &build->directory, cutoff);
	else
		build->result = swap_boards(shared, &build->directory, build->metric->fingerprint);
	build->overtaken = !shared->kept_all || build->result == DIRECTORY_ENTRY_MISSING ||
					   (build->top_only && !shared->has_boards);
	shared_unlock(shared);
}

/* Also runs on an error or at exit, perhaps with the slot's lock held. */
static void
end_build(int code, Datum argument)
{
	Build *build = (Build *) DatumGetPointer(argument);

	LWLockReleaseAll();
	shared_lock(build->shared);
	swap_end(build->shared);
	shared_unlock(build->shared);
	directory_free(&build->directory);
}

static void
record_build(const Build *build, Problem problem)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 duration = now - build->started_at;
	SharedMetric *shared = registry_lock(build->metric->key);
	BuildHistory *history;

	if (shared == NULL)
		return;
	history = &shared->history;
	if (problem.sqlstate != 0)
	{
		int64 rest = history->failure.result != DIRECTORY_OK ? RETRY_FACTOR * duration : 0;

		history->failure = (BuildFailure){build->result, build->metric->fingerprint, build->commits,
										  memory_left(), now + rest};
		build_history_set_error(history, problem.message);
	}
	else if (!build->overtaken)
		*history = (BuildHistory){.builds = history->builds + 1,
								  .ended_at = now,
								  .microseconds = duration,
								  .reason = build->reason};
	shared_unlock(shared);
}

static BuildOutcome
run_build(const Metric *metric, BuildRequest *request)
{
	Build *build = palloc0(sizeof(Build));
	bool begun;
	BuildOutcome outcome;

	build->metric = metric;
	directory_init(&build->directory, &metric->definition.shape.spec,
				   metric->definition.shape.label_type != VALUE_NONE);
	begun = begin_build(build, request);
	if (begun)
	{
		PG_ENSURE_ERROR_CLEANUP(end_build, PointerGetDatum(build));
		scan_and_swap(build);
		PG_END_ENSURE_ERROR_CLEANUP(end_build, PointerGetDatum(build));
		end_build(0, PointerGetDatum(build));
		UnregisterSnapshot(build->snapshot);
	}
	request->reason = build->reason;
	request->problem = build_problem(metric, build->result);
	if (begun)
		record_build(build, request->problem);
	outcome = request->problem.sqlstate != 0 ? BUILD_FAILED
			  : build->overtaken			 ? BUILD_OVERTAKEN
											 : BUILD_DONE;
	pfree(build);
	return outcome;
}

/* The caller has checked build_can_share().  No lock is kept afterwards. */
BuildOutcome
build_shared(Metric *metric, BuildRequest *request)
{
	BuildOutcome outcome;
	Oid trigger;

	request->problem = (Problem){0};
	metric = scan_lock(metric, request->wait);
	if (metric == NULL)
		return BUILD_BLOCKED;
	trigger = metric_key_trigger(metric->key);
	LockDatabaseObject(TriggerRelationId, trigger, BUILD_LOCK_SUBID, ExclusiveLock);

	/* Our table locks let a partition be attached during that wait. */
	outcome = metric->current ? run_build(metric, request) : BUILD_OVERTAKEN;
	UnlockDatabaseObject(TriggerRelationId, trigger, BUILD_LOCK_SUBID, ExclusiveLock);
	scan_unlock(metric);
	return outcome;
}
