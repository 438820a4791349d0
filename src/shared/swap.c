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
swap_begin(Slot *slot)
{
	Snapshot snapshot = queue_settle_to_snapshot(slot);

	slot->building = true;
	slot->kept_all = true;
	pg_atomic_write_u64(&slot->rows_scanned, 0);
	return snapshot;
}

/* Applies the kept changes to keys from "cutoff" up. */
static DirectoryResult
replay_kept(Slot *slot, Directory *directory, BoardKey cutoff)
{
	const char *data = memory_address(slot->kept.data);
	DirectoryResult result = DIRECTORY_OK;

	for (Size offset = 0; result == DIRECTORY_OK && offset < slot->kept.length;)
	{
		const Change *change = (const Change *) (data + offset);

		if (change->key >= cutoff)
			result = directory_apply(directory, change);
		offset += change_size(change);
	}
	return result;
}

static void
count_fault(const Slot *slot, const char *what)
{
	control_count_fault(metric_key_database(slot->key), metric_key_trigger(slot->key), what);
}

/*
 * Brings the built boards up to date and exchanges them for the slot's.  That
 * is left undone if the result is not OK, or if Slot.kept_all is false.
 */
DirectoryResult
swap_boards(Slot *slot, Directory *built, uint64 fingerprint)
{
	DirectoryResult result;
	Directory old;

	queue_settle(slot);
	if (!slot->kept_all)
		return DIRECTORY_OK;
	result = replay_kept(slot, built, 0);
	if (result == DIRECTORY_ENTRY_MISSING)
		count_fault(slot, "a commit removed an entry that the build did not see");
	if (result != DIRECTORY_OK)
		return result;
	if (slot_serves(slot, fingerprint) && !directory_same_contents(built, &slot->directory))
		count_fault(slot, "a rebuild disagreed with the boards that it replaced");

	old = slot->directory;
	slot->directory = *built;
	*built = old;
	slot->has_boards = true;
	slot->condemned = false;
	slot->fingerprint = fingerprint;
	slot->need = REASON_NONE;
	slot_note_activity(slot);
	control_wake_launcher();
	return DIRECTORY_OK;
}

/* The same for a refill: "part" has all the entries from "cutoff" up. */
void
swap_top(Slot *slot, Directory *part, BoardKey cutoff)
{
	DirectoryResult result;

	queue_settle(slot);
	if (!slot->kept_all || !slot->has_boards)
		return;
	result = replay_kept(slot, part, cutoff);
	if (result == DIRECTORY_OK)
		result = directory_refill(&slot->directory, part);
	if (result != DIRECTORY_OK)
	{
		slot_void_after(slot, result);
		return;
	}
	slot->need = slot->condemned ? REASON_FAULT : REASON_NONE;
	slot->directory.flags |= BOARD_UNINSPECTED;
	slot_note_activity(slot);
	control_wake_launcher();
}

void
swap_end(Slot *slot)
{
	slot->building = false;
	shared_buffer_free(&slot->kept);
}
