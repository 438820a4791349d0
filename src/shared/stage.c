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

/* Find room for a batch: in the queue as it is, after settling, or in new memory. */
static bool
find_room(SharedMetric *shared, MetricKey key, Batch batch, const char *changes)
{
	if (queue_append(shared, key, batch, changes, false))
		return true;
	settle_briefly(shared);
	return queue_append(shared, key, batch, changes, false) ||
		   queue_append(shared, key, batch, changes, true) ||
		   (evict_for_writer(batch.length) && queue_append(shared, key, batch, changes, true));
}

/*
 * Queue this transaction's changes, just before it commits or prepares.  If
 * memory is short, queue a marker that invalidates the metric at commit, or
 * failing that note the transaction as unqueued.  The caller has an xid.
 */
void
stage_batch(MetricKey key, const char *changes, Size length)
{
	Batch batch = {GetTopFullTransactionId(), length, outcome_my_process()};
	Batch marker = {batch.xid, 0, batch.process, .lost = true};
	SharedMetric *shared;

	unqueued_adopt_prepared();
	shared = registry_find_or_add(key);
	if (shared == NULL ||
		!(find_room(shared, key, batch, changes) || queue_append(shared, key, marker, NULL, false)))
		unqueued_add(batch.xid, key);
	control_wake_launcher();
}
