/*-------------------------------------------------------------------------
 *
 * registry.h
 *	  The server's slots, by metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REGISTRY_H
#define APPROX_RANK_REGISTRY_H

#include "shared/shared_metric.h"

extern Size registry_shmem_size(void);
extern void registry_shmem_init(void);

/* These return the slot locked, or NULL. */
extern SharedMetric *registry_lock(MetricKey key);
extern SharedMetric *registry_lock_or_create(MetricKey key);
extern SharedMetric *registry_lock_required(MetricKey key);
extern SharedMetric *registry_lock_next(int *position, Oid database);

/* Without the lock, a slot may pass to another metric at any time. */
extern SharedMetric *registry_peek(MetricKey key);
extern SharedMetric *registry_peek_next(int *position, Oid database);

extern bool registry_release(SharedMetric *shared);
extern void registry_report_full(void);

#endif
