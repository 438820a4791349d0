/*-------------------------------------------------------------------------
 *
 * codec.h
 *	  Images as bytea values.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CODEC_H
#define APPROX_RANK_CODEC_H

#include "read/all_boards.h"
#include "sources/store.h"

extern ImageHeader codec_header(const Definition *definition);
extern Label codec_image_label(ValueType kind, Label label);
extern int codec_compare_boards(const ListCell *a, const ListCell *b);

/* "boards" are LabelledBoard, with image labels, in label order. */
extern bytea *codec_encode(ImageHeader header, List *boards);

/* These give NULL, or a constant sentence that says why the image will not do. */
extern const char *codec_decode(Datum image, ImageHeader *header, List **boards);
extern const char *codec_mismatch(const Shape *expected, const Shape *shape);

/* Raises 22P03 with such a sentence, unless it is NULL. */
extern void codec_refuse(const char *metric, const char *source, const char *why);

/* A stored row's boards, or that error */
extern List *codec_read_row(const ImageRow *row, const Shape *expected);

#endif
