/*-------------------------------------------------------------------------
 *
 * path.c
 *	  Planning a rewritten query: our node for its question, and what it will cost.
 *
 * The planner would charge for the ordinary plan, which seldom runs.  That cost would
 * switch on JIT compilation, which takes far longer than the whole query.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"

#include "planner/node.h"
#include "planner/question.h"

/* The most that a narrowed query is taken to cost, in pages read at random */
#define NARROWED_PAGES 100

static set_rel_pathlist_hook_type next_hook;

static const CustomScanMethods plan_methods = {.CustomName = NODE_NAME,
											   .CreateCustomScanState = node_create_state};

/*
 * Make the plan node.  Its tuple has the columns of the answer, and its expressions
 * are the question's row.
 */
static Plan *
create_plan_node(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *outputs,
				 List *clauses, List *children)
{
	List *row = linitial(root->simple_rte_array[relation->relid]->values_lists);
	CustomScan *plan = makeNode(CustomScan);

	Assert(clauses == NIL);
	for (int column = ANSWER_ROWS; column <= ANSWER_WORST; column++)
	{
		Var *var = makeVar((int) relation->relid, (AttrNumber) column,
						   exprType(list_nth(row, column - 1)), -1, InvalidOid, 0);

		plan->custom_scan_tlist = lappend(
			plan->custom_scan_tlist,
			makeTargetEntry((Expr *) var, (AttrNumber) (column - ANSWER_ROWS + 1), NULL, false));
	}
	plan->scan.plan.targetlist = outputs;
	plan->custom_exprs = row;
	plan->methods = &plan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = NODE_NAME,
											   .PlanCustomPath = create_plan_node};

/*
 * Make our node the only way to read a question.  A parallel worker lacks the
 * transaction's changes.
 */
static void
set_question_path(RelOptInfo *relation)
{
	CustomPath *path = makeNode(CustomPath);

	path->path.pathtype = T_CustomScan;
	path->path.parent = relation;
	path->path.pathtarget = relation->reltarget;
	path->path.rows = 1;
	path->path.startup_cost = path->path.total_cost = random_page_cost;
	path->methods = &path_methods;
	relation->consider_parallel = false;
	relation->pathlist = relation->partial_pathlist = NIL;
	add_path(relation, &path->path);
}

/* Charge nothing for the ordinary count.  By now its sub-select has become an InitPlan. */
static void
discount_count(PlannerInfo *root, const RangeTblEntry *item)
{
	const Param *count = list_nth(linitial(item->values_lists), ANSWER_ROWS - 1);
	ListCell *cell;

	foreach(cell, root->init_plans)
	{
		SubPlan *plan = lfirst(cell);

		if (IsA(count, Param) && list_member_int(plan->setParam, count->paramid))
			plan->startup_cost = plan->per_call_cost = 0;
	}
}

/* Charge little for the two branches of a narrowed query, and expect one page or one player. */
static void
discount_branches(RelOptInfo *relation, QuestionKind kind)
{
	ListCell *cell;

	relation->rows = kind == QUESTION_PLAYER ? 1 : clamp_row_est(relation->rows / 2);
	foreach(cell, relation->pathlist)
	{
		Path *path = lfirst(cell);

		path->rows = relation->rows;
		path->total_cost = Min(path->total_cost, NARROWED_PAGES * random_page_cost);
		path->startup_cost = Min(path->startup_cost, path->total_cost);
	}
}

/* Plan one item of a rewritten query.  Under SERIALIZABLE, the ordinary plan is what will run. */
static void
plan_item(PlannerInfo *root, RelOptInfo *relation, const RangeTblEntry *asking)
{
	if (relation->relid == QUESTION_ITEM)
		set_question_path(relation);
	if (IsolationIsSerializable())
		return;
	if (relation->relid == QUESTION_ITEM)
		discount_count(root, asking);
	else if (relation->reloptkind == RELOPT_BASEREL)
		discount_branches(relation, question_of_item(asking)->kind);
}

/* This runs for every query.  It avoids simple_rte_array, where a removed join can leave NULL. */
static void
set_paths(PlannerInfo *root, RelOptInfo *relation, Index number, RangeTblEntry *item)
{
	const RangeTblEntry *first = rt_fetch(QUESTION_ITEM, root->parse->rtable);

	if (next_hook != NULL)
		next_hook(root, relation, number, item);
	if (unlikely(first->rtekind == RTE_VALUES) && question_of_item(first) != NULL &&
		!IS_DUMMY_REL(relation))
		plan_item(root, relation, first);
}

/* Install the hook, at server start. */
void
path_install_hook(void)
{
	RegisterCustomScanMethods(&plan_methods);
	next_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = set_paths;
}
