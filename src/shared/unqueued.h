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

typedef struct UnqueuedXact
{
	FullTransactionId xid;
	Oid database; /* InvalidOid: any */
	Oid trigger;  /* InvalidOid: any in the database */
} UnqueuedXact;

extern Size unqueued_shmem_size(void);
extern void unqueued_shmem_init(void);
extern int unqueued_list_prepared(UnqueuedXact *xacts);
extern void unqueued_adopt(const UnqueuedXact *xacts, int count);
extern void unqueued_adopt_prepared(void);
extern void unqueued_add(FullTransactionId xid, MetricKey key);
extern bool unqueued_try_add(UnqueuedXact xact);
extern void unqueued_add_prepared(void);
extern void unqueued_invalidate(MetricKey key);
extern void unqueued_settle(MetricKey key);

#endif
