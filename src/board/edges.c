/*-------------------------------------------------------------------------
 *
 * edges.c
 *	  Choosing the buckets of a fitted board.
 *
 * Going down from the top, each bucket takes as many pieces as two limits allow,
 * both relative to its rank: the share that it holds, which is the width of its
 * bounds, and the error of a straight line through it.  The second one is what
 * gives spikes, gaps and thin tails buckets of their own.  Bisection finds the
 * tightest limits with which the buckets suffice.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/curve.h"
#include "board/fit.h"

/* Left free for the buckets that later changes open. */
#define SPARE_BUCKETS 32

/*
 * The bisection chooses the error, and the share follows from it: this many times
 * the error while that is under about GOOD_SHARE, then rising slowly until the
 * two are equal.
 */
#define SHARE_PER_ERROR 8
#define GOOD_SHARE 0.01

/* With the greatest error, any keys at all take under 300 buckets. */
#define LEAST_ERROR (1.0 / PIECE_DIVISOR / SHARE_PER_ERROR)
#define GREATEST_ERROR 0.16
#define BISECTIONS 8

/*
 * Bounds are promised to be within this share or this allowance.  Allowances add
 * up over shards, so one is used only when the share is about to be missed.
 */
#define PROMISED_SHARE 0.02
#define PROMISED_ALLOWANCE 50
#define SHARE_WITHOUT_ALLOWANCE 0.018

/*
 * Most entries are far from the top, so errors there make up the mean.  The allowed
 * error therefore shrinks with the rank, at the last place to 1 / (1 + BULK_WEIGHT)
 * of the top's, but not below BULK_ERROR.
 */
#define BULK_WEIGHT 8
#define BULK_ERROR 0.001

typedef struct Packer
{
	Board *board;
	double share;
	double error;
	uint32 allowance;
	BoardKey ceiling; /* of the next bucket */
	uint32 buckets;	  /* so far; may pass the board's room */
} Packer;

/*
 * A bucket's estimate is about a straight line, whose slope is its density.  A cone is
 * the range of densities whose line stays close enough to every key so far.
 */
typedef struct Cone
{
	double least;
	double most;
} Cone;

/* A way to end a bucket. */
typedef struct Ending
{
	const Piece *next;
	BoardKey floor;
	uint32 count;
} Ending;

/* Adds the next bucket, or only counts it if the board has no room. */
static void
emit(Packer *packer, BoardKey floor, uint32 count)
{
	if (packer->buckets < packer->board->room.buckets)
	{
		board_floors(packer->board)[packer->buckets] = floor;
		board_counts(packer->board).counts[packer->buckets] = count;
	}
	packer->buckets++;
	packer->ceiling = floor - 1;
}

/* Have the buckets so far used some of the spare ones? */
static bool
is_over_budget(const Packer *packer)
{
	return packer->buckets > packer->board->room.buckets - SPARE_BUCKETS;
}

/* Returns how far a key lies under the ceiling of the bucket that is being made. */
static inline double
depth_of(const Packer *packer, BoardKey key)
{
	if (packer->board->spec.float_keys && key != packer->ceiling)
		return curve_value(packer->ceiling) - curve_value(key);
	return (double) (packer->ceiling - key);
}

/*
 * Drops from a cone the densities whose estimate at this depth would miss "better",
 * the true number of the bucket's entries above it, by more than "error".
 */
static inline void
narrow(Cone *cone, double depth, double better, double error)
{
	if (depth != 0)
	{
		double per_depth = 1 / depth;

		cone->least = Max(cone->least, (better - error) * per_depth);
		cone->most = Min(cone->most, (better + error) * per_depth);
	}
}

/*
 * Would a bucket with this floor and count estimate well enough, that is, is its
 * density inside the cone?  It always is when the share alone keeps the error small
 * enough.
 */
static inline bool
admits(const Packer *packer, Cone cone, BoardKey floor, double count)
{
	double width = depth_of(packer, floor - 1);

	return packer->error >= packer->share ||
		   (count >= cone.least * width && count <= cone.most * width);
}

/* Returns by how many entries an estimate may miss in a bucket that starts at this rank. */
static double
allowed_miss(const Packer *packer, double rank)
{
	double error = packer->error / (1 + BULK_WEIGHT * rank / packer->board->entries);

	return Max(error, Min(packer->error, BULK_ERROR)) * rank + 0.5;
}

/*
 * Returns the longest bucket that starts with the piece "first" and keeps both limits,
 * or one with a count of zero if there is none.  A floor just above the next piece is
 * preferred: that piece's best key is then a ceiling, which ranks exactly, and evenly
 * spaced keys all lie on the line.
 */
static Ending
longest_bucket(const Packer *packer, const Piece *first, const Piece *end)
{
	double rank = (double) first->better + 1;
	double error = allowed_miss(packer, rank);
	double most = Max(packer->share * rank, packer->allowance);
	Ending ending = {first, first->best + 1, 0};
	Cone cone = {0, INFINITY};
	uint32 count = 0;

	for (const Piece *piece = first; piece < end; piece++)
	{
		if ((double) count + piece->count > most)
			break;
		narrow(&cone, depth_of(packer, piece->best), count, error);
		count += piece->count;
		if (piece->worst != piece->best)
			narrow(&cone, depth_of(packer, piece->worst), count - 1, error);

		if (piece + 1 < end && admits(packer, cone, piece[1].best + 1, count))
			ending = (Ending){piece + 1, piece[1].best + 1, count};
		else if (admits(packer, cone, piece->worst, count))
			ending = (Ending){piece + 1, piece->worst, count};
	}
	return ending;
}

/*
 * Makes buckets for these pieces, from the packer's ceiling down to "floor".  The keys
 * above the first piece and below the last get empty buckets.
 */
static void
pack_range(Packer *packer, const Piece *piece, const Piece *end, BoardKey floor)
{
	if (piece < end && piece->best < packer->ceiling)
		emit(packer, piece->best + 1, 0);

	while (piece < end && !is_over_budget(packer))
	{
		Ending ending = longest_bucket(packer, piece, end);

		if (ending.count == 0 && piece->best == packer->ceiling)
			ending = (Ending){piece + 1, piece->worst, piece->count};
		emit(packer, ending.floor, ending.count);
		piece = ending.next;
	}
	if (packer->buckets == 0 || packer->ceiling != floor - 1)
		emit(packer, floor, 0);
}

/* Writes the buckets for one choice of limits; false if they are too many. */
static bool
pack(Board *board, const Piece *pieces, const Piece *end, double error)
{
	Packer packer = {.board = board, .error = error, .ceiling = PG_UINT64_MAX};

	packer.share = Min(SHARE_PER_ERROR * error, Max(GOOD_SHARE + error / 2, error));
	packer.allowance = packer.share > SHARE_WITHOUT_ALLOWANCE ? PROMISED_ALLOWANCE : 0;
	if (board->lows > 0)
	{
		const Piece *under = end;

		while (under > pieces && under[-1].best < board->low_ceiling)
			under--;
		pack_range(&packer, pieces, under, board->low_ceiling + 1);
		board->low_bucket = packer.buckets;
		emit(&packer, board_low_floor(board),
			 counters_sum(board_lows(board).totals, counters_blocks(board->lows)));
		pieces = under;
	}
	pack_range(&packer, pieces, end, 0);
	board->buckets = packer.buckets;
	board->fit_share = (float) packer.share;
	board->fit_allowance = packer.allowance;
	return !is_over_budget(&packer);
}

/* Packs with the least error that needs no more buckets than there are. */
static void
pack_tightly(Board *board, const Piece *pieces, const Piece *end)
{
	double too_tight = LEAST_ERROR;
	double enough = PROMISED_SHARE;

	if (pack(board, pieces, end, too_tight))
		return;
	if (!pack(board, pieces, end, enough))
	{
		too_tight = enough;
		enough = GREATEST_ERROR;
	}
	for (int i = 0; i < BISECTIONS; i++)
	{
		double middle = sqrt(too_tight * enough);

		if (pack(board, pieces, end, middle))
			enough = middle;
		else
			too_tight = middle;
	}
	pack(board, pieces, end, enough);
}

/* Gives a board its buckets, from the pieces of all keys below the cut but the low scores. */
void
board_place_edges(Board *board, const Piece *pieces, int count)
{
	Counters counters = board_counts(board);

	pack_tightly(board, pieces, pieces + count);
	memset(&counters.counts[board->buckets], 0,
		   (board->room.buckets - board->buckets) * sizeof(uint32));
	counters_retotal(counters, 0, board->buckets);
}
