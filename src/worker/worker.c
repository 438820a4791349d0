/*-------------------------------------------------------------------------
 *
 * worker.c
 *	  The processes that build, and that publish, one database's boards.
 *
 * They are apart so that a long build does not hold up a new leader's way to the
 * standbys.  For the same reason the publisher starts a bulk publisher for its own
 * long work: a scan, or a comparison of many boards.  If there is no slot for one,
 * it does that work itself, in turns with the rest.
 *
 * Each stays only while it has work, and leaves at once when someone wants the
 * database to themselves.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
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
#include "sources/budget.h"
#include "sources/publication.h"
#include "sources/publish.h"
#include "sources/schedule.h"
#include "sources/withdraw.h"
#include "util/clock.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define PUBLISHER_NAP_MS 25
#define PUBLISHER_LINGER (3 * USECS_PER_SEC)

/* A bulk publisher that fails is replaced no sooner than this after its start. */
#define BULK_RESTART (USECS_PER_SEC / 2)

/* The last field of our advisory lock's tag.  SQL's functions use only 1 and 2. */
#define BULK_LOCK_KIND 0x6172

/* A task's transaction is committed only if it returns true. */
typedef bool (*Task)(MetricKey key);

/* The running task has ended itself for the sake of DDL. */
static bool gave_way;

/* The last task has ended in an error. */
static bool task_failed;

/* This process was started as the bulk publisher, and does no other work. */
static bool bulk_only;

/* This process has the lock that one process in a database needs for bulk publishing. */
static bool has_bulk_lock;

/* What a look at the database's metrics has found for this process */
typedef struct Agenda
{
	MetricKey next; /* the metric to publish now, or zero */
	bool any_work;	/* there is work, due or not */
	bool any_bulk;	/* some of it is for the bulk publisher */
} Agenda;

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

/* Between transactions: leave or reload the settings, if asked to. */
void
worker_attend_to_signals(void)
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

	worker_attend_to_signals();
	gave_way = task_failed = false;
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
		task_failed = true;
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

/* The task that finds the images of dropped metrics */
static bool
find_dropped(MetricKey unused)
{
	withdraw_find_dropped();
	return true;
}

/* The task that deletes some of them */
static bool
withdraw(MetricKey unused)
{
	withdraw_piece();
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

/* Build what is due.  Builds go on between the pieces of a withdrawal, which can be long. */
static void
run_builder(bool at_startup)
{
	bool dropped = at_startup && run_task(enrol, 0, "looking for metrics");

	do
	{
		int position = 0;
		SharedMetric *shared;
		MetricKey key;

		while ((shared = registry_next(&position, MyDatabaseId, &key)) != NULL)
			if (is_due(shared, key))
				dropped |= run_task(upkeep_run, key, "building a metric");

		/* On a standby, the primary withdraws the images. */
		if (dropped && !RecoveryInProgress())
			run_task(find_dropped, 0, "looking for the images of dropped metrics");
		if (withdraw_is_pending())
			run_task(withdraw, 0, "withdrawing the images of dropped metrics");
		dropped = false;
	} while (withdraw_is_pending());
}

/* Choose the metric that is due and has waited longest for a turn, from the urgent ones if any. */
static Agenda
read_agenda(void)
{
	Agenda agenda = {0};
	TimestampTz next_served_at = DT_NOEND;
	bool next_is_urgent = false;
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	/* Settling needs a recent snapshot. */
	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	while ((shared = registry_next(&position, MyDatabaseId, &key)) != NULL)
	{
		const PublisherState *state = publisher_state(shared);
		TimestampTz now;

		if (!settle_and_lock(shared, key, LW_SHARED))
			continue;
		now = GetCurrentTimestamp();
		if (schedule_has_work(shared))
		{
			agenda.any_work |= state->bulk || !bulk_only;
			agenda.any_bulk |= state->bulk;
		}
		if ((state->bulk ? has_bulk_lock : !bulk_only) && schedule_is_due(shared, now))
		{
			bool urgent = schedule_is_urgent(shared, now);

			if (urgent != next_is_urgent ? urgent : state->served_at < next_served_at)
			{
				agenda.next = key;
				next_served_at = state->served_at;
				next_is_urgent = urgent;
			}
		}
		shared_unlock(shared);
	}
	CommitTransactionCommand();
	return agenda;
}

/* The task that publishes a piece of a metric */
static bool
publish_piece(MetricKey key)
{
	return publish_metric(key, has_bulk_lock);
}

/* Give a metric one turn, and charge it with the WAL, whether or not that was committed. */
static void
publish(MetricKey key)
{
	TimestampTz began_at = GetCurrentTimestamp();
	uint64 wal_before = pgWalUsage.wal_bytes;
	PublishEnd end = PUBLISH_COMMITTED;

	if (!run_task(publish_piece, key, "publishing a metric"))
		end = task_failed ? PUBLISH_FAILED : PUBLISH_DECLINED;
	budget_pay(key, pgWalUsage.wal_bytes - wal_before, began_at);
	publish_note_end(key, end);
}

/* Return the tag of the lock for bulk publishing.  Only an advisory lock outlasts a rollback. */
static LOCKTAG
bulk_lock_tag(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, 0, BULK_LOCK_KIND);
	return tag;
}

/* Take the lock for bulk publishing if it is free, and return has_bulk_lock. */
static bool
try_bulk_lock(void)
{
	LOCKTAG tag = bulk_lock_tag();

	has_bulk_lock = LockAcquire(&tag, ExclusiveLock, true, true) != LOCKACQUIRE_NOT_AVAIL;
	return has_bulk_lock;
}

/* Release the lock for bulk publishing. */
static void
release_bulk_lock(void)
{
	LOCKTAG tag = bulk_lock_tag();

	LockRelease(&tag, ExclusiveLock, true);
	has_bulk_lock = false;
}

/* Start a bulk publisher unless there is one.  If there is no slot for it, take its lock. */
static void
find_bulk_publisher(void)
{
	static BackgroundWorkerHandle *handle;
	static TimestampTz started_at;
	BackgroundWorker worker = *MyBgworkerEntry;
	MemoryContext caller;
	pid_t pid;

	if (clock_within(started_at, BULK_RESTART, GetCurrentTimestamp()) ||
		(handle != NULL && GetBackgroundWorkerPid(handle, &pid) != BGWH_STOPPED))
		return;
	if (handle != NULL)
		pfree(handle);
	handle = NULL;

	/* One that an earlier publisher started may still be at work. */
	if (!try_bulk_lock())
		return;
	release_bulk_lock();
	strlcpy(worker.bgw_type, "approx_rank bulk publisher", sizeof(worker.bgw_type));
	strlcpy(worker.bgw_name, worker.bgw_type, sizeof(worker.bgw_name));
	worker.bgw_notify_pid = 0;
	worker.bgw_main_arg = BoolGetDatum(true);
	caller = MemoryContextSwitchTo(TopMemoryContext);
	if (RegisterDynamicBackgroundWorker(&worker, &handle))
		started_at = GetCurrentTimestamp();
	else
		(void) try_bulk_lock();
	MemoryContextSwitchTo(caller);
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

/*
 * Publish until there has been no work for a while.  If others lack a worker slot
 * it gives up its own sooner, but not with a plan half written: the next process
 * would have to start that again, and might never finish.
 */
static void
run_publisher(void)
{
	TimestampTz started_at = GetCurrentTimestamp();
	TimestampTz busy_at = started_at;

	while (may_publish() && clock_within(busy_at, PUBLISHER_LINGER, GetCurrentTimestamp()))
	{
		Agenda agenda = read_agenda();
		bool has_backlog;
		bool idle;

		if (agenda.next != 0)
			publish(agenda.next);
		has_backlog = publish_has_backlog();
		if (agenda.any_work)
			busy_at = GetCurrentTimestamp();
		if (agenda.any_bulk && !has_bulk_lock)
			find_bulk_publisher();
		else if (!agenda.any_bulk && !has_backlog && has_bulk_lock && !bulk_only)
			release_bulk_lock();

		/* Bulk work counts as due, or a process that has just taken it on might leave at once. */
		idle = agenda.next == 0 && !(agenda.any_bulk && has_bulk_lock);
		if (pg_atomic_read_u32(&control->launcher_starved) && !has_backlog &&
			(idle || !clock_within(started_at, USECS_PER_SEC, GetCurrentTimestamp())))
			return;
		if (agenda.next == 0)
			(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
							 PUBLISHER_NAP_MS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		worker_attend_to_signals();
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

/* Run a builder or a publisher.  "bulk" is true if a publisher has started this process. */
void
approx_rank_worker_main(Datum bulk)
{
	WorkerOrders orders;

	memcpy(&orders, MyBgworkerEntry->bgw_extra, sizeof(orders));
	worker_connect(orders.database);
	scan_poll_hook = yield_tables;
	bulk_only = DatumGetBool(bulk);
	if (orders.kind == WORKER_BUILDER)
		run_builder(orders.at_startup);
	else if (!bulk_only || try_bulk_lock())
		run_publisher();
}
