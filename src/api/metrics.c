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
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/rows.h"
#include "api/shards.h"
#include "builder/build.h"
#include "citus/survey.h"
#include "shared/control.h"
#include "shared/memory.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "sources/publication.h"
#include "sources/schedule.h"
#include "statement/rights.h"
#include "wal/follow.h"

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
	BuildStats stats;
} Status;

static void
read_shared(const Metric *metric, Status *status)
{
	SharedMetric *shared = registry_find(metric->key);
	const BuildFailure *failure;

	if (shared == NULL || !settle_and_lock(shared, metric->key, LW_SHARED))
		return;
	failure = &shared->stats.failure;
	status->counted = shared_serves(shared, metric->fingerprint) && shared->need == REASON_NONE &&
					  shared->directory.stale == 0 && !failure->failed;
	status->boards = shared->directory.boards;
	status->entries = shared->directory.entries;
	status->bytes = (int64) shared->directory.bytes;
	status->building = shared->builds > 0;
	status->rows_scanned = (int64) pg_atomic_read_u64(&shared->rows_scanned);
	status->stats = shared->stats;
	shared_unlock(shared);
	if (status->stats.failure.failed)
		build_stats_set_error(&status->stats,
							  build_size_problem(metric, status->stats.failure.needed).message);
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

/* Add a part's status to its metric's.  The last build is the latest of any shard. */
static void
add_part(StringInfo reply, bool has_whole_boards, Status *status)
{
	BuildStats *stats = &status->stats;
	const char *error;
	TimestampTz ended_at;
	int64 microseconds;
	int64 boards;
	uint32 reason;

	status->counted &= pq_getmsgbyte(reply) != 0;
	status->building |= pq_getmsgbyte(reply) != 0;
	boards = pq_getmsgint64(reply);
	status->boards = has_whole_boards ? status->boards + boards : Max(status->boards, boards);
	status->entries += pq_getmsgint64(reply);
	status->bytes += pq_getmsgint64(reply);
	status->rows_scanned += pq_getmsgint64(reply);
	stats->builds += pq_getmsgint64(reply);
	ended_at = pq_getmsgint64(reply);
	microseconds = pq_getmsgint64(reply);
	reason = pq_getmsgint(reply, 4);
	error = message_get_string(reply);
	if (ended_at > stats->ended_at)
	{
		stats->ended_at = ended_at;
		stats->microseconds = microseconds;
		stats->reason = reason;
	}
	if (error != NULL && stats->error[0] == '\0')
		build_stats_set_error(stats, error);
}

/*
 * Add up the shards, or return why they cannot be asked.  Boards that span shards
 * count as in a clone.
 */
static const char *
read_shards(Metric *metric, Status *status)
{
	bool has_whole_boards = distribution_keeps_boards_whole(distribution_of(metric));
	const char *problem;
	List *errands;
	ListCell *cell;

	if (metric->definition.shape.spec.dense && !has_whole_boards)
		return "dense ranks cannot span several shards";
	errands = survey_shards_for_view(metric, ASK_STATE, &problem);
	status->counted = true;
	foreach(cell, errands)
		add_part(&((Errand *) lfirst(cell))->reply, has_whole_boards, status);
	return problem;
}

static Status
find_status(const ResolvedMetric *resolved)
{
	Status status = {0};
	const char *problem =
		resolved->metric != NULL ? metric_inspect(resolved->metric).problem.message : NULL;

	if (control == NULL)
		problem = "library \"approx_rank\" is not preloaded";
	else if (resolved_is_sharded(resolved))
		problem = problem != NULL ? problem : read_shards(resolved->metric, &status);
	else if (resolved->metric == NULL || resolved->standby)
		read_sources(resolved, &status);
	else if (resolved->metric->key != 0)
		read_shared(resolved->metric, &status);

	for (int i = 0; problem == NULL && i < resolved->nsources; i++)
		if (resolved_source_problem(resolved, &resolved->sources[i]) != NULL)
			problem = psprintf("the image of source \"%s\" is not valid for this metric",
							   resolved->sources[i].name);
	if (problem != NULL)
	{
		status.counted = status.building = false;
		build_stats_set_error(&status.stats, problem);
	}
	if (status.building)
		status.state = "building";
	else if (status.counted)
		status.state = "ready";
	else
		status.state = status.stats.error[0] != '\0' ? "failed" : "pending";
	return status;
}

/* Reply with a part's status, for add_part(). */
void
metrics_reply(const ResolvedMetric *part, StringInfo reply)
{
	Status status = find_status(part);

	pq_sendbyte(reply, status.counted);
	pq_sendbyte(reply, status.building);
	pq_sendint64(reply, status.boards);
	pq_sendint64(reply, status.entries);
	pq_sendint64(reply, status.bytes);
	pq_sendint64(reply, status.building ? status.rows_scanned : 0);
	pq_sendint64(reply, status.stats.builds);
	pq_sendint64(reply, status.stats.ended_at);
	pq_sendint64(reply, status.stats.microseconds);
	pq_sendint32(reply, status.stats.reason);
	message_put_string(reply, status.stats.error[0] != '\0' ? status.stats.error : NULL);
}

static void
add_column_name(ResultRow *row, const Metric *metric, ColumnKind kind)
{
	const char *name =
		metric != NULL && metric->defined
			? get_attname(metric->definition.relid, metric->definition.columns[kind], true)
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
	add_column_name(row, resolved->label_type.nfields == 1 ? metric : NULL, COLUMN_BOARD);
	add_column_name(row, metric, COLUMN_EXCLUDE);
	row_add_if(row, defined, Int32GetDatum(resolved->shape.spec.top_size));
	row_add_if(row, defined && low_max != BOARD_NO_LOW, Int32GetDatum(low_max));
	row_add_if(row, defined, BoolGetDatum(public_read));
}

static void
add_status(ResultRow *row, const Status *status, bool may_read)
{
	const BuildStats *stats = &status->stats;
	Interval *duration = palloc0(sizeof(Interval));

	duration->time = stats->microseconds;
	row_add_text(row, status->state);
	row_add_if(row, status->counted, Int64GetDatum(status->boards));
	row_add_if(row, status->counted && may_read, Int64GetDatum(status->entries));
	row_add(row, Int64GetDatum(status->bytes));
	row_add(row, Int64GetDatum(stats->builds));
	row_add_if(row, stats->builds > 0, TimestampTzGetDatum(stats->ended_at));
	row_add_if(row, stats->builds > 0, IntervalPGetDatum(duration));
	row_add_text(row, stats->builds > 0 ? build_reason_name(stats->reason) : NULL);
	row_add_if(row, status->building && may_read, Int64GetDatum(status->rows_scanned));
	row_add_text(row, stats->error[0] != '\0' ? stats->error : NULL);
}

/*
 * Add the options that come after the status, having been added later.  A single
 * board column shows only as board_column, so a row can be passed back to track.
 */
static void
add_later_options(ResultRow *row, const ResolvedMetric *resolved)
{
	const Metric *metric = resolved->metric;
	int nfields = metric != NULL && metric->defined ? resolved->label_type.nfields : 0;
	ColumnKind tie_break = COLUMN_TIE_BREAK + resolved->shape.ranked_ties;
	ResultRow names = {0};

	/* The columns that decide ranks are not tie-breaks. */
	add_column_name(row, tie_break < COLUMN_BOARD ? metric : NULL, tie_break);
	row_add_if(row, metric == NULL || metric->defined, BoolGetDatum(resolved->shape.spec.exact));
	for (int field = 0; field < nfields; field++)
		add_column_name(&names, metric, COLUMN_BOARD + field);
	row_add_if(
		row, nfields > 1,
		PointerGetDatum(construct_md_array(names.values, names.nulls, 1, &nfields, (int[]){1},
										   NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR)));
}

Datum
approx_rank_list_metrics_v1(PG_FUNCTION_ARGS)
{
	List *names = resolve_all_names();
	ResultRow row = {0};
	ListCell *cell;

	argument_check_view(fcinfo, "approx_rank_list_metrics");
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
		add_later_options(&row, &resolved);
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
	bool preloaded = control != NULL;
	int32 pid = preloaded ? (int32) pg_atomic_read_u32(&control->launcher_pid) : 0;
	const char *note = publication_note();
	ResultRow row = {0};

	argument_check_view(fcinfo, "approx_rank_get_info");
	if (preloaded && follow_catch_up())
		settle_all_metrics(InvalidOid);
	row_add(&row, Int64GetDatum(preloaded ? (int64) memory_used() : 0));
	row_add(&row, Int64GetDatum((int64) memory_allowed()));
	row_add_text(&row, worker_state());
	row_add_if(&row, pid != 0, Int32GetDatum(pid));
	row_add(&row, BoolGetDatum(preloaded && schedule_includes(NULL) && note == NULL));
	row_add(&row, Int64GetDatum(preloaded ? (int64) pg_atomic_read_u64(&control->faults) : 0));
	row_add_text(&row, note);
	row_add(&row, Int64GetDatum(preloaded ? (int64) pg_atomic_read_u64(&control->evictions) : 0));
	row_add(&row, Int64GetDatum(preloaded ? (int64) pg_atomic_read_u64(&control->loads) : 0));
	return row_return(fcinfo, &row);
}
