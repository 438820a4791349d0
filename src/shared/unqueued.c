/*-------------------------------------------------------------------------
 *
 * unqueued.c
 *	  Transactions whose changes are in no queue.
 *
 * A transaction is listed here if there was no room to queue it, or if it was
 * prepared before the server started, or was running when a standby began to follow
 * the log.  Its commit invalidates the metrics that it may have changed.  The list
 * has a place for every transaction that can run at once, so on a primary this last
 * resort cannot fail.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/twophase.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/shmem.h"

#include "shared/control.h"
#include "shared/outcome.h"
#include "shared/registry.h"
#include "shared/unqueued.h"
#include "util/compat.h"

#define ALL_DATABASES PG_UINT64_MAX

typedef struct UnqueuedList
{
	LWLock lock; /* guards all fields; taken after a boards lock */

	/* These two may be read without the lock. */
	pg_atomic_uint64 databases; /* has the database_bit() of each transaction */
	pg_atomic_uint32 adopted;	/* transactions prepared before start-up are listed */

	int capacity;
	int count;
	UnqueuedXact xacts[FLEXIBLE_ARRAY_MEMBER];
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
	return CACHELINEALIGN(offsetof(UnqueuedList, xacts) +
						  most_transactions() * sizeof(UnqueuedXact));
}

void
unqueued_shmem_init(void)
{
	bool found;

	list = ShmemInitStruct("approx_rank unqueued transactions", unqueued_shmem_size(), &found);
	if (found)
		return;
	LWLockInitialize(&list->lock, control->tranches[TRANCHE_UNQUEUED]);
	pg_atomic_init_u64(&list->databases, ALL_DATABASES);
	pg_atomic_init_u32(&list->adopted, false);
	list->capacity = most_transactions();
	list->count = 0;
}

static uint64
database_bit(Oid database)
{
	return OidIsValid(database) ? UINT64CONST(1) << (database % 64) : ALL_DATABASES;
}

static void
note_databases(void)
{
	uint64 databases = 0;

	Assert(LWLockHeldByMeInMode(&list->lock, LW_EXCLUSIVE));
	for (int i = 0; i < list->count; i++)
		databases |= database_bit(list->xacts[i].database);
	pg_write_barrier();
	pg_atomic_write_u64(&list->databases, databases);
}

/* Store the transactions that are prepared now, at most max_prepared_xacts, and count them. */
int
unqueued_list_prepared(UnqueuedXact *xacts)
{
	int count = 0;

	for (int i = 0; i < max_prepared_xacts; i++)
	{
		const volatile PGPROC *proc = &PreparedXactProcs[i];
		TransactionId xid = proc->xid;
		uint64 next;

		/* A PGPROC keeps its xid after the transaction has ended. */
		if (!TransactionIdIsNormal(xid) || !TransactionIdIsInProgress(xid))
			continue;

		/* Give the xid its epoch. */
		next = ReadNextFullTransactionId().value;
		xacts[count++] =
			(UnqueuedXact){{next - (uint32) (next - xid)}, proc->databaseId, InvalidOid};
	}
	return count;
}

/*
 * At start-up, list the transactions that were prepared when the boards were
 * saved.  Looking for them later would miss one that has committed meanwhile.
 */
void
unqueued_adopt(const UnqueuedXact *xacts, int count)
{
	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	memcpy(list->xacts, xacts, count * sizeof(UnqueuedXact));
	list->count = count;
	note_databases();
	pg_atomic_write_u32(&list->adopted, true);
	LWLockRelease(&list->lock);
}

/*
 * List the transactions that were prepared before the server started.  It runs
 * before the first batch is staged, so it finds no others.
 */
void
unqueued_adopt_prepared(void)
{
	if (likely(pg_atomic_read_u32(&list->adopted)))
		return;
	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	if (!pg_atomic_read_u32(&list->adopted))
	{
		list->count = unqueued_list_prepared(list->xacts);
		note_databases();
		pg_atomic_write_u32(&list->adopted, true);
	}
	LWLockRelease(&list->lock);
}

/* Could a transaction have changed this metric?  Key zero stands for any. */
static bool
concerns(const UnqueuedXact *xact, MetricKey key)
{
	return key == 0 || !OidIsValid(xact->database) ||
		   (xact->database == metric_key_database(key) &&
			(!OidIsValid(xact->trigger) || xact->trigger == metric_key_trigger(key)));
}

/* Remove the transactions that have ended.  Each metric invalidates itself when it next settles. */
static void
remove_ended(void)
{
	for (int i = list->count - 1; i >= 0; i--)
	{
		Outcome outcome = outcome_of(list->xacts[i].xid, NO_PROCESS);
		int position = 0;
		SharedMetric *shared;
		MetricKey key;

		if (outcome == OUTCOME_RUNNING)
			continue;
		while (outcome != OUTCOME_ABORTED &&
			   (shared = registry_next(&position, InvalidOid, &key)) != NULL)
			if (concerns(&list->xacts[i], key))
				pg_atomic_fetch_add_u32(&shared->unqueued, 1);
		list->xacts[i] = list->xacts[--list->count];
	}
	note_databases();
}

/*
 * List a transaction.  If it is listed for another metric, it then stands for both.
 * Return false if the list is full, as a standby's can be: there the transactions
 * of a primary that crashed may seem to run for a long time.
 */
bool
unqueued_try_add(UnqueuedXact xact)
{
	int i = 0;

	unqueued_adopt_prepared();
	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	if (list->count == list->capacity)
		remove_ended();
	while (i < list->count && !FullTransactionIdEquals(list->xacts[i].xid, xact.xid))
		i++;
	if (i == list->capacity)
	{
		LWLockRelease(&list->lock);
		return false;
	}
	if (i == list->count)
		list->count++;
	else if (list->xacts[i].database != xact.database)
		xact.database = xact.trigger = InvalidOid;
	else if (list->xacts[i].trigger != xact.trigger)
		xact.trigger = InvalidOid;
	list->xacts[i] = xact;
	note_databases();
	LWLockRelease(&list->lock);
	return true;
}

static void
add_or_fail(UnqueuedXact xact)
{
	if (!unqueued_try_add(xact))
		elog(ERROR, "more transactions are running than the server allows");
}

/* List a primary's transaction for a metric. */
void
unqueued_add(FullTransactionId xid, MetricKey key)
{
	add_or_fail((UnqueuedXact){xid, metric_key_database(key), metric_key_trigger(key)});
}

/* List the transactions that are prepared now.  During recovery none can be found. */
void
unqueued_add_prepared(void)
{
	UnqueuedXact *xacts = palloc(max_prepared_xacts * sizeof(UnqueuedXact));
	int count = unqueued_list_prepared(xacts);

	for (int i = 0; i < count; i++)
		add_or_fail(xacts[i]);
	pfree(xacts);
}

/* Have a metric, or with key zero each, invalidate itself as after an unqueued commit. */
void
unqueued_invalidate(MetricKey key)
{
	int position = 0;
	SharedMetric *shared;
	MetricKey found;

	while ((shared = registry_next(&position, InvalidOid, &found)) != NULL)
		if (key == 0 || found == key)
			pg_atomic_fetch_add_u32(&shared->unqueued, 1);
}

/*
 * Make SharedMetric.unqueued count every listed commit that concerns a metric,
 * or with key zero any.  This takes no lock unless its database has such a
 * transaction, and an exclusive one only when one has ended.
 */
void
unqueued_settle(MetricKey key)
{
	uint64 databases = pg_atomic_read_u64(&list->databases);
	bool ended = false;

	pg_read_barrier();
	if (likely((databases & database_bit(metric_key_database(key))) == 0))
		return;
	unqueued_adopt_prepared();
	LWLockAcquire(&list->lock, LW_SHARED);
	for (int i = 0; i < list->count && !ended; i++)
		ended = concerns(&list->xacts[i], key) &&
				outcome_of(list->xacts[i].xid, NO_PROCESS) != OUTCOME_RUNNING;
	LWLockRelease(&list->lock);
	if (!ended)
		return;
	LWLockAcquire(&list->lock, LW_EXCLUSIVE);
	remove_ended();
	LWLockRelease(&list->lock);
}
