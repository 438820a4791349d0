/*-------------------------------------------------------------------------
 *
 * search_key.c
 *	  Placing a value of any comparable type among a column's keys.
 *
 * A value that the column cannot hold is rounded towards the worse side, which
 * leaves the same entries strictly better than it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/numeric.h"

#include "types/score.h"

#define EXACT_DOUBLE_LIMIT 9007199254740992.0 /* 2^53 */
#define EXACT_POWERS_OF_TEN 22				  /* 10^22 is the last that a double holds exactly */
#define DIGITS "0123456789"

/* Raise the error for an argument whose type is no score of this metric. */
static void
report_mismatch(const Shape *shape, Oid type)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("a score of type %s cannot be compared with this metric's scores",
				   format_type_be(type)),
			shape->score_type == SCORE_INTERVAL
				? errhint("Pass an interval, its text, or a number of seconds.")
				: errhint("Pass a number, or its text."));
}

/* Place a whole number of the units that an integer key counts. */
static SearchKey
search_units(const Shape *shape, int64 units)
{
	return (SearchKey){board_key_from_int(units, shape->spec.ascending), false};
}

/* Place a value above or below every number that the column can hold. */
static SearchKey
search_beyond(const Shape *shape, bool above)
{
	/* A decimal's NaN is higher still. */
	if (above && shape->score_type == SCORE_DECIMAL)
		return search_units(shape, PG_INT64_MAX - 1);
	if (above != shape->spec.ascending)
		return (SearchKey){PG_UINT64_MAX, false};
	return (SearchKey){0, true};
}

/* Place NaN, which SQL sorts above every number. */
static SearchKey
search_nan(const Shape *shape)
{
	if (shape->score_type == SCORE_DECIMAL)
		return search_units(shape, PG_INT64_MAX);
	return search_beyond(shape, true);
}

/* Compare two numerics as SQL does. */
static int
compare_numerics(Datum a, Datum b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, a, b));
}

/* Place a numeric among integer keys, exactly. */
static SearchKey
search_units_by_numeric(const Shape *shape, Datum value)
{
	int64 most = shape->score_type == SCORE_DECIMAL ? PG_INT64_MAX - 1 : PG_INT64_MAX;
	PGFunction round = shape->spec.ascending ? numeric_ceil : numeric_floor;

	if (numeric_is_nan(DatumGetNumeric(value)))
		return search_nan(shape);
	if (compare_numerics(value, score_scaled_numeric(most, shape->scale)) > 0)
		return search_beyond(shape, true);
	if (compare_numerics(value, score_scaled_numeric(PG_INT64_MIN, shape->scale)) < 0)
		return search_beyond(shape, false);
	if (shape->scale != 0)
		value = DirectFunctionCall2(numeric_mul, value, score_scaled_numeric(1, -shape->scale));
	value = DirectFunctionCall1(round, value);
	return search_units(shape, DatumGetInt64(DirectFunctionCall1(numeric_int8, value)));
}

/* Return what casting the column's value to double precision gives. */
static double
units_as_double(int64 units, int scale)
{
	double divisor = 1;

	if (scale == 0)
		return (double) units;
	if (scale < 0 || scale > EXACT_POWERS_OF_TEN || fabs((double) units) >= EXACT_DOUBLE_LIMIT)
		return DatumGetFloat8(
			DirectFunctionCall1(numeric_float8_no_overflow, score_scaled_numeric(units, scale)));
	for (int i = 0; i < scale; i++)
		divisor *= 10;
	return (double) units / divisor;
}

/* Is an integer key's score, cast to double precision, strictly better than the value? */
static bool
key_beats_double(const Shape *shape, BoardKey key, double value)
{
	int64 units = board_key_to_int(key, shape->spec.ascending);
	double score = units_as_double(units, shape->scale);

	if (shape->score_type == SCORE_DECIMAL && units == PG_INT64_MAX)
		return !shape->spec.ascending;
	return shape->spec.ascending ? score < value : score > value;
}

/*
 * Place a double among integer keys.  SQL would cast the column to double
 * precision, which makes large scores tie, so those are found by bisection.
 */
static SearchKey
search_units_by_double(const Shape *shape, double value)
{
	BoardKey key = 0;

	if (isnan(value))
		return search_nan(shape);
	if (shape->scale == 0 && fabs(value) < EXACT_DOUBLE_LIMIT)
		return search_units(shape, (int64) (shape->spec.ascending ? ceil(value) : floor(value)));
	if (key_beats_double(shape, 0, value))
		return (SearchKey){0, true};
	for (BoardKey bit = BOARD_KEY_SIGN; bit != 0; bit >>= 1)
		if (!key_beats_double(shape, key | bit, value))
			key |= bit;
	return (SearchKey){key, false};
}

/* Place a double. */
static SearchKey
search_double(const Shape *shape, double value)
{
	if (shape->spec.float_keys)
		return (SearchKey){board_key_from_float(value, shape->spec.ascending), false};
	return search_units_by_double(shape, value);
}

/*
 * Return the double that a numeric argument counts as on a metric of reals.  "value"
 * is the numeric as a double.
 *
 * We return a real by its shortest text, such as 0.1 for 0.10000000149.  Passed back,
 * that must rank as its entry does, so it counts as the real.  To keep ranks in order,
 * so does any number between the text and the real.  Others count as in SQL.
 */
static double
numeric_among_reals(Datum numeric, double value)
{
	float real = strtof(DatumGetCString(DirectFunctionCall1(numeric_out, numeric)), NULL);
	char text[FLOAT_SHORTEST_DECIMAL_LEN];
	double printed;

	if (!isfinite(real))
		return value;
	float_to_shortest_decimal_buf(real, text);
	printed = strtod(text, NULL);
	return value >= Min(printed, real) && value <= Max(printed, real) ? real : value;
}

/* Place a numeric. */
static SearchKey
search_numeric(const Shape *shape, Datum numeric)
{
	double value;

	if (!shape->spec.float_keys)
		return search_units_by_numeric(shape, numeric);
	value = DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, numeric));
	if (shape->score_type == SCORE_FLOAT4)
		value = numeric_among_reals(numeric, value);
	return search_double(shape, value);
}

/* Place an integer. */
static SearchKey
search_integer(const Shape *shape, int64 value)
{
	if (shape->spec.float_keys)
		return search_double(shape, (double) value);
	if (shape->scale != 0)
		return search_units_by_numeric(shape, NumericGetDatum(int64_to_numeric(value)));
	if (shape->score_type == SCORE_DECIMAL && value == PG_INT64_MAX)
		return search_beyond(shape, true);
	return search_units(shape, value);
}

/* Is this text a number without a plus sign or an exponent, as we print them? */
static bool
is_plain_number(const char *text)
{
	size_t digits;

	text += *text == '-';
	digits = strspn(text, DIGITS);
	if (digits > 0 && text[digits] == '.')
		digits += 1 + strspn(text + digits + 1, DIGITS);
	return digits > 0 && text[digits] == '\0';
}

/* Place a text.  Integer columns take any numeric's text, so a driver may send 10.5 untyped. */
static SearchKey
search_text(const Shape *shape, const char *text)
{
	size_t digits = strspn(text, DIGITS);

	switch (shape->score_type)
	{
		case SCORE_FLOAT4:
			return search_double(shape, DatumGetFloat4(score_parse(float4in, text)));
		case SCORE_FLOAT8:
			return search_double(shape, DatumGetFloat8(score_parse(float8in, text)));
		case SCORE_INTERVAL:
			if (is_plain_number(text))
				return search_numeric(shape, score_parse(numeric_in, text));
			return (SearchKey){score_to_key(shape, score_parse(interval_in, text)), false};
		default:
			if (digits > 0 && digits <= 18 && text[digits] == '\0')
				return search_integer(shape, strtoll(text, NULL, 10));
			return search_numeric(shape, score_parse(numeric_in, text));
	}
}

/* Return where a value falls among a metric's keys.  "type" is from value_argument_type(). */
SearchKey
score_search_key(const Shape *shape, Oid type, Datum value)
{
	Shape in_seconds;

	if (shape->score_type == SCORE_INTERVAL)
	{
		if (type == TIMEOID)
			return search_units(shape, DatumGetTimeADT(value));
		if (type == INTERVALOID)
			return (SearchKey){score_to_key(shape, value), false};

		/* A number means seconds, and the keys count millionths of those. */
		in_seconds = *shape;
		in_seconds.scale = INTERVAL_SCALE;
		shape = &in_seconds;
	}
	if (type == TEXTOID || type == BPCHAROID)
		return search_text(shape, TextDatumGetCString(value));
	switch (type)
	{
		case INT2OID:
			return search_integer(shape, DatumGetInt16(value));
		case INT4OID:
			return search_integer(shape, DatumGetInt32(value));
		case INT8OID:
			return search_integer(shape, DatumGetInt64(value));
		case FLOAT4OID:
			return search_double(shape, DatumGetFloat4(value));
		case FLOAT8OID:
			return search_double(shape, DatumGetFloat8(value));
		case NUMERICOID:
			return search_numeric(shape, value);
		default:
			report_mismatch(shape, type);
			pg_unreachable();
	}
}
