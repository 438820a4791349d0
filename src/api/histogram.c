/*-------------------------------------------------------------------------
 *
 * histogram.c
 *	  approx_rank_histogram(): a board in bins of equal width.
 *
 * Bins are laid out by ordinals: keys as they are when higher is better, so
 * that they rise with the score.  Both ends of a bin belong to it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>

#include "api/arguments.h"
#include "api/call_cache.h"
#include "api/rows.h"
#include "citus/reads.h"

#define MAX_BINS 10000
#define BAR_WIDTH 40

PG_FUNCTION_INFO_V1(approx_rank_histogram_v1);

typedef struct Bin
{
	uint64 low;
	uint64 high;
	int64 entries;
} Bin;

/* Turn a key into an ordinal, or an ordinal into a key. */
static uint64
flip(const Ranking *ranking, uint64 key_or_ordinal)
{
	return board_key_flip(key_or_ordinal, ranking->shape->spec.ascending);
}

/*
 * Estimate how many entries have a smaller ordinal than each of some, and return how many
 * there are in all.  Those figures are of one state, also where the shards are asked.
 */
static int64
count_below(const Ranking *ranking, const uint64 *ordinals, int count, int64 *below)
{
	bool ascending = ranking->shape->spec.ascending;
	SearchKey *keys = palloc(count * sizeof(SearchKey));
	Standing *standings = palloc(count * sizeof(Standing));
	int64 entries = ranking->entries;

	for (int i = 0; i < count; i++)
		keys[i] = (SearchKey){.key = ascending ? ~ordinals[i] : ordinals[i] - 1,
							  .below_all = !ascending && ordinals[i] == 0};
	if (ranking->asks)
		entries = shards_standings(ranking, keys, count, standings);
	for (int i = 0; i < count; i++)
	{
		int64 better =
			ranking->asks ? standings[i].better : ranking_bounds(ranking, keys[i]).estimate;

		below[i] = ascending ? better : entries - better;
	}
	return entries;
}

/* Estimate how many entries have a smaller ordinal. */
static int64
entries_below(const Ranking *ranking, uint64 ordinal)
{
	int64 below;

	(void) count_below(ranking, &ordinal, 1, &below);
	return below;
}

/* Return the ordinal in a place, counted from 1.  A shard's board may have shrunk meanwhile. */
static uint64
ordinal_at(const Ranking *ranking, int64 place)
{
	BoardKey key;

	while (!reads_key_at(ranking, place, &key) && place > 1)
		place = Max(Min(place - 1, shards_standings(ranking, NULL, 0, NULL)), 1);
	return flip(ranking, key);
}

/* Return the ordinal of the nth lowest entry, counted from 1. */
static uint64
nth_lowest(const Ranking *ranking, int64 n)
{
	return ordinal_at(ranking,
					  Max(ranking->shape->spec.ascending ? n : ranking->entries + 1 - n, 1));
}

/* Return the range to divide into bins.  Infinities and NaN join the bins at its ends. */
static Bin
finite_range(const Ranking *ranking, Bin whole)
{
	const Shape *shape = ranking->shape;
	uint64 least = shape->spec.float_keys ? board_key_from_float(-DBL_MAX, false) : 0;
	uint64 most = shape->spec.float_keys ? board_key_from_float(DBL_MAX, false)
										 : PG_UINT64_MAX - (shape->score_type == SCORE_DECIMAL);
	int64 too_low = entries_below(ranking, least);
	int64 not_too_high = whole.high > most ? entries_below(ranking, most + 1) : ranking->entries;

	if (too_low >= not_too_high)
		return (Bin){whole.low, whole.low, 0};
	if (whole.low < least)
		whole.low = nth_lowest(ranking, too_low + 1);
	if (whole.high > most)
		whole.high = nth_lowest(ranking, not_too_high);
	return whole;
}

/* Work out where bin number "index" starts, and where the one before it ends. */
static void
find_edge(const Shape *shape, Bin range, int index, int bins, uint64 *start, uint64 *before)
{
	uint64 span = range.high - range.low;

	if (shape->spec.float_keys)
	{
		double share = (double) index / bins;
		double edge = board_key_to_float(range.low, false) * (1 - share) +
					  board_key_to_float(range.high, false) * share;
		bool narrow = shape->score_type == SCORE_FLOAT4;

		*start = board_key_from_float(narrow ? (float) edge : edge, false);
		*before = board_key_from_float(
			narrow ? nextafterf((float) edge, -FLT_MAX) : nextafter(edge, -DBL_MAX), false);
		return;
	}
	*start = range.low + span / bins * index + (span % bins + 1) * index / bins;
	*before = *start - 1;
}

/*
 * Fill in the bins and return their number, which is less than wanted if the
 * range is too narrow.
 */
static int
lay_out_bins(const Ranking *ranking, Bin *bins, int wanted)
{
	uint64 best = ordinal_at(ranking, 1);
	uint64 worst = ranking->asks ? ordinal_at(ranking, ranking->entries)
								 : flip(ranking, ranking_floor(ranking));
	Bin whole = {Min(best, worst), Max(best, worst), 0};
	Bin range = finite_range(ranking, whole);
	uint64 *starts = palloc(wanted * sizeof(uint64));
	int64 *below = palloc(wanted * sizeof(int64));
	int count = 0;

	bins[0].low = whole.low;
	for (int i = 1; i < wanted && range.low < range.high; i++)
	{
		uint64 start;
		uint64 before;

		find_edge(ranking->shape, range, i, wanted, &start, &before);
		if (start <= Max(bins[count].low, range.low) || start > range.high)
			continue;
		bins[count].high = before;
		starts[count] = start;
		bins[++count].low = start;
	}
	bins[count].high = whole.high;
	below[count] = count_below(ranking, starts, count, below);
	for (int i = 0; i <= count; i++)
		bins[i].entries = below[i] - (i > 0 ? below[i - 1] : 0);
	return count + 1;
}

/* Return the bins with the best scores first, as in a list. */
Datum
approx_rank_histogram_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	Ranking *ranking = call_ranking(call, fcinfo, READ_RANKS);
	ResultRow row = {0};
	int64 fullest = 1;
	Bin *bins;
	int count;

	argument_require(fcinfo, 1, "bins");
	count = (int) argument_in_range(PG_GETARG_INT64(1), "bins", 1, MAX_BINS);
	bins = palloc(count * sizeof(Bin));
	if (ranking != NULL && ranking->asks)
		ranking->entries = shards_standings(ranking, NULL, 0, NULL);
	count = ranking != NULL && ranking->entries > 0 ? lay_out_bins(ranking, bins, count) : 0;
	for (int i = 0; i < count; i++)
		fullest = Max(fullest, bins[i].entries);

	rows_begin(fcinfo);
	for (int i = 0; i < count; i++)
	{
		const Bin *bin = &bins[ranking->shape->spec.ascending ? i : count - 1 - i];
		char bar[BAR_WIDTH + 1] = {0};

		memset(bar, '#', (bin->entries * BAR_WIDTH + fullest - 1) / fullest);
		row_add(&row, score_from_key(ranking->shape, flip(ranking, bin->low)));
		row_add(&row, score_from_key(ranking->shape, flip(ranking, bin->high)));
		row_add(&row, Int64GetDatum(bin->entries));
		row_add_text(&row, bar);
		rows_put(fcinfo, &row);
	}
	return (Datum) 0;
}
