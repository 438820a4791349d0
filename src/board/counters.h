/*-------------------------------------------------------------------------
 *
 * counters.h
 *	  An array of counters with a total for each block, for quick prefix sums.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_COUNTERS_H
#define APPROX_RANK_COUNTERS_H

#define COUNTERS_BLOCK 32

typedef struct Counters
{
	uint32 *totals;
	uint32 *counts;
} Counters;

/* Returns how many blocks, and so totals, this many counters have. */
static inline uint32
counters_blocks(uint32 length)
{
	return (length + COUNTERS_BLOCK - 1) / COUNTERS_BLOCK;
}

/* Returns the bytes that this many counters take, with their totals. */
static inline Size
counters_size(uint32 length)
{
	return ((Size) counters_blocks(length) + length) * sizeof(uint32);
}

/* Finds the totals and the counters in memory of counters_size(). */
static inline Counters
counters_at(char *memory, uint32 length)
{
	Counters counters;

	counters.totals = (uint32 *) memory;
	counters.counts = counters.totals + counters_blocks(length);
	return counters;
}

/* Adds to a counter and its block's total.  The amount may be negative. */
static inline void
counters_add(Counters counters, uint32 position, int64 amount)
{
	counters.counts[position] += (uint32) amount;
	counters.totals[position / COUNTERS_BLOCK] += (uint32) amount;
}

/* Sums an array, in four lanes that compilers turn into vector instructions. */
static inline uint32
counters_sum(const uint32 *values, Size length)
{
	uint32 lanes[4] = {0};
	Size i = 0;

	for (; i + 4 <= length; i += 4)
		for (int lane = 0; lane < 4; lane++)
			lanes[lane] += values[i + lane];
	for (; i < length; i++)
		lanes[0] += values[i];
	return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

/* Returns the sum of the counters before a position. */
static inline uint32
counters_before(Counters counters, uint32 position)
{
	uint32 rest = position % COUNTERS_BLOCK;

	return counters_sum(counters.totals, position / COUNTERS_BLOCK) +
		   counters_sum(counters.counts + position - rest, rest);
}

/* Returns the first position at which the running sum exceeds "sum"; there must be one. */
static inline uint32
counters_find(Counters counters, uint32 sum)
{
	uint32 position = 0;

	for (; counters.totals[position / COUNTERS_BLOCK] <= sum; position += COUNTERS_BLOCK)
		sum -= counters.totals[position / COUNTERS_BLOCK];
	for (; counters.counts[position] <= sum; position++)
		sum -= counters.counts[position];
	return position;
}

/* Returns what a block's total should be.  "length" is the number of all counters. */
static inline uint32
counters_block_sum(Counters counters, uint32 block, uint32 length)
{
	uint32 start = block * COUNTERS_BLOCK;

	return counters_sum(counters.counts + start, Min(COUNTERS_BLOCK, length - start));
}

/* Puts the totals right after the counters from "position" on were written. */
static inline void
counters_retotal(Counters counters, uint32 position, uint32 length)
{
	for (uint32 block = position / COUNTERS_BLOCK; block < counters_blocks(length); block++)
		counters.totals[block] = counters_block_sum(counters, block, length);
}

#endif
