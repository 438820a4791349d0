/*-------------------------------------------------------------------------
 *
 * print.c
 *	  Writing a definition as a window query.
 *
 * The text does not depend on any setting, and parse.c reads it back.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "define/print.h"
#include "metric/clauses.h"
#include "util/sql.h"

static const char *
column_name(const Definition *definition, ColumnKind kind)
{
	return quote_identifier(get_attname(definition->relid, definition->columns[kind], false));
}

static bool
is_text(const Definition *definition, ColumnKind kind)
{
	return type_is_collatable(definition->types[kind]);
}

/* Append the board columns.  Only a nondeterministic collation takes different texts for one. */
static void
append_boards(StringInfo text, const Definition *definition)
{
	for (int i = 0; i < definition->label_type.nfields; i++)
	{
		Oid type;
		int32 typmod;
		Oid collation;

		get_atttypetypmodcoll(definition->relid, definition->columns[COLUMN_BOARD + i], &type,
							  &typmod, &collation);
		appendStringInfo(text, "%s%s", i == 0 ? "PARTITION BY " : ", ",
						 column_name(definition, COLUMN_BOARD + i));
		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			appendStringInfoString(text, " COLLATE \"C\"");
	}
	if (definition->label_type.nfields > 0)
		appendStringInfoChar(text, ' ');
}

/* Append a tie column, with a comma before it. */
static void
append_tie(StringInfo text, const Definition *definition, int number)
{
	const TieColumn *tie = &definition->shape.ties[number];

	appendStringInfo(text, ", %s%s NULLS %s", column_name(definition, COLUMN_TIE_BREAK + number),
					 tie->descending ? " DESC" : "", tie->nulls_first ? "FIRST" : "LAST");
}

/*
 * Should a partitioned table's query leave out one of its clauses?  An IS NOT NULL that
 * the condition implies can make the server prune wrongly; see not_null() in metric/query.c.
 */
static bool
is_better_unsaid(const Definition *definition, Node *clause)
{
	const NullTest *test = (const NullTest *) clause;

	return definition->condition != NULL &&
		   get_rel_relkind(definition->relid) == RELKIND_PARTITIONED_TABLE &&
		   IsA(clause, NullTest) && test->nulltesttype == IS_NOT_NULL && IsA(test->arg, Var) &&
		   column_needs_value(definition, ((const Var *) test->arg)->varattno) &&
		   predicate_implied_by(list_make1(clause), list_make1(definition->condition->expr), false);
}

/* Append what makes a row an entry. */
static void
append_where(StringInfo text, const Definition *definition)
{
	List *clauses = condition_clauses(definition, definition->columns);
	const char *joiner = "\nWHERE ";
	int level = NewGUCNestLevel();
	ListCell *cell;

	sql_set("search_path", "pg_catalog, pg_temp");
	foreach(cell, clauses)
	{
		const char *clause = condition_text(lfirst(cell), definition->relid, NULL);
		int length = (int) strlen(clause);

		if (is_better_unsaid(definition, lfirst(cell)))
			continue;

		/* These are printed in parentheses, which AND does not need. */
		if (IsA(lfirst(cell), NullTest) || IsA(lfirst(cell), BooleanTest) ||
			IsA(lfirst(cell), OpExpr) || IsA(lfirst(cell), ScalarArrayOpExpr))
			clause = pnstrdup(clause + 1, length - 2);
		appendStringInfo(text, "%s%s", joiner, clause);
		joiner = " AND ";
	}
	AtEOXact_GUC(false, level);
}

/* Would ORDER BY take a column of the table that has this name for the rank? */
static bool
hides_a_column(const Definition *definition, const char *name)
{
	AttrNumber column = get_attnum(definition->relid, name);

	for (int kind = 0; column > 0 && kind < COLUMN_BOARD; kind++)
		if (definition->columns[kind] == column)
			return true;
	return false;
}

/* Return the query that lists a metric's entries in order.  The caller has locked its table. */
char *
print_definition(const Definition *definition)
{
	const Shape *shape = &definition->shape;
	const char *function = shape->spec.dense ? "dense_rank" : "rank";
	const char *alias = function;
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "SELECT %s, %s() OVER (", column_name(definition, COLUMN_ID), function);
	append_boards(&text, definition);
	appendStringInfo(&text, "ORDER BY %s%s", column_name(definition, COLUMN_SCORE),
					 shape->spec.ascending ? "" : " DESC");
	for (int i = 0; i < shape->ranked_ties; i++)
		append_tie(&text, definition, i);
	appendStringInfoChar(&text, ')');
	while (hides_a_column(definition, alias))
		alias = psprintf("%s_", alias);
	if (alias != function)
		appendStringInfo(&text, " AS %s", alias);

	appendStringInfo(&text, "\nFROM %s", catalog_table_name(definition->relid));
	append_where(&text, definition);

	appendStringInfoString(&text, "\nORDER BY 2");
	for (int i = shape->ranked_ties; i < shape_tie_count(shape); i++)
		if (definition->columns[COLUMN_TIE_BREAK + i] != definition->columns[COLUMN_ID])
			append_tie(&text, definition, i);
	appendStringInfo(&text, ", %s%s%s", column_name(definition, COLUMN_ID),
					 is_text(definition, COLUMN_ID) ? " COLLATE \"C\"" : "",
					 shape->id_descending ? " DESC" : "");
	return text.data;
}
