/*-------------------------------------------------------------------------
 *
 * log.c
 *	  Writing a primary's changes to the WAL.
 *
 * Commits go by a flag in shared memory, which only the launcher changes.  It writes
 * a marker after setting the flag, and says that it stops before clearing it.  So
 * the WAL never claims more than is true.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/twophase.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "shared/control.h"
#include "shared/settings.h"
#include "util/clock.h"
#include "wal/log.h"
#include "wal/memo.h"
#include "wal/record.h"
#include "wal/replicas.h"

/* While other WAL is written, a standby that has lost its place waits this long for a marker. */
#define MARKER_INTERVAL (2 * USECS_PER_SEC)

/* The launcher's last marker */
static struct
{
	TimestampTz written_at;
	XLogRecPtr redo; /* of the latest checkpoint before it */
	XLogRecPtr end;
} last_marker;

bool
log_is_on(void)
{
	return pg_atomic_read_u32(&control->logging) != 0;
}

/* Write a record, with the current xid if there is one, and return where it ends. */
static XLogRecPtr
insert_record(const Record *record)
{
	char small[512];
	Size room = record_most_bytes(record);
	char *bytes = room <= sizeof(small) ? small : palloc(room);
	Size length = record_encode(record, bytes);
	XLogRecPtr end;

	XLogBeginInsert();
	XLogRegisterData(bytes, (int) length);

	/* A marker must not cause a checkpoint, which would call for another marker. */
	if (record->kind == RECORD_MARKER)
		XLogSetRecordFlags(XLOG_MARK_UNIMPORTANT);
	end = XLogInsert(RM_XLOG_ID, XLOG_NOOP);
	if (bytes != small)
		pfree(bytes);
	return end;
}

/*
 * Does this transaction have to log?  It gets its xid first.  So if the answer is
 * no, and it is still running at the next marker, that marker lists it.
 */
static bool
transaction_logs(void)
{
	(void) GetCurrentTransactionId();
	pg_memory_barrier();
	return log_is_on();
}

/* Log this transaction's changes to a metric, before it commits or prepares. */
void
log_batch(MetricKey key, const char *changes, Size length)
{
	if (transaction_logs())
		(void) insert_record(
			&(Record){.kind = RECORD_BATCH, .key = key, .changes = changes, .length = length});
}

/* Log that this transaction's commit invalidates a metric.  This allocates nothing. */
void
log_unqueued(MetricKey key)
{
	if (transaction_logs())
		(void) insert_record(&(Record){.kind = RECORD_UNQUEUED, .key = key});
}

/* Have the standbys invalidate a metric, as writes have bypassed its triggers. */
void
log_stale(MetricKey key)
{
	if (log_is_on())
		XLogFlush(insert_record(&(Record){.kind = RECORD_STALE, .key = key}));
}

/* Have their workers rebuild a metric, while its boards go on serving. */
void
log_rebuild(MetricKey key)
{
	if (log_is_on())
		XLogFlush(insert_record(&(Record){.kind = RECORD_REBUILD, .key = key}));
}

/*
 * List the transactions that have an xid.  One that is being prepared joins the
 * prepared ones before it leaves its backend, so backends are looked at first.
 */
static void
list_running(Record *marker)
{
	marker->running =
		palloc((ProcGlobal->allProcCount + max_prepared_xacts) * sizeof(UnqueuedXact));
	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		const volatile PGPROC *proc = &ProcGlobal->allProcs[i];
		TransactionId xid = proc->xid;

		pg_read_barrier();
		if (TransactionIdIsNormal(xid))
			marker->running[marker->nrunning++] =
				(UnqueuedXact){.xid = {xid}, .database = proc->databaseId};
	}
	pg_read_barrier();
	marker->nrunning += unqueued_list_prepared(marker->running + marker->nrunning);
}

/* Tell the standbys that we log, and which transactions they cannot be sure of. */
static void
write_marker(void)
{
	Record marker = {.kind = RECORD_MARKER};

	last_marker.redo = GetRedoRecPtr();
	marker.since = GetXLogInsertRecPtr();
	pg_memory_barrier();
	list_running(&marker);
	XLogFlush(insert_record(&marker));
	last_marker.end = GetXLogInsertRecPtr();
	last_marker.written_at = GetCurrentTimestamp();
}

/* A standby that starts reads from a checkpoint on, so each is followed by a marker. */
static bool
marker_is_due(void)
{
	return last_marker.redo != GetRedoRecPtr() ||
		   (last_marker.end != GetXLogInsertRecPtr() &&
			!clock_within(last_marker.written_at, MARKER_INTERVAL, GetCurrentTimestamp()));
}

static bool
should_log(void)
{
	if (!XLogStandbyInfoActive() || setting_log_changes == LOG_CHANGES_OFF)
		return false;
	return setting_log_changes == LOG_CHANGES_ON || log_is_on() || replicas_find().physical ||
		   memo_exists();
}

/* Turn logging on or off as the setting says, and repeat the marker when that is due. */
void
log_attend(void)
{
	bool wanted = should_log();

	if (wanted && (pg_atomic_exchange_u32(&control->logging, true) == 0 || marker_is_due()))
		write_marker();
	else if (!wanted && log_is_on())
	{
		XLogFlush(insert_record(&(Record){.kind = RECORD_OFF}));
		(void) pg_atomic_exchange_u32(&control->logging, false);
	}
	memo_set(wanted);
}
