/*-------------------------------------------------------------------------
 *
 * pages.h
 *	  Entries by id and by place: from the list, or else from the table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PAGES_H
#define APPROX_RANK_PAGES_H

#include "table/places.h"
#include "statement/ranking.h"

/* What is wanted around an entry */
typedef struct Span
{
	int before;
	int after;
	bool fills;	  /* what one side lacks at the end of the board, the other makes up for */
	bool counted; /* the places must be right; otherwise one shard's neighbours will do */
} Span;

extern bool pages_find_entry(Ranking *ranking, BoardId id, BoardEntry *entry);
extern Window pages_at(Ranking *ranking, int64 before, int count, bool counted);
extern Window pages_beside(Ranking *ranking, const BoardEntry *entry, int before, int after);
extern void pages_span_places(Span span, int64 place, int64 entries, int64 *first, int64 *end);
extern bool pages_around(Ranking *ranking, BoardId id, Span span, Window *window);

/* Return the exact rank of a window's entry, given that of the one before, if there is one. */
static inline int64
pages_rank_at(const Shape *shape, const Window *window, int64 at, int64 previous)
{
	if (at == 0)
		return window->better + 1;
	if (board_same_rank(&shape->spec, &window->entries[at - 1], &window->entries[at]))
		return previous;
	return shape->spec.dense ? previous + 1 : window->before + at + 1;
}

#endif
