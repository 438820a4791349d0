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
#define UUID_LENGTH 16

int
label_compare(Label a, Label b)
{
	return board_bytes_compare(a.bytes, a.length, b.bytes, b.length);
}

const char *
image_check_shape(const Shape *shape)
{
	const BoardSpec *spec = &shape->spec;
	int32 max_scale = shape->score_type == SCORE_DECIMAL ? MAX_SCALE : 0;
	bool is_whole = shape->score_type <= SCORE_INT8 ||
					(shape->score_type == SCORE_DECIMAL && shape->scale == 0);

	if (shape->score_type < SCORE_INT2 || shape->score_type > SCORE_INTERVAL)
		return "The score type is unknown.";
	if (shape->id_type < VALUE_INT || shape->id_type > VALUE_TEXT)
		return "The id type is unknown.";
	if (shape->label_type > VALUE_ENUM)
		return "The board type is unknown.";
	if (shape->scale < -max_scale || shape->scale > max_scale)
		return "The scale does not suit the score type.";
	if (spec->top_size < 1 || spec->top_size > BOARD_MAX_TOP_SIZE)
		return "The top_size is out of range.";
	if (spec->low_max < BOARD_NO_LOW || spec->low_max > BOARD_MAX_LOW_MAX)
		return "The low_max is out of range.";
	if (spec->low_max != BOARD_NO_LOW && !is_whole)
		return "There is a low_max, but the scores are not integers.";
	return NULL;
}

static const char *
check_number(ValueType type, const char *bytes, Size length)
{
	uint64 bits = 0;

	if (length != sizeof(int64))
		return "A label has the wrong length for its type.";
	for (Size i = 0; i < length; i++)
		bits = bits << 8 | (uint8) bytes[i];
	if ((type == VALUE_BOOL && bits > 1) || (type == VALUE_DATE && (int64) bits != (int32) bits))
		return "A label is out of range for its type.";
	return NULL;
}

/* For a label or a byte id. */
const char *
image_check_value(ValueType type, const char *bytes, Size length)
{
	switch (type)
	{
		case VALUE_NONE:
			return length == 0 ? NULL : "A board has a label, but the metric has no board column.";
		case VALUE_UUID:
			return length == UUID_LENGTH ? NULL : "A uuid is not 16 bytes long.";
		case VALUE_TEXT:
		case VALUE_ENUM:
			return memchr(bytes, 0, length) == NULL ? NULL : "A text value contains a zero byte.";
		default:
			return check_number(type, bytes, length);
	}
}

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
	if (shape->score_type == SCORE_INT2)
		return number == (int16) number;
	if (shape->score_type == SCORE_INT4)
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
