/*-------------------------------------------------------------------------
 *
 * publish.c
 *	  Publishing this server's boards in approx_rank_images.
 *
 * Usually only the boards on LIST_UNPUBLISHED are written.  If a change could not
 * be noted there (Directory.unaccounted), every stored row is compared: with memory
 * if the directory is complete, and otherwise with a scan of the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/timestamp.h"

#include "read/all_boards.h"
#include "shared/apply.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "sources/own_rows.h"
#include "sources/publish.h"
#include "sources/schedule.h"
#include "util/sql.h"

/* Scans for publishing take at most a quarter of the time. */
#define SCAN_REST_FACTOR 3

typedef enum Comparison
{
	COMPARE_NOTHING,
	COMPARE_WITH_MEMORY,
	COMPARE_WITH_TABLE
} Comparison;

typedef struct Publishing
{
	Metric *metric;
	OwnRows rows;
	Comparison comparison;
	bool rewrite; /* any stored row may be out of date */
	uint64 losses;
	TimestampTz started_at;
} Publishing;

/* Keep a metric that is being withdrawn from being published meanwhile. */
static void
lock_own_rows(void)
{
	LockDatabaseObject(TriggerRelationId, InvalidOid, PUBLISH_LOCK_SUBID, ExclusiveLock);
}

/* Decide how much to compare.  Return false if the builder has to act first. */
static bool
begin_publishing(Publishing *publishing)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	PublisherState *state = publisher_state(shared);
	Directory *directory = &shared->directory;
	bool ready;

	state->top_at = publishing->started_at = GetCurrentTimestamp();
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
	if (ready)
	{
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

static void
write_scanned_board(Label label, const Board *board, Size bytes, void *state)
{
	Publishing *publishing = state;

	own_rows_write_board(&publishing->rows, label, board, publishing->started_at);
}

/*
 * Take one round of changed boards and write them.  Return how many there were,
 * or -1 if the metric was invalidated meanwhile.
 */
static int
write_round(Publishing *publishing, bool everything)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	OwnRows *rows = &publishing->rows;
	bool ready = shared->need == REASON_NONE && publisher_state(shared)->unfinished &&
				 shared_serves(shared, publishing->metric->fingerprint);
	Round round = ready ? schedule_take_round(shared, everything) : (Round){0};
	ListCell *cell;

	shared_unlock(shared);
	rows->head.as_of = Max(round.all_as_of, rows->head.as_of);
	if (round.has_totals)
	{
		rows->has_totals = true;
		rows->head.boards = round.board_count;
		rows->head.entries = round.entries;
	}
	if (ready && (!rows->head_matches || round.catches_up))
		own_rows_write_head(rows);
	foreach(cell, round.boards)
	{
		const TakenBoard *taken = lfirst(cell);

		own_rows_write_board(rows, taken->label, taken->local != NULL ? taken->local->board : NULL,
							 round.as_of);
		if (taken->local != NULL)
			local_board_release(taken->local);
	}
	return ready ? list_length(round.boards) : -1;
}

/*
 * Write all boards of a first image, whatever the budget, since readers take a
 * board without a row for an empty one.  They were all in the list, ahead of any
 * that have changed since.  Return false if one could not be taken.
 */
static bool
write_first_image(Publishing *publishing)
{
	for (;;)
	{
		int written = write_round(publishing, true);
		SharedMetric *shared = settle_metric(publishing->metric->key, LW_SHARED);
		const BoardNode *oldest = directory_first(&shared->directory, LIST_UNPUBLISHED);
		bool done = oldest == NULL || oldest->published_through >= publishing->started_at;
		bool intact = shared->directory.losses == publishing->losses && written >= 0;

		shared_unlock(shared);
		if (done || !intact || written == 0)
			return done && intact;
	}
}

static void
rest_after_scan(const Publishing *publishing)
{
	SharedMetric *shared = settle_metric(publishing->metric->key, LW_EXCLUSIVE);
	TimestampTz now = GetCurrentTimestamp();

	publisher_state(shared)->resting_until =
		now + SCAN_REST_FACTOR * (now - publishing->started_at);
	shared_unlock(shared);
}

static bool
write_rows(Publishing *publishing)
{
	OwnRows *rows = &publishing->rows;
	bool first_image = publishing->comparison == COMPARE_WITH_MEMORY && !rows->head_matches;

	if (publishing->comparison == COMPARE_WITH_TABLE)
	{
		all_boards_from_table(publishing->metric, FirstCommandId, true, write_scanned_board,
							  publishing);
		rest_after_scan(publishing);
	}
	if (first_image ? !write_first_image(publishing) : write_round(publishing, false) < 0)
		return false;
	if (publishing->comparison != COMPARE_NOTHING)
		own_rows_delete_others(rows);
	own_rows_finish(rows);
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

/*
 * Write what is due of one metric.  Return true if the transaction is to be
 * committed and then confirmed; otherwise it must be rolled back.
 */
bool
publish_metric(MetricKey key)
{
	Publishing publishing = {0};
	SqlSession session;
	bool exists;
	bool written;

	lock_own_rows();
	publishing.metric = metric_find_by_key(key, &exists);
	if (publishing.metric == NULL || publishing.metric->problem.sqlstate != 0)
	{
		give_up(key);
		return false;
	}
	own_rows_open(&publishing.rows, publishing.metric);
	if (!begin_publishing(&publishing))
		return false;
	if (publishing.comparison != COMPARE_NOTHING)
		publishing.rows.live_parts = map_create(CurrentMemoryContext);
	if (publishing.comparison == COMPARE_WITH_MEMORY && !list_boards(&publishing))
		return false;
	session = store_begin_write();
	written = write_rows(&publishing);
	sql_end(session);
	return written;
}

/* Note that what publish_metric() wrote has been committed. */
void
publish_confirm(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	publisher_state(shared)->unfinished = false;
	shared_unlock(shared);
}

static void
find_dropped(const ImageRow *row, void *state)
{
	List **names = state;

	if (!row->received && row->part.length == 0 && metric_find(row->metric) == NULL)
		*names = lappend(*names, unconstify(char *, row->metric));
}

/* Delete this server's rows of the metrics that no longer exist. */
void
publish_withdraw_dropped(void)
{
	List *names = NIL;
	SqlSession session;
	ListCell *cell;

	lock_own_rows();
	store_visit(NULL, NULL, find_dropped, (void *) &names);
	if (names == NIL)
		return;
	session = store_begin_write();
	foreach(cell, names)
		store_delete_all(lfirst(cell), NULL, false);
	sql_end(session);
}
