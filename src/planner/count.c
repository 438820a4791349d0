/*-------------------------------------------------------------------------
 *
 * count.c
 *	  Serving count(*).
 *
 *     SELECT count(*) + 1 FROM t WHERE score > x
 *
 * becomes a SELECT of "entries + 1" from a question.  The ordinary count stays in the
 * question as a sub-select, which is run only if the board does not serve.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"

#include "planner/shapes.h"

/* The state of replace_count() */
typedef struct Replacement
{
	const Draft *draft;
	Aggref *count; /* the first aggregate found */
} Replacement;

/* Put the board's answer in place of a query's first aggregate, and of all that equal it. */
static Node *
replace_count(Node *node, Replacement *replacement)
{
	if (node != NULL && IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == 0)
	{
		if (replacement->count == NULL)
			replacement->count = (Aggref *) node;
		if (equal(node, replacement->count))
			return question_answer(replacement->draft, ANSWER_ROWS, 0);
	}
	return expression_tree_mutator(node, replace_count, replacement);
}

/* Find an aggregate that is no plain count.  This comes first, to spare other queries the rest. */
static bool
is_other_aggregate(Node *node, void *unused)
{
	const Aggref *call = (Aggref *) node;

	if (node != NULL && IsA(node, Aggref) && call->agglevelsup == 0)
		return (call->aggfnoid != F_COUNT_ && call->aggfnoid != F_COUNT_ANY) ||
			   call->aggorder != NIL || call->aggfilter != NULL;
	return expression_tree_walker(node, is_other_aggregate, NULL);
}

static bool
refuse_aggregate(Attempt *attempt)
{
	return refuse(attempt, "It has an aggregate or a window other than a plain count.", NULL);
}

/* Is the column of a count(DISTINCT x) unique?  If so, the question now depends on that. */
static bool
rely_on_unique(Match *match, const Aggref *count, Var *column)
{
	Comparison equality = {.column = (Node *) column,
						   .operator= linitial_node(SortGroupClause, count->aggdistinct)->eqop,
						   .collation = column->varcollid};

	if (OidIsValid(match->draft.question.unique_index))
		return false;
	match->draft.question.unique_index = unique_index(match->definition->relid, &equality);
	return OidIsValid(match->draft.question.unique_index);
}

/* Check that a count is one of rows.  count(x) counts those where x IS NOT NULL. */
static bool
check_aggregate(Match *match, const Query *query, const Aggref *count)
{
	Node *argument;

	if (count->aggfnoid == F_COUNT_)
		return true;
	argument = source_expression(query, (Node *) linitial_node(TargetEntry, count->args)->expr);
	if (argument != NULL && IsA(argument, Const))
		return !((Const *) argument)->constisnull && count->aggdistinct == NIL;
	if (argument == NULL || !IsA(argument, Var) ||
		(count->aggdistinct != NIL && !rely_on_unique(match, count, (Var *) argument)))
		return false;
	match->source.clauses =
		lappend(match->source.clauses, condition_null_test(argument, IS_NOT_NULL));
	return true;
}

/* May the user read the score?  A count of the whole board needs no right to it. */
static bool
may_read_score(const Definition *definition)
{
	return pg_class_aclcheck(definition->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		   pg_attribute_aclcheck(definition->relid, definition->columns[COLUMN_SCORE], GetUserId(),
								 ACL_SELECT) == ACLCHECK_OK;
}

/* Return the count as PostgreSQL would run it, as a sub-select. */
static Node *
ordinary_count(const Query *query, const Aggref *count)
{
	Query *copy = (Query *) copyObjectImpl(query);

	copy->targetList = copy->sortClause = NIL;
	copy->limitCount = copy->limitOffset = NULL;
	copy->limitOption = LIMIT_OPTION_COUNT;
	syntax_add_output(copy, copyObjectImpl(count));
	IncrementVarSublevelsUp((Node *) copy, 1, 1);
	return syntax_sublink(EXPR_SUBLINK, copy);
}

bool
shape_count(Attempt *attempt, Query *query)
{
	Match match;
	Replacement replacement = {.draft = &match.draft};
	List *outputs;
	bool has_range;
	Node *others;

	if (query->hasWindowFuncs || is_other_aggregate((Node *) query->targetList, NULL))
		return refuse_aggregate(attempt);
	if (!match_begin(&match, attempt, query, QUESTION_COUNT))
		return false;
	outputs = (List *) replace_count((Node *) query->targetList, &replacement);
	if (replacement.count == NULL || contain_aggs_of_level((Node *) outputs, 0) ||
		!check_aggregate(&match, query, replacement.count))
		return refuse_aggregate(attempt);
	if (!match_clauses(&match))
		return false;

	/* EXPLAIN ANALYZE would show how many rows have no score. */
	if (match.null_scores && !may_read_score(match.definition))
		return refuse(attempt, "It counts rows with no score, and you may not read that column.",
					  "Declare the score NOT NULL.");

	has_range = match.draft.question.nbounds > 0;
	others = match.null_scores ? condition_null_test(match.score, IS_NULL) : match.tie;
	if (has_range && !match_exact_scores(&match))
		return false;
	if ((others != NULL || (has_range && !match.definition->shape.spec.exact)) &&
		!match_index(&match))
		return false;
	if (others != NULL && !match_repeatable(&match))
		return false;

	if (others != NULL)
		match.draft.others = syntax_count_rows(source_select(&match.source, others));
	match.draft.ordinary_count = ordinary_count(query, replacement.count);
	question_become_source(query, &match.draft);
	query->targetList = outputs;
	query->hasAggs = false;
	return true;
}
