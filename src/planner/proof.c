/*-------------------------------------------------------------------------
 *
 * proof.c
 *	  Proving that a query's other clauses pick just the rows that a metric does.
 *
 * Both ways are needed: each of the query's rows must be an entry, and each entry in the
 * range one of its rows.  The planner's prover does the work.  It knows little of NULL,
 * so tests of booleans are first spelt in one way.
 *
 * A NOT NULL that the proof uses goes into the question, as it must hold for the
 * snapshot that the plan runs with.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "metric/clauses.h"
#include "planner/match.h"
#include "planner/constraint.h"

/* Is an expression a NOT NULL column?  If so, the question now depends on that. */
static bool
rely_on_not_null(Match *match, Node *expression)
{
	Question *question = &match->draft.question;
	const Var *var = (Var *) syntax_unlabelled(expression);

	if (!IsA(var, Var) || var->varlevelsup != 0)
		return false;
	for (int i = 0; i < question->nnot_null; i++)
		if (question->not_null[i] == var->varattno)
			return true;
	if (question->nnot_null == MAX_NOT_NULL_COLUMNS ||
		!constraint_not_null(match->definition->relid, var->varattno, NULL))
		return false;
	question->not_null[question->nnot_null++] = var->varattno;
	return true;
}

/* Spell "x is this value, or perhaps NULL" with only NOT, OR and IS NULL. */
static Node *
spell_test(Match *match, Node *x, bool value, bool or_null)
{
	Node *test = value ? x : negate_clause(x);

	if (!or_null || rely_on_not_null(match, x))
		return test;
	return (Node *) make_orclause(list_make2(test, condition_null_test(x, IS_NULL)));
}

/* Respell "x", or with "value" false "NOT x", if x is COALESCE(y, constant). */
static Node *
spell_coalesce(Match *match, Node *clause, Node *x, bool value)
{
	const List *arguments = IsA(x, CoalesceExpr) ? ((CoalesceExpr *) x)->args : NIL;
	const Const *fallback = list_length(arguments) == 2 ? lsecond(arguments) : NULL;

	if (fallback == NULL || !IsA(fallback, Const) || fallback->constisnull)
		return clause;
	return spell_test(match, linitial(arguments), value,
					  DatumGetBool(fallback->constvalue) == value);
}

/* Return a clause that is true for the same rows.  It may be NULL where the other is false. */
static Node *
respell(Match *match, Node *clause)
{
	check_stack_depth();
	if (is_andclause(clause) || is_orclause(clause))
	{
		List *parts = NIL;
		ListCell *cell;

		foreach(cell, ((BoolExpr *) clause)->args)
			parts = lappend(parts, respell(match, lfirst(cell)));
		return (Node *) makeBoolExpr(((BoolExpr *) clause)->boolop, parts, -1);
	}
	if (IsA(clause, BooleanTest))
	{
		BoolTestType type = ((BooleanTest *) clause)->booltesttype;

		if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
			return clause;
		return spell_test(match, (Node *) ((BooleanTest *) clause)->arg,
						  type == IS_TRUE || type == IS_NOT_FALSE,
						  type == IS_NOT_TRUE || type == IS_NOT_FALSE);
	}
	if (IsA(clause, NullTest) && !((NullTest *) clause)->argisrow &&
		((NullTest *) clause)->nulltesttype == IS_NULL &&
		rely_on_not_null(match, (Node *) ((NullTest *) clause)->arg))
		return makeBoolConst(false, false);
	if (is_notclause(clause))
		return spell_coalesce(match, clause, (Node *) get_notclausearg(clause), false);
	return spell_coalesce(match, clause, clause, true);
}

/* Return clauses as the prover wants them, less those that are always true. */
static List *
normalize(Match *match, List *clauses)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		Node *clause = attempt_fold(match->attempt, lfirst(cell));
		Node *respelt = respell(match, clause);

		if (respelt != clause)
			clause = attempt_fold(match->attempt, respelt);
		result = list_concat(result, make_ands_implicit((Expr *) clause));
	}
	return result;
}

/* If a clause is "x IS NOT NULL", return x. */
static Node *
not_null_operand(Node *clause)
{
	const NullTest *test = (NullTest *) clause;

	return IsA(clause, NullTest) && test->nulltesttype == IS_NOT_NULL && !test->argisrow
			   ? (Node *) test->arg
			   : NULL;
}

/* Does a clause hold for every row that passes some others? */
static bool
follows(Match *match, Node *clause, List *premises)
{
	Node *operand = not_null_operand(clause);

	if (contain_mutable_functions(clause) || contain_subplans(clause))
		return false;
	return predicate_implied_by(list_make1(clause), premises, false) ||
		   (operand != NULL && rely_on_not_null(match, operand));
}

/* Return one of the metric's clauses as SQL. */
static char *
clause_text(const Match *match, Node *clause)
{
	Oid relid = match->definition->relid;

	return deparse_expression(clause, deparse_context_for(get_rel_name(relid), relid), false,
							  false);
}

/* Show that a row of the query passes one of the metric's clauses, or could only lack a score. */
static bool
prove_entry_clause(Match *match, Node *clause, List *premises)
{
	Node *operand = not_null_operand(clause);
	List *parts;
	ListCell *cell;

	/* Equalities and bounds are strict. */
	if (operand != NULL && match_board_field(match->definition, operand) >= 0)
		return true;
	if (operand != NULL && syntax_is_column(operand, match->definition->columns[COLUMN_SCORE]))
	{
		match->null_scores =
			match->draft.question.nbounds == 0 && !follows(match, clause, premises);
		return true;
	}

	/* Even if the query tests the id, this spares a count the table's rows. */
	if (operand != NULL && rely_on_not_null(match, operand))
		return true;
	parts = operand != NULL ? list_make1(clause) : normalize(match, list_make1(clause));
	foreach(cell, parts)
		if (!follows(match, lfirst(cell), premises))
			return refuse(match->attempt, "It may read rows that the metric leaves out.",
						  psprintf(operand != NULL
									   ? "Add the condition %s, or declare the column NOT NULL."
									   : "Add the condition %s.",
								   clause_text(match, clause)));
	return true;
}

/*
 * Does a clause compare a column that the metric does not use?  That spares most
 * other queries the proofs.
 */
static bool
tests_other_column(const Definition *definition, Node *clause)
{
	Comparison comparison;

	if (!syntax_comparison(clause, &comparison) || !IsA(syntax_unlabelled(comparison.column), Var))
		return false;
	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
		if (syntax_is_column(comparison.column, definition->columns[kind]))
			return false;
	return true;
}

static bool
refuse_narrower(Match *match)
{
	return refuse(
		match->attempt, "It has a condition that some of the board's entries may not meet.",
		"Keep to the board, a range of the score and the metric's own condition, or define a metric with this one.");
}

/* Prove that the query's rows are the board's entries within the bounds.  This sets null_scores. */
bool
proof_rows_are_entries(Match *match)
{
	const Definition *definition = match->definition;
	List *of_metric;
	List *premises;
	List *rest;
	ListCell *cell;

	foreach(cell, match->rest)
		if (tests_other_column(definition, lfirst(cell)))
			return refuse_narrower(match);

	of_metric = condition_clauses(definition, definition->columns);
	premises = normalize(match, match->source.clauses);
	foreach(cell, of_metric)
		if (!prove_entry_clause(match, lfirst(cell), premises))
			return false;

	rest = normalize(match, match->rest);
	premises = rest != NIL ? normalize(match, of_metric) : NIL;
	foreach(cell, rest)
		if (!follows(match, lfirst(cell), premises))
			return refuse_narrower(match);
	return true;
}
