/*-------------------------------------------------------------------------
 *
 * support.h
 *	  Expectations, memory and random numbers for the board's tests.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TEST_SUPPORT_H
#define APPROX_RANK_TEST_SUPPORT_H

#include "entry/sort.h"
#include "image/image.h"

/* A failed expectation says where it is and aborts the process. */
#define EXPECT(condition) ((condition) ? (void) 0 : fail(__FILE__, __LINE__, #condition))

extern void fail(const char *file, int line, const char *condition) __attribute__((noreturn));

/* Exactly "size" bytes of rubbish, so that overruns and missed fields show. */
extern void *allocate(Size size);
extern void *duplicate(const void *memory, Size size);

extern void random_seed(uint64 seed);
extern uint64 random_bits(void);
extern uint64 random_below(uint64 limit);
extern double random_fraction(void);
extern double random_normal(void);

static const SortSpec key_sort = {.width = 1, .sorted_words = 1};

static inline BoardKey
int_key(int64 score)
{
	return board_key_from_int(score, false);
}

#endif
