/*-------------------------------------------------------------------------
 *
 * private.c
 *	  Boards built for one transaction alone.
 *
 * They serve a transaction whose pending changes do not lead from the shared
 * boards to what it sees: it truncated the table, changed the definition, made
 * a bulk change or deleted a whole top list.  They include its own rows, and
 * last until another transaction commits a change.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "builder/build.h"
#include "builder/scan.h"
#include "read/private.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "util/map.h"
#include "write/pending.h"

typedef struct PrivateBuild
{
	MetricKey key;
	bool complete;
	Reader reader;		   /* whose view it holds */
	uint32 last_statement; /* the last that was found to be served by it */
	SubTransactionId subtransaction;
	uint64 fingerprint;
	uint64 commits;
	uint64 table_resets;
	MemoryContext context;
	Map *by_label;
	List *copies; /* the first is an empty board */
	struct PrivateBuild *next;
} PrivateBuild;

static PrivateBuild *builds;

static void
discard_builds(MetricKey key, SubTransactionId since)
{
	for (PrivateBuild **link = &builds; *link != NULL;)
	{
		PrivateBuild *build = *link;
		ListCell *cell;

		if ((key != 0 && build->key != key) || build->subtransaction < since)
		{
			link = &build->next;
			continue;
		}
		*link = build->next;
		foreach(cell, build->copies)
			local_board_release(lfirst(cell));
		MemoryContextDelete(build->context);
	}
}

static uint64
table_resets(const Metric *metric)
{
	const Pending *pending = pending_find(metric->key);

	return pending != NULL ? pending->table_resets : 0;
}

/* Differs after another transaction commits a change.  None can, if locked out. */
static uint64
count_commits(const Metric *metric)
{
	SharedMetric *shared;
	uint64 commits;

	if (metric->all_triggers_ours && metric_changed_here(metric))
		return 0;
	shared = registry_lock_required(metric->key);
	queue_settle(shared);
	commits = shared->commits;
	shared_unlock(shared);
	return commits;
}

/* A build from which the pending log leads to this reader's view */
static PrivateBuild *
find_build(const Metric *metric, Reader reader)
{
	const Pending *pending = pending_find(metric->key);
	PrivateBuild *build = builds;

	while (build != NULL && build->key != metric->key)
		build = build->next;
	if (build == NULL || !build->complete || build->fingerprint != metric->fingerprint ||
		build->table_resets != table_resets(metric) || build->reader.command > reader.command)
		return NULL;
	if (build->reader.command < reader.command && pending != NULL &&
		build->reader.command < pending->complete_from)
		return NULL;
	if (build->last_statement != reader.statement && count_commits(metric) != build->commits)
		return NULL;
	build->last_statement = reader.statement;
	return build;
}

bool
private_serves(const Metric *metric, Reader reader)
{
	return builds != NULL && find_build(metric, reader) != NULL;
}

static LocalBoard *
keep_copy(PrivateBuild *build, LocalBoard *copy)
{
	MemoryContext caller = MemoryContextSwitchTo(build->context);

	build->copies = lappend(build->copies, copy);
	MemoryContextSwitchTo(caller);
	return copy;
}

static void
fill_build(PrivateBuild *build, const Metric *metric)
{
	Snapshot snapshot;
	Collector *collector;
	const CollectedBoard *source;

	build->commits = count_commits(metric);
	snapshot = queue_fresh_snapshot();
	snapshot->curcid = build->reader.command;
	collector = scan_entries(metric, snapshot, NULL);
	UnregisterSnapshot(snapshot);

	keep_copy(build, local_board_empty(&metric->definition.shape.spec));
	while ((source = collector_next(collector)) != NULL)
	{
		Size size = collector_fitted_size(collector);
		LocalBoard *copy;

		if (source->too_large)
			problem_raise(build_problem(metric, DIRECTORY_BOARD_FULL));
		copy = keep_copy(build, local_board_allocate(size));
		if (!collector_fit(collector, copy->board, true, &size))
			problem_raise(build_problem(metric, DIRECTORY_NO_MEMORY));
		map_put(build->by_label, 0, source->label, copy);
	}
	collector_free(collector);
	build->complete = true;
}

static PrivateBuild *
new_build(Metric *metric, Reader reader)
{
	MemoryContext context;
	PrivateBuild *build;

	metric = scan_lock(metric, true);
	discard_builds(metric->key, InvalidSubTransactionId);
	context = AllocSetContextCreate(TopTransactionContext, "approx_rank private build",
									ALLOCSET_DEFAULT_SIZES);
	build = MemoryContextAlloc(context, sizeof(PrivateBuild));
	*build = (PrivateBuild){.key = metric->key,
							.reader = reader,
							.last_statement = reader.statement,
							.subtransaction = GetCurrentSubTransactionId(),
							.fingerprint = metric->fingerprint,
							.table_resets = table_resets(metric),
							.context = context,
							.by_label = map_create(context),
							.next = builds};
	builds = build;
	pending_open(metric->key)->built_at = reader.command;
	fill_build(build, metric);
	scan_unlock(metric);
	return build;
}

/* With "anew", *built_at is the reader's own command. */
LocalBoard *
private_board(Metric *metric, Label label, Reader reader, bool anew, CommandId *built_at)
{
	PrivateBuild *build = find_build(metric, reader);
	LocalBoard *copy;

	if (build == NULL || (anew && build->reader.command != reader.command))
		build = new_build(metric, reader);
	*built_at = build->reader.command;
	copy = map_get(build->by_label, 0, label);
	return copy != NULL ? copy : linitial(build->copies);
}

/* Only a build made inside the subtransaction can have seen its rows. */
void
private_abort_subtransaction(SubTransactionId aborted)
{
	discard_builds(0, aborted);
}

void
private_end_transaction(void)
{
	discard_builds(0, InvalidSubTransactionId);
}
