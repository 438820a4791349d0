/*-------------------------------------------------------------------------
 *
 * tally.c
 *	  Counting a board's entries in a range of keys, along the index on the score.
 *
 * A count has no use for ids, unlike the searches in table/.  So an index on the board
 * and the score is enough to leave the table unread.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "planner/syntax.h"
#include "planner/tally.h"
#include "table/scan.h"

/* Return the board columns that the index on the score starts with, as bits. */
static uint32
indexed_fields(const Table *table)
{
	const IndexPath *path = &table->indexes.by_score;
	uint32 fields = 0;

	for (int i = 0; i < path->prefix; i++)
		fields |= column_bit(path->keys[i].kind);
	return fields;
}

static uint32
all_fields(const TableSet *tables)
{
	return ((1U << tables->metric->definition.label_type.nfields) - 1) << COLUMN_BOARD;
}

/* Has a table an index on the score, in which partitioning and the leading keys fix the board? */
bool
tally_has_index(const TableSet *tables, const Table *table)
{
	return OidIsValid(table->indexes.by_score.oid) &&
		   (table->one_board ||
			(all_fields(tables) & ~(indexed_fields(table) | tables->pruned_by)) == 0);
}

/* Has each of a board's tables such an index, which also serves the snapshot? */
bool
tally_is_indexed(const Tally *tally)
{
	ListCell *cell;

	foreach(cell, tally->tables->leaves)
	{
		const Table *table = lfirst(cell);

		if (!tally_has_index(tally->tables, table) ||
			!index_serves(&table->indexes.by_score, tally->snapshot))
			return false;
	}
	return true;
}

/* Does the index find just the rows of one board?  A collation can take two names for one. */
static bool
finds_one_board(const Tally *tally, const Table *table)
{
	const IndexPath *path = &table->indexes.by_score;

	for (int i = 0; i < path->prefix; i++)
		if (!syntax_is_bytewise(path->keys[i].collation))
			return false;
	return indexed_fields(table) == all_fields(tally->tables);
}

/* Is each row that the index finds for the board and a range of scores an entry? */
static bool
finds_only_entries(const Tally *tally, const Table *table)
{
	const Definition *definition = &tally->tables->metric->definition;

	return tally->ids_present && index_serves(&table->indexes.by_score, tally->snapshot) &&
		   (table->one_board || finds_one_board(tally, table)) &&
		   (definition->columns[COLUMN_EXCLUDE] == InvalidAttrNumber ||
			table->indexes.by_score.omits_excluded) &&
		   (definition->condition == NULL || table->indexes.by_score.meets_condition);
}

/* Count in one table.  "low" and "high" are the range's ends as scores. */
static int64
tally_table(const Tally *tally, const Table *table, KeyRange range, Datum low, Datum high)
{
	const IndexPath *path = &table->indexes.by_score;
	bool plain = finds_only_entries(tally, table);
	Table wanted = *table;
	int64 count = 0;
	ScanKeys keys;
	RowScan scan;
	Row row;

	if (plain)
	{
		memset(wanted.columns, 0, sizeof(wanted.columns));
		wanted.columns[COLUMN_SCORE] = table->columns[COLUMN_SCORE];
	}
	if (OidIsValid(path->oid))
	{
		scan_keys_begin(&keys, path, &tally->tables->known, path->prefix);
		scan_keys_add(&keys, BTGreaterEqualStrategyNumber, low);
		scan_keys_add_limit(&keys, BTLessEqualStrategyNumber, high);
	}
	scan_begin(&scan, tally->tables, &wanted, tally->snapshot, OidIsValid(path->oid) ? &keys : NULL,
			   ForwardScanDirection);
	while (plain && scan_next_tuple(&scan) != NULL)
		count++;
	while (!plain && scan_next_entry(&scan, tally->label, &row))
		count += row.entry.key >= range.floor && row.entry.key <= range.ceiling;
	scan_end(&scan);
	return count;
}

/*
 * Return how many of the board's entries the snapshot finds in a range.  Without an
 * index, that is slow.
 */
int64
tally_entries(const Tally *tally, KeyRange range)
{
	const Shape *shape = &tally->tables->metric->definition.shape;
	bool ascending = shape->spec.ascending;
	int64 count = 0;
	Datum best;
	Datum worst;
	ListCell *cell;

	if (!key_range_scores(range, shape, &best, &worst))
		return 0;
	foreach(cell, tally->tables->leaves)
		count += tally_table(tally, lfirst(cell), range, ascending ? best : worst,
							 ascending ? worst : best);
	return count;
}
