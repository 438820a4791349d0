/*-------------------------------------------------------------------------
 *
 * label.h
 *	  Labels: the bytes that name a board, from and to SQL's types.
 *
 * A label holds one field for each board column.  A number takes 8 bytes,
 * big-endian, a uuid 16, and a text its own bytes.  Where there are several
 * fields, a zero ends each text.  An enum is its oid here, and its name in an
 * image, because oids mean nothing on another server.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LABEL_H
#define APPROX_RANK_LABEL_H

#include "port/pg_bswap.h"

#include "types/value.h"

/* How to read a metric's labels */
typedef struct LabelType
{
	ValueType kind; /* VALUE_NONE, the one field's type, or VALUE_ROW */
	int nfields;	/* 0, 1 or up to MAX_BOARD_COLUMNS */
	ValueType fields[MAX_BOARD_COLUMNS];
	Oid enum_types[MAX_BOARD_COLUMNS]; /* InvalidOid for a field that is no enum */
} LabelType;

/* Room for a short label.  A longer one is allocated in the current context. */
typedef struct LabelBuffer
{
	char bytes[64];
} LabelBuffer;

/* Return the label of a single board column's value.  It points into "buffer" or the value. */
static inline Label
value_to_label(ValueType kind, BoardId value, LabelBuffer *buffer)
{
	uint64 big_endian = pg_hton64((uint64) value.number);

	if (value_is_bytes(kind))
		return (Label){value.bytes, value.length};
	memcpy(buffer->bytes, &big_endian, sizeof(big_endian));
	return (Label){buffer->bytes, sizeof(big_endian)};
}

/* What a "board" argument turned out to be */
typedef enum LabelReading
{
	LABEL_READ,
	LABEL_IMPOSSIBLE, /* no row can have it, so its board is empty */
	LABEL_NULL		  /* it has a NULL field, and counts as a NULL board */
} LabelReading;

extern void label_type_add_field(LabelType *type, ValueType kind, Oid base_type);
extern LabelType label_type_of_image(const Shape *shape);
extern bool label_type_has_enum(const LabelType *type, Oid enum_type);

extern Label label_from_fields(const LabelType *type, const BoardId *fields, LabelBuffer *buffer);
extern BoardId label_field(const LabelType *type, Label label, int field);

extern LabelReading label_from_argument(const LabelType *type, Oid argument_type, Datum argument,
										LabelBuffer *buffer, Label *label);
extern text *label_to_text(const LabelType *type, Label label);

extern Label label_to_image(const LabelType *type, Label label);

#endif
