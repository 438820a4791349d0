/*-------------------------------------------------------------------------
 *
 * places.h
 *	  Exact places below a board's list, from its counts and its table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PLACES_H
#define APPROX_RANK_PLACES_H

#include "table/search.h"

/* Where to look.  The snapshot sees the entries that the board counts. */
typedef struct PlaceSource
{
	const TableSet *tables;
	Label label;
	Snapshot snapshot;
	const Board *board; /* NULL if there is none that matches: all is counted in the table */
} PlaceSource;

/* Consecutive entries of a board */
typedef struct Window
{
	BoardEntry *entries;
	int64 count;
	int64 before; /* how many entries precede the first */
	int64 better; /* the first one's rank, less one */
} Window;

extern Window places_page(const PlaceSource *source, int64 before, int count);
extern Window places_around(const PlaceSource *source, const BoardEntry *entry, int before,
							int after, bool counted, int64 *centre);
extern void window_advance(Window *window, int64 count);

#endif
