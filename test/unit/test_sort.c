/*-------------------------------------------------------------------------
 *
 * test_sort.c
 *	  The radix sort, against qsort().
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tests.h"

/* A row, and where it stood before the sort. */
typedef struct NumberedRow
{
	uint64 words[SORT_MAX_WIDTH];
	Size number;
} NumberedRow;

static int sorted_words;
static int interrupt_checks;

/* The order of a stable sort, greatest first. */
static int
compare_rows(const void *left, const void *right)
{
	const NumberedRow *a = left;
	const NumberedRow *b = right;

	for (int word = 0; word < sorted_words; word++)
		if (a->words[word] != b->words[word])
			return a->words[word] > b->words[word] ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static void
count_check(void)
{
	interrupt_checks++;
}

/* A column's word for a row.  Each pattern takes another way through the sort. */
static uint64
make_word(int pattern, Size row)
{
	switch (pattern)
	{
		case 0: /* all equal */
			return 7;
		case 1: /* in order, with ties */
			return PG_UINT64_MAX - row / 3;
		case 2: /* in the opposite order */
			return row;
		case 3: /* big ties */
			return random_below(3);
		case 4: /* clusters, far apart, that the leading bits cannot sort */
			return random_below(4) << 62 | random_below(1000);
		default:
			return random_bits() >> random_below(64);
	}
}

/* Sorts rows whose columns have random patterns, and compares every word with qsort()'s. */
static void
expect_sorted(const SortSpec *spec, Size count)
{
	Size row_size = spec->width * sizeof(uint64);
	NumberedRow *wanted = allocate(count * sizeof(NumberedRow));
	uint64 *rows = allocate(count * row_size);
	uint64 *scratch = allocate(count * row_size);

	for (int word = 0; word < spec->width; word++)
	{
		int pattern = (int) random_below(6);

		for (Size i = 0; i < count; i++)
		{
			wanted[i].words[word] = rows[i * spec->width + word] = make_word(pattern, i);
			wanted[i].number = i;
		}
	}
	sorted_words = spec->sorted_words;
	qsort(wanted, count, sizeof(NumberedRow), compare_rows);
	sort_rows(spec, rows, scratch, count);
	for (Size i = 0; i < count; i++)
		EXPECT(memcmp(&rows[i * spec->width], wanted[i].words, row_size) == 0);
	free(wanted);
	free(rows);
	free(scratch);
}

static void
every_width(void)
{
	static const Size counts[] = {0, 1, 2, 24, 25, 300, 5000};

	for (int width = 1; width <= SORT_MAX_WIDTH; width *= 2)
		for (int words = 1; words <= width; words++)
		{
			SortSpec spec = {
				.width = width, .sorted_words = words, .check_interrupts = count_check};

			for (int round = 0; round < 20 * lengthof(counts); round++)
				expect_sorted(&spec, counts[round % lengthof(counts)]);
		}
	EXPECT(interrupt_checks > 0);
}

const Test sort_tests[] = {{"sort: stable, for every width", every_width}, {NULL}};
