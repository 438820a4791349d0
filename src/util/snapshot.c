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

/* One element for each registration, in TopTransactionContext */
static List *registered;

/* Return another reference to a snapshot from snapshot_take(). */
Snapshot
snapshot_share(Snapshot snapshot)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	registered = lappend(registered, NULL);
	MemoryContextSwitchTo(caller);
	snapshot = RegisterSnapshotOnOwner(snapshot, TopTransactionResourceOwner);
	llast(registered) = snapshot;
	return snapshot;
}

/*
 * Return a new snapshot, whose command id the caller may change.  It is a copy
 * of a catalog snapshot, because GetLatestSnapshot() refuses in parallel mode.
 */
Snapshot
snapshot_take(void)
{
	Snapshot snapshot;

	InvalidateCatalogSnapshot();
	snapshot = snapshot_share(GetNonHistoricCatalogSnapshot(InvalidOid));
	InvalidateCatalogSnapshot();
	return snapshot;
}

/* Release a reference, if there is one, and clear it. */
void
snapshot_release(Snapshot *snapshot)
{
	for (int i = list_length(registered) - 1; *snapshot != NULL && i >= 0; i--)
		if (list_nth(registered, i) == *snapshot)
		{
			registered = list_delete_nth_cell(registered, i);
			UnregisterSnapshotFromOwner(*snapshot, TopTransactionResourceOwner);
			break;
		}
	*snapshot = NULL;
}

void
snapshot_end_transaction(void)
{
	List *left = registered;
	ListCell *cell;

	registered = NIL;
	foreach(cell, left)
		UnregisterSnapshotFromOwner(lfirst(cell), TopTransactionResourceOwner);
}
