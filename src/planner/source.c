/*-------------------------------------------------------------------------
 *
 * source.c
 *	  The one table that a query's rows come from, and the clauses that pick them.
 *
 * We look through views, sub-selects in FROM, and left joins that keep the number of
 * rows.  Anything else between the table and the query ends the attempt.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/source.h"

/* The state of source_expression() */
typedef struct Translation
{
	const Query *query;
	bool failed;
} Translation;

/* Return the number of the first item in a query's FROM, or zero if it has none. */
static Index
first_item(const Query *query)
{
	const Node *item =
		query->jointree->fromlist != NIL ? linitial(query->jointree->fromlist) : NULL;

	while (item != NULL && IsA(item, JoinExpr))
		item = ((const JoinExpr *) item)->larg;
	return item != NULL && IsA(item, RangeTblRef) ? ((const RangeTblRef *) item)->rtindex : 0;
}

/* Return the table that a query reads first, through any sub-selects, or InvalidOid. */
Oid
source_first_table(const Query *query)
{
	for (;;)
	{
		Index number = first_item(query);
		const RangeTblEntry *item = number != 0 ? rt_fetch(number, query->rtable) : NULL;

		if (item == NULL || item->rtekind != RTE_SUBQUERY)
			return item != NULL && item->rtekind == RTE_RELATION ? item->relid : InvalidOid;
		query = item->subquery;
	}
}

/* Return a column of the query's first item as an expression over the source, or NULL. */
static Node *
translate_column(const Query *query, const Var *var)
{
	const RangeTblEntry *item = rt_fetch(var->varno, query->rtable);
	Node *inner;

	if ((Index) var->varno != first_item(query) || var->varattno <= 0)
		return NULL;
	if (item->rtekind == RTE_RELATION)
		return (Node *) makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);
	if (item->rtekind != RTE_SUBQUERY)
		return NULL;
	inner = source_expression(
		item->subquery, (Node *) get_tle_by_resno(item->subquery->targetList, var->varattno)->expr);
	IncrementVarSublevelsUp(inner, -1, 1);
	return inner;
}

static Node *
translate_node(Node *node, Translation *translation)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == 0)
	{
		Node *column = translate_column(translation->query, (Var *) node);

		translation->failed |= column == NULL;
		return column;
	}
	if (IsA(node, Query))
	{
		translation->failed |= contain_vars_of_level(node, 1);
		return copyObject(node);
	}
	translation->failed |= IsA(node, WindowFunc);
	return expression_tree_mutator(node, translate_node, translation);
}

/*
 * Return a copy of a query's expression over the source, or NULL if it needs more
 * than the table's row.
 */
Node *
source_expression(const Query *query, Node *expression)
{
	Translation translation = {.query = query};
	Node *result = translate_node(expression, &translation);

	return translation.failed ? NULL : result;
}

/* Does a call leave out arguments, of a function with a default that has side effects? */
static bool
has_volatile_default(const FuncExpr *call)
{
	HeapTuple function;
	bool is_null;
	Datum defaults;

	if (list_length(call->args) >= get_func_nargs(call->funcid))
		return false;
	function = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(call->funcid));
	if (!HeapTupleIsValid(function))
		return true;
	defaults = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proargdefaults, &is_null);
	return !is_null && source_has_side_effects(stringToNode(TextDatumGetCString(defaults)));
}

/* Find the side effects that contain_volatile_functions() does not. */
static bool
has_other_effects(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && has_volatile_default((FuncExpr *) node))
		return true;
	if (IsA(node, TableSampleClause))
		return true;
	if (IsA(node, Query))
		return ((Query *) node)->rowMarks != NIL ||
			   query_tree_walker((Query *) node, has_other_effects, NULL, 0);
	return expression_tree_walker(node, has_other_effects, NULL);
}

/* Could it matter how often, or for which rows, a query or an expression is evaluated? */
bool
source_has_side_effects(Node *node)
{
	return contain_volatile_functions(node) || has_other_effects(node, NULL);
}

/* Does a query's FROM give one row for each of its first item's? */
static bool
check_from(Attempt *attempt, const Query *query)
{
	const Node *item = linitial(query->jointree->fromlist);
	bool keeps_rows = list_length(query->jointree->fromlist) == 1;

	for (; keeps_rows && IsA(item, JoinExpr); item = ((const JoinExpr *) item)->larg)
		keeps_rows = unique_join(query, (const JoinExpr *) item);
	return keeps_rows ||
		   refuse(attempt, "It has a join that may add or drop rows.",
				  "Use a LEFT JOIN on a unique key, or join to the result in an outer query.");
}

/*
 * If a query's DISTINCT includes the metric's id, return a unique index on that, or else
 * InvalidOid.  Another unique column would not do, as its NULLs could be merged.
 */
static Oid
distinct_index(const Definition *definition, const Query *query)
{
	ListCell *cell;

	foreach(cell, query->distinctClause)
	{
		SortGroupClause *key = lfirst(cell);
		Node *column = source_expression(query, get_sortgroupclause_expr(key, query->targetList));

		if (syntax_is_column(column, definition->columns[COLUMN_ID]))
			return unique_index(definition->relid,
								&(Comparison){.column = column,
											  .operator= key->eqop,
											  .collation = exprCollation(column)});
	}
	return InvalidOid;
}

/* Refuse the parts of a SELECT that no shape has. */
static bool
check_parts(Attempt *attempt, const Query *query, bool counted, Source *source)
{
	bool is_distinct = query->distinctClause != NIL;

	if (is_distinct && counted && !query->hasAggs)
	{
		source->unique_index = distinct_index(&attempt->metric->definition, query);
		is_distinct = !OidIsValid(source->unique_index);
	}
	if (query->groupClause != NIL || query->groupingSets != NIL || query->havingQual != NULL ||
		is_distinct)
		return refuse(attempt, "It has GROUP BY, HAVING or DISTINCT.", NULL);
	if (query->hasTargetSRFs)
		return refuse(attempt, "It calls a set-returning function.", NULL);
	if (query->cteList != NIL)
		return refuse(attempt, "It has a WITH clause.", "Write the WITH query as a sub-select.");
	return check_from(attempt, query);
}

/* Can we look through a sub-select?  Its windows do not change how many rows it has. */
static bool
check_subquery(Attempt *attempt, const RangeTblEntry *item, bool counted)
{
	const Query *query = item->subquery;

	if (item->security_barrier)
		return refuse(attempt, "It reads a view that is a security barrier.", NULL);
	if (query->hasAggs || query->limitCount != NULL || query->limitOffset != NULL ||
		(query->hasWindowFuncs && !counted))
		return refuse(
			attempt,
			"It reads a sub-select or view that has an aggregate, a window, LIMIT or OFFSET.",
			NULL);
	return true;
}

static bool
check_table(Attempt *attempt, const RangeTblEntry *table)
{
	if (table->securityQuals != NIL)
		return refuse(attempt, "Row-level security applies to the table.", NULL);
	if (!table->inh && table->relkind == RELKIND_PARTITIONED_TABLE)
		return refuse(attempt, "It reads ONLY a partitioned table.", NULL);
	return true;
}

/* Fill in the source of a query, or of a sub-select in its FROM. */
static bool
read_level(Attempt *attempt, const Query *query, bool counted, Source *source)
{
	RangeTblEntry *item = rt_fetch(first_item(query), query->rtable);
	Node *where = source_expression(query, query->jointree->quals);

	check_stack_depth();
	if (!check_parts(attempt, query, counted, source))
		return false;
	if (item->rtekind == RTE_RELATION)
	{
		source->table = item;
		source->owner = query;
		if (!check_table(attempt, item))
			return false;
	}
	else if (!check_subquery(attempt, item, counted) ||
			 !read_level(attempt, item->subquery, counted, source))
		return false;
	if (where == NULL && query->jointree->quals != NULL)
		return refuse(attempt, "Its WHERE clause uses more than the table's own columns.", NULL);
	IncrementVarSublevelsUp((Node *) source->clauses, -1, 1);
	source->clauses = list_concat(source->clauses, syntax_conjuncts(where));
	return true;
}

/* Find the source of a query for which source_first_table() has found a table. */
bool
source_read(Attempt *attempt, Query *query, Source *source)
{
	*source = (Source){0};
	return read_level(attempt, query, query->hasAggs, source);
}

/*
 * Return a SELECT, with no columns yet, of those of the source's rows that pass one
 * more clause.  It is to be a sub-select of the query, and needs the same rights.
 */
Query *
source_select(const Source *source, Node *clause)
{
	Query *query = syntax_select(copyObject(source->table));
	List *clauses = lappend(copyObject(source->clauses), copyObject(clause));

	compat_copy_permissions(query, source->owner);
	IncrementVarSublevelsUp((Node *) clauses, 1, 1);
	syntax_add_clause(query, (Node *) make_ands_explicit(clauses));
	return query;
}
