/*-------------------------------------------------------------------------
 *
 * tally.h
 *	  An array of counters with a total for each block, for quick prefix sums.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TALLY_H
#define APPROX_RANK_TALLY_H

#define TALLY_BLOCK 32

typedef struct Tally
{
	uint32 *totals;
	uint32 *counts;
} Tally;

static inline uint32
tally_blocks(uint32 length)
{
	return (length + TALLY_BLOCK - 1) / TALLY_BLOCK;
}

static inline Size
tally_size(uint32 length)
{
	return ((Size) tally_blocks(length) + length) * sizeof(uint32);
}

static inline Tally
tally_at(char *memory, uint32 length)
{
	Tally tally;

	tally.totals = (uint32 *) memory;
	tally.counts = tally.totals + tally_blocks(length);
	return tally;
}

static inline void
tally_add(Tally tally, uint32 position, int64 amount)
{
	tally.counts[position] += (uint32) amount;
	tally.totals[position / TALLY_BLOCK] += (uint32) amount;
}

/* Four sums at a time, which compilers turn into vector instructions. */
static inline uint32
tally_sum(const uint32 *values, Size length)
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

static inline uint32
tally_before(Tally tally, uint32 position)
{
	uint32 rest = position % TALLY_BLOCK;

	return tally_sum(tally.totals, position / TALLY_BLOCK) +
		   tally_sum(tally.counts + position - rest, rest);
}

/* The position of the first counter above zero; there must be one. */
static inline uint32
tally_first(Tally tally)
{
	uint32 position = 0;

	while (tally.totals[position / TALLY_BLOCK] == 0)
		position += TALLY_BLOCK;
	while (tally.counts[position] == 0)
		position++;
	return position;
}

static inline uint32
tally_block_sum(Tally tally, uint32 block, uint32 length)
{
	uint32 start = block * TALLY_BLOCK;

	return tally_sum(tally.counts + start, Min(TALLY_BLOCK, length - start));
}

/* Puts the totals right after the counters from "position" on were written. */
static inline void
tally_retotal(Tally tally, uint32 position, uint32 length)
{
	for (uint32 block = position / TALLY_BLOCK; block < tally_blocks(length); block++)
		tally.totals[block] = tally_block_sum(tally, block, length);
}

#endif
