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
#include "shared/stage.h"
#include "shared/unqueued.h"
#include "wal/follow.h"
#include "wal/log.h"
#include "write/commit.h"
#include "write/order.h"
#include "write/pending.h"

bool commit_has_staged;

/* Valid from staging to the transaction's end */
static FullTransactionId staged_xid;

/* While staging: this is for PREPARE TRANSACTION */
static bool preparing;

/* Count the log's changes, and say whether a board can take them in the order that they have. */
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
		additions += change->kind == CHANGE_ADD;
	}
	*in_order =
		additions == 0 || additions == count ||
		(count == 2 && first->kind == CHANGE_REMOVE && first->key != change_next(first)->key);
	return count;
}

/*
 * Return true if the commit invalidates a change's board.  If only a partition's
 * range covers it, add a record for the board itself, which may not be in the
 * directory yet.
 */
static bool
is_invalidated(Pending *pending, const Change *change, int ranges_length)
{
	const PendingInvalidations *invalid = &pending->invalid;
	Label label = change_label(change);

	if (invalid->all || map_get(invalid->recorded, CHANGE_INVALIDATE_BOARD, label) != NULL)
		return true;
	for (int offset = 0; invalid->table_changed && offset < ranges_length;)
	{
		const Change *record = (const Change *) (invalid->records.data + offset);

		if (change_concerns(record, label))
		{
			pending_invalidate_board(pending, label, REASON_TABLE_CHANGED);
			return true;
		}
		offset += (int) change_size(record);
	}
	return false;
}

/*
 * Log a batch for the standbys.  Changes to unlogged tables alone are left out: no
 * standby has boards of those, and the commit would have to wait for the disk.
 * A prepared transaction can outlast a promotion, but its unlogged rows do not.
 */
static void
tell_standbys(const Pending *pending, const char *changes, Size length)
{
	if (pending->wrote_unlogged && !pending->wrote_logged && !pending_changed_table(pending))
		return;
	if (pending->wrote_unlogged && preparing)
		log_unqueued(pending->key);
	else
		log_batch(pending->key, changes, length);
}

/* Log and queue a batch.  A promoted server first queues the last of its old primary's. */
static void
stage(const Pending *pending, const char *changes, Size length)
{
	(void) follow_catch_up();
	tell_standbys(pending, changes, length);
	stage_batch(pending->key, changes, length);
}

/* Stage one batch: the net changes to the boards that stay valid, then the invalidations. */
static void
stage_coalesced(Pending *pending)
{
	const PendingInvalidations *invalid = &pending->invalid;
	int ranges_length = invalid->records.len;
	Size count = 0;
	const Change **changes =
		invalid->all ? NULL : change_list(pending->log, pending->length, &count);
	StringInfoData batch;

	count = count > 0 ? change_coalesce(changes, count) : 0;
	initStringInfo(&batch);
	enlargeStringInfo(&batch, count > 0 ? (int) pending->length : 0);
	for (Size i = 0; i < count; i++)
		if (invalid->recorded == NULL || !is_invalidated(pending, changes[i], ranges_length))
			appendBinaryStringInfoNT(&batch, (const char *) changes[i],
									 (int) change_size(changes[i]));
	if (invalid->all)
		stage(pending, (const char *) change_make_invalidation(invalid->reason, NULL, NULL),
			  sizeof(Change));
	else
	{
		if (invalid->records.len > 0)
			appendBinaryStringInfoNT(&batch, invalid->records.data, invalid->records.len);
		if (batch.len > 0)
			stage(pending, batch.data, batch.len);
	}
	pfree(batch.data);
	if (changes != NULL)
		pfree((void *) changes);
}

static void
stage_metric(Pending *pending)
{
	bool in_order;

	if (pending_is_bulk(pending, survey_log(pending, &in_order)))
		pending_discard_log(pending);
	if (!in_order || pending_invalidates(pending))
		stage_coalesced(pending);
	else if (pending->length > 0)
		stage(pending, pending->log, pending->length);
}

/* The last resort: whatever was staged, have the commit invalidate every metric that it changed. */
void
commit_stage_unqueued(void)
{
	for (const Pending *pending = pending_first(); pending != NULL; pending = pending->next)
	{
		log_unqueued(pending->key);
		unqueued_add(GetTopFullTransactionId(), pending->key);
	}
}

/*
 * Stage the transaction's changes, before commit or prepare.  A shortage, as when
 * the system refuses memory, must not fail the write.  Staging holds nothing but
 * LWLocks and cannot be interrupted, so no subtransaction is needed to recover.
 */
void
commit_stage(bool for_prepare)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	uint32 holdoffs = InterruptHoldoffCount;

	commit_has_staged = true;
	if (pending_first() == NULL)
		return;
	preparing = for_prepare;
	PG_TRY();
	{
		HOLD_INTERRUPTS();
		order_before_commit();
		for (Pending *pending = pending_first(); pending != NULL; pending = pending->next)
			stage_metric(pending);
		RESUME_INTERRUPTS();
	}
	PG_CATCH();
	{
		ErrorData *error;

		CurrentResourceOwner = owner; /* DSA swaps it while it maps a segment */
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_INSUFFICIENT_RESOURCES)
			PG_RE_THROW();
		InterruptHoldoffCount = holdoffs;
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
	order_end_transaction();
	pending_end_transaction();
}
