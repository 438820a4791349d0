/*-------------------------------------------------------------------------
 *
 * neighbours.c
 *	  An entry and those next to it, from the table.
 *
 * Ties and other scores are asked for apart, so that each query is one range of
 * an index on the score, and the planner may walk the id's index through a big
 * tie.  The queries run as the table's owner: the caller's right to read the
 * metric was checked, and may not reach to the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "builder/scan.h"
#include "metric/query.h"
#include "read/neighbours.h"

typedef struct Search
{
	const Definition *definition;
	const char *entries; /* FROM and WHERE */
	SqlArguments arguments;
	MemoryContext results;
} Search;

/* Appends to "found", in list order or backwards, until it has "limit". */
static List *
fetch(Search *search, List *found, const char *condition, bool backwards, int limit)
{
	const Definition *definition = search->definition;
	const char *score = query_column(definition, COLUMN_SCORE);
	uint64 rows =
		sql_read(psprintf("SELECT %s, %s %s AND %s ORDER BY %s %s, %s %s LIMIT %d",
						  query_column(definition, COLUMN_ID), score, search->entries, condition,
						  score, definition->shape.spec.ascending != backwards ? "ASC" : "DESC",
						  query_sort_key(definition, COLUMN_ID), backwards ? "DESC" : "ASC",
						  limit - list_length(found)),
				 &search->arguments);
	MemoryContext caller = MemoryContextSwitchTo(search->results);

	for (uint64 row = 0; row < rows; row++)
	{
		BoardEntry *entry = palloc(sizeof(BoardEntry));

		entry->key = score_to_key(&definition->shape, sql_value(row, 2, NULL));
		entry->id = value_from_datum(definition->types[COLUMN_ID], sql_value(row, 1, NULL));
		if (entry->id.length > 0)
			entry->id.bytes = memcpy(palloc(entry->id.length), entry->id.bytes, entry->id.length);
		found = lappend(found, entry);
	}
	MemoryContextSwitchTo(caller);
	return found;
}

/*
 * Nearest first.  The entry's id and score are the last two arguments.  Going
 * forwards, the entry itself comes first, and then any duplicates of it.
 */
static List *
fetch_side(Search *search, bool backwards, int count)
{
	const Definition *definition = search->definition;
	const char *score = query_column(definition, COLUMN_SCORE);
	int last = search->arguments.count;
	List *found = NIL;

	if (count > 0)
		found =
			fetch(search, found,
				  psprintf("%s = $%d AND %s %s $%d", score, last,
						   query_sort_key(definition, COLUMN_ID), backwards ? "<" : ">=", last - 1),
				  backwards, count);
	if (list_length(found) < count)
	{
		const char *beyond = definition->shape.spec.ascending != backwards ? ">" : "<";
		found = fetch(search, found, psprintf("%s %s $%d", score, beyond, last), backwards, count);
	}
	return found;
}

List *
neighbours_find(Metric *metric, Label label, BoardId id, int each_side)
{
	const Definition *definition = &metric->definition;
	Search search = {.definition = definition, .results = CurrentMemoryContext};
	SqlSession session;
	List *before = NIL;
	List *rest = NIL;

	/* The locks keep the names that we are about to use. */
	metric = scan_lock(metric, true);
	session = sql_begin_as_owner(definition->relid);

	/* Compiling would take longer than these queries. */
	sql_set("jit", "off");
	search.entries = query_entries(definition, definition->relid, &label, &search.arguments);
	if (fetch(&search, NIL, query_equals(definition, COLUMN_ID, id, &search.arguments), false, 1) !=
		NIL)
	{
		sql_bind(&search.arguments, definition->types[COLUMN_SCORE], sql_value(0, 2, NULL));
		before = fetch_side(&search, true, each_side);
		rest = fetch_side(&search, false, each_side + 1);
	}
	sql_end(session);
	scan_unlock(metric);

	for (int i = 0; i < list_length(before) / 2; i++)
	{
		ListCell nearer = *list_nth_cell(before, i);

		*list_nth_cell(before, i) = *list_nth_cell(before, list_length(before) - 1 - i);
		*list_nth_cell(before, list_length(before) - 1 - i) = nearer;
	}
	return list_concat(before, rest);
}
