/*-------------------------------------------------------------------------
 *
 * unqueued.h
 *	  Transactions whose changes are in no queue.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_UNQUEUED_H
#define APPROX_RANK_UNQUEUED_H

#include "access/transam.h"

#include "shared/shared_metric.h"

extern Size stray_shmem_size(void);
extern void stray_shmem_init(void);
extern void stray_add(FullTransactionId xid, MetricKey key);
extern bool stray_any(void);
extern void stray_settle(void);

#endif
