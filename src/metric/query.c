/*-------------------------------------------------------------------------
 *
 * query.c
 *	  A metric's entries in SQL: the pieces that queries are made of.
 *
 * The table is "t".  Every name is quoted and qualified, and every value bound,
 * so the pieces mean the same under any search_path.  Only the condition is printed
 * for the current one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "metric/query.h"

/* Return a reference to one of the metric's columns, which must be in use. */
const char *
query_column(const Definition *definition, ColumnKind kind)
{
	return psprintf(
		"t.%s", quote_identifier(get_attname(definition->relid, definition->columns[kind], false)));
}

/* The same, for comparing.  A view may show a char(n) as text, in which its padding would count. */
static const char *
compared_column(const Definition *definition, ColumnKind kind)
{
	const char *column = query_column(definition, kind);

	return definition->types[kind] == BPCHAROID ? psprintf("%s::pg_catalog.bpchar", column)
												: column;
}

/*
 * Return an expression that sorts a column as a board does: text by its bytes.
 * For the tie-break, SQL's default of ASC NULLS LAST is the list's order.
 */
const char *
query_sort_key(const Definition *definition, ColumnKind kind)
{
	const char *column = compared_column(definition, kind);

	return value_is_text(value_classify(definition->types[kind]))
			   ? psprintf("%s COLLATE pg_catalog.\"C\"", column)
			   : column;
}

/* Return the board columns' sort keys with commas between them, as for PARTITION BY. */
const char *
query_board_sort_keys(const Definition *definition)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < definition->label_type.nfields; i++)
		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "",
						 query_sort_key(definition, COLUMN_BOARD + i));
	return text.data;
}

/* Return the condition that an id or a board column has a value, which is bound. */
char *
query_equals(const Definition *definition, ColumnKind kind, BoardId value, SqlArguments *arguments)
{
	Oid type = definition->types[kind];
	ValueType value_type = value_classify(type);
	const char *column = compared_column(definition, kind);
	int number =
		sql_bind(arguments, value_sql_type(value_type, type), value_to_datum(value_type, value));
	Oid column_type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(definition->relid, definition->columns[kind], &column_type, &typmod,
						  &collation);

	/* A domain over an enum has no operators of its own. */
	if (value_type == VALUE_ENUM && column_type != type)
		column = psprintf("%s::%s", column, format_type_be_qualified(type));

	/* Otherwise keep the column's collation, which its indexes have. */
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		column = query_sort_key(definition, kind);
	return psprintf("%s OPERATOR(pg_catalog.=) $%d", column, number);
}

/*
 * Return the test that a column is not NULL.  Some minor releases, 14.23 among them, wrongly
 * prune a default range partition for "key IS NOT NULL AND key IN (...)".  So a column of
 * the condition gets a test that pruning ignores.
 */
static const char *
not_null(const Definition *definition, ColumnKind kind)
{
	const char *column = query_column(definition, kind);

	for (int other = COLUMN_CONDITION; other < NUM_COLUMN_KINDS; other++)
		if (definition->columns[other] == definition->columns[kind])
			return psprintf("(%s IS NULL) IS FALSE", column);
	return psprintf("%s IS NOT NULL", column);
}

/* Return FROM and WHERE for the entries in a relation, of one board if it is given. */
char *
query_entries(const Definition *definition, Oid relid, const Label *label, SqlArguments *arguments)
{
	const LabelType *type = &definition->label_type;
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "FROM %s AS t WHERE %s AND %s", catalog_table_name(relid),
					 not_null(definition, COLUMN_ID), not_null(definition, COLUMN_SCORE));
	if (definition->columns[COLUMN_EXCLUDE] != InvalidAttrNumber)
		appendStringInfo(&text, " AND %s IS NOT TRUE", query_column(definition, COLUMN_EXCLUDE));
	if (definition->condition != NULL)
		appendStringInfo(&text, " AND %s",
						 condition_text(condition_spell_out(definition->condition->expr),
										definition->relid, "t"));
	for (int i = 0; i < type->nfields; i++)
	{
		ColumnKind kind = COLUMN_BOARD + i;

		if (label != NULL)
			appendStringInfo(
				&text, " AND %s",
				query_equals(definition, kind, label_field(type, *label, i), arguments));
		else
			appendStringInfo(&text, " AND %s", not_null(definition, kind));
	}
	return text.data;
}
