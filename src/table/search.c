/*-------------------------------------------------------------------------
 *
 * search.c
 *	  Finding entries in the table: by id, or beside a point in the list.
 *
 * An index only narrows what is read.  The order is always that of the entries
 * themselves, so any index gives the same answer as none.
 *
 * A walk goes down the index's levels: score, then tie-break, then id.  At each it
 * reads groups of equal values, nearest first, until it has enough.  A small group
 * is read whole.  A large one is read again at the next level, where the walk can
 * stop early.  So each level may have either direction in the index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "table/scan.h"
#include "table/search.h"

/* A group with more entries than this is worth a scan of its own. */
#define SMALL_GROUP 64

typedef struct Walk
{
	const TableSet *set;
	const Table *table;
	Label label;
	Snapshot snapshot;
	Nearest *side;
	ScanKeys keys;	 /* the board, and a value for each level above the current one */
	bool within_tie; /* it goes by id, and takes only entries with "tie_key" */
	BoardKey tie_key;
	int64 taken;
	BoardKey last_key; /* of the last entry taken */
	bool done;
} Walk;

/* Where a scan of one level starts */
typedef struct Start
{
	bool bounded;
	bool inclusive;
	Datum value;
} Start;

static void walk_all(Walk *walk);
static void walk_from_anchor(Walk *walk);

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

/* Find an id's best entry on a board, with the id of the argument.  "set" was locked for both. */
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
		Row row;

		scan_keys_begin(&keys, path, &set->known, path->nkeys);
		if (OidIsValid(path->oid))
			scan_begin(&scan, set, table, snapshot, &keys, ForwardScanDirection);
		else
			begin_board_scan(&scan, set, table, snapshot);
		while (scan_next_entry(&scan, label, &row))
			if (value_equal(row.entry.id, id) &&
				(!found || board_entry_compare(&row.entry, entry) < 0))
			{
				*entry = (BoardEntry){row.entry.key, id, row.entry.tie};
				found = true;
			}
		scan_end(&scan);
	}
	return found;
}

/* Is there another level below the values that the walk has fixed? */
static bool
has_level(const Walk *walk)
{
	return walk->keys.count < walk->keys.path->prefix + walk->keys.path->levels;
}

static ColumnKind
level_kind(const Walk *walk)
{
	Assert(has_level(walk));
	return walk->keys.path->keys[walk->keys.count].kind;
}

/* Get an entry's value at the current level.  False if equality with it would not do. */
static bool
level_value(const Walk *walk, const BoardEntry *entry, Datum *value)
{
	const Definition *definition = &walk->set->metric->definition;
	bool exact;

	if (level_kind(walk) == COLUMN_SCORE)
		*value = score_key_to_datum(&definition->shape, entry->key, &exact);
	else if (level_kind(walk) == COLUMN_TIE_BREAK)
		*value = tie_to_datum(&definition->shape, entry->tie, &exact);
	else
		*value = value_to_column_datum(definition->types[COLUMN_ID], entry->id, &exact);
	return exact;
}

static bool
same_group(const Walk *walk, const BoardEntry *a, const BoardEntry *b)
{
	if (!has_level(walk))
		return true;
	if (level_kind(walk) == COLUMN_SCORE)
		return a->key == b->key;
	return level_kind(walk) == COLUMN_TIE_BREAK ? a->tie.value == b->tie.value
												: value_equal(a->id, b->id);
}

static void
begin_level(const Walk *walk, Start start, RowScan *scan)
{
	ScanKeys keys = walk->keys;
	ScanDirection direction = ForwardScanDirection;

	if (has_level(walk))
	{
		bool best_is_least =
			level_kind(walk) != COLUMN_SCORE || walk->set->metric->definition.shape.spec.ascending;
		bool rising = best_is_least != walk->side->backwards;

		if (rising == keys.path->keys[keys.count].descending)
			direction = BackwardScanDirection;
		if (!start.bounded)
			scan_keys_add_null_test(&keys, false);
		else if (rising)
			scan_keys_add(&keys,
						  start.inclusive ? BTGreaterEqualStrategyNumber : BTGreaterStrategyNumber,
						  start.value);
		else
			scan_keys_add(&keys, start.inclusive ? BTLessEqualStrategyNumber : BTLessStrategyNumber,
						  start.value);
	}
	scan_begin(scan, walk->set, walk->table, walk->snapshot, &keys, direction);
}

/*
 * Is it cheaper to find the entries wanted from a big tie by going through the
 * index on the id, past other scores, than to read the whole tie?
 */
static bool
should_walk_by_id(const Walk *walk, BoardKey key)
{
	double ties = (double) nearest_known_ties(walk->side, key);

	return level_kind(walk) == COLUMN_SCORE && walk->keys.path->levels == 1 &&
		   walk->table->indexes.by_id.levels == 1 &&
		   index_serves(&walk->table->indexes.by_id, walk->snapshot) &&
		   !walk->set->metric->definition.shape.spec.tie_break && ties > SMALL_GROUP &&
		   !nearest_needs_every(walk->side, key, key) &&
		   (double) (walk->side->wanted + 1) * walk->table->rows < ties * ties / 2;
}

/* Read the group of an entry at the next level: all of it, or what lies beyond the anchor. */
static void
descend(Walk *walk, BoardKey key, Datum value, void (*read)(Walk *))
{
	const IndexPath *by_id = &walk->table->indexes.by_id;
	Walk inner = *walk;

	if (should_walk_by_id(walk, key))
	{
		scan_keys_begin(&inner.keys, by_id, &walk->set->known, by_id->prefix);
		inner.within_tie = true;
		inner.tie_key = key;
	}
	else
		scan_keys_add(&inner.keys, BTEqualStrategyNumber, value);
	read(&inner);
	walk->taken = inner.taken;
	walk->last_key = inner.last_key;
	walk->done = inner.done;
}

/* Would reading an entry's group at the next level let the walk stop inside it? */
static bool
can_descend(const Walk *walk, const BoardEntry *entry, Datum *value)
{
	return has_level(walk) &&
		   (walk->keys.count + 1 < walk->keys.path->prefix + walk->keys.path->levels ||
			should_walk_by_id(walk, entry->key)) &&
		   !nearest_needs_every(walk->side, entry->key, entry->key) &&
		   level_value(walk, entry, value);
}

static void
take(Walk *walk, const BoardEntry *entry)
{
	nearest_add(walk->side, entry);
	walk->taken++;
	walk->last_key = entry->key;
}

static bool
has_enough(const Walk *walk, BoardKey next_key)
{
	return walk->taken >= walk->side->wanted &&
		   !nearest_needs_every(walk->side, next_key, walk->last_key);
}

/* Pass on the entries that were held back, if "keep", and free them. */
static void
empty_group(Walk *walk, BoardEntry *group, int count, bool keep)
{
	for (int i = 0; i < count; i++)
	{
		if (keep)
			take(walk, &group[i]);
		entry_free(&group[i]);
	}
}

/*
 * Scan the current level's values other than NULL.  Return true if it stopped at
 * a large group, none of which has been taken; *start and *key then name that group.
 */
static bool
scan_groups(Walk *walk, Start *start, BoardKey *key)
{
	BoardEntry group[SMALL_GROUP]; /* the first entries of the current group */
	int held = 0;
	bool large = false;
	RowScan scan;
	Row row;

	begin_level(walk, *start, &scan);
	while (!large && scan_next_entry(&scan, walk->label, &row))
	{
		if (!nearest_is_on_side(walk->side, &row.entry) ||
			(walk->within_tie && row.entry.key != walk->tie_key))
			continue;
		if (held > 0 && !same_group(walk, &group[0], &row.entry))
		{
			empty_group(walk, group, held, true);
			held = 0;
		}
		if (held == 0 && has_enough(walk, row.entry.key))
		{
			walk->done = true;
			break;
		}
		if (held == SMALL_GROUP)
		{
			take(walk, &row.entry);
			continue;
		}
		group[held++] = entry_copy(&row.entry);
		large = held == SMALL_GROUP && can_descend(walk, &row.entry, &start->value);
		*key = row.entry.key;
	}
	scan_end(&scan);
	empty_group(walk, group, held, !large);
	return large;
}

static void
walk_level(Walk *walk, Start start)
{
	BoardKey key = 0;

	while (!walk->done && scan_groups(walk, &start, &key))
	{
		descend(walk, key, start.value, walk_all);
		start = (Start){true, false, start.value};
	}
}

/* Read the entries whose tie-break is NULL, if that is the current level. */
static void
walk_null_ties(Walk *walk, void (*read)(Walk *))
{
	if (walk->done || !has_level(walk) || level_kind(walk) != COLUMN_TIE_BREAK)
		return;
	scan_keys_add_null_test(&walk->keys, true);
	read(walk);
	walk->keys.count--;
}

/* Read the current level from its near end.  In list order, NULL comes last. */
static void
walk_all(Walk *walk)
{
	if (walk->side->backwards)
		walk_null_ties(walk, walk_all);
	walk_level(walk, (Start){0});
	if (!walk->side->backwards)
		walk_null_ties(walk, walk_all);
}

/* Read from the anchor's score on, leaving it to the side to pass over what is not on it. */
static void
walk_from_key(Walk *walk)
{
	const Shape *shape = &walk->set->metric->definition.shape;
	BoardKey key = walk->side->anchor.key;
	Start start = {key != 0 && key != PG_UINT64_MAX, true};
	bool exact;

	/* Many numerics share a key, and some of them lie before the one that it stands for. */
	if (shape->score_type == SCORE_NUMERIC)
		key += walk->side->backwards ? -1 : 1;
	if (start.bounded)
		start.value = score_key_to_datum(shape, key, &exact);
	walk_level(walk, start);
}

/* Read the current level from the anchor's value on. */
static void
walk_from_anchor(Walk *walk)
{
	const BoardEntry *anchor = &walk->side->anchor;
	Datum value;

	if (!has_level(walk))
		walk_all(walk);
	else if (level_kind(walk) == COLUMN_TIE_BREAK && anchor->tie.is_null)
	{
		walk_null_ties(walk, walk_from_anchor);
		if (walk->side->backwards)
			walk_level(walk, (Start){0});
	}
	else if (walk->side->at_edge || !level_value(walk, anchor, &value))
		(level_kind(walk) == COLUMN_SCORE ? walk_from_key : walk_all)(walk);
	else if (level_kind(walk) == COLUMN_ID)
		walk_level(walk, (Start){true, true, value});
	else
	{
		descend(walk, anchor->key, value, walk_from_anchor);
		walk_level(walk, (Start){true, false, value});
		if (!walk->side->backwards)
			walk_null_ties(walk, walk_all);
	}
}

/* Can a table's entries be read in order of score, without passing over other boards? */
bool
search_is_indexed(const Table *table)
{
	const IndexChoice *indexes = &table->indexes;

	return OidIsValid(indexes->by_score.oid) &&
		   (table->one_board || indexes->by_score.prefix >= indexes->by_board.prefix);
}

static void
search_table(const TableSet *set, const Table *table, Label label, Snapshot snapshot,
			 Nearest *sides, int count)
{
	const IndexPath *path = &table->indexes.by_score;
	RowScan scan;
	Row row;

	if (search_is_indexed(table) && index_serves(path, snapshot))
	{
		for (int i = 0; i < count; i++)
		{
			Walk walk = {set, table, label, snapshot, &sides[i], .last_key = sides[i].anchor.key};

			scan_keys_begin(&walk.keys, path, &set->known, path->prefix);
			if (sides[i].wanted > 0 || sides[i].counts)
				walk_from_anchor(&walk);
		}
		return;
	}
	begin_board_scan(&scan, set, table, snapshot);
	while (scan_next_entry(&scan, label, &row))
		for (int i = 0; i < count; i++)
			if (nearest_is_on_side(&sides[i], &row.entry))
				nearest_add(&sides[i], &row.entry);
	scan_end(&scan);
}

/* Fill one or two sides from a board's tables.  A table with no index is read once for both. */
void
search_sides(const TableSet *set, Label label, Snapshot snapshot, Nearest *sides, int count)
{
	ListCell *cell;

	foreach(cell, set->leaves)
		search_table(set, lfirst(cell), label, snapshot, sides, count);
	for (int i = 0; i < count; i++)
		nearest_finish(&sides[i]);
}
