/*-------------------------------------------------------------------------
 *
 * horizon.c
 *	  Does a snapshot see all of some commits that are not listed?
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/procarray.h"

#include "shared/horizon.h"
#include "util/compat.h"

/* Return a horizon that covers every transaction that has ended by now. */
Horizon
horizon_of_all_commits(void)
{
	FullTransactionId completed;

	LWLockAcquire(ProcArrayLock, LW_SHARED);
	completed = TransamVariables->latestCompletedXid;
	LWLockRelease(ProcArrayLock);
	return (Horizon){.newest = completed, .completed = XidFromFullTransactionId(completed)};
}

/*
 * Make a horizon cover one more commit, which the caller has found to have ended.
 * This runs for every commit, so it spares ProcArrayLock: the 32 bits that it
 * reads cannot be torn.
 */
void
horizon_add_commit(Horizon *horizon, FullTransactionId xid)
{
	const volatile FullTransactionId *completed = &TransamVariables->latestCompletedXid;

	if (FullTransactionIdFollows(xid, horizon->newest))
		horizon->newest = xid;
	pg_read_barrier();
	horizon->completed = XidFromFullTransactionId(*completed);
}

/*
 * Return the oldest xid that can be compared with a snapshot's.  Every snapshot
 * sees the older commits, although wraparound makes them look like future ones.
 */
FullTransactionId
horizon_oldest_comparable(void)
{
	uint64 next = ReadNextFullTransactionId().value;

	return FullTransactionIdFromU64(next > PG_INT32_MAX ? next - PG_INT32_MAX : 0);
}

/*
 * Does a snapshot see all commits of a horizon?  "outside" lists, as Oids, xids
 * that are known not to be among them.
 *
 * A snapshot misses the xids from its xmax on, and those that it found running.
 * So the horizon must end before xmax, and none of the running ones up to the
 * horizon may have committed since.
 */
bool
horizon_is_seen(const Horizon *horizon, Snapshot snapshot, const List *outside)
{
	TransactionId newest = XidFromFullTransactionId(horizon->newest);
	const TransactionId *running = snapshot->xip;
	uint32 count = snapshot->xcnt;

	if (horizon_is_plainly_seen(horizon, snapshot))
		return true;
	if (!TransactionIdPrecedes(newest, snapshot->xmax))
		return FullTransactionIdPrecedes(horizon->newest, horizon_oldest_comparable());

	/*
	 * A standby's snapshot has them in subxip.  An overflow drops only subtransactions
	 * from that, and those that are left can only make the test fail.
	 */
	if (snapshot->takenDuringRecovery)
	{
		running = snapshot->subxip;
		count = snapshot->subxcnt;
	}
	for (uint32 i = 0; i < count; i++)
	{
		TransactionId xid = running[i];

		if (TransactionIdPrecedesOrEquals(xid, newest) && !list_member_oid(outside, xid) &&
			!TransactionIdIsInProgress(xid) && TransactionIdDidCommit(xid))
			return false;
	}
	return true;
}
