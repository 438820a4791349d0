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

	bool counts;		/* also count the entries from the anchor through "count_to" */
	bool whole_ties;	/* count all that share a key with the farthest entry ... */
	const Board *board; /* ... unless this board, if given, knows how many they are */
	BoardKey count_to;
	int64 wanted;

	/* The results, after nearest_finish() */
	BoardEntry *entries; /* nearest first */
	int64 count;
	int64 counted;
	int64 more_ties; /* left out, with the same key as the farthest */

	/* private to nearest.c */
	int64 capacity;
	bool full; /* entries[wanted - 1] is the one to beat */
	BoardKey ties_key;
} Nearest;

/* Is a key beyond another, seen from the anchor? */
static inline bool
nearest_is_beyond(const Nearest *nearest, BoardKey key, BoardKey other)
{
	return nearest->backwards ? key > other : key < other;
}

static inline bool
nearest_is_on_side(const Nearest *nearest, const BoardEntry *entry)
{
	if (entry->key != nearest->anchor.key)
		return nearest_is_beyond(nearest, entry->key, nearest->anchor.key);
	return nearest->at_edge ||
		   (board_entry_compare(entry, &nearest->anchor) < 0) == nearest->backwards;
}

extern BoardEntry entry_copy(const BoardEntry *entry);
extern void entry_free(const BoardEntry *entry);

extern void nearest_add(Nearest *nearest, const BoardEntry *entry);
extern int64 nearest_known_ties(const Nearest *nearest, BoardKey key);
extern bool nearest_needs_every(const Nearest *nearest, BoardKey key, BoardKey last_key);
extern void nearest_finish(Nearest *nearest);

#endif
