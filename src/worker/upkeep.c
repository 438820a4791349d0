/*-------------------------------------------------------------------------
 *
 * upkeep.c
 *	  When a worker should build a metric's boards.
 *
 * Nothing here matters to a right answer: a reader builds what it lacks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "builder/build.h"
#include "shared/apply.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "worker/upkeep.h"

/* Bounds this narrow need no refit; see promise 4 in docs/reference.md. */
#define NARROW_BOUND 50

/* How many boards are inspected under one hold of the lock */
#define INSPECTED_AT_ONCE 256

/* Refits and refills rest 24 times as long as they work: 4% of a core. */
#define UPKEEP_PERIODS 25
#define UPKEEP_BURST (5 * USECS_PER_SEC)

/* Boards that keep being invalidated take at most a quarter. */
#define REBUILD_PERIODS 4

/* A task goes on to further boards of its metric for this long. */
#define TASK_LENGTH (USECS_PER_SEC / 5)

#define RETRY_DELAY USECS_PER_SEC
#define ERROR_DELAY (10 * USECS_PER_SEC)

/* Readers rebuild wrong boards at once.  The worker leaves time to look at the evidence. */
#define REPAIR_DELAY (10 * USECS_PER_SEC)

/* The workers' part of a SharedMetric, under its boards lock */
typedef struct UpkeepState
{
	TimestampTz resting_until; /* nothing is built before this */
	TimestampTz paid_until;	   /* refits and refills wait while this is UPKEEP_BURST ahead */

	/* After an error nothing is built before this, unless all boards are invalidated again. */
	TimestampTz not_before;
	uint64 invalidations; /* SharedMetric.invalidations at that error */
} UpkeepState;

/* The latest request.  It is kept here so that upkeep_note_error() can look at it. */
static BuildRequest last_request;

/* Return the workers' part of a SharedMetric. */
static UpkeepState *
upkeep_state(SharedMetric *shared)
{
	StaticAssertStmt(sizeof(UpkeepState) <= sizeof(OpaqueState), "no room for UpkeepState");
	return (UpkeepState *) &shared->upkeep;
}

/*
 * Look at some of the changed boards, for those that want a refill or a refit.
 * Return true if more are left.
 *
 * Promise 4 lets bounds be NARROW_BOUND wide whatever the rank.  A "published" board
 * may not use that, because a reader adds up the bounds of all shards.
 */
bool
upkeep_inspect(SharedMetric *shared, bool published)
{
	Directory *directory = &shared->directory;
	BoardNode *node;

	AssertLockedExclusive(shared);
	for (int i = 0; (node = directory_first(directory, LIST_UNINSPECTED)) != NULL; i++)
	{
		const Board *board = block_board(&node->block);

		if (i == INSPECTED_AT_ONCE)
			return true;
		directory_unlink(directory, node, LIST_UNINSPECTED);
		if (board == NULL || node_is_in(node, LIST_WANTED))
			continue;
		if (board_wants_refill(board))
			apply_want(directory, node, REASON_REFILL);
		else if (board_wants_fit(board, setting_tolerance, published ? 0 : NARROW_BOUND))
			apply_want(directory, node, REASON_REFIT);
	}
	return false;
}

/* After a reload, have every estimating board inspected, and retry one that did not fit. */
void
upkeep_inspect_all(SharedMetric *shared, MetricKey key)
{
	BoardNode *nodes[SLICE_NODES];

	for (uint64 cursor = 0; cursor < DIRECTORY_END && settle_and_lock(shared, key, LW_EXCLUSIVE);)
	{
		Directory *directory = &shared->directory;
		BuildFailure *failure = &shared->stats.failure;
		int count = directory_slice(directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);

		for (int i = 0; i < count; i++)
			if (nodes[i]->counted_entries > directory->spec.top_size)
				directory_link(directory, nodes[i], LIST_UNINSPECTED, false);
		if (failure->failed && failure->needed > 0 && failure->needed <= memory_allowed())
		{
			failure->failed = false;
			if (shared->need == REASON_NONE)
				shared->need = REASON_LOST_CHANGES;
		}
		shared_unlock(shared);
	}
}

/*
 * Should a builder be started for this metric?  It should even while a reader is
 * building: a statement timeout may cancel that build, and that of every later
 * reader.
 */
bool
upkeep_is_due(SharedMetric *shared, TimestampTz now)
{
	const UpkeepState *state = upkeep_state(shared);
	const BoardNode *wanted = directory_first(&shared->directory, LIST_WANTED);

	AssertLocked(shared);
	if (now < state->resting_until ||
		(now < state->not_before && state->invalidations == shared->invalidations))
		return false;
	if (shared->condemned != 0)
		return now > shared->condemned + REPAIR_DELAY;
	if (shared->rebuilds_asked > 0)
		return true;
	if (shared->need != REASON_NONE)
		return shared->directory.labelled || !job_would_fail_again(shared, (Label){NULL, 0});
	return wanted != NULL && (node_is_stale(wanted) || state->paid_until < now + UPKEEP_BURST);
}

/*
 * Leave a metric alone for "in_any_case" microseconds, and for "if_unchanged" unless
 * all of its boards are invalidated first.  Show "error", if given, in the view.
 */
static void
postpone(MetricKey key, int64 in_any_case, int64 if_unchanged, const char *error)
{
	SharedMetric *shared = registry_lock(key);
	TimestampTz now = GetCurrentTimestamp();

	if (shared == NULL)
		return;
	upkeep_state(shared)->resting_until = now + in_any_case;
	upkeep_state(shared)->not_before = now + if_unchanged;
	upkeep_state(shared)->invalidations = shared->invalidations;
	if (error != NULL)
		build_stats_set_error(&shared->stats, error);
	shared_unlock(shared);
}

/*
 * Make a metric rest in proportion to the microseconds that a worker has spent on
 * it: on refits and refills, and on boards that readers would wait for.
 */
static void
charge(MetricKey key, int64 for_upkeep, int64 for_readers, int64 further_rest)
{
	SharedMetric *shared = registry_lock(key);
	TimestampTz now = GetCurrentTimestamp();
	UpkeepState *state;

	if (shared == NULL)
		return;
	state = upkeep_state(shared);
	if (for_upkeep > 0)
		state->paid_until = Max(state->paid_until, now - for_upkeep) + UPKEEP_PERIODS * for_upkeep;
	state->resting_until = now + (REBUILD_PERIODS - 1) * for_readers + further_rest;
	shared_unlock(shared);
}

/*
 * Say what to build next: the whole table, or the first wanted board.  Return false
 * if nothing is due.  *asked is how many of a primary's requests that would answer.
 */
static bool
next_request(MetricKey key, BuildRequest *request, Label *label, uint32 *asked)
{
	SharedMetric *shared = settle_metric(key, LW_SHARED);
	const BoardNode *wanted = directory_first(&shared->directory, LIST_WANTED);
	bool due = upkeep_is_due(shared, GetCurrentTimestamp());

	*asked = shared->rebuilds_asked;
	*request = (BuildRequest){.goal = *asked > 0 ? GOAL_REBUILD : GOAL_UPKEEP};
	if (due && *asked == 0 && shared->need == REASON_NONE && shared->condemned == 0)
	{
		*label = label_copy(node_label(wanted));
		request->label = label;
	}
	shared_unlock(shared);
	return due;
}

/* Note that so many of a primary's requests for a rebuild have been answered. */
static void
note_rebuilt(MetricKey key, uint32 asked)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	shared->rebuilds_asked -= Min(asked, shared->rebuilds_asked);
	shared_unlock(shared);
}

/* Put a board that could not be built last in line, so that it does not hold up the others. */
static void
pass_over(MetricKey key, Label label)
{
	SharedMetric *shared = registry_lock(key);
	BoardNode *node;

	if (shared == NULL)
		return;
	node = directory_find(&shared->directory, label);
	if (node != NULL && node_is_in(node, LIST_WANTED))
	{
		directory_unlink(&shared->directory, node, LIST_WANTED);
		directory_link(&shared->directory, node, LIST_WANTED, false);
	}
	shared_unlock(shared);
}

/* Build what a metric wants, for a while.  Return true if it turned out to be dropped. */
bool
upkeep_run(MetricKey key)
{
	bool exists;
	Metric *metric = metric_find_by_key(key, &exists);
	BuildOutcome outcome = BUILD_DONE;
	BuildRequest *request = &last_request;
	int64 for_upkeep = 0;
	int64 for_readers = 0;
	uint32 asked;
	Label label;

	if ((!exists || (metric != NULL && metric->elsewhere)) && settle_and_release(key))
		return true;
	if (metric == NULL || metric->problem.sqlstate != 0)
	{
		/* Most remedies are DDL, which invalidates the metric and so ends the wait. */
		postpone(key, exists ? RETRY_DELAY : RETRY_DELAY / 10, exists ? ERROR_DELAY : RETRY_DELAY,
				 NULL);
		return false;
	}
	while (outcome == BUILD_DONE && for_upkeep + for_readers < TASK_LENGTH &&
		   next_request(key, request, &label, &asked))
	{
		TimestampTz started_at = GetCurrentTimestamp();
		int64 spent;

		outcome = build_shared(metric, request);
		if (asked > 0 && outcome != BUILD_BLOCKED && outcome != BUILD_OVERTAKEN)
			note_rebuilt(key, asked);
		if (outcome != BUILD_DONE && request->label != NULL)
			pass_over(key, *request->label);
		spent = GetCurrentTimestamp() - started_at + 1;
		if (request->reason == REASON_REFILL || request->reason == REASON_REFIT)
			for_upkeep += spent;
		else
			for_readers += spent;
	}

	/* A standby lacks an unlogged table until DDL or promotion, so it need not ask often. */
	if (outcome == BUILD_FAILED && request->problem.sqlstate == ERRCODE_FEATURE_NOT_SUPPORTED)
		postpone(key, RETRY_DELAY, ERROR_DELAY, NULL);
	charge(key, for_upkeep, for_readers,
		   outcome == BUILD_DONE ? 0 : RETRY_DELAY / (outcome == BUILD_BLOCKED ? 4 : 1));
	return false;
}

/* Register each of the database's metrics, so that it is built without being read. */
void
upkeep_enrol_metrics(void)
{
	List *names = metric_names();
	ListCell *cell;

	foreach(cell, names)
	{
		const Metric *metric = metric_find(lfirst(cell));
		SharedMetric *shared = metric != NULL && metric->defined && !metric->elsewhere &&
									   registry_find_or_add(metric->key) != NULL
								   ? registry_lock(metric->key)
								   : NULL;

		if (shared == NULL)
			continue;
		if (shared->need == REASON_FIRST)
			shared->need = REASON_STARTUP;
		shared_unlock(shared);
	}
}

/*
 * Postpone a metric after an error in a worker's task, and show the message in the
 * view.  Without a message the task gave way to DDL.  An error in a shared scan is
 * blamed on nobody: the metric's next scan, which it has to itself, will tell.
 */
void
upkeep_note_error(MetricKey key, const char *message)
{
	if (message != NULL && !last_request.failed_with_others)
		postpone(key, RETRY_DELAY, ERROR_DELAY, message);
	else
		postpone(key, RETRY_DELAY / 4, 0, NULL);
	last_request.failed_with_others = false;
}
