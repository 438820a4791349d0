/*-------------------------------------------------------------------------
 *
 * fold.c
 *	  Making room for new buckets by joining light neighbours.
 *
 * Joining is exact and needs no table.  One fold takes a pass over the buckets
 * and frees at least PAIRS / 2 of them.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/*
 * How many pairs a fold tries to join.  That is fewer than the buckets that a fit
 * leaves spare, so it can join light ones opened since, and keep the fitted ones.
 */
#define PAIRS 24

/*
 * A pair's grade is the logarithm of its share of its rank, in eighths of a
 * doubling.  Pairs of grade zero are so light that all of them are joined.
 */
#define GRADE_SHIFT 20
#define LIGHTEST_SHARE (1.0F / 2048)
#define HEAVIEST_GRADE 254
#define NEVER 255

/* Returns a float's bits, which for a positive one rise with its logarithm. */
static uint32
float_bits(float value)
{
	uint32 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* The grade of a pair of buckets that holds "count" entries from this rank on. */
static uint8
grade_of(int64 count, int64 rank)
{
	float share = Max((float) count / (float) rank, LIGHTEST_SHARE);
	uint32 grade = (float_bits(share) - float_bits(LIGHTEST_SHARE)) >> GRADE_SHIFT;

	return Min(grade, HEAVIEST_GRADE);
}

/*
 * Grades each bucket together with the next, and counts the pairs of each grade.
 * Never joined are the low bucket, and the first or last occupied bucket with the
 * empty one outside it, so that the histogram's ends stay exact.
 */
static void
grade_pairs(const Board *board, uint8 *grades, uint16 *pairs)
{
	Counters counters = board_counts(board);
	int64 total = counters_sum(counters.totals, counters_blocks(board->buckets));
	int64 before = 0;

	for (uint32 bucket = 0; bucket + 1 < board->buckets; bucket++)
	{
		int64 upper = counters.counts[bucket];
		int64 count = upper + counters.counts[bucket + 1];
		bool is_outer_edge = count > 0 && (before + upper == 0 || before + upper == total);

		if (is_outer_edge || bucket == board->low_bucket || bucket + 1 == board->low_bucket)
			grades[bucket] = NEVER;
		else
			grades[bucket] = grade_of(count, board_above_histogram(board) + before + 1);
		pairs[grades[bucket]]++;
		before += upper;
	}
	grades[board->buckets - 1] = NEVER;
}

/* Joins the pairs under a grade, and up to "quota" of that grade itself. */
static void
join_pairs(Board *board, const uint8 *grades, int grade, int quota)
{
	BoardKey *floors = board_floors(board);
	Counters counters = board_counts(board);
	uint32 low_bucket = board->low_bucket;
	uint32 kept = 0;

	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
	{
		uint32 count = counters.counts[bucket];

		if (bucket == low_bucket)
			board->low_bucket = kept;
		if (grades[bucket] < grade || (grades[bucket] == grade && quota-- > 0))
			count += counters.counts[++bucket];
		floors[kept] = floors[bucket];
		counters.counts[kept++] = count;
	}
	memset(&counters.counts[kept], 0, (board->buckets - kept) * sizeof(uint32));
	counters_retotal(counters, 0, board->buckets);
	board->buckets = kept;
	board->floors_version++;
}

/* Frees buckets by joining the lightest pairs of neighbours. */
void
board_fold(Board *board)
{
	uint8 grades[BOARD_MAX_BUCKETS] = {0};
	uint16 pairs[NEVER + 1] = {0};
	int quota = PAIRS;
	int grade = 0;

	grade_pairs(board, grades, pairs);
	while (grade < HEAVIEST_GRADE && pairs[grade] < quota)
		quota -= pairs[grade++];
	join_pairs(board, grades, grade, grade == 0 ? pairs[0] : quota);
}
