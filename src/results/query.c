/*-------------------------------------------------------------------------
 *
 * query.c
 *	  The window query that gives final ranks and places.
 *
 * It orders entries exactly as the metric's boards do, so that nobody's place
 * changes when an event ends.  It runs under the caller's search_path, for the
 * sake of their views, so every name in it is qualified.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "results/query.h"
#include "metric/query.h"

/* The result's columns that follow the board's */
static const char *const entry_columns[] = {"id", "score", "rank", "place"};

static const char *
column_name(const Definition *definition, ColumnKind kind)
{
	return get_attname(definition->relid, definition->columns[kind], false);
}

/* Return the type of the source's column of that name, which must exist. */
static Oid
source_type(const FinalQuery *query, const char *column)
{
	return get_atttype(query->source, catalog_column(query->source, column));
}

/*
 * Check that the source has one of the metric's columns, in a type that sorts
 * alike.  A shard's integer may be a bigint in a view, but text would sort 9
 * above 70.
 */
static void
check_source_column(const FinalQuery *query, ColumnKind kind)
{
	const char *name = column_name(query->definition, kind);
	Oid type = source_type(query, name);
	Oid wanted = query->definition->types[kind];

	if (getBaseType(type) != wanted && (TypeCategory(type) != TypeCategory(wanted) ||
										(TypeCategory(wanted) != TYPCATEGORY_NUMERIC &&
										 TypeCategory(wanted) != TYPCATEGORY_STRING)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of %s has type %s, unlike the metric's", name,
					   catalog_table_name(query->source), format_type_be(type)),
				errhint("Cast it to %s in a view.", format_type_be(wanted)));
}

/*
 * Return SQL for the double precision value nearest to a numeric.  A plain cast
 * fails for what rounds to infinity, from 2^1024 - 2^970 up, and for what rounds
 * to zero, from 2^-1075 down.
 */
static const char *
nearest_double(const char *value)
{
	const char *size = psprintf("pg_catalog.abs(%s)", value);

	return psprintf(
		"CASE WHEN %s OPERATOR(pg_catalog.>=) pg_catalog.numeric_sub("
		"pg_catalog.numeric_power(2, 1024), pg_catalog.numeric_power(2, 970)) "
		"THEN pg_catalog.float8mul(pg_catalog.float8(pg_catalog.sign(%s)), 'Infinity') "
		"WHEN %s OPERATOR(pg_catalog.>) 1e-300 OR "
		"pg_catalog.numeric_mul(%s, pg_catalog.numeric_power(2, 1075)) OPERATOR(pg_catalog.>) 1 "
		"THEN pg_catalog.float8(%s) WHEN %s IS NOT NULL THEN 0 END",
		size, value, size, size, value, size);
}

static int
bind_microseconds(SqlArguments *arguments, int64 microseconds)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return sql_bind(arguments, INTERVALOID, IntervalPGetDatum(interval));
}

/* Return SQL for an interval, limited to 64 bits of microseconds. */
static const char *
clamped_interval(const char *value, SqlArguments *arguments)
{
	int least = bind_microseconds(arguments, PG_INT64_MIN);
	int most = bind_microseconds(arguments, PG_INT64_MAX);

	return psprintf("CASE WHEN %s IS NOT NULL THEN LEAST(GREATEST(%s, $%d), $%d) END", value, value,
					least, most);
}

/* Return SQL that sorts the score or a tie column as a board does, with the same ties. */
static const char *
sort_key(FinalQuery *query, ColumnKind kind, ScoreType type)
{
	const char *column = query_column(query->definition, kind);

	if (type == SCORE_INTERVAL)
		return clamped_interval(column, &query->arguments);
	if (type == SCORE_NUMERIC &&
		getBaseType(source_type(query, column_name(query->definition, kind))) == NUMERICOID)
		return nearest_double(column);
	return column;
}

/* Return the tie columns from "first" to before "end" for an ORDER BY, each after a comma. */
static const char *
tie_keys(FinalQuery *query, int first, int end)
{
	const char *keys = "";

	for (int i = first; i < end; i++)
	{
		const TieColumn *column = &query->definition->shape.ties[i];

		check_source_column(query, COLUMN_TIE_BREAK + i);
		keys = psprintf(
			"%s, %s %s NULLS %s", keys, sort_key(query, COLUMN_TIE_BREAK + i, column->type),
			column->descending ? "DESC" : "ASC", column->nulls_first ? "FIRST" : "LAST");
	}
	return keys;
}

/*
 * Return the keys that order the places within a rank, each after a comma.  They are
 * the metric's tie-breaks, unless the caller names another column than their first.
 */
static const char *
tie_break_keys(FinalQuery *query)
{
	const Definition *definition = query->definition;
	const char *column = query->tie_break;
	int first = definition->shape.ranked_ties;
	int end = shape_tie_count(&definition->shape);
	Oid type;

	if (column == NULL ||
		(first < end && strcmp(column, column_name(definition, COLUMN_TIE_BREAK + first)) == 0))
		return tie_keys(query, first, end);
	type = source_type(query, column);
	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("tie-break column \"%s\" has type %s, which has no order", column,
					   format_type_be(type)),
				errhint("Break ties by a time or a number."));
	return psprintf(", t.%s", quote_identifier(column));
}

/* Return true if a column of the result other than that board column has the name. */
static bool
is_taken(const Definition *definition, int field, const char *name)
{
	for (Size i = 0; i < lengthof(entry_columns); i++)
		if (strcmp(name, entry_columns[i]) == 0)
			return true;
	for (int i = 0; i < definition->label_type.nfields; i++)
		if (i != field && strcmp(name, column_name(definition, COLUMN_BOARD + i)) == 0)
			return true;
	return false;
}

/*
 * Return the name of a board column in the result.  A single one is "board".
 * Several keep their names, with "board_" in front where a name is taken.
 */
const char *
finalize_board_column(const Definition *definition, int field)
{
	const char *name = column_name(definition, COLUMN_BOARD + field);

	Assert(field >= 0 && field < definition->label_type.nfields);
	if (definition->label_type.nfields == 1)
		return "board";
	while (is_taken(definition, field, name))
		name = psprintf("board_%s", name);
	return name;
}

/* Check the source's columns, and write the query. */
void
finalize_query_build(FinalQuery *query)
{
	const Definition *definition = query->definition;
	bool has_boards = definition->label_type.nfields > 0;
	const char *window;
	const char *tie_break;
	StringInfoData text;

	Assert(query->one_board || query->label == NULL);
	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
		if (!column_is_tie(kind) && definition->columns[kind] != InvalidAttrNumber)
			check_source_column(query, kind);
	window = psprintf("%s%s ORDER BY %s %s%s", has_boards ? "PARTITION BY " : "",
					  query_board_sort_keys(definition),
					  sort_key(query, COLUMN_SCORE, definition->shape.score_type),
					  definition->shape.spec.ascending ? "ASC" : "DESC",
					  tie_keys(query, 0, definition->shape.ranked_ties));
	tie_break = tie_break_keys(query);

	initStringInfo(&text);
	appendStringInfoString(&text, "SELECT ");
	for (int i = 0; i < definition->label_type.nfields; i++)
		appendStringInfo(&text, "%s AS %s, ", query_column(definition, COLUMN_BOARD + i),
						 quote_identifier(finalize_board_column(definition, i)));
	appendStringInfo(&text,
					 "%s AS id, %s AS score, pg_catalog.%s() OVER (%s) AS rank, "
					 "pg_catalog.row_number() OVER (%s%s, %s %s) AS place %s",
					 query_column(definition, COLUMN_ID), query_column(definition, COLUMN_SCORE),
					 definition->shape.spec.dense ? "dense_rank" : "rank", window, window,
					 tie_break, query_sort_key(definition, COLUMN_ID),
					 definition->shape.id_descending ? "DESC" : "ASC",
					 query_entries(definition, query->source, query->label, &query->arguments));
	if (query->one_board && query->label == NULL)
		appendStringInfoString(&text, " AND false");
	query->text = text.data;
}

/*
 * Connect as the caller, to run the query.  With row_security off, a policy behind a
 * view is an error.  A condition's lists are printed as arrays, which may hold NULL.
 */
SqlSession
finalize_query_connect(const FinalQuery *query)
{
	SqlSession session = sql_begin();

	sql_set("row_security", "off");
	sql_set("array_nulls", "on");

	/* Citus prints the query's constants under our settings, and they are read under others. */
	if (query->in_shards)
		sql_set_portable_output();
	return session;
}

/*
 * Raise an error unless the user may run the query.  The server checks its rights
 * even though the condition is false, and then reads no row and opens no partition.
 */
void
finalize_query_check_rights(FinalQuery *query)
{
	SqlSession session = finalize_query_connect(query);

	sql_write(psprintf("%s AND false", query->text), &query->arguments);
	sql_end(session);
}
