/*-------------------------------------------------------------------------
 *
 * format.h
 *	  What the writer and the reader of images share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_FORMAT_H
#define APPROX_RANK_FORMAT_H

#include "board/layout.h"
#include "image/image.h"
#include "port/pg_crc32c.h"

#define IMAGE_MAGIC 0x4B4E5241 /* "ARNK", least significant byte first */
#define IMAGE_VERSION 1
#define IMAGE_HEADER_SIZE 32
#define IMAGE_CHECKSUM_SIZE 4
#define IMAGE_VARINT_BOUND 10

#define IMAGE_ASCENDING 0x01
#define IMAGE_PUBLIC_READ 0x02

/* Short runs of zeros keep a board's size in proportion to its image's. */
#define IMAGE_MAX_ZERO_RUN 16

static inline uint32
image_checksum(const char *bytes, Size length)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, length);
	FIN_CRC32C(crc);
	return crc;
}

/* image_shape.c; each check gives NULL, or says what is wrong. */
extern const char *image_check_shape(const Shape *shape);
extern const char *image_check_value(ValueType type, const char *bytes, Size length);
extern bool image_keys_possible(const Shape *shape, BoardKey best, BoardKey worst);

#endif
