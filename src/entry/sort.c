/*-------------------------------------------------------------------------
 *
 * sort.c
 *	  Sorting rows of 64-bit words, the greatest first.
 *
 * A radix sort on one word at a time.  It goes by each word's distance from the
 * greatest, so bits that all rows share cost nothing.  It sorts by as many leading
 * bits as should tell the rows apart, and then sorts each range that they did not,
 * by the remaining bits or by the next word.  It is stable, so equal scores whose
 * rows came in the order of their ids need no second sort.
 *
 * The loops that move rows are inlined once for each width, so that a move is a few
 * instructions and not a call of memcpy().
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "port/pg_bitutils.h"

#include "entry/sort.h"

#define INSERTION_MAX 24
#define MAX_PASSES 3

/* A pass writes to one cache line for each digit, and wider rows fill theirs sooner. */
#define MAX_KEY_DIGIT_BITS 12
#define MAX_ROW_DIGIT_BITS 11

/* Does row "a" sort strictly before row "b"? */
static inline bool
precedes(const uint64 *a, const uint64 *b, int sorted_words)
{
	int word = 0;

	while (word < sorted_words - 1 && a[word] == b[word])
		word++;
	return a[word] > b[word];
}

/* Sorts a few rows. */
static pg_attribute_always_inline void
insertion_sort(uint64 *rows, Size count, int width, int sorted_words)
{
	Size row_size = width * sizeof(uint64);

	for (Size i = 1; i < count; i++)
	{
		uint64 moving[SORT_MAX_WIDTH] = {0};
		uint64 *place = rows + i * width;

		memcpy(moving, place, row_size);
		for (; place > rows && precedes(moving, place - width, sorted_words); place -= width)
			memcpy(place, place - width, row_size);
		memcpy(place, moving, row_size);
	}
}

/* Turns the number of rows with each digit into the place of the first of them. */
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

/* Does the work of sort_leading_bits(), for a width that the compiler knows. */
static pg_attribute_always_inline int
sort_digits(const SortSpec *spec, uint64 *rows, uint64 *scratch, Size count, int width, int word,
			uint64 most, int bits, uint32 starts[][1 << MAX_KEY_DIGIT_BITS])
{
	int widest =
		Min(pg_leftmost_one_pos64(count) + 1, width == 1 ? MAX_KEY_DIGIT_BITS : MAX_ROW_DIGIT_BITS);
	int passes = Min((bits + widest - 1) / widest, MAX_PASSES);
	int digit_bits = Min((bits + passes - 1) / passes, widest);
	int left = Max(bits - passes * digit_bits, 0);
	Size mask = ((Size) 1 << digit_bits) - 1;

	for (int pass = 0; pass < MAX_PASSES; pass++)
		memset(starts[pass], 0, (mask + 1) * sizeof(uint32));
	for (Size i = 0; i < count; i++)
	{
		uint64 digits = (most - rows[i * width + word]) >> left;

		starts[0][digits & mask]++;
		if (passes > 1)
			starts[1][(digits >> digit_bits) & mask]++;
		if (passes > 2)
			starts[2][digits >> 2 * digit_bits]++;
	}
	for (int pass = 0; pass < passes; pass++)
	{
		const uint64 *from = pass % 2 ? scratch : rows;
		const uint64 *end = from + count * width;
		uint64 *to = pass % 2 ? rows : scratch;
		int shift = left + pass * digit_bits;

		if (spec->check_interrupts != NULL)
			spec->check_interrupts();
		counts_to_starts(starts[pass], mask + 1);
		for (; from < end; from += width)
		{
			Size place = starts[pass][((most - from[word]) >> shift) & mask]++;

			memcpy(to + place * width, from, width * sizeof(uint64));
		}
	}
	if (passes % 2)
		memcpy(rows, scratch, count * width * sizeof(uint64));
	return left;
}

/*
 * Sorts by the leading bits of one word's distance from "most", which has "bits"
 * bits, and returns how many are left.  Not inlined, so that its counters are off
 * the stack before the recursion.
 */
static pg_noinline int
sort_leading_bits(const SortSpec *spec, uint64 *rows, uint64 *scratch, Size count, int word,
				  uint64 most, int bits)
{
	uint32 starts[MAX_PASSES][1 << MAX_KEY_DIGIT_BITS];

	if (spec->width == 1)
		return sort_digits(spec, rows, scratch, count, 1, 0, most, bits, starts);
	if (spec->width == 2)
		return sort_digits(spec, rows, scratch, count, 2, word, most, bits, starts);
	return sort_digits(spec, rows, scratch, count, SORT_MAX_WIDTH, word, most, bits, starts);
}

/*
 * Sorts rows whose words before "word" are equal.  Each level of recursion settles
 * a word or at least 15 bits of it.
 */
static void
sort_from_word(const SortSpec *spec, uint64 *rows, uint64 *scratch, Size count, int word)
{
	Size width = spec->width;
	const uint64 *end = rows + count * width;
	uint64 *next = rows + width;
	uint64 most = rows[word];
	uint64 least = rows[word];
	int left = 0;

	if (count <= INSERTION_MAX)
	{
		if (width == 1)
			insertion_sort(rows, count, 1, 1);
		else if (width == 2)
			insertion_sort(rows, count, 2, spec->sorted_words);
		else
			insertion_sort(rows, count, SORT_MAX_WIDTH, spec->sorted_words);
		return;
	}

	/* Rows that are in order by this word already need no pass. */
	for (; next < end && next[word] <= least; next += width)
		least = next[word];
	if (next < end)
	{
		for (; next < end; next += width)
		{
			least = Min(least, next[word]);
			most = Max(most, next[word]);
		}
		left = sort_leading_bits(spec, rows, scratch, count, word, most,
								 pg_leftmost_one_pos64(most - least) + 1);
	}
	if (left == 0 && word == spec->sorted_words - 1)
		return;

	for (uint64 *start = rows; start < end; start = next)
	{
		uint64 leading = (most - start[word]) >> left;
		Size equal = 1;

		for (next = start + width; next < end && (most - next[word]) >> left == leading;
			 next += width)
			equal++;
		if (equal > 1)
			sort_from_word(spec, start, scratch, equal, left > 0 ? word : word + 1);
	}
}

/* Sorts fewer than 2^32 rows.  "scratch" has room for as many. */
void
sort_rows(const SortSpec *spec, uint64 *rows, uint64 *scratch, Size count)
{
	Assert(count <= PG_UINT32_MAX);
	Assert(spec->width == 1 || spec->width == 2 || spec->width == SORT_MAX_WIDTH);
	Assert(spec->sorted_words >= 1 && spec->sorted_words <= spec->width);
	if (count > 1)
		sort_from_word(spec, rows, scratch, count, 0);
}
