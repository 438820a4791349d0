/*-------------------------------------------------------------------------
 *
 * tolerance.c
 *	  How wide a board's bounds are, and whether a fit would narrow them.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/*
 * A new spike can put the estimate out by its whole size.  So a fit is due when
 * a bucket has gained this part of the tolerance, long before its bound breaks.
 */
#define GAIN 0.3
#define LEAST_ALARM 0.45

/* Small buckets swell and shrink by chance, by about their square root. */
#define CHANCE 3.0

/* A fit that missed the tolerance is retried once this part has changed. */
#define RETRY_DIVISOR 4

/* Returns the largest distance between the bounds of any key. */
int64
board_widest_bound(const Board *board)
{
	uint32 widest = 0;

	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
		widest = Max(widest, board_bucket_uncertainty(board, bucket));
	return widest;
}

/*
 * Would a fit narrow the bounds?  It would if a bucket is past the tolerance, or holds
 * more than the "alarm" share of its rank by more than chance explains.  If the last
 * fit could not reach the tolerance, another would not either, so until the board has
 * changed a good deal only a bucket that has grown well past that fit's share counts.
 */
bool
board_wants_fit(const Board *board, double tolerance, int allowance)
{
	const uint32 *counts = board_counts(board).counts;
	double rank = (double) board_above_histogram(board) + 1;
	double alarm = Max(board->fit_share + GAIN * tolerance, LEAST_ALARM * tolerance);
	bool reachable =
		(board->fit_share <= (float) tolerance && (int) board->fit_allowance <= allowance) ||
		board->changes > board->entries / RETRY_DIVISOR;
	double ignored = board->fit_allowance;

	if (board->changes == 0)
		return false;
	if (!reachable)
	{
		alarm = (1 + 2 * GAIN) * board->fit_share;
		ignored = Max(ignored, allowance);
	}

	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
	{
		double uncertainty = board_bucket_uncertainty(board, bucket);
		double excess = uncertainty - alarm * rank;

		if (reachable && uncertainty > Max(tolerance * rank, allowance))
			return true;
		if (excess > 0 && excess * excess > CHANCE * CHANCE * alarm * rank && uncertainty > ignored)
			return true;
		rank += counts[bucket];
	}
	return false;
}
