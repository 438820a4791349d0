/*-------------------------------------------------------------------------
 *
 * collector.h
 *	  From scanned rows to fitted boards, in bounded memory.
 *
 * Add every entry, in any order.  Then call collector_next() for each board,
 * and fit it, audit against it, or pass it over.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_COLLECTOR_H
#define APPROX_RANK_COLLECTOR_H

#include "image/image.h"

typedef struct Collector Collector;

typedef struct CollectedBoard
{
	Label label;
	int64 entries;
	uint64 digest;
	bool too_large; /* past BOARD_MAX_ENTRIES or BOARD_MAX_ID_BYTES: cannot be fitted */
} CollectedBoard;

extern Collector *collector_create(const BoardSpec *spec, Size memory);
extern void collector_add(Collector *collector, Label label, const BoardEntry *entry);
extern Size collector_weight(const Collector *collector);
extern const CollectedBoard *collector_next(Collector *collector);
extern void collector_free(Collector *collector);

/* These concern the board that collector_next() returned last. */
extern Size collector_fitted_size(Collector *collector);
extern Size collector_most_memory(Collector *collector);
extern Size collector_memory(Collector *collector);
extern bool collector_fit(Collector *collector, Board *block, bool local, Size *needed);
extern const char *collector_audit(Collector *collector, const Board *board, double *error_sum,
								   double *error_max);

#endif
