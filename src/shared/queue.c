/*-------------------------------------------------------------------------
 *
 * queue.c
 *	  The commit queue: batches that are staged, and not yet settled.
 *
 * The queue is a list of chunks, of which the first is part of the SharedMetric.
 * A committing backend takes only the queue lock, and only to copy a small batch
 * or to link a chunk that it has filled beforehand.  So no commit waits while
 * boards are changed or read.
 *
 * Appending touches no batch that is already there.  Holders of the boards lock
 * therefore read batches without the queue lock.  Moving a batch needs the boards
 * lock in exclusive mode and, in the last chunk, the queue lock too.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "shared/queue.h"

/* A larger batch gets a chunk of its own. */
#define CHUNK_BYTES (8192 - sizeof(QueueChunk))

StaticAssertDecl(offsetof(Queue, first_bytes) == offsetof(Queue, first) + sizeof(QueueChunk),
				 "a chunk's bytes must follow its head");

static void
lock_queue(Queue *queue)
{
	LWLockAcquire(&queue->lock, LW_EXCLUSIVE);
	lock_stats_acquired(STATS_QUEUE, LW_EXCLUSIVE);
}

static void
unlock_queue(Queue *queue)
{
	lock_stats_releasing(STATS_QUEUE);
	LWLockRelease(&queue->lock);
}

static Batch *
batch_at(const QueueChunk *chunk, uint32 offset)
{
	return (Batch *) ((char *) chunk + sizeof(QueueChunk) + offset);
}

static QueueChunk *
last_chunk(Queue *queue)
{
	return DsaPointerIsValid(queue->last) ? memory_address(queue->last) : &queue->first;
}

void
queue_init(Queue *queue)
{
	pg_atomic_init_u32(&queue->batches, 0);
	pg_atomic_init_u32(&queue->appended, 0);
	queue->first.capacity = FIRST_CHUNK_BYTES;
}

static void
write_batch(QueueChunk *chunk, Batch batch, const char *changes)
{
	Batch *place = batch_at(chunk, chunk->length);

	*place = batch;
	if (batch.length > 0)
		memcpy(place + 1, changes, batch.length);
	chunk->length += sizeof(Batch) + batch.length;
}

/* Was this transaction running at the last queue_suspect_running()? */
bool
queue_suspects_us(const SharedMetric *shared)
{
	return GetCurrentTransactionStartTimestamp() <= shared->queue.suspect_until;
}

/*
 * Append a batch to the last chunk or, with "may_allocate", in a new one.
 * Return false if there is no room, or if "shared" is no longer that metric's.
 */
bool
queue_append(SharedMetric *shared, MetricKey key, Batch batch, const char *changes,
			 bool may_allocate)
{
	Queue *queue = &shared->queue;
	Size size = sizeof(Batch) + batch.length;
	Size capacity = Max(size, CHUNK_BYTES);
	dsa_pointer pointer = InvalidDsaPointer;
	QueueChunk *added = NULL;
	QueueChunk *last;
	bool appended;

	if (may_allocate)
	{
		pointer = memory_allocate(sizeof(QueueChunk) + capacity);
		if (!DsaPointerIsValid(pointer))
			return false;
		added = memory_address(pointer);
		*added = (QueueChunk){InvalidDsaPointer, capacity, 0};
		write_batch(added, batch, changes);
	}

	lock_queue(queue);
	last = last_chunk(queue);
	appended = shared->key == key && (added != NULL || size <= last->capacity - last->length);
	batch.suspect = queue_suspects_us(shared);
	batch.serial = pg_atomic_read_u32(&queue->appended);
	if (appended && added != NULL)
	{
		*batch_at(added, 0) = batch;
		last->next = queue->last = pointer;
	}
	else if (appended)
		write_batch(last, batch, changes);

	if (appended)
	{
		queue->bytes += size;
		pg_atomic_write_u32(&queue->appended, batch.serial + 1);

		/* This is a barrier, so whoever counts the batch also sees it. */
		pg_atomic_fetch_add_u32(&queue->batches, 1);
	}
	unlock_queue(queue);

	if (appended)
		shared_note_activity(shared);
	else if (added != NULL)
		memory_free(pointer, sizeof(QueueChunk) + capacity);
	return appended;
}

/*
 * Fix the queue's end for one pass.  This must come before the pass asks for
 * any outcome: every transaction that a batch depends on had ended before that
 * batch was staged, so the pass then finds it ended too.
 */
QueueCursor
queue_open(SharedMetric *shared)
{
	QueueCursor cursor = {&shared->queue.first, 0, pg_atomic_read_u32(&shared->queue.batches)};

	AssertLocked(shared);
	pg_read_barrier();
	return cursor;
}

/* Return the next batch, which may be settled already, or NULL at the end. */
Batch *
queue_next(QueueCursor *cursor)
{
	Batch *batch;

	if (cursor->left == 0)
		return NULL;
	cursor->left--;
	while (cursor->offset >= *(const volatile uint32 *) &cursor->chunk->length)
	{
		cursor->chunk = memory_address(cursor->chunk->next);
		cursor->offset = 0;
	}
	batch = batch_at(cursor->chunk, cursor->offset);
	cursor->offset += sizeof(Batch) + batch->length;
	return batch;
}

/* Close the gaps that settled batches leave in a chunk. */
static void
compact_chunk(Queue *queue, QueueChunk *chunk)
{
	uint32 kept = 0;
	int32 removed = 0;
	uint32 size;

	for (uint32 offset = 0; offset < chunk->length; offset += size)
	{
		const Batch *batch = batch_at(chunk, offset);

		size = sizeof(Batch) + batch->length;
		if (batch->settled)
		{
			removed++;
			continue;
		}
		if (kept != offset)
			memmove(batch_at(chunk, kept), batch, size);
		kept += size;
	}
	queue->bytes -= chunk->length - kept;
	chunk->length = kept;
	pg_atomic_fetch_sub_u32(&queue->batches, removed);
}

/* Remove the settled batches, and free the chunks that this empties. */
void
queue_remove_settled(SharedMetric *shared)
{
	Queue *queue = &shared->queue;
	dsa_pointer previous = InvalidDsaPointer;
	dsa_pointer pointer = InvalidDsaPointer; /* stands for the first chunk */
	QueueChunk *before = NULL;
	QueueChunk *chunk = &queue->first;

	AssertLockedExclusive(shared);
	while (chunk != NULL)
	{
		dsa_pointer next;
		bool unlinked;

		/* Any chunk may be the last, and none has more than CHUNK_BYTES to move. */
		lock_queue(queue);
		compact_chunk(queue, chunk);
		next = chunk->next;
		unlinked = before != NULL && chunk->length == 0;
		if (unlinked)
			before->next = next;
		if (unlinked && queue->last == pointer)
			queue->last = previous;
		unlock_queue(queue);

		if (unlinked)
			memory_free(pointer, sizeof(QueueChunk) + chunk->capacity);
		else
		{
			previous = pointer;
			before = chunk;
		}
		pointer = next;
		chunk = memory_address(next);
	}
}

/*
 * Have every transaction that has begun by now invalidate the boards that it
 * changes.  DETACH CONCURRENTLY takes a partition out of the table while its
 * writers go on, and their changes do not say where they were made.  This is
 * done once for each such partition.
 */
void
queue_suspect_running(SharedMetric *shared, uint64 partition)
{
	QueueCursor cursor;
	Batch *batch;

	AssertLockedExclusive(shared);
	if (shared->suspected_for == partition)
		return;
	shared->suspected_for = partition;
	lock_queue(&shared->queue);
	shared->queue.suspect_until = GetCurrentTimestamp();
	unlock_queue(&shared->queue);
	cursor = queue_open(shared);
	while ((batch = queue_next(&cursor)) != NULL)
		batch->suspect = true;
}

/* Clear the metric's key, so that nothing more is appended, unless a batch is waiting. */
bool
queue_close(SharedMetric *shared)
{
	bool empty;

	AssertLockedExclusive(shared);
	lock_queue(&shared->queue);
	empty = queue_is_empty(shared);
	if (empty)
		shared->key = 0;
	unlock_queue(&shared->queue);
	return empty;
}
