/*-------------------------------------------------------------------------
 *
 * table.c
 *	  A result table's name, comment, columns and indexes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "commands/comment.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "results/query.h"
#include "results/table.h"

/* A result table's comment starts so.  Dumps store it: never change it. */
#define RESULT_MARK "approx_rank_finalize: "
#define USUAL_COMMENT RESULT_MARK "final ranks of metric "

/* The texts in one B-tree row may be this long together. */
#define MAX_INDEXED_BYTES 2000

/* Of our locks on pg_class's class, where the server takes none */
#define RESULT_NAME_LOCK_SUBID 1

static bool
comment_starts_with(Oid relid, const char *start)
{
	const char *comment = GetComment(relid, RelationRelationId, 0);

	return comment != NULL && strncmp(comment, start, strlen(start)) == 0;
}

/* Raise an error unless the existing relation may take the results. */
static void
check_existing(const ResultTable *table, bool may_exist, Oid source)
{
	if (table->relid == source)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation %s is the one that is being ranked", table->name),
				errhint("Choose another name for the result."));
	if (!may_exist)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation %s already exists", table->name),
				errhint("Choose another name, or pass replace => true."));
	if (get_rel_relkind(table->relid) != RELKIND_RELATION ||
		!comment_starts_with(table->relid, RESULT_MARK))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation %s already exists, and approx_rank_finalize() did not make it",
					   table->name),
				errdetail("The comment on a result table starts with \"%s\".", RESULT_MARK),
				errhint("Choose another name, or drop the relation yourself."));
}

/*
 * Resolve the result's name, and keep other calls from using it until the
 * transaction ends.  The user must have CREATE in its schema.  If the table
 * exists the user must own it, and it is locked against writers, not readers.
 */
ResultTable
finalize_table_claim(const char *given, bool may_exist, Oid source)
{
	RangeVar *target = makeRangeVarFromNameList(compat_parse_name(given));
	Oid schema = RangeVarGetAndCheckCreationNamespace(target, NoLock, NULL);
	ResultTable table = {quote_qualified_identifier(get_namespace_name(schema), target->relname)};

	/* Two calls may both be the first to append. */
	LockDatabaseObject(RelationRelationId,
					   hash_bytes((const unsigned char *) table.name, (int) strlen(table.name)),
					   RESULT_NAME_LOCK_SUBID, ExclusiveLock);
	RangeVarGetAndCheckCreationNamespace(target, may_exist ? ExclusiveLock : NoLock, &table.relid);
	if (OidIsValid(table.relid))
		check_existing(&table, may_exist, source);
	return table;
}

/* Mark the table as the metric's result.  A comment in the user's own words stays. */
void
finalize_table_comment(const ResultTable *table, const Definition *definition)
{
	if (!OidIsValid(table->relid) || comment_starts_with(table->relid, USUAL_COMMENT))
		sql_write(psprintf("COMMENT ON TABLE %s IS %s", table->name,
						   quote_literal_cstr(psprintf(USUAL_COMMENT "\"%s\"", definition->name))),
				  NULL);
}

/* Return true if any of the rows has more text in the column than the limit. */
static bool
has_long_text(const char *rows, const char *column, ValueType type, int limit)
{
	return value_is_text(type) &&
		   sql_write(
			   psprintf(
				   "SELECT FROM %s WHERE pg_catalog.octet_length(%s) OPERATOR(pg_catalog.>) %d LIMIT 1",
				   rows, quote_identifier(column), limit),
			   NULL) > 0;
}

static bool
has_long_id(const char *rows, const Definition *definition)
{
	return has_long_text(rows, "id", definition->shape.id_type, MAX_INDEXED_BYTES);
}

static bool
has_long_board(const char *rows, const Definition *definition)
{
	const LabelType *type = &definition->label_type;

	for (int i = 0; i < type->nfields; i++)
		if (has_long_text(rows, finalize_board_column(definition, i), type->fields[i],
						  MAX_INDEXED_BYTES / type->nfields))
			return true;
	return false;
}

/* Return the columns of the usual index by place, as pg_get_indexdef_columns() would. */
static const char *
place_index_columns(const Definition *definition)
{
	const char *columns = "place";

	for (int i = definition->label_type.nfields - 1; i >= 0; i--)
		columns =
			psprintf("%s, %s", quote_identifier(finalize_board_column(definition, i)), columns);
	return columns;
}

/* Return the OID of an index on just these columns, or InvalidOid. */
static Oid
find_index(const ResultTable *table, const char *columns, bool plain_btree_only)
{
	Relation relation;
	List *indexes;
	Oid found = InvalidOid;
	ListCell *cell;

	if (!OidIsValid(table->relid))
		return InvalidOid;
	relation = table_open(table->relid, NoLock);
	indexes = RelationGetIndexList(relation);
	table_close(relation, NoLock);
	foreach(cell, indexes)
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (strcmp(pg_get_indexdef_columns(lfirst_oid(cell), false), columns) == 0 &&
			(!plain_btree_only ||
			 (index->rd_rel->relam == BTREE_AM_OID && !index->rd_index->indisunique)))
			found = lfirst_oid(cell);
		index_close(index, NoLock);
	}
	return found;
}

static void
create_index(const ResultTable *table, const char *method, const char *columns)
{
	if (!OidIsValid(find_index(table, columns, false)))
		sql_write(psprintf("CREATE INDEX ON %s USING %s (%s)", table->name, method, columns), NULL);
}

/* Create the indexes by id and by place that a filled table lacks. */
void
finalize_table_index(const ResultTable *table, const Definition *definition)
{
	create_index(table, has_long_id(table->name, definition) ? "hash" : "btree", "id");
	create_index(table, "btree",
				 has_long_board(table->name, definition) ? "place"
														 : place_index_columns(definition));
}

static bool
drop_btree(const ResultTable *table, const char *columns)
{
	Oid index = find_index(table, columns, true);

	if (OidIsValid(index))
		sql_write(psprintf("DROP INDEX %s", catalog_table_name(index)), NULL);
	return OidIsValid(index);
}

/*
 * Drop those of our indexes for which the relation "rows" has texts that are
 * too long.  If it returns true, call finalize_table_index() after inserting.
 */
bool
finalize_table_unindex(const ResultTable *table, const Definition *definition, const char *rows)
{
	bool by_id = has_long_id(rows, definition) && drop_btree(table, "id");
	bool by_place =
		has_long_board(rows, definition) && drop_btree(table, place_index_columns(definition));

	return by_id || by_place;
}

/* Return copies of the table's columns, as a list of Form_pg_attribute. */
static List *
live_columns(const ResultTable *table)
{
	Relation relation = table_open(table->relid, NoLock);
	TupleDesc descriptor = CreateTupleDescCopy(RelationGetDescr(relation));
	List *columns = NIL;

	table_close(relation, NoLock);
	for (int i = 0; i < descriptor->natts; i++)
		if (!TupleDescAttr(descriptor, i)->attisdropped)
			columns = lappend(columns, TupleDescAttr(descriptor, i));
	return columns;
}

/* Return true if the columns begin with the wanted names.  A user may have added more. */
static bool
names_fit(List *columns, TupleDesc wanted)
{
	if (list_length(columns) < wanted->natts)
		return false;
	for (int i = 0; i < wanted->natts; i++)
		if (strcmp(NameStr(((Form_pg_attribute) list_nth(columns, i))->attname),
				   NameStr(TupleDescAttr(wanted, i)->attname)) != 0)
			return false;
	return true;
}

/* Return true if the column stores the wanted one's values unchanged. */
static bool
type_fits(const FormData_pg_attribute *column, const FormData_pg_attribute *wanted)
{
	return column->atttypid == wanted->atttypid &&
		   (column->atttypmod == wanted->atttypmod || column->atttypmod < 0);
}

static const char *
type_name(const FormData_pg_attribute *column)
{
	return format_type_extended(column->atttypid, column->atttypmod,
								FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

/* Raise an error unless the table can take rows with the wanted columns. */
void
finalize_table_require_fit(const ResultTable *table, TupleDesc wanted)
{
	List *columns = live_columns(table);
	bool fits = names_fit(columns, wanted);
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < wanted->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(wanted, i);

		fits = fits && type_fits(list_nth(columns, i), column);
		appendStringInfo(&list, "%s%s %s", i > 0 ? ", " : "",
						 quote_identifier(NameStr(column->attname)), type_name(column));
	}
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the columns of table %s do not fit these results", table->name),
				errdetail("Its first columns must be (%s).", list.data),
				errhint("Alter the table, or append to another."));
}

/*
 * Give an emptied table the wanted columns.  If it returns true, call
 * finalize_table_index() after inserting.
 *
 * Altering the table keeps its owner, grants and row-level security.  The server
 * refuses if a view or a policy depends on a column that has to change.
 */
bool
finalize_table_refit(const ResultTable *table, TupleDesc wanted)
{
	List *columns = live_columns(table);
	bool same_names = names_fit(columns, wanted);
	StringInfoData actions;

	initStringInfo(&actions);
	for (int i = 0; !same_names && i < list_length(columns); i++)
		appendStringInfo(
			&actions, ", DROP COLUMN %s",
			quote_identifier(NameStr(((Form_pg_attribute) list_nth(columns, i))->attname)));
	for (int i = 0; i < wanted->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(wanted, i);
		const char *name = quote_identifier(NameStr(column->attname));
		const char *collate =
			OidIsValid(column->attcollation)
				? psprintf(" COLLATE %s", generate_collation_name(column->attcollation))
				: "";

		if (!same_names)
			appendStringInfo(&actions, ", ADD COLUMN %s %s%s", name, type_name(column), collate);
		else if (!type_fits(list_nth(columns, i), column))
			appendStringInfo(&actions, ", ALTER COLUMN %s TYPE %s%s USING NULL", name,
							 type_name(column), collate);
	}
	if (actions.len > 0)
		sql_write(psprintf("ALTER TABLE %s %s", table->name, actions.data + 1), NULL);
	return actions.len > 0;
}
