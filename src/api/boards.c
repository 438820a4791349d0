/*-------------------------------------------------------------------------
 *
 * boards.c
 *	  The views approx_rank_boards and approx_rank_sources.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/rows.h"
#include "api/shards.h"
#include "builder/build.h"
#include "citus/survey.h"
#include "shared/control.h"
#include "statement/rights.h"
#include "statement/statement.h"

PG_FUNCTION_INFO_V1(approx_rank_list_boards_v1);
PG_FUNCTION_INFO_V1(approx_rank_list_sources_v1);

typedef struct Summary
{
	Label label;
	int64 entries;
	int64 bytes;
	int64 widest_bound;
	BoardKey best;
} Summary;

/*
 * Build a metric's pending boards, and say whether they can be listed.  A metric
 * that is failing or locked must not fail or block the whole view.
 */
static bool
can_list(const ResolvedMetric *resolved)
{
	BuildRequest request = {.goal = GOAL_SERVE};
	BuildOutcome outcome;

	if (resolved_is_sharded(resolved))
		return true;
	if (control == NULL || resolved_problem(resolved).sqlstate != 0)
		return false;
	for (int i = 0; i < resolved->nsources; i++)
		if ((resolved->metric == NULL || resolved->sources[i].own) &&
			resolved_source_problem(resolved, &resolved->sources[i]) != NULL)
			return false;
	if (resolved->metric == NULL || resolved->standby || !build_is_pending(resolved->metric))
		return true;
	outcome = build_shared(resolved->metric, &request);

	/* The current boards need no table, unless this transaction has changed them. */
	if (outcome == BUILD_BLOCKED)
		return !all_boards_have_own_changes(resolved->metric);
	return outcome != BUILD_FAILED || request.problem.sqlstate == ERRCODE_OUT_OF_MEMORY;
}

static void
put_summary(FunctionCallInfo fcinfo, const ResolvedMetric *resolved, const Summary *summary,
			bool may_read)
{
	LabelType type = label_type_of_image(&resolved->shape);
	bool named = may_read && type.kind != VALUE_NONE;
	ResultRow row = {0};

	row_add_text(&row, resolved->name);
	row_add_if(&row, named, PointerGetDatum(named ? label_to_text(&type, summary->label) : NULL));
	row_add_if(&row, may_read, Int64GetDatum(summary->entries));
	row_add(&row, Int64GetDatum(summary->bytes));
	row_add_if(&row, may_read, score_from_key(&resolved->shape, summary->best));
	row_add_if(&row, may_read, Int64GetDatum(summary->widest_bound));
	rows_put(fcinfo, &row);
}

/* Append a board's summary to a list.  This may run under the boards lock. */
static void
summarize(Label label, const Board *board, Size bytes, void *state)
{
	List **summaries = state;
	Summary *summary = palloc(sizeof(Summary));

	*summary = (Summary){label_copy(label), board_entries(board), (int64) bytes,
						 board_widest_bound(board), board_segment_at(board, 0).ceiling};
	*summaries = lappend(*summaries, summary);
}

static int
compare_summaries(const ListCell *a, const ListCell *b)
{
	return label_compare(((const Summary *) lfirst(a))->label,
						 ((const Summary *) lfirst(b))->label);
}

/* Return the summaries of all shards in order, or none if one cannot list its boards. */
static List *
summarize_shards(Metric *metric)
{
	const char *problem;
	List *errands = survey_shards_for_view(metric, ASK_BOARDS, &problem);
	List *summaries = NIL;
	ListCell *cell;

	foreach(cell, errands)
	{
		StringInfo reply = &((Errand *) lfirst(cell))->reply;

		if (pq_getmsgbyte(reply) == 0)
			return NIL;
		while (reply->cursor < reply->len)
		{
			Summary *summary = palloc(sizeof(Summary));

			summary->label = message_get_bytes(reply);
			summary->entries = pq_getmsgint64(reply);
			summary->bytes = pq_getmsgint64(reply);
			summary->widest_bound = pq_getmsgint64(reply);
			summary->best = pq_getmsgint64(reply);
			summaries = lappend(summaries, summary);
		}
	}
	list_sort(summaries, compare_summaries);
	return summaries;
}

/* Return a Summary of each board, with labels as images have them and in their order. */
static List *
list_summaries(const ResolvedMetric *resolved)
{
	List *summaries = NIL;
	ListCell *cell;

	if (resolved_is_sharded(resolved))
		return summarize_shards(resolved->metric);
	if (resolved->metric == NULL || resolved->standby)
	{
		TimestampTz as_of;
		List *boards = resolved_boards(resolved, statement_command(), &as_of);

		foreach(cell, boards)
		{
			const LabelledBoard *image = lfirst(cell);

			summarize(image->label, image->board, board_size(image->board), (void *) &summaries);
		}
		return summaries;
	}
	all_boards_in_memory(resolved->metric, statement_command(), summarize, (void *) &summaries);
	foreach(cell, summaries)
		((Summary *) lfirst(cell))->label =
			label_to_image(&resolved->label_type, ((Summary *) lfirst(cell))->label);
	list_sort(summaries, compare_summaries);
	return summaries;
}

/* Reply with whether a part's boards can be listed, and then their summaries. */
void
boards_reply(const ResolvedMetric *part, StringInfo reply)
{
	bool listed = can_list(part);
	List *summaries = listed ? list_summaries(part) : NIL;
	ListCell *cell;

	pq_sendbyte(reply, listed);
	foreach(cell, summaries)
	{
		const Summary *summary = lfirst(cell);

		message_put_bytes(reply, summary->label.bytes, summary->label.length);
		pq_sendint64(reply, summary->entries);
		pq_sendint64(reply, summary->bytes);
		pq_sendint64(reply, summary->widest_bound);
		pq_sendint64(reply, summary->best);
	}
}

/* Return a row for each board.  Several sources' or shards' boards may share a label. */
static void
put_boards(FunctionCallInfo fcinfo, const ResolvedMetric *resolved, bool may_read)
{
	List *summaries = list_summaries(resolved);
	Summary sum = {0};

	for (int i = 0; i < list_length(summaries); i++)
	{
		const Summary *summary = list_nth(summaries, i);

		sum.label = summary->label;
		sum.entries += summary->entries;
		sum.bytes += summary->bytes;
		sum.widest_bound += summary->widest_bound;
		sum.best = Max(sum.best, summary->best);
		if (i + 1 < list_length(summaries) &&
			label_equal(sum.label, ((const Summary *) list_nth(summaries, i + 1))->label))
			continue;
		put_summary(fcinfo, resolved, &sum, may_read);
		sum = (Summary){0};
	}
}

Datum
approx_rank_list_boards_v1(PG_FUNCTION_ARGS)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank boards", ALLOCSET_DEFAULT_SIZES);
	List *names = resolve_all_names();
	ListCell *cell;

	rows_begin(fcinfo);
	foreach(cell, names)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		ResolvedMetric resolved;

		if (resolve_metric(lfirst(cell), &resolved) &&
			(rights_may_read(&resolved) || rights_may_monitor(&resolved)) && can_list(&resolved))
			put_boards(fcinfo, &resolved, rights_may_read(&resolved));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	return (Datum) 0;
}

/* Return a row for each source of a metric.  Those that count need the right to read it. */
static void
put_sources(FunctionCallInfo fcinfo, const char *metric)
{
	ResolvedMetric resolved;
	bool may_read = resolve_metric(metric, &resolved) && rights_may_read(&resolved);
	bool may_read_all = rights_may_read_images();
	bool may_monitor = rights_may_monitor(&resolved);
	List *sources = source_list(metric);
	ResultRow row = {0};
	ListCell *cell;

	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);
		bool counts = source->attached || source->own;

		if ((source->own && !resolved.standby) || !(may_read || may_read_all || may_monitor))
			continue;
		row_add_text(&row, metric);
		row_add_text(&row, source->name);
		row_add(&row, BoolGetDatum(counts));
		row_add_if(&row, source->present && (may_read_all || (may_read && counts)),
				   Int64GetDatum(source->entries));
		row_add_if(&row, source->present, TimestampTzGetDatum(source->as_of));
		rows_put(fcinfo, &row);
	}
}

Datum
approx_rank_list_sources_v1(PG_FUNCTION_ARGS)
{
	List *names = resolve_all_names();
	ListCell *cell;

	rows_begin(fcinfo);
	foreach(cell, names)
		put_sources(fcinfo, lfirst(cell));
	return (Datum) 0;
}
