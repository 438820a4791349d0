/*-------------------------------------------------------------------------
 *
 * unique.c
 *	  Whether an index keeps an id from appearing twice on a board.
 *
 * A table of runs has many rows for each player, and ranking it as it is fills the top
 * list with one name.  That is allowed, but seldom meant.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "define/unique.h"
#include "metric/clauses.h"

/* Is a column the id or a board column? */
static bool
identifies_entry(const AttrNumber *columns, AttrNumber column)
{
	for (int i = 0; i < MAX_BOARD_COLUMNS; i++)
		if (columns[COLUMN_BOARD + i] == column)
			return true;
	return columns[COLUMN_ID] == column;
}

/* Is an index unique over all entries, with no keys but the id and board columns? */
static bool
index_suffices(const Definition *definition, Oid oid)
{
	HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(oid));
	Form_pg_index index = HeapTupleIsValid(tuple) ? (Form_pg_index) GETSTRUCT(tuple) : NULL;
	List *clauses;
	ListCell *cell;

	if (index == NULL || !index->indisunique || !index->indisvalid)
		return false;
	for (int i = 0; i < index->indnkeyatts; i++)
		if (index->indkey.values[i] == 0 ||
			!identifies_entry(definition->columns, index->indkey.values[i]))
			return false;
	clauses = clauses_of_index(tuple);
	foreach(cell, clauses)
		if (!clauses_entries_pass(definition, definition->columns, lfirst(cell)))
			return false;
	return true;
}

/* Send a notice unless the locked table has such an index. */
void
unique_notice_if_missing(const Definition *definition)
{
	Relation table = relation_open(definition->relid, NoLock);
	List *indexes = RelationGetIndexList(table);
	ListCell *cell;

	relation_close(table, NoLock);
	foreach(cell, indexes)
		if (index_suffices(definition, lfirst_oid(cell)))
			return;
	ereport(NOTICE,
			errmsg("no unique index keeps an id from appearing twice on a board of metric \"%s\"",
				   definition->name),
			errdetail("Each row is an entry of its own."),
			errhint("Create a unique index on the id and any board columns, or see \"Each player's "
					"best run\" in docs/recipes.md."));
}
