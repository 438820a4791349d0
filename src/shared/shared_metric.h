/*-------------------------------------------------------------------------
 *
 * shared_metric.h
 *	  All that shared memory holds of one metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHARED_METRIC_H
#define APPROX_RANK_SHARED_METRIC_H

#include "port/atomics.h"
#include "storage/lwlock.h"

#include "shared/directory.h"

/* A database's oid and the oid of the metric's row trigger.  Never zero. */
typedef uint64 MetricKey;

#define metric_key(database, trigger) (((MetricKey) (database) << 32) | (trigger))
#define metric_key_database(key) ((Oid) ((key) >> 32))
#define metric_key_trigger(key) ((Oid) (key))

#define FIRST_QUEUE_BYTES 1024
#define BUILD_ERROR_BYTES 384

/* A growing run of bytes in dynamic shared memory */
typedef struct SharedBuffer
{
	dsa_pointer data;
	Size capacity;
	Size length;
} SharedBuffer;

typedef enum BuildReason
{
	REASON_NONE,
	REASON_FIRST,
	REASON_STARTUP,
	REASON_TABLE_CHANGED,
	REASON_BULK_CHANGE,
	REASON_LOST_CHANGES,
	REASON_FAULT,
	REASON_REFILL,
	REASON_REFIT,
	REASON_REQUESTED
} BuildReason;

/* Why the last build failed, and the circumstances; see build.c */
typedef struct BuildFailure
{
	DirectoryResult result;
	uint64 fingerprint;
	uint64 commits;
	uint64 memory_left;
	TimestampTz retry_at;
} BuildFailure;

typedef struct BuildHistory
{
	int64 builds;
	TimestampTz ended_at;
	int64 microseconds;
	BuildReason reason;
	BuildFailure failure;
	char error[BUILD_ERROR_BYTES];
} BuildHistory;

typedef struct SharedMetric
{
	LWLock lock; /* always exclusive; guards every field but the atomics */

	/* Rises whenever a reader's copy may have gone out of date. */
	pg_atomic_uint64 activity;

	/* Commits that could not use the queue; see stray.c */
	pg_atomic_uint32 strays;
	uint32 strays_seen;

	/* Staged batches: in first_queue until they outgrow it */
	SharedBuffer queue;

	MetricKey key;	/* zero in a free slot */
	uint64 commits; /* differs after each settled commit */
	bool changing;	/* if found set, an error left the boards half changed */

	/* The boards.  Without "has_boards", the directory is empty. */
	bool has_boards;
	bool condemned;		/* verify found them wrong */
	uint64 fingerprint; /* of the table that they were built from */
	Directory directory;

	/* See queue_distrust_running() */
	TimestampTz distrusted_until;
	uint64 distrusted_for;

	/* See recent.c */
	SharedBuffer recent;
	TimestampTz recent_seen_at; /* by the launcher, since the last addition */

	/* A running build, and the settled changes that its snapshot lacks */
	bool building;
	bool kept_all;
	SharedBuffer kept;
	pg_atomic_uint64 rows_scanned;

	/* For the workers */
	BuildReason need;
	TimestampTz not_before;	   /* unless it is voided again */
	TimestampTz resting_until; /* in any case */
	TimestampTz upkeep_paid_until;
	TimestampTz published_top_at;
	TimestampTz published_all_at;
	uint32 publish_position;
	bool publish_unfinished;
	bool publish_behind; /* the last round left something for later */

	BuildHistory history;
	uint64 first_queue[FIRST_QUEUE_BYTES / sizeof(uint64)];
} SharedMetric;

static inline void
shared_lock(SharedMetric *shared)
{
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
}

static inline void
shared_unlock(SharedMetric *shared)
{
	LWLockRelease(&shared->lock);
}

static inline void
shared_note_activity(SharedMetric *shared)
{
	pg_atomic_write_u64(&shared->activity, pg_atomic_read_u64(&shared->activity) + 1);
}

/* May readers use the boards for a table with this fingerprint? */
static inline bool
shared_serves(const SharedMetric *shared, uint64 fingerprint)
{
	return shared->has_boards && !shared->condemned && shared->fingerprint == fingerprint;
}

extern void shared_invalidate(SharedMetric *shared, BuildReason reason);
extern void build_history_set_error(BuildHistory *history, const char *message);
extern void shared_invalidate_after(SharedMetric *shared, DirectoryResult result);
extern bool shared_buffer_reserve(SharedBuffer *buffer, const void *contents, Size more);
extern void shared_buffer_free(SharedBuffer *buffer);

#endif
