/*-------------------------------------------------------------------------
 *
 * settle.h
 *	  Making commits visible: applying the batches whose transactions have ended.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SETTLE_H
#define APPROX_RANK_SETTLE_H

#include "utils/snapshot.h"

#include "shared/shared_metric.h"

extern bool settle_and_lock(SharedMetric *shared, MetricKey key, LWLockMode mode);
extern SharedMetric *settle_metric(MetricKey key, LWLockMode mode);
extern bool settle_for_snapshot(SharedMetric *shared, MetricKey key, Snapshot snapshot,
								const Label *label, StringInfo waiting);
extern void settle_briefly(SharedMetric *shared);
extern void settle_backlog(SharedMetric *shared, MetricKey key, Size changes);
extern void settle_all_metrics(Oid database);
extern bool settle_and_release(MetricKey key);

/* For reading a cached board without any lock */
extern uint64 settle_quiet_mark(SharedMetric *shared);
extern bool settle_still_quiet(SharedMetric *shared, uint64 mark);

#endif
