/*-------------------------------------------------------------------------
 *
 * follow.c
 *	  Keeping a standby's queues in step with the WAL that it replays.
 *
 * Whoever needs the boards reads the WAL up to the replay position, and stages the
 * batches in it as their transactions did on the primary.  The launcher does so
 * too, to keep that distance short.  src/README.md says why this is right.
 *
 * The queues can be trusted from a marker until something cancels it.  Both of
 * those events invalidate all boards, and none is built between them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_control.h"
#include "commands/dbcommands_xlog.h"
#include "miscadmin.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "shared/control.h"
#include "shared/outcome.h"
#include "shared/registry.h"
#include "shared/stage.h"
#include "util/clock.h"
#include "util/compat.h"
#include "wal/follow.h"
#include "wal/memo.h"
#include "wal/reader.h"
#include "wal/record.h"

/* So much WAL is read in one hold of the lock: about a millisecond's worth. */
#define SLICE_BYTES ((XLogRecPtr) 512 * 1024)

/* A restarted primary's first writes may come before its marker.  Reads wait this long for it. */
#define MARKER_PATIENCE USECS_PER_SEC
#define MARKER_NAP_MS 5

typedef enum FollowState
{
	/* The queues may lack commits. */
	FOLLOW_NO_MARKER,
	FOLLOW_TURNED_OFF,
	FOLLOW_RESTARTED,
	FOLLOW_LOST_WAL,
	FOLLOW_UNKNOWN_RECORD,
	FOLLOW_FAILED,

	/* They have every commit. */
	FOLLOW_PAUSED, /* the primary has stopped or changed, and no transaction has written since */
	FOLLOW_ON,
	FOLLOW_ENDED /* this server is a primary */
} FollowState;

typedef struct Follower
{
	LWLock lock; /* guards all fields; taken before any other of ours */

	/* These three may be read without the lock. */
	pg_atomic_uint32 state;	  /* a FollowState */
	pg_atomic_uint64 read_to; /* "position", as of the last slice */
	pg_atomic_uint64 lost_at; /* when the queues were last found to lack commits */

	XLogRecPtr position;	  /* of the next record, or invalid before the first */
	XLogRecPtr unbroken_from; /* every batch since has been staged */
	bool reading;			  /* if found set, an error left a record half dealt with */
} Follower;

static Follower *follower;

Size
follow_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Follower));
}

void
follow_shmem_init(void)
{
	bool found;

	follower = ShmemInitStruct("approx_rank follower", follow_shmem_size(), &found);
	if (found)
		return;
	memset(follower, 0, sizeof(Follower));
	LWLockInitialize(&follower->lock, control->tranches[TRANCHE_FOLLOW]);
	pg_atomic_init_u32(&follower->state, FOLLOW_NO_MARKER);
	pg_atomic_init_u64(&follower->read_to, InvalidXLogRecPtr);
	pg_atomic_init_u64(&follower->lost_at, 0);
}

static FollowState
current_state(void)
{
	return pg_atomic_read_u32(&follower->state);
}

static bool
is_trusted(FollowState state)
{
	return state >= FOLLOW_PAUSED;
}

/* Return why a standby does not follow the log, or NULL if it does or is no standby. */
const char *
follow_obstacle(void)
{
	static const char *const obstacles[FOLLOW_ENDED + 1] = {
		[FOLLOW_NO_MARKER] = "the primary has not said that it logs changes",
		[FOLLOW_TURNED_OFF] = "the primary has stopped logging changes",
		[FOLLOW_RESTARTED] = "the primary has restarted or changed, and does not log changes",
		[FOLLOW_LOST_WAL] = "some WAL could not be read",
		[FOLLOW_UNKNOWN_RECORD] = "a record is damaged, or of a later version of approx_rank",
		[FOLLOW_FAILED] = "some changes could not be queued"};

	return obstacles[current_state()];
}

/* Change the state.  Gaining or losing trust invalidates all boards, and the running builds. */
static void
set_state(FollowState state)
{
	bool turns = is_trusted(state) != is_trusted(current_state());

	Assert(LWLockHeldByMeInMode(&follower->lock, LW_EXCLUSIVE));
	if (turns)
		unqueued_invalidate(0);
	if (turns && !is_trusted(state))
		pg_atomic_write_u64(&follower->lost_at, GetCurrentTimestamp());
	(void) pg_atomic_exchange_u32(&follower->state, state);
	if (!turns || state == FOLLOW_ENDED)
		return;
	if (is_trusted(state))
		ereport(LOG_SERVER_ONLY, errmsg("approx_rank follows the primary's changes"));
	else
		ereport(LOG_SERVER_ONLY, errmsg("approx_rank no longer follows the primary's changes: %s",
										follow_obstacle()));
}

/* Note that a batch before the current position may have been missed. */
static void
lose_changes(FollowState why)
{
	follower->unbroken_from = follower->position;
	set_state(why);
}

/* Give an xid that has been replayed its epoch. */
static FullTransactionId
with_epoch(TransactionId xid, FullTransactionId next)
{
	return FullTransactionIdFromU64(next.value - (uint32) (next.value - xid));
}

/*
 * Start to trust the queues, if we have read all that a marker vouches for.  The
 * transactions that it lists may have changed anything in their databases.
 */
static void
take_marker(const Record *marker, FullTransactionId next)
{
	if (current_state() == FOLLOW_ON || marker->since < follower->unbroken_from)
		return;
	for (int i = 0; i < marker->nrunning; i++)
	{
		UnqueuedXact xact = marker->running[i];

		/* One that has written no WAL yet may be ahead of our next xid. */
		xact.xid.value = next.value + (int32) (xact.xid.value - next.value);
		if (!unqueued_try_add(xact))
		{
			lose_changes(FOLLOW_FAILED);
			return;
		}
	}
	set_state(FOLLOW_ON);
}

/* Have the worker rebuild a metric, if it is in memory. */
static void
ask_for_rebuild(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	shared->rebuilds_asked++;
	shared_unlock(shared);
	control_wake_launcher();
}

/*
 * Deal with a record that may be ours.  Batches are staged in any state, since a
 * marker does not list a transaction that began just before it was written.
 */
static void
take_noop(XLogReaderState *wal, FullTransactionId next)
{
	Record record = record_decode(XLogRecGetData(wal), XLogRecGetDataLen(wal));
	bool has_xid = TransactionIdIsNormal(XLogRecGetXid(wal));
	UnqueuedXact xact = {.xid = with_epoch(XLogRecGetXid(wal), next),
						 .database = metric_key_database(record.key),
						 .trigger = metric_key_trigger(record.key)};

	if (record.kind == RECORD_FOREIGN)
		return;
	if (record.kind == RECORD_MARKER)
		take_marker(&record, next);
	else if (record.kind == RECORD_OFF)
		lose_changes(FOLLOW_TURNED_OFF);
	else if (record.kind == RECORD_STALE)
		unqueued_invalidate(record.key);
	else if (record.kind == RECORD_REBUILD)
		ask_for_rebuild(record.key);
	else if (!has_xid)
		lose_changes(FOLLOW_UNKNOWN_RECORD);
	else if (!(record.kind == RECORD_BATCH &&
			   stage_batch_of(xact.xid, NO_PROCESS, record.key, record.changes, record.length)) &&
			 !unqueued_try_add(xact))
		lose_changes(FOLLOW_FAILED);
}

/*
 * Deal with a record after which another server may write, which need not log.
 * Nothing is missing until one of its transactions does.
 *
 * A standby that starts at a shutdown checkpoint finds no marker while the primary
 * is down.  It needs none, once the transactions that were prepared have ended.
 */
static void
take_restart(XLogReaderState *wal, bool is_checkpoint)
{
	CheckPoint checkpoint;

	if (current_state() == FOLLOW_ON)
		set_state(FOLLOW_PAUSED);
	if (current_state() != FOLLOW_NO_MARKER || !is_checkpoint || !memo_exists())
		return;
	memcpy(&checkpoint, XLogRecGetData(wal), sizeof(checkpoint));
	if (TransactionIdFollowsOrEquals(RecentXmin, XidFromFullTransactionId(checkpoint.nextXid)))
		set_state(FOLLOW_PAUSED);
}

/*
 * Invalidate a dropped database's metrics, as another database may get its oid.  The
 * primary logs that only for those which it has in memory itself.
 */
static void
take_dropped_database(XLogReaderState *wal)
{
	const xl_dbase_drop_rec *drop = (const xl_dbase_drop_rec *) XLogRecGetData(wal);
	int position = 0;
	MetricKey key;

	while (registry_next(&position, drop->db_id, &key) != NULL)
		unqueued_invalidate(key);
}

/* Deal with any record.  "next" is past the xids of all that have been replayed. */
static void
take_record(XLogReaderState *wal, FullTransactionId next)
{
	uint8 info = XLogRecGetInfo(wal) & ~XLR_INFO_MASK;
	TransactionId xid = XLogRecGetXid(wal);

	/* A transaction that changes a row writes such a record before its commit. */
	if (TransactionIdIsValid(xid) && current_state() == FOLLOW_PAUSED)
		set_state(FOLLOW_RESTARTED);

	if (XLogRecGetRmid(wal) == RM_XACT_ID && (info & XLOG_XACT_OPMASK) == XLOG_XACT_COMMIT)
		outcome_flag_commit(with_epoch(xid, next));
	else if (XLogRecGetRmid(wal) == RM_DBASE_ID && info == XLOG_DBASE_DROP)
		take_dropped_database(wal);
	else if (XLogRecGetRmid(wal) != RM_XLOG_ID)
		return;
	else if (info == XLOG_NOOP)
		take_noop(wal, next);
	else if (info == XLOG_CHECKPOINT_SHUTDOWN || info == XLOG_END_OF_RECOVERY)
		take_restart(wal, info == XLOG_CHECKPOINT_SHUTDOWN);
}

/*
 * Go on behind WAL that cannot be read: at the last restartpoint, from which on
 * the files are kept, or else at the end.  Going back would stage a batch twice.
 */
static void
skip_lost_wal(Replayed replayed, const char *problem)
{
	XLogRecPtr redo = GetRedoRecPtr();

	ereport(LOG_SERVER_ONLY, errmsg("approx_rank could not read WAL at %X/%X: %s",
									LSN_FORMAT_ARGS(follower->position), problem));
	follower->position = redo > follower->position && redo < replayed.end ? redo : replayed.end;
	lose_changes(FOLLOW_LOST_WAL);
}

/* Read a slice of the WAL that has been replayed. */
static void
read_slice(Replayed replayed)
{
	static MemoryContext scratch;
	FullTransactionId next = ReadNextFullTransactionId();
	XLogRecPtr stop;

	if (scratch == NULL)
		scratch =
			AllocSetContextCreate(TopMemoryContext, "approx_rank record", ALLOCSET_DEFAULT_SIZES);
	if (XLogRecPtrIsInvalid(follower->position))
		follower->position = follower->unbroken_from = GetRedoRecPtr();
	stop = Min(replayed.end, follower->position + SLICE_BYTES);
	while (follower->position < stop)
	{
		const char *problem;
		XLogReaderState *wal = reader_read(follower->position, replayed, &problem);
		MemoryContext caller;

		if (wal == NULL)
		{
			skip_lost_wal(replayed, problem);
			break;
		}
		follower->position = wal->EndRecPtr;
		follower->reading = true;
		caller = MemoryContextSwitchTo(scratch);
		take_record(wal, next);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
		follower->reading = false;
	}
	reader_rest();
	pg_write_barrier();
	pg_atomic_write_u64(&follower->read_to, follower->position);
}

/*
 * Take one step on a server that is not in recovery.  If the queues can be trusted,
 * read the WAL to its end.  Otherwise its prepared transactions are in none.
 */
static void
end_following(Replayed replayed)
{
	if (is_trusted(current_state()) && follower->position < replayed.end)
	{
		read_slice(replayed);
		return;
	}
	if (!is_trusted(current_state()) && !XLogRecPtrIsInvalid(replayed.end))
	{
		unqueued_add_prepared();
		unqueued_invalidate(0);
	}

	/* Not by set_state(): a server that has replayed nothing may have saved boards. */
	(void) pg_atomic_exchange_u32(&follower->state, FOLLOW_ENDED);
	reader_close();
}

static Replayed
find_replayed(void)
{
	Replayed replayed;

	replayed.end = GetXLogReplayRecPtr(&replayed.timeline);
	return replayed;
}

/*
 * Stage the batches of all commits that a snapshot taken before this call sees.
 * Return false if the queues may lack some, so that no shared board may be read or
 * built for it.  On a primary this is true, and costs nothing after the first call.
 */
bool
follow_catch_up(void)
{
	XLogRecPtr goal;

	if (likely(current_state() == FOLLOW_ENDED))
		return true;
	goal = RecoveryInProgress() ? GetXLogReplayRecPtr(NULL) : PG_UINT64_MAX;
	while (pg_atomic_read_u64(&follower->read_to) < goal && current_state() != FOLLOW_ENDED)
	{
		CHECK_FOR_INTERRUPTS();

		/* If somebody else is reading, that will often have been enough. */
		if (!LWLockAcquireOrWait(&follower->lock, LW_EXCLUSIVE))
			continue;
		if (follower->reading)
			lose_changes(FOLLOW_FAILED);
		follower->reading = false;
		if (RecoveryInProgress())
			read_slice(find_replayed());
		else if (current_state() != FOLLOW_ENDED)
			end_following(find_replayed());
		LWLockRelease(&follower->lock);
	}
	pg_read_barrier();
	return is_trusted(current_state());
}

/* The same, but wait a moment for the marker of a primary that has just started. */
bool
follow_await(void)
{
	while (!follow_catch_up())
	{
		if (current_state() != FOLLOW_RESTARTED ||
			!clock_within((TimestampTz) pg_atomic_read_u64(&follower->lost_at), MARKER_PATIENCE,
						  GetCurrentTimestamp()))
			return false;
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, MARKER_NAP_MS,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

/* The same as follow_catch_up(), for the launcher, which also keeps the memo. */
bool
follow_attend(void)
{
	bool trusted = follow_catch_up();
	FollowState state = current_state();

	if (state == FOLLOW_ON || state == FOLLOW_TURNED_OFF || state == FOLLOW_RESTARTED)
		memo_set(state == FOLLOW_ON);
	return trusted;
}
