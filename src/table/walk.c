/*-------------------------------------------------------------------------
 *
 * walk.c
 *	  Reading one table's entries along an index, away from a point in the list.
 *
 * The list is ordered by score, then tie-break, then id.  After the board's
 * columns, the index has the first one, two or three of these: its "levels".  Each
 * may be ascending or descending, so the index's order need not be the list's.  With
 * several tie columns only the first is a level, and the id is none.
 *
 * A scan of one level has the levels above it fixed, and goes in the direction that
 * brings the nearest values first.  Entries with one value form a group.  They may
 * come in any order, so the walk can stop only between groups.  A small group is
 * read whole.  For a large one the walk fixes that value too, and scans the next
 * level, whose groups are smaller.
 *
 * Take an index on (score, id), higher scores first, and the entries after score 70
 * and id 5.  The walk scans "score = 70 AND id >= 5" forwards, and then "score < 70"
 * backwards.  If score 60 turns out to be a big tie, it scans "score = 60" forwards,
 * and then goes on with "score < 60".
 *
 * The side sorts what it is given.  So an index only narrows what is read, and any
 * index gives the same answer as none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtree.h"

#include "table/scan.h"
#include "table/walk.h"

/* A group with this many entries is worth a scan of its own. */
#define LARGE_GROUP 64

/*
 * Numerics that are compared as double precision share keys, so a scan's bound
 * must be the next double outwards.  Below zero that is two keys away, as the key
 * of minus zero lies between.
 */
#define NUMERIC_MARGIN 2

/* One level of an index, with the levels above it fixed */
typedef struct Level
{
	Walk *walk;
	ScanKeys keys;	  /* equality with the board, and with a value for each level above */
	BoardEntry fixed; /* below the top level: an entry with those values; its id is not used */
	bool within_tie;  /* the index is the one on the id, and only entries with that score count */
} Level;

/* Where a scan of one level starts: at its near end unless "bounded" */
typedef struct Start
{
	bool bounded;
	bool inclusive;
	Datum value;
} Start;

/* A way to read a level: read_all() or read_onwards() */
typedef void (*LevelReader)(Level *level);

static void read_all(Level *level);

/* Return the index's key, counted from 0, that follows its last level. */
static int
levels_end(const Level *level)
{
	return level->keys.path->prefix + level->keys.path->levels;
}

/* Is there anything left to order by?  False once all of the index's levels are fixed. */
static bool
has_column(const Level *level)
{
	return level->keys.count < levels_end(level);
}

/* Return the column that a level orders by, or if it has none, the last that was fixed. */
static ColumnKind
level_kind(const Level *level)
{
	return level->keys.path->keys[Min(level->keys.count, levels_end(level) - 1)].kind;
}

/* Return how far into the list order a level's column is. */
static Depth
level_depth(const Level *level)
{
	if (level_kind(level) == COLUMN_SCORE)
		return DEPTH_SCORE;
	return level_kind(level) == COLUMN_TIE_BREAK ? DEPTH_TIE_BREAK : DEPTH_ID;
}

/* Return the shape of the metric that is walked. */
static const Shape *
level_shape(const Level *level)
{
	return &level->walk->set->metric->definition.shape;
}

/*
 * Get an entry's value in a level's column.  Return false if a search for that
 * value would not find exactly the entry's group.
 */
static bool
level_value(const Level *level, const BoardEntry *entry, Datum *value)
{
	const Definition *definition = &level->walk->set->metric->definition;
	bool exact;

	if (level_kind(level) == COLUMN_SCORE)
		*value = score_key_to_datum(&definition->shape, entry->key, &exact);
	else if (level_kind(level) == COLUMN_TIE_BREAK)
		*value = tie_to_datum(&definition->shape, entry->tie, &exact);
	else
		*value = value_to_column_datum(definition->types[COLUMN_ID],
									   entry_id(&definition->shape, entry), &exact);
	return exact;
}

/* Do a column's values rise with the distance from the anchor? */
static bool
values_rise(const Level *level, ColumnKind kind)
{
	const Shape *shape = level_shape(level);
	bool best_is_least;

	if (kind == COLUMN_SCORE)
		best_is_least = shape->spec.ascending;
	else
		best_is_least = !(kind == COLUMN_ID ? shape->id_descending : shape->ties[0].descending);
	return best_is_least != level->walk->side->backwards;
}

/* Return the direction of scan that brings an index key's nearest values first. */
static ScanDirection
key_direction(const Level *level, int at)
{
	const PathKey *key = &level->keys.path->keys[at];

	return values_rise(level, key->kind) == key->descending ? BackwardScanDirection
															: ForwardScanDirection;
}

/* Can the index tell apart two values of this type that the list takes for equal? */
static bool
index_is_finer(ScoreType type)
{
	return type == SCORE_NUMERIC || type == SCORE_INTERVAL;
}

/* Does a scan that brings a tie-break's values in list order bring NULL in its place too? */
static bool
places_null_alike(const PathKey *key, const TieColumn *column)
{
	return (key->nulls_first == column->nulls_first) == (key->descending == column->descending);
}

/*
 * Does a scan of this level bring the entries themselves nearest first?  With the
 * recommended index it does, and the walk can then stop anywhere.
 */
static bool
is_in_list_order(const Level *level)
{
	const PathKey *keys = level->keys.path->keys;
	const Shape *shape = level_shape(level);

	if (!has_column(level) || keys[levels_end(level) - 1].kind != COLUMN_ID)
		return false;
	for (int at = level->keys.count; at < levels_end(level); at++)
	{
		if (key_direction(level, at) != key_direction(level, level->keys.count))
			return false;
		if (keys[at].kind == COLUMN_SCORE && index_is_finer(shape->score_type))
			return false;
		if (keys[at].kind == COLUMN_TIE_BREAK &&
			(index_is_finer(shape->ties[0].type) || !places_null_alike(&keys[at], &shape->ties[0])))
			return false;
	}
	return true;
}

/*
 * Get a score for one end of a scan's range, such that the range includes all rows
 * with a key.  "best_end" tells which end.  Return false if that end must stay open.
 */
static bool
score_bound(const Shape *shape, BoardKey key, bool best_end, Datum *value)
{
	BoardKey margin = shape->score_type == SCORE_NUMERIC ? NUMERIC_MARGIN : 0;
	bool exact;

	/* The first and last keys also stand for all intervals beyond them. */
	if (key <= margin || key >= PG_UINT64_MAX - margin)
		return false;
	*value = score_key_to_datum(shape, best_end ? key + margin : key - margin, &exact);
	return true;
}

/*
 * Get the last value of a level that the side can still need, or return false if
 * any may be.  With it in the scan, a partition with nothing to add returns no row.
 */
static bool
level_limit(const Level *level, Datum *value)
{
	const Nearest *side = level->walk->side;
	const BoardEntry *farthest = nearest_farthest(side);
	EntryGroup above = {.entry = level->fixed};
	BoardKey reach;

	if (level_kind(level) == COLUMN_SCORE)
		return nearest_reach(side, &reach) &&
			   score_bound(level_shape(level), reach, side->backwards, value);

	/* Inside a tie there is a limit only if the side's farthest entry has the fixed values. */
	above.depth = level_kind(level) == COLUMN_ID ? DEPTH_TIE_BREAK : DEPTH_SCORE;
	if (farthest == NULL || nearest_compare(side, farthest, &above) != 0 ||
		nearest_needs_every(side, farthest->key) ||
		(level_kind(level) == COLUMN_TIE_BREAK && tie_is_null(level_shape(level), farthest->tie)))
		return false;
	return level_value(level, farthest, value);
}

/* Begin a scan of a level's values other than NULL. */
static void
begin_scan(const Level *level, Start start, RowScan *scan)
{
	const Walk *walk = level->walk;
	ScanKeys keys = level->keys;
	ScanDirection direction = ForwardScanDirection;

	if (has_column(level))
	{
		bool rise = values_rise(level, level_kind(level));
		StrategyNumber beyond = rise ? BTGreaterStrategyNumber : BTLessStrategyNumber;
		StrategyNumber from = rise ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber;
		StrategyNumber up_to = BTCommuteStrategyNumber(from);
		Datum limit;

		direction = key_direction(level, keys.count);
		if (start.bounded)
			scan_keys_add(&keys, start.inclusive ? from : beyond, start.value);
		else
			scan_keys_add_null_test(&keys, false);
		if (level_limit(level, &limit))
			scan_keys_add_limit(&keys, up_to, limit);
	}
	scan_begin(scan, walk->set, walk->table, walk->snapshot, &keys, direction);
}

/*
 * With an index on the score alone, should a big tie be read along the index on
 * the id?  That passes over rows with other scores, about rows / ties of them for
 * each entry found, but can stop early.  The alternative is to read the whole tie.
 */
static bool
should_read_tie_by_id(const Level *level, BoardKey key)
{
	const Walk *walk = level->walk;
	const IndexPath *by_id = &walk->table->indexes.by_id;
	double ties;

	if (level_kind(level) != COLUMN_SCORE || level->keys.path->levels != 1 || by_id->levels != 1 ||
		level_shape(level)->spec.tie_break || nearest_needs_every(walk->side, key))
		return false;
	ties = (double) nearest_known_ties(walk->side, key) / list_length(walk->set->leaves);
	return ties > LARGE_GROUP && (double) (walk->quota + 1) * walk->table->rows / ties < ties / 2 &&
		   index_serves(by_id, walk->snapshot);
}

/* Fix a level at the value that an entry has there, and read the next level. */
static void
descend(const Level *level, const BoardEntry *entry, Datum value, LevelReader read)
{
	const Walk *walk = level->walk;
	const IndexPath *by_id = &walk->table->indexes.by_id;
	Level inner = *level;

	inner.fixed = (BoardEntry){.key = entry->key, .tie = entry->tie};
	if (should_read_tie_by_id(level, entry->key))
	{
		scan_keys_begin(&inner.keys, by_id, &walk->set->known, by_id->prefix);
		inner.within_tie = true;
	}
	else
		scan_keys_add(&inner.keys, BTEqualStrategyNumber, value);
	read(&inner);
}

/* Could the walk stop inside an entry's group if it descended?  If so, get the value to fix. */
static bool
can_descend(const Level *level, const BoardEntry *entry, Datum *value)
{
	return has_column(level) &&
		   (level->keys.count + 1 < levels_end(level) ||
			should_read_tie_by_id(level, entry->key)) &&
		   !nearest_needs_every(level->walk->side, entry->key) && level_value(level, entry, value);
}

/* Is an entry one that the walk has yet to give?  A scan's range can be wider than that. */
static bool
is_ahead(const Level *level, const BoardEntry *entry)
{
	const Walk *walk = level->walk;

	return nearest_is_on_side(walk->side, entry) &&
		   nearest_compare(walk->side, entry, &walk->from) >= 0 &&
		   (!level->within_tie || entry->key == level->fixed.key);
}

/* Give an entry to the side. */
static void
take(Walk *walk, const BoardEntry *entry)
{
	nearest_add(walk->side, entry);
	walk->taken++;
}

/* Free the entries that were held back, after giving them to the side if "keep". */
static void
release_held(Walk *walk, BoardEntry *held, int count, bool keep)
{
	for (int i = 0; i < count; i++)
	{
		if (keep)
			take(walk, &held[i]);
		entry_free(&held[i]);
	}
}

/* Decide whether to read the next group.  If not, end or pause the walk, and return false. */
static bool
enter_group(Walk *walk, const EntryGroup *group)
{
	if (!nearest_needs_group(walk->side, group))
		walk->state = WALK_ENDED;
	else if (walk->taken >= walk->quota && !nearest_counts_key(walk->side, group->entry.key))
	{
		walk->state = WALK_PAUSED;
		walk->from = (EntryGroup){.entry = entry_copy(&group->entry), .depth = group->depth};
	}
	return walk->state == WALK_READING;
}

/*
 * Scan a level that brings the entries nearest first.  The walk can pause before
 * any entry but a duplicate of the last, which it would not find again.
 */
static void
scan_in_list_order(Level *level, Start start)
{
	Walk *walk = level->walk;
	EntryGroup last = {.depth = DEPTH_ID};
	bool has_last = false;
	RowScan scan;
	Row row;

	begin_scan(level, start, &scan);
	while (scan_next_entry(&scan, walk->label, &row))
	{
		if (!is_ahead(level, &row.entry))
			continue;
		if ((!has_last || nearest_compare(walk->side, &row.entry, &last) != 0) &&
			!enter_group(walk, &(EntryGroup){.entry = row.entry, .depth = DEPTH_ID}))
			break;
		take(walk, &row.entry);
		has_last = walk->taken >= walk->quota;
		if (has_last)
		{
			entry_free(&last.entry);
			last.entry = entry_copy(&row.entry);
		}
	}
	scan_end(&scan);
	entry_free(&last.entry);
}

/*
 * Scan a level, group by group.  Return true if it stopped at a large group that
 * the caller should descend into; start->value and *member, less its id, then name
 * that group.  A group's first entries are held back, so none of it has been taken.
 */
static bool
scan_groups(Level *level, Start *start, BoardEntry *member)
{
	Walk *walk = level->walk;
	EntryGroup group = {.depth = level_depth(level)};
	BoardEntry held[LARGE_GROUP];
	int nheld = 0;
	bool large = false;
	RowScan scan;
	Row row;

	begin_scan(level, *start, &scan);
	while (!large && scan_next_entry(&scan, walk->label, &row))
	{
		if (!is_ahead(level, &row.entry))
			continue;
		if (nheld == 0 || nearest_compare(walk->side, &row.entry, &group) != 0)
		{
			release_held(walk, held, nheld, true);
			nheld = 0;
			group.entry = row.entry;
			if (!enter_group(walk, &group))
				break;
		}
		if (nheld == LARGE_GROUP)
		{
			take(walk, &row.entry);
			continue;
		}
		held[nheld++] = entry_copy(&row.entry);
		group.entry = held[0];
		large = nheld == LARGE_GROUP && group.depth < DEPTH_ID &&
				can_descend(level, &row.entry, &start->value);
	}
	scan_end(&scan);
	*member = (BoardEntry){.key = group.entry.key, .tie = group.entry.tie};
	release_held(walk, held, nheld, !large);
	return large;
}

/* Read a level's values other than NULL from a start on, descending into large groups. */
static void
read_values(Level *level, Start start)
{
	BoardEntry member;

	if (level->walk->state == WALK_READING && is_in_list_order(level))
	{
		scan_in_list_order(level, start);
		return;
	}
	while (level->walk->state == WALK_READING && scan_groups(level, &start, &member))
	{
		descend(level, &member, start.value, read_all);
		start = (Start){.bounded = true, .inclusive = false, .value = start.value};
	}
}

/* If this is the tie-break's level, read the group whose tie-break is NULL. */
static void
read_nulls(const Level *level, LevelReader read)
{
	Level inner;

	if (level->walk->state != WALK_READING || !has_column(level) ||
		level_kind(level) != COLUMN_TIE_BREAK)
		return;
	inner = *level;
	inner.fixed.tie = tie_from_datum(level_shape(level), (Datum) 0, true);
	scan_keys_add_null_test(&inner.keys, true);
	read(&inner);
}

/* Does the walk meet a NULL tie-break before the values? */
static bool
nulls_are_near(const Level *level)
{
	return level_shape(level)->ties[0].nulls_first != level->walk->side->backwards;
}

/* Read a level from its near end. */
static void
read_all(Level *level)
{
	if (nulls_are_near(level))
		read_nulls(level, read_all);
	read_values(level, (Start){.bounded = false});
	if (!nulls_are_near(level))
		read_nulls(level, read_all);
}

/* Read the scores' level from the start of the tie in which Walk.from lies. */
static void
read_from_score(Level *level)
{
	const Walk *walk = level->walk;
	Start start = {.inclusive = true};

	start.bounded =
		score_bound(level_shape(level), walk->from.entry.key, !walk->side->backwards, &start.value);
	read_values(level, start);
}

/*
 * Read a level from Walk.from on; the levels above are fixed at its values.  First
 * comes the rest of the group in which it lies, and then the groups beyond.
 */
static void
read_onwards(Level *level)
{
	EntryGroup from = level->walk->from;
	Datum value;

	if (!has_column(level) || level_depth(level) > from.depth)
		read_all(level);
	else if (level_kind(level) == COLUMN_TIE_BREAK &&
			 tie_is_null(level_shape(level), from.entry.tie))
	{
		read_nulls(level, read_onwards);
		if (nulls_are_near(level))
			read_values(level, (Start){.bounded = false});
	}
	else if (from.depth == DEPTH_SCORE || !level_value(level, &from.entry, &value))
	{
		/* Start early, and let is_ahead() pass over what comes before. */
		if (level_kind(level) == COLUMN_SCORE)
			read_from_score(level);
		else
			read_all(level);
	}
	else if (level_kind(level) == COLUMN_ID)
		read_values(level, (Start){.bounded = true, .inclusive = true, .value = value});
	else
	{
		descend(level, &from.entry, value, read_onwards);
		read_values(level, (Start){.bounded = true, .inclusive = false, .value = value});
		if (!nulls_are_near(level))
			read_nulls(level, read_all);
	}
}

/*
 * Give the side a paused walk's next "count" entries, and the rest of the last one's
 * group; also all that the side counts.  Afterwards the walk is paused or has ended.
 */
void
walk_read(Walk *walk, int64 count)
{
	const IndexPath *path = &walk->table->indexes.by_score;
	Level top = {.walk = walk};

	Assert(walk->state == WALK_PAUSED && count > 0);
	walk->state = WALK_READING;
	walk->quota = walk->taken + count;
	scan_keys_begin(&top.keys, path, &walk->set->known, path->prefix);
	read_onwards(&top);
	if (walk->state == WALK_READING)
		walk->state = WALK_ENDED;
}
