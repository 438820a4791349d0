/*-------------------------------------------------------------------------
 *
 * publish.c
 *	  Publishing this server's boards in approx_rank_images.
 *
 * Usually only the boards on LIST_UNPUBLISHED are written.  If a change could not
 * be noted there (Directory.unaccounted), every stored row is compared: with memory
 * if the directory is complete, and otherwise with a scan of the table.
 *
 * One transaction plans the changes and writes the first piece of them.  If there
 * are more, the plan stays in this process, and each of the metric's later turns
 * writes another piece.  A plan that is lost leaves PublisherState.unfinished set,
 * so the next one compares every row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "shared/apply.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "sources/budget.h"
#include "sources/own_rows.h"
#include "sources/publish.h"
#include "sources/schedule.h"
#include "sources/source.h"
#include "sources/withdraw.h"
#include "survey/all_boards.h"

/* Scans for publishing take at most a quarter of the time. */
#define SCAN_REST_FACTOR 3

/* A piece has room for a round's boards, and for deleting as many. */
#define PIECE_ROWS (2 * ROUND_BOARDS)

/* The most WAL in one piece of bulk work, but for its last board */
#define PIECE_WAL (256 * 1024)

/* How long a metric waits after a transaction that could do nothing, and after an error */
#define DECLINED_PAUSE (USECS_PER_SEC / 5)
#define FAILED_PAUSE USECS_PER_SEC

typedef enum Comparison
{
	COMPARE_NOTHING,
	COMPARE_WITH_MEMORY,
	COMPARE_WITH_TABLE
} Comparison;

typedef struct Publishing
{
	MetricKey key;
	uint64 fingerprint;
	MemoryContext context; /* holds this struct and the backlog */
	Metric *metric;		   /* valid only while planning */
	OwnRows rows;
	Comparison comparison;
	bool rewrite; /* any stored row may be out of date */
	uint64 losses;
	TimestampTz started_at;
	bool bulk;
	bool handed_over; /* to the bulk publisher, which need not pause */
	int64 left;		  /* changes that are yet to be written */
} Publishing;

/* The plans that are being written, in TopMemoryContext */
static List *plans;

/* Would the comparison take so long that other metrics must not wait for it? */
static bool
takes_long(const Publishing *publishing, const Directory *directory)
{
	if (publishing->comparison == COMPARE_WITH_MEMORY)
		return directory->nodes > ROUND_BOARDS || publishing->rows.head.boards > ROUND_BOARDS ||
			   (!publishing->rows.head_matches && directory->nodes > 1 &&
				directory->bytes > (Size) 4 * PIECE_WAL);
	return publishing->comparison == COMPARE_WITH_TABLE;
}

/* Decide how much to compare.  Return false if the builder or the bulk publisher has to act. */
static bool
begin_publishing(Publishing *publishing, bool may_take_long)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	PublisherState *state = publisher_state(shared);
	Directory *directory = &shared->directory;
	bool ready;

	state->top_at = publishing->started_at = GetCurrentTimestamp();
	state->followed_at = 0;
	if (shared->need == REASON_NONE && shared->fingerprint != publishing->metric->fingerprint)
		invalidate_all_boards(shared, REASON_TABLE_CHANGED);
	publishing->rewrite = state->unfinished || !publishing->rows.head_matches;
	publishing->losses = directory->losses;
	if (publishing->rewrite || directory->unaccounted)
		publishing->comparison = directory->complete ? COMPARE_WITH_MEMORY : COMPARE_WITH_TABLE;
	if (publishing->comparison == COMPARE_WITH_TABLE &&
		publishing->started_at < state->resting_until)
		publishing->comparison = COMPARE_NOTHING;
	ready = shared->need == REASON_NONE && shared->condemned == 0 &&
			(publishing->comparison != COMPARE_NOTHING || !publishing->rewrite);
	state->bulk = ready && (state->bulk || takes_long(publishing, directory));
	publishing->handed_over = state->bulk && !may_take_long;
	ready = ready && !publishing->handed_over;
	publishing->bulk = state->bulk;
	(void) schedule_survey(shared, publishing->started_at);
	if (ready)
	{
		state->planned_at = publishing->started_at;
		directory->published = state->unfinished = true;
		directory->unaccounted &= publishing->comparison == COMPARE_NOTHING;
		state->recheck = false;
	}
	shared_unlock(shared);
	return ready;
}

/*
 * Note which boards exist and, for a rewrite, mark them all as unpublished.
 * Return false if some left memory meanwhile, or if a first image would lack one.
 */
static bool
list_boards(Publishing *publishing)
{
	BoardNode *nodes[SLICE_NODES];
	bool listed = true;

	for (uint64 cursor = 0; listed && cursor < DIRECTORY_END;)
	{
		SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
		Directory *directory = &shared->directory;
		int count = directory_slice(directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);
		List *labels = NIL;
		ListCell *cell;

		listed = directory->losses == publishing->losses;
		for (int i = 0; listed && i < count; i++)
		{
			Label *label = palloc(sizeof(Label));

			if (publishing->rewrite)
				apply_note_unpublished(directory, nodes[i], false);
			listed = publishing->rows.head_matches || node_is_servable(nodes[i]);
			*label = label_copy(node_label(nodes[i]));
			if (nodes[i]->counted_entries > 0 || node_is_in(nodes[i], LIST_UNPUBLISHED))
				labels = lappend(labels, label);
		}
		shared_unlock(shared);
		foreach(cell, labels)
			own_rows_keep(&publishing->rows, *(Label *) lfirst(cell));
		list_free_deep(labels);
		CHECK_FOR_INTERRUPTS();
	}
	return listed;
}

/* Plan to write a board that the scan has found. */
static void
put_scanned_board(Label label, const Board *board, Size bytes, void *state)
{
	Publishing *publishing = state;

	own_rows_put_board(&publishing->rows, label, board, publishing->started_at);
}

/*
 * Take one round of changed boards and plan to write them.  Return how many there were,
 * or -1 if the metric was invalidated meanwhile.
 */
static int
plan_round(Publishing *publishing, bool everything)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	OwnRows *rows = &publishing->rows;
	bool ready = shared->need == REASON_NONE && publisher_state(shared)->unfinished &&
				 shared_serves(shared, publishing->metric->fingerprint);
	Round round = ready ? schedule_take_round(shared, everything) : (Round){0};
	ListCell *cell;

	shared_unlock(shared);
	rows->as_of = Max(round.all_as_of, rows->as_of);
	rows->head_is_due |= round.catches_up;
	if (round.has_totals)
	{
		rows->has_totals = true;
		rows->totals = (Totals){.boards = round.board_count, .entries = round.entries};
	}
	foreach(cell, round.boards)
	{
		const TakenBoard *taken = lfirst(cell);

		own_rows_put_board(rows, taken->label, taken->local != NULL ? taken->local->board : NULL,
						   round.as_of);
		if (taken->local != NULL)
			local_board_release(taken->local);
	}
	return ready ? list_length(round.boards) : -1;
}

/*
 * Take all boards of a first image, whatever the budget, since readers take a
 * board without a row for an empty one.  They were all in the list, ahead of any
 * that have changed since.  Return false if one could not be taken.
 */
static bool
plan_first_image(Publishing *publishing)
{
	for (;;)
	{
		int taken = plan_round(publishing, true);
		SharedMetric *shared = settle_metric(publishing->metric->key, LW_SHARED);
		const BoardNode *oldest = directory_first(&shared->directory, LIST_UNPUBLISHED);
		bool done = oldest == NULL || oldest->published_through >= publishing->started_at;
		bool intact = shared->directory.losses == publishing->losses && taken >= 0;

		shared_unlock(shared);
		if (done || !intact || taken == 0)
			return done && intact;
	}
}

/* Put off the next scan, in proportion to the one that has just ended. */
static void
rest_after_scan(const Publishing *publishing)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	TimestampTz now = GetCurrentTimestamp();

	publisher_state(shared)->resting_until =
		now + SCAN_REST_FACTOR * (now - publishing->started_at);
	shared_unlock(shared);
}

/* Plan the changes to the metric's rows.  Return false if that cannot be done now. */
static bool
plan_changes(Publishing *publishing, bool may_take_long)
{
	OwnRows *rows = &publishing->rows;
	bool first_image;

	if (!begin_publishing(publishing, may_take_long))
		return false;
	first_image = publishing->comparison == COMPARE_WITH_MEMORY && !rows->head_matches;
	if (publishing->comparison != COMPARE_NOTHING)
		rows->live_parts = map_create(CurrentMemoryContext);
	if (publishing->comparison == COMPARE_WITH_MEMORY && !list_boards(publishing))
		return false;
	if (publishing->comparison == COMPARE_WITH_TABLE)
	{
		all_boards_from_table(publishing->metric, FirstCommandId, true, put_scanned_board,
							  publishing);
		rest_after_scan(publishing);
	}
	if (first_image ? !plan_first_image(publishing) : plan_round(publishing, false) < 0)
		return false;
	if (publishing->comparison != COMPARE_NOTHING)
	{
		source_keep_inherited(rows->head.metric);
		own_rows_drop_others(rows);
	}
	return true;
}

/* Send the boards of a metric that cannot be served back to the builder. */
static void
give_up(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	if (shared->need == REASON_NONE)
		invalidate_all_boards(shared, REASON_TABLE_CHANGED);
	shared_unlock(shared);
}

/* Take a metric that has no image off the schedule, until its definition changes. */
static void
pass_over(const Metric *metric)
{
	SharedMetric *shared = settle_metric(metric->key, LW_EXCLUSIVE);

	if (shared->need == REASON_NONE && shared->fingerprint != metric->fingerprint)
		invalidate_all_boards(shared, REASON_TABLE_CHANGED);
	publisher_state(shared)->no_image = metric->fingerprint;
	shared_unlock(shared);
}

/* Return this process's plan for a metric, or NULL. */
static Publishing *
find_plan(MetricKey key)
{
	ListCell *cell;

	foreach(cell, plans)
		if (((Publishing *) lfirst(cell))->key == key)
			return lfirst(cell);
	return NULL;
}

/* Start an empty plan that outlives the transaction. */
static Publishing *
new_plan(Metric *metric)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank publishing", ALLOCSET_DEFAULT_SIZES);
	Publishing *publishing = MemoryContextAlloc(context, sizeof(Publishing));
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	*publishing = (Publishing){.key = metric->key,
							   .fingerprint = metric->fingerprint,
							   .context = context,
							   .metric = metric};
	plans = lappend(plans, publishing);
	MemoryContextSwitchTo(context);
	own_rows_open(&publishing->rows, metric);
	MemoryContextSwitchTo(caller);
	return publishing;
}

/* Forget a plan, written or not. */
static void
free_plan(Publishing *publishing)
{
	plans = list_delete_ptr(plans, publishing);
	backlog_close(&publishing->rows.backlog);
	MemoryContextDelete(publishing->context);
}

/* Write the next piece of a plan.  Return false if the plan is out of date. */
static bool
write_piece(Publishing *publishing, const Metric *metric)
{
	SharedMetric *shared = settle_metric(metric->key, LW_SHARED);
	bool current = publisher_state(shared)->planned_at == publishing->started_at &&
				   publishing->fingerprint == metric->fingerprint;
	int64 allowance = budget_allowance(shared, GetCurrentTimestamp());

	shared_unlock(shared);

	/* Other work is small, or has been cut to the budget when its boards were taken. */
	if (current)
		publishing->left =
			own_rows_write_piece(&publishing->rows, PIECE_ROWS,
								 publishing->bulk ? Min(allowance, PIECE_WAL) : PG_INT64_MAX);
	return current;
}

/* Return how often all of a metric's boards have been invalidated, and hear of the DDL that did. */
static uint64
count_invalidations(MetricKey key)
{
	SharedMetric *shared = settle_metric(key, LW_SHARED);
	uint64 invalidations = shared->invalidations;

	shared_unlock(shared);
	AcceptInvalidationMessages();
	return invalidations;
}

/*
 * Delete some rows of a metric that standbys follow in the log: one that stopped
 * following would serve that image, however old.  Once none is left, take the metric
 * off the schedule, and return false.
 */
static bool
leave_to_log(const Metric *metric, uint64 invalidations)
{
	bool deleted = withdraw_rows(metric->definition.name) > 0;
	SharedMetric *shared = settle_metric(metric->key, LW_EXCLUSIVE);

	shared->directory.unaccounted = true;
	publisher_state(shared)->planned_at = 0;
	if (!deleted)
		schedule_note_followed(shared, invalidations);
	shared_unlock(shared);
	return deleted;
}

/* Return the metric with its rows locked, or NULL if it cannot be served. */
static Metric *
lock_metric(MetricKey key)
{
	for (;;)
	{
		bool exists;
		Metric *metric = metric_find_by_key(key, &exists);

		if (metric == NULL || metric->problem.sqlstate != 0)
			return NULL;
		own_rows_lock(metric->definition.name);

		/* It may have been dropped, and its rows withdrawn, before we had the lock. */
		if (metric->current)
			return metric;
	}
}

/*
 * Write a piece of what is due of one metric, in a transaction of its own.  Return
 * true if that is to be committed; otherwise it must be rolled back.  Either way,
 * call publish_note_end() afterwards.
 *
 * Unless "may_take_long", long work is only marked for the bulk publisher.
 */
bool
publish_metric(MetricKey key, bool may_take_long)
{
	uint64 invalidations = count_invalidations(key);
	Metric *metric = lock_metric(key);
	Publishing *publishing = find_plan(key);

	if (metric == NULL)
	{
		give_up(key);
		return false;
	}
	if (schedule_leaves_to_log(metric))
	{
		if (publishing != NULL)
			free_plan(publishing);
		return leave_to_log(metric, invalidations);
	}
	if (!shape_has_image(&metric->definition.shape))
	{
		pass_over(metric);
		return false;
	}
	if (publishing == NULL)
	{
		publishing = new_plan(metric);
		if (!plan_changes(publishing, may_take_long))
			return false;
	}
	return write_piece(publishing, metric);
}

/* Note how the transaction of publish_metric() has ended.  A plan survives only a commit. */
void
publish_note_end(MetricKey key, PublishEnd end)
{
	static const int32 pauses[] = {[PUBLISH_COMMITTED] = 0,
								   [PUBLISH_DECLINED] = DECLINED_PAUSE,
								   [PUBLISH_FAILED] = FAILED_PAUSE};
	Publishing *publishing = find_plan(key);
	bool wrote_plan = end == PUBLISH_COMMITTED && publishing != NULL;
	int64 left = wrote_plan ? publishing->left : 0;
	SharedMetric *shared = registry_lock(key);

	if (shared != NULL)
	{
		PublisherState *state = publisher_state(shared);

		state->served_at = GetCurrentTimestamp();
		state->pause = publishing != NULL && publishing->handed_over ? 0 : pauses[end];
		state->backlog = left;
		if (wrote_plan && left == 0 && state->planned_at == publishing->started_at)
			state->unfinished = state->bulk = false;
		(void) schedule_survey(shared, state->served_at);
		shared_unlock(shared);
	}
	if (publishing != NULL && left == 0)
		free_plan(publishing);
}

/* Return true if this process has a plan that is half written.  Those of dropped metrics go. */
bool
publish_has_backlog(void)
{
	for (int i = list_length(plans) - 1; i >= 0; i--)
	{
		Publishing *publishing = list_nth(plans, i);

		if (registry_find(publishing->key) == NULL)
			free_plan(publishing);
	}
	return plans != NIL;
}
