/*-------------------------------------------------------------------------
 *
 * all_boards.c
 *	  Copies of all of a metric's boards, at one moment.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "builder/build.h"
#include "builder/scan.h"
#include "read/all_boards.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "write/pending.h"

/* Memory whose page faults were taken before the slot was locked */
typedef struct Arena
{
	char *next;
	Size left;
} Arena;

static LabelledBoard *
copy_into(void *memory, const BoardNode *node)
{
	BoardNode *twin = memcpy(memory, node, node->size);
	LabelledBoard *copy = palloc(sizeof(LabelledBoard));

	*copy = (LabelledBoard){node_label(twin), node_board(twin)};
	return copy;
}

LabelledBoard *
all_boards_copy_node(BoardNode *node)
{
	return copy_into(MemoryContextAllocHuge(CurrentMemoryContext, node->size), node);
}

static Arena
prepare_arena(const Metric *metric)
{
	SharedMetric *shared = registry_lock_required(metric->key);
	Size size = shared->directory.bytes;

	shared_unlock(shared);
	return (Arena){palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO), size};
}

static LabelledBoard *
copy_to_arena(Arena *arena, BoardNode *node)
{
	Size size = MAXALIGN(node->size);

	if (size > arena->left)
		return all_boards_copy_node(node);
	arena->left -= size;
	arena->next += size;
	return copy_into(arena->next - size, node);
}

/* Verify looks at whatever is there; others need boards that can be served. */
static bool
copy_boards(SharedMetric *shared, const Metric *metric, bool for_verify, Arena arena, List **boards)
{
	DirectoryCell *cell;
	uint32 position = 0;

	*boards = NIL;
	if (!shared->has_boards || shared->fingerprint != metric->fingerprint ||
		(shared->condemned && !for_verify))
		return false;
	while (!for_verify && (cell = directory_next(&shared->directory, &position)) != NULL)
		if (board_is_short(node_board(directory_node(cell))))
		{
			shared->need = REASON_REFILL;
			return false;
		}
	for (position = 0; (cell = directory_next(&shared->directory, &position)) != NULL;)
		*boards = lappend(*boards, copy_to_arena(&arena, directory_node(cell)));
	return true;
}

/*
 * Builds first if need be; the caller has checked build_can_share().  For
 * verify, the tables stay locked, and *snapshot sees just what the copies hold.
 */
List *
all_boards_take(Metric **metric, bool for_verify, Snapshot *snapshot)
{
	for (;;)
	{
		BuildRequest request = {.goal = GOAL_UPKEEP, .wait = true};
		List *boards;
		Arena arena;
		SharedMetric *shared;
		bool copied;

		CHECK_FOR_INTERRUPTS();
		*metric = for_verify ? scan_lock(*metric, true) : metric_refresh(*metric);
		arena = prepare_arena(*metric);
		shared = registry_lock_required((*metric)->key);
		*snapshot = queue_settle_to_snapshot(shared);
		copied = copy_boards(shared, *metric, for_verify, arena, &boards);
		shared_unlock(shared);
		(*snapshot)->curcid = FirstCommandId;
		if (copied)
			return boards;

		pfree(arena.next);
		UnregisterSnapshot(*snapshot);
		if (for_verify)
			scan_unlock(*metric);
		build_shared(*metric, &request);
		problem_raise(request.problem);
	}
}

/*
 * Fresh from the table, with the rows of this transaction's earlier commands.
 * The tables stay locked, and *snapshot is the one that was used.
 */
List *
all_boards_build(Metric **metric, Reader reader, Snapshot *snapshot)
{
	List *boards = NIL;
	Collector *collector;
	const CollectedBoard *source;

	*metric = scan_lock(*metric, true);
	*snapshot = queue_fresh_snapshot();
	(*snapshot)->curcid = reader.command;
	collector = scan_entries(*metric, *snapshot, NULL);
	while ((source = collector_next(collector)) != NULL)
	{
		Size size = collector_fitted_size(collector);
		LabelledBoard *built = palloc(sizeof(LabelledBoard) + source->label.length);

		built->label = (Label){memcpy(built + 1, source->label.bytes, source->label.length),
							   source->label.length};
		if (source->too_large)
			problem_raise(build_problem(*metric, DIRECTORY_BOARD_FULL));
		built->board = MemoryContextAllocHuge(CurrentMemoryContext, size);
		if (!collector_fit(collector, built->board, true, &size))
			problem_raise(build_problem(*metric, DIRECTORY_NO_MEMORY));
		boards = lappend(boards, built);
	}
	collector_free(collector);
	return boards;
}

/* The boards as a statement of this transaction would read them */
List *
all_boards_for_reader(Metric *metric, Reader reader)
{
	const Pending *pending = pending_find(metric->key);
	Snapshot snapshot;
	List *boards;

	if (!build_can_share(metric) ||
		(pending != NULL && (pending->length > 0 || pending->voids != REASON_NONE)))
	{
		boards = all_boards_build(&metric, reader, &snapshot);
		scan_unlock(metric);
	}
	else
		boards = all_boards_take(&metric, false, &snapshot);
	UnregisterSnapshot(snapshot);
	return boards;
}
