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
#define IMAGE_VERSION 3		   /* the latest */
#define IMAGE_HEADER_SIZE 32
#define IMAGE_VERSION_2_FIELDS_SIZE 7
#define IMAGE_CHECKSUM_SIZE 4
#define IMAGE_VARINT_BOUND 10

#define IMAGE_ASCENDING 0x01
#define IMAGE_PUBLIC_READ 0x02
#define IMAGE_TIE_DESCENDING 0x04
#define IMAGE_TIE_NULLS_FIRST 0x08
#define IMAGE_ID_DESCENDING 0x10
#define IMAGE_ALL_FLAGS 0x1F

/* Short runs of zeros keep a board's size in proportion to its image's. */
#define IMAGE_MAX_ZERO_RUN 16

/* What a list's first tie is measured from: the value of zero. */
#define IMAGE_FIRST_TIE BOARD_KEY_SIGN

/* The oldest version that can hold a shape, so that older servers read all that they can. */
static inline int
image_version_for(const Shape *shape)
{
	const TieColumn *tie = &shape->ties[0];
	bool has_later_type = shape->id_type > VALUE_ROW || shape->label_type > VALUE_ROW;

	for (int field = 0; field < MAX_BOARD_COLUMNS; field++)
		has_later_type |= shape->field_types[field] > VALUE_ROW;
	if (has_later_type || tie->type == SCORE_BOOL || tie->descending || tie->nulls_first ||
		shape->id_descending)
		return 3;
	return tie->type != 0 || shape->label_type == VALUE_ROW ? 2 : 1;
}

/* Are a type's values held as doubles? */
static inline bool
image_type_is_float(ScoreType type)
{
	return type == SCORE_FLOAT4 || type == SCORE_FLOAT8 || type == SCORE_NUMERIC;
}

static inline uint32
image_checksum(const char *bytes, Size length)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, length);
	FIN_CRC32C(crc);
	return crc;
}

/* shape.c; each check gives NULL, or says what is wrong. */
extern const char *image_check_shape(const Shape *shape);
extern const char *image_check_id(const Shape *shape, const char *bytes, Size length);
extern const char *image_check_label(const Shape *shape, Label label);
extern bool image_tie_possible(const TieColumn *column, BoardTie tie);
extern bool image_keys_possible(const Shape *shape, BoardKey best, BoardKey worst);

#endif
