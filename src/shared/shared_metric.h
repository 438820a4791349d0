/*-------------------------------------------------------------------------
 *
 * shared_metric.h
 *	  All that shared memory holds of one metric, and its two locks.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHARED_METRIC_H
#define APPROX_RANK_SHARED_METRIC_H

#include "storage/lwlock.h"

#include "shared/directory.h"
#include "shared/history.h"
#include "shared/lock_stats.h"

/* A database's oid and the oid of the metric's row trigger.  Never zero. */
typedef uint64 MetricKey;

#define metric_key(database, trigger) (((MetricKey) (database) << 32) | (trigger))
#define metric_key_database(key) ((Oid) ((key) >> 32))
#define metric_key_trigger(key) ((Oid) (key))

#define FIRST_CHUNK_BYTES 1024
#define BUILD_ERROR_BYTES 384

/* The head of a piece of the queue.  Batches follow it. */
typedef struct QueueChunk
{
	dsa_pointer next;
	uint32 capacity;
	uint32 length;
} QueueChunk;

/* Staged batches, in order; see queue.c */
typedef struct Queue
{
	LWLock lock;			   /* guards the last chunk's length and link, and the fields below */
	dsa_pointer last;		   /* invalid while "first" is the last chunk */
	TimestampTz suspect_until; /* see queue_suspect_running() */
	pg_atomic_uint32 batches;
	pg_atomic_uint32 appended; /* counts all batches so far, and wraps around */
	Size bytes;				   /* of the batches that are in it */
	QueueChunk first;
	uint64 first_bytes[FIRST_CHUNK_BYTES / sizeof(uint64)];
} Queue;

/* A board that did not fit, so that the next reader is refused without a scan */
typedef struct BuildFailure
{
	bool failed;
	uint32 label_hash;
	Size needed;	 /* zero if it passes a fixed limit */
	uint64 position; /* of the history */
	TimestampTz retry_at;
} BuildFailure;

/* For approx_rank_metrics */
typedef struct BuildStats
{
	int64 builds;
	TimestampTz ended_at;
	int64 microseconds;
	BuildReason reason;
	BuildFailure failure;
	bool scans_alone; /* a scan that it shared has failed; see shared_scan.c */
	char error[BUILD_ERROR_BYTES];
} BuildStats;

/* Reads that had to scan the table, because shared memory had no board for them */
typedef struct ScanStats
{
	int64 count;
	TimestampTz last_at;
	TimestampTz lacked_board_at; /* the last that was not just for an old snapshot */
	TimestampTz logged_at;
	int cause; /* a ScanCause, of the last */
} ScanStats;

/* A metric's boards that are yet to be read from the file of saved boards; see save_load.c */
typedef struct SavedBoards
{
	uint64 offset;	/* of the frame that has the next one; zero once all are read */
	uint32 used;	/* of that frame's bytes */
	uint32 left;	/* how many boards are yet to be read */
	uint32 skipped; /* of those read, how many did not fit */
	bool complete;	/* the directory was complete when they were saved */
} SavedBoards;

/* Room that the workers and the publisher lay out for themselves.  It starts as zeroes. */
typedef struct OpaqueState
{
	uint64 words[12];
} OpaqueState;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the queue is aligned on purpose. */
typedef struct SharedMetric
{
	/* The boards lock.  It guards every field but the atomics and the queue's own. */
	LWLock lock;
	MetricKey key; /* zero if unused; changed under both locks */

	/* Rises whenever a reader's copy of a board may have gone out of date. */
	pg_atomic_uint64 activity;

	/* How many processes are waiting to begin a read; see settle.c */
	pg_atomic_uint32 waiters;

	/* How many commits could not use the queue; see unqueued.c */
	pg_atomic_uint32 unqueued;
	uint32 unqueued_seen;

	/* Work that the next to settle must finish; see settle.c */
	bool changing;			  /* if found set, an error left the boards half changed */
	BuildReason invalidating; /* all boards are yet to be invalidated */
	uint32 applied;			  /* bytes done of the batch that is marked as begun */
	bool begun;				  /* there is such a batch */
	uint64 sweep;			  /* how far an invalidation has come */
	SavedBoards saved;

	uint64 fingerprint;	   /* of the definition that the boards were built for */
	TimestampTz condemned; /* when approx_rank_verify() found them wrong, or zero */
	BuildReason need;	   /* why the whole table should be scanned */
	uint64 invalidations;  /* counts the times that "need" was set */
	uint64 suspected_for;  /* see queue_suspect_running() */
	uint32 rebuilds_asked; /* of a standby's worker by its primary, and not yet done */
	Directory directory;
	History history;

	int builds;		  /* running now */
	int whole_builds; /* of those, how many scan the whole table */
	pg_atomic_uint64 rows_scanned;
	BuildStats stats;

	ScanStats scans;

	OpaqueState upkeep;
	OpaqueState publisher;

	/*
	 * For approx_rank_status.  Every such query writes one, so they are
	 * away from what readers poll.
	 */
	pg_atomic_uint64 queries_served;
	pg_atomic_uint64 queries_fell_back;

	/* On cache lines of its own, as commits and reads write different fields. */
	Queue queue pg_attribute_aligned(PG_CACHE_LINE_SIZE);
} SharedMetric;

static inline void
shared_lock(SharedMetric *shared, LWLockMode mode)
{
	LWLockAcquire(&shared->lock, mode);
	lock_stats_acquired(STATS_BOARDS, mode);
}

static inline bool
shared_try_lock(SharedMetric *shared, LWLockMode mode)
{
	if (!LWLockConditionalAcquire(&shared->lock, mode))
		return false;
	lock_stats_acquired(STATS_BOARDS, mode);
	return true;
}

static inline void
shared_unlock(SharedMetric *shared)
{
	lock_stats_releasing(STATS_BOARDS);
	LWLockRelease(&shared->lock);
}

#define AssertLocked(shared) Assert(LWLockHeldByMe((LWLock *) &(shared)->lock))
#define AssertLockedExclusive(shared)                                                              \
	Assert(LWLockHeldByMeInMode((LWLock *) &(shared)->lock, LW_EXCLUSIVE))

static inline void
shared_note_activity(SharedMetric *shared)
{
	pg_atomic_fetch_add_u64(&shared->activity, 1);
}

/* Are saved boards yet to be loaded?  Until then none is served, and no commit is applied. */
static inline bool
shared_is_loading(const SharedMetric *shared)
{
	return shared->saved.offset != 0;
}

/* May the boards be used for a definition with this fingerprint? */
static inline bool
shared_serves(const SharedMetric *shared, uint64 fingerprint)
{
	return shared->fingerprint == fingerprint && shared->condemned == 0 &&
		   !shared_is_loading(shared);
}

extern void shared_count_fault(const SharedMetric *shared, const char *what);
extern void shared_condemn(SharedMetric *shared, const char *what);
extern void build_stats_set_error(BuildStats *stats, const char *message);

#endif
