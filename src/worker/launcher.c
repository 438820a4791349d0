/*-------------------------------------------------------------------------
 *
 * launcher.c
 *	  The process that watches all metrics, and starts workers for them.
 *
 * It connects to no database.  Each round settles the queues that writers have
 * left, and asks which databases have a board to build or to publish.  On a primary
 * it also turns logging on and off, and on a standby it reads the WAL.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "metric/parts.h"
#include "saved/save.h"
#include "saved/shutdown.h"
#include "shared/control.h"
#include "shared/discard.h"
#include "shared/evict.h"
#include "shared/history.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "shared/unqueued.h"
#include "sources/budget.h"
#include "sources/schedule.h"
#include "util/clock.h"
#include "util/compat.h"
#include "wal/follow.h"
#include "wal/log.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define BUSY_NAP_MS 100
#define IDLE_NAP_MS 1000
#define FOLLOWING_NAP_MS 10
#define MAX_BUILDERS 2

/* A round inspects at most so many slices of one metric's boards. */
#define MAX_INSPECTION_SLICES 16

/* And it frees at most so many slices of discarded memory. */
#define MAX_FREEING_SLICES 128

/* A worker that leaves its work undone is started ever less often. */
#define FIRST_BACKOFF (USECS_PER_SEC / 20)
#define LAST_BACKOFF (10 * USECS_PER_SEC)

/* pg_database.datconnlimit of a database that is half dropped */
#define INVALID_DATABASE (-2)

typedef struct WorkerState
{
	bool wanted;
	BackgroundWorkerHandle *handle;
	TimestampTz started_at;
	int64 backoff;
} WorkerState;

typedef struct Database
{
	Oid oid;
	bool unvisited;
	WorkerState workers[NUM_WORKER_KINDS];
} Database;

static MemoryContext launcher_context;
static bool was_in_recovery; /* at the last round */
static bool may_build;		 /* false on a standby that does not follow the log */
static List *visited;	/* the databases in which a builder has been asked to look for metrics */
static List *databases; /* those that have, or want, a worker */

/* Fill in what all of our background workers have in common. */
void
launcher_describe_worker(BackgroundWorker *worker, const char *type, const char *function)
{
	*worker = (BackgroundWorker){.bgw_flags =
									 BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
								 .bgw_start_time = BgWorkerStart_ConsistentState,
								 .bgw_restart_time = BGW_NEVER_RESTART};
	strlcpy(worker->bgw_library_name, "approx_rank", sizeof(worker->bgw_library_name));
	strlcpy(worker->bgw_function_name, function, sizeof(worker->bgw_function_name));
	strlcpy(worker->bgw_name, type, sizeof(worker->bgw_name));
	strlcpy(worker->bgw_type, type, sizeof(worker->bgw_type));
}

/* Have the postmaster start the launcher, and restart it if it exits. */
void
launcher_register(void)
{
	BackgroundWorker worker;

	launcher_describe_worker(&worker, "approx_rank launcher", "approx_rank_launcher_main");
	worker.bgw_restart_time = 1;
	RegisterBackgroundWorker(&worker);
}

/* Return the launcher's entry for a database, adding one if need be. */
static Database *
find_database(Oid oid)
{
	MemoryContext caller;
	Database *database;
	ListCell *cell;

	foreach(cell, databases)
		if (((Database *) lfirst(cell))->oid == oid)
			return lfirst(cell);
	caller = MemoryContextSwitchTo(launcher_context);
	database = palloc0(sizeof(Database));
	database->oid = oid;
	databases = lappend(databases, database);
	MemoryContextSwitchTo(caller);
	return database;
}

/*
 * Return the oids of the databases that are not half dropped, or only of those that
 * allow connections.
 */
static List *
list_databases(bool connectable_only)
{
	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);
	List *oids = NIL;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = heap_getnext(scan, ForwardScanDirection)))
	{
		Form_pg_database form = (Form_pg_database) GETSTRUCT(tuple);

		if (form->datconnlimit != INVALID_DATABASE && (form->datallowconn || !connectable_only))
			oids = lappend_oid(oids, form->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	return oids;
}

/* Settle and inspect a metric, and ask for the workers that it needs.  True if batches wait. */
static bool
survey_metric(SharedMetric *shared, MetricKey key, bool publishing, bool reloaded)
{
	Oid database = metric_key_database(key);
	TimestampTz now = GetCurrentTimestamp();
	bool waiting;

	if (reloaded)
		upkeep_inspect_all(shared, key);
	for (int slices = 1;; slices++)
	{
		if (!settle_and_lock(shared, key, LW_EXCLUSIVE))
			return false;
		waiting =
			upkeep_inspect(shared, parts_enabled || (publishing && !schedule_is_followed(shared)));
		if (!waiting || slices == MAX_INSPECTION_SLICES)
			break;
		shared_unlock(shared);
	}
	publishing = publishing && !schedule_is_followed(shared);
	history_expire(&shared->history, now);
	shared->directory.published &= publishing;
	publisher_state(shared)->recheck |= reloaded;
	if (may_build && upkeep_is_due(shared, now))
		find_database(database)->workers[WORKER_BUILDER].wanted = true;
	if (publishing && schedule_survey(shared, now))
		find_database(database)->workers[WORKER_PUBLISHER].wanted = true;
	waiting = waiting || !queue_is_empty(shared);
	shared_unlock(shared);
	return waiting;
}

/* Look at every metric, and return true if any is in use. */
static bool
survey_metrics(bool reloaded)
{
	static uint64 last_activity;
	bool publishing = schedule_is_on();
	uint64 activity = 0;
	bool waiting = false;
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	unqueued_settle(0);
	while ((shared = registry_next(&position, InvalidOid, &key)) != NULL)
	{
		waiting |= survey_metric(shared, key, publishing, reloaded);
		activity += pg_atomic_read_u64(&shared->activity);
	}

	/* The limit may have been lowered. */
	if (memory_used() > memory_allowed())
		evict_for(0);
	waiting = waiting || activity != last_activity;
	last_activity = activity;
	return waiting;
}

/* Free what shared memory has of a dropped database. */
static void
release_metrics(Oid database)
{
	int position = 0;
	MetricKey key;

	while (registry_next(&position, database, &key) != NULL)
		(void) settle_and_release(key);
}

/* Start a worker.  Return false if the server has no free slot for one. */
static bool
start_worker(Database *database, WorkerKind kind)
{
	WorkerOrders orders = {.database = database->oid,
						   .kind = kind,
						   .at_startup = database->unvisited && kind == WORKER_BUILDER};
	WorkerState *state = &database->workers[kind];
	MemoryContext caller;
	BackgroundWorker worker;
	bool started;

	if (!list_member_oid(list_databases(false), database->oid))
	{
		release_metrics(database->oid);
		database->unvisited = false;
		return true;
	}
	launcher_describe_worker(
		&worker, kind == WORKER_BUILDER ? "approx_rank builder" : "approx_rank publisher",
		"approx_rank_worker_main");
	memcpy(worker.bgw_extra, &orders, sizeof(orders));
	worker.bgw_notify_pid = MyProcPid;
	caller = MemoryContextSwitchTo(launcher_context);
	started = RegisterDynamicBackgroundWorker(&worker, &state->handle);
	MemoryContextSwitchTo(caller);
	if (!started)
		return false;
	state->started_at = GetCurrentTimestamp();
	state->backoff = Min(Max(2 * state->backoff, FIRST_BACKOFF), LAST_BACKOFF);
	database->unvisited = database->unvisited && !orders.at_startup;
	return true;
}

/* Forget the workers that have left, and return how many builders are still running. */
static int
review_workers(void)
{
	int builders = 0;
	ListCell *cell;

	foreach(cell, databases)
	{
		Database *database = lfirst(cell);
		bool in_use = false;

		database->workers[WORKER_BUILDER].wanted |= database->unvisited;
		for (int kind = 0; kind < NUM_WORKER_KINDS; kind++)
		{
			WorkerState *state = &database->workers[kind];
			pid_t pid;

			if (state->handle != NULL &&
				GetBackgroundWorkerPid(state->handle, &pid) == BGWH_STOPPED)
			{
				pfree(state->handle);
				state->handle = NULL;
			}
			if (!state->wanted)
				state->backoff = 0;
			in_use = in_use || state->wanted || state->handle != NULL;
		}
		builders += database->workers[WORKER_BUILDER].handle != NULL;
		if (!in_use)
		{
			databases = foreach_delete_current(databases, cell);
			pfree(database);
		}
	}
	return builders;
}

/* Order databases by when a worker was last started for them, the earliest first. */
static int
compare_waits(const ListCell *a, const ListCell *b)
{
	const WorkerState *left = ((const Database *) lfirst(a))->workers;
	const WorkerState *right = ((const Database *) lfirst(b))->workers;
	TimestampTz left_served =
		Max(left[WORKER_BUILDER].started_at, left[WORKER_PUBLISHER].started_at);
	TimestampTz right_served =
		Max(right[WORKER_BUILDER].started_at, right[WORKER_PUBLISHER].started_at);

	return (left_served > right_served) - (left_served < right_served);
}

/* Start the workers that are wanted.  The database that has waited longest goes first. */
static void
start_workers(void)
{
	int builders = review_workers();
	bool starved = false;
	ListCell *cell;

	list_sort(databases, compare_waits);
	foreach(cell, databases)
		for (int kind = 0; kind < NUM_WORKER_KINDS; kind++)
		{
			WorkerState *state = &((Database *) lfirst(cell))->workers[kind];

			if (state->wanted && state->handle == NULL &&
				!clock_within(state->started_at, state->backoff, GetCurrentTimestamp()) &&
				(kind != WORKER_BUILDER || builders++ < MAX_BUILDERS))
				starved |= !start_worker(lfirst(cell), kind);
			state->wanted = false;
		}
	pg_atomic_write_u32(&control->launcher_starved, starved);
}

/*
 * Ask for a builder to look for metrics in each database that has had no such
 * visit.  A database made from a template has metrics that no DDL announced.
 */
static void
visit_new_databases(void)
{
	List *oids = list_databases(true);
	MemoryContext caller;
	ListCell *cell;

	if (equal(oids, visited))
		return;
	foreach(cell, oids)
		if (!list_member_oid(visited, lfirst_oid(cell)))
			find_database(lfirst_oid(cell))->unvisited = true;
	list_free(visited);
	caller = MemoryContextSwitchTo(launcher_context);
	visited = list_copy(oids);
	MemoryContextSwitchTo(caller);
}

/* Free discarded memory for a while, and return true if some is left. */
static bool
free_discarded(void)
{
	for (int slices = 0; slices < MAX_FREEING_SLICES; slices++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!discard_free_some(DISCARD_SLICE))
			return false;
	}
	return true;
}

/* Survey all metrics and start workers.  Return true if the next round should come soon. */
static bool
run_round(bool first, bool reloaded)
{
	bool in_recovery = RecoveryInProgress();
	bool busy;

	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	may_build = follow_attend();
	if (!in_recovery)
		log_attend();

	/* A promoted server has the images of dropped metrics to look for. */
	if (was_in_recovery && !in_recovery)
	{
		list_free(visited);
		visited = NIL;
	}
	was_in_recovery = in_recovery;

	/* No worker starts before this, so the publisher never finds a metric half loaded. */
	if (first)
		save_load_all();

	/* Unless we publish, a new database's metrics can wait for their first reader. */
	if (may_build && (visited == NIL || schedule_is_on()))
		visit_new_databases();
	busy = survey_metrics(reloaded);
	start_workers();
	busy |= free_discarded();
	CommitTransactionCommand();
	return busy || databases != NIL;
}

/*
 * Wait for so long, or until there is work.  Nothing says when WAL has been replayed,
 * so a standby looks often, and reads it.  Its promotion also ends the wait.
 */
static void
nap(int milliseconds)
{
	static XLogRecPtr read_to;
	int step = was_in_recovery ? FOLLOWING_NAP_MS : milliseconds;

	for (; milliseconds > 0; milliseconds -= step)
	{
		if (WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, step,
					  PG_WAIT_EXTENSION) != WL_TIMEOUT ||
			!RecoveryInProgress())
			return;
		if (read_to == GetXLogReplayRecPtr(NULL))
			continue;
		read_to = GetXLogReplayRecPtr(NULL);
		StartTransactionCommand();
		(void) GetTransactionSnapshot();
		(void) follow_catch_up();
		CommitTransactionCommand();
		milliseconds = Min(milliseconds, BUSY_NAP_MS);
	}
}

/* Tell the other processes that there is no launcher any more. */
static void
sign_off(int code, Datum unused)
{
	control->launcher_latch = NULL;
	pg_atomic_write_u32(&control->launcher_pid, 0);
}

/* The launcher's main loop: a round, then a nap until there is work or time has passed. */
void
approx_rank_launcher_main(Datum unused)
{
	worker_connect(InvalidOid);
	launcher_context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank launcher", ALLOCSET_SMALL_SIZES);
	before_shmem_exit(shutdown_save_boards, (Datum) 0);
	before_shmem_exit(sign_off, (Datum) 0);
	control->launcher_latch = MyLatch;
	pg_atomic_write_u32(&control->launcher_pid, MyProcPid);

	for (bool first = true;; first = false)
	{
		bool reloaded = ConfigReloadPending;
		bool busy;

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (reloaded)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
			budget_forgive();
		}

		/* Set before looking, so that no change falls between look and nap. */
		pg_atomic_exchange_u32(&control->launcher_sleeping, 1);
		busy = run_round(first, reloaded);
		if (busy)
		{
			pg_atomic_write_u32(&control->launcher_sleeping, 0);
			ResetLatch(MyLatch);
		}
		nap(busy ? BUSY_NAP_MS : IDLE_NAP_MS);
	}
}
