/*-------------------------------------------------------------------------
 *
 * commit.c
 *	  Handing pending changes to the commit queue.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/resowner.h"

#include "shared/outcome.h"
#include "shared/queue.h"
#include "shared/unqueued.h"
#include "write/commit.h"
#include "write/pending.h"

bool commit_has_staged;

/* Valid from staging to the transaction's end */
static FullTransactionId staged_xid;

/* Counts the log's changes, and says whether a board can take them as they are. */
static Size
survey_log(const Pending *pending, bool *in_order)
{
	const Change *first = (const Change *) pending->log;
	const Change *end = (const Change *) (pending->log + pending->length);
	Size count = 0;
	Size additions = 0;

	for (const Change *change = first; change < end; change = change_next(change))
	{
		count++;
		additions += change->adds;
	}
	*in_order = additions == 0 || additions == count ||
				(count == 2 && !first->adds && first->key != change_next(first)->key);
	return count;
}

static void
stage_coalesced(const Pending *pending)
{
	Size count;
	const Change **changes = change_list(pending->log, pending->length, &count);
	char *batch = palloc(pending->length);
	Size length = 0;

	count = change_coalesce(changes, count);
	for (int adds = 0; adds <= 1; adds++)
		for (Size i = 0; i < count; i++)
			if (changes[i]->adds == adds)
			{
				memcpy(batch + length, changes[i], change_size(changes[i]));
				length += change_size(changes[i]);
			}
	if (length > 0)
		queue_stage(pending->key, REASON_NONE, batch, length);
	pfree(batch);
	pfree((void *) changes);
}

static void
stage_metric(const Pending *pending)
{
	bool in_order;
	Size count;

	if (pending->voids != REASON_NONE)
		queue_stage(pending->key, pending->voids, NULL, 0);
	if (pending->voids != REASON_NONE || pending->length == 0)
		return;
	count = survey_log(pending, &in_order);
	if (pending_is_bulk(pending, count))
		queue_stage(pending->key, REASON_BULK_CHANGE, NULL, 0);
	else if (in_order)
		queue_stage(pending->key, REASON_NONE, pending->log, pending->length);
	else
		stage_coalesced(pending);
}

/* The last resort: whatever was staged, the commit voids the metrics. */
void
commit_stage_unqueued(void)
{
	for (const Pending *pending = pending_first(); pending != NULL; pending = pending->next)
		unqueued_add(GetTopFullTransactionId(), pending->key);
}

/*
 * Runs before commit or prepare.  An error here, as when the system refuses
 * memory, must not fail the write.  Staging holds nothing but LWLocks and
 * cannot be interrupted, so no subtransaction is needed to recover.
 */
void
commit_stage(void)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	uint32 holdoffs = InterruptHoldoffCount;

	commit_has_staged = true;
	if (pending_first() == NULL)
		return;
	PG_TRY();
	{
		HOLD_INTERRUPTS();
		for (const Pending *pending = pending_first(); pending != NULL; pending = pending->next)
			stage_metric(pending);
		RESUME_INTERRUPTS();
	}
	PG_CATCH();
	{
		ErrorData *error;

		InterruptHoldoffCount = holdoffs;
		CurrentResourceOwner = owner; /* DSA swaps it while it maps a segment */
		LWLockReleaseAll();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		commit_stage_unqueued();
		ereport(LOG, errmsg("approx_rank could not queue a commit's changes: %s", error->message),
				errdetail("The metrics will be rebuilt."));
	}
	PG_END_TRY();
	staged_xid = GetTopFullTransactionIdIfAny();
}

void
commit_end_transaction(bool committed)
{
	if (committed && FullTransactionIdIsValid(staged_xid))
		outcome_flag_commit(staged_xid);
	commit_has_staged = false;
	staged_xid = InvalidFullTransactionId;
	pending_end_transaction();
}
