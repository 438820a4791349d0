/*-------------------------------------------------------------------------
 *
 * image.h
 *	  A metric's boards as portable bytes.  docs/image-format.md has the format.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_IMAGE_H
#define APPROX_RANK_IMAGE_H

#include "board/board.h"
#include "label/label.h"

#define IMAGE_MAX_BOARDS 1000000

/* These numbers are stored in images: add to them, never change them. */
typedef enum ScoreType
{
	SCORE_INT2 = 1,
	SCORE_INT4 = 2,
	SCORE_INT8 = 3,
	SCORE_FLOAT4 = 4,		/* float keys, widened to double */
	SCORE_FLOAT8 = 5,		/* float keys */
	SCORE_DECIMAL = 6,		/* value * 10^scale; NaN is PG_INT64_MAX */
	SCORE_NUMERIC = 7,		/* float keys */
	SCORE_INTERVAL = 8,		/* microseconds */
	SCORE_DATE = 9,			/* tie-break only: days */
	SCORE_TIMESTAMP = 10,	/* tie-break only: microseconds */
	SCORE_TIMESTAMPTZ = 11, /* tie-break only: microseconds */
	SCORE_BOOL = 12			/* tie-break only: 0 or 1 */
} ScoreType;

#define MAX_TIE_COLUMNS 3

/* The last byte of a text id that is stored complemented, for descending order */
#define DESCENDING_TEXT_END ((char) 0xFF)

/* A column that orders entries with equal scores.  Zeroes mean ASC NULLS LAST. */
typedef struct TieColumn
{
	ScoreType type; /* zero if there is no such column */
	int16 scale;
	bool descending;
	bool nulls_first;
} TieColumn;

/* All that must agree for two servers' boards to count together. */
typedef struct Shape
{
	BoardSpec spec;
	ScoreType score_type;
	int32 scale; /* of SCORE_DECIMAL (-1000 to 1000), else 0 */
	ValueType id_type;
	ValueType label_type;
	ValueType field_types[MAX_BOARD_COLUMNS]; /* of a VALUE_ROW label; VALUE_NONE after the last */
	TieColumn ties[MAX_TIE_COLUMNS];		  /* in the order in which they count */
	uint8 ranked_ties; /* the first so many decide ranks; the others, only places */
	uint8 id_prefix;   /* bytes that ties[1] and ties[2] take; see types/order.c */
	bool id_descending;
} Shape;

/* Return how many tie columns a shape has. */
static inline int
shape_tie_count(const Shape *shape)
{
	int count = 0;

	while (count < MAX_TIE_COLUMNS && shape->ties[count].type != 0)
		count++;
	return count;
}

/* Is an entry's rank one more than the number of entries with a better score? */
static inline bool
shape_ranks_by_score(const Shape *shape)
{
	return shape->ranked_ties == 0 && !shape->spec.dense;
}

/* Can an image hold boards of this shape?  If not, the metric must be exact. */
static inline bool
shape_has_image(const Shape *shape)
{
	return shape_ranks_by_score(shape) && shape->ties[1].type == 0;
}

typedef struct ImageHeader
{
	Shape shape;
	int32 encoding; /* pg_enc of text ids and labels */
	bool public_read;
	int64 as_of; /* a TimestampTz */
	uint32 boards;
} ImageHeader;

/*
 * Writing: a header, then header->boards non-empty boards in label order,
 * then the trailer.  Each call returns how many bytes it wrote, which is at
 * most the matching bound.  An exact board goes through board_condense() first.
 */
#define IMAGE_HEADER_BOUND 64
#define IMAGE_TRAILER_BOUND 8
extern Size image_board_bound(Label label, const Board *board);
extern Size image_write_header(char *out, const ImageHeader *header);
extern Size image_write_board(char *out, Label label, const Board *board);
extern Size image_write_trailer(char *image, Size length_so_far);

/*
 * Reading trusts nothing.  Each call gives NULL, or says what is wrong in a
 * sentence.  After image_open(), call image_next_board() and then, with
 * "size" bytes of memory, image_read_board(), once for each of header.boards;
 * image_close() checks that nothing is left.  Labels point into the image.
 * A board that was read is not short and answers like the one written, but
 * serves for reading only.  Its list is an array, whatever its top_size.
 */
typedef struct ImageReader
{
	ImageHeader header;
	const char *next;
	const char *end;
	Label label; /* of the current board */
	uint32 boards_read;
} ImageReader;

extern const char *image_open(ImageReader *reader, const char *image, Size length);
extern const char *image_next_board(ImageReader *reader, Size *size);
extern const char *image_read_board(ImageReader *reader, Board *board);
extern const char *image_close(const ImageReader *reader);

#endif
