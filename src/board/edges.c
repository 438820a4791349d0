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

/* The share is a multiple of the error, but yields to it from GOOD_SHARE on. */
#define SHARE_PER_ERROR 8
#define GOOD_SHARE 0.01

/* With the greatest error, any keys at all take under 300 buckets. */
#define LEAST_ERROR (1.0 / PIECE_DIVISOR / SHARE_PER_ERROR)
#define GREATEST_ERROR 0.16
#define BISECTIONS 9

typedef struct Packer
{
	Board *board;
	double share;
	double error;
	BoardKey ceiling; /* of the next bucket */
	uint32 buckets;	  /* so far; may pass the board's room */
} Packer;

/* The densities with which a straight line stays close to the keys so far. */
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

static bool
is_over_budget(const Packer *packer)
{
	return packer->buckets > packer->board->room.buckets - SPARE_BUCKETS;
}

static inline double
depth_of(const Packer *packer, BoardKey key)
{
	if (packer->board->spec.float_keys && key != packer->ceiling)
		return curve_value(packer->ceiling) - curve_value(key);
	return (double) (packer->ceiling - key);
}

/* The line must pass within "error" of "better" entries at this depth. */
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

static inline bool
admits(const Packer *packer, Cone cone, BoardKey floor, double count)
{
	double width = depth_of(packer, floor - 1);

	return packer->error >= packer->share ||
		   (count >= cone.least * width && count <= cone.most * width);
}

/*
 * The longest bucket that starts with "first", which is empty if none will do.
 * It is best to end just above the next key: then that key is exact, and evenly
 * spaced keys all lie on the line.
 */
static Ending
longest_bucket(const Packer *packer, const Piece *first, const Piece *end)
{
	double rank = (double) first->better + 1;
	double error = packer->error * rank + 0.5;
	Ending ending = {first, first->best + 1, 0};
	Cone cone = {0, INFINITY};
	uint32 count = 0;

	for (const Piece *piece = first; piece < end; piece++)
	{
		if ((double) count + piece->count > packer->share * rank)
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

/* Covers the keys down to "floor", with empty buckets outside the pieces. */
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
	if (board->lows > 0)
	{
		const Piece *under = end;

		while (under > pieces && under[-1].best < board->low_ceiling)
			under--;
		pack_range(&packer, pieces, under, board->low_ceiling + 1);
		board->low_bucket = packer.buckets;
		emit(&packer, board_low_floor(board),
			 tally_sum(board_lows(board).totals, tally_blocks(board->lows)));
		pieces = under;
	}
	pack_range(&packer, pieces, end, 0);
	board->buckets = packer.buckets;
	board->fit_share = (float) packer.share;
	return !is_over_budget(&packer);
}

void
board_place_edges(Board *board, const Piece *pieces, int count)
{
	Tally tally = board_counts(board);
	double too_tight = LEAST_ERROR;
	double enough = GREATEST_ERROR;

	if (!pack(board, pieces, pieces + count, too_tight))
	{
		for (int i = 0; i < BISECTIONS; i++)
		{
			double middle = sqrt(too_tight * enough);

			if (pack(board, pieces, pieces + count, middle))
				enough = middle;
			else
				too_tight = middle;
		}
		pack(board, pieces, pieces + count, enough);
	}
	memset(&tally.counts[board->buckets], 0,
		   (board->room.buckets - board->buckets) * sizeof(uint32));
	tally_retotal(tally, 0, board->buckets);
}
