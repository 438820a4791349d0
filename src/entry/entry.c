/*-------------------------------------------------------------------------
 *
 * entry.c
 *	  The order and the digest of entries.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "entry/entry.h"

/* Compares byte strings as memcmp() does, the shorter first.  Returns -1, 0 or 1. */
int
board_bytes_compare(const char *a, uint32 a_length, const char *b, uint32 b_length)
{
	uint32 shared = Min(a_length, b_length);
	int order = shared > 0 ? memcmp(a, b, shared) : 0;

	if (order != 0)
		return order < 0 ? -1 : 1;
	return (a_length > b_length) - (a_length < b_length);
}

/* Compares entries in list order.  Returns -1, 0 or 1. */
int
board_entry_compare(const BoardEntry *a, const BoardEntry *b)
{
	if (a->key != b->key)
		return a->key > b->key ? -1 : 1;
	if (a->tie.is_null != b->tie.is_null)
		return b->tie.is_null ? -1 : 1;
	if (a->tie.value != b->tie.value)
		return a->tie.value < b->tie.value ? -1 : 1;
	if (a->id.number != b->id.number)
		return a->id.number < b->id.number ? -1 : 1;
	return board_bytes_compare(a->id.bytes, a->id.length, b->id.bytes, b->id.length);
}

/* The output function of SplitMix64: one to one, and every bit counts. */
static inline uint64
mix(uint64 value)
{
	value = (value ^ (value >> 30)) * UINT64CONST(0xBF58476D1CE4E5B9);
	value = (value ^ (value >> 27)) * UINT64CONST(0x94D049BB133111EB);
	return value ^ (value >> 31);
}

/* Returns a hash of an entry.  Images store sums of these, so it must never change. */
uint64
board_entry_digest(const BoardEntry *entry)
{
	const uint8 *bytes = (const uint8 *) entry->id.bytes;
	uint64 digest = mix(entry->key + UINT64CONST(0x9E3779B97F4A7C15));

	/* Without a tie-break both fields are zero, and leave the digest as it is. */
	if (unlikely((entry->tie.value | entry->tie.is_null) != 0))
		digest = mix(digest ^ entry->tie.value) + entry->tie.is_null;

	for (uint32 start = 0; start < entry->id.length; start += 8)
	{
		uint32 length = Min(entry->id.length - start, 8);
		uint64 word = 0;

		for (uint32 i = 0; i < length; i++)
			word |= (uint64) bytes[start + i] << (8 * i);
		digest = mix(digest ^ word);
	}
	return mix(digest + (uint64) entry->id.number + entry->id.length);
}
