/*-------------------------------------------------------------------------
 *
 * nearest.c
 *	  Keeping the entries nearest to a point in the list, on one side of it.
 *
 * Entries come in any order.  They pile up to twice the number wanted, and the
 * farther half is then dropped.  All is allocated in the current memory context.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "table/nearest.h"

/* Compare two entries of the side.  The one nearer to the anchor is less. */
static inline int
compare_distances(const BoardEntry *a, const BoardEntry *b, const Nearest *nearest)
{
	int order = a->key != b->key ? (a->key > b->key ? -1 : 1) : board_entry_compare(a, b);

	return nearest->backwards ? -order : order;
}

#define ST_SORT sort_by_distance
#define ST_ELEMENT_TYPE BoardEntry
#define ST_COMPARE(a, b, nearest) compare_distances(a, b, nearest)
#define ST_COMPARE_ARG_TYPE const Nearest
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Sort, and drop all but the nearest that are wanted.  More may be added afterwards. */
void
nearest_trim(Nearest *nearest)
{
	sort_by_distance(nearest->entries, nearest->count, nearest);
	if (nearest->count < nearest->wanted || nearest->wanted == 0)
		return;
	nearest->full = true;
	if (nearest->ties_key != nearest->entries[nearest->wanted - 1].key)
		nearest->more_ties = 0;
	nearest->ties_key = nearest->entries[nearest->wanted - 1].key;
	while (nearest->count > nearest->wanted)
	{
		const BoardEntry *dropped = &nearest->entries[--nearest->count];

		nearest->more_ties += dropped->key == nearest->ties_key;
		entry_free(dropped);
	}
}

/* Take an entry that is on the side. */
void
nearest_add(Nearest *nearest, const BoardEntry *entry)
{
	Assert(nearest_is_on_side(nearest, entry));
	if (nearest_counts_key(nearest, entry->key))
		nearest->counted++;
	if (nearest->wanted == 0)
		return;
	if (nearest->full &&
		compare_distances(entry, &nearest->entries[nearest->wanted - 1], nearest) >= 0)
	{
		nearest->more_ties += entry->key == nearest->ties_key;
		return;
	}
	if (nearest->count == nearest->capacity)
	{
		Size size;

		nearest->capacity = Min(Max(4 * nearest->capacity, 64), 2 * nearest->wanted);
		size = nearest->capacity * sizeof(BoardEntry);
		nearest->entries = nearest->entries != NULL
							   ? repalloc_huge(nearest->entries, size)
							   : MemoryContextAllocHuge(CurrentMemoryContext, size);
	}
	nearest->entries[nearest->count++] = entry_copy(entry);
	if (nearest->count == 2 * nearest->wanted)
		nearest_trim(nearest);
}

/* Return how many entries have a key, if the board knows; otherwise -1. */
int64
nearest_known_ties(const Nearest *nearest, BoardKey key)
{
	BoardSegment segment;

	if (nearest->board == NULL)
		return -1;
	segment = board_segment_of(nearest->board, key);
	return segment.ceiling == segment.floor ? segment.count : -1;
}

/* The slow half of nearest_compare(), for an entry with the group's key */
int
nearest_compare_in_tie(const Nearest *nearest, const BoardEntry *entry, const EntryGroup *group)
{
	BoardEntry member = group->entry;

	if (group->depth < DEPTH_ID)
		member.id = entry->id;
	if (group->depth < DEPTH_TIE_BREAK)
		member.tie = entry->tie;
	return compare_distances(entry, &member, nearest);
}

/* If the side gets as far as this key, must it be given every entry with it, to count them? */
bool
nearest_needs_every(const Nearest *nearest, BoardKey key)
{
	return nearest_counts_key(nearest, key) ||
		   (nearest->whole_ties && nearest_known_ties(nearest, key) < 0);
}

/* Could an entry of this group, or beyond it, still change the results?  None past a horizon. */
bool
nearest_needs_group(const Nearest *nearest, const EntryGroup *group)
{
	const BoardEntry *farthest = nearest_farthest(nearest);

	if (nearest->has_horizon && nearest_is_beyond(nearest, group->entry.key, nearest->horizon))
		return false;
	if (nearest_counts_key(nearest, group->entry.key))
		return true;
	if (farthest == NULL)
		return nearest->wanted > 0;
	return nearest_compare(nearest, farthest, group) >= 0 ||
		   (farthest->key == group->entry.key && nearest_needs_every(nearest, farthest->key));
}

/* Get the farthest key that can still change the results, or return false if any can. */
bool
nearest_reach(const Nearest *nearest, BoardKey *key)
{
	const BoardEntry *farthest = nearest_farthest(nearest);

	if (nearest->wanted > 0 && farthest == NULL)
	{
		*key = nearest->horizon;
		return nearest->has_horizon;
	}
	*key = farthest != NULL ? farthest->key : nearest->anchor.key;
	if (nearest_counts_key(nearest, *key))
		*key = nearest->count_to;
	return true;
}

/* Trim if enough entries have come to be worth a sort.  That shortens the side's reach. */
void
nearest_tighten(Nearest *nearest)
{
	if (nearest->count >= nearest->wanted + (nearest->full ? nearest->wanted / 8 + 1 : 0))
		nearest_trim(nearest);
}
