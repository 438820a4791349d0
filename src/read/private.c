/*-------------------------------------------------------------------------
 *
 * private.c
 *	  Boards built for one transaction alone.
 *
 * They serve a transaction whose log does not lead from the shared boards to what
 * it sees: it truncated the table, changed the definition, made a bulk change or
 * deleted a whole top list.  They also serve where shared memory has no room, or
 * no longer reaches a statement's snapshot.  They include the transaction's own
 * rows, and serve its later statements until another transaction commits a change.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "read/local_scan.h"
#include "read/overlay.h"
#include "read/private.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "write/alter.h"

/* With more scans of one metric than this, the oldest is dropped. */
#define MAX_BUILDS_OF_METRIC 64

/* The boards of one scan */
typedef struct PrivateBuild
{
	MetricKey key;
	Scope scope;
	bool complete;	   /* a board in scope that it lacks is empty */
	CommandId command; /* it holds the commands before this */
	uint64 viewpoint;  /* the identity of the last that it was found to serve */
	SubTransactionId subtransaction;
	uint64 fingerprint;
	uint64 commits; /* see commits_seen() */
	uint64 table_resets;
	MemoryContext context;
	Map *by_label;
	List *boards; /* the first is an empty one */
	struct PrivateBuild *next;
} PrivateBuild;

static PrivateBuild *builds; /* the newest first */

/* Unlink and free the build that *link points to. */
static void
discard_build(PrivateBuild **link)
{
	PrivateBuild *build = *link;
	ListCell *cell;

	*link = build->next;
	foreach(cell, build->boards)
		local_board_release(lfirst(cell));
	MemoryContextDelete(build->context);
}

/*
 * Return a number that stands for the other transactions' commits to a metric
 * that a viewpoint sees, or zero if there is none for just those.  Where our own
 * DDL locks the others out, shared memory may not know the metric yet.
 */
static uint64
commits_seen(const Metric *metric, Viewpoint *viewpoint)
{
	SharedMetric *shared;
	bool sees_all;

	if (metric->excludes_writers && metric_changed_here(metric))
		return PG_UINT64_MAX;
	shared = viewpoint_is_queued(viewpoint) ? registry_find_or_add(metric->key) : NULL;
	if (shared == NULL ||
		!settle_for_snapshot(shared, metric->key, viewpoint->snapshot, NULL, NULL))
		return 0;

	/* Until saved boards are loaded, commits stay in the queue, and the history lacks them. */
	sees_all =
		!shared_is_loading(shared) && history_undo_late(&shared->history, viewpoint->snapshot, NULL,
														&viewpoint->seen_through, NULL);
	shared_unlock(shared);
	return sees_all ? viewpoint->seen_through : 0;
}

/* Does a build, with the transaction's later changes, give what a viewpoint sees? */
static bool
leads_to(const PrivateBuild *build, const Metric *metric, const Pending *pending,
		 Viewpoint *viewpoint)
{
	CommandId command = viewpoint->snapshot->curcid;
	CommandId logged_from = Max(pending->complete_from, pending->table_from);

	if (build->fingerprint != metric->fingerprint || build->table_resets != pending->table_resets ||
		build->command > command || (build->command < command && build->command < logged_from))
		return false;
	return build->viewpoint == viewpoint->identity ||
		   (build->commits != 0 && build->commits == commits_seen(metric, viewpoint));
}

/* Put a reference to a build's board at *held. */
static void
take_board(const PrivateBuild *build, Label label, LocalBoard **held)
{
	LocalBoard *local = map_get(build->by_label, 0, label);

	local_board_replace(held, local_board_retain(local != NULL ? local : linitial(build->boards)));
}

/* Put a board as of a viewpoint at *held, from an earlier build.  False if none gives it. */
bool
private_find(const Metric *metric, Label label, Viewpoint *viewpoint, LocalBoard **held)
{
	for (PrivateBuild *build = builds; build != NULL; build = build->next)
	{
		Pending *pending;

		if (build->key != metric->key || !scope_contains(&build->scope, label) ||
			(!build->complete && map_get(build->by_label, 0, label) == NULL))
			continue;
		pending = pending_find(metric->key);
		if (!leads_to(build, metric, pending, viewpoint))
			return false;
		build->viewpoint = viewpoint->identity;
		take_board(build, label, held);
		return overlay_board(held, pending, label, build->command, viewpoint->snapshot->curcid);
	}
	return false;
}

/* Discard the builds of a metric that a new one, for this label, replaces or crowds out. */
static void
discard_older_builds(MetricKey key, Label label)
{
	int kept = 0;

	for (PrivateBuild **link = &builds; *link != NULL;)
	{
		if ((*link)->key == key &&
			(scope_contains(&(*link)->scope, label) || ++kept == MAX_BUILDS_OF_METRIC))
			discard_build(link);
		else
			link = &(*link)->next;
	}
}

/* Fit the board that was asked for and, while they take little memory, the scan's others. */
static void
fit_boards(PrivateBuild *build, LocalScan *scan, Label label)
{
	Size room = (Size) maintenance_work_mem * 1024;
	const CollectedBoard *board;
	bool complete = true;

	build->boards = list_make1(local_board_empty(&scan->spec));
	while ((board = collector_next(scan->collector)) != NULL)
	{
		LocalBoard *local;

		if (room == 0 && !label_equal(board->label, label))
		{
			complete = false;
			continue;
		}
		local = local_scan_fit(scan, board);
		build->boards = lappend(build->boards, local);
		map_put(build->by_label, 0, board->label, local);
		room -= Min(room, board_memory(local->board));
	}
	if (map_get(build->by_label, 0, label) == NULL)
		map_put(build->by_label, 0, label, linitial(build->boards));
	build->complete = complete;
}

/* Put a board at *held that is built from tables which are locked for a viewpoint. */
void
private_build(TableSet *tables, Label label, Viewpoint *viewpoint, LocalBoard **held)
{
	const Metric *metric = tables->metric;
	uint64 commits = alter_is_truncating() ? 0 : commits_seen(metric, viewpoint);
	LocalScan scan = local_scan_run(tables, &label, viewpoint->snapshot, false);
	Pending *pending = pending_open(metric->key);
	MemoryContext context = AllocSetContextCreate(
		TopTransactionContext, "approx_rank private build", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	PrivateBuild *build = palloc(sizeof(PrivateBuild));

	discard_older_builds(metric->key, label);
	*build = (PrivateBuild){.key = metric->key,
							.scope = scan.scope,
							.command = viewpoint->snapshot->curcid,
							.viewpoint = viewpoint->identity,
							.subtransaction = GetCurrentSubTransactionId(),
							.fingerprint = metric->fingerprint,
							.commits = commits,
							.table_resets = pending->table_resets,
							.context = context,
							.by_label = map_create(context),
							.next = builds};
	build->scope.label = label_copy(label);
	builds = build;
	pending->built_at = Max(pending->built_at, build->command);
	fit_boards(build, &scan, label);
	MemoryContextSwitchTo(caller);
	collector_free(scan.collector);
	take_board(build, label, held);
}

/* Discard the builds made inside a subtransaction: only they can have seen its rows. */
void
private_abort_subtransaction(SubTransactionId aborted)
{
	for (PrivateBuild **link = &builds; *link != NULL;)
	{
		if ((*link)->subtransaction >= aborted)
			discard_build(link);
		else
			link = &(*link)->next;
	}
}

void
private_end_transaction(void)
{
	private_abort_subtransaction(InvalidSubTransactionId);
}
