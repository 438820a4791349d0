/*-------------------------------------------------------------------------
 *
 * survey.c
 *	  Asking every shard about its whole part of a metric.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "citus/carrier.h"
#include "citus/survey.h"
#include "citus/writes.h"

/* Ask one replica of every shard. */
List *
survey_shards(Metric *metric, QuestionKind kind)
{
	Question question = {.kind = kind};
	List *answered = NIL;
	Errand *errands;
	Target target;
	int try = 0;

	do
	{
		target = target_of_table(distribution_for_try(metric, try));
		errands = transport_errands(target, &question);
	} while (!transport_send(target, errands, target.nshards, try++));
	for (int i = 0; i < target.nshards; i++)
		answered = lappend(answered, &errands[i]);
	return answered;
}

/*
 * The same for a view, which one metric must neither block nor fail.  If the table is
 * locked or a shard cannot be reached, the list is empty and *problem says why.
 */
List *
survey_shards_for_view(Metric *metric, QuestionKind kind, const char **problem)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	List *volatile answered = NIL;

	*problem = NULL;
	if (!ConditionalLockRelationOid(metric->definition.relid, AccessShareLock))
	{
		*problem = "its table is locked";
		return NIL;
	}

	/* No subtransaction can begin there. */
	if (IsInParallelMode())
		return survey_shards(metric, kind);
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		answered = survey_shards(metric, kind);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			ReThrowError(error);
		*problem = error->message;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return answered;
}

/* Return the errand that a row of run_command_on_placements() answers. */
static Errand *
read_replica_row(const Distribution *distribution, const Errand *errands, HeapTuple row)
{
	TupleDesc columns = SPI_tuptable->tupdesc;
	int64 shard = strtoll(SPI_getvalue(row, columns, 1), NULL, 10);
	const char *result = SPI_getvalue(row, columns, 3);
	Size size = distribution->nshards * sizeof(Errand);
	Errand *copies = memcpy(palloc(size), errands, size);

	if (strcmp(SPI_getvalue(row, columns, 2), "t") != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a replica of shard " INT64_FORMAT " has failed: %s", shard, result),
				errhint("Try again when all nodes are up."));
	message_read_replies(DatumGetByteaPP(DirectFunctionCall1(byteain, CStringGetDatum(result))),
						 copies, distribution->nshards);
	for (int i = 0; i < distribution->nshards; i++)
		if (copies[i].answered)
			return memcpy(palloc(sizeof(Errand)), &copies[i], sizeof(Errand));
	transport_report_missing(distribution, shard);
	return NULL;
}

/*
 * Ask every replica of every shard, and list a shard's replicas together.  That takes
 * new connections, which could wait for this transaction's locks.  So the list is empty
 * after a write, as it is if there are no replicas.
 */
List *
survey_replicas(Metric *metric, QuestionKind kind)
{
	MemoryContext caller = CurrentMemoryContext;
	Distribution *distribution = distribution_of(metric);
	Question question = {.kind = kind};
	Errand *errands = transport_errands(target_of_table(distribution), &question);
	SqlArguments arguments = {0};
	List *answered = NIL;
	const bytea *request;
	SqlSession session;

	if (!distribution->replicated || writes_may_exist())
		return NIL;
	for (int i = 0; i < distribution->nshards; i++)
		errands[i].carrier = errands[i].shard;
	session = transport_begin_session(distribution);
	sql_bind(&arguments, REGCLASSOID, ObjectIdGetDatum(metric->definition.relid));
	request = message_write_request(metric->definition.name, distribution->shape_hash, errands,
									distribution->nshards);
	sql_bind(&arguments, TEXTOID,
			 CStringGetTextDatum(carrier_call(quote_literal_cstr(
				 DatumGetCString(DirectFunctionCall1(byteaout, PointerGetDatum(request)))))));
	sql_set("search_path", "pg_catalog, pg_temp");
	sql_write("SELECT shardid, success, result FROM run_command_on_placements($1, "
			  "'SELECT ' || replace($2, '%', '%%') || ' FROM %s') ORDER BY shardid",
			  &arguments);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		MemoryContext spi_context = MemoryContextSwitchTo(caller);

		answered =
			lappend(answered, read_replica_row(distribution, errands, SPI_tuptable->vals[i]));
		MemoryContextSwitchTo(spi_context);
	}
	sql_end(session);
	return answered;
}
