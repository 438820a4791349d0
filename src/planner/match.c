/*-------------------------------------------------------------------------
 *
 * match.c
 *	  Finding the board and the range of scores in a query's clauses.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/match.h"
#include "planner/tally.h"

/* Read a query's source, and start its question. */
bool
match_begin(Match *match, Attempt *attempt, Query *query, QuestionKind kind)
{
	const Definition *definition = &attempt->metric->definition;
	AttrNumber score = definition->columns[COLUMN_SCORE];
	Oid type;
	int32 typmod;
	Oid collation;

	*match = (Match){.attempt = attempt, .query = query, .definition = definition};
	if (!source_read(attempt, query, &match->source))
		return false;
	question_begin(&match->draft, kind, attempt->metric);
	match->draft.question.unique_index = match->source.unique_index;
	get_atttypetypmodcoll(definition->relid, score, &type, &typmod, &collation);
	match->score = (Node *) makeVar(1, score, type, typmod, collation, 0);
	return true;
}

/* Return which board column an expression over the source is, counted from 0, or -1. */
int
match_board_field(const Definition *definition, Node *expression)
{
	for (int field = 0; field < definition->label_type.nfields; field++)
		if (syntax_is_column(expression, definition->columns[COLUMN_BOARD + field]))
			return field;
	return -1;
}

/*
 * If a clause fixes a board column, return the value and set *field.  Equal values
 * must have equal labels, which rules out a timestamp for a date, and some collations.
 */
static Node *
board_value(const Definition *definition, Node *clause, int *field)
{
	bool negated = is_notclause(clause);
	Comparison comparison;
	Oid type;

	*field = match_board_field(definition, negated ? (Node *) get_notclausearg(clause) : clause);
	if (*field >= 0)
		return definition->types[COLUMN_BOARD + *field] == BOOLOID ? makeBoolConst(!negated, false)
																   : NULL;
	if (!syntax_comparison(clause, &comparison))
		return NULL;
	*field = match_board_field(definition, comparison.column);
	if (*field < 0)
		return NULL;
	type = definition->types[COLUMN_BOARD + *field];
	if (syntax_strategy(&comparison, type) != BTEqualStrategyNumber ||
		!syntax_is_bytewise(comparison.collation) ||
		value_classify(getBaseType(exprType(comparison.value))) != value_classify(type))
		return NULL;
	return comparison.value;
}

/* Return how a comparison bounds the score, perhaps cast to numeric, or InvalidStrategy. */
static StrategyNumber
score_strategy(const Match *match, const Comparison *comparison)
{
	const FuncExpr *cast = (FuncExpr *) comparison->column;
	Node *column = comparison->column;
	Oid type = match->definition->types[COLUMN_SCORE];

	if (IsA(cast, FuncExpr) && (cast->funcid == F_NUMERIC_INT2 || cast->funcid == F_NUMERIC_INT4 ||
								cast->funcid == F_NUMERIC_INT8))
	{
		column = linitial(cast->args);
		type = NUMERICOID;
	}

	/* An extension can add its own types to an operator family. */
	if (!syntax_is_column(column, match->definition->columns[COLUMN_SCORE]) ||
		comparison->operator>= FirstGenbkiObjectId)
		return InvalidStrategy;
	return syntax_strategy(comparison, type);
}

/* If a clause compares the score with a value, return how, and fill in *comparison. */
static StrategyNumber
clause_strategy(const Match *match, Node *clause, Comparison *comparison)
{
	return syntax_comparison(clause, comparison) ? score_strategy(match, comparison)
												 : InvalidStrategy;
}

/* Add a bound to the question, or return false if it has no room. */
static bool
add_bound(Match *match, StrategyNumber strategy, Node *value)
{
	Question *question = &match->draft.question;

	if (question->nbounds == MAX_BOUNDS)
		return false;
	question->bounds[question->nbounds++] = strategy;
	match->draft.bounds = lappend(match->draft.bounds, value);
	return true;
}

/* Does a clause hold only for rows with one given score? */
static bool
fixes_score(const Match *match, Node *clause)
{
	List *parts = syntax_conjuncts(clause);
	Comparison comparison;
	ListCell *cell;

	foreach(cell, parts)
		if (clause_strategy(match, lfirst(cell), &comparison) == BTEqualStrategyNumber)
			return true;
	return false;
}

/* Take "score > x OR (score = y AND ...)" as a bound, and the other rows that pass it as a tie. */
static bool
take_tie_by_or(Match *match, const BoolExpr *clause)
{
	Expr *bound = NULL;
	List *ties = NIL;
	Comparison comparison;
	StrategyNumber strategy;
	ListCell *cell;

	foreach(cell, clause->args)
	{
		if (fixes_score(match, lfirst(cell)))
			ties = lappend(ties, lfirst(cell));
		else
			bound = lfirst(cell);
	}
	if (list_length(ties) != list_length(clause->args) - 1)
		return false;
	strategy = clause_strategy(match, (Node *) bound, &comparison);
	if (strategy == InvalidStrategy || !add_bound(match, strategy, comparison.value))
		return false;
	match->tie =
		make_and_qual(list_length(ties) > 1 ? (Node *) make_orclause(ties) : linitial(ties),
					  (Node *) condition_is_not_true(bound));
	return true;
}

/* Likewise for "(score, ...) > (x, ...)". */
static bool
take_tie_by_row(Match *match, const RowCompareExpr *clause)
{
	Oid operator= linitial_oid(clause->opnos);
	Node *first = (Node *) make_opclause(operator, BOOLOID, false, linitial(clause->largs),
										 linitial(clause->rargs), InvalidOid, InvalidOid);
	Comparison comparison;
	StrategyNumber strategy = clause_strategy(match, first, &comparison);
	Oid equality;

	if (strategy == InvalidStrategy)
		return false;
	equality = get_opfamily_member(
		linitial_oid(clause->opfamilies), getBaseType(exprType(linitial(clause->largs))),
		getBaseType(exprType(linitial(clause->rargs))), BTEqualStrategyNumber);
	if (!OidIsValid(equality) ||
		!add_bound(match,
				   strategy < BTEqualStrategyNumber ? BTLessStrategyNumber
													: BTGreaterStrategyNumber,
				   comparison.value))
		return false;
	((OpExpr *) first)->opno = equality;
	match->tie = first;
	return true;
}

/* Take a clause as a bound of the score, or return false. */
static bool
take_bound(Match *match, Node *clause)
{
	Comparison comparison;
	StrategyNumber strategy = clause_strategy(match, clause, &comparison);

	if (strategy != InvalidStrategy)
		return add_bound(match, strategy, comparison.value);
	if (match->draft.question.kind != QUESTION_COUNT || match->tie != NULL)
		return false;
	if (is_orclause(clause))
		return take_tie_by_or(match, (BoolExpr *) clause);
	return IsA(clause, RowCompareExpr) && take_tie_by_row(match, (RowCompareExpr *) clause);
}

/*
 * Sort the source's clauses into the board, the bounds and the rest, and prove that
 * they fit the metric.
 */
bool
match_clauses(Match *match)
{
	const Definition *definition = match->definition;
	Node *board[MAX_BOARD_COLUMNS] = {0};
	ListCell *cell;

	foreach(cell, match->source.clauses)
	{
		int field;
		Node *value = board_value(definition, lfirst(cell), &field);

		if (value != NULL && board[field] == NULL)
			board[field] = value;
		else if ((value == NULL || !equal(value, board[field])) && !take_bound(match, lfirst(cell)))
			match->rest = lappend(match->rest, lfirst(cell));
	}
	for (int field = 0; field < definition->label_type.nfields; field++)
	{
		if (board[field] == NULL)
			return refuse(match->attempt,
						  psprintf("It does not fix the board column %s to one value.",
								   refusal_column(definition, COLUMN_BOARD + field)),
						  "Compare the column with = to a value of its own type.");
		match->draft.board = lappend(match->draft.board, board[field]);
	}
	if (!proof_rows_are_entries(match))
		return false;
	if (source_has_side_effects((Node *) match->query))
		return refuse(match->attempt, "It has a volatile function, a row lock or TABLESAMPLE.",
					  "Declare the function STABLE, or move that part to an outer query.");

	/* Citus turns queries back into text, which a question has none of. */
	return !OidIsValid(get_extension_oid("citus", true)) ||
		   refuse(match->attempt, "The database has the extension citus.", NULL);
}

/* Find a sub-select that keeps only its first rows, while its order leaves open which. */
static bool
picks_any_row(Node *node, void *unused)
{
	Query *query = (Query *) node;
	ListCell *cell;

	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, picks_any_row, NULL);

	/* A rewritten query has an OFFSET of its own.  The query as it was lies below it. */
	if ((query->limitCount != NULL || query->limitOffset != NULL || query->hasDistinctOn) &&
		(query->rtable == NIL || question_of_item(linitial(query->rtable)) == NULL))
		foreach(cell, query->targetList)
		{
			const TargetEntry *output = lfirst(cell);

			if (get_sortgroupref_clause_noerr(output->ressortgroupref, query->sortClause) == NULL)
				return true;
		}
	return query_tree_walker(query, picks_any_row, NULL, 0);
}

/*
 * Refuse a finished draft whose values may come out differently each time, as from a
 * parallel scan.  The question and the rest of the query each compute them for themselves.
 */
bool
match_repeatable(Match *match)
{
	const Draft *draft = &match->draft;

	return !picks_any_row(
			   (Node *) list_make4(draft->board, draft->bounds, draft->place, draft->limit),
			   NULL) ||
		   refuse(match->attempt,
				  "It takes a value from a sub-select that may pick any of its rows.",
				  "Add the sub-select's columns to its ORDER BY, or remove its LIMIT.");
}

/* Refuse a metric in which unequal scores can share a key. */
bool
match_exact_scores(Match *match)
{
	return match->definition->shape.score_type != SCORE_NUMERIC ||
		   refuse(match->attempt, "The metric compares its numeric scores as double precision.",
				  "Give the column a precision of at most 18 digits, as in numeric(18, 2).");
}

/* Refuse a table without an index on the score.  Partitions are looked at when the plan runs. */
bool
match_index(Match *match)
{
	TableSet *tables;
	bool indexed;

	if (match->source.table->relkind == RELKIND_PARTITIONED_TABLE)
		return true;
	tables = tables_lock_if_free(match->attempt->metric, NULL);
	indexed = tables->leaves != NIL && tally_has_index(tables, linitial(tables->leaves));
	tables_unlock(tables);
	if (!indexed)
		match->attempt->refusal = refusal_no_index(match->definition);
	return indexed;
}
