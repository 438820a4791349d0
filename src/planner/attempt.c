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
#include "utils/lsyscache.h"

#include "planner/accelerate.h"
#include "planner/attempt.h"

/* Under "check", tell the user why a query is not served. */
void
refusal_report(const char *metric, Refusal refusal)
{
	if (setting_accelerate == ACCELERATE_CHECK)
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

/* Would folding an expression call a function that might fail, such as a division? */
static bool
may_fail(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc))
		return true;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcformat != COERCE_IMPLICIT_CAST)
		return true;
	if (IsA(node, OpExpr) && ((OpExpr *) node)->opresulttype != BOOLOID)
		return true;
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
