/*-------------------------------------------------------------------------
 *
 * accelerate.c
 *	  The planner hook: finding the queries in a statement that a metric can serve.
 *
 * Each SELECT of a statement is tried, the innermost first, with each metric of its
 * table.  One that has a known shape is rewritten in place, and PostgreSQL then plans
 * the statement as it would any other.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "utils/rel.h"
#include "utils/reltrigger.h"

#include "planner/accelerate.h"
#include "planner/node.h"
#include "planner/shapes.h"

/* A rewrite copies the query's sub-selects, so nested rewrites multiply a plan's size. */
#define MAX_NESTED_REWRITES 2

typedef bool (*ShapeFunction)(Attempt *attempt, Query *query);

/* Under "check", the oids of a statement's tables, so that no tracked one goes unmentioned */
typedef struct Coverage
{
	List *read;	 /* by a SELECT */
	List *tried; /* for a shape, which has either served or said why not */
} Coverage;

/* A walk over one query's sub-selects */
typedef struct Visit
{
	Coverage *coverage; /* NULL unless under "check" */
	ParamListInfo parameters;
	int merged_levels; /* into how many outer queries the planner may merge this one */
	bool in_recursion; /* it lies in a recursive WITH query */
	bool may_recur;	   /* and below a WITH inside that, which may read the recursion's rows */
	int rewrites;	   /* the most that are nested in one of them */
} Visit;

static planner_hook_type next_planner;

static void visit_query(Visit *outer, Query *query, bool feeds_cursor, bool merges);

/* Return the metrics of a table that the statement has locked, the exact ones first. */
static List *
table_metrics(Oid relid)
{
	Relation table = relation_open(relid, NoLock);
	const TriggerDesc *triggers = table->trigdesc;
	List *candidates = NIL;
	List *metrics = NIL;
	ListCell *cell;

	/* Reading a catalog can rebuild "triggers", so first copy what we need. */
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
		if (triggers->triggers[i].tgnargs == 1)
			candidates = lappend(candidates, pstrdup(triggers->triggers[i].tgargs[0]));
	relation_close(table, NoLock);

	foreach(cell, candidates)
	{
		Metric *metric = metric_find(lfirst(cell));

		if (metric == NULL || metric->definition.relid != relid || list_member_ptr(metrics, metric))
			continue;
		metrics = metric->defined && metric->definition.shape.spec.exact ? lcons(metric, metrics)
																		 : lappend(metrics, metric);
	}
	return metrics;
}

/* Refuse what no shape can be served with. */
static bool
may_attempt(Attempt *attempt, const Visit *visit)
{
	const Problem *problem = &attempt->metric->problem;

	if (problem->sqlstate != 0)
		return refuse(attempt, psprintf("The metric cannot be read: %s.", problem->message),
					  problem->hint);
	if (visit->rewrites >= MAX_NESTED_REWRITES)
		return refuse(attempt, "It has served sub-selects inside served sub-selects.", NULL);

	/* Two copies of a sub-select would share the one scan of a recursion's rows. */
	if (visit->may_recur)
		return refuse(attempt, "It comes under a WITH inside a recursive query.", NULL);
	return true;
}

/* Try a shape with each metric of the table that "reader" reads.  Return true if one serves it. */
static bool
try_shape(Visit *visit, ShapeFunction shape, Query *query, const Query *reader, Attempt attempt)
{
	Oid relid = source_first_table(reader);
	List *metrics = OidIsValid(relid) ? table_metrics(relid) : NIL;
	List *refused = NIL;
	ListCell *cell;

	if (visit->coverage != NULL)
		visit->coverage->tried = list_append_unique_oid(visit->coverage->tried, relid);
	attempt.parameters = visit->parameters;
	attempt.merged_levels = visit->merged_levels;
	foreach(cell, metrics)
	{
		Attempt *own = memcpy(palloc(sizeof(Attempt)), &attempt, sizeof(Attempt));

		own->metric = lfirst(cell);
		if (may_attempt(own, visit) && shape(own, query))
			return true;
		refused = lappend(refused, own);
	}
	foreach(cell, refused)
	{
		const Attempt *own = lfirst(cell);

		refusal_report(own->metric->definition.name, own->refusal);
	}
	return false;
}

/* Rewrite a SELECT, or the windows in its FROM.  Return true if anything was. */
static bool
try_shapes(Visit *visit, Query *query, bool feeds_cursor)
{
	bool rewritten = false;

	for (int item = 1; query->jointree->quals != NULL && item <= list_length(query->rtable); item++)
	{
		const Query *inner = player_subquery(query, item);

		if (inner != NULL)
			rewritten |= try_shape(visit, shape_player, query, inner, (Attempt){.item = item});
	}
	if (rewritten)
		return true;
	if (query->hasAggs)
		return try_shape(visit, shape_count, query, query, (Attempt){0});
	if (query->limitOffset != NULL)
		return try_shape(visit, shape_page, query, query, (Attempt){.feeds_cursor = feeds_cursor});
	return false;
}

/* Might the planner merge a query into the one that has it in FROM, WITH or IN? */
static bool
may_merge(const Query *query)
{
	return !query->hasAggs && !query->hasWindowFuncs && query->sortClause == NIL &&
		   query->cteList == NIL && query->limitCount == NULL && query->limitOffset == NULL;
}

static bool
visit_sublinks(Node *node, Visit *visit)
{
	if (node != NULL && IsA(node, SubLink))
	{
		const SubLink *link = (SubLink *) node;
		Query *query = castNode(Query, link->subselect);

		visit_query(visit, query, false,
					link->subLinkType == EXISTS_SUBLINK ||
						(link->subLinkType == ANY_SUBLINK && may_merge(query)));
		return visit_sublinks(link->testexpr, visit);
	}
	return expression_tree_walker(node, visit_sublinks, visit);
}

/*
 * Rewrite what can be served of a query.  "feeds_cursor" says that its rows are a
 * cursor's, and "merges" that the planner may make it part of the outer query.
 */
static void
visit_query(Visit *outer, Query *query, bool feeds_cursor, bool merges)
{
	Visit visit = {.coverage = outer->coverage,
				   .parameters = outer->parameters,
				   .merged_levels = merges ? outer->merged_levels + 1 : 0,
				   .in_recursion = outer->in_recursion,
				   .may_recur = outer->may_recur || (outer->in_recursion && query->cteList != NIL)};
	ListCell *cell;

	check_stack_depth();
	feeds_cursor &= !query->hasAggs && !query->hasWindowFuncs;
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *item = lfirst(cell);

		if (item->rtekind == RTE_SUBQUERY)
			visit_query(&visit, item->subquery, feeds_cursor, may_merge(item->subquery));
		else if (visit.coverage != NULL && item->rtekind == RTE_RELATION && item->inFromCl &&
				 query->commandType == CMD_SELECT)
			visit.coverage->read = list_append_unique_oid(visit.coverage->read, item->relid);
	}
	foreach(cell, query->cteList)
	{
		const CommonTableExpr *with = lfirst(cell);
		Query *inner = castNode(Query, with->ctequery);

		visit.in_recursion |= with->cterecursive;
		visit_query(&visit, inner, feeds_cursor, may_merge(inner));
		visit.in_recursion = outer->in_recursion;
	}
	if (query->hasSubLinks)
		(void) query_tree_walker(query, visit_sublinks, &visit, QTW_IGNORE_RC_SUBQUERIES);

	if (query->commandType == CMD_SELECT && try_shapes(&visit, query, feeds_cursor))
		visit.rewrites++;
	outer->rewrites = Max(outer->rewrites, visit.rewrites);
}

/* Speak of the metrics of each table that a statement reads in none of the shapes. */
static void
report_untried(const Coverage *coverage, Oid first_table)
{
	List *untried = list_difference_oid(coverage->read, coverage->tried);
	ListCell *table;
	ListCell *cell;

	foreach(table, untried)
	{
		List *metrics = table_metrics(lfirst_oid(table));
		Refusal refusal = {
			.why =
				lfirst_oid(table) == first_table
					? "It is not a count, a page with an OFFSET, or one player's window rank."
					: "No count, page with an OFFSET or window rank in it has the table first in FROM."};

		foreach(cell, metrics)
			refusal_report(((const Metric *) lfirst(cell))->definition.name, refusal);
	}
}

/* Rewrite a statement.  Under "check", also speak of what has none of the shapes. */
static pg_noinline void
visit_statement(Query *query, int cursor_options, ParamListInfo parameters)
{
	Coverage coverage = {0};
	Visit visit = {.parameters = parameters};
	Oid first_table = InvalidOid;

	/* What runs in that security context, such as a foreign key's look-up, is not the user's. */
	if (setting_accelerate == ACCELERATE_CHECK && !InNoForceRLSOperation())
	{
		visit.coverage = &coverage;
		if (query->commandType == CMD_SELECT)
			first_table = source_first_table(query);
	}
	visit_query(&visit, query, (cursor_options & CURSOR_OPT_FAST_PLAN) != 0, false);
	report_untried(&coverage, first_table);
}

static PlannedStmt *
plan_statement(Query *query, const char *text, int cursor_options, ParamListInfo parameters)
{
	if (setting_accelerate != ACCELERATE_OFF)
		visit_statement(query, cursor_options, parameters);
	return next_planner(query, text, cursor_options, parameters);
}

/* Install the hooks, at server start. */
void
accelerate_install_hooks(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = plan_statement;
	path_install_hook();
}
