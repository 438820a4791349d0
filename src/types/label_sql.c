/*-------------------------------------------------------------------------
 *
 * label_sql.c
 *	  Labels from and to SQL's values, and as an image holds them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "types/label_sql.h"

/* The characters that isspace() accepts in the C locale */
#define WHITE_SPACE " \t\n\v\f\r"

/* The fields of a "board" argument, before they are read as the columns' types */
typedef struct ArgumentFields
{
	Oid types[MAX_BOARD_COLUMNS]; /* base types; UNKNOWNOID for a C string */
	Datum values[MAX_BOARD_COLUMNS];
	bool nulls[MAX_BOARD_COLUMNS];
} ArgumentFields;

/* Return the type of the labels in an image of this shape, where an enum is a text. */
LabelType
label_type_of_image(const Shape *shape)
{
	bool is_row = shape->label_type == VALUE_ROW;
	const ValueType *kinds = is_row ? shape->field_types : &shape->label_type;
	LabelType type = {0};

	for (int i = 0; i < (is_row ? MAX_BOARD_COLUMNS : 1) && kinds[i] != VALUE_NONE; i++)
		label_type_add_field(&type, kinds[i] == VALUE_ENUM ? VALUE_TEXT : kinds[i], InvalidOid);
	return type;
}

/* Raise an error unless a "board" argument has one field for each board column. */
static void
check_field_count(const LabelType *type, int given)
{
	if (given != type->nfields)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg_plural("board has %d field, but the metric has %d board columns",
							  "board has %d fields, but the metric has %d board columns", given,
							  given, type->nfields),
				errhint("Pass ROW(...) with one value for each of board_columns, in their order."));
}

/* Take apart a row value. */
static void
split_row(const LabelType *type, Datum row, ArgumentFields *fields)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(row);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc descriptor =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	int count = 0;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

		if (attribute->attisdropped)
			continue;
		if (count < type->nfields)
		{
			fields->types[count] = value_argument_type(attribute->atttypid);
			fields->values[count] = heap_getattr(&tuple, i + 1, descriptor, &fields->nulls[count]);
		}
		count++;
	}
	ReleaseTupleDesc(descriptor);
	check_field_count(type, count);
}

/* Raise the error for a text that is not a row's. */
static void
report_malformed_row(const char *string)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("malformed board: \"%s\"", string),
			errhint("Pass ROW(...), or a row's text such as '(2030,gt3)'."));
}

/*
 * Copy one field of a row's text to "out", without its quotes and ended by a
 * zero.  Return the comma or parenthesis behind it, or NULL if there is none.
 */
static const char *
unquote_field(const char *next, char *out)
{
	bool quoted = false;

	for (; quoted || (*next != ',' && *next != ')'); next++)
	{
		if (*next == '"' && !(quoted && next[1] == '"'))
		{
			quoted = !quoted;
			continue;
		}
		if (*next == '"' || *next == '\\')
			next++;
		if (*next == '\0')
			return NULL;
		*out++ = *next;
	}
	*out = '\0';
	return next;
}

/*
 * Take apart a row's text, by the rules of record_in().  That function cannot
 * serve, since it reports the wrong number of fields as a syntax error.
 */
static void
split_text(const LabelType *type, const char *string, ArgumentFields *fields)
{
	const char *next = string + strspn(string, WHITE_SPACE);
	char *out = palloc(strlen(string) + 1);
	int count = 0;

	/* A lone value is most likely a call that was written for one board column. */
	if (*next != '(')
		check_field_count(type, 1);
	do
	{
		const char *start = next + 1;

		next = unquote_field(start, out);
		if (next == NULL)
			report_malformed_row(string);
		if (count < type->nfields)
		{
			fields->types[count] = UNKNOWNOID;
			fields->values[count] = CStringGetDatum(out);
			fields->nulls[count] = next == start;
			out += strlen(out) + 1;
		}
		count++;
	} while (*next == ',');
	next++;
	if (next[strspn(next, WHITE_SPACE)] != '\0')
		report_malformed_row(string);
	check_field_count(type, count);
}

/*
 * Read a "board" argument that is not null: a value for one board column, and
 * a row or its text for several.  "argument_type" comes from
 * value_argument_type().  The label may point into "buffer", the argument, or
 * memory allocated in the current context.
 */
LabelReading
label_from_argument(const LabelType *type, Oid argument_type, Datum argument, LabelBuffer *buffer,
					Label *label)
{
	ArgumentFields given = {0};
	BoardId fields[MAX_BOARD_COLUMNS] = {0};
	LabelReading reading = LABEL_READ;

	*label = (Label){NULL, 0};
	if (type->kind == VALUE_NONE)
		return LABEL_READ;
	if (type->kind != VALUE_ROW)
	{
		if (!value_from_argument(type->kind, type->enum_types[0], argument_type, argument, fields))
			return LABEL_IMPOSSIBLE;
		*label = value_to_label(type->kind, fields[0], buffer);
		return LABEL_READ;
	}

	if (argument_type == TEXTOID || argument_type == BPCHAROID)
		split_text(type, TextDatumGetCString(argument), &given);
	else if (type_is_rowtype(argument_type))
		split_row(type, argument, &given);
	else
	{
		check_field_count(type, 1);
		pg_unreachable();
	}

	/* Read every field, so that a wrong type is reported whatever the others hold. */
	for (int i = 0; i < type->nfields; i++)
	{
		if (given.nulls[i])
			reading = LABEL_NULL;
		else if (!value_from_argument(type->fields[i], type->enum_types[i], given.types[i],
									  given.values[i], &fields[i]) &&
				 reading == LABEL_READ)
			reading = LABEL_IMPOSSIBLE;
	}
	if (reading == LABEL_READ)
		*label = label_from_fields(type, fields, buffer);
	return reading;
}

/* Append a field to a row's text, quoted where record_out() would quote it. */
static void
append_field(StringInfo row, const char *field)
{
	bool quoted = field[0] == '\0' || strpbrk(field, "\"\\()," WHITE_SPACE) != NULL;

	if (quoted)
		appendStringInfoChar(row, '"');
	for (; *field != '\0'; field++)
	{
		if (*field == '"' || *field == '\\')
			appendStringInfoChar(row, *field);
		appendStringInfoChar(row, *field);
	}
	if (quoted)
		appendStringInfoChar(row, '"');
}

/* Return a label as the text of its value or row, which label_from_argument() reads back. */
text *
label_to_text(const LabelType *type, Label label)
{
	StringInfoData row;

	if (type->kind != VALUE_ROW)
		return value_to_text(type->kind, label_field(type, label, 0));
	initStringInfo(&row);
	for (int i = 0; i < type->nfields; i++)
	{
		BoardId value = label_field(type, label, i);

		appendStringInfoChar(&row, i == 0 ? '(' : ',');
		if (type->fields[i] == VALUE_BOOL)
			appendStringInfoChar(&row, value.number != 0 ? 't' : 'f');
		else
			append_field(&row, text_to_cstring(value_to_text(type->fields[i], value)));
	}
	appendStringInfoChar(&row, ')');
	return cstring_to_text_with_len(row.data, row.len);
}

/* Return the same type with its enums as text. */
static LabelType
with_enums_as_text(const LabelType *type)
{
	LabelType image = {0};

	for (int i = 0; i < type->nfields; i++)
		label_type_add_field(&image, type->fields[i] == VALUE_ENUM ? VALUE_TEXT : type->fields[i],
							 InvalidOid);
	return image;
}

/* Return a label as an image holds it: the same one, unless it has an enum. */
Label
label_to_image(const LabelType *type, Label label)
{
	BoardId fields[MAX_BOARD_COLUMNS] = {0};
	LabelType image_type;

	if (!label_type_has_enum(type, InvalidOid))
		return label;
	for (int i = 0; i < type->nfields; i++)
	{
		fields[i] = label_field(type, label, i);
		if (type->fields[i] == VALUE_ENUM)
			fields[i] =
				value_from_datum(TEXTOID, PointerGetDatum(value_to_text(VALUE_ENUM, fields[i])));
	}
	image_type = with_enums_as_text(type);
	return label_from_fields(&image_type, fields, palloc(sizeof(LabelBuffer)));
}
