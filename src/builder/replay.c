/*-------------------------------------------------------------------------
 *
 * replay.c
 *	  The settled changes that a scan's snapshot does not see, by board.
 *
 * The history is held first, and the snapshot taken afterwards.  So a commit that
 * settled before the hold is in the snapshot.  Every later one is in the history
 * with its xid, which tells whether the snapshot sees it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "builder/replay.h"
#include "shared/settle.h"

/* How many records are read under one hold of the lock */
#define RECORDS_AT_ONCE 4096

/*
 * Start keeping a metric's changes.  The caller holds its boards lock
 * exclusively, and must reach replay_end() even after an error.
 */
void
replay_begin(Replay *replay, SharedMetric *shared, const Scope *scope)
{
	*replay = (Replay){.key = shared->key,
					   .scope = scope,
					   .cursor.position = shared->history.end,
					   .by_label = map_create(CurrentMemoryContext),
					   .context = CurrentMemoryContext};
	replay->hold = history_hold(&shared->history);
	replay->shared = shared;
	shared->builds++;
}

/* The caller holds the boards lock exclusively. */
void
replay_end(Replay *replay)
{
	history_let_go(&replay->shared->history, replay->hold);
	replay->shared->builds--;
	replay->shared = NULL;
}

/* Keep a change that the snapshot does not see, if it concerns a board in scope. */
static void
keep_record(Replay *replay, const Change *change)
{
	Label label = change_label(change);
	MissedChanges *missed;

	if (change->kind == CHANGE_INVALIDATE_ALL)
		replay->lost = true;
	else if (change->kind == CHANGE_INVALIDATE_RANGE)
		replay->ranges = lappend(replay->ranges,
								 memcpy(palloc(change_size(change)), change, change_size(change)));
	else if (scope_contains(replay->scope, label))
	{
		missed = replay_missed(replay, label);
		if (missed == NULL)
		{
			missed = palloc(sizeof(MissedChanges));
			*missed = (MissedChanges){{palloc(64), 0, 64, 0}, false};
			map_put(replay->by_label, 0, label, missed);
		}
		if (change->kind == CHANGE_INVALIDATE_BOARD || replay->cursor.suspect)
			missed->invalidated = true;
		else
			appendBinaryStringInfoNT(&missed->records, (const char *) change,
									 (int) change_size(change));
	}
}

/* Read some more of the history, and return true if that was all of it. */
static bool
read_history(Replay *replay)
{
	HistoryCursor *cursor = &replay->cursor;

	for (int i = 0; i < RECORDS_AT_ONCE; i++)
	{
		const Change *change = history_next(&replay->shared->history, cursor);

		replay->lost |= cursor->lost;
		if (change == NULL || replay->lost)
			return true;
		if (XidInMVCCSnapshot(XidFromFullTransactionId(cursor->xid), replay->snapshot))
			keep_record(replay, change);
	}
	return false;
}

/* Take the boards lock, with all commits settled and all of the history read. */
void
replay_lock(Replay *replay, LWLockMode mode)
{
	MemoryContext caller = MemoryContextSwitchTo(replay->context);

	for (;;)
	{
		if (!settle_and_lock(replay->shared, replay->key, mode))
			elog(ERROR, "a metric was released during its build");
		if (read_history(replay))
			break;
		shared_unlock(replay->shared);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(caller);
}

/* Return what has been read of a board, or NULL if nothing. */
MissedChanges *
replay_missed(Replay *replay, Label label)
{
	return map_get(replay->by_label, 0, label);
}

/* Do the scanned rows and the missed changes together make up the board? */
bool
replay_is_valid(Replay *replay, Label label)
{
	const MissedChanges *missed = replay_missed(replay, label);
	ListCell *cell;

	foreach(cell, replay->ranges)
		if (change_concerns(lfirst(cell), label))
			return false;
	return !replay->lost && (missed == NULL || !missed->invalidated);
}
