/*-------------------------------------------------------------------------
 *
 * parse.c
 *	  Reading a definition from the window query that it replaces.
 *
 * The query is never planned or run.  Its raw tree must have one outline, and only
 * its column names and its WHERE clause are analysed.  That takes two steps, between
 * which the caller checks the rights to the table and locks it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#include "define/parse.h"
#include "define/refuse.h"
#include "define/where.h"
#include "metric/clauses.h"

/* What is known while a query's columns are read */
typedef struct Reading
{
	ParseState *state;
	const SelectStmt *select;
	Definition *definition;
	int ties; /* how many tie columns there are so far */
} Reading;

/* An error context callback: make an error's position one in the query, not in the caller's. */
static void
point_into_query(void *text)
{
	int position = geterrposition();

	if (position <= 0)
		return;
	errposition(0);
	internalerrposition(position);
	internalerrquery(text);
}

/* Begin to report errors in a query.  The caller pops "callback" off the error context stack. */
static ParseState *
begin_parsing(const char *text, ErrorContextCallback *callback)
{
	ParseState *state = make_parsestate(NULL);

	state->p_sourcetext = text;
	*callback = (ErrorContextCallback){.previous = error_context_stack,
									   .callback = point_into_query,
									   .arg = unconstify(char *, text)};
	error_context_stack = callback;
	return state;
}

/* Is a possibly qualified name that of this built-in object? */
static bool
is_built_in(const List *names, const char *name)
{
	return strcmp(strVal(llast(names)), name) == 0 &&
		   (list_length(names) == 1 ||
			(list_length(names) == 2 && strcmp(strVal(linitial(names)), "pg_catalog") == 0));
}

/* Return the text's one statement, which must be a SELECT. */
static SelectStmt *
parse_select(ParseState *state)
{
	List *statements = raw_parser(state->p_sourcetext, RAW_PARSE_DEFAULT);
	const RawStmt *first = statements != NIL ? linitial(statements) : NULL;

	if (first == NULL || !IsA(first->stmt, SelectStmt))
	{
		refuse_at(state, first != NULL ? first->stmt_location : -1, "anything but one SELECT",
				  WAY_GRAMMAR);
		pg_unreachable();
	}
	if (list_length(statements) > 1)
	{
		int location = lsecond_node(RawStmt, statements)->stmt_location;

		refuse_at(state, location + (int) strspn(state->p_sourcetext + location, " \t\r\n"),
				  "a second statement", WAY_GRAMMAR);
	}
	return (SelectStmt *) first->stmt;
}

/* Refuse a clause if the query has it. */
static void
refuse_clause(ParseState *state, const void *clause, const char *what, WayOut way)
{
	if (clause != NULL)
		refuse_node(state, clause, what, way);
}

/* Refuse every clause but the select list, FROM, WHERE and ORDER BY. */
static void
check_clauses(ParseState *state, const SelectStmt *select)
{
	refuse_clause(state, select->withClause, "WITH", WAY_GRAMMAR);
	refuse_clause(state, select->rarg, "UNION, INTERSECT or EXCEPT", WAY_SUM);
	refuse_clause(state, select->valuesLists, "VALUES", WAY_GRAMMAR);
	refuse_clause(state, select->intoClause, "INTO", WAY_GRAMMAR);
	if (select->distinctClause != NIL)
		refuse_node(state,
					linitial(select->distinctClause) != NULL ? linitial(select->distinctClause)
															 : select->targetList,
					"DISTINCT", WAY_BEST);
	if (select->groupClause != NIL)
		refuse_at(state, exprLocation((const Node *) select->groupClause), "GROUP BY",
				  refuse_way_out((const Node *) select->targetList, WAY_SUM));
	refuse_clause(state, select->havingClause, "HAVING", WAY_SUM);
	refuse_clause(state, select->windowClause, "a WINDOW clause", WAY_GRAMMAR);
	refuse_clause(state, select->limitCount, "LIMIT", WAY_GRAMMAR);
	refuse_clause(state, select->limitOffset, "OFFSET", WAY_GRAMMAR);
	if (select->lockingClause != NIL)
		refuse_at(state, -1, "FOR UPDATE or FOR SHARE", WAY_GRAMMAR);
}

/* Return the one table that a query reads. */
static RangeVar *
from_table(ParseState *state, const SelectStmt *select)
{
	Node *from = select->fromClause != NIL ? linitial(select->fromClause) : NULL;
	RangeVar *table = (RangeVar *) from;

	if (from == NULL)
	{
		refuse_at(state, 0, "no FROM clause", WAY_GRAMMAR);
		pg_unreachable();
	}
	if (list_length(select->fromClause) > 1)
		refuse_node(state, lsecond(select->fromClause), "a second table", WAY_OTHER_TABLE);
	if (IsA(from, JoinExpr))
		refuse_node(state, ((JoinExpr *) from)->rarg, "a join", WAY_OTHER_TABLE);
	if (IsA(from, RangeSubselect))
		refuse_node(state, from, "a subquery", WAY_BEST);
	if (!IsA(from, RangeVar))
		refuse_node(state, from, "anything but a table in FROM", WAY_GRAMMAR);
	if (!table->inh)
		refuse_node(state, from, "ONLY", WAY_GRAMMAR);
	if (table->alias != NULL && table->alias->colnames != NIL)
		refuse_node(state, from, "column aliases in FROM", WAY_GRAMMAR);
	return table;
}

/* Return the call of rank() or dense_rank(), which must be the second of two result columns. */
static const FuncCall *
rank_call(ParseState *state, const SelectStmt *select)
{
	int count = list_length(select->targetList);
	const FuncCall *call;

	if (count != 2)
		refuse_node(state, count > 2 ? lthird(select->targetList) : (const Node *) select,
					"other result columns than an id and its rank", WAY_GRAMMAR);
	call = (const FuncCall *) lsecond_node(ResTarget, select->targetList)->val;
	if (!IsA(call, FuncCall) || call->over == NULL || call->args != NIL || call->agg_star ||
		call->agg_filter != NULL || call->agg_order != NIL ||
		!(is_built_in(call->funcname, "rank") || is_built_in(call->funcname, "dense_rank")))
		refuse_node(state, (const Node *) call,
					"a second column other than rank() or dense_rank() over a window", WAY_GRAMMAR);
	if (call->over->name != NULL || call->over->refname != NULL)
		refuse_at(state, call->over->location, "a named window", WAY_GRAMMAR);
	if ((call->over->frameOptions & FRAMEOPTION_NONDEFAULT) != 0)
		refuse_at(state, call->over->location, "a window frame", WAY_GRAMMAR);
	if (call->over->orderClause == NIL)
		refuse_at(state, call->over->location, "a window without ORDER BY", WAY_GRAMMAR);
	return call;
}

/* Parse a query, check its outline and find its table, or raise an error. */
WindowQuery
parse_outline(const char *text)
{
	ErrorContextCallback callback;
	ParseState *state = begin_parsing(text, &callback);
	WindowQuery query = {.text = text, .select = parse_select(state)};
	ParseCallbackState position;
	RangeVar *table;

	check_clauses(state, query.select);
	table = from_table(state, query.select);
	(void) rank_call(state, query.select);
	where_check_size(state, query.select->whereClause);

	setup_parser_errposition_callback(&position, state, table->location);
	query.relid = RangeVarGetRelid(table, NoLock, false);
	cancel_parser_errposition_callback(&position);
	error_context_stack = callback.previous;
	return query;
}

/* Let column names refer to the locked table, under the name that the query gives it. */
static void
enter_table(ParseState *state, const WindowQuery *query)
{
	Relation table = relation_open(query->relid, NoLock);
	Alias *alias = linitial_node(RangeVar, query->select->fromClause)->alias;

	addNSItemToQuery(
		state, addRangeTableEntryForRelation(state, table, AccessShareLock, alias, true, true),
		false, true, true);
	relation_close(table, NoLock);
}

/* Refuse the definition's column of some kind if it is not stored, or has the wrong type. */
static void
check_column(const Reading *reading, ColumnKind kind, int location)
{
	const Definition *definition = reading->definition;
	char generated = get_attgenerated(definition->relid, definition->columns[kind]);
	Problem problem;

	if (generated != '\0' && generated != ATTRIBUTE_GENERATED_STORED)
		refuse_at(reading->state, location, "a virtual generated column", WAY_COMPUTED);
	problem = definition_check_column(definition, kind);
	if (problem.sqlstate == ERRCODE_DATATYPE_MISMATCH)
		refuse_type(reading->state, location, problem);
	problem_raise(problem);
}

/* Make a column the definition's one of some kind, or refuse it. */
static void
set_column(const Reading *reading, ColumnKind kind, const Var *column)
{
	reading->definition->columns[kind] = column->varattno;
	check_column(reading, kind, column->location);
}

/* Return what COLLATE "C" applies to, or else the node itself.  Text ids and boards compare so. */
static Node *
without_collation(ParseState *state, Node *node)
{
	const CollateClause *clause = (const CollateClause *) node;

	if (!IsA(node, CollateClause))
		return node;
	if (!is_built_in(clause->collname, "C"))
		refuse_at(state, clause->location, "a collation other than \"C\"", WAY_GRAMMAR);
	return clause->arg;
}

/* Read PARTITION BY. */
static void
read_boards(const Reading *reading, const List *items)
{
	List *seen = NIL;
	ListCell *cell;

	foreach(cell, items)
	{
		const Var *column =
			where_column(reading->state, without_collation(reading->state, lfirst(cell)));

		if (list_member_int(seen, column->varattno))
			continue;
		if (list_length(seen) == MAX_BOARD_COLUMNS)
			refuse_at(reading->state, column->location,
					  psprintf("more than %d board columns", MAX_BOARD_COLUMNS), WAY_COMPUTED);
		set_column(reading, COLUMN_BOARD + list_length(seen), column);
		seen = lappend_int(seen, column->varattno);
	}
}

static bool
is_descending(const Reading *reading, const SortBy *item)
{
	if (item->sortby_dir == SORTBY_USING)
		refuse_at(reading->state, item->location, "USING in place of ASC or DESC", WAY_GRAMMAR);
	return item->sortby_dir == SORTBY_DESC;
}

/* Add a column to the order after the score.  As in SQL, one that is there already adds nothing. */
static void
add_tie(Reading *reading, const SortBy *item, const Var *column)
{
	Definition *definition = reading->definition;
	bool descending = is_descending(reading, item);

	if (column->varattno == definition->columns[COLUMN_SCORE])
		return;
	for (int i = 0; i < reading->ties; i++)
		if (column->varattno == definition->columns[COLUMN_TIE_BREAK + i])
			return;
	if (reading->ties == MAX_TIE_COLUMNS)
		refuse_at(
			reading->state, column->location,
			psprintf("more than %d columns to order by, apart from the id", MAX_TIE_COLUMNS + 1),
			WAY_COMPUTED);
	set_column(reading, COLUMN_TIE_BREAK + reading->ties, column);
	definition->shape.ties[reading->ties].descending = descending;
	definition->shape.ties[reading->ties].nulls_first =
		item->sortby_nulls == SORTBY_NULLS_DEFAULT ? descending
												   : item->sortby_nulls == SORTBY_NULLS_FIRST;
	reading->ties++;
}

/* Read the window's ORDER BY.  The score's NULLS order does not matter, as no entry's is NULL. */
static void
read_keys(Reading *reading, const List *items)
{
	const SortBy *score = linitial(items);
	ListCell *cell;

	set_column(reading, COLUMN_SCORE, where_column(reading->state, score->node));
	reading->definition->shape.spec.ascending = !is_descending(reading, score);
	for_each_from(cell, items, 1)
		add_tie(reading, lfirst(cell),
				where_column(reading->state, lfirst_node(SortBy, cell)->node));
	reading->definition->shape.ranked_ties = (uint8) reading->ties;
}

/* Return the name of a result column, which is a column or a call. */
static const char *
result_name(const ResTarget *target)
{
	if (target->name != NULL)
		return target->name;
	return strVal(llast(IsA(target->val, FuncCall) ? ((FuncCall *) target->val)->funcname
												   : ((ColumnRef *) target->val)->fields));
}

/*
 * Return the number of the result column that an item of the outer ORDER BY stands
 * for, or 0.  As in SQL, a bare name means a result column before one of the table.
 */
static int
result_number(const Reading *reading, const Node *node)
{
	const List *fields = IsA(node, ColumnRef) ? ((const ColumnRef *) node)->fields : NIL;
	int number = 0;
	ListCell *cell;

	if (IsA(node, A_Const) && IsA(&((const A_Const *) node)->val, Integer))
	{
		number = intVal(&unconstify(A_Const *, (const A_Const *) node)->val);
		if (number != 1 && number != 2)
			ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
					errmsg("ORDER BY position %d is not in select list", number),
					errhint("The id is 1, and its rank is 2."),
					parser_errposition(reading->state, exprLocation(node)));
	}
	if (list_length(fields) != 1 || !IsA(linitial(fields), String))
		return number;
	foreach(cell, reading->select->targetList)
	{
		if (strcmp(result_name(lfirst(cell)), strVal(linitial(fields))) != 0)
			continue;
		if (number != 0)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("ORDER BY \"%s\" is ambiguous", strVal(linitial(fields))),
					errhint("Write 1 for the id, and 2 for its rank."),
					parser_errposition(reading->state, exprLocation(node)));
		number = foreach_current_index(cell) + 1;
	}
	return number;
}

/* Say so if the query asks for text ids in another order than that of their bytes. */
static void
notice_collation(const Reading *reading, const Var *id)
{
	if (OidIsValid(id->varcollid) && !compat_collation_is_c(id->varcollid))
		ereport(NOTICE,
				errmsg("metric \"%s\" orders ids by their bytes, not by their collation",
					   reading->definition->name),
				errhint("To get the same places in SQL, add COLLATE \"C\" to the id in ORDER BY."));
}

/* Read the outer ORDER BY: the rank, any tie-breaks, and perhaps the id. */
static void
read_places(Reading *reading, const List *items, const Var *id)
{
	ParseState *state = reading->state;
	const SortBy *rank = linitial(items);
	ListCell *cell;

	if (result_number(reading, rank->node) != 2 || is_descending(reading, rank))
		refuse_at(state, exprLocation(rank->node),
				  "an ORDER BY that does not begin with the ascending rank", WAY_ORDER);
	for_each_from(cell, items, 1)
	{
		const SortBy *item = lfirst(cell);
		Node *bare = without_collation(state, item->node);
		int number = result_number(reading, item->node);
		const Var *column;

		if (number == 2)
			continue;
		column = number == 1 ? id : where_column(state, bare);
		if (column->varattno != id->varattno)
		{
			add_tie(reading, item, column);
			continue;
		}
		if (lnext(items, cell) != NULL)
			refuse_at(state, exprLocation(lfirst_node(SortBy, lnext(items, cell))->node),
					  "a column after the id in ORDER BY", WAY_ORDER);
		reading->definition->shape.id_descending = is_descending(reading, item);
		if (bare == item->node)
			notice_collation(reading, id);
	}
}

/* Does a clause only say of the id, the score or a board column that it is not NULL? */
static bool
goes_without_saying(const Definition *definition, const Node *clause)
{
	const NullTest *test = (const NullTest *) clause;

	return IsA(clause, NullTest) && test->nulltesttype == IS_NOT_NULL && IsA(test->arg, Var) &&
		   column_needs_value(definition, ((const Var *) test->arg)->varattno);
}

/* If a clause is "column IS NOT TRUE", return that column.  Otherwise return NULL. */
static const Var *
excluding_column(const Node *clause)
{
	const BooleanTest *test = (const BooleanTest *) clause;
	const Expr *tested;

	if (!IsA(clause, BooleanTest) || test->booltesttype != IS_NOT_TRUE)
		return NULL;
	tested = IsA(test->arg, RelabelType) ? ((const RelabelType *) test->arg)->arg : test->arg;
	return IsA(tested, Var) ? (const Var *) tested : NULL;
}

/* Read WHERE.  What approx_rank_track() can say too is stored as it would store it. */
static void
read_condition(const Reading *reading, Node *where)
{
	List *clauses = make_ands_implicit(where_analyse(reading->state, where));
	ParseCallbackState position;
	const Var *exclude;
	ListCell *cell;

	foreach(cell, clauses)
		if (goes_without_saying(reading->definition, lfirst(cell)))
			clauses = foreach_delete_current(clauses, cell);
	exclude = list_length(clauses) == 1 ? excluding_column(linitial(clauses)) : NULL;
	if (exclude != NULL)
		set_column(reading, COLUMN_EXCLUDE, exclude);
	else if (clauses != NIL)
	{
		setup_parser_errposition_callback(&position, reading->state, exprLocation(where));
		problem_raise(definition_set_condition(reading->definition, make_ands_explicit(clauses)));
		cancel_parser_errposition_callback(&position);
		for (int i = 0; i < list_length(reading->definition->condition->vars); i++)
			check_column(reading, COLUMN_CONDITION + i, exprLocation(where));
	}
}

/*
 * Fill in a definition's columns, order and condition from a query whose table is
 * locked and can be ranked, or raise an error.  definition_complete() comes next.
 */
void
parse_definition(const WindowQuery *query, Definition *definition)
{
	const SelectStmt *select = query->select;
	ErrorContextCallback callback;
	Reading reading = {
		.state = begin_parsing(query->text, &callback), .select = select, .definition = definition};
	const FuncCall *call = rank_call(reading.state, select);
	const Var *id;

	enter_table(reading.state, query);
	id = where_column(reading.state, linitial_node(ResTarget, select->targetList)->val);
	set_column(&reading, COLUMN_ID, id);
	definition->shape.spec.dense = is_built_in(call->funcname, "dense_rank");
	read_boards(&reading, call->over->partitionClause);
	read_keys(&reading, call->over->orderClause);
	if (select->whereClause != NULL)
		read_condition(&reading, select->whereClause);
	if (select->sortClause != NIL)
		read_places(&reading, select->sortClause, id);
	error_context_stack = callback.previous;
}
