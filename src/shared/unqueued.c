/*-------------------------------------------------------------------------
 *
 * unqueued.c
 *	  Transactions whose changes are in no queue.
 *
 * A transaction becomes a stray when it finds no slot or no room, or when it
 * was prepared before the server started.  Its commit voids the metrics that it
 * may have changed.  The list has a place for every transaction that can run at
 * once, so this last resort cannot fail.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/twophase.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "storage/shmem.h"

#include "shared/control.h"
#include "shared/outcome.h"
#include "shared/registry.h"
#include "shared/unqueued.h"
#include "util/compat.h"

typedef struct UnqueuedXact
{
	FullTransactionId xid;
	Oid database; /* InvalidOid: any */
	Oid trigger;  /* InvalidOid: any in the database */
} UnqueuedXact;

typedef struct UnqueuedList
{
	LWLock lock;		  /* guards all fields; taken after a slot's */
	pg_atomic_uint32 any; /* nonzero unless adopted and empty; read without it */
	bool adopted;		  /* transactions prepared before start-up are listed */
	int capacity;
	int count;
	UnqueuedXact strays[FLEXIBLE_ARRAY_MEMBER];
} UnqueuedList;

static UnqueuedList *list;

static int
most_transactions(void)
{
	return MaxConnections + compat_autovacuum_slots + max_worker_processes + max_wal_senders +
		   max_prepared_xacts + 64;
}

Size
unqueued_shmem_size(void)
{
	return CACHELINEALIGN(offsetof(UnqueuedList, strays) +
						  most_transactions() * sizeof(UnqueuedXact));
}

void
unqueued_shmem_init(void)
{
	bool found;

	list = ShmemInitStruct("approx_rank strays", unqueued_shmem_size(), &found);
	if (found)
		return;
	LWLockInitialize(&list->lock, control->tranche);
	pg_atomic_init_u32(&list->any, 1);
	list->adopted = false;
	list->capacity = most_transactions();
	list->count = 0;
}

/* Runs once, after recovery and before the first batch is staged. */
static void
adopt_prepared_transactions(void)
{
	LWLockAcquire(ProcArrayLock, LW_SHARED);
	for (int i = 0; i < max_prepared_xacts; i++)
	{
		const PGPROC *proc = &PreparedXactProcs[i];

		if (TransactionIdIsNormal(proc->xid))
			list->strays[list->count++] = (UnqueuedXact){{proc->xid}, proc->databaseId, InvalidOid};
	}
	LWLockRelease(ProcArrayLock);

	for (int i = 0; i < list->count; i++)
	{
		uint64 next = ReadNextFullTransactionId().value;

		list->strays[i].xid.value = next - (uint32) (next - list->strays[i].xid.value);
	}
	list->adopted = true;
}

static void
tell_slot(SharedMetric *shared)
{
	if (shared != NULL)
		pg_atomic_fetch_add_u32(&shared->strays, 1);
}

/* Each slot voids itself when it next settles, so no slot's lock is needed. */
static void
tell_slots(const UnqueuedXact *stray)
{
	int position = 0;
	SharedMetric *shared;

	if (OidIsValid(stray->trigger))
		tell_slot(registry_peek(metric_key(stray->database, stray->trigger)));
	else
		while ((shared = registry_peek_next(&position, stray->database)) != NULL)
			tell_slot(shared);
}

static void
settle_list(void)
{
	if (!list->adopted)
		adopt_prepared_transactions();
	for (int i = list->count - 1; i >= 0; i--)
	{
		Outcome outcome = outcome_of(list->strays[i].xid, NO_PROCESS);

		if (outcome == OUTCOME_RUNNING)
			continue;
		if (outcome != OUTCOME_ABORTED)
			tell_slots(&list->strays[i]);
		list->strays[i] = list->strays[--list->count];
	}
	pg_write_barrier();
	pg_atomic_write_u32(&list->any, list->count > 0);
}

void
unqueued_add(FullTransactionId xid, MetricKey key)
{
	UnqueuedXact stray = {xid, metric_key_database(key), metric_key_trigger(key)};
	int i = 0;

	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	if (!list->adopted || list->count == list->capacity)
		settle_list();
	while (i < list->count && !FullTransactionIdEquals(list->strays[i].xid, xid))
		i++;
	if (i == list->capacity)
		elog(ERROR, "more transactions are running than the server allows");
	if (i == list->count)
		list->count++;
	else if (list->strays[i].database != stray.database)
		stray.database = stray.trigger = InvalidOid;
	else if (list->strays[i].trigger != stray.trigger)
		stray.trigger = InvalidOid;
	list->strays[i] = stray;
	pg_atomic_write_u32(&list->any, 1);
	LWLockRelease(&list->lock);
}

/* If not, SharedMetric.strays, read after this, counts all that have committed. */
bool
unqueued_any(void)
{
	bool any = pg_atomic_read_u32(&list->any) != 0;

	pg_read_barrier();
	return any;
}

void
unqueued_settle(void)
{
	if (!unqueued_any())
		return;
	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	settle_list();
	LWLockRelease(&list->lock);
}
