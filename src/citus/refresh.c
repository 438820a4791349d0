/*-------------------------------------------------------------------------
 *
 * refresh.c
 *	  One round of asking the shards for the images that have changed.
 *
 * A metric's boards share a request.  If any shard does not answer, no set changes, so a
 * set never has both a split shard's image and its children's, or neither.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "citus/inquiry.h"
#include "citus/refresh.h"
#include "util/clock.h"

/* A request has about so many errands at most, which bounds its replies. */
#define MAX_ERRANDS 4096

/* A round that takes longer is given up, as when a node hangs or a shard is being built. */
#define ROUND_TIMEOUT_MS 5000

/* While rounds keep failing, the log says so this often. */
#define LOG_PERIOD (60 * USECS_PER_SEC)

/* Has a set the images of just these shards? */
static bool
has_same_shards(const SetOrder *order, Target target)
{
	for (int i = 0; order->nimages == target.nshards && i < target.nshards; i++)
		if (order->images[i].shard != target.shards[i].id)
			return false;
	return order->nimages == target.nshards;
}

/* Fill in an order's errands, one for each shard.  After a split, it gets all images anew. */
static void
write_errands(const Metric *metric, Target target, SetOrder *order, Errand *errands)
{
	Question *question = palloc(sizeof(Question));

	if (!has_same_shards(order, target))
	{
		order->nimages = 0;
		order->only_top = false;
	}
	*question = (Question){.kind = order->only_top ? ASK_TOP_IMAGE : ASK_IMAGE,
						   .board = inquiry_board(&metric->definition.label_type, order->label),
						   .entry.key = order->cut};
	for (int i = 0; i < target.nshards; i++)
	{
		errands[i] = (Errand){.question = question, .shard = target.shards[i].id};
		if (order->nimages > 0)
			errands[i].argument =
				(int64) (order->only_top ? order->images[i].signature : order->images[i].token);
	}
}

/* One try at refreshing some of a metric's sets.  Return false if a shard has gone. */
static bool
refresh_from_shards(Metric *metric, List *orders, int try)
{
	TimestampTz began_at = GetCurrentTimestamp();
	Target target = target_of_table(distribution_for_try(metric, try));
	int count = target.nshards;
	Errand *errands = palloc((Size) list_length(orders) * count * sizeof(Errand));
	ShardImage *images = palloc(count * sizeof(ShardImage));

	for (int i = 0; i < list_length(orders); i++)
		write_errands(metric, target, list_nth(orders, i), errands + (Size) i * count);
	if (!transport_send(target, errands, list_length(orders) * count, try))
		return false;
	for (int i = 0; i < list_length(orders); i++)
	{
		for (int shard = 0; shard < count; shard++)
			images[shard] = images_read_reply(metric, errands++);
		sets_store(list_nth(orders, i), images, count, metric->definition.shape.spec.top_size,
				   began_at);
	}
	return true;
}

/* Refresh some of one metric's sets, or drop them if it is gone.  A transaction is open. */
static void
refresh_metric(List *orders)
{
	const SetOrder *first = linitial(orders);
	bool exists;
	Metric *metric = metric_find_by_key(first->key, &exists);
	ListCell *cell;

	if (metric != NULL && metric->elsewhere && metric->fingerprint == first->fingerprint)
	{
		for (int try = 0; !refresh_from_shards(metric, orders, try); try++)
			continue;
		return;
	}
	foreach(cell, orders)
		sets_drop(lfirst(cell));
}

/* Does an error only mean that a shard cannot be reached now?  The old images then still serve. */
static bool
is_outage(int code)
{
	int category = ERRCODE_TO_CATEGORY(code);

	return category == ERRCODE_CONNECTION_EXCEPTION || category == ERRCODE_OPERATOR_INTERVENTION ||
		   code == ERRCODE_TOO_MANY_CONNECTIONS || code == ERRCODE_LOCK_NOT_AVAILABLE;
}

/* Abort a round after an error, and note that in its sets. */
static void
recover(List *orders, MemoryContext context)
{
	static TimestampTz logged_at;
	TimestampTz now = GetCurrentTimestamp();
	ErrorData *error;
	ListCell *cell;

	HOLD_INTERRUPTS();
	disable_timeout(STATEMENT_TIMEOUT, false);
	QueryCancelPending = false;
	MemoryContextSwitchTo(context);
	error = CopyErrorData();
	FlushErrorState();
	AbortOutOfAnyTransaction();
	RESUME_INTERRUPTS();
	if (!clock_within(logged_at, LOG_PERIOD, now))
	{
		ereport(LOG,
				errmsg("approx_rank could not refresh the images of shards: %s", error->message));
		logged_at = now;
	}
	foreach(cell, orders)
		sets_note_failure(lfirst(cell), is_outage(error->sqlerrcode), now);
}

/* Refresh some of one metric's sets, in a transaction of their own. */
static void
run_round(List *orders)
{
	MemoryContext context = CurrentMemoryContext;

	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(STATE_RUNNING, "refreshing the images of shards");
	PG_TRY();
	{
		StartTransactionCommand();
		PushActiveSnapshot(GetTransactionSnapshot());
		enable_timeout_after(STATEMENT_TIMEOUT, ROUND_TIMEOUT_MS);
		refresh_metric(orders);
		disable_timeout(STATEMENT_TIMEOUT, false);
		CHECK_FOR_INTERRUPTS();
		PopActiveSnapshot();
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		recover(orders, context);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	pgstat_report_activity(STATE_IDLE, NULL);
}

/* Order SetOrders so that those of one metric's version are together. */
static int
compare_orders(const ListCell *a, const ListCell *b)
{
	const SetOrder *left = lfirst(a);
	const SetOrder *right = lfirst(b);

	if (left->key != right->key)
		return left->key < right->key ? -1 : 1;
	return (left->fingerprint > right->fingerprint) - (left->fingerprint < right->fingerprint);
}

/* Carry out SetOrders.  No transaction is open. */
void
refresh_sets(List *orders)
{
	List *round = NIL;
	int errands = 0;
	ListCell *cell;

	list_sort(orders, compare_orders);
	foreach(cell, orders)
	{
		const ListCell *next = lnext(orders, cell);

		/* A new set does not know its shards yet, and they are 32 by default. */
		round = lappend(round, lfirst(cell));
		errands += Max(((const SetOrder *) lfirst(cell))->nimages, 32);
		if (next != NULL && compare_orders(cell, next) == 0 && errands < MAX_ERRANDS)
			continue;
		run_round(round);
		round = NIL;
		errands = 0;
	}
}
