/*-------------------------------------------------------------------------
 *
 * nesting.c
 *	  Noticing that statements have ended.
 *
 * A statement's boards may pin shared memory, so they must go before the backend
 * idles in its transaction.  Dropping a portal comes too late: a driver's unnamed
 * portal stays until its next statement.  So we count how deeply the server's
 * calls are nested.  When the outermost returns, only open cursors are left.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"

#include "statement/lookup.h"
#include "statement/nesting.h"
#include "statement/statement.h"

static ExecutorRun_hook_type next_run;
static ExecutorFinish_hook_type next_finish;
static ProcessUtility_hook_type next_utility;

static int depth;

/* Make one of the server's calls.  "owner" is as for lookup_enter(). */
#define NESTED(owner, call)                                                                        \
	do                                                                                             \
	{                                                                                              \
		ResourceOwner outer = lookup_enter(owner);                                                 \
                                                                                                   \
		depth++;                                                                                   \
		PG_TRY();                                                                                  \
		{                                                                                          \
			call;                                                                                  \
			lookup_close();                                                                        \
		}                                                                                          \
		PG_FINALLY();                                                                              \
		{                                                                                          \
			depth--;                                                                               \
			lookup_leave(outer);                                                                   \
		}                                                                                          \
		PG_END_TRY();                                                                              \
	} while (0)

/* Free the statements that have ended, if nothing is running. */
void
nesting_end_if_outermost(void)
{
	if (depth == 0)
		statement_end_finished();
}

/*
 * Call a function that runs queries in the middle of a read.  The end of one must not
 * pass for that of the reading statement, which may be running outside any executor.
 */
void
nesting_call(void (*function)(void *argument), void *argument)
{
	NESTED(NULL, function(argument));
}

/* A portal's query ends here, at its last row.  Any other goes on to ExecutorFinish. */
static void
executor_run(QueryDesc *query, ScanDirection direction, uint64 count COMPAT_RUN_PARAMETERS)
{
	bool has_more;

	NESTED(CurrentResourceOwner, next_run(query, direction, count COMPAT_RUN_ARGUMENTS));
	if (ActivePortal == NULL || ActivePortal->queryDesc != query)
		return;
	has_more = (count > 0 && query->estate->es_processed == count) ||
			   !ScanDirectionIsForward(direction) ||
			   (ActivePortal->cursorOptions & CURSOR_OPT_SCROLL) != 0;
	statement_ran(query->snapshot, ActivePortal->resowner, has_more);
	nesting_end_if_outermost();
}

static void
executor_finish(QueryDesc *query)
{
	NESTED(NULL, next_finish(query));
	nesting_end_if_outermost();
}

static void
process_utility(PlannedStmt *plan, const char *query, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	NESTED(NULL, next_utility(plan, query, read_only_tree, context, parameters, environment,
							  destination, completion));
	nesting_end_if_outermost();
}

void
nesting_install_hooks(void)
{
	next_run = ExecutorRun_hook != NULL ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = executor_run;
	next_finish = ExecutorFinish_hook != NULL ? ExecutorFinish_hook : standard_ExecutorFinish;
	ExecutorFinish_hook = executor_finish;
	next_utility = ProcessUtility_hook != NULL ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
}
