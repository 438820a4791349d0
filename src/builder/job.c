/*-------------------------------------------------------------------------
 *
 * job.c
 *	  One metric's share of a build: which boards it wants, and installing them.
 *
 * Boards are swapped in one at a time.  One that somebody waits for may push
 * others out of memory.  The rest are installed only while there is room.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "builder/job.h"
#include "builder/labels.h"
#include "shared/apply.h"
#include "shared/control.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "table/search.h"

/*
 * A board that does not fit is tried again after a commit, which may have made it
 * smaller.  From its second failure on, that also waits for so many build times.
 */
#define RETRY_FACTOR 10

/* Return the label that is asked for.  Without board columns, all boards are just one. */
static const Label *
label_for(const Metric *metric, const Label *label)
{
	static const Label only_board = {0};

	return metric->definition.label_type.nfields == 0 ? &only_board : label;
}

/* Make a job for one board, or with NULL for all, given the tables that are locked for it. */
BuildJob *
job_create(TableSet *tables, const Label *label, BuildGoal goal)
{
	BuildJob *job = palloc0(sizeof(BuildJob));

	job->tables = tables;
	job->label = label_for(tables->metric, label);
	job->scope = scope_choose(tables, job->label);
	scope_widen(&job->scope, tables);
	job->goal = goal;
	return job;
}

/* Would building this board fail as it did last time?  Then it is refused without a scan. */
bool
job_would_fail_again(const SharedMetric *shared, Label label)
{
	const BuildFailure *failure = &shared->stats.failure;

	AssertLocked(shared);
	return failure->failed && failure->label_hash == label_hash(label) &&
		   (failure->needed == 0 || failure->needed > memory_allowed()) &&
		   (shared->history.end == failure->position || GetCurrentTimestamp() < failure->retry_at);
}

/*
 * Take the boards lock exclusively, after discarding the boards if they are for
 * another definition or were found wrong.
 */
static SharedMetric *
lock_for_definition(const Metric *metric)
{
	for (;;)
	{
		SharedMetric *shared = settle_metric(metric->key, LW_EXCLUSIVE);

		if (shared_serves(shared, metric->fingerprint))
			return shared;
		invalidate_all_boards(shared, shared->condemned ? REASON_FAULT : REASON_TABLE_CHANGED);
		shared->fingerprint = metric->fingerprint;
		shared->directory.spec = metric->definition.shape.spec;
		shared->directory.labelled = metric->definition.label_type.nfields > 0;
		shared->stats.failure.failed = false;
		shared_unlock(shared);
	}
}

/* Return why a board should be built for this goal, or REASON_NONE. */
static BuildReason
board_reason(const SharedMetric *shared, const BoardNode *node, BuildGoal goal)
{
	if (goal == GOAL_REBUILD)
		return REASON_REQUESTED;
	if (node == NULL && shared->directory.complete)
		return REASON_NONE;
	if (shared->need != REASON_NONE && (node == NULL || node_is_stale(node)))
		return shared->need;
	if (node == NULL)
		return REASON_ON_DEMAND;
	if (node_is_stale(node) || (goal == GOAL_UPKEEP && node_is_in(node, LIST_WANTED)))
		return node->reason;
	return node_is_servable(node) ? REASON_NONE : REASON_REFILL;
}

/* Return why the job has something to build, or REASON_NONE. */
static BuildReason
choose_reason(const SharedMetric *shared, const Label *label, BuildGoal goal)
{
	const Directory *directory = &shared->directory;
	const BoardNode *wanted = directory_first(directory, LIST_WANTED);

	if (label != NULL)
		return board_reason(shared, directory_find(directory, *label), goal);
	if (goal == GOAL_REBUILD)
		return REASON_REQUESTED;
	if (shared->need != REASON_NONE)
		return shared->need;
	return wanted != NULL ? board_reason(shared, wanted, goal) : REASON_NONE;
}

/* Would a reader of one board, or with NULL of all, have to wait for a build? */
bool
job_is_needed(const Metric *metric, const Label *label)
{
	SharedMetric *shared = registry_find(metric->key);
	bool needed;

	if (shared == NULL || !settle_and_lock(shared, metric->key, LW_SHARED))
		return true;
	needed = !shared_serves(shared, metric->fingerprint) ||
			 choose_reason(shared, label_for(metric, label), GOAL_SERVE) != REASON_NONE;
	shared_unlock(shared);
	return needed;
}

/* Can the best entries of the board that was asked for be read along indexes? */
static bool
can_refill(const BuildJob *job, const SharedMetric *shared)
{
	const BoardNode *node =
		job->label != NULL ? directory_find(&shared->directory, *job->label) : NULL;
	ListCell *cell;

	if (job->reason != REASON_REFILL || node == NULL || node_is_stale(node) ||
		!scope_is_one_board(&job->scope))
		return false;
	foreach(cell, job->tables->leaves)
		if (!search_is_indexed(lfirst(cell)))
			return false;
	return true;
}

/*
 * Decide whether there is anything to build, and if so start keeping the
 * metric's changes.  The caller then takes the snapshot.
 */
bool
job_begin(BuildJob *job)
{
	SharedMetric *shared = lock_for_definition(job->tables->metric);

	job->reason = choose_reason(shared, job->label, job->goal);
	if (job->reason != REASON_NONE && job->label != NULL &&
		job_would_fail_again(shared, *job->label))
	{
		BoardNode *node = directory_find(&shared->directory, *job->label);

		if (node != NULL)
			apply_drop_board(shared, node);
		job->result = SWAP_TOO_LARGE;
		job->needed = shared->stats.failure.needed;
		job->reason = REASON_NONE;
	}
	if (job->reason == REASON_NONE)
	{
		shared_unlock(shared);
		return false;
	}

	if (job->tables->detaching != 0)
		queue_suspect_running(shared, job->tables->detaching);
	job->refills = can_refill(job, shared);
	job->every_board =
		!job->refills && (scope_is_one_board(&job->scope) || job->goal == GOAL_REBUILD ||
						  shared->need != REASON_NONE ||
						  (!shared->directory.complete && memory_has_room(memory_allowed() / 8)));
	job->invalidations = shared->invalidations;
	job->losses = shared->directory.losses;
	job->swap.spec = shared->directory.spec;
	if (shared->builds == 0)
		pg_atomic_write_u64(&shared->rows_scanned, 0);
	replay_begin(&job->swap.replay, shared, &job->scope);
	job->whole = job->every_board && scope_is_everything(&job->scope);
	shared->whole_builds += job->whole;
	shared_unlock(shared);
	job->started_at = GetCurrentTimestamp();
	return true;
}

/* Stop keeping changes, and free what was not installed.  This also runs after an error. */
void
job_end(BuildJob *job)
{
	SharedMetric *shared = job->swap.replay.shared;

	if (shared == NULL)
		return;
	shared_lock(shared, LW_EXCLUSIVE);
	shared->whole_builds -= job->whole;
	replay_end(&job->swap.replay);
	shared_unlock(shared);
	swap_free_blocks(&job->swap);
}

/* Is a board in memory one that this job should build, and that the scan has not come across? */
static bool
is_wanted_and_unseen(const BoardNode *node, void *state)
{
	const BuildJob *job = state;

	return board_reason(job->swap.replay.shared, node, job->goal) != REASON_NONE &&
		   scope_contains(&job->scope, node_label(node)) &&
		   (job->seen == NULL ||
			bloom_lacks_element(job->seen, (unsigned char *) node->label, node->label_length));
}

/* Have the scan collect only the boards that are wanted. */
static void
list_wanted_boards(BuildJob *job)
{
	const Replay *replay = &job->swap.replay;
	ListCell *cell;

	job->target.only = map_create(CurrentMemoryContext);
	for (uint64 cursor = 0; cursor < DIRECTORY_END;)
		job->unseen =
			list_concat(job->unseen, labels_in_memory(replay->shared, replay->key, &cursor,
													  is_wanted_and_unseen, job));
	foreach(cell, job->unseen)
		map_put(job->target.only, 0, *(Label *) lfirst(cell), job);
	if (job->label != NULL)
		map_put(job->target.only, 0, *job->label, job);
}

/* Get ready for a scan with this snapshot, within so many bytes. */
void
job_prepare(BuildJob *job, Size memory, Snapshot snapshot)
{
	double rows = 1;
	ListCell *cell;

	job->swap.replay.snapshot = snapshot;
	job->target =
		(ScanTarget){.tables = job->tables, .collector = collector_create(&job->swap.spec, memory)};
	if (scope_is_one_board(&job->scope))
		return;
	if (!job->every_board)
	{
		list_wanted_boards(job);
		return;
	}
	foreach(cell, job->tables->leaves)
		rows += ((const Table *) lfirst(cell))->rows;
	job->seen = bloom_create((int64) rows, (int) Min(memory / 16 / 1024, 8192), 0);
}

/* Lengthen the top list of the board that was asked for, from its best entries alone. */
void
job_refill(BuildJob *job)
{
	Collector *collector = job->target.collector;
	Nearest best = {.anchor.key = PG_UINT64_MAX,
					.at_edge = true,
					.wanted = board_list_capacity(&job->swap.spec),
					.whole_ties = true};

	search_sides(job->tables, *job->label, job->swap.replay.snapshot, &best, 1);
	tables_unlock(job->tables);

	/* Those that tie with the last are only counted, so it can stand in for them. */
	for (int64 i = 0; i < best.count + best.more_ties; i++)
		collector_add(collector, *job->label, &best.entries[Min(i, best.count - 1)]);
	if (collector_next(collector) == NULL)
		job->result = swap_board(&job->swap, *job->label, collector, NULL, true);
	else
		job->result = swap_top(&job->swap, *job->label, collector,
							   best.count == best.wanted ? best.entries[best.count - 1].key : 0);
	job->needed = job->swap.needed;
}

/*
 * Record that a board could not be installed, so that the directory is not taken to
 * know it.  If it found no room, its old copy is dropped.  If a commit overtook it,
 * it is left stale.
 */
static void
note_not_installed(BuildJob *job, Label label, SwapResult result)
{
	SharedMetric *shared = job->swap.replay.shared;
	BuildFailure *failure = &shared->stats.failure;
	TimestampTz now = GetCurrentTimestamp();
	BoardNode *node;

	replay_lock(&job->swap.replay, LW_EXCLUSIVE);
	node = directory_find(&shared->directory, label);
	if (result != SWAP_OVERTAKEN)
	{
		job->incomplete = true;
		if (node != NULL)
			apply_drop_board(shared, node);
	}
	else if (node == NULL && !job->swap.replay.lost)
		invalidate_board(shared, label, REASON_TABLE_CHANGED);
	if (result == SWAP_TOO_LARGE)
		*failure = (BuildFailure){
			.failed = true,
			.label_hash = label_hash(label),
			.needed = job->swap.needed,
			.position = shared->history.end,
			.retry_at = failure->failed ? now + RETRY_FACTOR * (now - job->started_at) : 0};
	shared_unlock(shared);
}

/*
 * Install a scanned board, or with NULL one that had no rows, unless the copy in
 * memory is fine as it is.
 *
 * It may evict others if it was asked for, is the metric's only board, has been read
 * before, or is awaited by the publisher.
 */
static void
consider_board(BuildJob *job, Label label, const CollectedBoard *board)
{
	Replay *replay = &job->swap.replay;
	const Directory *directory = &replay->shared->directory;
	bool asked_for = job->label != NULL && label_equal(label, *job->label);
	SwapResult result = SWAP_NO_ROOM;
	BoardNode *node;
	bool wanted;
	bool may_evict;

	job->label_seen |= asked_for;
	replay_lock(replay, LW_SHARED);
	node = directory_find(directory, label);
	wanted = board_reason(replay->shared, node, job->goal) != REASON_NONE;
	may_evict = asked_for || !directory->labelled ||
				(node != NULL && pg_atomic_read_u64(&node->used_at) != 0) ||
				(node != NULL && directory->published && replay->shared->need == REASON_NONE);
	shared_unlock(replay->shared);
	if (!wanted)
		return;

	if (may_evict || !job->memory_full)
		result = swap_board(&job->swap, label, job->target.collector, board, may_evict);
	job->memory_full |= result == SWAP_NO_ROOM;
	if (result == SWAP_NO_ROOM && node == NULL)
		job->incomplete = true;
	else if (result != SWAP_DONE)
		note_not_installed(job, label, result);
	if (asked_for || (job->label == NULL && result == SWAP_TOO_LARGE))
	{
		job->result = result;
		job->needed = job->swap.needed;
	}
}

/* Deal with the wanted boards of which the scan found no row. */
static void
install_unseen(BuildJob *job)
{
	const Replay *replay = &job->swap.replay;
	bool any = job->goal == GOAL_REBUILD || replay->shared->directory.stale > 0;
	ListCell *cell;

	if (job->label != NULL && !job->label_seen)
		consider_board(job, *job->label, NULL);
	if (OidIsValid(job->scope.partition))
		return; /* the others may have their rows elsewhere */
	foreach(cell, job->unseen)
		if (map_get(job->target.only, 0, *(Label *) lfirst(cell)) != NULL &&
			(job->label == NULL || !label_equal(*(Label *) lfirst(cell), *job->label)))
			consider_board(job, *(Label *) lfirst(cell), NULL);

	/*
	 * The Bloom filter may wrongly say that the scan saw a board.  That board stays
	 * wanted, and later gets a build of its own.
	 */
	for (uint64 cursor = 0; job->seen != NULL && any && !replay->lost && cursor < DIRECTORY_END;)
	{
		List *labels =
			labels_in_memory(replay->shared, replay->key, &cursor, is_wanted_and_unseen, job);

		foreach(cell, labels)
			if (job->label == NULL || !label_equal(*(Label *) lfirst(cell), *job->label))
				consider_board(job, *(Label *) lfirst(cell), NULL);
		list_free_deep(labels);
	}
}

/* Install what the scan has collected. */
void
job_install(BuildJob *job)
{
	const CollectedBoard *board;

	while (!job->swap.replay.lost && (board = collector_next(job->target.collector)) != NULL)
	{
		if (job->seen != NULL)
			bloom_add_element(job->seen, (unsigned char *) board->label.bytes, board->label.length);
		if (job->target.only != NULL)
			map_remove(job->target.only, 0, board->label);
		consider_board(job, board->label, board);
	}
	if (!job->swap.replay.lost)
		install_unseen(job);
}

/*
 * Record the build.  If it read the whole table and installed every board, an absent
 * board is from now on an empty one.
 */
void
job_finish(BuildJob *job)
{
	SharedMetric *shared = job->swap.replay.shared;
	BuildStats *stats = &shared->stats;
	TimestampTz now = GetCurrentTimestamp();

	replay_lock(&job->swap.replay, LW_EXCLUSIVE);
	if (job->swap.replay.lost)
		job->result = SWAP_OVERTAKEN;
	else if (job->whole && shared->invalidations == job->invalidations)
	{
		shared->need = REASON_NONE;
		if (!job->incomplete && shared->directory.losses == job->losses)
		{
			shared->directory.complete = true;
			stats->failure.failed = false;
		}
		shared_note_activity(shared);
		control_wake_launcher();
	}
	if (job->result == SWAP_DONE)
	{
		stats->builds++;
		stats->ended_at = now;
		stats->microseconds = now - job->started_at;
		stats->reason = job->reason;
		stats->error[0] = '\0';
		stats->scans_alone = false;
	}
	shared_unlock(shared);
}
