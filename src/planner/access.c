/*-------------------------------------------------------------------------
 *
 * access.c
 *	  A board that counts just the rows that a running plan would find.
 *
 * The plan may be old, and so may its snapshot.  So all that the rewrite took for
 * granted is checked again here.  Nothing here waits for a build or a table, and
 * nothing raises an error: where there is doubt, the query falls back.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "planner/accelerate.h"
#include "planner/access.h"
#include "planner/constraint.h"
#include "read/read.h"
#include "write/order.h"

static dlist_head holders = DLIST_STATIC_INIT(holders);

/* Let go of the board, if one is held. */
void
access_release(Access *access)
{
	if (access->linked)
		dlist_delete(&access->link);
	access->linked = false;
	local_board_replace(&access->local, NULL);
}

/* After an error the node is not ended, but its memory is freed. */
static void
memory_freed(void *access)
{
	access_release(access);
}

/* Let go of all boards, as none outlives its transaction. */
void
access_end_transaction(void)
{
	while (!dlist_is_empty(&holders))
		access_release(dlist_head_element(Access, link, &holders));
}

/* Set up an Access that lies in the executor's memory. */
void
access_begin(Access *access, const Question *question, EState *estate)
{
	*access = (Access){
		.question = question, .estate = estate, .on_reset = {.func = memory_freed, .arg = access}};
	MemoryContextRegisterResetCallback(estate->es_query_cxt, &access->on_reset);
}

/* Can this process, in this transaction, use a board in place of rows? */
static bool
check_session(Access *access)
{
	Snapshot snapshot = access->estate->es_snapshot;

	if (setting_accelerate == ACCELERATE_OFF)
		return fall_back(access, "approx_rank.accelerate is off.", NULL);

	/* Conflicts are found on the rows that are read, so a lock on the table would not do. */
	if (IsolationIsSerializable())
		return fall_back(access, "A SERIALIZABLE transaction has to read every row that it counts.",
						 NULL);
	if (IsParallelWorker() || snapshot->snapshot_type != SNAPSHOT_MVCC)
		return fall_back(access, "It does not run in an ordinary statement of its session.", NULL);
	return true;
}

/* Has an index that we count along been dropped?  The session can do that between two FETCHes. */
static bool
lost_index(const TableSet *tables)
{
	ListCell *cell;

	foreach(cell, tables->leaves)
	{
		Oid index = ((const Table *) lfirst(cell))->indexes.by_score.oid;

		if (OidIsValid(index) && !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(index)))
			return true;
	}
	return false;
}

/* Find the metric that the plan was made for.  While a board is held, its metric stands. */
bool
access_find_metric(Access *access)
{
	const Question *question = access->question;
	Metric *metric;

	if (!check_session(access))
		return false;
	if (access->local != NULL && !lost_index(access->tables))
		return true;
	access_release(access);
	metric = access->metric = metric_find(question->metric);
	if (metric == NULL || metric->problem.sqlstate != 0 || metric->key != question->key ||
		metric->fingerprint != question->fingerprint)
		return fall_back(access, "The metric has changed since the query was planned.", NULL);
	for (int i = 0; i < question->nnot_null; i++)
		if (!constraint_not_null(metric->definition.relid, question->not_null[i],
								 access->estate->es_snapshot))
			return fall_back(
				access, "A column was altered after the transaction's snapshot was taken.", NULL);
	if (OidIsValid(question->unique_index) &&
		!constraint_unique(question->unique_index, access->estate->es_snapshot))
		return fall_back(
			access, "The transaction's snapshot might see duplicates in a unique column.", NULL);
	return true;
}

/* Could the snapshot see rows of ours in a table, which the transaction's log does not have yet? */
static bool
log_may_lag(Oid relid, Snapshot snapshot)
{
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()) || snapshot->curcid == FirstCommandId)
		return false;
	if (!tables_written_here(relid))
		return false;
	return order_is_holding() || SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA ||
		   AfterTriggerPendingOnRel(relid);
}

/*
 * Was a partition there when the plan was made?  ATTACH PARTITION does not wait for
 * us, so a snapshot can see rows that the plan does not look for.
 */
static bool
plan_knows(const Access *access, const Table *table)
{
	ListCell *cell;

	if (table->relid == access->metric->definition.relid ||
		TransactionIdPrecedes(table->trigger_xmin, access->question->planned_xmin))
		return true;
	foreach(cell, access->estate->es_range_table)
		if (lfirst_node(RangeTblEntry, cell)->relid == table->relid)
			return true;
	return false;
}

/* Lock the board's tables, and check that the snapshot finds in them what the board has. */
static bool
check_tables(Access *access)
{
	Snapshot snapshot = access->estate->es_snapshot;
	TableSet *tables = access->tables = tables_lock_if_free(access->metric, &access->label);
	ListCell *cell;

	if (tables->problem.sqlstate != 0)
		return fall_back(access,
						 psprintf("The metric cannot be read: %s.", tables->problem.message),
						 tables->problem.hint);
	if (tables->blocked || tables->detaching != 0 ||
		!(tables_known_before(tables, snapshot) || tables_match_snapshot(tables, snapshot)))
		return fall_back(
			access,
			"The table is being altered, or was after the transaction's snapshot was taken.", NULL);
	foreach(cell, tables->leaves)
	{
		const Table *table = lfirst(cell);

		if (!plan_knows(access, table))
			return fall_back(access, "A partition was attached after the query was planned.", NULL);
		if (log_may_lag(table->relid, snapshot))
			return fall_back(
				access,
				"It runs inside a write to the table, or before the write's deferred triggers.",
				NULL);
	}
	return true;
}

static bool
read_own_board(Access *access)
{
	Viewpoint viewpoint = viewpoint_at(access->estate->es_snapshot, false);
	BoardRequest request = {
		.metric = access->metric, .label = access->label, .viewpoint = &viewpoint};

	switch (read_board_if_ready(&request, &access->local))
	{
		case BOARD_READY:
			return true;
		case BOARD_NOT_BUILT:
			return fall_back(access, "The board is not in memory.",
							 "A worker has been asked to build it.");
		case BOARD_UNFOLLOWED:
			return fall_back(access, "This standby has no boards of its own.",
							 "See not_following_because in approx_rank_status.");
		case BOARD_TOO_NEW:
			return fall_back(access,
							 "The board cannot be taken back to the transaction's snapshot.", NULL);
		case BOARD_CHANGED_HERE:
			return fall_back(
				access, "This transaction has changed the metric, or too much of its table.", NULL);
	}
	pg_unreachable();
}

/* After access_find_metric(), get a board as of the plan's snapshot, or return false. */
bool
access_open(Access *access, Label label)
{
	MemoryContext caller;
	bool ready;

	if (access->local != NULL && label_equal(access->label, label))
		return true;
	if (access->local != NULL)
	{
		access_release(access);
		if (!access_find_metric(access))
			return false;
	}
	if (access->context == NULL)
		access->context = AllocSetContextCreate(access->estate->es_query_cxt,
												"approx_rank question", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(access->context);
	caller = MemoryContextSwitchTo(access->context);
	access->label = label_copy(label);
	dlist_push_head(&holders, &access->link);
	access->linked = true;
	ready = check_tables(access) && read_own_board(access);
	MemoryContextSwitchTo(caller);
	if (!ready)
		access_release(access);
	return ready;
}
