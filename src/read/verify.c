/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Comparing a metric's boards with its table.
 *
 * The boards are copied together with a snapshot that matches them exactly, so
 * any difference is real, however many others are writing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "builder/build.h"
#include "builder/scan.h"
#include "read/all_boards.h"
#include "read/verify.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "util/map.h"

/* Readers rebuild at once; the worker leaves time to look at the evidence. */
#define REPAIR_DELAY (10 * USECS_PER_SEC)

static const char *
compare_board(const Board *board, Collector *collector, Verdict *verdict)
{
	double error_sum;
	double error_max;
	const char *problem = collector_audit(collector, board, &error_sum, &error_max);

	verdict->error_sum += error_sum;
	verdict->error_max = Max(verdict->error_max, error_max);
	return problem;
}

static void
note_problem(Verdict *verdict, const LabelType *type, Label label, const char *problem)
{
	if (problem == NULL || verdict->problem != NULL)
		return;
	if (type->kind == VALUE_NONE)
		verdict->problem = psprintf("the board is wrong: %s", problem);
	else
		verdict->problem = psprintf("board \"%s\" is wrong: %s",
									text_to_cstring(label_to_text(type, label)), problem);
}

static Verdict
compare_boards(const LabelType *type, List *boards, Collector *collector)
{
	Verdict verdict = {0};
	Map *unmatched = map_create(CurrentMemoryContext);
	const CollectedBoard *truth;
	ListCell *cell;

	foreach(cell, boards)
		map_put(unmatched, 0, ((LabelledBoard *) lfirst(cell))->label,
				((LabelledBoard *) lfirst(cell))->board);
	while ((truth = collector_next(collector)) != NULL)
	{
		const Board *board = map_get(unmatched, 0, truth->label);

		note_problem(&verdict, type, truth->label,
					 board != NULL ? compare_board(board, collector, &verdict)
								   : "it is empty, and the table has entries");
		verdict.entries += truth->entries;
		map_remove(unmatched, 0, truth->label);
	}
	foreach(cell, boards)
		if (map_get(unmatched, 0, ((LabelledBoard *) lfirst(cell))->label) != NULL)
			note_problem(&verdict, type, ((LabelledBoard *) lfirst(cell))->label,
						 "it has entries, and the table has none");
	return verdict;
}

static void
condemn(const Metric *metric)
{
	SharedMetric *shared = registry_lock_required(metric->key);

	if (shared->has_boards && !shared->condemned)
	{
		control_count_fault(metric_key_database(shared->key), metric_key_trigger(shared->key),
							"approx_rank_verify() found a wrong board");
		shared->condemned = true;
		shared->need = REASON_FAULT;
		shared->not_before = GetCurrentTimestamp() + REPAIR_DELAY;
		shared_note_activity(shared);
	}
	shared_unlock(shared);
}

/*
 * Checks what has been committed.  A transaction that has reshaped the table has
 * only boards of its own, which are fresh: there it measures their error.
 */
Verdict
verify_metric(Metric *metric, Reader reader)
{
	bool sharing = build_can_share(metric);
	Snapshot snapshot;
	List *boards = sharing ? all_boards_take(&metric, true, &snapshot)
						   : all_boards_build(&metric, reader, &snapshot);
	Collector *collector = scan_entries(metric, snapshot, NULL);
	Verdict verdict;

	scan_unlock(metric);
	UnregisterSnapshot(snapshot);
	verdict = compare_boards(&metric->definition.label_type, boards, collector);
	collector_free(collector);
	if (sharing && verdict.problem != NULL)
		condemn(metric);
	return verdict;
}
