/*-------------------------------------------------------------------------
 *
 * status.c
 *	  The view approx_rank_status.
 *
 * It has a row for each row of approx_rank_metrics, and starts no build.  Each
 * group of columns has a function here, which must also work on a standby, for a
 * clone, and when the library is not preloaded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/rows.h"
#include "api/shards.h"
#include "citus/survey.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "shared/scan_stats.h"
#include "sources/publication.h"
#include "sources/schedule.h"
#include "statement/rights.h"
#include "wal/follow.h"
#include "wal/log.h"

PG_FUNCTION_INFO_V1(approx_rank_list_status_v1);

/* Return so many microseconds as an interval. */
static Datum
interval_datum(int64 microseconds)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return IntervalPGetDatum(interval);
}

/* How a metric's own boards are being served */
typedef struct Serving
{
	bool from_scans;
	ScanStats scans;
	int64 history_bytes;
} Serving;

/*
 * Return that for a table on this server.  A metric is served from scans from the first
 * read that found no room, or could not finish a build, until a build succeeds.
 */
static Serving
read_serving(MetricKey key)
{
	SharedMetric *shared = key != 0 ? registry_lock(key) : NULL;
	Serving serving = {0};

	if (shared != NULL)
	{
		serving.scans = shared->scans;
		serving.history_bytes = (int64) shared->history.bytes;
		serving.from_scans = serving.scans.lacked_board_at > shared->stats.ended_at;
		shared_unlock(shared);
	}
	return serving;
}

/* Reply with that for a part. */
void
status_reply(const ResolvedMetric *part, StringInfo reply)
{
	Serving serving = read_serving(part->metric->key);

	pq_sendbyte(reply, serving.from_scans);
	pq_sendint64(reply, serving.history_bytes);
	pq_sendint64(reply, serving.scans.count);
	pq_sendint64(reply, serving.scans.last_at);
	pq_sendint32(reply, serving.scans.cause);
}

/* Add up the shards' replies.  Return false if they cannot be asked. */
static bool
read_shards(Metric *metric, Serving *sum)
{
	const char *problem;
	List *errands = survey_shards_for_view(metric, ASK_SERVING, &problem);
	ListCell *cell;

	foreach(cell, errands)
	{
		StringInfo reply = &((Errand *) lfirst(cell))->reply;
		TimestampTz last_at;
		int cause;

		sum->from_scans |= pq_getmsgbyte(reply) != 0;
		sum->history_bytes += pq_getmsgint64(reply);
		sum->scans.count += pq_getmsgint64(reply);
		last_at = pq_getmsgint64(reply);
		cause = (int) pq_getmsgint(reply, 4);
		if (last_at > sum->scans.last_at)
		{
			sum->scans.last_at = last_at;
			sum->scans.cause = cause;
		}
	}
	return problem == NULL;
}

/* Add served_from, scanned_reads, last_scan_at, last_scan_cause and history_bytes. */
static void
add_serving(ResultRow *row, const ResolvedMetric *resolved)
{
	bool known = control != NULL && !resolved->standby && resolved->metric != NULL;
	const char *served_from = known ? "memory" : "images";
	Serving serving = {0};

	if (resolved_is_sharded(resolved))
	{
		served_from = "shards";
		known = read_shards(resolved->metric, &serving);
	}
	else if (known)
		serving = read_serving(resolved->metric->key);
	if (serving.from_scans)
		served_from = "scans";
	row_add_text(row, control != NULL ? served_from : NULL);
	row_add_if(row, known, Int64GetDatum(serving.scans.count));
	row_add_if(row, serving.scans.count > 0, TimestampTzGetDatum(serving.scans.last_at));
	row_add_text(row, serving.scans.count > 0 ? scan_cause_name(serving.scans.cause) : NULL);
	row_add_if(row, known, Int64GetDatum(serving.history_bytes));
}

/* Add publish_top_lag, publish_lag and unpublished_boards. */
static void
add_publishing(ResultRow *row, const ResolvedMetric *resolved)
{
	bool published = control != NULL && !resolved->standby && resolved->metric != NULL &&
					 resolved->metric->key != 0 && !resolved->metric->elsewhere &&
					 shape_has_image(&resolved->shape) && schedule_includes(resolved->metric) &&
					 publication_note() == NULL;
	PublishLag lag = published ? schedule_lag(resolved->metric->key) : (PublishLag){0};

	row_add_if(row, published, interval_datum(lag.top));
	row_add_if(row, published, interval_datum(lag.all));
	row_add_if(row, published, Int64GetDatum(lag.boards));
}

/* Add logs_changes, follows_log and not_following_because. */
static void
add_following(ResultRow *row, const ResolvedMetric *resolved)
{
	bool has_table = control != NULL && resolved->metric != NULL;
	bool in_recovery = RecoveryInProgress();
	const char *why = NULL;

	if (has_table && resolved->standby)
		why = resolved->metric->unlogged ? "the table is unlogged" : follow_obstacle();
	row_add_if(row, has_table && !in_recovery,
			   BoolGetDatum(has_table && log_is_on() && !resolved->metric->unlogged));
	row_add_if(row, has_table && in_recovery, BoolGetDatum(!resolved->standby));
	row_add_text(row, why);
}

/* Add missing_sources.  It is null for a role that may not use approx_rank_sources. */
static void
add_missing_sources(ResultRow *row, const ResolvedMetric *resolved, bool may_list_sources)
{
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, resolved->missing)
		accumArrayResult(names, CStringGetTextDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	row_add_if(row, may_list_sources, makeArrayResult(names, CurrentMemoryContext));
}

/* Add queries_served and queries_fell_back. */
static void
add_queries(ResultRow *row, const ResolvedMetric *resolved)
{
	bool has_own = control != NULL && resolved->metric != NULL && resolved->metric->key != 0;
	SharedMetric *shared = has_own ? registry_find(resolved->metric->key) : NULL;

	row_add_if(
		row, has_own,
		Int64GetDatum(shared != NULL ? (int64) pg_atomic_read_u64(&shared->queries_served) : 0));
	row_add_if(
		row, has_own,
		Int64GetDatum(shared != NULL ? (int64) pg_atomic_read_u64(&shared->queries_fell_back) : 0));
}

/* Return the view's rows.  A REVOKE on either function of approx_rank_metrics holds here too. */
Datum
approx_rank_list_status_v1(PG_FUNCTION_ARGS)
{
	bool may_list_sources = argument_may_execute(fcinfo, "approx_rank_list_sources", 0);
	ResultRow row = {0};
	List *names;
	ListCell *cell;

	argument_check_view(fcinfo, "approx_rank_list_metrics");
	argument_check_view(fcinfo, "approx_rank_list_metrics_v2");
	names = resolve_all_names();
	rows_begin(fcinfo);
	foreach(cell, names)
	{
		ResolvedMetric resolved;

		if (!resolve_metric(lfirst(cell), &resolved) ||
			!(rights_may_read(&resolved) || rights_may_monitor(&resolved)))
			continue;
		row_add_text(&row, resolved.name);
		add_serving(&row, &resolved);
		add_following(&row, &resolved);
		add_publishing(&row, &resolved);
		add_missing_sources(&row, &resolved, may_list_sources);
		add_queries(&row, &resolved);
		rows_put(fcinfo, &row);
	}
	return (Datum) 0;
}
