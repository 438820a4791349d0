/*-------------------------------------------------------------------------
 *
 * shards.c
 *	  approx_rank_ask_shard(): what a node answers when another asks about its shards.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "api/shards.h"
#include "citus/answer.h"
#include "citus/distribution.h"
#include "metric/parts.h"
#include "results/wait.h"
#include "shared/control.h"
#include "statement/rights.h"
#include "util/sql.h"

PG_FUNCTION_INFO_V1(approx_rank_ask_shard_v1);

/* Raise an error unless the user may ask this of a shard.  The asking node checks finer rights. */
static void
check_rights(Oid relid, QuestionKind kind)
{
	if (!answer_is_allowed(relid))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for shard %s", catalog_table_name(relid)),
				errhint("Read the metric by its name, with the other functions of approx_rank."));
	if (kind == ASK_VERIFY || kind == ASK_REBUILD)
		rights_check_owner(relid);
}

/*
 * Require EXECUTE on the function for which a question is asked.  The answers about one
 * board need none, as they show nothing that a SELECT would not.
 */
static void
check_function(FunctionCallInfo fcinfo, QuestionKind kind)
{
	if (kind == ASK_STATE || kind == ASK_SERVING)
		argument_require_execute(fcinfo, "approx_rank_list_metrics", 0);
	else if (kind == ASK_BOARDS)
		argument_require_execute(fcinfo, "approx_rank_list_boards", 0);
	else if (kind == ASK_VERIFY)
		argument_require_execute(fcinfo, "approx_rank_verify", 1);
	else if (kind == ASK_REBUILD)
		argument_require_execute(fcinfo, "approx_rank_rebuild", 1);
}

/* Answer a question about a whole part, unless that has gone. */
static void
answer_whole(const char *name, Oid relid, Errand *errand)
{
	QuestionKind kind = errand->question->kind;
	ResolvedMetric part;

	if (kind == ASK_VERIFY || kind == ASK_REBUILD)
		LockRelationOid(relid, AccessShareLock);
	if (!resolve_metric(name, &part) || part.metric == NULL)
		return;
	initStringInfo(&errand->reply);
	errand->answered = true;
	if (kind == ASK_STATE)
		metrics_reply(&part, &errand->reply);
	else if (kind == ASK_BOARDS)
		boards_reply(&part, &errand->reply);
	else if (kind == ASK_SERVING)
		status_reply(&part, &errand->reply);
	else if (kind == ASK_VERIFY)
		operate_reply_verify(part.metric, &errand->reply);
	else if (kind == ASK_REBUILD)
		operate_rebuild(part.metric);
	else
		finalize_wait_for_writers(list_make1_oid(relid));
}

/* Answer an errand, as the shard's owner: the caller may be a superuser on a reader's behalf. */
static void
answer(const Request *request, Errand *errand)
{
	const char *name = part_name(request->metric, errand->shard);
	const Metric *part = metric_find(name);
	SqlSession session;

	if (part == NULL)
		return;
	check_rights(part->definition.relid, errand->question->kind);
	session = sql_become_owner(part->definition.relid);
	if (errand->question->kind < ASK_STATE)
		answer_read(name, request->shape_hash, errand);
	else if (errand->question->kind != ASK_VERIFY ||
			 distribution_shape_hash(&part->definition) == request->shape_hash)
		answer_whole(name, part->definition.relid, errand);
	sql_restore(session);
}

/* Answer those errands of a request that were sent by way of one shard. */
Datum
approx_rank_ask_shard_v1(PG_FUNCTION_ARGS)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank errand", ALLOCSET_DEFAULT_SIZES);
	StringInfoData replies;
	Request request;
	ListCell *cell;

	control_require();
	argument_require(fcinfo, 0, "request");
	argument_require(fcinfo, 1, "shard");
	AcceptInvalidationMessages();
	request =
		message_read_request(PG_GETARG_BYTEA_PP(0), part_number(get_rel_name(PG_GETARG_OID(1))));
	pq_begintypsend(&replies);
	foreach(cell, request.errands)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Errand *errand = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		check_function(fcinfo, errand->question->kind);
		answer(&request, errand);
		if (errand->answered)
			message_add_reply(&replies, errand);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&replies));
}
