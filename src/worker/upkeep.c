/*-------------------------------------------------------------------------
 *
 * upkeep.c
 *	  When a worker should build a metric.
 *
 * Nothing here matters to a right answer: a reader builds what it lacks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "builder/build.h"
#include "shared/registry.h"
#include "worker/upkeep.h"

/* Promise 4: bounds this narrow are always good enough. */
#define NARROW_BOUND 50

/* Refits and refills rest 24 times as long as they work: 4% of a core. */
#define UPKEEP_PERIODS 25
#define UPKEEP_BURST (5 * USECS_PER_SEC)

/* Boards that keep being voided take at most a quarter. */
#define REBUILD_PERIODS 4

#define RETRY_DELAY USECS_PER_SEC
#define DEFECT_DELAY USECS_PER_MINUTE
#define ERROR_DELAY (10 * USECS_PER_SEC)

/*
 * Looks for boards that want a refill or a refit: among those that changed, or
 * "all".  Boards that are "shared_out" to other servers get no allowance for
 * narrow bounds, as the shards' allowances would add up.
 */
void
upkeep_inspect(SharedMetric *shared, bool shared_out, bool all)
{
	Directory *directory = &shared->directory;
	DirectoryCell *cell;
	uint32 position = 0;

	if (!shared->has_boards || (!all && !(directory->flags & BOARD_UNINSPECTED)))
		return;
	directory->flags &= ~BOARD_UNINSPECTED;
	while ((cell = directory_next(directory, &position)) != NULL)
	{
		const Board *board;

		if (!all && !(cell->flags & BOARD_UNINSPECTED))
			continue;
		cell->flags &= ~BOARD_UNINSPECTED;
		board = node_board(directory_node(cell));
		if (shared->need == REASON_NONE && board_wants_refill(board))
			shared->need = REASON_REFILL;
		else if (shared->need == REASON_NONE &&
				 board_wants_fit(board, setting_tolerance, shared_out ? 0 : NARROW_BOUND))
			shared->need = REASON_REFIT;
	}
}

/*
 * Also while a reader is building: readers whose timeout is shorter than the
 * build would otherwise take turns at it for ever.
 */
bool
upkeep_is_due(const SharedMetric *shared, TimestampTz now)
{
	if (shared->need == REASON_NONE || now < shared->not_before || now < shared->resting_until ||
		build_would_fail_again(shared))
		return false;
	return !shared->has_boards || shared->upkeep_paid_until < now + UPKEEP_BURST;
}

/* Most remedies are DDL, which voids the metric and so ends the wait. */
static bool
give_up(MetricKey key, bool exists)
{
	SharedMetric *shared = registry_lock(key);
	TimestampTz now = GetCurrentTimestamp();
	bool released;

	if (shared == NULL)
		return false;
	released = !exists && registry_release(shared);
	if (!released)
	{
		shared->resting_until = now + (exists ? RETRY_DELAY : RETRY_DELAY / 10);
		shared->not_before = now + (exists ? DEFECT_DELAY : RETRY_DELAY);
	}
	shared_unlock(shared);
	return released;
}

static void
charge(MetricKey key, BuildOutcome outcome, bool had_boards, TimestampTz started_at)
{
	SharedMetric *shared = registry_lock(key);
	int64 spent = GetCurrentTimestamp() - started_at;

	if (shared == NULL)
		return;
	if (had_boards)
		shared->upkeep_paid_until =
			Max(shared->upkeep_paid_until, started_at) + UPKEEP_PERIODS * spent;
	shared->resting_until = started_at + (had_boards ? 1 : REBUILD_PERIODS) * spent;
	if (outcome == BUILD_BLOCKED || outcome == BUILD_FAILED)
		shared->resting_until += outcome == BUILD_BLOCKED ? RETRY_DELAY / 4 : RETRY_DELAY;
	shared_unlock(shared);
}

/* Does what a slot needs.  True if its metric turned out to be dropped. */
bool
upkeep_run(MetricKey key)
{
	BuildRequest request = {.goal = GOAL_UPKEEP};
	bool exists;
	Metric *metric = metric_find_by_key(key, &exists);
	TimestampTz started_at = GetCurrentTimestamp();
	BuildOutcome outcome;

	if (metric == NULL || metric->problem.sqlstate != 0)
		return give_up(key, exists);
	outcome = build_shared(metric, &request);
	charge(key, outcome, request.reason == REASON_REFILL || request.reason == REASON_REFIT,
		   started_at);
	return false;
}

/* At start-up: gives each of the database's metrics a slot that needs a build. */
void
upkeep_enrol_metrics(void)
{
	List *names = metric_names();
	ListCell *cell;

	foreach(cell, names)
	{
		const Metric *metric = metric_find(lfirst(cell));
		SharedMetric *shared =
			metric != NULL && metric->defined ? registry_lock_or_create(metric->key) : NULL;

		if (shared == NULL)
			continue;
		if (shared->need == REASON_FIRST)
			shared->need = REASON_STARTUP;
		shared_unlock(shared);
	}
}

void
upkeep_note_error(MetricKey key, const char *message)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	build_history_set_error(&shared->history, message);
	shared->not_before = GetCurrentTimestamp() + ERROR_DELAY;
	shared->resting_until = GetCurrentTimestamp() + RETRY_DELAY;
	shared_unlock(shared);
}
