/*-------------------------------------------------------------------------
 *
 * support.c
 *	  Expectations, memory and random numbers for the board's tests.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "support.h"

static uint64 random_state;

void
fail(const char *file, int line, const char *condition)
{
	printf("# %s:%d: expected %s\n", file, line, condition);
	fflush(stdout);
	abort();
}

void *
allocate(Size size)
{
	void *memory = malloc(Max(size, 1));

	EXPECT(memory != NULL);
	return memset(memory, 0xA5, size);
}

void *
duplicate(const void *memory, Size size)
{
	return memcpy(allocate(size), memory, size);
}

void
random_seed(uint64 seed)
{
	random_state = seed;
}

/* A counter through a hash function. */
uint64
random_bits(void)
{
	uint64 bits = random_state += UINT64CONST(0x9E3779B97F4A7C15);

	bits = (bits ^ (bits >> 33)) * UINT64CONST(0xFF51AFD7ED558CCD);
	bits = (bits ^ (bits >> 33)) * UINT64CONST(0xC4CEB9FE1A85EC53);
	return bits ^ (bits >> 33);
}

uint64
random_below(uint64 limit)
{
	return random_bits() % limit;
}

/* Above zero and under one. */
double
random_fraction(void)
{
	return ((double) (random_bits() >> 12) + 0.5) * 0x1p-52;
}

double
random_normal(void)
{
	double radius = sqrt(-2 * log(random_fraction()));

	return radius * cos(2 * M_PI * random_fraction());
}
