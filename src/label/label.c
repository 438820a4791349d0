/*-------------------------------------------------------------------------
 *
 * label.c
 *	  Hashing and copying labels, joining their fields and taking them apart.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "label/label.h"

/* Return a hash of a label's bytes. */
uint32
label_hash(Label label)
{
	return label.length == 0 ? 0
							 : hash_bytes((const unsigned char *) label.bytes, (int) label.length);
}

/* Return a copy of a label in the current memory context. */
Label
label_copy(Label label)
{
	char *bytes = palloc(label.length);

	if (label.length > 0)
		memcpy(bytes, label.bytes, label.length);
	return (Label){.bytes = bytes, .length = label.length};
}

/* Add a board column to a label type that began as zeroes. */
void
label_type_add_field(LabelType *type, ValueType kind, Oid base_type)
{
	Assert(type->nfields < MAX_BOARD_COLUMNS);
	type->fields[type->nfields] = kind;
	type->enum_types[type->nfields] = kind == VALUE_ENUM ? base_type : InvalidOid;
	type->kind = ++type->nfields == 1 ? kind : VALUE_ROW;
}

/* Is one of the fields of this enum type, or of any if it is InvalidOid? */
bool
label_type_has_enum(const LabelType *type, Oid enum_type)
{
	for (int i = 0; i < type->nfields; i++)
		if (type->fields[i] == VALUE_ENUM &&
			(!OidIsValid(enum_type) || type->enum_types[i] == enum_type))
			return true;
	return false;
}

/*
 * Return the label of one value for each field.  It points into "buffer", into
 * a single field's bytes, or into memory allocated in the current context.
 */
Label
label_from_fields(const LabelType *type, const BoardId *fields, LabelBuffer *buffer)
{
	Size length = 0;
	char *bytes;
	char *next;

	Assert(type->nfields > 0);
	if (type->kind != VALUE_ROW)
		return value_to_label(type->kind, fields[0], buffer);
	for (int i = 0; i < type->nfields; i++)
		length += value_is_bytes(type->fields[i])
					  ? fields[i].length + value_is_text(type->fields[i])
					  : sizeof(int64);
	next = bytes = length <= sizeof(buffer->bytes) ? buffer->bytes : palloc(length);
	for (int i = 0; i < type->nfields; i++)
	{
		LabelBuffer number;
		Label field = value_to_label(type->fields[i], fields[i], &number);

		if (field.length > 0)
			memcpy(next, field.bytes, field.length);
		next += field.length;
		if (value_is_text(type->fields[i]))
			*next++ = '\0';
	}
	return (Label){.bytes = bytes, .length = (uint32) length};
}

/* Fill in the label_field_width() of each field. */
void
label_type_widths(const LabelType *type, uint8 *widths)
{
	for (int i = 0; i < type->nfields; i++)
		widths[i] = label_field_width(type->fields[i]);
}

/*
 * Return the bytes of one field of a valid label, counting from zero.  This serves
 * callers that have only the label_type_widths().
 */
Label
label_field_bytes(const uint8 *widths, Label label, int field)
{
	Label bytes = label;

	/* A lone text has no closing zero, but label_take_field() gives it all the same. */
	for (int i = 0; i <= field && label.length > 0; i++)
		label_take_field(&label, widths[i], &bytes);
	return bytes;
}

/* Return the value of one field of a valid label, counting from zero.  Bytes point into it. */
BoardId
label_field(const LabelType *type, Label label, int field)
{
	uint8 widths[MAX_BOARD_COLUMNS] = {0};
	Label bytes;

	Assert(field >= 0 && field < type->nfields);
	label_type_widths(type, widths);
	bytes = label_field_bytes(widths, label, field);
	if (value_is_bytes(type->fields[field]))
		return (BoardId){.bytes = bytes.bytes, .length = bytes.length};
	return (BoardId){.number = label_field_number(bytes)};
}
