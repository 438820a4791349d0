/*-------------------------------------------------------------------------
 *
 * replicated_truncate.c
 *	  Noticing that a subscription has truncated a partition.
 *
 * A subscription's worker does not call the object access hook for the tables that
 * it truncates, and a partition has no statement trigger of ours.  What does show
 * is that the table's relation cache entry is invalidated while the worker holds
 * an AccessExclusiveLock on it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "storage/lock.h"
#include "utils/memutils.h"

#include "util/compat.h"
#include "write/ddl.h"
#include "write/replicated_truncate.h"

static List *truncated; /* OIDs, in TopTransactionContext */

/* Remember the relation if we may have truncated it.  No catalog may be read here. */
void
replicated_truncate_relation_changed(Oid relid)
{
	MemoryContext caller;
	LOCKTAG tag;

	if (!IsLogicalWorker() || !OidIsValid(relid) || !IsTransactionState())
		return;
	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	if (!compat_lock_held(&tag, AccessExclusiveLock))
		return;
	caller = MemoryContextSwitchTo(TopTransactionContext);
	truncated = list_append_unique_oid(truncated, relid);
	MemoryContextSwitchTo(caller);
}

/* Invalidate the truncated tables' metrics.  Call it before the commit's changes are staged. */
void
replicated_truncate_report(void)
{
	ListCell *cell;

	foreach(cell, truncated)
		ddl_invalidate_table(lfirst_oid(cell), ROWS_COME);
}

void
replicated_truncate_end_transaction(void)
{
	truncated = NIL;
}
