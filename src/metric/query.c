/*-------------------------------------------------------------------------
 *
 * query.c
 *	  A metric's entries in SQL: the pieces that queries are made of.
 *
 * The table is "t".  Every name is quoted and qualified, and every value bound,
 * so the pieces mean the same under any search_path.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "metric/query.h"

const char *
query_column(const Definition *definition, ColumnKind role)
{
	return psprintf(
		"t.%s", quote_identifier(get_attname(definition->relid, definition->columns[role], false)));
}

/* The column, comparing as a board compares it: text goes by its bytes. */
const char *
query_sort_key(const Definition *definition, ColumnKind role)
{
	const char *column = query_column(definition, role);

	return value_classify(definition->types[role]) == VALUE_TEXT
			   ? psprintf("%s COLLATE pg_catalog.\"C\"", column)
			   : column;
}

char *
query_equals(const Definition *definition, ColumnKind role, BoardId value, SqlArguments *arguments)
{
	Oid type = definition->types[role];
	ValueType kind = value_classify(type);
	const char *column = query_column(definition, role);
	int number = sql_bind(arguments, value_sql_type(kind, type), value_to_datum(kind, value));
	Oid column_type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(definition->relid, definition->columns[role], &column_type, &typmod,
						  &collation);

	/* A domain over an enum has no operators of its own. */
	if (kind == VALUE_ENUM && column_type != type)
		column = psprintf("%s::%s", column, format_type_be_qualified(type));

	/* Otherwise keep the column's collation, which its indexes have. */
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		column = query_sort_key(definition, role);
	return psprintf("%s OPERATOR(pg_catalog.=) $%d", column, number);
}

/* FROM and WHERE for the entries in a relation, of one board if it is given. */
char *
query_entries(const Definition *definition, Oid relid, const Label *label, SqlArguments *arguments)
{
	ValueType kind = definition->shape.label_type;
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "FROM %s AS t WHERE %s IS NOT NULL AND %s IS NOT NULL",
					 catalog_table_name(relid), query_column(definition, COLUMN_ID),
					 query_column(definition, COLUMN_SCORE));
	if (definition->columns[COLUMN_EXCLUDE] != InvalidAttrNumber)
		appendStringInfo(&text, " AND %s IS NOT TRUE", query_column(definition, COLUMN_EXCLUDE));
	if (kind != VALUE_NONE && label != NULL)
		appendStringInfo(
			&text, " AND %s",
			query_equals(definition, COLUMN_BOARD, value_from_label(kind, *label), arguments));
	else if (kind != VALUE_NONE)
		appendStringInfo(&text, " AND %s IS NOT NULL", query_column(definition, COLUMN_BOARD));
	return text.data;
}
