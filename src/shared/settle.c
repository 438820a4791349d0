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
 * applied.  Nobody reads the boards then: each first helps to finish it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "shared/apply.h"
#include "shared/history.h"
#include "shared/outcome.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/save.h"
#include "shared/settle.h"
#include "shared/unqueued.h"
#include "util/snapshot.h"

/* How many changes or boards a slice deals with: about a millisecond's worth */
#define SLICE_BUDGET 2048

/* A writer that finds the queue full does less, as its commit is waiting. */
#define WRITER_BUDGET 256

/* Return a batch's outcome.  A commit that a given snapshot does not see counts as running. */
static Outcome
batch_outcome(const Batch *batch, Snapshot snapshot)
{
	Outcome outcome = outcome_of(batch->xid, batch->process);

	if (outcome == OUTCOME_COMMITTED && snapshot != NULL &&
		XidInMVCCSnapshot(XidFromFullTransactionId(batch->xid), snapshot))
		return OUTCOME_RUNNING;
	return outcome;
}

static bool
is_half_changed(const SharedMetric *shared)
{
	return shared->changing || shared->begun || shared->invalidating != REASON_NONE ||
		   shared_is_loading(shared);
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
has_work(SharedMetric *shared, Snapshot snapshot)
{
	QueueCursor cursor;
	const Batch *batch;

	if (is_half_changed(shared) || has_unqueued_commit(shared))
		return true;
	cursor = queue_open(shared);
	while ((batch = queue_next(&cursor)) != NULL)
		if (!batch->settled && batch_outcome(batch, snapshot) != OUTCOME_RUNNING)
			return true;
	return false;
}

/* Apply a committed batch, or the rest of it.  Return false if *budget runs out first. */
static bool
apply_batch(SharedMetric *shared, Batch *batch, int *budget)
{
	const char *changes = (const char *) (batch + 1);

	if (!batch->begun)
		shared->applied = 0;
	batch->begun = shared->begun = true;
	history_begin_commit(shared, batch->xid.value, batch->length);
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

/* Load the saved boards.  Then finish an invalidation of all boards, and a batch, if begun. */
static bool
finish_begun_work(SharedMetric *shared, int *budget)
{
	Batch *batch;

	if (shared_is_loading(shared) && !save_load_boards(shared, budget))
		return false;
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
settle_batches(SharedMetric *shared, QueueCursor cursor, Snapshot snapshot, int *budget)
{
	Batch *batch;

	while ((batch = queue_next(&cursor)) != NULL)
	{
		Outcome outcome = batch->settled ? OUTCOME_RUNNING : batch_outcome(batch, snapshot);

		if (outcome == OUTCOME_RUNNING)
			continue;
		if (outcome == OUTCOME_COMMITTED && !batch->lost)
		{
			if (!apply_batch(shared, batch, budget))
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

/*
 * Do one slice of settling, and return true if nothing is left.  With
 * "snapshot", also take one, and settle just the commits that it sees.
 */
static bool
settle_slice(SharedMetric *shared, Snapshot *snapshot, int budget)
{
	QueueCursor cursor;
	bool done;

	AssertLockedExclusive(shared);
	if (snapshot != NULL)
		*snapshot = snapshot_take();
	cursor = queue_open(shared);

	/*
	 * An unqueued commit, or an error in an earlier slice, invalidates all boards.
	 * Our snapshot may not see that commit, so end the slice and take another.
	 */
	if (has_unqueued_commit(shared) || shared->changing)
	{
		shared->unqueued_seen = pg_atomic_read_u32(&shared->unqueued);
		shared->changing = true;
		history_free(shared);
		invalidate_all_boards(shared, REASON_LOST_CHANGES);
		if (snapshot != NULL)
			budget = 0;
	}

	shared->changing = true;
	done = budget > 0 && finish_begun_work(shared, &budget) &&
		   settle_batches(shared, cursor, snapshot != NULL ? *snapshot : NULL, &budget);
	shared->changing = false;
	if (!queue_is_empty(shared))
		queue_remove_settled(shared);
	if (!done && snapshot != NULL)
		snapshot_release(snapshot);
	return done;
}

/*
 * Take the boards lock, with every commit applied that had ended before the
 * call.  The lock may be exclusive even if shared was asked for.  Return false,
 * without the lock, if "shared" is no longer that metric's.
 *
 * If "snapshot" is given, it gets one that sees exactly the commits that the
 * boards hold.  The caller must snapshot_release() it.
 */
bool
settle_and_lock(SharedMetric *shared, MetricKey key, LWLockMode mode, Snapshot *snapshot)
{
	LWLockMode held = mode;
	bool caught_up = false;

	for (;;)
	{
		shared_lock(shared, held);
		if (shared->key != key)
			break;
		if (held == LW_SHARED)
		{
			if (snapshot != NULL)
				*snapshot = snapshot_take();
			if (caught_up ? !is_half_changed(shared)
						  : !has_work(shared, snapshot != NULL ? *snapshot : NULL))
				return true;
			if (snapshot != NULL)
				snapshot_release(snapshot);
			held = LW_EXCLUSIVE;
		}
		else if (settle_slice(shared, snapshot, SLICE_BUDGET))
		{
			/* A reader copies its board under the shared lock, unless a snapshot must match. */
			if (mode == LW_EXCLUSIVE || snapshot != NULL)
				return true;
			caught_up = true;
			held = LW_SHARED;
		}
		shared_unlock(shared);
		CHECK_FOR_INTERRUPTS();
	}
	shared_unlock(shared);
	return false;
}

/* The same, by key.  It registers the metric if need be, or raises an error. */
SharedMetric *
settle_metric(MetricKey key, LWLockMode mode, Snapshot *snapshot)
{
	for (;;)
	{
		SharedMetric *shared = registry_find_or_add(key);

		if (shared == NULL)
			registry_report_full();
		else if (settle_and_lock(shared, key, mode, snapshot))
			return shared;
	}
}

/* Make some room in the queue, unless that would mean waiting for a lock or a file. */
void
settle_briefly(SharedMetric *shared)
{
	if (!shared_try_lock(shared, LW_EXCLUSIVE))
		return;
	if (shared->key != 0 && !shared_is_loading(shared))
		(void) settle_slice(shared, NULL, WRITER_BUDGET);
	shared_unlock(shared);
}

/* Settle the metrics of a database, or with InvalidOid of all. */
void
settle_all_metrics(Oid database)
{
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	while ((shared = registry_next(&position, database, &key)) != NULL)
		if (settle_and_lock(shared, key, LW_SHARED, NULL))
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

	if (shared == NULL || !settle_and_lock(shared, key, LW_EXCLUSIVE, NULL))
		return false;
	if (shared->directory.nodes > 0)
	{
		invalidate_all_boards(shared, REASON_TABLE_CHANGED);
		shared_unlock(shared);
		if (!settle_and_lock(shared, key, LW_EXCLUSIVE, NULL))
			return false;
	}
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
