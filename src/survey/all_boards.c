/*-------------------------------------------------------------------------
 *
 * all_boards.c
 *	  All of a metric's boards at once, for an image or a view.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/build.h"
#include "survey/all_boards.h"
#include "read/local_scan.h"
#include "shared/settle.h"
#include "write/pending.h"

/* More than this is not copied under one hold of the lock.  An image then comes from the table. */
#define MAX_COPIED_BOARDS 10000
#define MAX_COPIED_BYTES ((Size) 32 * 1024 * 1024)

typedef struct CopiedBoard
{
	Label label;
	LocalBoard *local;
} CopiedBoard;

/* Visit every board, fresh from the table, with this transaction's commands before one. */
void
all_boards_from_table(Metric *metric, CommandId command, bool for_image, BoardVisitor visit,
					  void *state)
{
	LocalScan scan = local_scan_all(metric, command, for_image);
	const CollectedBoard *board;

	while ((board = collector_next(scan.collector)) != NULL)
	{
		LocalBoard *local = local_scan_fit(&scan, board);

		visit(board->label, local->board, board_memory(local->board), state);
		local_board_release(local);
	}
	collector_free(scan.collector);
}

/* Do the shared boards lack something that this transaction has done? */
bool
all_boards_have_own_changes(const Metric *metric)
{
	const Pending *pending = pending_find(metric->key);

	return metric_changed_here(metric) ||
		   (pending != NULL && (pending->length > 0 || pending_invalidates(pending)));
}

/*
 * Visit the boards that are in memory, a few at a time and under the shared lock,
 * so "visit" must be quick.  A transaction with changes of its own gets all
 * boards from the table instead.
 */
void
all_boards_in_memory(Metric *metric, CommandId command, BoardVisitor visit, void *state)
{
	BoardNode *nodes[SLICE_NODES];

	if (all_boards_have_own_changes(metric))
	{
		all_boards_from_table(metric, command, false, visit, state);
		return;
	}
	for (uint64 cursor = 0; cursor < DIRECTORY_END;)
	{
		SharedMetric *shared = settle_metric(metric->key, LW_SHARED);
		int count = directory_slice(&shared->directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);

		for (int i = 0; shared_serves(shared, metric->fingerprint) && i < count; i++)
			if (nodes[i]->counted_entries > 0)
			{
				const Board *board = block_board(&nodes[i]->block);

				visit(node_label(nodes[i]), board, board_memory(board), state);
			}
		shared_unlock(shared);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Copy all boards under one hold of the lock.  False if some are missing, or there are too many. */
static bool
copy_all_boards(const Metric *metric, List **copies)
{
	SharedMetric *shared = settle_metric(metric->key, LW_SHARED);
	const Directory *directory = &shared->directory;
	bool possible = shared_serves(shared, metric->fingerprint) && directory_is_whole(directory) &&
					directory->nodes <= MAX_COPIED_BOARDS;
	BoardNode *nodes[SLICE_NODES];
	Size bytes = 0;

	for (uint64 cursor = 0; possible && cursor < DIRECTORY_END;)
	{
		int count = directory_slice(directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);

		for (int i = 0; possible && i < count; i++)
		{
			CopiedBoard *copy;

			bytes += nodes[i]->block.size;
			possible = node_is_servable(nodes[i]) && bytes <= MAX_COPIED_BYTES;
			if (!possible || nodes[i]->counted_entries == 0)
				continue;
			copy = palloc(sizeof(CopiedBoard));
			*copy = (CopiedBoard){label_copy(node_label(nodes[i])),
								  local_board_copy(block_board(&nodes[i]->block))};
			*copies = lappend(*copies, copy);
		}
	}
	shared_unlock(shared);
	return possible;
}

static void
add_for_image(Label label, const Board *board, Size bytes, void *state)
{
	List **boards = state;
	LabelledBoard *labelled = palloc(sizeof(LabelledBoard));

	*labelled = (LabelledBoard){label_copy(label), local_board_for_image(board)};
	*boards = lappend(*boards, labelled);
}

/* Return a LabelledBoard for every board, all of one moment, as a statement would read them. */
List *
all_boards_for_image(Metric *metric, CommandId command)
{
	BuildRequest request = {.goal = GOAL_SERVE, .wait = true};
	List *copies = NIL;
	List *boards = NIL;
	bool copied = false;
	ListCell *cell;

	if (!all_boards_have_own_changes(metric))
	{
		if (build_is_pending(metric))
			(void) build_shared(metric, &request);
		copied = copy_all_boards(metric_refresh(metric), &copies);
	}
	foreach(cell, copies)
	{
		CopiedBoard *copy = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (copied)
			add_for_image(copy->label, copy->local->board, 0, (void *) &boards);
		local_board_release(copy->local);
	}
	if (!copied)
		all_boards_from_table(metric, command, true, add_for_image, (void *) &boards);
	return boards;
}
