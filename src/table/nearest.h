/*-------------------------------------------------------------------------
 *
 * nearest.h
 *	  Keeping the entries nearest to a point in the list, on one side of it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NEAREST_H
#define APPROX_RANK_NEAREST_H

#include "board/board.h"

typedef struct Nearest
{
	/*
	 * The side.  Forwards it holds the anchor and what follows; backwards, what
	 * precedes the anchor.  With "at_edge" only the anchor's key counts, and either
	 * way all entries with that key are on the side.
	 */
	BoardEntry anchor;
	bool at_edge;
	bool backwards;

	bool counts;	 /* also count the entries from the anchor through the key "count_to" */
	bool whole_ties; /* also count the farthest entry's tie, unless "board" knows its size */
	BoardKey count_to;
	const Board *board; /* may be NULL */
	int64 wanted;		/* how many entries to keep */

	/* The results, after nearest_trim() */
	BoardEntry *entries; /* nearest first */
	int64 count;
	int64 counted;
	int64 more_ties; /* left out, with the same key as the farthest */

	/* Set for a time by a search that first looks no farther than a key */
	BoardKey horizon;
	bool has_horizon;

	/* private to nearest.c */
	bool full; /* entries[wanted - 1] is the one to beat */
	int64 capacity;
	BoardKey ties_key;
} Nearest;

/* How much of the list order two entries are compared by */
typedef enum Depth
{
	DEPTH_SCORE,
	DEPTH_TIE_BREAK,
	DEPTH_ID
} Depth;

/* The entries that equal one entry, down to some depth.  They are consecutive in the list. */
typedef struct EntryGroup
{
	BoardEntry entry;
	Depth depth;
} EntryGroup;

/* Is a key beyond another, seen from the anchor? */
static inline bool
nearest_is_beyond(const Nearest *nearest, BoardKey key, BoardKey other)
{
	return nearest->backwards ? key > other : key < other;
}

/* Is an entry on the side, however far away? */
static inline bool
nearest_is_on_side(const Nearest *nearest, const BoardEntry *entry)
{
	if (entry->key != nearest->anchor.key)
		return nearest_is_beyond(nearest, entry->key, nearest->anchor.key);
	return nearest->at_edge ||
		   (board_entry_compare(entry, &nearest->anchor) < 0) == nearest->backwards;
}

/* Return the entry that any other has to beat, or NULL while the side is not full. */
static inline const BoardEntry *
nearest_farthest(const Nearest *nearest)
{
	return nearest->full ? &nearest->entries[nearest->wanted - 1] : NULL;
}

/* Is a key in the range whose entries are all counted? */
static inline bool
nearest_counts_key(const Nearest *nearest, BoardKey key)
{
	return nearest->counts && !nearest_is_beyond(nearest, key, nearest->count_to);
}

/* Return an entry with its own copy of the id, in the current memory context. */
static inline BoardEntry
entry_copy(const BoardEntry *entry)
{
	BoardEntry copy = *entry;

	if (entry->id.length > 0)
		copy.id.bytes = memcpy(palloc(entry->id.length), entry->id.bytes, entry->id.length);
	return copy;
}

/* Free the id of a copy. */
static inline void
entry_free(const BoardEntry *entry)
{
	if (entry->id.length > 0)
		pfree(unconstify(char *, entry->id.bytes));
}

extern void nearest_add(Nearest *nearest, const BoardEntry *entry);
extern int64 nearest_known_ties(const Nearest *nearest, BoardKey key);
extern int nearest_compare_in_tie(const Nearest *nearest, const BoardEntry *entry,
								  const EntryGroup *group);
extern bool nearest_needs_every(const Nearest *nearest, BoardKey key);
extern bool nearest_needs_group(const Nearest *nearest, const EntryGroup *group);
extern bool nearest_reach(const Nearest *nearest, BoardKey *key);
extern void nearest_tighten(Nearest *nearest);
extern void nearest_trim(Nearest *nearest);

/* Return less than, equal to or more than zero as an entry is before, in or beyond a group. */
static inline int
nearest_compare(const Nearest *nearest, const BoardEntry *entry, const EntryGroup *group)
{
	if (entry->key != group->entry.key)
		return nearest_is_beyond(nearest, entry->key, group->entry.key) ? 1 : -1;
	return nearest_compare_in_tie(nearest, entry, group);
}

#endif
