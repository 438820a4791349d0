/*-------------------------------------------------------------------------
 *
 * queue.h
 *	  The commit queue: batches that are staged, and not yet settled.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_QUEUE_H
#define APPROX_RANK_QUEUE_H

#include "access/transam.h"

#include "shared/shared_metric.h"

/* One transaction's changes to a metric follow this header. */
typedef struct Batch
{
	FullTransactionId xid;
	uint32 serial;		 /* Queue.appended, as it was appended */
	uint32 boards;		 /* has the batch_board_bit() of each board that it may concern */
	uint32 length;		 /* of the changes */
	uint32 process : 24; /* where the transaction runs; see outcome_of() */
	uint32 lost : 1;	 /* there was no room for its changes */
	uint32 suspect : 1;	 /* see queue_suspect_running() */
	uint32 begun : 1;	 /* committed, and partly applied */
	uint32 settled : 1;
} Batch;

#define BATCH_ANY_BOARD PG_UINT32_MAX

static inline uint32
batch_board_bit(Label label)
{
	return 1U << (label_hash(label) % 32);
}

/* Goes through the batches that were in the queue when it was made. */
typedef struct QueueCursor
{
	const QueueChunk *chunk;
	uint32 offset;
	uint32 left;
} QueueCursor;

extern void queue_init(Queue *queue);

/* Without any lock */
extern bool queue_append(SharedMetric *shared, MetricKey key, Batch batch, const char *changes,
						 bool may_allocate);
extern bool queue_suspects_us(const SharedMetric *shared);

/* With the boards lock in either mode */
extern QueueCursor queue_open(SharedMetric *shared);
extern Batch *queue_next(QueueCursor *cursor);

/* With the boards lock, exclusive */
extern void queue_remove_settled(SharedMetric *shared);
extern void queue_suspect_running(SharedMetric *shared, uint64 partition);
extern bool queue_close(SharedMetric *shared);

static inline bool
queue_is_empty(SharedMetric *shared)
{
	return pg_atomic_read_u32(&shared->queue.batches) == 0;
}

#endif
