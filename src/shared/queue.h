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
extern void queue_settle(Slot *slot);
extern Snapshot queue_settle_to_snapshot(Slot *slot);
extern void queue_distrust_running(Slot *slot, uint64 fingerprint);
extern uint64 queue_quiet_mark(Slot *slot);

/* Without any */
extern bool queue_still_quiet(Slot *slot, uint64 mark);
extern void queue_settle_all(Oid database);
extern Snapshot queue_fresh_snapshot(void);

#endif
