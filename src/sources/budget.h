/*-------------------------------------------------------------------------
 *
 * budget.h
 *	  Sharing approx_rank.publish_rate between the server's metrics.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BUDGET_H
#define APPROX_RANK_BUDGET_H

#include "shared/shared_metric.h"

extern Size budget_shmem_size(void);
extern void budget_shmem_init(void);

/* With the boards lock */
extern int64 budget_allowance(SharedMetric *shared, TimestampTz now);

/* Without it */
extern void budget_pay(MetricKey key, uint64 wal_bytes, TimestampTz began_at);
extern void budget_forgive(void);

#endif
