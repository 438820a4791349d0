/*-------------------------------------------------------------------------
 *
 * exchange.c
 *	  approx_rank_export(), _import(), _attach() and _detach().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "tcop/utility.h"

#include "api/arguments.h"
#include "api/transfer.h"
#include "shared/control.h"
#include "sources/codec.h"
#include "statement/rights.h"
#include "statement/statement.h"

PG_FUNCTION_INFO_V1(approx_rank_export_v1);
PG_FUNCTION_INFO_V1(approx_rank_import_v1);
PG_FUNCTION_INFO_V1(approx_rank_attach_v1);
PG_FUNCTION_INFO_V1(approx_rank_detach_v1);

/* Return an image of this server's boards. */
Datum
approx_rank_export_v1(PG_FUNCTION_ARGS)
{
	const char *name = argument_name(fcinfo, 0, "metric");
	Metric *metric = argument_local_metric(name);
	ResolvedMetric resolved;
	ImageHeader header;
	List *boards;

	argument_metric(name, &resolved);
	resolved.metric = metric;
	rights_check_whole_table(resolved.metric);
	control_require();
	if (metric->defined && !shape_has_image(&metric->definition.shape))
		problem_raise(codec_no_image_problem(
			name, "Copy the rows of approx_rank_page(), or call approx_rank_finalize()."));
	problem_raise(resolved_problem(&resolved));
	header = codec_header(&resolved.metric->definition);
	boards = resolved_boards(&resolved, statement_command(), &header.as_of);
	PG_RETURN_BYTEA_P(codec_encode(header, boards));
}

Datum
approx_rank_import_v1(PG_FUNCTION_ARGS)
{
	const char *metric = argument_name(fcinfo, 0, "metric");
	const char *source = argument_name(fcinfo, 1, "source");

	argument_require(fcinfo, 2, "image");
	PreventCommandIfReadOnly("approx_rank_import()");
	transfer_import(metric, source, PG_GETARG_DATUM(2));
	PG_RETURN_VOID();
}

/*
 * Return the argument that names a metric or a clone, with that name locked.
 * "function" names the caller in the error of a read-only transaction.
 */
static const char *
known_metric(FunctionCallInfo fcinfo, const char *function)
{
	const char *metric = argument_name(fcinfo, 0, "metric");

	PreventCommandIfReadOnly(function);
	catalog_lock_name(metric);
	if (metric_find(metric) == NULL && source_list(metric) == NIL)
		argument_report_unknown_metric(metric);
	return metric;
}

Datum
approx_rank_attach_v1(PG_FUNCTION_ARGS)
{
	const char *metric = known_metric(fcinfo, "approx_rank_attach()");
	const char *source = argument_name(fcinfo, 1, "source");

	if (!transfer_attach(metric, source))
		ereport(
			NOTICE, errmsg("source \"%s\" has no image of metric \"%s\" here yet", source, metric),
			errhint(
				"It will count once one arrives.  The view approx_rank_sources lists those that have."));
	PG_RETURN_VOID();
}

Datum
approx_rank_detach_v1(PG_FUNCTION_ARGS)
{
	const char *metric = known_metric(fcinfo, "approx_rank_detach()");
	const char *source = argument_name(fcinfo, 1, "source");

	if (!transfer_detach(metric, source))
		ereport(NOTICE, errmsg("source \"%s\" is not attached to metric \"%s\"", source, metric),
				errhint("The view approx_rank_sources lists the sources."));
	PG_RETURN_VOID();
}
