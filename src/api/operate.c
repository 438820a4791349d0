/*-------------------------------------------------------------------------
 *
 * operate.c
 *	  approx_rank_verify() and approx_rank_rebuild().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "api/arguments.h"
#include "api/rows.h"
#include "builder/build.h"
#include "shared/control.h"
#include "statement/rights.h"
#include "statement/statement.h"
#include "survey/verify.h"
#include "wal/log.h"
#include "write/pending.h"

PG_FUNCTION_INFO_V1(approx_rank_verify_v1);
PG_FUNCTION_INFO_V1(approx_rank_rebuild_v1);

static void
refuse_without_boards(const Metric *metric)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("this standby has no boards of its own for metric \"%s\"", metric->definition.name),
		errhint("Call this function on the primary.  The view approx_rank_status says why."));
}

static void
require_own_boards(const Metric *metric)
{
	control_require();
	if (resolve_needs_images(metric))
		refuse_without_boards(metric);
}

Datum
approx_rank_verify_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));
	ResultRow row = {0};
	Verdict verdict;
	bool servable;

	rights_check_whole_table(metric);
	require_own_boards(metric);
	verdict = (Verdict){.problem = metric_inspect(metric).problem.message};
	servable = verdict.problem == NULL;
	if (servable)
		verdict = verify_metric(metric, statement_command());
	row_add(&row, BoolGetDatum(verdict.problem == NULL));
	row_add_if(&row, servable, Int64GetDatum(verdict.entries));
	row_add_if(&row, servable,
			   Float8GetDatum(100 * verdict.error_sum / (double) Max(verdict.entries, 1)));
	row_add_if(&row, servable, Float8GetDatum(100 * verdict.error_max));
	row_add_text(&row, verdict.problem);
	return row_return(fcinfo, &row);
}

/* It builds, or says why it has not. */
Datum
approx_rank_rebuild_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));
	const char *name = metric->definition.name;
	BuildRequest request = {.goal = GOAL_REBUILD, .wait = true};
	BuildOutcome outcome;

	rights_check_owner(metric->definition.relid);
	require_own_boards(metric);
	problem_raise(metric->problem);
	log_rebuild(metric->key);
	outcome = build_shared(metric, &request);
	problem_raise(request.problem);
	if (outcome == BUILD_UNFOLLOWED)
		refuse_without_boards(metric);
	if (outcome == BUILD_OVERTAKEN)
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not rebuild metric \"%s\" due to concurrent bulk changes or DDL", name),
			errhint("Try again when they have ended.  Reads are right meanwhile."));
	if (outcome == BUILD_NO_ROOM)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("could not rebuild metric \"%s\" within approx_rank.max_memory", name),
				errdetail("Open cursors, running builds and queued commits hold the memory."),
				errhint("Try again, or raise approx_rank.max_memory and reload."));
	if (outcome == BUILD_PRIVATE)
	{
		pending_invalidate(metric->key);
		ereport(NOTICE, errmsg("metric \"%s\" will be rebuilt when this transaction commits", name),
				errdetail("The transaction has changed the metric's table or definition."));
	}
	PG_RETURN_VOID();
}
