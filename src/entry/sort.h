/*-------------------------------------------------------------------------
 *
 * sort.h
 *	  Sorting rows of 64-bit words, the greatest first.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SORT_H
#define APPROX_RANK_SORT_H

#define SORT_MAX_WIDTH 4

/* What the rows look like.  A row of one word is a key, so keys come out best first. */
typedef struct SortSpec
{
	int width;		  /* words in a row: 1, 2 or SORT_MAX_WIDTH */
	int sorted_words; /* how many of them decide the order, from the first on */

	/* Called before each pass over the rows, unless it is NULL.  It may longjmp. */
	void (*check_interrupts)(void);
} SortSpec;

extern void sort_rows(const SortSpec *spec, uint64 *rows, uint64 *scratch, Size count);

#endif
