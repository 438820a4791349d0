/*-------------------------------------------------------------------------
 *
 * sort.c
 *	  Sorting keys, best first.
 *
 * A radix sort on each key's distance from the best one, so bits that all keys
 * share cost nothing.  It sorts by as many leading bits as should tell the keys
 * apart, and then sorts each group that they did not.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/board.h"
#include "port/pg_bitutils.h"

#define INSERTION_MAX 24
#define MAX_DIGIT_BITS 12
#define MAX_PASSES 3

static void
insertion_sort(BoardKey *keys, Size count)
{
	for (Size i = 1; i < count; i++)
	{
		BoardKey key = keys[i];
		Size place = i;

		for (; place > 0 && keys[place - 1] < key; place--)
			keys[place] = keys[place - 1];
		keys[place] = key;
	}
}

static void
counts_to_starts(uint32 *counts, Size length)
{
	uint32 start = 0;

	for (Size digit = 0; digit < length; digit++)
	{
		uint32 count = counts[digit];

		counts[digit] = start;
		start += count;
	}
}

/*
 * Sorts by the leading ones of "bits" bits, and says how many are left.  Not
 * inlined, so that its counters are off the stack before the recursion.
 */
static pg_noinline int
sort_leading_bits(BoardKey *keys, BoardKey *scratch, Size count, BoardKey best, int bits)
{
	uint32 starts[MAX_PASSES][1 << MAX_DIGIT_BITS];
	int widest = Min(pg_leftmost_one_pos64(count) + 1, MAX_DIGIT_BITS);
	int passes = Min((bits + widest - 1) / widest, MAX_PASSES);
	int digit_bits = Min((bits + passes - 1) / passes, widest);
	int left = Max(bits - passes * digit_bits, 0);
	Size mask = ((Size) 1 << digit_bits) - 1;

	for (int pass = 0; pass < MAX_PASSES; pass++)
		memset(starts[pass], 0, (mask + 1) * sizeof(uint32));
	for (Size i = 0; i < count; i++)
	{
		uint64 digits = (best - keys[i]) >> left;

		starts[0][digits & mask]++;
		if (passes > 1)
			starts[1][(digits >> digit_bits) & mask]++;
		if (passes > 2)
			starts[2][digits >> 2 * digit_bits]++;
	}
	for (int pass = 0; pass < passes; pass++)
	{
		const BoardKey *from = pass % 2 ? scratch : keys;
		BoardKey *to = pass % 2 ? keys : scratch;
		int shift = left + pass * digit_bits;

		counts_to_starts(starts[pass], mask + 1);
		for (Size i = 0; i < count; i++)
			to[starts[pass][((best - from[i]) >> shift) & mask]++] = from[i];
	}
	if (passes % 2)
		memcpy(keys, scratch, count * sizeof(BoardKey));
	return left;
}

/* Each level of recursion settles at least 15 bits. */
void
board_sort_keys(BoardKey *keys, BoardKey *scratch, Size count)
{
	BoardKey best = 0;
	BoardKey worst = PG_UINT64_MAX;
	int left;

	Assert(count <= BOARD_MAX_ENTRIES);
	if (count <= INSERTION_MAX)
	{
		insertion_sort(keys, count);
		return;
	}
	for (Size i = 0; i < count; i++)
	{
		best = Max(best, keys[i]);
		worst = Min(worst, keys[i]);
	}
	if (best == worst)
		return;

	left = sort_leading_bits(keys, scratch, count, best, pg_leftmost_one_pos64(best - worst) + 1);
	for (Size start = 0, end = 1; left > 0 && start < count; start = end++)
	{
		while (end < count && (best - keys[end]) >> left == (best - keys[start]) >> left)
			end++;
		if (end - start > 1)
			board_sort_keys(&keys[start], scratch, end - start);
	}
}
