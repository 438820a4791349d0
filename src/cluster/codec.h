/*-------------------------------------------------------------------------
 *
 * codec.h
 *	  Images as bytea values, with errors where the decoder has complaints.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CODEC_H
#define APPROX_RANK_CODEC_H

#include "table/census.h"

extern ImageHeader codec_header(const Definition *definition);
extern Label codec_image_label(ValueType kind, Label label);
extern int codec_compare_boards(const ListCell *a, const ListCell *b);

/* "boards" are LabelledBoard, with image labels, in label order. */
extern bytea *codec_encode(ImageHeader header, List *boards);

/* Each raises 22P03 for what it cannot accept. */
extern ImageHeader codec_decode(Datum image, List **boards);
extern const char *codec_mismatch(const Shape *expected, const ImageHeader *header);
extern void codec_report_mismatch(const char *metric, const char *source, const char *mismatch);

#endif
