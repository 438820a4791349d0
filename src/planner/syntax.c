/*-------------------------------------------------------------------------
 *
 * syntax.c
 *	  Making and taking apart the nodes of a query.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "planner/syntax.h"

/* Return the clauses that AND joins, however they are nested. */
List *
syntax_conjuncts(Node *clause)
{
	List *clauses = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(clause))
		return clause != NULL ? list_make1(clause) : NIL;
	foreach(cell, ((BoolExpr *) clause)->args)
		clauses = list_concat(clauses, syntax_conjuncts(lfirst(cell)));
	return clauses;
}

/* Return an expression without the casts that leave its value as it is. */
Node *
syntax_unlabelled(Node *expression)
{
	while (expression != NULL && IsA(expression, RelabelType))
		expression = (Node *) ((RelabelType *) expression)->arg;
	return expression;
}

/* Is an expression, of a query that reads one table, just this column? */
bool
syntax_is_column(Node *expression, AttrNumber column)
{
	const Var *var = (Var *) syntax_unlabelled(expression);

	return var != NULL && IsA(var, Var) && var->varlevelsup == 0 && var->varattno == column;
}

/*
 * Take apart an operator, or return false unless just one of its two sides is the
 * same for all rows.
 */
bool
syntax_comparison(Node *clause, Comparison *comparison)
{
	const OpExpr *call = (OpExpr *) clause;
	bool commuted;

	if (!is_opclause(clause) || list_length(call->args) != 2)
		return false;
	commuted = contain_vars_of_level(lsecond(call->args), 0);
	*comparison = (Comparison){.column = list_nth(call->args, commuted),
							   .value = list_nth(call->args, !commuted),
							   .operator= call->opno,
							   .collation = call->inputcollid,
							   .commuted = commuted};
	return contain_vars_of_level(linitial(call->args), 0) != commuted;
}

/* Return how the column must compare with the value in a type's usual order, or InvalidStrategy. */
StrategyNumber
syntax_strategy(const Comparison *comparison, Oid type)
{
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	int strategy = OidIsValid(family) ? get_op_opfamily_strategy(comparison->operator, family) : 0;

	return strategy != 0 && comparison->commuted ? BTMaxStrategyNumber + 1 - strategy : strategy;
}

/* Under this collation, if there is one, are texts equal only if their bytes are? */
bool
syntax_is_bytewise(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

Node *
syntax_bigint(int64 value)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  FLOAT8PASSBYVAL);
}

/* Return a copy of an expression, as its base type if it has a domain. */
Node *
syntax_as_type(Node *expression, Oid base_type)
{
	expression = copyObject(expression);
	if (exprType(expression) == base_type)
		return expression;
	return (Node *) makeRelabelType((Expr *) expression, base_type, -1, InvalidOid,
									COERCE_IMPLICIT_CAST);
}

/* Compare two expressions of a type that has no collation, in its usual order. */
Node *
syntax_compare(Node *left, StrategyNumber strategy, Node *right, Oid base_type)
{
	Oid family = lookup_type_cache(base_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return (Node *) make_opclause(
		get_opfamily_member(family, base_type, base_type, (int16) strategy), BOOLOID, false,
		(Expr *) syntax_as_type(left, base_type), (Expr *) right, InvalidOid, InvalidOid);
}

/* Call a built-in function of two bigints.  Their operators have no constants for their oids. */
Node *
syntax_bigint_call(Oid function, Node *left, Node *right)
{
	return (Node *) makeFuncExpr(function, INT8OID, list_make2(left, right), InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

Node *
syntax_sublink(SubLinkType type, Query *query)
{
	SubLink *link = makeNode(SubLink);

	link->subLinkType = type;
	link->subselect = (Node *) query;
	link->location = -1;
	return (Node *) link;
}

/* Add a clause to a query's WHERE. */
void
syntax_add_clause(Query *query, Node *clause)
{
	query->jointree->quals = make_and_qual(query->jointree->quals, clause);
	query->hasSubLinks |= checkExprHasSubLink(clause);
}

/* Add a column to a query's result. */
void
syntax_add_output(Query *query, Node *expression)
{
	AttrNumber number = (AttrNumber) (list_length(query->targetList) + 1);

	query->targetList =
		lappend(query->targetList, makeTargetEntry((Expr *) expression, number, NULL, false));
}

RangeTblRef *
syntax_reference(Index item)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = (int) item;
	return reference;
}

/* Return a SELECT with no columns yet, from one item or from none. */
Query *
syntax_select(RangeTblEntry *from)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->rtable = from != NULL ? list_make1(from) : NIL;
	query->jointree = makeFromExpr(from != NULL ? list_make1(syntax_reference(1)) : NIL, NULL);
	return query;
}

/* Return a query as an item of FROM. */
RangeTblEntry *
syntax_subquery(Query *query, const char *name)
{
	RangeTblEntry *item = makeNode(RangeTblEntry);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		const TargetEntry *output = lfirst(cell);

		if (!output->resjunk)
			names = lappend(
				names, makeString(pstrdup(output->resname != NULL ? output->resname : "?column?")));
	}
	item->rtekind = RTE_SUBQUERY;
	item->subquery = query;
	item->eref = makeAlias(name, names);
	item->alias = makeAlias(name, NIL);
	item->inFromCl = true;
	return item;
}

/* Make a SELECT that has no columns count its rows, and return it as a sub-select. */
Node *
syntax_count_rows(Query *query)
{
	Aggref *count = makeNode(Aggref);

	count->aggfnoid = F_COUNT_;
	count->aggtype = INT8OID;
	count->aggstar = true;
	count->aggkind = AGGKIND_NORMAL;
	count->aggsplit = AGGSPLIT_SIMPLE;
	count->aggno = count->aggtransno = count->location = -1;
	syntax_add_output(query, (Node *) count);
	query->hasAggs = true;
	return syntax_sublink(EXPR_SUBLINK, query);
}
