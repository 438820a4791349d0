/*-------------------------------------------------------------------------
 *
 * rows.c
 *	  Writing final ranks to a new result table, or to an existing one.
 *
 * The query always runs as the caller.  An existing table is written as its owner,
 * as REFRESH MATERIALIZED VIEW does, so that its triggers, defaults and
 * constraints gain no rights from a stronger caller.  The rows wait in a tuple
 * store in between.  They are replaced with DELETE and INSERT, so that the table's
 * readers are not blocked, and see either the old rows or the new.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

#include "results/rows.h"
#include "sources/publication.h"

/* The tuple store's name in SQL */
#define NEW_ROWS "approx_rank_new_rows"

#define ROWS_PER_FETCH 1000

typedef struct NewRows
{
	TupleDesc columns;
	Tuplestorestate *store;
	uint64 count;
} NewRows;

/* Create the table from the query, and return the number of rows. */
uint64
finalize_rows_create(const ResultTable *table, FinalQuery *query)
{
	SqlSession session = finalize_query_connect(query);
	uint64 count =
		sql_write(psprintf("CREATE TABLE %s AS %s", table->name, query->text), &query->arguments);

	Assert(!OidIsValid(table->relid));
	finalize_table_index(table, query->definition);
	finalize_table_comment(table, query->definition);
	sql_end(session);
	return count;
}

/* Run the query into a tuple store, which the caller must end. */
static NewRows
read_rows(FinalQuery *query)
{
	MemoryContext caller = CurrentMemoryContext;
	NewRows rows = {.store = tuplestore_begin_heap(false, false, work_mem)};
	SqlSession session = finalize_query_connect(query);
	SqlArguments *arguments = &query->arguments;
	Portal cursor = SPI_cursor_open_with_args(NULL, query->text, arguments->count, arguments->types,
											  arguments->values, NULL, false, CURSOR_OPT_NO_SCROLL);
	MemoryContext spi_context = MemoryContextSwitchTo(caller);

	rows.columns = CreateTupleDescCopy(cursor->tupDesc);
	MemoryContextSwitchTo(spi_context);
	do
	{
		SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH);
		for (uint64 i = 0; i < SPI_processed; i++)
			tuplestore_puttuple(rows.store, SPI_tuptable->vals[i]);
		rows.count += SPI_processed;
		SPI_freetuptable(SPI_tuptable);
	} while (SPI_processed > 0);
	SPI_cursor_close(cursor);
	sql_end(session);
	return rows;
}

/* Let this SPI connection's commands read the rows as NEW_ROWS. */
static void
register_rows(const NewRows *rows)
{
	EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));

	relation->md.name = pstrdup(NEW_ROWS);
	relation->md.tupdesc = CreateTupleDescCopy(rows->columns);
	relation->md.enrtype = ENR_NAMED_TUPLESTORE;
	relation->md.enrtuples = (double) rows->count;
	relation->reldata = rows->store;

	/* In a comparison the table's collation, which its index has, must prevail. */
	for (int i = 0; i < rows->columns->natts; i++)
		if (OidIsValid(TupleDescAttr(rows->columns, i)->attcollation))
			TupleDescAttr(relation->md.tupdesc, i)->attcollation = DEFAULT_COLLATION_OID;
	if (SPI_register_relation(relation) != SPI_OK_REL_REGISTER)
		elog(ERROR, "could not register the final ranks with SPI");
}

/* Return the condition that the table's row "t" is on a board that has new rows. */
static const char *
on_finalized_board(const ResultTable *table, const Definition *definition)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoString(&text, "EXISTS (SELECT FROM " NEW_ROWS " AS n WHERE true");
	for (int i = 0; i < definition->label_type.nfields; i++)
	{
		const char *name = finalize_board_column(definition, i);
		const char *suffix = "";
		Oid type;
		int32 typmod;
		Oid collation;

		/* Text goes by its bytes, and a domain over an enum has no operators of its own. */
		get_atttypetypmodcoll(table->relid, get_attnum(table->relid, name), &type, &typmod,
							  &collation);
		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			suffix = " COLLATE pg_catalog.\"C\"";
		else if (type != getBaseType(type))
			suffix = psprintf("::%s", format_type_be_qualified(getBaseType(type)));
		name = quote_identifier(name);
		appendStringInfo(&text, " AND t.%s%s OPERATOR(pg_catalog.=) n.%s%s", name, suffix, name,
						 suffix);
	}
	appendStringInfoChar(&text, ')');
	return text.data;
}

/* A result table has no key, and in a publication the server would refuse to delete from it. */
static void
ensure_replica_identity(const ResultTable *table)
{
	Relation relation = table_open(table->relid, NoLock);
	bool lacks_one = relation->rd_rel->relreplident == REPLICA_IDENTITY_DEFAULT &&
					 !OidIsValid(RelationGetReplicaIndex(relation));

	table_close(relation, NoLock);
	if (lacks_one && publication_includes(table->relid))
		sql_write(psprintf("ALTER TABLE %s REPLICA IDENTITY FULL", table->name), NULL);
}

/*
 * Delete the rows "t" that meet a condition.  Where the transaction's snapshot
 * is fixed, rows committed since would survive beside ours; as in a foreign
 * key's action, they are a serialization failure instead.
 */
static void
delete_rows(const ResultTable *table, const char *condition)
{
	const char *command = psprintf("DELETE FROM ONLY %s AS t WHERE %s", table->name, condition);
	Snapshot crosscheck;

	ensure_replica_identity(table);
	CommandCounterIncrement();
	crosscheck = IsolationUsesXactSnapshot() ? GetTransactionSnapshot() : InvalidSnapshot;
	if (SPI_execute_snapshot(SPI_prepare(command, 0, NULL), NULL, NULL, GetLatestSnapshot(),
							 crosscheck, false, true, 0) < 0)
		elog(ERROR, "could not run \"%s\"", command);
}

static void
insert_rows(const ResultTable *table, const NewRows *rows)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < rows->columns->natts; i++)
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
						 quote_identifier(NameStr(TupleDescAttr(rows->columns, i)->attname)));
	sql_write(psprintf("INSERT INTO %s (%s) SELECT * FROM " NEW_ROWS, table->name, names.data),
			  NULL);
}

static void
write_rows(const ResultTable *table, const Definition *definition, const NewRows *rows, bool append)
{
	SqlSession session = sql_begin_for_owner(table->relid);
	bool lacks_indexes = false;

	register_rows(rows);
	if (append)
		finalize_table_require_fit(table, rows->columns);
	delete_rows(table, append && definition->label_type.nfields > 0
						   ? on_finalized_board(table, definition)
						   : "true");
	if (!append)
	{
		lacks_indexes = finalize_table_refit(table, rows->columns);
		finalize_table_comment(table, definition);
	}
	if (finalize_table_unindex(table, definition, NEW_ROWS))
		lacks_indexes = true;
	insert_rows(table, rows);
	if (lacks_indexes)
		finalize_table_index(table, definition);
	sql_end(session);
}

/*
 * Replace an existing table's rows by the query's, and return their number.  To
 * "append" is to keep the boards of which the query has no row.  If the query is
 * for one board and finds nothing, the board may be mistyped, so nothing changes.
 */
uint64
finalize_rows_replace(const ResultTable *table, FinalQuery *query, bool append)
{
	NewRows rows = read_rows(query);

	Assert(OidIsValid(table->relid));
	if (rows.count > 0 || !query->one_board)
		write_rows(table, query->definition, &rows, append);
	tuplestore_end(rows.store);
	return rows.count;
}
