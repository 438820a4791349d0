/*-------------------------------------------------------------------------
 *
 * score.h
 *	  Scores and tie-breaks in SQL's types, to keys and back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCORE_H
#define APPROX_RANK_SCORE_H

#include "fmgr.h"

#include "image/image.h"

/* Where a value falls among the keys: those above "key" are better than it. */
typedef struct SearchKey
{
	BoardKey key;
	bool below_all; /* even key zero is better */
} SearchKey;

/* An interval's key counts microseconds, and its score seconds. */
#define INTERVAL_SCALE 6

static inline bool
score_is_integer(const Shape *shape)
{
	return shape->score_type <= SCORE_INT8;
}

extern bool score_classify(Oid type, int32 typmod, Shape *shape);
extern BoardKey score_to_key(const Shape *shape, Datum score);
extern Datum score_from_key(const Shape *shape, BoardKey key);
extern Datum score_key_to_datum(const Shape *shape, BoardKey key, bool *exact);

extern bool tie_classify(Oid type, int32 typmod, TieColumn *column);
extern uint64 tie_to_key(const TieColumn *column, Datum value);
extern Datum tie_key_to_datum(const TieColumn *column, uint64 key, bool *exact);

extern Datum score_parse(PGFunction input, const char *text);
extern Datum score_scaled_numeric(int64 units, int scale);

/* search_key.c */
extern SearchKey score_search_key(const Shape *shape, Oid type, Datum value);

#endif
