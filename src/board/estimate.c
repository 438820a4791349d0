/*-------------------------------------------------------------------------
 *
 * estimate.c
 *	  How many entries are better than a key: the bounds and the estimate.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <float.h>

#include "board/curve.h"
#include "port/pg_bitutils.h"

/* Beside a neighbour this many times denser or thinner, a line would mislead. */
#define STEEP 2.0

/* The reciprocal of anything narrower could overflow. */
#define NARROWEST 1e-290

/* A bucket's range and density; both are zero where there is no bucket. */
typedef struct Extent
{
	double width;
	double count;
	bool by_value;
} Extent;

/* Measures a bucket: floats by value, unless that gives no usable number, and else by key. */
static inline Extent
extent_of(const Board *board, uint32 bucket)
{
	Extent extent = {0};
	BoardKey ceiling;
	BoardKey floor;

	if (bucket >= board->buckets)
		return extent;
	ceiling = board_ceiling(board, bucket);
	floor = board_floors(board)[bucket];
	extent.count = board_counts(board).counts[bucket];
	if (board->spec.float_keys)
	{
		extent.width = curve_value(ceiling) - curve_value(floor - 1);
		extent.by_value = extent.width >= NARROWEST && extent.width <= DBL_MAX;
	}
	if (!extent.by_value)
		extent.width = (double) (ceiling - floor) + 1;
	return extent;
}

/*
 * Returns a neighbour's density divided by a bucket's own: zero if the neighbour is
 * empty, and NaN if their widths are in different units.
 */
static inline double
density_ratio(Extent neighbour, Extent own)
{
	if (neighbour.count == 0)
		return 0;
	if (neighbour.by_value != own.by_value)
		return NAN;
	return (neighbour.count * own.width) / (own.count * neighbour.width);
}

/* Is a neighbour's density near enough to draw a line to?  False for NaN. */
static inline bool
is_gentle(double ratio)
{
	return ratio >= 1 / STEEP && ratio <= STEEP;
}

/*
 * Sets a curve's density line from its neighbours' density ratios.
 *
 * At each edge the line meets the mean of the two densities, and its centre
 * keeps the bucket's area.  With one neighbour it goes straight on.  It stays
 * flat on a peak, which it would sharpen, and beside a steep neighbour.
 */
static inline void
draw_line(Curve *curve, double above, double below)
{
	int at_ceiling = CURVE_FLAT;
	int at_floor = CURVE_FLAT;
	int at_centre;

	if (above == 0)
		above = 2 - below;
	else if (below == 0)
		below = 2 - above;

	/* Even heights make the centre's a whole number. */
	if (is_gentle(above) && is_gentle(below) && (above >= 1 || below >= 1))
	{
		at_ceiling = 2 * (int) ((above + 1) * (CURVE_FLAT / 4.0));
		at_floor = 2 * (int) ((below + 1) * (CURVE_FLAT / 4.0));
	}
	at_centre = 2 * CURVE_FLAT - (at_ceiling + at_floor) / 2;
	curve->height = (int16) at_ceiling;
	curve->rise = (int16) (at_centre - at_ceiling);
	curve->bend = (int16) (at_floor - 2 * at_centre + at_ceiling);
}

/* Sets how a curve turns a key into a position in its bucket. */
static inline void
set_scale(Curve *curve, BoardKey ceiling, BoardKey floor, Extent extent)
{
	curve->by_value = extent.by_value;
	curve->shift = pg_leftmost_one_pos64((ceiling - floor) >> 31 | 1);
	if (extent.by_value)
	{
		curve->by.value.ceiling = curve_value(ceiling);
		curve->by.value.scale = CURVE_END / extent.width;
	}
	else
	{
		int64 steps = (int64) ((ceiling - floor) >> curve->shift) + 1;

		curve->by.key.ceiling = ceiling;
		curve->by.key.scale = (int64) ((CURVE_END << CURVE_SCALE_BITS) / (double) steps);
	}
}

/*
 * The curves of "count" buckets from "first" on, above which lie "better"
 * entries.  Never inlined, so that every caller gets the same rounding.
 */
pg_noinline void
board_curves(const Board *board, uint32 first, uint32 count, int64 better, Curve *curves)
{
	Extent above = extent_of(board, first - 1);
	Extent own = extent_of(board, first);

	for (uint32 i = 0; i < count; i++)
	{
		uint32 bucket = first + i;
		Curve *curve = &curves[i];
		Extent below = extent_of(board, bucket + 1);

		set_scale(curve, board_ceiling(board, bucket), board_floors(board)[bucket], own);
		curve->better = (uint32) better;
		curve->count = board_bucket_uncertainty(board, bucket);
		if (curve->count > 0)
			draw_line(curve, density_ratio(above, own), density_ratio(below, own));
		else
			draw_line(curve, 1, 1);

		better += board_counts(board).counts[bucket];
		above = own;
		own = below;
	}
}

/* Returns the bounds of a count that is known. */
static BoardBounds
exactly(int64 better)
{
	return (BoardBounds){better, better, better};
}

/* Returns how many entries have a strictly better key: an estimate, and true bounds. */
BoardBounds
board_better(const Board *board, BoardKey key)
{
	uint32 bucket;
	int64 better;
	Curve curve;

	if (key >= board->cut_key)
		return exactly(board_list_better(board, key));

	bucket = board_bucket_of(board, key);
	better = board_above_histogram(board) + counters_before(board_counts(board), bucket);
	if (bucket == board->low_bucket)
		return exactly(better + counters_before(board_lows(board), board->low_ceiling - key));
	if (board_bucket_uncertainty(board, bucket) == 0 || key == board_ceiling(board, bucket))
		return exactly(better);

	board_curves(board, bucket, 1, better, &curve);
	return (BoardBounds){curve_better(&curve, key), better, better + curve.count};
}
