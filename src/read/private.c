/*-------------------------------------------------------------------------
 *
 * private.c
 *	  Boards built for one transaction alone.
 *
 * They serve a transaction whose log does not lead from the shared boards to what
 * it sees: it truncated the table, changed the definition, made a bulk change or
 * deleted a whole top list.  They also serve where shared memory has no room just
 * now.  They include its own rows, and last until another transaction commits a
 * change.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "read/local_scan.h"
#include "read/private.h"
#include "util/snapshot.h"
#include "write/pending.h"

/* With more scans of one metric than this, the oldest is dropped. */
#define MAX_BUILDS_OF_METRIC 64

/* The boards of one scan */
typedef struct PrivateBuild
{
	MetricKey key;
	Scope scope;
	bool complete;		   /* a board in scope that it lacks is empty */
	CommandId asked_for;   /* by the reader that made it */
	CommandId command;	   /* it holds the commands before this */
	uint32 last_statement; /* the last that was found to be served by it */
	SubTransactionId subtransaction;
	uint64 fingerprint;
	uint64 position;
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

static uint64
table_resets(const Metric *metric)
{
	const Pending *pending = pending_find(metric->key);

	return pending != NULL ? pending->table_resets : 0;
}

/* Does the transaction's log lead from a build to what this reader should see? */
static bool
leads_to_reader(const PrivateBuild *build, const Metric *metric, Reader reader)
{
	const Pending *pending = pending_find(metric->key);

	if (build->fingerprint != metric->fingerprint || build->table_resets != table_resets(metric) ||
		build->asked_for > reader.command)
		return false;
	return build->command >= reader.command || pending == NULL ||
		   build->command >= pending->complete_from;
}

/* Return a build that can serve a board to a reader, or NULL. */
static PrivateBuild *
find_build(const Metric *metric, Label label, Reader reader)
{
	for (PrivateBuild *build = builds; build != NULL; build = build->next)
	{
		if (build->key != metric->key || !scope_contains(&build->scope, label) ||
			(!build->complete && map_get(build->by_label, 0, label) == NULL))
			continue;
		if (!leads_to_reader(build, metric, reader) ||
			(build->last_statement != reader.statement &&
			 local_scan_position(metric, NULL) != build->position))
			return NULL;
		build->last_statement = reader.statement;
		return build;
	}
	return NULL;
}

bool
private_serves(const Metric *metric, Label label, Reader reader)
{
	return builds != NULL && find_build(metric, label, reader) != NULL;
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

static PrivateBuild *
new_build(Metric *metric, Label label, Reader reader)
{
	LocalScan scan = local_scan_run(metric, &label, reader.command, false);
	Pending *pending = pending_open(metric->key);
	MemoryContext context = AllocSetContextCreate(
		TopTransactionContext, "approx_rank private build", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	PrivateBuild *build = palloc(sizeof(PrivateBuild));

	discard_older_builds(metric->key, label);
	*build = (PrivateBuild){.key = metric->key,
							.scope = scan.scope,
							.asked_for = reader.command,
							.command = scan.command,
							.last_statement = reader.statement,
							.subtransaction = GetCurrentSubTransactionId(),
							.fingerprint = scan.metric->fingerprint,
							.position = scan.position,
							.table_resets = pending->table_resets,
							.context = context,
							.by_label = map_create(context),
							.next = builds};
	build->scope.label = label_copy(label);
	builds = build;
	pending->built_at = Max(pending->built_at, scan.command);
	fit_boards(build, &scan, label);
	MemoryContextSwitchTo(caller);
	collector_free(scan.collector);
	return build;
}

/*
 * Return a board as the commands before *built_at left it.  With "anew", that is
 * no earlier than the reader's own command.  If "snapshot" is given, it gets one
 * that sees the same commits, or NULL.  The caller gets no reference to the board.
 */
LocalBoard *
private_board(Metric *metric, Label label, Reader reader, bool anew, CommandId *built_at,
			  Snapshot *snapshot)
{
	PrivateBuild *build = find_build(metric, label, reader);
	LocalBoard *local;

	if (build == NULL || (anew && build->command < reader.command))
		build = new_build(metric, label, reader);
	if (snapshot != NULL && local_scan_position(metric, snapshot) != build->position)
		snapshot_release(snapshot);
	*built_at = build->command;
	local = map_get(build->by_label, 0, label);
	return local != NULL ? local : linitial(build->boards);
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
