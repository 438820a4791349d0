/*-------------------------------------------------------------------------
 *
 * page.c
 *	  Serving ORDER BY score LIMIT n OFFSET k.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/narrow.h"
#include "planner/shapes.h"
#include "planner/window.h"

/* Skipping fewer rows takes less time than planning the narrowed query. */
#define MIN_OFFSET 100

static bool
check_limits(Attempt *attempt, const Query *query)
{
	const Const *offset = (Const *) attempt_fold(attempt, query->limitOffset);

	if (query->limitCount == NULL)
		return refuse(attempt, "It has an OFFSET, but no LIMIT.", NULL);
	if (IsA(offset, Const) &&
		(offset->constisnull || DatumGetInt64(offset->constvalue) < MIN_OFFSET))
		return refuse(attempt,
					  "With an OFFSET below " CppAsString2(MIN_OFFSET) ", it is fast as it is.",
					  NULL);

	/* WHERE CURRENT OF, and FETCH BACKWARD without SCROLL, work only with the ordinary plan. */
	if (attempt->feeds_cursor)
		return refuse(attempt, "It is a cursor's query.", NULL);
	return true;
}

/*
 * Does a query's order follow from its windows'?  It does if it starts with a rank,
 * and there is nothing to keep to if it has no ORDER BY at all.
 */
static bool
is_ordered_by_window(const Query *query)
{
	SortGroupClause *first = query->sortClause != NIL ? linitial(query->sortClause) : NULL;

	if (first == NULL)
		return true;
	return IsA(get_sortgroupclause_expr(first, query->targetList), WindowFunc) &&
		   get_opcode(first->sortop) == F_INT8LT;
}

/* Return a count of the rows with no score.  It stops at the OFFSET, as the query itself might. */
static Node *
count_null_scores(const Match *match, const Query *query)
{
	Query *rows = source_select(&match->source, condition_null_test(match->score, IS_NULL));
	Node *offset = copyObject(query->limitOffset);

	IncrementVarSublevelsUp(offset, 1, 1);
	rows->limitCount = syntax_bigint_call(F_INT8LARGER, offset, syntax_bigint(1));
	rows->hasSubLinks |= checkExprHasSubLink(offset);
	IncrementVarSublevelsUp((Node *) rows, 1, 1);
	return syntax_count_rows(syntax_select(syntax_subquery(rows, "unscored")));
}

bool
shape_page(Attempt *attempt, Query *query)
{
	Match match;
	Ordering ordering = {0};

	if (!check_limits(attempt, query) || !match_begin(&match, attempt, query, QUESTION_PAGE) ||
		!window_take_all(&match, query, &ordering))
		return false;
	if ((ordering.score == NULL || !is_ordered_by_window(query)) &&
		!window_take_order(&match, query, query->sortClause, &ordering))
		return false;
	if (!match_clauses(&match) || !window_finish(&match, &ordering) ||
		!match_exact_scores(&match) || !match_index(&match))
		return false;

	match.draft.place = query->limitOffset;
	match.draft.limit = query->limitCount;
	if (!match_repeatable(&match))
		return false;
	if (match.null_scores)
		match.draft.others = count_null_scores(&match, query);
	narrow_query(query, &match.draft, ordering.score, NULL);
	return true;
}
