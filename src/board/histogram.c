/*-------------------------------------------------------------------------
 *
 * histogram.c
 *	  Counting unlisted entries in buckets and low counters.
 *
 * A bucket that holds entries cannot be split, as nobody knows where they lie.
 * An empty one can: the first entry to arrive gets a bucket of its own key, which
 * keeps gaps and the outer edges exact.  fold.c makes the room for that.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* A bucket that holds less than this part of its rank may be stretched. */
#define LIGHT_DIVISOR 256

/* Splits a bucket at "floor".  The upper part is a new, empty bucket; the lower keeps the count. */
static void
split_off(Board *board, uint32 bucket, BoardKey floor)
{
	BoardKey *floors = board_floors(board);
	Counters counters = board_counts(board);
	uint32 after = board->buckets - bucket;

	Assert(board->buckets < board->room.buckets);
	memmove(&floors[bucket + 1], &floors[bucket], after * sizeof(BoardKey));
	memmove(&counters.counts[bucket + 1], &counters.counts[bucket], after * sizeof(uint32));
	floors[bucket] = floor;
	counters.counts[bucket] = 0;
	board->buckets++;
	board->floors_version++;
	if (board->low_bucket != BOARD_NO_BUCKET && board->low_bucket >= bucket)
		board->low_bucket++;

	/* Each later block took one counter from the one before and passed one on. */
	for (uint32 start = (bucket / COUNTERS_BLOCK + 1) * COUNTERS_BLOCK; start < board->buckets;
		 start += COUNTERS_BLOCK)
	{
		counters.totals[start / COUNTERS_BLOCK - 1] -= counters.counts[start];
		counters.totals[start / COUNTERS_BLOCK] += counters.counts[start];
	}
}

/* Makes an empty histogram: one bucket, or three around the low scores. */
void
board_histogram_init(Board *board)
{
	memset((char *) board + board->counts_offset, 0, board->list_offset - board->counts_offset);
	board_floors(board)[0] = 0;
	board->buckets = 1;
	if (board->lows > 0)
	{
		split_off(board, 0, board->low_ceiling + 1);
		split_off(board, 1, board_low_floor(board));
		board->low_bucket = 1;
	}
}

/* Returns a key's bucket, after making room to split it in three. */
static uint32
bucket_to_split(Board *board, BoardKey key)
{
	if (board->buckets + 2 > board->room.buckets)
		board_fold(board);
	return board_bucket_of(board, key);
}

/* Is this an ordinary bucket that holds from one to "most" entries? */
static bool
can_stretch(const Board *board, uint32 bucket, int64 most)
{
	uint32 count = board_counts(board).counts[bucket];

	return bucket != board->low_bucket && count > 0 && count <= most;
}

/*
 * Extends a light neighbour of an empty bucket to a key, and returns it, or
 * BOARD_NO_BUCKET.  That is cheaper than opening buckets which the next fold
 * would close again.
 */
static uint32
stretch_neighbour(Board *board, uint32 bucket, BoardKey key, uint32 count)
{
	BoardKey *floors = board_floors(board);
	int64 better = board_above_histogram(board) + counters_before(board_counts(board), bucket);
	int64 most = better / LIGHT_DIVISOR - count;

	if (bucket > 0 && key > floors[bucket] && can_stretch(board, bucket - 1, most))
	{
		floors[bucket - 1] = key;
		return bucket - 1;
	}
	if (bucket + 1 < board->buckets && key < board_ceiling(board, bucket) &&
		can_stretch(board, bucket + 1, most))
	{
		floors[bucket] = key + 1;
		return bucket + 1;
	}
	return BOARD_NO_BUCKET;
}

/* Chooses a narrower bucket for entries that fall into a wide, empty one. */
static pg_noinline uint32
open_bucket(Board *board, uint32 bucket, BoardKey key, uint32 count)
{
	board->floors_version++;
	if (board->buckets > board->room.buckets / 4 * 3)
	{
		uint32 neighbour = stretch_neighbour(board, bucket, key, count);

		if (neighbour != BOARD_NO_BUCKET)
			return neighbour;
	}

	/* A fold may join this bucket to one that holds entries. */
	bucket = bucket_to_split(board, key);
	if (board_counts(board).counts[bucket] > 0)
		return bucket;
	if (key < board_ceiling(board, bucket))
		split_off(board, bucket++, key + 1);
	if (key > board_floors(board)[bucket])
		split_off(board, bucket, key);
	return bucket;
}

/* Adds to a low score's counter, and to the bucket that spans the low scores. */
static void
count_low(Board *board, BoardKey key, int64 amount)
{
	counters_add(board_lows(board), board->low_ceiling - key, amount);
	counters_add(board_counts(board), board->low_bucket, amount);
	board->lows_version++;
}

/* Counts entries whose key is below the cut. */
void
board_histogram_add(Board *board, BoardKey key, uint32 count)
{
	uint32 bucket;

	if (board_key_is_low(board, key))
	{
		count_low(board, key, count);
		return;
	}
	bucket = board_bucket_of(board, key);
	if (unlikely(board_counts(board).counts[bucket] == 0) &&
		board_floors(board)[bucket] < board_ceiling(board, bucket))
		bucket = open_bucket(board, bucket, key, count);
	counters_add(board_counts(board), bucket, count);
}

/*
 * Takes entries off a key's counter, and returns how many are left on it.  If it has
 * too few, the result is negative and nothing changes.
 */
int64
board_histogram_remove(Board *board, BoardKey key, uint32 count)
{
	uint32 bucket;
	int64 left;

	if (board_key_is_low(board, key))
	{
		left = (int64) board_lows(board).counts[board->low_ceiling - key] - count;
		if (left >= 0)
			count_low(board, key, -(int64) count);
		return left;
	}
	bucket = board_bucket_of(board, key);
	left = (int64) board_counts(board).counts[bucket] - count;
	if (left >= 0)
		counters_add(board_counts(board), bucket, -(int64) count);
	return left;
}

/* The best key that an entry in the histogram may have; it must hold one. */
BoardKey
board_histogram_best(const Board *board)
{
	uint32 bucket = counters_find(board_counts(board), 0);

	if (bucket == board->low_bucket)
		return board->low_ceiling - counters_find(board_lows(board), 0);
	return board_ceiling(board, bucket);
}

/*
 * Lowers the ceiling of the first occupied bucket to below "key", so that it does not
 * reach the cut.  The caller knows that the histogram has entries, all worse than the
 * key.  Returns false if the counters say otherwise.
 */
bool
board_histogram_clip(Board *board, BoardKey key)
{
	uint32 bucket = bucket_to_split(board, key);

	if (board_bucket_uncertainty(board, bucket) > 0 && key > board_floors(board)[bucket])
		split_off(board, bucket, key);
	return board_histogram_best(board) < key;
}
