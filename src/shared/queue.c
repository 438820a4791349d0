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
queue_data(Slot *slot)
{
	return slot->queue.capacity > 0 ? memory_address(slot->queue.data) : (char *) slot->first_queue;
}

static Size
queue_room(const Slot *slot)
{
	return Max(slot->queue.capacity, SLOT_QUEUE_BYTES) - slot->queue.length;
}

/* A commit's changes are unknown, to the boards and to a running build alike. */
static void
lose_track(Slot *slot, BuildReason reason)
{
	slot->commits++;
	slot->kept_all = false;
	if (reason != REASON_LOST_CHANGES)
		slot->history.failure.retry_at = 0;
	slot_void(slot, reason);
}

static void
keep_for_build(Slot *slot, const void *changes, Size length)
{
	SharedBuffer *kept = &slot->kept;

	if (length > kept->capacity - kept->length &&
		!shared_buffer_reserve(kept, memory_address(kept->data), length))
	{
		slot->kept_all = false;
		shared_buffer_free(kept);
		return;
	}
	memcpy((char *) memory_address(kept->data) + kept->length, changes, length);
	kept->length += length;
}

static void
apply_batch(Slot *slot, const Batch *batch)
{
	const Change *change = (const Change *) (batch + 1);
	const Change *end = (const Change *) ((const char *) batch + batch->length);

	slot->commits++;
	if (slot->building && slot->kept_all)
		keep_for_build(slot, change, batch->length - sizeof(Batch));
	if (slot->has_boards && slot->directory.labelled)
		recent_add(slot, change, batch->length - sizeof(Batch));
	slot->directory.clock = slot->commits;
	for (; slot->has_boards && change < end; change = change_next(change))
	{
		DirectoryResult result = directory_apply(&slot->directory, change);

		if (result != DIRECTORY_OK)
			slot_void_after(slot, result);
	}
}

static void
settle_batch(Slot *slot, Batch *batch, Snapshot snapshot)
{
	Outcome outcome = outcome_of(batch->xid, batch->process);

	if (outcome == OUTCOME_RUNNING)
		return;
	if (outcome == OUTCOME_COMMITTED && snapshot != NULL &&
		XidInMVCCSnapshot(XidFromFullTransactionId(batch->xid), snapshot))
		return;

	slot->changing = true;
	if (outcome == OUTCOME_FORGOTTEN)
		lose_track(slot, REASON_LOST_CHANGES);
	else if (outcome == OUTCOME_COMMITTED && batch->voids != REASON_NONE)
		lose_track(slot, batch->voids);
	else if (outcome == OUTCOME_COMMITTED)
		apply_batch(slot, batch);
	batch->settled = true;
	slot->changing = false;
}

/* Nothing may fail half way through this, so it is a pass of its own. */
static void
remove_settled(Slot *slot, char *data)
{
	Size kept = 0;
	Size length;

	for (Size offset = 0; offset < slot->queue.length; offset += length)
	{
		const Batch *batch = (const Batch *) (data + offset);

		length = batch->length;
		if (batch->settled)
			continue;
		if (kept != offset)
			memmove(data + kept, batch, length);
		kept += length;
	}
	slot->queue.length = kept;
	if (kept == 0 && slot->queue.capacity > 0)
		shared_buffer_free(&slot->queue);
}

static void
settle_batches(Slot *slot, Snapshot snapshot)
{
	char *data = queue_data(slot);
	Batch *batch;

	for (Size offset = 0; offset < slot->queue.length; offset += batch->length)
	{
		batch = (Batch *) (data + offset);
		if (!batch->settled)
			settle_batch(slot, batch, snapshot);
	}
	remove_settled(slot, data);
}

/* Voids the boards if a stray or an error has spoiled them, and says so. */
static bool
settle_losses(Slot *slot)
{
	uint32 strays;

	stray_settle();
	strays = pg_atomic_read_u32(&slot->strays);
	if (strays == slot->strays_seen && !slot->changing)
		return false;
	lose_track(slot, REASON_LOST_CHANGES);
	slot->strays_seen = strays;
	slot->changing = false;
	return true;
}

/* Applies the batches that have committed, in order, and drops the aborted. */
void
queue_settle(Slot *slot)
{
	settle_losses(slot);
	if (slot->queue.length > 0)
		settle_batches(slot, NULL);
}

/*
 * Takes a snapshot, and settles just the commits that it sees.  The boards then
 * match the snapshot, and it sees no batch that settles later.
 */
Snapshot
queue_settle_to_snapshot(Slot *slot)
{
	Snapshot snapshot = queue_fresh_snapshot();

	/* We cannot tell on which side of the snapshot a stray committed. */
	while (settle_losses(slot))
	{
		UnregisterSnapshot(snapshot);
		snapshot = queue_fresh_snapshot();
	}
	settle_batches(slot, snapshot);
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
	Slot *slot;

	while ((slot = registry_lock_next(&position, database)) != NULL)
	{
		queue_settle(slot);
		slot_unlock(slot);
	}
}

/*
 * DETACH CONCURRENTLY takes a partition out of the table while its writers go
 * on, and their changes do not say where they were made.  So once for each such
 * fingerprint, the commit of every transaction that has begun will void.
 */
void
queue_distrust_running(Slot *slot, uint64 fingerprint)
{
	char *data = queue_data(slot);

	if (slot->distrusted_for == fingerprint)
		return;
	slot->distrusted_for = fingerprint;
	slot->distrusted_until = GetCurrentTimestamp();
	for (Size offset = 0; offset < slot->queue.length;
		 offset += ((Batch *) (data + offset))->length)
		((Batch *) (data + offset))->voids = REASON_TABLE_CHANGED;
}

/* For queue_still_quiet(), after settling; zero while a batch is waiting. */
uint64
queue_quiet_mark(Slot *slot)
{
	return slot->queue.length > 0 ? 0 : pg_atomic_read_u64(&slot->activity) + slot->strays_seen + 1;
}

/* Has nothing at all happened to the slot since the mark? */
bool
queue_still_quiet(Slot *slot, uint64 mark)
{
	return !stray_any() &&
		   mark == pg_atomic_read_u64(&slot->activity) + pg_atomic_read_u32(&slot->strays) + 1;
}

static bool
make_room(Slot *slot, Size length)
{
	if (length <= queue_room(slot))
		return true;
	queue_settle(slot);

	/* Grow early too, or every commit would pass over the waiting batches. */
	if (length + slot->queue.length / 2 > queue_room(slot))
		shared_buffer_reserve(&slot->queue, queue_data(slot), length);
	return length <= queue_room(slot);
}

static bool
append_batch(Slot *slot, BuildReason voids, const char *changes, Size length)
{
	Batch *batch;

	if (!make_room(slot, sizeof(Batch) + length))
		return false;
	batch = (Batch *) (queue_data(slot) + slot->queue.length);
	*batch = (Batch){GetTopFullTransactionId(), sizeof(Batch) + length, outcome_my_process(), voids,
					 false};
	if (length > 0)
		memcpy(batch + 1, changes, length);
	slot->queue.length += batch->length;
	slot_note_activity(slot);
	return true;
}

/* The caller has an xid.  Short of memory, this loses detail but never word. */
void
queue_stage(MetricKey key, BuildReason voids, const char *changes, Size length)
{
	Slot *slot;
	bool staged = false;

	stray_settle();
	slot = registry_lock_or_create(key);
	if (slot != NULL)
	{
		if (GetCurrentTransactionStartTimestamp() <= slot->distrusted_until)
			voids = REASON_TABLE_CHANGED;
		staged = append_batch(slot, voids, changes, length) ||
				 append_batch(slot, REASON_LOST_CHANGES, NULL, 0);
		slot_unlock(slot);
	}
	if (!staged)
		stray_add(GetTopFullTransactionId(), key);
	control_wake_launcher();
}
