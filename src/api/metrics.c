/*-------------------------------------------------------------------------
 *
 * metrics.c
 *	  The views approx_rank_metrics and approx_rank_info.
 *
 * They show committed state and start no build.  A role sees the metrics that
 * it may read; an owner or pg_monitor sees the others without their counts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/rows.h"
#include "builder/build.h"
#include "shared/control.h"
#include "shared/memory.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "sources/publication.h"
#include "sources/schedule.h"
#include "statement/rights.h"

PG_FUNCTION_INFO_V1(approx_rank_list_metrics_v1);
PG_FUNCTION_INFO_V1(approx_rank_get_info_v1);

typedef struct Status
{
	const char *state;
	bool counted;
	int64 boards;
	int64 entries;
	int64 bytes;
	bool building;
	int64 rows_scanned;
	BuildHistory history;
} Status;

static void
read_slot(const Metric *metric, Status *status)
{
	SharedMetric *shared = registry_lock(metric->key);

	if (shared == NULL)
		return;
	queue_settle(shared);
	status->counted = shared_serves(shared, metric->fingerprint);
	status->boards = shared->directory.boards;
	status->entries = shared->directory.entries;
	status->bytes = (int64) shared->directory.bytes;
	status->building = shared->building;
	status->rows_scanned = (int64) pg_atomic_read_u64(&shared->rows_scanned);
	status->history = shared->history;
	shared_unlock(shared);
}

/* A clone's boards are at least as many as any one source has. */
static void
read_sources(const ResolvedMetric *resolved, Status *status)
{
	for (int i = 0; i < resolved->nsources; i++)
		if (resolved->metric == NULL || resolved->sources[i].own)
		{
			status->counted = true;
			status->boards = Max(status->boards, resolved->sources[i].boards);
			status->entries += resolved->sources[i].entries;
		}
}

static Status
find_status(const ResolvedMetric *resolved)
{
	Status status = {0};
	const char *problem = resolved->metric != NULL ? resolved->metric->problem.message : NULL;

	if (control == NULL)
		problem = "library \"approx_rank\" is not preloaded";
	else if (resolved->metric == NULL || resolved->standby)
		read_sources(resolved, &status);
	else if (resolved->metric->key != 0)
		read_slot(resolved->metric, &status);

	for (int i = 0; problem == NULL && i < resolved->nsources; i++)
		if (resolved_source_problem(resolved, &resolved->sources[i]) != NULL)
			problem = psprintf("the image of source \"%s\" is not valid for this metric",
							   resolved->sources[i].name);
	if (problem != NULL)
	{
		status.counted = status.building = false;
		build_history_set_error(&status.history, problem);
	}
	if (status.building)
		status.state = "building";
	else if (status.counted)
		status.state = "ready";
	else
		status.state = status.history.error[0] != '\0' ? "failed" : "pending";
	return status;
}

static void
add_column_name(ResultRow *row, const Metric *metric, ColumnKind role)
{
	const char *name =
		metric != NULL && metric->defined
			? get_attname(metric->definition.relid, metric->definition.columns[role], true)
			: NULL;

	row_add_if(row, name != NULL,
			   name != NULL ? DirectFunctionCall1(namein, CStringGetDatum(name)) : (Datum) 0);
}

static void
add_definition(ResultRow *row, const ResolvedMetric *resolved)
{
	const Metric *metric = resolved->metric;
	bool defined = metric == NULL || metric->defined;
	int32 low_max = metric != NULL ? metric->definition.low_max : resolved->shape.spec.low_max;
	bool public_read = metric == NULL || metric->definition.public_read;

	for (int i = 0; metric == NULL && i < resolved->nsources; i++)
		public_read = public_read && resolved->sources[i].header.public_read;
	row_add_text(row, resolved->name);
	row_add_if(row, metric != NULL,
			   ObjectIdGetDatum(metric != NULL ? metric->definition.relid : InvalidOid));
	add_column_name(row, metric, COLUMN_ID);
	add_column_name(row, metric, COLUMN_SCORE);
	row_add_if(row, defined, BoolGetDatum(resolved->shape.spec.ascending));
	add_column_name(row, metric, COLUMN_BOARD);
	add_column_name(row, metric, COLUMN_EXCLUDE);
	row_add_if(row, defined, Int32GetDatum(resolved->shape.spec.top_size));
	row_add_if(row, defined && low_max != BOARD_NO_LOW, Int32GetDatum(low_max));
	row_add_if(row, defined, BoolGetDatum(public_read));
}

static void
add_status(ResultRow *row, const Status *status, bool may_read)
{
	const BuildHistory *history = &status->history;
	Interval *duration = palloc0(sizeof(Interval));

	duration->time = history->microseconds;
	row_add_text(row, status->state);
	row_add_if(row, status->counted, Int64GetDatum(status->boards));
	row_add_if(row, status->counted && may_read, Int64GetDatum(status->entries));
	row_add(row, Int64GetDatum(status->bytes));
	row_add(row, Int64GetDatum(history->builds));
	row_add_if(row, history->builds > 0, TimestampTzGetDatum(history->ended_at));
	row_add_if(row, history->builds > 0, IntervalPGetDatum(duration));
	row_add_text(row, history->builds > 0 ? build_reason_name(history->reason) : NULL);
	row_add_if(row, status->building && may_read, Int64GetDatum(status->rows_scanned));
	row_add_text(row, history->error[0] != '\0' ? history->error : NULL);
}

Datum
approx_rank_list_metrics_v1(PG_FUNCTION_ARGS)
{
	List *names = resolve_all_names();
	ResultRow row = {0};
	ListCell *cell;

	rows_begin(fcinfo);
	foreach(cell, names)
	{
		ResolvedMetric resolved;
		Status status;
		bool may_read;

		if (!resolve_metric(lfirst(cell), &resolved))
			continue;
		may_read = rights_may_read(&resolved);
		if (!may_read && !rights_may_monitor(&resolved))
			continue;
		status = find_status(&resolved);
		add_definition(&row, &resolved);
		add_status(&row, &status, may_read);
		rows_put(fcinfo, &row);
	}
	return (Datum) 0;
}

static const char *
worker_state(void)
{
	if (control == NULL)
		return "not preloaded";
	if (RecoveryInProgress())
		return "standby";
	if (pg_atomic_read_u32(&control->launcher_pid) == 0)
		return "stopped";
	return pg_atomic_read_u32(&control->launcher_starved) ? "no free slot" : "running";
}

Datum
approx_rank_get_info_v1(PG_FUNCTION_ARGS)
{
	bool primary = control != NULL && !RecoveryInProgress();
	int32 pid = primary ? (int32) pg_atomic_read_u32(&control->launcher_pid) : 0;
	const char *note = publication_note();
	ResultRow row = {0};

	if (primary)
		queue_settle_all(InvalidOid);
	row_add(&row, Int64GetDatum(primary ? (int64) memory_used() : 0));
	row_add(&row, Int64GetDatum((int64) memory_allowed()));
	row_add_text(&row, worker_state());
	row_add_if(&row, pid != 0, Int32GetDatum(pid));
	row_add(&row, BoolGetDatum(primary && schedule_is_on() && note == NULL));
	row_add(&row, Int64GetDatum(primary ? (int64) pg_atomic_read_u64(&control->faults) : 0));
	row_add_text(&row, note);
	return row_return(fcinfo, &row);
}
