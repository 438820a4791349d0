/*-------------------------------------------------------------------------
 *
 * index.c
 *	  Many estimates from one board, each in a few nanoseconds.
 *
 * The index holds every bucket's curve, the running sums of the low counters, and
 * a table that leads from a key to its bucket or close to it.  The table's cells
 * are even steps in the logarithm of a key's distance from a base at one end of
 * the bulk of the entries.  That suits both bell shapes and long tails; where it
 * does not, a cell has many buckets and bisection finishes the job.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <float.h>

#include "board/curve.h"
#include "port/pg_bitutils.h"

#define CELLS 4096

/* The parts of the histogram's entries that lie outside the base, and up to the knee; see Scale. */
#define OUTSIDE (1.0 / 128)
#define KNEE (1.0 / 6)

/* Maps keys to cells, keeping their order. */
typedef struct Scale
{
	BoardKey mirror; /* all ones if keys are flipped, to start from the top */
	BoardKey base;	 /* lesser keys share this one's cell */
	BoardKey limit;	 /* and greater keys this one's */
	double base_value;
	double knee; /* steps are even up to here, then widen */
	int shift;
	bool by_value;
} Scale;

struct BoardIndex
{
	const Board *board;
	BoardKey cut_key;

	/* The rest is there only if some entries are unlisted. */
	Scale scale;
	const uint32 *low_better;	/* for each low key, within the low bucket */
	uint16 first_bucket[CELLS]; /* the best one that a cell touches */
	Curve curves[FLEXIBLE_ARRAY_MEMBER];
};

/* Returns a double's bits. */
static inline uint64
double_bits(double value)
{
	uint64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* Returns how far a key lies above the base, after clamping it to the scale's range. */
static inline double
distance_from_base(const Scale *scale, BoardKey key)
{
	if (unlikely(key - scale->base > scale->limit - scale->base))
		key = key < scale->base ? scale->base : scale->limit;
	if (scale->by_value)
		return curve_value(key) - scale->base_value;
	return (double) (int64) (key - scale->base);
}

/* A key's distance in logarithmic steps: the bits of a positive double rise with its logarithm. */
static inline uint64
steps_from_base(const Scale *scale, BoardKey key)
{
	double distance = distance_from_base(scale, key) + scale->knee;

	return (double_bits(distance) - double_bits(scale->knee)) >> scale->shift;
}

/* Returns a key's cell.  A better key never has a lower one. */
static inline uint64
cell_of(const Scale *scale, BoardKey key)
{
	return (steps_from_base(scale, key ^ scale->mirror) ^ scale->mirror) % CELLS;
}

/*
 * Returns about the key that has this part of the histogram's entries between it and
 * the end at which the scale starts.  It is a bucket's edge, flipped if the scale is
 * mirrored.
 */
static BoardKey
quantile(const Board *board, const Scale *scale, double part)
{
	Counters counters = board_counts(board);
	double counted = (double) (board->entries - board_above_histogram(board));
	uint32 bucket =
		counters_find(counters, (uint32) ((counted - 1) * (scale->mirror ? part : 1 - part)));

	return scale->mirror ? ~board_ceiling(board, bucket) : board_floors(board)[bucket];
}

/* Clamps a float key to the finite values. */
static BoardKey
nearest_finite(BoardKey key)
{
	key = Min(key, board_key_from_float(DBL_MAX, false));
	return Max(key, board_key_from_float(-DBL_MAX, false));
}

/* Fits a scale to the histogram, starting from its worst end, or if mirrored its best. */
static Scale
make_scale(const Board *board, bool mirrored)
{
	Scale scale = {.mirror = mirrored ? PG_UINT64_MAX : 0, .by_value = board->spec.float_keys};
	double knee;

	scale.base = quantile(board, &scale, OUTSIDE);
	scale.limit = Max(mirrored ? quantile(board, &scale, 1) : board->cut_key, scale.base);
	if (scale.by_value)
	{
		scale.base = nearest_finite(scale.base);
		scale.limit = nearest_finite(scale.limit);
		scale.base_value = curve_value(scale.base);
	}
	else if (scale.limit - scale.base > PG_INT64_MAX)
		scale.limit = scale.base + PG_INT64_MAX;

	/* With many ties at the base, settle for a small part of the range. */
	knee = distance_from_base(&scale, quantile(board, &scale, KNEE));
	if (knee == 0)
		knee = distance_from_base(&scale, scale.limit) / CELLS;
	scale.knee = Max(knee, DBL_MIN);
	scale.shift = pg_leftmost_one_pos64(steps_from_base(&scale, scale.limit) / (CELLS / 2) | 1);
	return scale;
}

/* Makes the scale that starts from the end nearer to the median, since cells are finest there. */
static Scale
choose_scale(const Board *board)
{
	Scale scale;

	if (board_above_histogram(board) == board->entries)
		return (Scale){.knee = 1};
	scale = make_scale(board, false);
	if (2 * distance_from_base(&scale, quantile(board, &scale, 0.5)) >
		distance_from_base(&scale, quantile(board, &scale, 1 - OUTSIDE)))
		return make_scale(board, true);
	return scale;
}

/* Finds the first bucket of every cell. */
static void
fill_table(BoardIndex *index, const Board *board)
{
	const BoardKey *floors = board_floors(board);
	uint16 above = 0;

	memset(index->first_bucket, 0, sizeof(index->first_bucket));
	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
		index->first_bucket[cell_of(&index->scale, floors[bucket])]++;
	for (int cell = CELLS - 1; cell >= 0; cell--)
	{
		uint16 inside = index->first_bucket[cell];

		index->first_bucket[cell] = above;
		above += inside;
	}
}

/* Returns the size that board_index_build() needs. */
Size
board_index_size(const Board *board)
{
	if (board->room.buckets == 0)
		return offsetof(BoardIndex, scale);
	return offsetof(BoardIndex, curves) + board->room.buckets * sizeof(Curve) +
		   (board->lows + 1) * sizeof(uint32);
}

/* Builds an index, which is valid until the board changes or moves. */
void
board_index_build(BoardIndex *index, const Board *board)
{
	const uint32 *lows = board_lows(board).counts;
	uint32 *low_better;
	uint32 better = 0;

	index->board = board;
	index->cut_key = board->cut_key;
	if (board->listed == board->entries)
		return;

	index->scale = choose_scale(board);
	fill_table(index, board);
	board_curves(board, 0, board->buckets, board_above_histogram(board), index->curves);

	low_better = (uint32 *) &index->curves[board->buckets];
	low_better[0] = 0;
	for (uint32 low = 0; low < board->lows; low++)
	{
		low_better[low] = better;
		better += lows[low];
	}
	index->low_better = low_better;
}

/* Returns the estimate that board_better() would. */
int64
board_index_better(const BoardIndex *index, BoardKey key)
{
	const Board *board = index->board;
	const BoardKey *floors = board_floors(board);
	uint64 low = board->low_ceiling - key;
	uint64 cell;
	Size bucket;

	if (unlikely(key >= index->cut_key))
		return board_list_better(board, key);

	cell = cell_of(&index->scale, key);
	bucket = index->first_bucket[cell];

	/* Usually the cell's first bucket holds the key, so a predicted branch beats a mask here. */
	if (unlikely(floors[bucket] > key))
	{
		Size last = cell > 0 ? index->first_bucket[cell - 1] : board->buckets - 1;

		bucket += board_search_floors(&floors[bucket], last - bucket + 1, key);
	}

	/* To avoid a branch, a key that is no low score adds low_better[0], which is zero. */
	low &= -(uint64) (low < board->lows);
	return curve_better(&index->curves[bucket], key) + index->low_better[low];
}
