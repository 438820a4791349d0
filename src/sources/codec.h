/*-------------------------------------------------------------------------
 *
 * codec.h
 *	  Images as bytea values.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CODEC_H
#define APPROX_RANK_CODEC_H

#include "survey/all_boards.h"
#include "sources/store.h"

extern Problem codec_no_image_problem(const char *metric, const char *hint);
extern ImageHeader codec_header(const Definition *definition);
extern int codec_compare_boards(const ListCell *a, const ListCell *b);
extern bytea *codec_encode(ImageHeader header, List *boards);
extern const char *codec_decode(Datum image, ImageHeader *header, List **boards);
extern const char *codec_mismatch(const Shape *expected, const Shape *shape);
extern void codec_refuse(const char *metric, const char *source, const char *why);
extern List *codec_read_row(const ImageRow *row, const Shape *expected);

#endif
