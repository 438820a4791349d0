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

/*
 * A snapshot is registered once, and its references are counted here.  A resource
 * owner takes quadratic time to remember the same one again and again.
 */
typedef struct Registration
{
	Snapshot snapshot; /* NULL if an error kept it from being registered */
	int64 references;
} Registration;

/* The newest last; in TopTransactionContext */
static List *registered;

/* Return a snapshot's place in the list, or -1. */
static int
find_registration(Snapshot snapshot)
{
	int i = list_length(registered) - 1;

	while (i >= 0 && ((Registration *) list_nth(registered, i))->snapshot != snapshot)
		i--;
	return i;
}

/* Return another reference to a snapshot from snapshot_take(). */
Snapshot
snapshot_share(Snapshot snapshot)
{
	((Registration *) list_nth(registered, find_registration(snapshot)))->references++;
	return snapshot;
}

/*
 * Return a new snapshot, whose command id the caller may change.  It is a copy
 * of a catalog snapshot, because GetLatestSnapshot() refuses in parallel mode.
 */
Snapshot
snapshot_take(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Registration *registration = palloc0(sizeof(Registration));

	registered = lappend(registered, registration);
	MemoryContextSwitchTo(caller);

	InvalidateCatalogSnapshot();
	registration->snapshot = RegisterSnapshotOnOwner(GetNonHistoricCatalogSnapshot(InvalidOid),
													 TopTransactionResourceOwner);
	registration->references = 1;
	InvalidateCatalogSnapshot();
	return registration->snapshot;
}

/* Release a reference, if there is one, and clear it. */
void
snapshot_release(Snapshot *snapshot)
{
	int i = *snapshot != NULL ? find_registration(*snapshot) : -1;
	Registration *registration = i >= 0 ? list_nth(registered, i) : NULL;

	*snapshot = NULL;
	if (registration == NULL || --registration->references > 0)
		return;
	registered = list_delete_nth_cell(registered, i);
	UnregisterSnapshotFromOwner(registration->snapshot, TopTransactionResourceOwner);
	pfree(registration);
}

void
snapshot_end_transaction(void)
{
	List *left = registered;
	ListCell *cell;

	registered = NIL;
	foreach(cell, left)
		UnregisterSnapshotFromOwner(((Registration *) lfirst(cell))->snapshot,
									TopTransactionResourceOwner);
}
