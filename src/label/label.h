/*-------------------------------------------------------------------------
 *
 * label.h
 *	  Labels: the bytes that name one board of a metric.
 *
 * A label holds one field for each board column.  A number takes 8 bytes,
 * big-endian, a uuid 16, and a text its own bytes.  Where there are several
 * fields, a zero ends each text.  An enum is its oid in memory, and its name in
 * an image, because oids mean nothing on another server.
 *
 * image/ is also built without a server, and uses only what is inline here.
 * types/label_sql.h converts labels from and to SQL's values.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LABEL_H
#define APPROX_RANK_LABEL_H

#include "port/pg_bswap.h"

#include "entry/entry.h"

/* Types of ids and of labels.  Images store these numbers: never change them. */
typedef enum ValueType
{
	VALUE_NONE = 0, /* empty label: the metric has one board */
	VALUE_INT = 1,	/* id: a number; label: 8 bytes, big-endian */
	VALUE_UUID = 2, /* 16 bytes */
	VALUE_TEXT = 3, /* any bytes but zero */
	VALUE_DATE = 4, /* label only: days from 2000-01-01, as an int */
	VALUE_BOOL = 5, /* label only: 0 or 1, as an int */
	VALUE_ENUM = 6, /* label only: in an image, the name as text */
	VALUE_ROW = 7,	/* label only: several columns' labels in turn, each text ended by a zero */
	VALUE_CHAR = 8, /* a text with no space at its end */
	VALUE_TIMESTAMP = 9,   /* label only: microseconds from 2000-01-01 00:00, as an int */
	VALUE_TIMESTAMPTZ = 10 /* label only: the same, in UTC */
} ValueType;

#define MAX_BOARD_COLUMNS 4

#define LABEL_UUID_WIDTH 16

typedef struct Label
{
	const char *bytes;
	uint32 length;
} Label;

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

/* Is a value of this type a string of any length? */
static inline bool
value_is_text(ValueType kind)
{
	return kind == VALUE_TEXT || kind == VALUE_CHAR;
}

/* Is this timestamp or timestamptz? */
static inline bool
value_is_timestamp(ValueType kind)
{
	return kind == VALUE_TIMESTAMP || kind == VALUE_TIMESTAMPTZ;
}

/* Is a value of this type held as bytes, and not as a number? */
static inline bool
value_is_bytes(ValueType kind)
{
	return kind == VALUE_UUID || value_is_text(kind);
}

static inline bool
label_equal(Label a, Label b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* Compare labels bytewise, the shorter first. */
static inline int
label_compare(Label a, Label b)
{
	return board_bytes_compare(a.bytes, a.length, b.bytes, b.length);
}

/* Return how many bytes a field of this type takes, or zero for a text, whose length varies. */
static inline uint8
label_field_width(ValueType kind)
{
	if (value_is_text(kind))
		return 0;
	return kind == VALUE_UUID ? LABEL_UUID_WIDTH : sizeof(int64);
}

/*
 * Take the first field off "rest", the unread part of a label.  "width" comes from
 * label_field_width().  Return false, and leave "rest" alone, if it ends before the
 * field does or a text has no closing zero.  "field" then has what there is.
 */
static inline bool
label_take_field(Label *rest, uint8 width, Label *field)
{
	uint32 length = width > 0 ? width : (uint32) strnlen(rest->bytes, rest->length);
	Size taken = (Size) length + (width == 0);

	*field = (Label){.bytes = rest->bytes, .length = Min(length, rest->length)};
	if (taken > rest->length)
		return false;
	rest->bytes += taken;
	rest->length -= taken;
	return true;
}

/* Return the number in a field of eight bytes. */
static inline int64
label_field_number(Label field)
{
	uint64 big_endian;

	Assert(field.length == sizeof(big_endian));
	memcpy(&big_endian, field.bytes, sizeof(big_endian));
	return (int64) pg_ntoh64(big_endian);
}

/* Return the label of a single board column's value.  It points into "buffer" or the value. */
static inline Label
value_to_label(ValueType kind, BoardId value, LabelBuffer *buffer)
{
	uint64 big_endian = pg_hton64((uint64) value.number);

	if (value_is_bytes(kind))
		return (Label){.bytes = value.bytes, .length = value.length};
	memcpy(buffer->bytes, &big_endian, sizeof(big_endian));
	return (Label){.bytes = buffer->bytes, .length = sizeof(big_endian)};
}

extern uint32 label_hash(Label label);
extern Label label_copy(Label label);

extern void label_type_add_field(LabelType *type, ValueType kind, Oid base_type);
extern bool label_type_has_enum(const LabelType *type, Oid enum_type);
extern void label_type_widths(const LabelType *type, uint8 *widths);

extern Label label_from_fields(const LabelType *type, const BoardId *fields, LabelBuffer *buffer);
extern Label label_field_bytes(const uint8 *widths, Label label, int field);
extern BoardId label_field(const LabelType *type, Label label, int field);

#endif
