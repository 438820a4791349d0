/*-------------------------------------------------------------------------
 *
 * node.c
 *	  The plan node that puts a question to a board.
 *
 * Each scan returns one row.  A sub-select's node is scanned again for each outer row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "planner/accelerate.h"
#include "planner/answer.h"
#include "planner/node.h"
#include "shared/registry.h"

typedef struct QuestionState
{
	CustomScanState scan;
	Inquiry inquiry;
	bool done; /* this scan has returned its row */
	int64 served;
	int64 fell_back;
	const char *cause; /* of the first fall */
} QuestionState;

static void
begin_node(CustomScanState *node, EState *estate, int flags)
{
	Inquiry *inquiry = &((QuestionState *) node)->inquiry;
	List *row = ((CustomScan *) node->ss.ps.plan)->custom_exprs;

	inquiry->question = question_of_row(row);
	inquiry->row = row;
	inquiry->arguments = ExecInitExprList(row, &node->ss.ps);
	inquiry->context = node->ss.ps.ps_ExprContext;
	access_begin(&inquiry->access, inquiry->question, estate);
}

/* Count a scan that the board did not serve, and report the first. */
static void
note_fall(QuestionState *state)
{
	Refusal refusal = state->inquiry.access.refusal;

	if (state->fell_back++ > 0)
		return;
	state->cause = MemoryContextStrdup(state->scan.ss.ps.state->es_query_cxt, refusal.why);
	refusal_report(state->inquiry.question->metric, refusal);
}

/*
 * Return the scan's row.  This does without ExecScan(), which in a recheck of an
 * updated row takes a node that has no table for a join, and does not run it.
 */
static TupleTableSlot *
run_node(CustomScanState *node)
{
	QuestionState *state = (QuestionState *) node;
	ExprContext *context = node->ss.ps.ps_ExprContext;
	TupleTableSlot *tuple = node->ss.ss_ScanTupleSlot;
	MemoryContext caller;
	Answer answer = {0};
	bool served;

	if (state->done)
		return NULL;
	state->done = true;
	ExecClearTuple(tuple);
	ResetExprContext(context);
	caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	served = answer_question(&state->inquiry, &answer);
	if (served)
		state->served++;
	else
	{
		if (setting_accelerate != ACCELERATE_OFF)
			note_fall(state);
		answer = answer_ordinary(&state->inquiry);
	}
	tuple->tts_values[0] = Int64GetDatum(answer.rows);
	tuple->tts_values[ANSWER_DISTINCT - ANSWER_ROWS] = Int64GetDatum(answer.distinct);
	tuple->tts_values[ANSWER_BEST - ANSWER_ROWS] = answer.best;
	tuple->tts_values[ANSWER_WORST - ANSWER_ROWS] = answer.worst;
	for (int column = ANSWER_ROWS; column <= ANSWER_WORST; column++)
		tuple->tts_isnull[column - ANSWER_ROWS] = column >= ANSWER_BEST && !answer.has_range;
	MemoryContextSwitchTo(caller);

	context->ecxt_scantuple = ExecStoreVirtualTuple(tuple);
	return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo) : tuple;
}

static void
rescan_node(CustomScanState *node)
{
	((QuestionState *) node)->done = false;
}

/* Count the query for approx_rank_status: as served, if each of its scans was. */
static void
end_node(CustomScanState *node)
{
	QuestionState *state = (QuestionState *) node;
	SharedMetric *shared =
		state->served + state->fell_back > 0 ? registry_find(state->inquiry.question->key) : NULL;

	access_release(&state->inquiry.access);
	if (shared != NULL)
		pg_atomic_fetch_add_u64(
			state->fell_back > 0 ? &shared->queries_fell_back : &shared->queries_served, 1);
}

static void
explain_node(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	static const char *const shapes[] = {
		[QUESTION_COUNT] = "count", [QUESTION_PAGE] = "page", [QUESTION_PLAYER] = "window rank"};
	const QuestionState *state = (QuestionState *) node;

	ExplainPropertyText("Metric", state->inquiry.question->metric, explain);
	ExplainPropertyText("Shape", shapes[state->inquiry.question->kind], explain);
	if (!explain->analyze)
		return;
	ExplainPropertyInteger("Served", NULL, state->served, explain);
	ExplainPropertyInteger("Fell Back", NULL, state->fell_back, explain);
	if (state->cause != NULL)
		ExplainPropertyText("Cause", state->cause, explain);
}

static const CustomExecMethods methods = {.CustomName = NODE_NAME,
										  .BeginCustomScan = begin_node,
										  .ExecCustomScan = run_node,
										  .EndCustomScan = end_node,
										  .ReScanCustomScan = rescan_node,
										  .ExplainCustomScan = explain_node};

Node *
node_create_state(CustomScan *plan)
{
	QuestionState *state = palloc0(sizeof(QuestionState));

	NodeSetTag(state, T_CustomScanState);
	state->scan.methods = &methods;
	return (Node *) state;
}
