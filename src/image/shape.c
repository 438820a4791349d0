/*-------------------------------------------------------------------------
 *
 * shape.c
 *	  Which shapes, labels, ids and keys an image may hold.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <float.h>

#include "image/format.h"

#define MAX_SCALE 1000
#define MAX_DECIMAL INT64CONST(999999999999999999)

/* Only a decimal has a scale. */
static bool
scale_suits(ScoreType type, int32 scale)
{
	return type == SCORE_DECIMAL ? scale >= -MAX_SCALE && scale <= MAX_SCALE : scale == 0;
}

/* A composite label has fields from the first on, and any other label has none. */
static bool
fields_suit(const Shape *shape)
{
	int fields = 0;

	while (fields < MAX_BOARD_COLUMNS && shape->field_types[fields] != VALUE_NONE)
		fields++;
	for (int field = 0; field < MAX_BOARD_COLUMNS; field++)
		if (shape->field_types[field] > (field < fields ? VALUE_TIMESTAMPTZ : VALUE_NONE) ||
			shape->field_types[field] == VALUE_ROW)
			return false;
	return (fields > 0) == (shape->label_type == VALUE_ROW);
}

/* Checks that the types are known, and that the options are in range and suit them. */
const char *
image_check_shape(const Shape *shape)
{
	const BoardSpec *spec = &shape->spec;
	bool is_whole = shape->score_type <= SCORE_INT8 ||
					(shape->score_type == SCORE_DECIMAL && shape->scale == 0);

	if (shape->score_type < SCORE_INT2 || shape->score_type > SCORE_INTERVAL)
		return "The score type is unknown.";
	if (shape->id_type != VALUE_INT && !value_is_bytes(shape->id_type))
		return "The id type is unknown.";
	if (shape->label_type > VALUE_TIMESTAMPTZ || !fields_suit(shape))
		return "The board type is unknown.";
	if (!scale_suits(shape->score_type, shape->scale))
		return "The scale does not suit the score type.";
	if (shape->ties[0].type > SCORE_BOOL)
		return "The tie-break type is unknown.";
	if (shape->ties[0].type == 0 && (shape->ties[0].descending || shape->ties[0].nulls_first))
		return "There is an order of the tie-break, but no tie-break.";
	if (!scale_suits(shape->ties[0].type, shape->ties[0].scale))
		return "The scale does not suit the tie-break type.";
	if (spec->top_size < 1 || spec->top_size > BOARD_MAX_TOP_SIZE)
		return "The top_size is out of range.";
	if (spec->low_max < BOARD_NO_LOW || spec->low_max > BOARD_MAX_LOW_MAX)
		return "The low_max is out of range.";
	if (spec->low_max != BOARD_NO_LOW && !is_whole)
		return "There is a low_max, but the scores are not integers.";
	return NULL;
}

/* Checks a label's field that holds an integer, a time or a boolean. */
static const char *
check_number(ValueType type, const char *bytes, Size length)
{
	int64 number;

	if (length != sizeof(int64))
		return "A label has the wrong length for its type.";
	number = label_field_number((Label){.bytes = bytes, .length = sizeof(int64)});
	if ((type == VALUE_BOOL && number != 0 && number != 1) ||
		(type == VALUE_DATE && number != (int32) number))
		return "A label is out of range for its type.";
	return NULL;
}

/* Checks a byte id, or the label of one column. */
static const char *
check_value(ValueType type, const char *bytes, Size length)
{
	switch (type)
	{
		case VALUE_NONE:
			return length == 0 ? NULL : "A board has a label, but the metric has no board column.";
		case VALUE_UUID:
			return length == LABEL_UUID_WIDTH ? NULL : "A uuid is not 16 bytes long.";
		case VALUE_TEXT:
		case VALUE_CHAR:
		case VALUE_ENUM:
			if (type == VALUE_CHAR && length > 0 && bytes[length - 1] == ' ')
				return "A char(n) value ends with a space.";
			return memchr(bytes, 0, length) == NULL ? NULL : "A text value contains a zero byte.";
		default:
			return check_number(type, bytes, length);
	}
}

/* Checks a byte id.  A descending one is complemented, and a text then has an end mark. */
const char *
image_check_id(const Shape *shape, const char *bytes, Size length)
{
	if (!shape->id_descending || !value_is_text(shape->id_type))
		return check_value(shape->id_type, bytes, length);
	if (length == 0 || memchr(bytes, DESCENDING_TEXT_END, length) != bytes + length - 1)
		return "A descending text id lacks its end mark, or contains a zero byte.";
	if (shape->id_type == VALUE_CHAR && length > 1 && bytes[length - 2] == (char) ~' ')
		return "A char(n) value ends with a space.";
	return NULL;
}

/* Checks a board's label; a composite one, field by field. */
const char *
image_check_label(const Shape *shape, Label label)
{
	const char *misfit = "A label does not have the fields of its type.";

	if (shape->label_type != VALUE_ROW)
		return check_value(shape->label_type, label.bytes, label.length);

	for (int field = 0; field < MAX_BOARD_COLUMNS && shape->field_types[field] != VALUE_NONE;
		 field++)
	{
		ValueType type = shape->field_types[field];
		Label bytes;
		const char *fault;

		if (!label_take_field(&label, label_field_width(type == VALUE_ENUM ? VALUE_TEXT : type),
							  &bytes))
			return misfit;
		fault = check_value(type, bytes.bytes, bytes.length);
		if (fault != NULL)
			return fault;
	}
	return label.length == 0 ? NULL : misfit;
}

/* Is a key, which is in range, that of some value of the score type? */
static bool
is_score(const Shape *shape, BoardKey key)
{
	int64 number = board_key_to_int(key, shape->spec.ascending);
	double value = board_key_to_float(key, shape->spec.ascending);

	if (shape->score_type == SCORE_DECIMAL)
		return (number >= -MAX_DECIMAL && number <= MAX_DECIMAL) || number == PG_INT64_MAX;
	if (shape->score_type == SCORE_FLOAT4 && isfinite(value) &&
		(fabs(value) > FLT_MAX || (double) (float) value != value))
		return false;
	return !shape->spec.float_keys || board_key_from_float(value, shape->spec.ascending) == key;
}

/* Does a key lie between the least and the greatest score of the type? */
static bool
is_in_range(const Shape *shape, BoardKey key)
{
	int64 number = board_key_to_int(key, shape->spec.ascending);

	if (shape->spec.float_keys)
	{
		key = board_key_flip(key, shape->spec.ascending);
		return key >= board_key_from_float(-INFINITY, false) &&
			   key <= board_key_from_float(NAN, false);
	}
	if (shape->score_type == SCORE_BOOL)
		return number == 0 || number == 1;
	if (shape->score_type == SCORE_INT2)
		return number == (int16) number;
	if (shape->score_type == SCORE_INT4 || shape->score_type == SCORE_DATE)
		return number == (int32) number;
	return shape->score_type != SCORE_DECIMAL || number >= -MAX_DECIMAL;
}

/* May a counter for the keys from "best" to "worst" be above zero? */
bool
image_keys_possible(const Shape *shape, BoardKey best, BoardKey worst)
{
	if (best == worst)
		return is_in_range(shape, best) && is_score(shape, best);
	return is_in_range(shape, best) && is_in_range(shape, worst);
}

/* Can a tie-break column give this tie?  Its key is checked as a score's. */
bool
image_tie_possible(const TieColumn *column, BoardTie tie)
{
	Shape as_score = {.score_type = column->type,
					  .spec.ascending = column->descending,
					  .spec.float_keys = image_type_is_float(column->type)};

	/* With NULLS FIRST, NULL is zero and keys are stored one higher, the greatest as is_null. */
	BoardKey key = tie.value - column->nulls_first;

	if (tie.value == 0 && tie.is_null != column->nulls_first)
		return true;
	return image_keys_possible(&as_score, key, key);
}
