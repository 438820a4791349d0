/*-------------------------------------------------------------------------
 *
 * stage.c
 *	  Putting a committing transaction's changes in a metric's queue.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "shared/control.h"
#include "shared/evict.h"
#include "shared/outcome.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "shared/stage.h"
#include "shared/unqueued.h"

/* A batch of more bytes is large: a reader of other boards should be able to pass it by. */
#define SMALL_BATCH_BYTES 4096

/* A large batch's writer helps to settle once more than this is queued. */
#define MAX_BACKLOG_BYTES ((Size) 8 * 1024 * 1024)

/* Return Batch.boards for some changes. */
static uint32
concerned_boards(const char *changes, Size length)
{
	const Change *end = (const Change *) (changes + length);
	const Change *previous = NULL;
	uint32 boards = 0;

	for (const Change *change = (const Change *) changes; change < end && boards != BATCH_ANY_BOARD;
		 change = change_next(change))
	{
		if (change->kind == CHANGE_INVALIDATE_RANGE || change->kind == CHANGE_INVALIDATE_ALL)
			return BATCH_ANY_BOARD;
		if (previous == NULL || !label_equal(change_label(change), change_label(previous)))
			boards |= batch_board_bit(change_label(change));
		previous = change;
	}
	return boards;
}

/* Find room for a batch: in the queue as it is, after settling, or in new memory. */
static bool
find_room(SharedMetric *shared, MetricKey key, Batch batch, const char *changes)
{
	if (queue_append(shared, key, batch, changes, false))
		return true;
	settle_briefly(shared);
	return queue_append(shared, key, batch, changes, false) ||
		   queue_append(shared, key, batch, changes, true) ||
		   (evict_for_writer(shared, batch.length) &&
			queue_append(shared, key, batch, changes, true));
}

/*
 * Queue the changes of a transaction that runs in a process, or in NO_PROCESS.  If
 * memory is short, queue a marker that invalidates the metric at commit.  Return
 * false if there is no room for that either.
 */
bool
stage_batch_of(FullTransactionId xid, int process, MetricKey key, const char *changes, Size length)
{
	bool large = length > SMALL_BATCH_BYTES;
	Batch batch = {.xid = xid,
				   .boards = large ? concerned_boards(changes, length) : BATCH_ANY_BOARD,
				   .length = length,
				   .process = process};
	Batch marker = {.xid = xid, .boards = BATCH_ANY_BOARD, .process = process, .lost = true};
	SharedMetric *shared;

	unqueued_adopt_prepared();
	shared = registry_find_or_add(key);
	if (shared == NULL)
		return false;

	/* Bulk writers that outpace the launcher would otherwise fill the memory with their batches. */
	if (large && shared->queue.bytes > Min(MAX_BACKLOG_BYTES, memory_allowed() / 8))
		settle_backlog(shared, key, length / sizeof(Change));
	return find_room(shared, key, batch, changes) || queue_append(shared, key, marker, NULL, false);
}

/* Queue this transaction's changes, just before it commits or prepares, or note it as unqueued. */
void
stage_batch(MetricKey key, const char *changes, Size length)
{
	FullTransactionId xid = GetTopFullTransactionId();

	if (!stage_batch_of(xid, outcome_my_process(), key, changes, length))
		unqueued_add(xid, key);
	control_wake_launcher();
}
