/*-------------------------------------------------------------------------
 *
 * finalize.c
 *	  approx_rank_finalize(): exact ranks, by a window query, into a table.
 *
 * It runs as the caller and uses no shared memory.  The caller's search_path
 * stays, for the sake of their views; our own SQL qualifies every name.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "commands/comment.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/typcache.h"

#include "api/arguments.h"
#include "metric/query.h"
#include "statement/rights.h"

/* A result table's comment starts so.  Dumps store it: never change it. */
#define RESULT_MARK "approx_rank_finalize: "

/* Texts up to this long fit in a B-tree's row. */
#define MAX_INDEXED_BYTES 2000

PG_FUNCTION_INFO_V1(approx_rank_finalize_v1);

enum
{
	FINALIZE_METRIC,
	FINALIZE_RESULT,
	FINALIZE_TIE_BREAK,
	FINALIZE_BOARD,
	FINALIZE_FROM,
	FINALIZE_REPLACE
};

static void
clear_the_way(Oid existing, const char *name, bool replace)
{
	const char *comment = GetComment(existing, RelationRelationId, 0);

	if (!replace)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE), errmsg("relation %s already exists", name),
				errhint("Choose another name, or pass replace => true."));
	if (get_rel_relkind(existing) != RELKIND_RELATION || comment == NULL ||
		strncmp(comment, RESULT_MARK, strlen(RESULT_MARK)) != 0)
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("relation %s already exists, and approx_rank_finalize() did not make it", name),
			errdetail("The comment on a result table starts with \"%s\".", RESULT_MARK),
			errhint("Choose another name, or drop the relation yourself."));
	sql_write(psprintf("DROP TABLE %s", name), NULL);
}

/* The result's qualified name, with nothing in its way */
static const char *
claim_result_name(const char *given, bool replace, Oid source)
{
	RangeVar *target = makeRangeVarFromNameList(compat_parse_name(given));
	Oid existing;
	Oid schema = RangeVarGetAndCheckCreationNamespace(
		target, replace ? AccessExclusiveLock : NoLock, &existing);
	const char *name = quote_qualified_identifier(get_namespace_name(schema), target->relname);

	if (existing == source)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation %s is the one that is being ranked", name),
				errhint("Choose another name for the result."));
	if (OidIsValid(existing))
		clear_the_way(existing, name, replace);
	return name;
}

static const char *
tie_break_key(Oid source, const char *column)
{
	Oid type = get_atttype(source, argument_column(source, column));

	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("tie-break column \"%s\" has type %s, which has no order", column,
					   format_type_be(type)),
				errhint("Break ties by a time or a number."));
	return psprintf("t.%s, ", quote_identifier(column));
}

static char *
ranking_query(const Definition *definition, const char *tie_break, const char *entries)
{
	bool has_boards = definition->shape.label_type != VALUE_NONE;
	const char *score = query_column(definition, COLUMN_SCORE);
	const char *window = psprintf("%s%s ORDER BY %s %s", has_boards ? "PARTITION BY " : "",
								  has_boards ? query_board_sort_keys(definition) : "", score,
								  definition->shape.spec.ascending ? "ASC" : "DESC");

	return psprintf("SELECT %s%s%s AS id, %s AS score, pg_catalog.rank() OVER (%s) AS rank, "
					"pg_catalog.row_number() OVER (%s, %s%s) AS place %s",
					has_boards ? query_column(definition, COLUMN_BOARD) : "",
					has_boards ? " AS board, " : "", query_column(definition, COLUMN_ID), score,
					window, window, tie_break, query_sort_key(definition, COLUMN_ID), entries);
}

static char *
select_entries(FunctionCallInfo fcinfo, const Definition *definition, Oid source,
			   SqlArguments *arguments)
{
	ValueType kind = definition->shape.label_type;
	LabelBuffer buffer;
	Label label;

	argument_check_board(definition->name, kind, !PG_ARGISNULL(FINALIZE_BOARD), true);
	if (PG_ARGISNULL(FINALIZE_BOARD))
		return query_entries(definition, source, NULL, arguments);
	if (!label_from_argument(&definition->label_type, argument_type(fcinfo, FINALIZE_BOARD),
							 PG_GETARG_DATUM(FINALIZE_BOARD), &buffer, &label))
		return psprintf("%s AND false", query_entries(definition, source, NULL, arguments));
	return query_entries(definition, source, &label, arguments);
}

static bool
has_long_text(const char *table, const char *column, ValueType kind)
{
	return kind == VALUE_TEXT &&
		   sql_write(
			   psprintf(
				   "SELECT FROM %s WHERE pg_catalog.octet_length(%s) OPERATOR(pg_catalog.>) %d LIMIT 1",
				   table, column, MAX_INDEXED_BYTES),
			   NULL) > 0;
}

static void
finish_table(const char *table, const Definition *definition)
{
	const Shape *shape = &definition->shape;
	const char *place = "(place)";
	const char *comment = psprintf(RESULT_MARK "final ranks of metric \"%s\"", definition->name);

	if (shape->label_type != VALUE_NONE && !has_long_text(table, "board", shape->label_type))
		place = "(board, place)";
	sql_write(psprintf("CREATE INDEX ON %s USING %s (id)", table,
					   has_long_text(table, "id", shape->id_type) ? "hash" : "btree"),
			  NULL);
	sql_write(psprintf("CREATE INDEX ON %s %s", table, place), NULL);
	sql_write(psprintf("COMMENT ON TABLE %s IS %s", table, quote_literal_cstr(comment)), NULL);
}

/* The definition's columns keep their names while its table is locked. */
static const Definition *
lock_definition(const char *name)
{
	for (;;)
	{
		Oid relid = argument_local_metric(name)->definition.relid;
		const Metric *metric;

		LockRelationOid(relid, AccessShareLock);
		metric = argument_local_metric(name);
		if (!metric->defined)
			problem_raise(metric->problem);
		if (metric->definition.relid == relid)
			return &metric->definition;
	}
}

/* A shard's integer may be a bigint in a view, but text would sort 9 above 70. */
static void
check_source_column(Oid source, const Definition *definition, ColumnKind role)
{
	const char *name = get_attname(definition->relid, definition->columns[role], false);
	Oid type = get_atttype(source, argument_column(source, name));
	Oid wanted = definition->types[role];

	if (getBaseType(type) != wanted && (TypeCategory(type) != TypeCategory(wanted) ||
										(TypeCategory(wanted) != TYPCATEGORY_NUMERIC &&
										 TypeCategory(wanted) != TYPCATEGORY_STRING)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of %s has type %s, unlike the metric's", name,
					   catalog_table_name(source), format_type_be(type)),
				errhint("Cast it to %s in a view.", format_type_be(wanted)));
}

static Oid
lock_source(FunctionCallInfo fcinfo, const Definition *definition)
{
	Oid source = PG_ARGISNULL(FINALIZE_FROM) ? definition->relid : PG_GETARG_OID(FINALIZE_FROM);

	LockRelationOid(source, AccessShareLock);
	if (get_rel_name(source) == NULL)
		problem_raise(definition_check_table(source));
	for (int role = 0; role < NUM_COLUMN_KINDS; role++)
		if (definition->columns[role] != InvalidAttrNumber)
			check_source_column(source, definition, role);
	if (check_enable_rls(source, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("row-level security on %s could hide entries of metric \"%s\"",
					   catalog_table_name(source), definition->name),
				errhint("Finalize as a role that its policies do not apply to."));
	return source;
}

Datum
approx_rank_finalize_v1(PG_FUNCTION_ARGS)
{
	const Definition *definition =
		lock_definition(argument_name(fcinfo, FINALIZE_METRIC, "metric"));
	Oid source = lock_source(fcinfo, definition);
	SqlArguments arguments = {0};
	const char *query;
	const char *table;
	SqlSession session;
	uint64 rows;

	argument_require(fcinfo, FINALIZE_RESULT, "result_table");
	argument_require(fcinfo, FINALIZE_REPLACE, "replace");
	PreventCommandIfReadOnly("approx_rank_finalize()");
	query = ranking_query(definition,
						  PG_ARGISNULL(FINALIZE_TIE_BREAK)
							  ? ""
							  : tie_break_key(source, NameStr(*PG_GETARG_NAME(FINALIZE_TIE_BREAK))),
						  select_entries(fcinfo, definition, source, &arguments));

	/* With row_security off, a policy behind a view is an error as well. */
	session = sql_begin();
	sql_set("row_security", "off");
	table = claim_result_name(text_to_cstring(PG_GETARG_TEXT_PP(FINALIZE_RESULT)),
							  PG_GETARG_BOOL(FINALIZE_REPLACE), source);
	rows = sql_write(psprintf("CREATE TABLE %s AS %s", table, query), &arguments);
	finish_table(table, definition);
	sql_end(session);
	PG_RETURN_INT64((int64) rows);
}
