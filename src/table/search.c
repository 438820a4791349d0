/*-------------------------------------------------------------------------
 *
 * search.c
 *	  Finding entries in the table: by id, or beside a point in the list.
 *
 * A board's rows may lie in many partitions.  Each is walked along its own index
 * (walk.c), and they take turns, so that together they read little more than one
 * table would.  Only one scan is open at a time.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "table/scan.h"
#include "table/search.h"
#include "table/walk.h"

/* Begin a scan of a board's rows in any order, by the index on its columns if there is one. */
static void
begin_board_scan(RowScan *scan, const TableSet *set, const Table *table, Snapshot snapshot)
{
	const IndexPath *path = &table->indexes.by_board;
	ScanKeys keys;

	scan_keys_begin(&keys, path, &set->known, path->prefix);
	scan_begin(scan, set, table, snapshot,
			   OidIsValid(path->oid) && !table->one_board ? &keys : NULL, ForwardScanDirection);
}

/* Read a scan to its end.  If it has a better entry of an id than any *found so far, take that. */
static void
take_best(RowScan *scan, Label label, BoardId id, bool *found, BoardEntry *entry)
{
	const Shape *shape = &scan->set->metric->definition.shape;
	IdBuffer buffer;
	BoardId search = order_search_id(shape, id, &buffer);
	Row row;

	while (scan_next_entry(scan, label, &row))
		if (entry_has_id(shape, &row.entry, search) &&
			(!*found || board_entry_compare(&row.entry, entry) < 0))
		{
			*entry = entry_detach(shape, &row.entry, id);
			*found = true;
		}
}

/*
 * Find an id's best entry on a board, or return false.  "set" was locked for that
 * board and id.  The entry is as from entry_detach().
 */
bool
search_by_id(const TableSet *set, Label label, BoardId id, Snapshot snapshot, BoardEntry *entry)
{
	bool found = false;
	ListCell *cell;

	foreach(cell, set->leaves)
	{
		const Table *table = lfirst(cell);
		const IndexPath *path = &table->indexes.by_id;
		ScanKeys keys;
		RowScan scan;

		scan_keys_begin(&keys, path, &set->known, path->nkeys);
		if (index_serves(path, snapshot))
			scan_begin(&scan, set, table, snapshot, &keys, ForwardScanDirection);
		else
			begin_board_scan(&scan, set, table, snapshot);
		take_best(&scan, label, id, &found, entry);
		scan_end(&scan);
	}
	return found;
}

/*
 * Begin a scan for search_next_id(), on a set that was locked for some id.  Return
 * false, with no scan, unless one index leads to the rows of any id.
 */
bool
search_begin_ids(RowScan *scan, const TableSet *set, Snapshot snapshot)
{
	const Table *table = list_length(set->leaves) == 1 ? linitial(set->leaves) : NULL;
	ScanKeys keys;

	if (table == NULL || (set->pruned_by & column_bit(COLUMN_ID)) != 0 ||
		!index_serves(&table->indexes.by_id, snapshot))
		return false;
	scan_keys_begin(&keys, &table->indexes.by_id, &set->known, table->indexes.by_id.nkeys);
	scan_begin(scan, set, table, snapshot, &keys, ForwardScanDirection);
	return true;
}

/* The same as search_by_id(), with that scan. */
bool
search_next_id(RowScan *scan, Label label, BoardId id, BoardEntry *entry)
{
	const TableSet *set = scan->set;
	const IndexPath *path = &((const Table *) linitial(set->leaves))->indexes.by_id;
	KnownValues known = set->known;
	ScanKeys keys;
	bool found = false;
	bool fits;

	known.values[COLUMN_ID] =
		value_to_column_datum(set->metric->definition.types[COLUMN_ID], id, &fits);
	if (!fits)
		return false;
	scan_keys_begin(&keys, path, &known, path->nkeys);
	scan_restart(scan, &keys);
	take_best(scan, label, id, &found, entry);
	return found;
}

/* Can a table's entries be read in order of score, without passing over other boards? */
bool
search_is_indexed(const Table *table)
{
	const IndexChoice *indexes = &table->indexes;

	return OidIsValid(indexes->by_score.oid) &&
		   (table->one_board || indexes->by_score.prefix >= indexes->by_board.prefix);
}

/* Can a few entries be read from the middle of a tie, without reading all of it? */
bool
search_stops_in_ties(const TableSet *set, Snapshot snapshot)
{
	const Shape *shape = &set->metric->definition.shape;
	ListCell *cell;

	if (shape->score_type == SCORE_NUMERIC || shape->ties[0].type == SCORE_NUMERIC)
		return false;
	foreach(cell, set->leaves)
	{
		const Table *table = lfirst(cell);
		const IndexPath *path = &table->indexes.by_score;

		if (!search_is_indexed(table) || !index_serves(path, snapshot) ||
			path->keys[path->nkeys - 1].kind != COLUMN_ID)
			return false;
	}
	return true;
}

/* Give each side its entries from all of a board's rows in one table. */
static void
scan_table(const TableSet *set, const Table *table, Label label, Snapshot snapshot, Nearest *sides,
		   int count)
{
	RowScan scan;
	Row row;

	begin_board_scan(&scan, set, table, snapshot);
	while (scan_next_entry(&scan, label, &row))
		for (int i = 0; i < count; i++)
			if (nearest_is_on_side(&sides[i], &row.entry))
				nearest_add(&sides[i], &row.entry);
	scan_end(&scan);
}

/* Could a walk still find an entry that changes its side's results? */
static bool
is_needed(const Walk *walk)
{
	return walk->state == WALK_PAUSED && nearest_needs_group(walk->side, &walk->from);
}

/*
 * Let walks read in rounds, until none is needed.
 *
 * In a round each walk gives an equal share of the entries wanted.  That fills the
 * side, and its farthest entry then limits all further reading.  A walk that paused
 * short of that entry goes on in the next round, and at least doubles what it has
 * given, so there are few rounds however unevenly the entries are spread.
 */
static void
take_turns(Nearest *side, Walk *walks, int count)
{
	for (;;)
	{
		int needed = 0;
		int64 share;

		nearest_trim(side);
		for (int i = 0; i < count; i++)
			needed += is_needed(&walks[i]);
		if (needed == 0)
			return;
		share = Max((side->wanted + needed - 1) / needed, 1);
		for (int i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!is_needed(&walks[i]))
				continue;
			nearest_tighten(side);
			walk_read(&walks[i], Max(share, walks[i].taken));
		}
	}
}

/*
 * Guess, from the board's density at the anchor, a key that has a few more entries
 * before it than are wanted.  Return false if there is no useful guess.
 */
static bool
guess_horizon(const Nearest *side, BoardKey *horizon)
{
	BoardKey room = side->backwards ? PG_UINT64_MAX - side->anchor.key : side->anchor.key;
	double entries = (double) side->wanted + 2 * sqrt((double) side->wanted) + 2;
	BoardSegment segment;
	double distance;

	if (side->board == NULL || side->wanted == 0)
		return false;
	segment = board_segment_of(side->board, side->anchor.key);
	if (segment.count == 0)
		return false;
	distance = ((double) (segment.ceiling - segment.floor) + 1) * entries / (double) segment.count;
	if (distance >= (double) room / 2)
		return false;
	*horizon = side->backwards ? side->anchor.key + (BoardKey) distance
							   : side->anchor.key - (BoardKey) distance;
	return !nearest_counts_key(side, *horizon);
}

/* Make all walks start, or start again, at a group. */
static void
start_walks(Walk *walks, int count, EntryGroup from)
{
	for (int i = 0; i < count; i++)
	{
		walks[i].state = WALK_PAUSED;
		walks[i].from = from;
		walks[i].taken = 0;
	}
}

/*
 * Fill a side from walks.  If there are several, first look only as far as should
 * be enough: of a hundred partitions, most have none of the five nearest entries.
 * What lies past that horizon is read only if the side still needs it.
 */
static void
fill_side(Nearest *side, Walk *walks, int count)
{
	EntryGroup from = {.entry = side->anchor, .depth = side->at_edge ? DEPTH_SCORE : DEPTH_ID};

	if (count > 1 && guess_horizon(side, &side->horizon))
	{
		side->has_horizon = true;
		start_walks(walks, count, from);
		take_turns(side, walks, count);
		side->has_horizon = false;
		from.entry.key = side->backwards ? side->horizon + 1 : side->horizon - 1;
		from.depth = DEPTH_SCORE;
	}
	start_walks(walks, count, from);
	take_turns(side, walks, count);
}

/* Fill one or two sides from a board's tables.  A table with no index is read once for both. */
void
search_sides(const TableSet *set, Label label, Snapshot snapshot, Nearest *sides, int count)
{
	List *indexed = NIL;
	Walk *walks;
	ListCell *cell;

	foreach(cell, set->leaves)
	{
		Table *table = lfirst(cell);

		if (search_is_indexed(table) && index_serves(&table->indexes.by_score, snapshot))
			indexed = lappend(indexed, table);
		else
			scan_table(set, table, label, snapshot, sides, count);
	}

	walks = palloc(list_length(indexed) * sizeof(Walk));
	for (int i = 0; i < count; i++)
	{
		foreach(cell, indexed)
			walks[foreach_current_index(cell)] = (Walk){.set = set,
														.table = lfirst(cell),
														.label = label,
														.snapshot = snapshot,
														.side = &sides[i]};
		fill_side(&sides[i], walks, list_length(indexed));
	}
	pfree(walks);
	list_free(indexed);
}
