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
#define MAX_DIGIT_BITS 11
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

/* Moves the keys to "to", keeping their order within each value of a digit. */
static pg_noinline void
distribute(const BoardKey *from, BoardKey *to, Size count, BoardKey best, int shift, int bits)
{
	Size starts[1 << MAX_DIGIT_BITS];
	Size mask = ((Size) 1 << bits) - 1;
	Size start = 0;

	memset(starts, 0, (mask + 1) * sizeof(Size));
	for (Size i = 0; i < count; i++)
		starts[((best - from[i]) >> shift) & mask]++;
	for (Size digit = 0; digit <= mask; digit++)
	{
		Size length = starts[digit];

		starts[digit] = start;
		start += length;
	}
	for (Size i = 0; i < count; i++)
		to[starts[((best - from[i]) >> shift) & mask]++] = from[i];
}

/* Sorts by the leading ones of "bits" bits, and says how many are left. */
static int
sort_leading_bits(BoardKey *keys, BoardKey *scratch, Size count, BoardKey best, int bits)
{
	int widest = Min(pg_leftmost_one_pos64(count) + 1, MAX_DIGIT_BITS);
	int passes = Min((bits + widest - 1) / widest, MAX_PASSES);
	int digit_bits = Min((bits + passes - 1) / passes, widest);
	int left = Max(bits - passes * digit_bits, 0);

	for (int pass = 0; pass < passes; pass++)
		distribute(pass % 2 ? scratch : keys, pass % 2 ? keys : scratch, count, best,
				   left + pass * digit_bits, digit_bits);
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
