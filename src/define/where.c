/*-------------------------------------------------------------------------
 *
 * where.c
 *	  From the text of a WHERE clause to a condition, without running any of it.
 *
 * Analysis itself can run a user's code: it calls the input function of a literal's
 * type, and that of an array or a row checks the domains inside.  So the raw tree is
 * checked first, with the type of each column and cast.  The operators are then looked
 * up in pg_catalog alone.  What the analysis adds is checked by condition_check().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "define/refuse.h"
#include "define/where.h"
#include "metric/condition.h"
#include "util/sql.h"

/* Every write evaluates the condition twice, and proofs about indexes walk it. */
#define MAX_CONDITION_OPERANDS 1000
#define MAX_CONDITION_DEPTH 32

typedef struct Measure
{
	ParseState *state;
	int operands;
	int depth;
} Measure;

typedef struct Analysis
{
	ParseState *state;
	List *relative_times; /* the locations of strings that, as times, would depend on the clock */
} Analysis;

static bool
measure_node(Node *node, void *argument)
{
	Measure *measure = argument;
	int level;

	if (node == NULL)
		return false;
	level = IsA(node, List) ? 0 : 1;
	measure->operands += IsA(node, ColumnRef) || IsA(node, A_Const);
	measure->depth += level;
	if (measure->operands > MAX_CONDITION_OPERANDS || measure->depth > MAX_CONDITION_DEPTH)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the condition of a metric is too large"),
			errdetail("It can mention columns and constants %d times, and nest %d deep.",
					  MAX_CONDITION_OPERANDS, MAX_CONDITION_DEPTH),
			errhint(
				"Compute it in a stored generated column of type boolean, and test that column."),
			parser_errposition(measure->state, exprLocation(node)));
	(void) raw_expression_tree_walker(node, measure_node, measure);
	measure->depth -= level;
	return false;
}

/* Raise an error if a raw clause is beyond the limits. */
void
where_check_size(ParseState *state, Node *clause)
{
	(void) measure_node(clause, &(Measure){.state = state});
}

/* Return the table's column that a raw node names, or raise an error. */
Var *
where_column(ParseState *state, Node *node)
{
	Node *found;

	if (!IsA(node, ColumnRef))
		refuse_node(state, node, "an expression in place of a column", WAY_COMPUTED);
	if (IsA(llast(((ColumnRef *) node)->fields), A_Star))
		refuse_node(state, node, "\"*\" in place of a column", WAY_GRAMMAR);

	/* This may turn "t.name" into the call name(t), which is then not run. */
	found = transformExpr(state, node, EXPR_KIND_WHERE);
	if (!IsA(found, Var))
		refuse_node(state, node, "a function call", WAY_COMPUTED);
	if (((Var *) found)->varattno <= 0)
		refuse_node(state, node, "a system column or a whole row", WAY_GRAMMAR);
	return (Var *) found;
}

/* Does a string have one of the words by which a time's input depends on the clock? */
static bool
has_relative_time(const char *string)
{
	char *lower = downcase_identifier(string, (int) strlen(string), false, false);

	return strstr(lower, "now") != NULL || strstr(lower, "today") != NULL ||
		   strstr(lower, "tomorrow") != NULL || strstr(lower, "yesterday") != NULL;
}

/* Check the type of a cast.  Replace its name by its oid, as search_path is about to change. */
static void
resolve_cast(ParseState *state, TypeName *name)
{
	TypeName bare = *name;
	Oid type;

	/* Looking up a type with modifiers calls a function of that type's. */
	bare.typmods = NIL;
	type = typenameTypeId(state, &bare);
	if (!condition_can_compare(type) && !condition_can_compare(get_element_type(type)))
		refuse_at(state, name->location, psprintf("a cast to type %s", format_type_be(type)),
				  WAY_CONSTANT);
	name->names = NIL;
	name->arrayBounds = NIL;
	name->typeOid = type;
}

/* Check something that is compared: a column, a constant, a list of them, or a cast of one. */
static void
check_operand(Analysis *analysis, Node *node)
{
	ParseState *state = analysis->state;
	ListCell *cell;
	Oid type;

	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_A_Const:
			if (IsA(&((A_Const *) node)->val, String) &&
				has_relative_time(strVal(&((A_Const *) node)->val)))
				analysis->relative_times =
					lappend_int(analysis->relative_times, exprLocation(node));
			break;
		case T_ColumnRef:
			type = where_column(state, node)->vartype;
			if (!condition_can_compare(getBaseType(type)))
				refuse_node(state, node, psprintf("a comparison of type %s", format_type_be(type)),
							WAY_CONDITION);
			break;
		case T_TypeCast:
			check_operand(analysis, ((TypeCast *) node)->arg);
			resolve_cast(state, ((TypeCast *) node)->typeName);
			break;
		case T_A_ArrayExpr:
			foreach(cell, ((A_ArrayExpr *) node)->elements)
				check_operand(analysis, lfirst(cell));
			break;
		case T_List:
			foreach(cell, (List *) node)
				check_operand(analysis, lfirst(cell));
			break;
		case T_FuncCall:
		case T_SQLValueFunction:
			refuse_node(state, node, "a function call", WAY_CONDITION);
			break;
		case T_A_Expr:
			refuse_node(state, node, "an operator in a value that is compared", WAY_CONDITION);
			break;
		case T_SubLink:
			refuse_node(state, node, "a subquery", WAY_OTHER_TABLE);
			break;
		default:
			refuse_node(state, node, "this kind of expression", WAY_CONDITION);
	}
}

/* Is a raw operator expression a comparison, IN or BETWEEN? */
static bool
is_comparison(const A_Expr *expr)
{
	switch (expr->kind)
	{
		case AEXPR_OP:
		case AEXPR_OP_ANY:
		case AEXPR_OP_ALL:
			return expr->lexpr != NULL && condition_is_comparison(strVal(llast(expr->name))) &&
				   (list_length(expr->name) == 1 ||
					(list_length(expr->name) == 2 &&
					 strcmp(strVal(linitial(expr->name)), "pg_catalog") == 0));
		case AEXPR_DISTINCT:
		case AEXPR_NOT_DISTINCT:
		case AEXPR_IN:
		case AEXPR_BETWEEN:
		case AEXPR_NOT_BETWEEN:
		case AEXPR_BETWEEN_SYM:
		case AEXPR_NOT_BETWEEN_SYM:
			return true;
		default:
			return false;
	}
}

/* Check a raw expression that is to be true or false. */
static void
check_test(Analysis *analysis, Node *node)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, BoolExpr))
	{
		foreach(cell, ((BoolExpr *) node)->args)
			check_test(analysis, lfirst(cell));
	}
	else if (IsA(node, BooleanTest))
		check_test(analysis, (Node *) ((BooleanTest *) node)->arg);
	else if (IsA(node, NullTest) && IsA(((NullTest *) node)->arg, ColumnRef))
		(void) where_column(analysis->state, (Node *) ((NullTest *) node)->arg);
	else if (IsA(node, NullTest))
		check_test(analysis, (Node *) ((NullTest *) node)->arg);
	else if (IsA(node, A_Expr) && is_comparison((A_Expr *) node))
	{
		check_operand(analysis, ((A_Expr *) node)->lexpr);
		check_operand(analysis, ((A_Expr *) node)->rexpr);
	}
	else if (IsA(node, A_Expr))
		refuse_at(analysis->state, ((A_Expr *) node)->location,
				  "an operator other than a built-in comparison", WAY_CONDITION);
	else
		check_operand(analysis, node);
}

/* Refuse a time such as 'today'.  It would stand for ever for the day of the definition. */
static bool
refuse_relative_times(Node *node, void *argument)
{
	const Analysis *analysis = argument;

	if (node != NULL && IsA(node, Const) &&
		list_member_int(analysis->relative_times, ((Const *) node)->location))
	{
		Oid type = ((Const *) node)->consttype;
		char category;
		bool preferred;

		get_type_category_preferred(type_is_array(type) ? get_element_type(type) : type, &category,
									&preferred);
		if (category == TYPCATEGORY_DATETIME)
			refuse_at(analysis->state, ((Const *) node)->location,
					  "a time that depends on the clock", WAY_RECENT);
	}
	return expression_tree_walker(node, refuse_relative_times, argument);
}

/* Return the folded expression for a raw clause, which is changed; or raise an error. */
Expr *
where_analyse(ParseState *state, Node *clause)
{
	Analysis analysis = {.state = state};
	Unsupported unsupported;
	Node *expr;
	int level;

	check_test(&analysis, clause);

	level = NewGUCNestLevel();
	sql_set("search_path", "pg_catalog, pg_temp");
	expr = transformWhereClause(state, clause, EXPR_KIND_WHERE, "WHERE");
	assign_expr_collations(state, expr);
	AtEOXact_GUC(false, level);

	unsupported = condition_check((Expr *) expr, false);
	if (unsupported.node != NULL)
		refuse_at(state, exprLocation(unsupported.node), unsupported.what, WAY_CONSTANT);
	(void) refuse_relative_times(expr, &analysis);

	/* The trigger that stores it is created from text, under the caller's search_path. */
	return condition_fold(condition_spell_out((Expr *) expr));
}
