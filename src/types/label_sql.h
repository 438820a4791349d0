/*-------------------------------------------------------------------------
 *
 * label_sql.h
 *	  Labels from and to SQL's values, and as an image holds them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LABEL_SQL_H
#define APPROX_RANK_LABEL_SQL_H

#include "label/label.h"
#include "types/value.h"

/* What a "board" argument turned out to be */
typedef enum LabelReading
{
	LABEL_READ,
	LABEL_IMPOSSIBLE, /* no row can have it, so its board is empty */
	LABEL_NULL		  /* it has a NULL field, and counts as a NULL board */
} LabelReading;

extern LabelType label_type_of_image(const Shape *shape);

extern LabelReading label_from_argument(const LabelType *type, Oid argument_type, Datum argument,
										LabelBuffer *buffer, Label *label);
extern text *label_to_text(const LabelType *type, Label label);

extern Label label_to_image(const LabelType *type, Label label);

#endif
