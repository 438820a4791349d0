/*-------------------------------------------------------------------------
 *
 * varint.h
 *	  Writing numbers in as few bytes as they need, for images and WAL records.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_VARINT_H
#define APPROX_RANK_VARINT_H

/* Writes a number seven bits to a byte; the high bit says that more follow. */
static inline char *
put_varint(char *out, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char) (value | 0x80);
	*out++ = (char) value;
	return out;
}

/* Writes a varint whose lowest bit is the sign, so that small negative numbers are short. */
static inline char *
put_signed(char *out, int64 value)
{
	return put_varint(out, ((uint64) value << 1) ^ (value < 0 ? PG_UINT64_MAX : 0));
}

#endif
