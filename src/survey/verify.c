/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Comparing a metric's boards with its table.
 *
 * The table is scanned with one snapshot.  Each board is then copied by itself,
 * and the commits that the snapshot does not see are undone in the copy.  So any
 * difference is real, however many others are writing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/bloomfilter.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "builder/build.h"
#include "builder/labels.h"
#include "read/local_scan.h"
#include "shared/settle.h"
#include "survey/verify.h"
#include "util/snapshot.h"
#include "wal/follow.h"
#include "wal/log.h"

typedef struct Verification
{
	TableSet *tables;
	Scope scope;
	Replay replay;
	bloom_filter *seen; /* the labels that the table has */
	Verdict verdict;
} Verification;

static void
note_problem(Verdict *verdict, const Metric *metric, Label label, const char *problem)
{
	const LabelType *type = &metric->definition.label_type;

	if (problem == NULL || verdict->problem != NULL)
		return;
	if (type->kind == VALUE_NONE)
		verdict->problem = psprintf("the board is wrong: %s", problem);
	else
		verdict->problem = psprintf("board \"%s\" is wrong: %s",
									text_to_cstring(label_to_text(type, label)), problem);
}

/* Audit a board against the one that the collector returned last. */
static const char *
audit_board(Verdict *verdict, Collector *collector, const Board *board)
{
	double error_sum = 0;
	double error_max = 0;
	const char *problem = collector_audit(collector, board, &error_sum, &error_max);

	verdict->error_sum += error_sum;
	verdict->error_max = Max(verdict->error_max, error_max);
	return problem;
}

/* Return a copy of a board as of the snapshot, or NULL if shared memory has no such state. */
static LocalBoard *
board_at_snapshot(Verification *verification, Label label)
{
	const Metric *metric = verification->tables->metric;
	Replay *replay = &verification->replay;
	const Directory *directory = &replay->shared->directory;
	const MissedChanges *missed;
	LocalBoard *local = NULL;
	StringInfoData undo = {0};
	const BoardNode *node;

	replay_lock(replay, LW_SHARED);
	node = directory_find(directory, label);
	if (replay->shared->fingerprint == metric->fingerprint && replay_is_valid(replay, label) &&
		(node != NULL ? !node_is_stale(node) : directory->complete))
		local = node != NULL && block_exists(&node->block)
					? local_board_copy(block_board(&node->block))
					: local_board_empty(&directory->spec);
	shared_unlock(replay->shared);

	missed = replay_missed(replay, label);
	if (local == NULL || missed == NULL ||
		(change_collect(missed->records.data, missed->records.len, false, label, true, &undo) &&
		 local_board_apply_records(&local, &undo)))
		return local;
	note_problem(&verification->verdict, metric, label, "it lacks an entry that was just added");
	local_board_release(local);
	return NULL;
}

/* Compare a board with the collector's current one or, if that is NULL, with none. */
static void
compare_board(Verification *verification, Label label, Collector *collector)
{
	LocalBoard *local = board_at_snapshot(verification, label);
	const char *problem = NULL;

	if (local == NULL)
		return;
	if (collector == NULL && board_entries(local->board) > 0)
		problem = "it has entries, and the table has none";
	else if (collector != NULL && board_entries(local->board) == 0)
		problem = "it is empty, and the table has entries";
	else if (collector != NULL)
		problem = audit_board(&verification->verdict, collector, local->board);
	note_problem(&verification->verdict, verification->tables->metric, label, problem);
	local_board_release(local);
}

static bool
is_unseen(const BoardNode *node, void *seen)
{
	return bloom_lacks_element(seen, (unsigned char *) node->label, node->label_length);
}

static void
scan_and_compare(Verification *verification)
{
	Replay *replay = &verification->replay;
	ScanTarget target = {verification->tables,
						 collector_create(&verification->tables->metric->definition.shape.spec,
										  (Size) maintenance_work_mem * 1024)};
	const CollectedBoard *board;
	ListCell *cell;

	scope_scan(&verification->scope, &target, replay->snapshot);
	tables_unlock(verification->tables);

	/* At eight bytes for each board in memory, the filter as good as never errs. */
	verification->seen =
		bloom_create(4 * (int64) replay->shared->directory.nodes + 1, maintenance_work_mem, 0);
	while ((board = collector_next(target.collector)) != NULL)
	{
		verification->verdict.entries += board->entries;
		bloom_add_element(verification->seen, (unsigned char *) board->label.bytes,
						  board->label.length);
		compare_board(verification, board->label, target.collector);
	}
	collector_free(target.collector);
	for (uint64 cursor = 0; cursor < DIRECTORY_END;)
	{
		List *labels =
			labels_in_memory(replay->shared, replay->key, &cursor, is_unseen, verification->seen);

		foreach(cell, labels)
			compare_board(verification, *(Label *) lfirst(cell), NULL);
		list_free_deep(labels);
	}
}

/* Stop holding the history.  If a board was wrong, have all rebuilt before they are read again. */
static void
end_verification(Verification *verification)
{
	SharedMetric *shared = verification->replay.shared;

	shared_lock(shared, LW_EXCLUSIVE);
	if (verification->verdict.problem != NULL)
		shared_condemn(shared, "approx_rank_verify() found a wrong board");
	replay_end(&verification->replay);
	shared_unlock(shared);
	snapshot_release(&verification->replay.snapshot);
}

/* This runs on an error or at exit, perhaps with the metric's lock held. */
static void
clean_up(int code, Datum verification)
{
	LWLockReleaseAll();
	end_verification((Verification *) DatumGetPointer(verification));
}

/* Verify the shared boards.  Return false if no snapshot without our rows sees the same tables. */
static bool
verify_shared(Metric *metric, Verdict *verdict)
{
	Verification *verification = palloc0(sizeof(Verification));
	Replay *replay = &verification->replay;
	SharedMetric *shared;
	volatile bool matches = false;

	verification->tables = tables_lock(metric, NULL, NULL, true);
	problem_raise(verification->tables->problem);
	verification->scope = scope_choose(verification->tables, NULL);
	shared = settle_metric(metric->key, LW_EXCLUSIVE);
	replay_begin(replay, shared, &verification->scope);
	shared_unlock(shared);

	PG_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(verification));
	replay->snapshot = snapshot_take();
	replay->snapshot->curcid = FirstCommandId;
	matches = follow_catch_up() && tables_match_snapshot(verification->tables, replay->snapshot);
	if (matches)
		scan_and_compare(verification);
	PG_END_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(verification));
	end_verification(verification);
	tables_unlock(verification->tables);
	if (verification->verdict.problem != NULL)
		log_stale(metric->key);
	*verdict = verification->verdict;
	return matches;
}

/* Measure the error of boards that are fresh from the table, each against its own keys. */
static Verdict
verify_fresh(Metric *metric, CommandId command)
{
	LocalScan scan = local_scan_all(metric, command, false);
	const CollectedBoard *board;
	Verdict verdict = {0};

	while ((board = collector_next(scan.collector)) != NULL)
	{
		LocalBoard *local = local_scan_fit(&scan, board);

		verdict.entries += board->entries;
		note_problem(&verdict, metric, board->label,
					 audit_board(&verdict, scan.collector, local->board));
		local_board_release(local);
	}
	collector_free(scan.collector);
	return verdict;
}

static bool
is_condemned(const Metric *metric)
{
	SharedMetric *shared = settle_metric(metric->key, LW_SHARED);
	bool condemned = shared->condemned != 0;

	shared_unlock(shared);
	return condemned;
}

/*
 * Check the committed boards that are in memory, after building those that are
 * pending.  Boards already found wrong are left to be looked at again.  A
 * transaction that has reshaped the table has only boards of its own.
 */
Verdict
verify_metric(Metric *metric, CommandId command)
{
	BuildRequest request = {.goal = GOAL_SERVE, .wait = true};
	Verdict verdict;

	if (!build_can_share(metric))
		return verify_fresh(metric, command);
	if (!is_condemned(metric) && build_is_pending(metric))
		(void) build_shared(metric, &request);
	problem_raise(request.problem);
	return verify_shared(metric, &verdict) ? verdict : verify_fresh(metric, command);
}
