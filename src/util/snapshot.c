/*-------------------------------------------------------------------------
 *
 * snapshot.c
 *	  Snapshots of this moment, whatever the isolation level.
 *
 * A statement keeps such a snapshot across the subtransactions of the functions
 * that it calls.  So it belongs to the top transaction, and this file releases
 * those that a caught error has left behind.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "util/snapshot.h"

/* The newest last; in TopTransactionContext */
static List *registered;

/*
 * Return a new snapshot, whose command id the caller may change.  It is a copy
 * of a catalog snapshot, because GetLatestSnapshot() refuses in parallel mode.
 */
Snapshot
snapshot_take(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Snapshot snapshot;

	/* Make its place first, so that no error can come between registering and listing it. */
	registered = lappend(registered, NULL);
	MemoryContextSwitchTo(caller);

	InvalidateCatalogSnapshot();
	snapshot = RegisterSnapshotOnOwner(GetNonHistoricCatalogSnapshot(InvalidOid),
									   TopTransactionResourceOwner);
	llast(registered) = snapshot;
	InvalidateCatalogSnapshot();
	return snapshot;
}

/* Release a snapshot from snapshot_take(), if there is one, and clear it. */
void
snapshot_release(Snapshot *snapshot)
{
	int i = *snapshot != NULL ? list_length(registered) - 1 : -1;

	while (i >= 0 && list_nth(registered, i) != *snapshot)
		i--;
	if (i >= 0)
	{
		registered = list_delete_nth_cell(registered, i);
		UnregisterSnapshotFromOwner(*snapshot, TopTransactionResourceOwner);
	}
	*snapshot = NULL;
}

/* Release all that are left. */
void
snapshot_end_transaction(void)
{
	List *left = registered;
	ListCell *cell;

	registered = NIL;
	foreach(cell, left)
		UnregisterSnapshotFromOwner(lfirst(cell), TopTransactionResourceOwner);
}
