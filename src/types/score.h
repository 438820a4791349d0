/*-------------------------------------------------------------------------
 *
 * score.h
 *	  Scores in SQL's types, to keys and back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCORE_H
#define APPROX_RANK_SCORE_H

#include "image/image.h"

/* Where a value falls among the keys: those above "key" are better. */
typedef struct SearchKey
{
	BoardKey key;
	bool below_all; /* even key zero is better */
} SearchKey;

static inline bool
score_is_integer(const Shape *shape)
{
	return shape->score_type <= SCORE_INT8;
}

extern bool score_classify(Oid type, int32 typmod, Shape *shape);
extern BoardKey score_to_key(const Shape *shape, Datum score);
extern Datum score_scaled_numeric(int64 units, int scale);
extern Datum score_from_key(const Shape *shape, BoardKey key);

/* In search.c.  "type" is a base type, with varchar given as text. */
extern SearchKey score_search_key(const Shape *shape, Oid type, Datum value);

#endif
