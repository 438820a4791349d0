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

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/rows.h"
#include "shared/control.h"
#include "sources/publication.h"
#include "sources/schedule.h"
#include "statement/rights.h"

PG_FUNCTION_INFO_V1(approx_rank_list_status_v1);

/* Return so many microseconds as an interval. */
static Datum
interval_datum(int64 microseconds)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return IntervalPGetDatum(interval);
}

/* Add publish_top_lag, publish_lag and unpublished_boards. */
static void
add_publishing(ResultRow *row, const ResolvedMetric *resolved)
{
	bool published = control != NULL && !resolved->standby && resolved->metric != NULL &&
					 resolved->metric->key != 0 && schedule_is_on() && publication_note() == NULL;
	PublishLag lag = published ? schedule_lag(resolved->metric->key) : (PublishLag){0};

	row_add_if(row, published, interval_datum(lag.top));
	row_add_if(row, published, interval_datum(lag.all));
	row_add_if(row, published, Int64GetDatum(lag.boards));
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
		add_publishing(&row, &resolved);
		add_missing_sources(&row, &resolved, may_list_sources);
		rows_put(fcinfo, &row);
	}
	return (Datum) 0;
}
