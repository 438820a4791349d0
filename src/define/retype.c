/*-------------------------------------------------------------------------
 *
 * retype.c
 *	  A condition after some of its columns have changed type.
 *
 * As the server does for an index's predicate, the condition is printed and analysed
 * again.  That happens before the table is rewritten, so a refusal costs nothing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "define/retype.h"
#include "define/where.h"
#include "util/sql.h"

typedef struct Retyped
{
	const Definition *definition;
	List *new_columns;
} Retyped;

/* Return the last Var in a list that has this number, or NULL. */
static Var *
find_column(const List *vars, AttrNumber number)
{
	Var *found = NULL;
	ListCell *cell;

	foreach(cell, vars)
		if (lfirst_node(Var, cell)->varattno == number)
			found = lfirst(cell);
	return found;
}

/* If a node is a retyped column, perhaps under casts, return the old Var.  Otherwise NULL. */
static Var *
retyped_column(const Retyped *retyped, Node *node)
{
	while (IsA(node, RelabelType) || IsA(node, FuncExpr))
		node = IsA(node, FuncExpr) ? linitial(((FuncExpr *) node)->args)
								   : (Node *) ((RelabelType *) node)->arg;
	return IsA(node, Var) && find_column(retyped->new_columns, ((Var *) node)->varattno) != NULL
			   ? (Var *) node
			   : NULL;
}

/*
 * Should a constant become a value of the column's new type, as the rows' values do?
 * Most numbers do not: "x > 0.5" still makes sense for an integer.  But a float
 * would have a numeric column cast to it, which can fail.
 */
static bool
follows_column(Oid type, Oid new_type)
{
	TYPCATEGORY category = TypeCategory(type);

	return category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM ||
		   TypeCategory(new_type) == TYPCATEGORY_STRING ||
		   (new_type == NUMERICOID && (type == FLOAT4OID || type == FLOAT8OID)) ||
		   (new_type == TIMESTAMPTZOID && (type == TIMESTAMPOID || type == DATEOID)) ||
		   (new_type == TIMESTAMPOID && type == TIMESTAMPTZOID);
}

/* Take away the type of a constant that should follow the column on a comparison's other side. */
static void
untype_constant(const Retyped *retyped, Node *node, Node *other)
{
	Const *constant = (Const *) node;
	const Var *column = retyped_column(retyped, other);
	Oid type = exprType(node);
	Datum text = (Datum) 0;
	Oid output;
	bool is_varlena;

	if (!IsA(node, Const) || column == NULL ||
		!follows_column(type_is_array(type) ? get_element_type(type) : type,
						getBaseType(find_column(retyped->new_columns, column->varattno)->vartype)))
		return;
	getTypeOutputInfo(type, &output, &is_varlena);
	if (!constant->constisnull)
		text = CStringGetDatum(OidOutputFunctionCall(output, constant->constvalue));
	*constant = *makeConst(UNKNOWNOID, -1, InvalidOid, -2, text, constant->constisnull, false);
}

/* Copy an expression without what only suited the old types.  It is then fit only to be printed. */
static Node *
loosen(Node *node, void *retyped)
{
	List *arguments = NIL;

	if (node == NULL)
		return NULL;
	if (retyped_column(retyped, node) != NULL)
		return (Node *) retyped_column(retyped, node);
	node = expression_tree_mutator(node, loosen, retyped);
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr))
		arguments = ((OpExpr *) node)->args;
	else if (IsA(node, ScalarArrayOpExpr))
		arguments = ((ScalarArrayOpExpr *) node)->args;
	if (arguments != NIL)
	{
		untype_constant(retyped, linitial(arguments), lsecond(arguments));
		untype_constant(retyped, lsecond(arguments), linitial(arguments));
	}
	return node;
}

/* The parser's hook for a column's name: give the column as it will be. */
static Node *
resolve_column(ParseState *state, ColumnRef *reference)
{
	const Retyped *retyped = state->p_ref_hook_state;
	AttrNumber number = get_attnum(retyped->definition->relid, strVal(llast(reference->fields)));
	Var *column = find_column(retyped->new_columns, number);

	return copyObjectImpl(
		column != NULL ? column : find_column(retyped->definition->condition->vars, number));
}

/* An error context callback: say what was being done, and what the user can do. */
static void
explain_failure(void *argument)
{
	const Definition *definition = argument;

	errposition(0);
	errdetail("The condition of metric \"%s\" does not suit the new type.", definition->name);
	errhint("Call approx_rank_untrack() first, and define the metric again afterwards.");
}

/*
 * Return a metric's condition as it will be once the columns in a list of Vars have
 * the types that those give.  Raise an error if it would not be a condition.
 */
Expr *
retype_condition(const Definition *definition, List *new_columns)
{
	Retyped retyped = {.definition = definition, .new_columns = new_columns};
	ErrorContextCallback callback = {.previous = error_context_stack,
									 .callback = explain_failure,
									 .arg = unconstify(Definition *, definition)};
	ParseState *state = make_parsestate(NULL);
	int level = NewGUCNestLevel();
	const RawStmt *statement;
	Expr *expr;

	error_context_stack = &callback;
	state->p_pre_columnref_hook = resolve_column;
	state->p_ref_hook_state = &retyped;

	/* What is printed must read back the same, and operators must have no schema. */
	sql_set("array_nulls", "on");
	sql_set("DateStyle", "ISO");
	sql_set("extra_float_digits", "3");
	sql_set("search_path", "pg_catalog, pg_temp");
	expr = (Expr *) loosen((Node *) definition->condition->expr, &retyped);
	statement = linitial(
		raw_parser(psprintf("SELECT WHERE %s", condition_text(expr, definition->relid, NULL)),
				   RAW_PARSE_DEFAULT));
	expr = where_analyse(state, castNode(SelectStmt, statement->stmt)->whereClause);
	AtEOXact_GUC(false, level);
	error_context_stack = callback.previous;
	return expr;
}
