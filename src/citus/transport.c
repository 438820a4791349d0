/*-------------------------------------------------------------------------
 *
 * transport.c
 *	  Sending errands to their shards, through Citus.
 *
 * One task goes to each node, and answers for all of that node's shards.  Each shard
 * needs a task of its own if the transaction has written, so that Citus picks the
 * connection that sees those writes; or if shards have replicas, among which it chooses.
 * So it does in a later try, when our list of shards has proved out of date.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "citus/answer.h"
#include "citus/carrier.h"
#include "citus/transport.h"
#include "citus/writes.h"
#include "statement/nesting.h"

/* After so many tries, a shard that has no part of the metric is an error. */
#define MAX_TRIES 6

/* How often a shard's task tries again for a table's lock */
#define LOCK_NAP_MS 10

/* How the application_name of Citus's own connections begins */
#define INTERNAL_NAME "citus_internal"

/* How Citus's refusal of a query from within a shard's task begins.  It has no code of its own. */
#define NESTED_REFUSAL "cannot execute a distributed query from a query on a shard"

/* The tasks that carry one request */
typedef struct Trip
{
	Distribution *distribution;
	Errand *errands;
	int count;
	MemoryContext context; /* for the replies */
	Route route;
	Datum values;	   /* the query's second parameter */
	bool sees_writes;  /* it must use the transaction's connections */
	bool shares;	   /* a shard's task may answer for its node's other shards */
	bool allow_nested; /* it may start inside a shard's task */
} Trip;

/* Is this backend at the far end of one of Citus's connections? */
static bool
is_internal_backend(void)
{
	return application_name != NULL &&
		   strncmp(application_name, INTERNAL_NAME, strlen(INTERNAL_NAME)) == 0;
}

/* Can this backend read a shard itself?  Its own writes may have gone through a connection. */
bool
transport_reads_directly(const Shard *shard)
{
	return shard->is_local && (!writes_may_exist() || is_internal_backend());
}

/*
 * Lock a distributed table for a read.  A shard's task waits only for deadlock_timeout.
 * DDL that has the table here may be waiting, on another node, for the query that sent
 * the task, and Citus sees no cycle through a read outside a transaction block.
 */
void
transport_lock_table(Oid relid)
{
	if (!is_internal_backend())
	{
		LockRelationOid(relid, AccessShareLock);
		return;
	}
	for (int64 waited = 0; !ConditionalLockRelationOid(relid, AccessShareLock);
		 waited += LOCK_NAP_MS)
	{
		if (waited >= DeadlockTimeout)
			ereport(
				ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("could not lock %s to read its metric", catalog_table_name(relid)),
				errdetail(
					"Citus has sent the calling query to a shard, where waiting for DDL could deadlock."),
				errhint("Run the statement again."));
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, LOCK_NAP_MS, PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Take in that way the locks that Citus would wait for: a table's and its partitions'. */
static void
lock_with_partitions(Oid relid)
{
	List *tables = find_all_inheritors(relid, NoLock, NULL);
	ListCell *cell;

	foreach(cell, tables)
		transport_lock_table(lfirst_oid(cell));
}

/* Return an errand with the question for each of a target's shards. */
Errand *
transport_errands(Target target, const Question *question)
{
	Errand *errands = palloc0(target.nshards * sizeof(Errand));

	for (int i = 0; i < target.nshards; i++)
		errands[i] = (Errand){.question = question, .shard = target.shards[i].id};
	return errands;
}

/* Return an errand's shard, searching from the previous one's, as they mostly come in order. */
static const Shard *
shard_of_errand(Target target, const Errand *errand, int *position)
{
	for (int i = 0; i < target.nshards; i++, *position = (*position + 1) % target.nshards)
		if (target.shards[*position].id == errand->shard)
			return &target.shards[*position];
	elog(ERROR, "shard " INT64_FORMAT " is not among those asked", errand->shard);
}

/* Return the samples of some shards as an array. */
static Datum
sample_array(const Distribution *distribution, const Bitmapset *shards)
{
	ArrayBuildState *array = initArrayResult(distribution->type, CurrentMemoryContext, false);

	for (int i = -1; (i = bms_next_member(shards, i)) >= 0;)
		accumArrayResult(array, distribution->shards[i].sample, false, distribution->type,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

/* Give each errand a carrier, and choose the query that reaches those. */
static void
plan_trip(Trip *trip, Target target)
{
	Errand *errands = trip->errands;
	const Distribution *distribution = target.distribution;
	bool all_have_samples = true;
	Bitmapset *carriers = NULL;
	int position = 0;
	int only;

	for (int i = 0; i < trip->count; i++)
	{
		const Shard *shard = shard_of_errand(target, &errands[i], &position);
		const Shard *carrier = trip->shares && shard->carrier != NULL ? shard->carrier : shard;

		errands[i].carrier = carrier->id;
		all_have_samples &= carrier->has_sample;
		carriers = bms_add_member(carriers, (int) (carrier - distribution->shards));
	}
	trip->route = ROUTE_ONE;
	if (target.has_value)
		trip->values = target.value;
	else if (!all_have_samples)
		trip->route = ROUTE_ALL;
	else if (bms_get_singleton_member(carriers, &only))
		trip->values = distribution->shards[only].sample;
	else
	{
		trip->route = ROUTE_SOME;
		trip->values = sample_array(distribution, carriers);
	}
}

/* Return the plan of a trip's query, which is kept with the distribution.  SPI is connected. */
static SPIPlanPtr
find_plan(const Trip *trip)
{
	Distribution *distribution = trip->distribution;
	Oid relid = distribution->metric->definition.relid;
	Oid types[] = {BYTEAOID, distribution->type};
	const char *query;
	SPIPlanPtr plan;

	if (distribution->plans[trip->route] != NULL)
		return distribution->plans[trip->route];
	query = psprintf("SELECT %s FROM %s", carrier_call("$1"), catalog_table_name(relid));
	if (trip->route != ROUTE_ALL)
		query = psprintf("%s WHERE %s OPERATOR(pg_catalog.=) %s", query,
						 quote_identifier(get_attname(relid, distribution->column, false)),
						 trip->route == ROUTE_ONE ? "$2" : "ANY ($2)");
	if (trip->route == ROUTE_SOME)
		types[1] = get_array_type(distribution->type);
	plan = SPI_prepare(query, trip->route == ROUTE_ALL ? 1 : 2, types);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", query);
	distribution->plans[trip->route] = plan;
	return plan;
}

/* Can the current user open a connection to another node? */
static bool
may_log_in(void)
{
	HeapTuple role = SearchSysCacheCopy1(AUTHOID, ObjectIdGetDatum(GetUserId()));

	return HeapTupleIsValid(role) && ((Form_pg_authid) GETSTRUCT(role))->rolcanlogin;
}

/*
 * Connect to SPI as the role that is to reach the shards.  That is the caller if it may,
 * as Citus shows a transaction its writes only under the role that made them.  A reader
 * with fewer rights, which our caller has checked, goes as the owner of Citus.
 */
SqlSession
transport_begin_session(const Distribution *distribution)
{
	const Definition *definition = &distribution->metric->definition;
	Oid function = carrier_function();

	if (!OidIsValid(function))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the extension is too old for metric \"%s\", whose table Citus manages",
					   definition->name),
				errhint("Run ALTER EXTENSION approx_rank UPDATE on the coordinator."));
	if (answer_is_allowed(definition->relid) && may_log_in() &&
		compat_may_execute(function, GetUserId()) &&
		compat_may_use_schema(catalog_schema(), GetUserId()))
		return sql_begin();
	return sql_begin_as_owner(catalogs_table());
}

/* Run a Trip's query, and hand the replies to their errands. */
static void
run_trip(void *argument)
{
	const Trip *trip = argument;
	Errand *errands = trip->errands;
	int count = trip->count;
	const Distribution *distribution = trip->distribution;
	SqlSession session = transport_begin_session(distribution);
	Datum values[] = {
		PointerGetDatum(message_write_request(distribution->metric->definition.name,
											  distribution->shape_hash, errands, count)),
		trip->values};

	/* Otherwise a query from within a function costs a BEGIN and a COMMIT on each node. */
	if (!trip->sees_writes)
		sql_set("citus.select_opens_transaction_block", "off");

	/* Citus sends the column's value as text, and the other node has its own DateStyle. */
	if (distribution->type == DATEOID || distribution->type == TIMESTAMPOID ||
		distribution->type == TIMESTAMPTZOID)
		sql_set("DateStyle", "ISO");
	if (trip->allow_nested)
		sql_set("citus.allow_nested_distributed_execution", "on");
	if (SPI_execute_plan(find_plan(trip), values, NULL, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not send a request to the shards");
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		bool is_null;
		Datum replies = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null);
		MemoryContext spi_context = MemoryContextSwitchTo(trip->context);

		if (!is_null)
			message_read_replies(DatumGetByteaPCopy(replies), errands, count);
		MemoryContextSwitchTo(spi_context);
	}
	sql_end(session);
}

/* Raise an error of Citus's again, with what it means for a reader of the metric. */
static void
explain_error(ErrorData *error, const char *metric)
{
	if (error->message != NULL &&
		strncmp(error->message, NESTED_REFUSAL, strlen(NESTED_REFUSAL)) == 0)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("this read of metric \"%s\" needs other shards than the query's own", metric),
			errdetail("Citus has sent the calling query to a shard."),
			errhint(
				"Select the rows in a MATERIALIZED WITH query, and call the function outside it."));
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_CONNECTION_EXCEPTION &&
		error->hint == NULL)
		error->hint = psprintf(
			"This read of metric \"%s\" needs that node.  Try again when it is back.", metric);
	ReThrowError(error);
}

/* Has this transaction run DDL on a table?  It has then done so on every node. */
static bool
has_altered(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	return compat_lock_held(&tag, ShareRowExclusiveLock) ||
		   compat_lock_held(&tag, AccessExclusiveLock);
}

/*
 * Send errands through Citus.  Inside a shard's task that is allowed only for what
 * cannot miss the transaction's writes: this node's own shard, or estimates.  Those
 * go over new connections, which after DDL would wait for our own locks, and Citus
 * would see no deadlock.
 */
static void
send_through_citus(Target target, Errand *errands, int count, int try)
{
	QuestionKind kind = errands[0].question->kind;
	bool estimates =
		kind == ASK_IMAGE && !distribution_keeps_boards_whole(target.distribution) &&
		!(is_internal_backend() && has_altered(target.distribution->metric->definition.relid));
	Trip trip = {.distribution = target.distribution,
				 .errands = errands,
				 .count = count,
				 .context = CurrentMemoryContext,
				 .sees_writes = writes_may_exist() && !(estimates && is_internal_backend()),
				 .allow_nested = estimates || (target.nshards == 1 && target.shards->is_local)};

	if (is_internal_backend())
		lock_with_partitions(target.distribution->metric->definition.relid);
	trip.shares =
		try == 0 && !trip.sees_writes && !target.distribution->replicated && !target.has_value;
	plan_trip(&trip, target);
	PG_TRY();
	{
		nesting_call(run_trip, &trip);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(trip.context);
		error = CopyErrorData();
		FlushErrorState();
		explain_error(error, target.distribution->metric->definition.name);
	}
	PG_END_TRY();

	/*
	 * If Citus has gone by newer catalogs than our list, a carrier may have moved to a
	 * node that still has an old copy of a shard that it was to answer for.
	 */
	for (int i = 0; !target.distribution->metric->current && i < count; i++)
		errands[i].answered &= errands[i].carrier == errands[i].shard;
}

/* Answer errands in this backend, if they are reads of one shard that it can make itself. */
static bool
answer_here(Target target, Errand *errands, int count)
{
	if (count > 1 || target.nshards > 1 || errands->question->kind >= ASK_STATE ||
		!transport_reads_directly(target.shards))
		return false;
	answer_read(target.shards->part, target.distribution->shape_hash, errands);
	return true;
}

/* Raise the error for a shard that is where Citus says, but has not answered. */
void
transport_report_missing(const Distribution *distribution, int64 shard)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("shard " INT64_FORMAT " does not have the triggers of metric \"%s\"", shard,
			   distribution->metric->definition.name),
		errdetail(
			"They are missing, or the shard was copied under a DateStyle or IntervalStyle that changed their condition."),
		errhint("Untrack the metric with the setting of citus.enable_ddl_propagation that it "
				"was tracked with, and track it again with that on."));
}

/*
 * Get the replies to errands for a target's shards.  Return false if a shard was not
 * where we asked: the caller must then start again, with distribution_for_try().
 */
bool
transport_send(Target target, Errand *errands, int count, int try)
{
	if (count > 0 && !answer_here(target, errands, count))
		send_through_citus(target, errands, count, try);
	for (int i = 0; i < count; i++)
	{
		if (errands[i].answered)
			continue;
		if (try + 1 >= MAX_TRIES)
			transport_report_missing(target.distribution, errands[i].shard);
		return false;
	}
	return true;
}
