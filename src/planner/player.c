/*-------------------------------------------------------------------------
 *
 * player.c
 *	  Serving one player's row of a window over a board.
 *
 *     SELECT * FROM (SELECT id, rank() OVER (ORDER BY score DESC) FROM t) r WHERE id = x
 *
 * The sub-select is narrowed to the player's score.  The outer query stays as it is: its
 * equality drops whatever it would have made of the other rows, in any kind of join.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "planner/narrow.h"
#include "planner/shapes.h"
#include "planner/window.h"

/* Return the query behind an item of FROM, if it has windows and nothing else reads it. */
Query *
player_subquery(const Query *query, Index item)
{
	const RangeTblEntry *entry = rt_fetch(item, query->rtable);
	Query *inner = entry->rtekind == RTE_SUBQUERY ? entry->subquery : NULL;
	ListCell *cell;

	if (entry->rtekind == RTE_CTE && entry->ctelevelsup == 0)
	{
		foreach(cell, query->cteList)
		{
			const CommonTableExpr *with = lfirst(cell);

			if (strcmp(with->ctename, entry->ctename) == 0 && with->cterefcount == 1 &&
				!with->cterecursive)
				inner = castNode(Query, with->ctequery);
		}
	}
	return inner != NULL && inner->commandType == CMD_SELECT && inner->hasWindowFuncs ? inner
																					  : NULL;
}

static Node *
replace_column(Node *node, Node *with)
{
	if (node != NULL && IsA(node, Var))
		return copyObject(with);
	return expression_tree_mutator(node, replace_column, with);
}

/*
 * If an outer clause is an equality on a column of the sub-select, return it as a
 * clause of the sub-select, and set *output to that column.
 */
static Node *
move_down(const Query *outer, Index item, Node *clause, const TargetEntry **output)
{
	Comparison comparison;
	const Var *var;
	OpExpr *moved;
	Node *value;
	Node *column;

	if (!syntax_comparison(clause, &comparison))
		return NULL;
	var = (Var *) syntax_unlabelled(comparison.column);
	if (!IsA(var, Var) || (Index) var->varno != item || var->varattno <= 0 ||
		syntax_strategy(&comparison, getBaseType(var->vartype)) != BTEqualStrategyNumber ||
		!op_strict(comparison.operator) || source_has_side_effects(clause) ||
		(outer->cteList != NIL && checkExprHasSubLink(clause)))
		return NULL;
	*output = get_tle_by_resno(player_subquery(outer, item)->targetList, var->varattno);
	if (!IsA(syntax_unlabelled((Node *) (*output)->expr), Var))
		return NULL;

	value = copyObject(comparison.value);
	IncrementVarSublevelsUp(value, 1, 0);
	column = replace_column(comparison.column, (Node *) (*output)->expr);
	moved = (OpExpr *) copyObject(clause);
	moved->args = comparison.commuted ? list_make2(value, column) : list_make2(column, value);
	return (Node *) moved;
}

/* Does an equality of the sub-select name a player: by the metric's id, or by a unique column? */
static bool
names_player(const Definition *definition, const Query *inner, Node *clause)
{
	Node *translated = source_expression(inner, clause);
	Comparison equality;

	return translated != NULL && syntax_comparison(translated, &equality) &&
		   (syntax_is_column(equality.column, definition->columns[COLUMN_ID]) ||
			OidIsValid(unique_index(definition->relid, &equality)));
}

/*
 * Return the outer query's equality that names a player, or NULL.  Those on a column
 * that partitions every window are added to "inner", as they drop whole partitions.
 */
static Node *
take_outer_clauses(const Attempt *attempt, const Query *outer, Query *inner)
{
	List *clauses = syntax_conjuncts(outer->jointree->quals);
	Node *player = NULL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		const TargetEntry *output;
		Node *clause = move_down(outer, attempt->item, lfirst(cell), &output);

		if (clause == NULL)
			continue;
		if (window_all_partitioned_by(inner, output) &&
			syntax_is_bytewise(exprCollation((Node *) output->expr)))
			syntax_add_clause(inner, clause);
		else if (player == NULL && names_player(&attempt->metric->definition, inner, clause))
			player = clause;
	}
	return player;
}

/* Return an array of the scores of the rows that a clause of the sub-select picks. */
static Node *
player_scores(const Match *match, const Query *inner, Node *player)
{
	Query *scores = source_select(&match->source, source_expression(inner, player));

	syntax_add_output(scores, syntax_as_type(match->score, match->draft.score_type));
	return syntax_sublink(ARRAY_SUBLINK, scores);
}

/* Does a part of the sub-select use a query that the planner may join the window to? */
static bool
uses_joined_query(const Attempt *attempt, Node *node)
{
	for (int level = 1; level <= attempt->merged_levels; level++)
		if (contain_vars_of_level(node, 1 + level))
			return true;
	return false;
}

bool
shape_player(Attempt *attempt, Query *query)
{
	Query *inner = copyObject(player_subquery(query, attempt->item));
	Node *player = take_outer_clauses(attempt, query, inner);
	Ordering ordering = {0};
	Match match;

	if (rt_fetch(attempt->item, query->rtable)->security_barrier)
		return refuse(attempt, "It reads a view that is a security barrier.", NULL);
	if (player == NULL)
		return refuse(attempt, "It does not ask the window for one player.",
					  psprintf("Compare %s with = to a value, outside the window's sub-select.",
							   refusal_column(&attempt->metric->definition, COLUMN_ID)));

	/* The ordinary plan computes the window once.  Falling back, ours would for each outer row. */
	if ((uses_joined_query(attempt, player) || uses_joined_query(attempt, (Node *) inner)) &&
		!uses_joined_query(attempt, (Node *) player_subquery(query, attempt->item)))
		return refuse(attempt, "It joins the window to another query's rows.",
					  "Get each row's rank from a sub-select among the columns.");
	if (inner->hasAggs || inner->limitCount != NULL || inner->limitOffset != NULL)
		return refuse(attempt, "The window's sub-select has an aggregate, LIMIT or OFFSET.", NULL);
	if (!match_begin(&match, attempt, inner, QUESTION_PLAYER) ||
		!window_take_all(&match, inner, &ordering))
		return false;
	if (ordering.score == NULL)
		return refuse(attempt, "It uses none of its windows.", NULL);
	if (!match_clauses(&match) || !window_finish(&match, &ordering) ||
		!match_exact_scores(&match) ||
		((ordering.reads_ties || !match.definition->shape.spec.exact) && !match_index(&match)))
		return false;

	match.draft.question.reads_tie = ordering.reads_ties;
	match.draft.place = player_scores(&match, inner, player);
	if (!match_repeatable(&match))
		return false;
	if (match.null_scores && ordering.nulls_first)
		match.draft.others = syntax_count_rows(
			source_select(&match.source, condition_null_test(match.score, IS_NULL)));
	narrow_query(inner, &match.draft, ordering.score, ordering.reads_ties ? NULL : player);
	*player_subquery(query, attempt->item) = *inner;
	return true;
}
