/*-------------------------------------------------------------------------
 *
 * queue.c
 *	  The commit queue: stage before commit, settle after.
 *
 * src/README.md says why this is right.  Writers settle only when the queue is
 * full, so most commits cost one short copy under the slot's lock.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "shared/control.h"
#include "shared/memory.h"
#include "shared/outcome.h"
#include "shared/queue.h"
#include "shared/recent.h"
#include "shared/registry.h"
#include "shared/unqueued.h"

/* One transaction's changes follow this header, removals first. */
typedef struct Batch
{
	FullTransactionId xid;
	uint32 length; /* with the header */
	uint32 process : 24;
	uint32 voids : 7; /* a BuildReason */
	uint32 settled : 1;
} Batch;

static char *
queue_data(SharedMetric *shared)
{
	return shared->queue.capacity > 0 ? memory_address(shared->queue.data)
									  : (char *) shared->first_queue;
}

static Size
queue_room(const SharedMetric *shared)
{
	return Max(shared->queue.capacity, FIRST_QUEUE_BYTES) - shared->queue.length;
}

/* A commit's changes are unknown, to the boards and to a running build alike. */
static void
lose_track(SharedMetric *shared, BuildReason reason)
{
	shared->commits++;
	shared->kept_all = false;
	if (reason != REASON_LOST_CHANGES)
		shared->history.failure.retry_at = 0;
	shared_invalidate(shared, reason);
}

static void
keep_for_build(SharedMetric *shared, const void *changes, Size length)
{
	SharedBuffer *kept = &shared->kept;

	if (length > kept->capacity - kept->length &&
		!shared_buffer_reserve(kept, memory_address(kept->data), length))
	{
		shared->kept_all = false;
		shared_buffer_free(kept);
		return;
	}
	memcpy((char *) memory_address(kept->data) + kept->length, changes, length);
	kept->length += length;
}

static void
apply_batch(SharedMetric *shared, const Batch *batch)
{
	const Change *change = (const Change *) (batch + 1);
	const Change *end = (const Change *) ((const char *) batch + batch->length);

	shared->commits++;
	if (shared->building && shared->kept_all)
		keep_for_build(shared, change, batch->length - sizeof(Batch));
	if (shared->has_boards && shared->directory.labelled)
		recent_add(shared, change, batch->length - sizeof(Batch));
	shared->directory.clock = shared->commits;
	for (; shared->has_boards && change < end; change = change_next(change))
	{
		DirectoryResult result = directory_apply(&shared->directory, change);

		if (result != DIRECTORY_OK)
			shared_invalidate_after(shared, result);
	}
}

static void
settle_batch(SharedMetric *shared, Batch *batch, Snapshot snapshot)
{
	Outcome outcome = outcome_of(batch->xid, batch->process);

	if (outcome == OUTCOME_RUNNING)
		return;
	if (outcome == OUTCOME_COMMITTED && snapshot != NULL &&
		XidInMVCCSnapshot(XidFromFullTransactionId(batch->xid), snapshot))
		return;

	shared->changing = true;
	if (outcome == OUTCOME_FORGOTTEN)
		lose_track(shared, REASON_LOST_CHANGES);
	else if (outcome == OUTCOME_COMMITTED && batch->voids != REASON_NONE)
		lose_track(shared, batch->voids);
	else if (outcome == OUTCOME_COMMITTED)
		apply_batch(shared, batch);
	batch->settled = true;
	shared->changing = false;
}

/* Nothing may fail half way through this, so it is a pass of its own. */
static void
remove_settled(SharedMetric *shared, char *data)
{
	Size kept = 0;
	Size length;

	for (Size offset = 0; offset < shared->queue.length; offset += length)
	{
		const Batch *batch = (const Batch *) (data + offset);

		length = batch->length;
		if (batch->settled)
			continue;
		if (kept != offset)
			memmove(data + kept, batch, length);
		kept += length;
	}
	shared->queue.length = kept;
	if (kept == 0 && shared->queue.capacity > 0)
		shared_buffer_free(&shared->queue);
}

static void
settle_batches(SharedMetric *shared, Snapshot snapshot)
{
	char *data = queue_data(shared);
	Batch *batch;

	for (Size offset = 0; offset < shared->queue.length; offset += batch->length)
	{
		batch = (Batch *) (data + offset);
		if (!batch->settled)
			settle_batch(shared, batch, snapshot);
	}
	remove_settled(shared, data);
}

/* Voids the boards if a stray or an error has spoiled them, and says so. */
static bool
settle_losses(SharedMetric *shared)
{
	uint32 strays;

	unqueued_settle();
	strays = pg_atomic_read_u32(&shared->strays);
	if (strays == shared->strays_seen && !shared->changing)
		return false;
	lose_track(shared, REASON_LOST_CHANGES);
	shared->strays_seen = strays;
	shared->changing = false;
	return true;
}

/* Applies the batches that have committed, in order, and drops the aborted. */
void
queue_settle(SharedMetric *shared)
{
	settle_losses(shared);
	if (shared->queue.length > 0)
		settle_batches(shared, NULL);
}

/*
 * Takes a snapshot, and settles just the commits that it sees.  The boards then
 * match the snapshot, and it sees no batch that settles later.
 */
Snapshot
queue_settle_to_snapshot(SharedMetric *shared)
{
	Snapshot snapshot = queue_fresh_snapshot();

	/* We cannot tell on which side of the snapshot a stray committed. */
	while (settle_losses(shared))
	{
		UnregisterSnapshot(snapshot);
		snapshot = queue_fresh_snapshot();
	}
	settle_batches(shared, snapshot);
	return snapshot;
}

/*
 * A registered snapshot of this moment, whatever the isolation level.  Unlike
 * GetLatestSnapshot(), a catalog snapshot may be taken in parallel mode.
 */
Snapshot
queue_fresh_snapshot(void)
{
	Snapshot snapshot;

	InvalidateCatalogSnapshot();
	snapshot = RegisterSnapshot(GetNonHistoricCatalogSnapshot(InvalidOid));
	InvalidateCatalogSnapshot();
	return snapshot;
}

void
queue_settle_all(Oid database)
{
	int position = 0;
	SharedMetric *shared;

	while ((shared = registry_lock_next(&position, database)) != NULL)
	{
		queue_settle(shared);
		shared_unlock(shared);
	}
}

/*
 * DETACH CONCURRENTLY takes a partition out of the table while its writers go
 * on, and their changes do not say where they were made.  So once for each such
 * fingerprint, the commit of every transaction that has begun will void.
 */
void
queue_distrust_running(SharedMetric *shared, uint64 fingerprint)
{
	char *data = queue_data(shared);

	if (shared->distrusted_for == fingerprint)
		return;
	shared->distrusted_for = fingerprint;
	shared->distrusted_until = GetCurrentTimestamp();
	for (Size offset = 0; offset < shared->queue.length;
		 offset += ((Batch *) (data + offset))->length)
		((Batch *) (data + offset))->voids = REASON_TABLE_CHANGED;
}

/* For queue_still_quiet(), after settling; zero while a batch is waiting. */
uint64
queue_quiet_mark(SharedMetric *shared)
{
	return shared->queue.length > 0
			   ? 0
			   : pg_atomic_read_u64(&shared->activity) + shared->strays_seen + 1;
}

/* Has nothing at all happened to the slot since the mark? */
bool
queue_still_quiet(SharedMetric *shared, uint64 mark)
{
	return !unqueued_any() &&
		   mark == pg_atomic_read_u64(&shared->activity) + pg_atomic_read_u32(&shared->strays) + 1;
}

static bool
make_room(SharedMetric *shared, Size length)
{
	if (length <= queue_room(shared))
		return true;
	queue_settle(shared);

	/* Grow early too, or every commit would pass over the waiting batches. */
	if (length + shared->queue.length / 2 > queue_room(shared))
		shared_buffer_reserve(&shared->queue, queue_data(shared), length);
	return length <= queue_room(shared);
}

static bool
append_batch(SharedMetric *shared, BuildReason voids, const char *changes, Size length)
{
	Batch *batch;

	if (!make_room(shared, sizeof(Batch) + length))
		return false;
	batch = (Batch *) (queue_data(shared) + shared->queue.length);
	*batch = (Batch){GetTopFullTransactionId(), sizeof(Batch) + length, outcome_my_process(), voids,
					 false};
	if (length > 0)
		memcpy(batch + 1, changes, length);
	shared->queue.length += batch->length;
	shared_note_activity(shared);
	return true;
}

/* The caller has an xid.  Short of memory, this loses detail but never word. */
void
queue_stage(MetricKey key, BuildReason voids, const char *changes, Size length)
{
	SharedMetric *shared;
	bool staged = false;

	unqueued_settle();
	shared = registry_lock_or_create(key);
	if (shared != NULL)
	{
		if (GetCurrentTransactionStartTimestamp() <= shared->distrusted_until)
			voids = REASON_TABLE_CHANGED;
		staged = append_batch(shared, voids, changes, length) ||
				 append_batch(shared, REASON_LOST_CHANGES, NULL, 0);
		shared_unlock(shared);
	}
	if (!staged)
		unqueued_add(GetTopFullTransactionId(), key);
	control_wake_launcher();
}
