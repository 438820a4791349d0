/*-------------------------------------------------------------------------
 *
 * attempt.c
 *	  One try at serving a query from a metric, and why it failed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/accelerate.h"
#include "planner/attempt.h"
#include "util/sql.h"

/* Under "check", tell the user why a query of theirs is not served. */
void
refusal_report(const char *metric, Refusal refusal)
{
	if (setting_accelerate == ACCELERATE_CHECK && !sql_is_ours())
		ereport(NOTICE, errmsg("metric \"%s\" does not serve this query", metric),
				errdetail("%s", refusal.why),
				refusal.hint != NULL ? errhint("%s", refusal.hint) : 0);
}

/* Return the name of one of a metric's columns, as SQL would spell it. */
const char *
refusal_column(const Definition *definition, ColumnKind kind)
{
	return quote_identifier(get_attname(definition->relid, definition->columns[kind], false));
}

/* Return the refusal for a table that lacks an index on the score. */
Refusal
refusal_no_index(const Definition *definition)
{
	StringInfoData columns;

	initStringInfo(&columns);
	for (int field = 0; field < definition->label_type.nfields; field++)
		appendStringInfo(&columns, "%s, ", refusal_column(definition, COLUMN_BOARD + field));
	return (Refusal){.why = "No index leads to the board's rows in order of score.",
					 .hint = psprintf("Run CREATE INDEX ON %s (%s%s).",
									  catalog_table_name(definition->relid), columns.data,
									  refusal_column(definition, COLUMN_SCORE))};
}

/* Might folding a comparison or a cast raise an error?  One on a column is not called yet. */
static bool
call_may_fail(Node *call, Oid function)
{
	/* A constant such as 0.5 needs that cast to be compared with a real. */
	return !contain_vars_of_level(call, 0) && function != F_FLOAT8_NUMERIC &&
		   !get_func_leakproof(function);
}

/* Is an expression more than tests and comparisons that are sure to fold without an error? */
static bool
may_fail(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_FuncExpr:
			if (((FuncExpr *) node)->funcformat != COERCE_IMPLICIT_CAST ||
				call_may_fail(node, ((FuncExpr *) node)->funcid))
				return true;
			break;
		case T_OpExpr:
		case T_DistinctExpr:
			if (((OpExpr *) node)->opresulttype != BOOLOID ||
				call_may_fail(node, get_opcode(((OpExpr *) node)->opno)))
				return true;
			break;
		case T_ScalarArrayOpExpr:
			if (call_may_fail(node, get_opcode(((ScalarArrayOpExpr *) node)->opno)))
				return true;
			break;
		case T_ArrayExpr:
			if (((ArrayExpr *) node)->multidims)
				return true;
			break;
		case T_List:
		case T_Var:
		case T_Const:
		case T_Param:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CoalesceExpr:
		case T_RelabelType:
		case T_CollateExpr:
		case T_ArrayCoerceExpr:
		case T_CaseTestExpr:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_fail, NULL);
}

/*
 * Simplify an expression as the planner will, with a custom plan's parameters.  One
 * that computes something stays as it is: we would raise its errors even in a
 * sub-select that the planner never comes to.
 */
Node *
attempt_fold(const Attempt *attempt, Node *expression)
{
	PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = attempt->parameters};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &global};

	return may_fail(expression, NULL) ? expression : eval_const_expressions(&root, expression);
}
