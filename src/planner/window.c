/*-------------------------------------------------------------------------
 *
 * window.c
 *	  A query's order and windows, where the rows above a score are skipped.
 *
 * If a window's order starts with the score, all skipped rows come before all others.
 * So rank() and row_number() only lack their number, and dense_rank() that of their
 * distinct keys.  Any other window function needs the rows themselves.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/typcache.h"

#include "planner/window.h"

/* The state of shift() */
typedef struct Shift
{
	const Draft *draft;
	Index levels_up;
} Shift;

/* Return a key of ORDER BY or PARTITION BY over the source, or NULL. */
static Node *
key_column(const Query *query, SortGroupClause *key)
{
	return source_expression(query, get_sortgroupclause_expr(key, query->targetList));
}

/* Does a key sort a type in its usual order, in this direction? */
static bool
sorts(const SortGroupClause *key, Oid type, bool ascending)
{
	const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	return key->sortop == (ascending ? entry->lt_opr : entry->gt_opr);
}

/* Check that some keys of a query start with the score, best first. */
bool
window_take_order(Match *match, const Query *query, List *keys, Ordering *ordering)
{
	const Definition *definition = match->definition;
	bool ascending = definition->shape.spec.ascending;
	SortGroupClause *first = keys != NIL ? linitial(keys) : NULL;

	if (first == NULL ||
		!syntax_is_column(key_column(query, first), definition->columns[COLUMN_SCORE]) ||
		!sorts(first, definition->types[COLUMN_SCORE], ascending))
		return refuse(match->attempt, "It is not in the metric's order.",
					  psprintf("Begin ORDER BY with %s%s.",
							   refusal_column(definition, COLUMN_SCORE), ascending ? "" : " DESC"));
	ordering->nulls_differ |=
		ordering->score != NULL && ordering->nulls_first != first->nulls_first;
	ordering->nulls_first = first->nulls_first;
	ordering->score = get_sortgroupclause_expr(first, query->targetList);
	return true;
}

/* Are a window's peers just the entries that share a dense rank in the metric? */
static bool
has_dense_keys(const Match *match, const Query *query, List *keys)
{
	const Definition *definition = match->definition;
	const Shape *shape = &definition->shape;

	if (!shape->spec.dense || list_length(keys) != 1 + shape->ranked_ties ||
		shape->score_type == SCORE_INTERVAL)
		return false;
	for (int i = 0; i < shape->ranked_ties; i++)
	{
		SortGroupClause *key = list_nth(keys, 1 + i);

		/* Unequal values of these two types can share a key. */
		if (shape->ties[i].type == SCORE_NUMERIC || shape->ties[i].type == SCORE_INTERVAL ||
			!syntax_is_column(key_column(query, key), definition->columns[COLUMN_TIE_BREAK + i]) ||
			!sorts(key, definition->types[COLUMN_TIE_BREAK + i], !shape->ties[i].descending))
			return false;
	}
	return true;
}

/* Check one call of a window function. */
static bool
take_call(Match *match, const Query *query, const WindowClause *window, Oid function,
		  Ordering *ordering)
{
	ListCell *cell;

	if (function != F_RANK_ && function != F_ROW_NUMBER && function != F_DENSE_RANK_)
		return refuse(match->attempt, "It has a window function that needs the skipped rows.",
					  "Keep to rank() and row_number(), and get a total from a count of its own.");
	foreach(cell, window->partitionClause)
		if (match_board_field(match->definition, key_column(query, lfirst(cell))) < 0)
			return refuse(match->attempt,
						  "It has a window that is partitioned by more than the board.", NULL);
	if (!window_take_order(match, query, window->orderClause, ordering))
		return false;
	if (function == F_DENSE_RANK_ && !has_dense_keys(match, query, window->orderClause))
		return refuse(match->attempt, "The metric does not count this window's dense ranks.",
					  "Define a metric by this dense_rank().");
	match->draft.question.wants_dense |= function == F_DENSE_RANK_;
	ordering->reads_ties |= function == F_ROW_NUMBER || list_length(window->orderClause) > 1;
	return true;
}

/* List a query's own calls of window functions.  The planner's walker expects no sub-selects. */
static bool
list_calls(Node *node, List **calls)
{
	if (node != NULL && IsA(node, WindowFunc))
		*calls = lappend(*calls, node);
	return expression_tree_walker(node, list_calls, calls);
}

/* Check all of a query's window functions. */
bool
window_take_all(Match *match, const Query *query, Ordering *ordering)
{
	List *calls = NIL;
	ListCell *cell;

	(void) list_calls((Node *) query->targetList, &calls);
	foreach(cell, query->windowClause)
	{
		const WindowClause *window = lfirst(cell);
		ListCell *other;

		foreach(other, calls)
		{
			const WindowFunc *call = lfirst(other);

			if (call->winref == window->winref &&
				!take_call(match, query, window, call->winfnoid, ordering))
				return false;
		}
	}
	return true;
}

/* After match_clauses(), settle where the rows with no score come. */
bool
window_finish(Match *match, const Ordering *ordering)
{
	Question *question = &match->draft.question;

	if (match->null_scores &&
		(ordering->nulls_differ || (question->wants_dense && ordering->nulls_first)))
		return refuse(match->attempt, "Rows with no score would change its ranks.",
					  "Write NULLS LAST in each ORDER BY, or declare the score NOT NULL.");
	question->nulls_first = ordering->nulls_first;
	return true;
}

/* Is one of a query's columns in the PARTITION BY of all of its windows? */
bool
window_all_partitioned_by(const Query *query, const TargetEntry *output)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
		if (output->ressortgroupref == 0 ||
			get_sortgroupref_clause_noerr(output->ressortgroupref,
										  lfirst_node(WindowClause, cell)->partitionClause) == NULL)
			return false;
	return true;
}

static Node *
shift(Node *node, Shift *by)
{
	if (node != NULL && IsA(node, WindowFunc))
	{
		bool dense = ((WindowFunc *) node)->winfnoid == F_DENSE_RANK_;

		return syntax_bigint_call(
			F_INT8PL, node,
			question_answer(by->draft, dense ? ANSWER_DISTINCT : ANSWER_ROWS, by->levels_up));
	}
	return expression_tree_mutator(node, shift, by);
}

/* Add to each of a query's ranks what the skipped rows would have. */
void
window_shift(Query *query, const Draft *draft, Index levels_up)
{
	Shift by = {.draft = draft, .levels_up = levels_up};

	query->targetList = (List *) shift((Node *) query->targetList, &by);
}
