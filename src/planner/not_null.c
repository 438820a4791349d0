/*-------------------------------------------------------------------------
 *
 * not_null.c
 *	  Whether a column's NOT NULL holds, now and for a snapshot.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_constraint.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "planner/not_null.h"
#include "util/compat.h"

/*
 * Has a column a validated NOT NULL?  If "snapshot" is given, it must see the
 * constraint too: an older one can see rows that were deleted to make way for it.
 */
bool
not_null_holds(Oid relid, AttrNumber column, Snapshot snapshot)
{
	HeapTuple row = compat_not_null_row(relid, column);
	TransactionId xmin;

	if (!HeapTupleIsValid(row) || !compat_not_null_is_valid(row))
		return false;
	if (snapshot == NULL)
		return true;
	xmin = HeapTupleHeaderGetXmin(row->t_data);
	if (TransactionIdIsCurrentTransactionId(xmin))
	{
		/* We checked the rows with a snapshot of that moment, which one from the transaction's
		 * start may predate. */
		return !IsolationUsesXactSnapshot() &&
			   HeapTupleHeaderGetCmin(row->t_data) < snapshot->curcid;
	}
	return !XidInMVCCSnapshot(xmin, snapshot);
}
