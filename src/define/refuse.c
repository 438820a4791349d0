/*-------------------------------------------------------------------------
 *
 * refuse.c
 *	  Errors that point into a defining query, and name the way out.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"

#include "define/refuse.h"

#define RECIPE(title) "See \"" title "\" in docs/recipes.md."

static const char *const hints[] = {
	[WAY_GRAMMAR] = "Write SELECT id, rank() OVER ([PARTITION BY board] ORDER BY score DESC) FROM "
					"table [WHERE condition] [ORDER BY 2, tie-break, id].",
	[WAY_ORDER] = "Write ORDER BY 2, then any tie-break columns, and the id last.",
	[WAY_CONDITION] =
		"Compute it in a stored generated column of type boolean, and test that column.",
	[WAY_CONSTANT] = "Write a constant as a quoted string with no type, so that it takes the "
					 "column's.  Compute anything else in a stored generated column.",
	[WAY_COMPUTED] = "Compute it in a stored generated column, and name that column.  " RECIPE(
		"A computed score"),
	[WAY_BEST] = "Keep one row for each player in a table, and rank that.  " RECIPE(
		"Each player's best run"),
	[WAY_SUM] = "Keep the totals in a table, and rank that.  " RECIPE("Sums of events"),
	[WAY_RECENT] =
		"Keep the period's totals in a table, and rank that.  " RECIPE("The last seven days"),
	[WAY_OTHER_TABLE] =
		"Copy what is needed into a column of the ranked table.  " RECIPE("A ban in another table"),
};

/* Functions that tell what the user is after */
static const struct
{
	const char *name;
	WayOut way;
} telling_functions[] = {
	{"max", WAY_BEST},
	{"min", WAY_BEST},
	{"sum", WAY_SUM},
	{"count", WAY_SUM},
	{"avg", WAY_SUM},
	{"now", WAY_RECENT},
	{"age", WAY_RECENT},
	{"clock_timestamp", WAY_RECENT},
	{"statement_timestamp", WAY_RECENT},
	{"transaction_timestamp", WAY_RECENT},
};

/* Find the first part of a raw tree that suggests a recipe, and set *way to it. */
static bool
find_recipe(Node *node, void *way)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink) || IsA(node, JoinExpr))
	{
		*(WayOut *) way = WAY_OTHER_TABLE;
		return true;
	}
	if (IsA(node, SQLValueFunction) && ((SQLValueFunction *) node)->op <= SVFOP_LOCALTIMESTAMP_N)
	{
		*(WayOut *) way = WAY_RECENT;
		return true;
	}
	for (Size i = 0; IsA(node, FuncCall) && i < lengthof(telling_functions); i++)
		if (strcmp(strVal(llast(((FuncCall *) node)->funcname)), telling_functions[i].name) == 0)
		{
			*(WayOut *) way = telling_functions[i].way;
			return true;
		}
	return raw_expression_tree_walker(node, find_recipe, way);
}

/* Return the recipe that a raw tree suggests, if it suggests one. */
WayOut
refuse_way_out(const Node *node, WayOut otherwise)
{
	(void) find_recipe(unconstify(Node *, node), &otherwise);
	return otherwise;
}

/* Raise the error for something that a query cannot have.  "what" is a noun phrase. */
void
refuse_at(ParseState *state, int location, const char *what, WayOut way)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the query of a metric cannot have %s", what), errhint("%s", hints[way]),
			parser_errposition(state, location));
}

/* Refuse a column for its type.  The problem's hint lists the types that would do. */
void
refuse_type(ParseState *state, int location, Problem problem)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg_internal("%s", problem.message),
			errdetail("%s", problem.hint), errhint("%s", hints[WAY_COMPUTED]),
			parser_errposition(state, location));
}

/* Return where the first part of a raw tree that knows its position begins, in *location. */
static bool
find_location(Node *node, void *location)
{
	if (node == NULL)
		return false;
	*(int *) location = exprLocation(node);
	return *(int *) location >= 0 || raw_expression_tree_walker(node, find_location, location);
}

/* Refuse a part of the raw tree.  The hint goes by what that contains, if it can. */
void
refuse_node(ParseState *state, const Node *node, const char *what, WayOut otherwise)
{
	int location = -1;

	(void) find_location(unconstify(Node *, node), &location);
	refuse_at(state, location, what, refuse_way_out(node, otherwise));
}
