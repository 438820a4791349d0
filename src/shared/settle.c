/*-------------------------------------------------------------------------
 *
 * settle.c
 *	  Making commits visible: applying the batches whose transactions have ended.
 *
 * Whoever needs the boards settles first; src/README.md says why that is right.
 * A reader looks at the queue under the shared lock, and takes the exclusive lock
 * only if there is something to apply.
 *
 * Work under the exclusive lock is done in slices, between which the lock is let
 * go and a query can be cancelled.  A large batch may therefore be found half
 * applied.  Nobody reads its boards then: each first helps to finish it.
 *
 * Nobody settles a batch that was staged after it began, so writers cannot keep
 * a process here for ever.
 *
 * While a metric's saved boards wait to be loaded, settling does nothing: commits
 * stay in the queue, and shared_serves() keeps readers from the boards.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "shared/apply.h"
#include "shared/evict.h"
#include "shared/outcome.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "shared/unqueued.h"

/* How many changes or boards a slice deals with: about a millisecond's worth */
#define SLICE_BUDGET 2048

/* A writer that finds the queue full does less, as its commit is waiting. */
#define WRITER_BUDGET 256

/* Commits that wait for saved boards may take this part of approx_rank.max_memory. */
#define LOADING_QUEUE_DIVISOR 8

/* A reader looks through at most so many bytes of waiting batches for its board's changes. */
#define MAX_WAITING_BYTES (256 * 1024)

/* Between two slices, a process pauses at most so often for those that wait for the lock. */
#define MAX_PAUSES 20
#define PAUSE_MICROSECONDS 50

/* Which batches a process sets out to settle */
typedef struct Goal
{
	uint32 before;	   /* those with a lower serial number */
	Snapshot snapshot; /* if given, only the commits that this sees */
} Goal;

/* Return the goal of settling the batches that are queued now. */
static Goal
goal_from_now(SharedMetric *shared, Snapshot snapshot)
{
	return (Goal){.before = pg_atomic_read_u32(&shared->queue.appended), .snapshot = snapshot};
}

/* Return a batch's outcome.  One that is settled, or is not part of the goal, counts as running. */
static Outcome
batch_outcome(const Batch *batch, Goal goal)
{
	Outcome outcome;

	if (batch->settled || (int32) (batch->serial - goal.before) >= 0)
		return OUTCOME_RUNNING;
	outcome = outcome_of(batch->xid, batch->process);
	if (outcome == OUTCOME_COMMITTED && goal.snapshot != NULL &&
		XidInMVCCSnapshot(XidFromFullTransactionId(batch->xid), goal.snapshot))
		return OUTCOME_RUNNING;
	return outcome;
}

/* Is there unfinished work that concerns every board? */
static bool
is_half_changed(const SharedMetric *shared)
{
	return shared->changing || shared->invalidating != REASON_NONE;
}

/* Has a commit that could not use the queue ended, and not been dealt with? */
static bool
has_unqueued_commit(SharedMetric *shared)
{
	unqueued_settle(shared->key);
	return pg_atomic_read_u32(&shared->unqueued) != shared->unqueued_seen;
}

/* Return true if there is anything to settle. */
static bool
has_work(SharedMetric *shared, Goal goal)
{
	QueueCursor cursor;
	const Batch *batch;

	if (shared_is_loading(shared))
		return false;
	if (is_half_changed(shared) || shared->begun || has_unqueued_commit(shared))
		return true;
	cursor = queue_open(shared);
	while ((batch = queue_next(&cursor)) != NULL)
		if (batch_outcome(batch, goal) != OUTCOME_RUNNING)
			return true;
	return false;
}

/*
 * Add a batch to the history.  A build holds that for as long as it runs, so it can
 * grow without end.  Rather than leave other metrics no memory, that build starts again.
 */
static void
record_commit(SharedMetric *shared, const Batch *batch)
{
	History *history = &shared->history;

	history_add_commit(history, batch->xid, (const char *) (batch + 1), batch->length,
					   batch->suspect);
	while (shared->builds > 0 && memory_is_overdrawn(history->bytes))
		if (!evict_spare_for_commit(shared))
			history_break(history);
}

/* Apply a committed batch, or the rest of it.  Return false if *budget runs out first. */
static bool
apply_batch(SharedMetric *shared, Batch *batch, int *budget)
{
	const char *changes = (const char *) (batch + 1);

	if (!batch->begun)
	{
		record_commit(shared, batch);
		shared->applied = 0;
	}
	batch->begun = shared->begun = true;
	while (shared->applied < batch->length)
	{
		const Change *change = (const Change *) (changes + shared->applied);

		if (*budget <= 0 || !apply_change(shared, change, batch->suspect, budget))
			return false;
		shared->applied += change_size(change);
	}
	batch->settled = true;
	shared->begun = false;
	return true;
}

/* Return the batch that is partly applied, or NULL. */
static Batch *
find_begun_batch(SharedMetric *shared)
{
	QueueCursor cursor = queue_open(shared);
	Batch *batch;

	do
		batch = queue_next(&cursor);
	while (batch != NULL && (!batch->begun || batch->settled));
	return batch;
}

/* Finish an invalidation of all boards, and a batch, if begun. */
static bool
finish_begun_work(SharedMetric *shared, int *budget)
{
	Batch *batch;

	if (shared->invalidating != REASON_NONE &&
		!apply_sweep(shared, &(Change){.key = shared->invalidating, .kind = CHANGE_INVALIDATE_ALL},
					 budget))
		return false;
	shared->invalidating = REASON_NONE;
	batch = shared->begun ? find_begun_batch(shared) : NULL;
	shared->begun = batch != NULL;
	return batch == NULL || apply_batch(shared, batch, budget);
}

/* Apply the committed batches in order, and drop the aborted ones. */
static bool
settle_batches(SharedMetric *shared, QueueCursor cursor, Goal goal, int *budget)
{
	Batch *batch;

	while ((batch = queue_next(&cursor)) != NULL)
	{
		Outcome outcome = batch_outcome(batch, goal);

		if (outcome == OUTCOME_RUNNING)
			continue;
		if (outcome == OUTCOME_COMMITTED && !batch->lost)
		{
			if (*budget <= 0 || !apply_batch(shared, batch, budget))
				return false;
			continue;
		}
		batch->settled = true;
		if (outcome == OUTCOME_ABORTED)
			continue;
		invalidate_all_boards(shared, REASON_LOST_CHANGES);
		if (!finish_begun_work(shared, budget))
			return false;
	}
	return true;
}

/* Do one slice of settling, and return true if nothing of the goal is left. */
static bool
settle_slice(SharedMetric *shared, Goal goal, int budget)
{
	QueueCursor cursor = queue_open(shared);
	bool done;

	AssertLockedExclusive(shared);
	if (shared_is_loading(shared))
		return true;

	/* An unqueued commit, or an error in an earlier slice, invalidates all boards. */
	if (has_unqueued_commit(shared) || shared->changing)
	{
		shared->unqueued_seen = pg_atomic_read_u32(&shared->unqueued);
		shared->changing = true;
		invalidate_all_boards(shared, REASON_LOST_CHANGES);
	}

	shared->changing = true;
	done = finish_begun_work(shared, &budget) && settle_batches(shared, cursor, goal, &budget);
	shared->changing = false;
	if (!queue_is_empty(shared))
		queue_remove_settled(shared);
	return done;
}

/*
 * Take the boards lock, or return false if "shared" is no longer that metric's.
 * With "announce", a process that is working in slices will let us in.
 */
static bool
lock_metric(SharedMetric *shared, MetricKey key, LWLockMode mode, bool announce)
{
	if (!shared_try_lock(shared, mode))
	{
		pg_atomic_fetch_add_u32(&shared->waiters, announce);
		shared_lock(shared, mode);
		pg_atomic_fetch_sub_u32(&shared->waiters, announce);
	}
	if (shared->key == key)
		return true;
	shared_unlock(shared);
	return false;
}

/*
 * Let go of the lock between two slices.  An LWLock is not fair: without a pause
 * we would have it again before a waiting process had woken up.
 */
static void
pause_between_slices(SharedMetric *shared)
{
	shared_unlock(shared);
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < MAX_PAUSES && pg_atomic_read_u32(&shared->waiters) > 0; i++)
		pg_usleep(PAUSE_MICROSECONDS);
}

/*
 * Append to "waiting" one board's changes in the commits of a goal that are not
 * applied yet.  Return false, with none, if they have to be settled instead.
 */
static bool
collect_waiting(SharedMetric *shared, Goal goal, Label label, StringInfo waiting)
{
	QueueCursor cursor = queue_open(shared);
	bool possible = !is_half_changed(shared) && !has_unqueued_commit(shared);
	uint32 bit = batch_board_bit(label);
	Size bytes = 0;
	const Batch *batch;

	while (possible && (batch = queue_next(&cursor)) != NULL)
	{
		Outcome outcome;

		if (batch->settled || (batch->boards & bit) == 0)
			continue;
		outcome = batch->begun ? OUTCOME_COMMITTED : batch_outcome(batch, goal);
		if (outcome == OUTCOME_RUNNING || outcome == OUTCOME_ABORTED)
			continue;
		bytes += sizeof(Batch) + batch->length;
		possible = outcome == OUTCOME_COMMITTED && !batch->begun && !batch->lost &&
				   bytes <= MAX_WAITING_BYTES &&
				   change_collect(batch + 1, batch->length, batch->suspect, label, false, waiting);
	}
	if (!possible)
		waiting->len = 0;
	return possible;
}

/* Settle up to a goal and keep the boards lock, for settle_and_lock() and settle_for_snapshot(). */
static inline bool
settle(SharedMetric *shared, MetricKey key, LWLockMode mode, Goal goal, const Label *label,
	   StringInfo waiting)
{
	if (mode == LW_SHARED)
	{
		if (!lock_metric(shared, key, LW_SHARED, true))
			return false;
		if (!has_work(shared, goal))
			return true;
		shared_unlock(shared);
	}
	for (bool first = true; lock_metric(shared, key, LW_EXCLUSIVE, first); first = false)
	{
		if (!settle_slice(shared, goal, SLICE_BUDGET))
		{
			if (label != NULL && collect_waiting(shared, goal, *label, waiting))
				return true;
			pause_between_slices(shared);
			continue;
		}
		if (mode == LW_EXCLUSIVE || !first)
			return true;

		/* Let other readers copy beside us.  If work has begun meanwhile, go round once more. */
		shared_unlock(shared);
		if (!lock_metric(shared, key, LW_SHARED, true))
			return false;
		if (!is_half_changed(shared) && !shared->begun)
			return true;
		shared_unlock(shared);
	}
	return false;
}

/*
 * Take the boards lock, with every commit applied that had ended before the
 * call.  The lock may be exclusive even if shared was asked for.  Return false,
 * without the lock, if "shared" is no longer that metric's.
 */
bool
settle_and_lock(SharedMetric *shared, MetricKey key, LWLockMode mode)
{
	return settle(shared, key, mode, goal_from_now(shared, NULL), NULL, NULL);
}

/* The same, by key.  It registers the metric if need be, or raises an error. */
SharedMetric *
settle_metric(MetricKey key, LWLockMode mode)
{
	for (;;)
	{
		SharedMetric *shared = registry_find_or_add(key);

		if (shared == NULL)
			registry_report_full();
		else if (settle_and_lock(shared, key, mode))
			return shared;
	}
}

/*
 * Like settle_and_lock() for the shared lock, but apply only the commits that a
 * snapshot sees.  Others may have applied more.
 *
 * A reader of one board, which passes "label", does not wait for a backlog that
 * is mostly other boards'.  After a slice, it gets its board's share of the rest
 * in "waiting", to apply to its own copy.
 */
bool
settle_for_snapshot(SharedMetric *shared, MetricKey key, Snapshot snapshot, const Label *label,
					StringInfo waiting)
{
	return settle(shared, key, LW_SHARED, goal_from_now(shared, snapshot), label, waiting);
}

/* Make some room in the queue, unless that would mean waiting for a lock. */
void
settle_briefly(SharedMetric *shared)
{
	if (!shared_try_lock(shared, LW_EXCLUSIVE))
		return;

	/* With no launcher and no reader to load them, the queue would grow at others' cost. */
	if (shared_is_loading(shared) && shared->queue.bytes > memory_allowed() / LOADING_QUEUE_DIVISOR)
		invalidate_saved_boards(shared, "Too many commits were waiting for them to be loaded.");
	if (shared->key != 0)
		(void) settle_slice(shared, goal_from_now(shared, NULL), WRITER_BUDGET);
	shared_unlock(shared);
}

/* Apply about so many committed changes, for a writer that is about to queue as many. */
void
settle_backlog(SharedMetric *shared, MetricKey key, Size changes)
{
	Goal goal = goal_from_now(shared, NULL);
	bool done = false;

	for (Size applied = 0;
		 !done && applied < changes && lock_metric(shared, key, LW_EXCLUSIVE, false);
		 applied += SLICE_BUDGET)
	{
		done = settle_slice(shared, goal, SLICE_BUDGET);
		pause_between_slices(shared);
	}
}

/* Settle the metrics of a database, or with InvalidOid of all. */
void
settle_all_metrics(Oid database)
{
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	while ((shared = registry_next(&position, database, &key)) != NULL)
		if (settle_and_lock(shared, key, LW_SHARED))
			shared_unlock(shared);
}

/*
 * Free a dropped metric's boards, and then its SharedMetric.  Return false if a
 * transaction or a build still uses that.
 */
bool
settle_and_release(MetricKey key)
{
	SharedMetric *shared = registry_find(key);
	bool released;

	if (shared == NULL || !settle_and_lock(shared, key, LW_EXCLUSIVE))
		return false;
	if (shared_is_loading(shared))
		invalidate_saved_boards(shared, "The metric has been dropped.");
	else if (shared->directory.nodes > 0)
		invalidate_all_boards(shared, REASON_TABLE_CHANGED);
	shared_unlock(shared);
	if (!settle_and_lock(shared, key, LW_EXCLUSIVE))
		return false;
	released = registry_release(shared);
	shared_unlock(shared);
	return released;
}

/* Return a mark for settle_still_quiet(), or zero while a batch is waiting.  Needs the lock. */
uint64
settle_quiet_mark(SharedMetric *shared)
{
	uint64 activity = pg_atomic_read_u64(&shared->activity);

	AssertLocked(shared);
	pg_read_barrier();
	return queue_is_empty(shared) ? activity + shared->unqueued_seen + 1 : 0;
}

/* Has nothing at all happened to the metric since the mark? */
bool
settle_still_quiet(SharedMetric *shared, uint64 mark)
{
	unqueued_settle(shared->key);
	return mark ==
		   pg_atomic_read_u64(&shared->activity) + pg_atomic_read_u32(&shared->unqueued) + 1;
}
