/*-------------------------------------------------------------------------
 *
 * census.c
 *	  Copies of all of a metric's boards, at one moment.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "shared/queue.h"
#include "shared/registry.h"
#include "table/build.h"
#include "table/census.h"
#include "table/pending.h"
#include "table/scan.h"

LabelledBoard *
census_copy(BoardNode *node)
{
	BoardNode *twin =
		memcpy(MemoryContextAllocHuge(CurrentMemoryContext, node->size), node, node->size);
	LabelledBoard *copy = palloc(sizeof(LabelledBoard));

	*copy = (LabelledBoard){node_label(twin), node_board(twin)};
	return copy;
}

/* Verify looks at whatever is there; others need boards that can be served. */
static bool
copy_boards(Slot *slot, const Metric *metric, bool for_verify, List **boards)
{
	DirectoryCell *cell;
	uint32 position = 0;

	*boards = NIL;
	if (!slot->has_boards || slot->fingerprint != metric->fingerprint ||
		(slot->condemned && !for_verify))
		return false;
	while (!for_verify && (cell = directory_next(&slot->directory, &position)) != NULL)
		if (board_is_short(node_board(directory_node(cell))))
		{
			slot->need = REASON_REFILL;
			return false;
		}
	for (position = 0; (cell = directory_next(&slot->directory, &position)) != NULL;)
		*boards = lappend(*boards, census_copy(directory_node(cell)));
	return true;
}

/*
 * Builds first if need be; the caller has checked build_can_share().  For
 * verify, the tables stay locked, and *snapshot sees just what the copies hold.
 */
List *
census_take(Metric **metric, bool for_verify, Snapshot *snapshot)
{
	for (;;)
	{
		BuildRequest request = {.goal = GOAL_UPKEEP, .wait = true};
		List *boards;
		Slot *slot;
		bool copied;

		CHECK_FOR_INTERRUPTS();
		*metric = for_verify ? scan_lock(*metric, true) : metric_refresh(*metric);
		slot = registry_lock_required((*metric)->key);
		*snapshot = queue_settle_to_snapshot(slot);
		copied = copy_boards(slot, *metric, for_verify, &boards);
		slot_unlock(slot);
		(*snapshot)->curcid = FirstCommandId;
		if (copied)
			return boards;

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
census_build(Metric **metric, Reader reader, Snapshot *snapshot)
{
	List *boards = NIL;
	Tally *tally;
	ListCell *cell;

	*metric = scan_lock(*metric, true);
	*snapshot = queue_fresh_snapshot();
	(*snapshot)->curcid = reader.command;
	tally = scan_entries(*metric, *snapshot, NULL);
	problem_raise(build_problem(*metric, tally->result));
	foreach(cell, tally->boards)
	{
		TallyBoard *source = lfirst(cell);
		LabelledBoard *built = palloc(sizeof(LabelledBoard) + source->label.length);

		built->label = (Label){memcpy(built + 1, source->label.bytes, source->label.length),
							   source->label.length};
		built->board =
			MemoryContextAllocHuge(CurrentMemoryContext, tally_fitted_size(tally, source));
		tally_fit(tally, source, built->board);
		boards = lappend(boards, built);
	}
	tally_free(tally);
	return boards;
}

/* The boards as a statement of this transaction would read them */
List *
census_for_reader(Metric *metric, Reader reader)
{
	const Pending *pending = pending_find(metric->key);
	Snapshot snapshot;
	List *boards;

	if (!build_can_share(metric) ||
		(pending != NULL && (pending->length > 0 || pending->voids != REASON_NONE)))
	{
		boards = census_build(&metric, reader, &snapshot);
		scan_unlock(metric);
	}
	else
		boards = census_take(&metric, false, &snapshot);
	UnregisterSnapshot(snapshot);
	return boards;
}
