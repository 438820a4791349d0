/*-------------------------------------------------------------------------
 *
 * worker.c
 *	  The processes that build, and that publish, one database's boards.
 *
 * They are two so that a long build does not hold up a new leader's way to the
 * standbys.  Each stays only while it has work, and leaves at once when someone
 * wants the database to themselves.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_database.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lock.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "table/scan.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "sources/publication.h"
#include "sources/publish.h"
#include "sources/schedule.h"
#include "util/clock.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define PUBLISHER_NAP_MS 25
#define PUBLISHER_LINGER (3 * USECS_PER_SEC)

/* A task's transaction is committed only if it returns true. */
typedef bool (*Task)(MetricKey key);

/* The running task has ended itself for the sake of DDL. */
static bool gave_way;

/* DROP, RENAME and a copy of the database lock it, then wait for us to go. */
static void
yield_database(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		proc_exit(0);
	LockRelease(&tag, RowExclusiveLock, true);
}

/* During a scan: as autovacuum does, give way to DDL, since writers queue behind that. */
static void
yield_tables(const TableSet *tables)
{
	yield_database();
	gave_way = tables_are_wanted(tables);
	if (gave_way)
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("canceling a build that holds up DDL"));
}

static void
attend_to_signals(void)
{
	CHECK_FOR_INTERRUPTS();
	yield_database();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

/*
 * Run a task in a transaction, and return its result.  An error is logged, and
 * noted for the view.
 */
static bool
run_task(Task task, MetricKey key, const char *activity)
{
	volatile bool result = false;

	attend_to_signals();
	gave_way = false;
	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(STATE_RUNNING, activity);
	PG_TRY();
	{
		bool done;

		StartTransactionCommand();
		PushActiveSnapshot(GetTransactionSnapshot());
		done = task(key);
		PopActiveSnapshot();
		if (done)
			CommitTransactionCommand();
		else
			AbortCurrentTransaction();
		result = done;
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(TopMemoryContext);
		HOLD_INTERRUPTS();
		if (!gave_way)
			EmitErrorReport();
		error = CopyErrorData();
		FlushErrorState();
		AbortOutOfAnyTransaction();
		RESUME_INTERRUPTS();
		if (key != 0)
			upkeep_note_error(key, gave_way ? NULL : error->message);
		FreeErrorData(error);
	}
	PG_END_TRY();
	pgstat_report_stat(false);
	pgstat_report_activity(STATE_IDLE, NULL);
	return result;
}

static bool
enrol(MetricKey unused)
{
	upkeep_enrol_metrics();
	return true;
}

static bool
withdraw(MetricKey unused)
{
	publish_withdraw_dropped();
	return true;
}

/* Return true if a builder is due for a metric.  It settles nothing, so needs no transaction. */
static bool
is_due(SharedMetric *shared, MetricKey key)
{
	bool due;

	shared_lock(shared, LW_SHARED);
	due = shared->key == key && upkeep_is_due(shared, GetCurrentTimestamp());
	shared_unlock(shared);
	return due;
}

static void
run_builder(bool at_startup)
{
	bool dropped = at_startup && run_task(enrol, 0, "looking for metrics");
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	while ((shared = registry_next(&position, MyDatabaseId, &key)) != NULL)
		if (is_due(shared, key))
			dropped |= run_task(upkeep_run, key, "building a metric");
	if (dropped)
		run_task(withdraw, 0, "withdrawing the images of dropped metrics");
}

/* Return the metric that is due to be published and has waited longest, or zero. */
static MetricKey
next_to_publish(bool *any_work)
{
	TimestampTz oldest = DT_NOEND;
	MetricKey choice = 0;
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	/* Settling needs a recent snapshot. */
	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	while ((shared = registry_next(&position, MyDatabaseId, &key)) != NULL)
	{
		if (!settle_and_lock(shared, key, LW_SHARED))
			continue;
		*any_work |= schedule_has_work(shared);
		if (publisher_state(shared)->top_at < oldest &&
			schedule_is_due(shared, GetCurrentTimestamp()))
		{
			oldest = publisher_state(shared)->top_at;
			choice = key;
		}
		shared_unlock(shared);
	}
	CommitTransactionCommand();
	return choice;
}

static void
publish(MetricKey key)
{
	uint64 wal_before = pgWalUsage.wal_bytes;

	if (run_task(publish_metric, key, "publishing a metric"))
		publish_confirm(key);
	schedule_pay(pgWalUsage.wal_bytes - wal_before);
}

/*
 * Return true if this database is to be published.  While a publication is in
 * the way, the boards stay unpublished, so the launcher keeps sending a
 * publisher to ask again, at its longest backoff.
 */
static bool
may_publish(void)
{
	bool allowed;

	if (!schedule_is_on())
		return false;
	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	allowed = publication_note() == NULL;
	CommitTransactionCommand();
	return allowed;
}

/* If others lack a worker slot, it gives up its own after a while. */
static void
run_publisher(void)
{
	TimestampTz started_at = GetCurrentTimestamp();
	TimestampTz busy_at = started_at;

	while (may_publish() && clock_within(busy_at, PUBLISHER_LINGER, GetCurrentTimestamp()))
	{
		bool any_work = false;
		MetricKey key = next_to_publish(&any_work);

		if (key != 0)
			publish(key);
		if (any_work)
			busy_at = GetCurrentTimestamp();
		if (pg_atomic_read_u32(&control->launcher_starved) &&
			(key == 0 || !clock_within(started_at, USECS_PER_SEC, GetCurrentTimestamp())))
			return;
		if (key == 0)
			(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
							 PUBLISHER_NAP_MS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		attend_to_signals();
	}
}

/* Connects a background process, to no database if that is InvalidOid. */
void
worker_connect(Oid database)
{
	/* Whatever the defaults; and wait for no synchronous standby. */
	static const char *const settings[][2] = {{"default_transaction_isolation", "read committed"},
											  {"default_transaction_read_only", "off"},
											  {"synchronous_commit", "local"},
											  {"lock_timeout", "0"},
											  {"transaction_timeout", "0"},
											  {"jit", "off"}};

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	for (Size i = 0; i < lengthof(settings); i++)
		if (GetConfigOption(settings[i][0], true, false) != NULL)
			SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

void
approx_rank_worker_main(Datum unused)
{
	WorkerOrders orders;

	memcpy(&orders, MyBgworkerEntry->bgw_extra, sizeof(orders));
	worker_connect(orders.database);
	scan_poll_hook = yield_tables;
	if (orders.kind == WORKER_BUILDER)
		run_builder(orders.at_startup);
	else
		run_publisher();
}
