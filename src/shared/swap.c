/*-------------------------------------------------------------------------
 *
 * swap.c
 *	  A build's dealings with its slot: begin, swap, end.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/control.h"
#include "shared/memory.h"
#include "shared/queue.h"
#include "shared/swap.h"

/*
 * Returns the snapshot to scan with, and from then on keeps every change that
 * settles.  Both happen under one hold of the lock, so the kept changes are
 * exactly those that the snapshot lacks.
 */
Snapshot
swap_begin(SharedMetric *shared)
{
	Snapshot snapshot = queue_settle_to_snapshot(shared);

	shared->building = true;
	shared->kept_all = true;
	pg_atomic_write_u64(&shared->rows_scanned, 0);
	return snapshot;
}

/* Applies the kept changes to keys from "cutoff" up. */
static DirectoryResult
replay_kept(SharedMetric *shared, Directory *directory, BoardKey cutoff)
{
	const char *data = memory_address(shared->kept.data);
	DirectoryResult result = DIRECTORY_OK;

	for (Size offset = 0; result == DIRECTORY_OK && offset < shared->kept.length;)
	{
		const Change *change = (const Change *) (data + offset);

		if (change->key >= cutoff)
			result = directory_apply(directory, change);
		offset += change_size(change);
	}
	return result;
}

static void
count_fault(const SharedMetric *shared, const char *what)
{
	control_count_fault(metric_key_database(shared->key), metric_key_trigger(shared->key), what);
}

/*
 * Brings the built boards up to date and exchanges them for the slot's.  That
 * is left undone if the result is not OK, or if SharedMetric.kept_all is false.
 */
DirectoryResult
swap_boards(SharedMetric *shared, Directory *built, uint64 fingerprint)
{
	DirectoryResult result;
	Directory old;

	queue_settle(shared);
	if (!shared->kept_all)
		return DIRECTORY_OK;
	result = replay_kept(shared, built, 0);
	if (result == DIRECTORY_ENTRY_MISSING)
		count_fault(shared, "a commit removed an entry that the build did not see");
	if (result != DIRECTORY_OK)
		return result;
	if (shared_serves(shared, fingerprint) && !directory_same_contents(built, &shared->directory))
		count_fault(shared, "a rebuild disagreed with the boards that it replaced");

	old = shared->directory;
	shared->directory = *built;
	*built = old;
	shared->has_boards = true;
	shared->condemned = false;
	shared->fingerprint = fingerprint;
	shared->need = REASON_NONE;
	shared_note_activity(shared);
	control_wake_launcher();
	return DIRECTORY_OK;
}

/* The same for a refill: "part" has all the entries from "cutoff" up. */
void
swap_top(SharedMetric *shared, Directory *part, BoardKey cutoff)
{
	DirectoryResult result;

	queue_settle(shared);
	if (!shared->kept_all || !shared->has_boards)
		return;
	result = replay_kept(shared, part, cutoff);
	if (result == DIRECTORY_OK)
		result = directory_refill(&shared->directory, part);
	if (result != DIRECTORY_OK)
	{
		shared_invalidate_after(shared, result);
		return;
	}
	shared->need = shared->condemned ? REASON_FAULT : REASON_NONE;
	shared->directory.flags |= BOARD_UNINSPECTED;
	shared_note_activity(shared);
	control_wake_launcher();
}

void
swap_end(SharedMetric *shared)
{
	shared->building = false;
	shared_buffer_free(&shared->kept);
}
