/*-------------------------------------------------------------------------
 *
 * constraint.c
 *	  Whether a constraint holds for the rows that a snapshot sees.
 *
 * A snapshot from before a constraint can see rows that were deleted to make way for it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_constraint.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "planner/constraint.h"
#include "util/compat.h"

/*
 * Was a snapshot taken after a catalog's row was written?  If we wrote it, we checked
 * the table as of that moment, which a snapshot from the transaction's start is not.
 */
static bool
is_after(Snapshot snapshot, HeapTuple row)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(row->t_data);

	if (TransactionIdIsCurrentTransactionId(xmin))
		return !IsolationUsesXactSnapshot() &&
			   HeapTupleHeaderGetCmin(row->t_data) < snapshot->curcid;
	return !XidInMVCCSnapshot(xmin, snapshot);
}

/* Has a column a validated NOT NULL: for a snapshot, or without one now? */
bool
constraint_not_null(Oid relid, AttrNumber column, Snapshot snapshot)
{
	HeapTuple row = compat_not_null_row(relid, column);

	return HeapTupleIsValid(row) && compat_not_null_is_valid(row) &&
		   (snapshot == NULL || is_after(snapshot, row));
}

/*
 * Does a snapshot see no duplicate in a unique index?  One from the transaction's start
 * can see a row that another has deleted since, and also our own with the same key.
 */
bool
constraint_unique(Oid index, Snapshot snapshot)
{
	HeapTuple row = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

	return HeapTupleIsValid(row) && is_after(snapshot, row) &&
		   !(IsolationUsesXactSnapshot() && TransactionIdIsValid(GetTopTransactionIdIfAny()));
}
