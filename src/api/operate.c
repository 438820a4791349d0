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
#include "api/shards.h"
#include "builder/build.h"
#include "citus/survey.h"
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

/* Compare a metric's boards with its table.  Return false if they cannot be served at all. */
static bool
verify_table(Metric *metric, Verdict *verdict)
{
	require_own_boards(metric);
	*verdict = (Verdict){.problem = metric_inspect(metric).problem.message};
	if (verdict->problem != NULL)
		return false;
	*verdict = verify_metric(metric, statement_command());
	return true;
}

/* Reply with a part's verdict. */
void
operate_reply_verify(Metric *part, StringInfo reply)
{
	Verdict verdict;

	pq_sendbyte(reply, verify_table(part, &verdict));
	pq_sendint64(reply, verdict.entries);
	pq_sendfloat8(reply, verdict.error_sum);
	pq_sendfloat8(reply, verdict.error_max);
	message_put_string(reply, verdict.problem);
}

/* Add a shard's verdict to the metric's, and return whether its boards can be served. */
static bool
add_verdict(Errand *errand, Verdict *sum)
{
	bool servable = pq_getmsgbyte(&errand->reply) != 0;
	const char *problem;
	double error_max;

	sum->entries += pq_getmsgint64(&errand->reply);
	sum->error_sum += pq_getmsgfloat8(&errand->reply);
	error_max = pq_getmsgfloat8(&errand->reply);
	sum->error_max = Max(sum->error_max, error_max);
	problem = message_get_string(&errand->reply);
	if (sum->problem == NULL && problem != NULL)
		sum->problem = psprintf("shard " INT64_FORMAT ": %s", errand->shard, problem);
	return servable;
}

/* As verify_table(), for every shard.  All replicas are checked, and one of each counts. */
static bool
verify_shards(Metric *metric, Verdict *verdict)
{
	List *errands = survey_replicas(metric, ASK_VERIFY);
	Verdict repeats = {0};
	bool servable = true;

	distribution_check_ranks(distribution_of(metric));
	if (errands == NIL)
		errands = survey_shards(metric, ASK_VERIFY);
	*verdict = (Verdict){0};
	for (int i = 0; i < list_length(errands); i++)
	{
		Errand *errand = list_nth(errands, i);
		bool repeated =
			i > 0 && ((const Errand *) list_nth(errands, i - 1))->shard == errand->shard;

		servable &= add_verdict(errand, repeated ? &repeats : verdict);
	}
	if (verdict->problem == NULL)
		verdict->problem = repeats.problem;
	return servable;
}

/* Return a row that says whether a metric's boards match its table. */
Datum
approx_rank_verify_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));
	ResultRow row = {0};
	Verdict verdict;
	bool servable;

	rights_check_whole_table(metric);
	servable = metric->elsewhere ? verify_shards(metric, &verdict) : verify_table(metric, &verdict);
	row_add(&row, BoolGetDatum(verdict.problem == NULL));
	row_add_if(&row, servable, Int64GetDatum(verdict.entries));
	row_add_if(&row, servable,
			   Float8GetDatum(100 * verdict.error_sum / (double) Max(verdict.entries, 1)));
	row_add_if(&row, servable, Float8GetDatum(100 * verdict.error_max));
	row_add_text(&row, verdict.problem);
	return row_return(fcinfo, &row);
}

/* Rebuild a locked table's boards, or say why they have not been. */
void
operate_rebuild(Metric *metric)
{
	const char *name = metric->definition.name;
	BuildRequest request = {.goal = GOAL_REBUILD, .wait = true};
	BuildOutcome outcome;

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
}

/* Rebuild a metric: on every replica of every shard, if it has those. */
Datum
approx_rank_rebuild_v1(PG_FUNCTION_ARGS)
{
	Metric *metric = argument_local_metric(argument_name(fcinfo, 0, "metric"));

	rights_check_owner(metric->definition.relid);
	if (!metric->elsewhere)
		operate_rebuild(metric);
	else if (survey_replicas(metric, ASK_REBUILD) == NIL)
		(void) survey_shards(metric, ASK_REBUILD);
	PG_RETURN_VOID();
}
