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
#include "builder/build.h"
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

/* One metric that is failing, or locked, must not fail or block the view. */
static bool
can_list(const ResolvedMetric *resolved)
{
	BuildRequest request = {.goal = GOAL_SERVE};
	BuildOutcome outcome;

	if (control == NULL || resolved_problem(resolved).sqlstate != 0)
		return false;
	for (int i = 0; i < resolved->nsources; i++)
		if ((resolved->metric == NULL || resolved->sources[i].own) &&
			resolved_source_problem(resolved, &resolved->sources[i]) != NULL)
			return false;
	if (resolved->metric == NULL || resolved->standby || !build_can_share(resolved->metric) ||
		build_is_ready(resolved->metric))
		return true;
	outcome = build_shared(resolved->metric, &request);
	return outcome != BUILD_FAILED && outcome != BUILD_BLOCKED;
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

static void
put_boards(FunctionCallInfo fcinfo, const ResolvedMetric *resolved, bool may_read)
{
	TimestampTz as_of;
	List *boards = resolved_boards(resolved, statement_reader(), &as_of);
	Summary summary = {0};

	for (int i = 0; i < list_length(boards); i++)
	{
		const LabelledBoard *part = list_nth(boards, i);

		summary.label = part->label;
		summary.entries += board_entries(part->board);
		summary.bytes += (int64) board_size(part->board);
		summary.widest_bound += board_widest_bound(part->board);
		summary.best = Max(summary.best, board_listed_entry(part->board, 0).key);
		if (i + 1 < list_length(boards) &&
			label_equal(part->label, ((LabelledBoard *) list_nth(boards, i + 1))->label))
			continue;
		put_summary(fcinfo, resolved, &summary, may_read);
		summary = (Summary){0};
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

/* Only a source that counts comes under the rights of the metric. */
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
