/*-------------------------------------------------------------------------
 *
 * condition.c
 *	  Testing rows against a metric's WHERE clause, and printing it.
 *
 * A partition or an index numbers the columns in its own way.  So the expression is
 * compiled once, for a row that has just its own columns, and those are copied in.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "metric/condition.h"
#include "util/sql.h"

/* Return the position of a column among a condition's, counted from 0, or -1. */
static int
column_position(const Condition *condition, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, condition->vars)
		if (lfirst_node(Var, cell)->varattno == column)
			return foreach_current_index(cell);
	return -1;
}

/* Make a condition from a copy of an expression, whose Vars may have any varno. */
Condition *
condition_create(const Expr *expr)
{
	Condition *condition = palloc0(sizeof(Condition));
	List *vars;
	ListCell *cell;

	condition->home = CurrentMemoryContext;
	condition->expr = copyObjectImpl(expr);
	vars = pull_var_clause((Node *) condition->expr, 0);
	foreach(cell, vars)
	{
		Var *var = lfirst(cell);

		var->varno = CONDITION_VARNO;
		var->varnosyn = CONDITION_VARNO;
		if (column_position(condition, var->varattno) < 0)
			condition->vars = lappend(condition->vars, var);
	}
	list_free(vars);
	return condition;
}

/* Copy a condition, or NULL, into a memory context. */
Condition *
condition_copy(const Condition *condition, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Condition *copy = condition != NULL ? condition_create(condition->expr) : NULL;

	MemoryContextSwitchTo(caller);
	return copy;
}

/* Are two conditions written alike?  Either may be NULL. */
bool
condition_equal(const Condition *a, const Condition *b)
{
	return a == NULL || b == NULL ? a == b : equal(a->expr, b->expr);
}

/* Return a copy of the expression, in which the condition's columns have these numbers. */
Expr *
condition_renumber(const Condition *condition, const AttrNumber *columns)
{
	Expr *expr = copyObject(condition->expr);
	List *vars = pull_var_clause((Node *) expr, 0);
	ListCell *cell;

	foreach(cell, vars)
	{
		Var *var = lfirst(cell);

		var->varattno = columns[column_position(condition, var->varattno)];
		var->varattnosyn = var->varattno;
	}
	list_free(vars);
	return expr;
}

/* Prepare a condition for the executor. */
static pg_noinline void
compile(Condition *condition)
{
	MemoryContext caller = MemoryContextSwitchTo(condition->home);
	TupleDesc descriptor = CreateTemplateTupleDesc(list_length(condition->vars));
	AttrNumber columns[MAX_CONDITION_COLUMNS] = {0};

	for (int i = 0; i < descriptor->natts; i++)
	{
		const Var *var = list_nth(condition->vars, i);

		columns[i] = (AttrNumber) (i + 1);
		TupleDescInitEntry(descriptor, columns[i], NULL, var->vartype, var->vartypmod, 0);
	}
	condition->context = CreateStandaloneExprContext();
	condition->context->ecxt_scantuple =
		ExecStoreAllNullTuple(MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual));
	condition->state = ExecInitExpr(condition_renumber(condition, columns), NULL);
	MemoryContextSwitchTo(caller);
}

/*
 * Is a condition true of a tuple?  "columns" has the tuple's numbers for the
 * condition's columns.  If those are zero, the tuple is known to pass, as it comes from
 * a partial index.  Call it in a short-lived memory context.
 */
bool
condition_holds(Condition *condition, const AttrNumber *columns, TupleTableSlot *tuple)
{
	TupleTableSlot *own;
	bool is_null;
	Datum result;

	if (columns[0] == InvalidAttrNumber && condition->vars != NIL)
		return true;
	if (unlikely(condition->state == NULL))
		compile(condition);
	own = condition->context->ecxt_scantuple;
	for (int i = 0; i < own->tts_nvalid; i++)
		own->tts_values[i] = slot_getattr(tuple, columns[i], &own->tts_isnull[i]);
	result = ExecEvalExpr(condition->state, condition->context, &is_null);
	return !is_null && DatumGetBool(result);
}

/* Make "IS NULL" or "IS NOT NULL" of a copy of a value.  A composite's fields are not tested. */
Node *
condition_null_test(Node *value, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) copyObject(value);
	test->nulltesttype = type;
	test->location = -1;
	return (Node *) test;
}

/* Make "value IS NOT TRUE". */
BooleanTest *
condition_is_not_true(Expr *value)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = value;
	test->booltesttype = IS_NOT_TRUE;
	test->location = -1;
	return test;
}

/* Would a bare "=" between a comparison's values find its operator, under the search_path? */
static bool
equals_is_visible(const OpExpr *comparison)
{
	return compatible_oper_opid(list_make1(makeString("=")), exprType(linitial(comparison->args)),
								exprType(lsecond(comparison->args)), true) == comparison->opno;
}

static Node *
spell_out_node(Node *node, void *unused)
{
	List *not_null = NIL;
	ListCell *cell;

	node = expression_tree_mutator(node, spell_out_node, unused);
	if (node == NULL || !IsA(node, DistinctExpr) || equals_is_visible((OpExpr *) node))
		return node;

	/* The two kinds of node have the same fields. */
	NodeSetTag(node, T_OpExpr);
	foreach(cell, ((OpExpr *) node)->args)
		not_null = lappend(not_null, condition_null_test(lfirst(cell), IS_NOT_NULL));
	return (Node *) make_andclause(
		list_make2(condition_is_not_true((Expr *) node), make_orclause(not_null)));
}

/*
 * Return a copy of an expression that can be printed for the current search_path.
 * IS DISTINCT FROM cannot name its operator's schema.  So where it would be read back
 * with a user's "=", it becomes "(a = b) IS NOT TRUE AND (a IS NOT NULL OR b IS NOT NULL)".
 */
Expr *
condition_spell_out(const Expr *expr)
{
	return (Expr *) spell_out_node((Node *) unconstify(Expr *, expr), NULL);
}

/*
 * Return SQL for an expression over a table.  Its columns are qualified by
 * "alias", unless that is NULL.  Its constants read back the same under any settings
 * with array_nulls on, and its operators and types under the current search_path.
 */
char *
condition_text(const Expr *expr, Oid relid, const char *alias)
{
	int level = NewGUCNestLevel();
	List *context = deparse_context_for(alias != NULL ? alias : get_rel_name(relid), relid);
	char *text;

	sql_set_portable_output();
	sql_set("TimeZone", "UTC");
	text = deparse_expression((Node *) unconstify(Expr *, expr), context, alias != NULL, false);
	AtEOXact_GUC(false, level);
	return text;
}
