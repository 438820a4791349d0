/*-------------------------------------------------------------------------
 *
 * narrow.c
 *	  Letting a query read only the range of scores that a board gives it.
 *
 * The query becomes
 *
 *     SELECT rows.* FROM question, LATERAL (
 *         (the query, AND score BETWEEN worst AND best, with its OFFSET and ranks adjusted)
 *         UNION ALL
 *         SELECT * FROM (the query) WHERE best IS NULL) rows
 *
 * Only one branch runs, so the rows keep their order.  Each is planned for itself: a
 * query that falls back has the plan that it would have had without us.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "planner/narrow.h"
#include "planner/window.h"

/* How far below the question the two branches are */
#define BRANCH_LEVEL 2

/* Return a target list that passes on a query's columns, from an item of FROM. */
static List *
pass_on(const Query *query, Index item)
{
	List *outputs = NIL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *output = flatCopyTargetEntry(lfirst(cell));

		output->expr = (Expr *) makeVarFromTargetEntry((int) item, output);
		output->ressortgroupref = 0;
		if (!output->resjunk)
			outputs = lappend(outputs, output);
	}
	return outputs;
}

/* Return the branch that runs if the board serves. */
static Query *
narrowed_branch(Query *query, const Draft *draft, Node *score, Node *clause)
{
	Query *branch = copyObject(query);
	bool ascending = draft->ascending;
	Node *best = question_answer(draft, ANSWER_BEST, BRANCH_LEVEL);
	Node *worst = question_answer(draft, ANSWER_WORST, BRANCH_LEVEL);

	if (clause != NULL)
		syntax_add_clause(branch, copyObject(clause));
	IncrementVarSublevelsUp((Node *) branch, BRANCH_LEVEL, 1);
	syntax_add_clause(branch, syntax_compare(score, BTLessEqualStrategyNumber,
											 ascending ? worst : best, draft->score_type));
	syntax_add_clause(branch, syntax_compare(score, BTGreaterEqualStrategyNumber,
											 ascending ? best : worst, draft->score_type));
	window_shift(branch, draft, BRANCH_LEVEL);
	if (branch->limitOffset != NULL)
		branch->limitOffset = syntax_bigint_call(F_INT8MI, branch->limitOffset,
												 question_answer(draft, ANSWER_ROWS, BRANCH_LEVEL));
	syntax_add_clause(branch, condition_null_test(best, IS_NOT_NULL));
	return branch;
}

/*
 * Return the branch that runs if it does not.  Inside the query, the test would rule
 * out parallel plans.
 */
static Query *
ordinary_branch(Query *query, const Draft *draft)
{
	Query *ordinary = copyObject(query);
	Query *branch = syntax_select(syntax_subquery(ordinary, "ordinary"));

	IncrementVarSublevelsUp((Node *) ordinary, BRANCH_LEVEL + 1, 1);
	branch->targetList = pass_on(query, 1);
	syntax_add_clause(
		branch, condition_null_test(question_answer(draft, ANSWER_BEST, BRANCH_LEVEL), IS_NULL));
	return branch;
}

static Query *
union_all(Query *first, Query *second)
{
	Query *query = syntax_select(NULL);
	SetOperationStmt *operation = makeNode(SetOperationStmt);
	ListCell *cell;

	query->rtable =
		list_make2(syntax_subquery(first, "narrowed"), syntax_subquery(second, "fallback"));
	query->targetList = pass_on(first, 1);
	query->setOperations = (Node *) operation;
	operation->op = SETOP_UNION;
	operation->all = true;
	operation->larg = (Node *) syntax_reference(1);
	operation->rarg = (Node *) syntax_reference(2);
	foreach(cell, query->targetList)
	{
		const Var *column = (Var *) lfirst_node(TargetEntry, cell)->expr;

		operation->colTypes = lappend_oid(operation->colTypes, column->vartype);
		operation->colTypmods = lappend_int(operation->colTypmods, column->vartypmod);
		operation->colCollations = lappend_oid(operation->colCollations, column->varcollid);
	}
	return query;
}

/*
 * Rewrite a query in place.  "score" is as it spells that, and "clause", if given,
 * narrows it further.
 */
void
narrow_query(Query *query, const Draft *draft, Node *score, Node *clause)
{
	RangeTblEntry *rows = syntax_subquery(
		union_all(narrowed_branch(query, draft, score, clause), ordinary_branch(query, draft)),
		"rows");

	/* What is left of the query, such as its id for pg_stat_statements, stays. */
	query->sortClause = query->windowClause = NIL;
	query->hasWindowFuncs = false;
	query->limitCount = query->limitOffset = NULL;
	query->limitOption = LIMIT_OPTION_COUNT;
	question_become_source(query, draft);

	rows->lateral = true;
	query->rtable = lappend(query->rtable, rows);
	query->jointree->fromlist =
		lappend(query->jointree->fromlist, syntax_reference(list_length(query->rtable)));
	query->targetList = pass_on(query, list_length(query->rtable));
}
