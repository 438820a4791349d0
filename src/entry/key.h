/*-------------------------------------------------------------------------
 *
 * key.h
 *	  Scores as unsigned 64-bit keys, of which the greater is the better.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_KEY_H
#define APPROX_RANK_KEY_H

#include <math.h>

typedef uint64 BoardKey;

#define BOARD_KEY_SIGN (UINT64CONST(1) << 63)
#define BOARD_KEY_NAN_BITS UINT64CONST(0x7FF8000000000000)

/* Reverses the order of keys if lower scores are better.  Flipping twice gives the key back. */
static inline BoardKey
board_key_flip(BoardKey key, bool ascending)
{
	return ascending ? ~key : key;
}

/* Returns an integer's key.  Flipping the sign bit makes signed order unsigned order. */
static inline BoardKey
board_key_from_int(int64 value, bool ascending)
{
	return board_key_flip((uint64) value ^ BOARD_KEY_SIGN, ascending);
}

/* Returns the integer that a key stands for. */
static inline int64
board_key_to_int(BoardKey key, bool ascending)
{
	return (int64) (board_key_flip(key, ascending) ^ BOARD_KEY_SIGN);
}

/* Returns a float's key.  As in SQL, -0 equals 0, and all NaNs are one value above infinity. */
static inline BoardKey
board_key_from_float(double value, bool ascending)
{
	uint64 bits = 0;

	if (isnan(value))
		bits = BOARD_KEY_NAN_BITS;
	else if (value != 0)
		memcpy(&bits, &value, sizeof(bits));
	bits = (bits & BOARD_KEY_SIGN) ? ~bits : bits | BOARD_KEY_SIGN;
	return board_key_flip(bits, ascending);
}

/* Returns the float that a key stands for.  Keys that lie beyond either infinity give NaN. */
static inline double
board_key_to_float(BoardKey key, bool ascending)
{
	uint64 bits = board_key_flip(key, ascending);
	double value;

	/* Flips the sign bit if it is set, and else every bit, without a branch. */
	bits ^= ((bits >> 63) - 1) | BOARD_KEY_SIGN;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

#endif
