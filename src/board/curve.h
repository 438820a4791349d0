/*-------------------------------------------------------------------------
 *
 * curve.h
 *	  Where inside a bucket its entries are taken to lie.
 *
 * Density is a broken line through the bucket's ceiling, centre and floor, and
 * the estimate is the area under it from the ceiling to the key.  A key's
 * position is rounded once, by steps that keep order; from there on all is exact
 * in integers.  So rounding cannot make an estimate run backwards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CURVE_H
#define APPROX_RANK_CURVE_H

#include "board/layout.h"

#define CURVE_POSITION_BITS 20
#define CURVE_END (INT64CONST(1) << CURVE_POSITION_BITS)
#define CURVE_SCALE_BITS 42
#define CURVE_HEIGHT_BITS 12
#define CURVE_FLAT (1 << CURVE_HEIGHT_BITS)

typedef struct Curve
{
	/* A position is the distance from the ceiling, times a scale. */
	union
	{
		struct
		{
			BoardKey ceiling;
			uint64 scale; /* with CURVE_SCALE_BITS after the point */
		} key;
		struct
		{
			double ceiling;
			double scale;
		} value;
	} by;
	uint32 better; /* entries above the bucket */
	uint32 count;  /* zero if the bucket is exact */
	int16 height;  /* of the line at the ceiling */
	int16 rise;	   /* from there to the centre */
	int16 bend;	   /* how much more it rises in the second half */
	uint8 shift;   /* makes a distance in keys fit 32 bits */
	bool by_value;
} Curve;

/*
 * Returns a float key's value, for measuring distances.  On an ascending board this is
 * the negated score, which gives the same distances.
 */
static inline double
curve_value(BoardKey key)
{
	return board_key_to_float(key, false);
}

/* Returns how far down its bucket a key lies: from 0 at the ceiling to at most CURVE_END. */
static inline int64
curve_position(const Curve *curve, BoardKey key)
{
	uint64 distance;

	if (curve->by_value)
		return (int64) ((curve->by.value.ceiling - curve_value(key)) * curve->by.value.scale);
	distance = (curve->by.key.ceiling - key) >> curve->shift;
	return (int64) (distance * curve->by.key.scale >> CURVE_SCALE_BITS);
}

/* The estimate of how many entries are better than a key in the bucket. */
static inline int64
curve_better(const Curve *curve, BoardKey key)
{
	int64 position = curve_position(curve, key);
	int64 past_centre = Max(position - CURVE_END / 2, 0);
	uint64 area = (curve->height * CURVE_END + curve->rise * position) * position +
				  curve->bend * past_centre * past_centre;
	uint64 fraction = area >> (2 * CURVE_POSITION_BITS + CURVE_HEIGHT_BITS - 31);
	uint64 inside = (fraction * curve->count + (1 << 30)) >> 31;

	/* An entry with this very key would not be better than itself. */
	return (int64) (curve->better + Min(inside, (uint32) (curve->count - 1)));
}

extern void board_curves(const Board *board, uint32 first, uint32 count, int64 better,
						 Curve *curves);

#endif
