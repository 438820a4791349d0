/*-------------------------------------------------------------------------
 *
 * registry.h
 *	  The server's SharedMetrics, by key.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REGISTRY_H
#define APPROX_RANK_REGISTRY_H

#include "shared/shared_metric.h"

extern Size registry_shmem_size(void);
extern void registry_shmem_init(void);

/* The result is not locked, so it may pass to another metric: check its key under a lock. */
extern SharedMetric *registry_find(MetricKey key);
extern SharedMetric *registry_find_or_add(MetricKey key);
extern SharedMetric *registry_next(int *position, Oid database, MetricKey *key);

extern SharedMetric *registry_lock(MetricKey key);
extern int registry_count(void);
extern bool registry_release(SharedMetric *shared);
extern void registry_report_full(void);

#endif
