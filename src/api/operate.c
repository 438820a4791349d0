/*-------------------------------------------------------------------------
 *
 * operate.c
 *	  approx_rank_verify() and approx_rank_rebuild().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"

#include "api/arguments.h"
#include "api/rows.h"
#include "builder/build.h"
#include "read/verify.h"
#include "shared/control.h"
#include "statement/rights.h"
#include "statement/statement.h"
#include "write/pending.h"

PG_FUNCTION_INFO_V1(approx_rank_verify_v1);
PG_FUNCTION_INFO_V1(approx_rank_rebuild_v1);

static void
require_own_boards(const Metric *metric)
{
	control_require();
	if (RecoveryInProgress())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("a standby has no boards of its own for metric \"%s\"", metric->definition.name),
			errhint("Call this function on the primary."));
}

Datum
approx_rank_verify_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));
	bool servable = metric->problem.sqlstate == 0;
	Verdict verdict = {.problem = metric->problem.message};
	ResultRow row = {0};

	rights_check_whole_table(metric);
	require_own_boards(metric);
	if (servable)
		verdict = verify_metric(metric, statement_reader());
	row_add(&row, BoolGetDatum(verdict.problem == NULL));
	row_add_if(&row, servable, Int64GetDatum(verdict.entries));
	row_add_if(&row, servable,
			   Float8GetDatum(100 * verdict.error_sum / (double) Max(verdict.entries, 1)));
	row_add_if(&row, servable, Float8GetDatum(100 * verdict.error_max));
	row_add_text(&row, verdict.problem);
	return row_return(fcinfo, &row);
}

Datum
approx_rank_rebuild_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));
	BuildRequest request = {.goal = GOAL_REBUILD, .wait = true};

	rights_check_owner(metric->definition.relid);
	require_own_boards(metric);
	problem_raise(metric->problem);

	/* A table that this transaction has reshaped is built once it commits. */
	if (!build_can_share(metric))
	{
		pending_invalidate(metric->key);
		PG_RETURN_VOID();
	}

	/* If overtaken again and again, the boards are void, which does as well. */
	for (int tries = 0;
		 tries < MAX_BUILD_TRIES && build_shared(metric, &request) == BUILD_OVERTAKEN; tries++)
		CHECK_FOR_INTERRUPTS();
	problem_raise(request.problem);
	PG_RETURN_VOID();
}
