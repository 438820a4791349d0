/*-------------------------------------------------------------------------
 *
 * queue.h
 *	  The commit queue: stage before commit, settle after.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_QUEUE_H
#define APPROX_RANK_QUEUE_H

#include "utils/snapshot.h"

#include "shared/shared_metric.h"

/* Before commit or prepare.  With a reason, the commit voids the boards. */
extern void queue_stage(MetricKey key, BuildReason voids, const char *changes, Size length);

/* With the slot's lock */
extern void queue_settle(SharedMetric *shared);
extern Snapshot queue_settle_to_snapshot(SharedMetric *shared);
extern void queue_distrust_running(SharedMetric *shared, uint64 fingerprint);
extern uint64 queue_quiet_mark(SharedMetric *shared);

/* Without any */
extern bool queue_still_quiet(SharedMetric *shared, uint64 mark);
extern void queue_settle_all(Oid database);
extern Snapshot queue_fresh_snapshot(void);

#endif
