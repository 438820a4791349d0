/*-------------------------------------------------------------------------
 *
 * outcome.c
 *	  Has a transaction committed?
 *
 * A commit's last act is to set a flag in a table indexed by xid.  The flag is
 * only a shortcut: it comes after the rows are visible, a later xid overwrites
 * it, and COMMIT PREPARED never sets it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/shmem.h"

#include "shared/outcome.h"
#include "util/compat.h"

#define COMMIT_FLAGS 4096

static pg_atomic_uint64 *commit_flags;

Size
outcome_shmem_size(void)
{
	return COMMIT_FLAGS * sizeof(pg_atomic_uint64);
}

void
outcome_shmem_init(void)
{
	bool found;

	commit_flags = ShmemInitStruct("approx_rank commit flags", outcome_shmem_size(), &found);
	for (int i = 0; !found && i < COMMIT_FLAGS; i++)
		pg_atomic_init_u64(&commit_flags[i], 0);
}

/* Return this backend's number, which lets others see quickly that its transaction still runs. */
int
outcome_my_process(void)
{
	return (int) (MyProc - ProcGlobal->allProcs);
}

/* Set the flag.  This runs after commit, so it must not fail. */
void
outcome_flag_commit(FullTransactionId xid)
{
	pg_atomic_write_u64(&commit_flags[xid.value % COMMIT_FLAGS], xid.value);
}

static Outcome
ask_commit_log(FullTransactionId full_xid)
{
	TransactionId xid = XidFromFullTransactionId(full_xid);
	Outcome outcome = OUTCOME_FORGOTTEN;

	if (ReadNextFullTransactionId().value - full_xid.value >= PG_INT32_MAX)
		return outcome;
	LWLockAcquire(XactTruncationLock, LW_SHARED);
	if (!TransactionIdPrecedes(xid, TransamVariables->oldestClogXid))
		outcome = TransactionIdDidCommit(xid) ? OUTCOME_COMMITTED : OUTCOME_ABORTED;
	LWLockRelease(XactTruncationLock);
	return outcome;
}

/*
 * Return a transaction's outcome as a new snapshot would see it.
 *
 * "process" is where the transaction ran, if known.  The caller must have taken
 * a snapshot lately, as TransactionIdIsInProgress() relies on RecentXmin.
 */
Outcome
outcome_of(FullTransactionId full_xid, int process)
{
	TransactionId xid = XidFromFullTransactionId(full_xid);

	if (pg_atomic_read_u64(&commit_flags[full_xid.value % COMMIT_FLAGS]) == full_xid.value)
		return OUTCOME_COMMITTED;

	/*
	 * The commit log says "committed" before anyone can see the rows, for as
	 * long as a synchronous standby takes.  So, like a visibility check, ask
	 * first whether it runs; its process mostly tells without ProcArrayLock.
	 */
	if (process != NO_PROCESS &&
		*(volatile TransactionId *) &ProcGlobal->allProcs[process].xid == xid)
		return OUTCOME_RUNNING;
	if (TransactionIdIsInProgress(xid))
		return OUTCOME_RUNNING;
	return ask_commit_log(full_xid);
}
