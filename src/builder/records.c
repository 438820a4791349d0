/*-------------------------------------------------------------------------
 *
 * records.c
 *	  Sorting records into list order.
 *
 * A radix sort on one word at a time.  It sorts by as many leading bits as
 * should tell the records apart, and then sorts each range that they did not,
 * by the remaining bits or by the next word.  It is stable, so equal scores
 * whose rows came in the order of their ids need no second sort.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "builder/records.h"

#define INSERTION_MAX 24
#define MAX_DIGIT_BITS 11
#define MAX_PASSES 3

/* Compares two records in list order. */
static inline int
compare_records(const BoardSpec *spec, const RecordWord *a, const RecordWord *b)
{
	int numbers = record_words(spec) - (spec->byte_ids ? 1 : 0);

	for (int word = 0; word < numbers; word++)
		if (a[word] != b[word])
			return a[word] < b[word] ? -1 : 1;
	if (!spec->byte_ids)
		return 0;
	return board_bytes_compare(record_id(spec, a)->bytes, record_id(spec, a)->length,
							   record_id(spec, b)->bytes, record_id(spec, b)->length);
}

static int
qsort_compare_records(const void *a, const void *b, void *spec)
{
	return compare_records(spec, a, b);
}

/* Copies a record with a size that the compiler knows. */
static inline void
copy_record(RecordWord *to, const RecordWord *from, int words)
{
	if (words == NARROW_RECORD_WORDS)
		memcpy(to, from, NARROW_RECORD_WORDS * sizeof(RecordWord));
	else
		memcpy(to, from, WIDE_RECORD_WORDS * sizeof(RecordWord));
}

static void
insertion_sort(const BoardSpec *spec, RecordWord *records, Size count)
{
	int words = record_words(spec);

	for (Size i = 1; i < count; i++)
	{
		RecordWord moving[WIDE_RECORD_WORDS] = {0};
		RecordWord *place = records + i * words;

		copy_record(moving, place, words);
		for (; place > records && compare_records(spec, place - words, moving) > 0; place -= words)
			copy_record(place, place - words, words);
		copy_record(place, moving, words);
	}
}

/*
 * Sorts by the leading bits of one word's distance from "least", which has
 * "bits" bits, and returns how many are left.  Not inlined, so that its
 * counters are off the stack before the recursion.
 */
static pg_noinline int
sort_leading_bits(RecordWord *records, RecordWord *scratch, Size count, int words, int word,
				  RecordWord least, int bits)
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
		uint64 digits = (records[i * words + word] - least) >> left;

		for (int pass = 0; pass < passes; pass++, digits >>= digit_bits)
			starts[pass][digits & mask]++;
	}
	for (int pass = 0; pass < passes; pass++)
	{
		const RecordWord *from = pass % 2 ? scratch : records;
		RecordWord *to = pass % 2 ? records : scratch;
		int shift = left + pass * digit_bits;
		uint32 start = 0;

		CHECK_FOR_INTERRUPTS();
		for (Size digit = 0; digit <= mask; digit++)
		{
			uint32 with_digit = starts[pass][digit];

			starts[pass][digit] = start;
			start += with_digit;
		}
		for (Size i = 0; i < count; i++, from += words)
		{
			Size place = starts[pass][((from[word] - least) >> shift) & mask]++;

			copy_record(to + place * words, from, words);
		}
	}
	if (passes % 2)
		memcpy(records, scratch, count * words * sizeof(RecordWord));
	return left;
}

/*
 * Sorts records whose words before "word" are equal.  Each level of recursion
 * settles a word or at least 15 bits of it.
 */
static void
sort_from_word(const BoardSpec *spec, RecordWord *records, RecordWord *scratch, Size count,
			   int word)
{
	int words = record_words(spec);
	RecordWord least = PG_UINT64_MAX;
	RecordWord most = 0;
	bool in_order = true;
	int left = 0;

	CHECK_FOR_INTERRUPTS();
	if (count <= INSERTION_MAX)
	{
		insertion_sort(spec, records, count);
		return;
	}
	if (spec->byte_ids && word == words - 1)
	{
		qsort_interruptible(records, count, words * sizeof(RecordWord), qsort_compare_records,
							unconstify(BoardSpec *, spec));
		return;
	}
	for (Size i = 0; i < count; i++)
	{
		RecordWord value = records[i * words + word];

		in_order &= value >= most;
		least = Min(least, value);
		most = Max(most, value);
	}
	if (!in_order)
		left = sort_leading_bits(records, scratch, count, words, word, least,
								 pg_leftmost_one_pos64(most - least) + 1);
	if (left == 0 && word == words - 1)
		return;

	for (Size start = 0, end = 1; start < count; start = end++)
	{
		uint64 leading = (records[start * words + word] - least) >> left;

		while (end < count && (records[end * words + word] - least) >> left == leading)
			end++;
		if (end - start > 1)
			sort_from_word(spec, records + start * words, scratch, end - start,
						   left > 0 ? word : word + 1);
	}
}

/* Sorts records into list order.  "scratch" has room for as many. */
void
records_sort(const BoardSpec *spec, RecordWord *records, RecordWord *scratch, Size count)
{
	Assert(count <= PG_UINT32_MAX);
	sort_from_word(spec, records, scratch, count, 0);
}
