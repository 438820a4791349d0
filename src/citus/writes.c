/*-------------------------------------------------------------------------
 *
 * writes.c
 *	  Whether this transaction may have written through Citus.
 *
 * Its changes and locks may then be spread over several connections to one node, and
 * each shard must be read over the connection that wrote it.  Such a write assigns
 * no xid here, and a cascade can reach any table, so every write counts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "tcop/utility.h"

#include "citus/writes.h"

static ExecutorStart_hook_type previous_start_hook;
static ProcessUtility_hook_type previous_utility_hook;
static bool written;

/* The ExecutorStart hook */
static void
start_executor(QueryDesc *query, int flags)
{
	written |= query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE;
	if (previous_start_hook != NULL)
		previous_start_hook(query, flags);
	else
		standard_ExecutorStart(query, flags);
}

/* The ProcessUtility hook.  All other statements that write assign an xid. */
static void
process_utility(PlannedStmt *plan, const char *query, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	ProcessUtility_hook_type run =
		previous_utility_hook != NULL ? previous_utility_hook : standard_ProcessUtility;
	const Node *statement = plan->utilityStmt;

	written |= IsA(statement, LockStmt) ||
			   (IsA(statement, CopyStmt) && ((const CopyStmt *) statement)->is_from);
	run(plan, query, read_only_tree, context, parameters, environment, destination, completion);
}

/* Install this file's hooks, at server start. */
void
writes_install_hooks(void)
{
	previous_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
	previous_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}

/* May this transaction have changed or locked a shard? */
bool
writes_may_exist(void)
{
	return written || TransactionIdIsValid(GetTopTransactionIdIfAny());
}

/* Call at each transaction's end. */
void
writes_forget(void)
{
	written = false;
}
