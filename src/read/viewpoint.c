/*-------------------------------------------------------------------------
 *
 * viewpoint.c
 *	  The state of a metric that a statement reads: a snapshot.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"

#include "read/viewpoint.h"
#include "wal/follow.h"
#include "write/pending.h"

/* Return a new viewpoint.  The caller keeps the snapshot alive. */
Viewpoint
viewpoint_at(Snapshot snapshot, bool may_move)
{
	static uint64 last_identity;

	return (Viewpoint){.snapshot = snapshot, .identity = ++last_identity, .may_move = may_move};
}

/* Have all commits that a viewpoint sees reached the queues?  On a standby this sees to it. */
bool
viewpoint_is_queued(Viewpoint *viewpoint)
{
	if (!viewpoint->queued)
		viewpoint->queued = follow_catch_up();
	return viewpoint->queued;
}

/*
 * Must a viewpoint be given up for this transaction's later DDL, whatever the catalogs say?
 * One that has answered may be unable to move, so it stays for a board that the DDL left alone.
 */
static bool
precedes_own_ddl(const Viewpoint *viewpoint, const Metric *metric, const Label *label)
{
	const Pending *pending = pending_find(metric->key);

	if (pending == NULL || pending->table_from <= viewpoint->snapshot->curcid)
		return false;
	return viewpoint->may_move || label == NULL || pending_invalidates_label(pending, *label);
}

/*
 * Lock the tables of one board, or of all, for rows with one id if that is given.
 * If DDL has removed or rewritten rows that the viewpoint sees, unlock them again.
 */
ReadResult
viewpoint_lock_tables(const Viewpoint *viewpoint, Metric *metric, const Label *label,
					  const BoardId *id, TableSet **tables)
{
	Snapshot snapshot = viewpoint->snapshot;
	bool own_ddl = precedes_own_ddl(viewpoint, metric, label);
	TableSet *now = *tables = tables_lock(metric, label, id, true);

	if (now->redefined)
		return READ_REDEFINED;
	problem_raise(now->problem);
	if (!own_ddl && (tables_known_before(now, snapshot) || tables_match_snapshot(now, snapshot)))
		return READ_DONE;

	/* If only partitions or triggers have changed, the snapshot's own tables are still there. */
	if (!own_ddl)
	{
		*tables = tables_lock_as_of(now, snapshot);
		if ((*tables)->problem.sqlstate == 0 && tables_match_snapshot(*tables, snapshot))
		{
			tables_unlock(now);
			return READ_DONE;
		}
		tables_unlock(*tables);
		*tables = now;
		own_ddl = tables_changed_here(now, snapshot->curcid);
	}
	tables_unlock(now);
	CHECK_FOR_INTERRUPTS();
	AcceptInvalidationMessages();
	return own_ddl ? READ_BEFORE_OWN_DDL : READ_TOO_OLD;
}
