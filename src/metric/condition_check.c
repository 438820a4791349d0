/*-------------------------------------------------------------------------
 *
 * condition_check.c
 *	  The closed list of what an analysed condition may contain.
 *
 * A condition is evaluated in every write and by background workers.  So it must run
 * no user's code, raise no error, and depend on nothing but the row.  A trigger can be
 * made by hand, so a stored condition is checked whenever it is read.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "metric/condition.h"

static Unsupported check_node(const Node *node, bool folded);

/* May a condition compare values of this base type?  An array or a row could hold a user's type. */
bool
condition_can_compare(Oid type)
{
	static const Oid types[] = {BOOLOID,   INT2OID,	   INT4OID,		 INT8OID,		 FLOAT4OID,
								FLOAT8OID, NUMERICOID, TEXTOID,		 VARCHAROID,	 BPCHAROID,
								NAMEOID,   CHAROID,	   BYTEAOID,	 UUIDOID,		 DATEOID,
								TIMEOID,   TIMETZOID,  TIMESTAMPOID, TIMESTAMPTZOID, INTERVALOID,
								INETOID,   CIDROID,	   OIDOID};

	for (Size i = 0; i < lengthof(types); i++)
		if (type == types[i])
			return true;
	return type_is_enum(type);
}

/* Is this the name of one of the six comparison operators? */
bool
condition_is_comparison(const char *operator)
{
	static const char *const names[] = {"=", "<>", "<", "<=", ">", ">="};

	for (Size i = 0; i < lengthof(names); i++)
		if (strcmp(operator, names[i]) == 0)
			return true;
	return false;
}

/* Does the built-in cast between two types succeed for every value? */
static bool
cast_always_succeeds(Oid from, Oid to)
{
	switch (from)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return (to == INT4OID && from == INT2OID) || to == INT8OID || to == NUMERICOID ||
				   to == FLOAT4OID || to == FLOAT8OID;
		case FLOAT4OID:
			return to == FLOAT8OID;
		case BPCHAROID:
		case NAMEOID:
		case CHAROID:
			return to == TEXTOID;
		default:
			return false;
	}
}

static bool
has_column(const Node *node)
{
	return contain_var_clause(unconstify(Node *, node));
}

static Unsupported
check_list(const List *nodes, bool folded)
{
	Unsupported found = {0};

	for (int i = 0; found.node == NULL && i < list_length(nodes); i++)
		found = check_node(list_nth(nodes, i), folded);
	return found;
}

/* Check a comparison of two values, or of a value with an array's elements. */
static Unsupported
check_comparison(const Node *node, Oid operator, Oid collation, const List *arguments, bool folded)
{
	Unsupported found = check_list(arguments, folded);
	Oid left = exprType(linitial(arguments));
	Oid right = exprType(llast(arguments));

	if (found.node != NULL)
		return found;
	if (operator>= FirstGenbkiObjectId || list_length(arguments) != 2 ||
		!condition_is_comparison(get_opname(operator)))
		return (Unsupported){node, "an operator other than a built-in comparison"};
	if (IsA(node, ScalarArrayOpExpr))
	{
		if (has_column(llast(arguments)))
			return (Unsupported){llast(arguments), "a column in an array"};
		right = get_element_type(right);
	}
	if (!condition_can_compare(left) || !condition_can_compare(right))
		return (Unsupported){node, psprintf("a comparison of type %s", format_type_be(left))};
	if (func_volatile(get_opcode(operator)) != PROVOLATILE_IMMUTABLE)
		return (Unsupported){node, psprintf("a comparison of %s with %s, which depends on TimeZone",
											format_type_be(left), format_type_be(right))};
	if (type_is_collatable(left) && !OidIsValid(collation))
		return (Unsupported){node, "a comparison between two collations"};
	return found;
}

/* Check a call.  A constant's cast may fail, since folding it runs it once and for all. */
static Unsupported
check_function(const FuncExpr *call, bool folded)
{
	const Node *node = (const Node *) call;
	Oid from;

	if (call->funcformat != COERCE_IMPLICIT_CAST && call->funcformat != COERCE_EXPLICIT_CAST)
		return (Unsupported){node, "a function call"};
	from = getBaseType(exprType(linitial(call->args)));
	if (call->funcid >= FirstGenbkiObjectId ||
		func_volatile(call->funcid) != PROVOLATILE_IMMUTABLE ||
		((folded || has_column(node)) && !cast_always_succeeds(from, call->funcresulttype)))
		return (Unsupported){node, psprintf("a cast from %s to %s", format_type_be(from),
											format_type_be(call->funcresulttype))};
	return check_list(call->args, folded);
}

/* Check a node that can only be part of a constant which is yet to be folded. */
static Unsupported
check_array(const Node *node)
{
	Unsupported found = {0};

	if (IsA(node, ArrayExpr))
		return check_list(((const ArrayExpr *) node)->elements, false);
	if (IsA(node, ArrayCoerceExpr))
	{
		found = check_node((const Node *) ((const ArrayCoerceExpr *) node)->arg, false);
		if (found.node == NULL)
			found = check_node((const Node *) ((const ArrayCoerceExpr *) node)->elemexpr, false);
	}
	return found;
}

static Unsupported
check_node(const Node *node, bool folded)
{
	const OpExpr *comparison = (const OpExpr *) node;
	const ScalarArrayOpExpr *list = (const ScalarArrayOpExpr *) node;

	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_Const:
			return (Unsupported){0};
		case T_Var:
			if (((const Var *) node)->varattno > 0)
				return (Unsupported){0};
			return (Unsupported){node, "a system column or a whole row"};
		case T_BoolExpr:
			return check_list(((const BoolExpr *) node)->args, folded);
		case T_NullTest:
			/* Adding a field to the type would change the answer with no write. */
			if (((const NullTest *) node)->argisrow)
				return (Unsupported){node, "a test of a composite type"};
			return check_node((const Node *) ((const NullTest *) node)->arg, folded);
		case T_BooleanTest:
			return check_node((const Node *) ((const BooleanTest *) node)->arg, folded);
		case T_RelabelType:
			return check_node((const Node *) ((const RelabelType *) node)->arg, folded);
		case T_OpExpr:
		case T_DistinctExpr:
			return check_comparison(node, comparison->opno, comparison->inputcollid,
									comparison->args, folded);
		case T_ScalarArrayOpExpr:
			return check_comparison(node, list->opno, list->inputcollid, list->args, folded);
		case T_FuncExpr:
			return check_function((const FuncExpr *) node, folded);
		case T_CoerceViaIO:
			return (Unsupported){node, "a cast through text"};
		case T_ArrayExpr:
		case T_ArrayCoerceExpr:
		case T_CaseTestExpr:
			if (!folded && !has_column(node))
				return check_array(node);
			return (Unsupported){node, "an array other than a constant"};
		default:
			return (Unsupported){node, "this kind of expression"};
	}
}

/*
 * Return the first part of an expression that a condition cannot have.  Unless it
 * must be "folded" already, it may have constants that need a cast or make up an array.
 */
Unsupported
condition_check(const Expr *expr, bool folded)
{
	return check_node((const Node *) expr, folded);
}

/* Drop the constants' type modifiers, which would be read back from a dump as casts. */
static bool
forget_typmods(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Const))
		((Const *) node)->consttypmod = -1;
	return expression_tree_walker(node, forget_typmods, unused);
}

/* Simplify an expression that has passed condition_check(), as the planner would. */
Expr *
condition_fold(const Expr *expr)
{
	Node *folded = eval_const_expressions(NULL, copyObjectImpl(expr));

	if (IsA(folded, Const) && ((Const *) folded)->constisnull)
		return (Expr *) makeBoolConst(false, false);
	(void) forget_typmods(folded, NULL);
	return canonicalize_qual((Expr *) folded, false);
}
