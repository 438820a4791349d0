/*-------------------------------------------------------------------------
 *
 * key_range.h
 *	  Ranges of keys, from and to comparisons of the score.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_KEY_RANGE_H
#define APPROX_RANK_KEY_RANGE_H

#include "access/stratnum.h"

#include "types/score.h"

/* Both ends are included.  It is empty if the floor is above the ceiling. */
typedef struct KeyRange
{
	BoardKey ceiling;
	BoardKey floor;
} KeyRange;

#define ALL_KEYS ((KeyRange){.ceiling = PG_UINT64_MAX, .floor = 0})
#define NO_KEYS ((KeyRange){.ceiling = 0, .floor = PG_UINT64_MAX})

static inline bool
key_range_is_empty(KeyRange range)
{
	return range.floor > range.ceiling;
}

extern bool key_is_shared(const Shape *shape, BoardKey key);
extern bool key_range_bound(KeyRange *range, const Shape *shape, StrategyNumber strategy, Oid type,
							Datum value);
extern bool key_range_scores(KeyRange range, const Shape *shape, Datum *best, Datum *worst);

#endif
