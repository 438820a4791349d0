/*-------------------------------------------------------------------------
 *
 * refresher.c
 *	  The process that keeps one database's sets of images fresh.
 *
 * A reader starts it, and it stays while the database has a set.  It holds a seat in
 * shared memory, by which readers know that their sets are being looked after.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "citus/refresh.h"
#include "citus/refresher.h"
#include "util/clock.h"
#include "worker/worker.h"

/* In further databases, each statement asks the shards for their images. */
#define NUM_SEATS 64

#define NAP_MS 20

/* A refresher that has not taken its seat by then is started again. */
#define START_TIME USECS_PER_SEC

typedef struct Seat
{
	Oid database;
	Latch *latch; /* NULL unless the refresher is running */
	TimestampTz started_at;
} Seat;

typedef struct Seats
{
	slock_t mutex;
	Seat seats[NUM_SEATS];
} Seats;

static Seats *seats;

/* Return how much of the main shared segment this file needs. */
Size
refresher_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Seats));
}

/* Set up that memory, or find it. */
void
refresher_shmem_init(void)
{
	bool found;

	seats = ShmemInitStruct("approx_rank refreshers", sizeof(Seats), &found);
	if (found)
		return;
	memset(seats, 0, sizeof(Seats));
	SpinLockInit(&seats->mutex);
}

/* Return this database's seat, or NULL.  Without the mutex, the answer may be a moment old. */
static volatile Seat *
find_seat(void)
{
	for (volatile Seat *seat = seats->seats; seat < seats->seats + NUM_SEATS; seat++)
		if (seat->database == MyDatabaseId)
			return seat;
	return NULL;
}

/* Has this database a refresher? */
bool
refresher_is_running(void)
{
	volatile Seat *seat = find_seat();

	return seat != NULL && seat->latch != NULL;
}

/* Reserve a seat for a new refresher.  Return false if there is none, or one is on its way. */
static bool
reserve_seat(TimestampTz now)
{
	volatile Seat *seat = find_seat();

	for (int i = 0; seat == NULL && i < NUM_SEATS; i++)
		if (seats->seats[i].latch == NULL &&
			!clock_within(seats->seats[i].started_at, START_TIME, now))
			seat = &seats->seats[i];
	if (seat == NULL || seat->latch != NULL || clock_within(seat->started_at, START_TIME, now))
		return false;
	seat->database = MyDatabaseId;
	seat->started_at = now;
	return true;
}

/* Wake this database's refresher, or start one if the server has a slot for it. */
void
refresher_wake(void)
{
	TimestampTz now = GetCurrentTimestamp();
	BackgroundWorker worker;
	volatile Seat *seat;
	Latch *latch;
	bool start;

	SpinLockAcquire(&seats->mutex);
	start = reserve_seat(now);
	seat = find_seat();
	latch = seat != NULL ? seat->latch : NULL;
	SpinLockRelease(&seats->mutex);
	if (latch != NULL)
		SetLatch(latch);
	if (!start)
		return;
	launcher_describe_worker(&worker, "approx_rank refresher", "approx_rank_refresher_main");
	worker.bgw_start_time = BgWorkerStart_ConsistentState;
	worker.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId);
	(void) RegisterDynamicBackgroundWorker(&worker, NULL);
}

/* Take this database's seat.  Return false if another process has it. */
static bool
take_seat(void)
{
	volatile Seat *seat;
	bool taken;

	SpinLockAcquire(&seats->mutex);
	seat = find_seat();
	taken = seat != NULL && seat->latch == NULL;
	if (taken)
		seat->latch = MyLatch;
	SpinLockRelease(&seats->mutex);
	return taken;
}

/* Drop the sets, which nobody would refresh or free, and give up the seat. */
static void
leave_seat(int code, Datum unused)
{
	LWLockReleaseAll();
	sets_drop_all();
	SpinLockAcquire(&seats->mutex);
	find_seat()->latch = NULL;
	SpinLockRelease(&seats->mutex);
}

/* Refresh a database's sets until it has none. */
void
approx_rank_refresher_main(Datum database)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank refresher", ALLOCSET_DEFAULT_SIZES);
	bool any = true;

	worker_connect(DatumGetObjectId(database));

	/* Wait neither for DDL nor long for a node: other metrics' rounds are waiting too. */
	SetConfigOption("lock_timeout", "20ms", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("citus.node_connection_timeout", "2s", PGC_SUSET, PGC_S_OVERRIDE);
	if (!take_seat())
		return;
	before_shmem_exit(leave_seat, (Datum) 0);
	while (any)
	{
		ResetLatch(MyLatch);
		worker_attend_to_signals();
		MemoryContextSwitchTo(context);
		refresh_sets(sets_due(GetCurrentTimestamp(), &any));
		MemoryContextSwitchTo(TopMemoryContext);
		MemoryContextReset(context);
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, NAP_MS,
						 PG_WAIT_EXTENSION);
	}
}
