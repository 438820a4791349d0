/*-------------------------------------------------------------------------
 *
 * score.c
 *	  Scores and tie-breaks in SQL's types, to keys and back.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "common/int128.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "types/score.h"
#include "util/compat.h"

/* Every number of this many digits fits in 64 bits. */
#define EXACT_PRECISION 18

/* Return how a base type is ranked, or zero if it cannot be a score. */
static ScoreType
type_of_score(Oid type, int32 typmod)
{
	switch (type)
	{
		case INT2OID:
			return SCORE_INT2;
		case INT4OID:
			return SCORE_INT4;
		case INT8OID:
			return SCORE_INT8;
		case FLOAT4OID:
			return SCORE_FLOAT4;
		case FLOAT8OID:
			return SCORE_FLOAT8;
		case INTERVALOID:
			return SCORE_INTERVAL;
		case NUMERICOID:
			if (typmod >= VARHDRSZ && compat_numeric_precision(typmod) <= EXACT_PRECISION)
				return SCORE_DECIMAL;
			return SCORE_NUMERIC;
		default:
			return 0;
	}
}

/* Are a type's values compared as doubles? */
static bool
has_float_keys(ScoreType type)
{
	return type == SCORE_FLOAT4 || type == SCORE_FLOAT8 || type == SCORE_NUMERIC;
}

/* Fill in what the score column's base type decides.  Return false if it cannot be one. */
bool
score_classify(Oid type, int32 typmod, Shape *shape)
{
	shape->score_type = type_of_score(type, typmod);
	shape->scale = shape->score_type == SCORE_DECIMAL ? compat_numeric_scale(typmod) : 0;
	shape->spec.float_keys = has_float_keys(shape->score_type);
	return shape->score_type != 0;
}

/* Likewise for a tie column, which may also be a date, a timestamp or a boolean. */
bool
tie_classify(Oid type, int32 typmod, TieColumn *column)
{
	if (type == DATEOID)
		column->type = SCORE_DATE;
	else if (type == TIMESTAMPOID)
		column->type = SCORE_TIMESTAMP;
	else if (type == TIMESTAMPTZOID)
		column->type = SCORE_TIMESTAMPTZ;
	else if (type == BOOLOID)
		column->type = SCORE_BOOL;
	else
		column->type = type_of_score(type, typmod);
	column->scale = (int16) (column->type == SCORE_DECIMAL ? compat_numeric_scale(typmod) : 0);
	return column->type != 0;
}

/* Call a type's input function, with no typmod. */
Datum
score_parse(PGFunction input, const char *text)
{
	return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

/* Return units / 10^scale as a numeric with that many decimals. */
Datum
score_scaled_numeric(int64 units, int scale)
{
	char text[48];

	snprintf(text, sizeof(text), INT64_FORMAT "e%d", units, -scale);
	return score_parse(numeric_in, text);
}

/* Return value * 10^scale, and PG_INT64_MAX for NaN.  The typmod makes it fit. */
static int64
decimal_units(Datum value, int scale)
{
	if (numeric_is_nan(DatumGetNumeric(value)))
		return PG_INT64_MAX;
	if (scale > 0 && scale <= EXACT_PRECISION)
	{
		int64 factor = 1;

		for (int i = 0; i < scale; i++)
			factor *= 10;
		value = DirectFunctionCall2(numeric_mul, value, NumericGetDatum(int64_to_numeric(factor)));
	}
	else if (scale != 0)
		value = DirectFunctionCall2(numeric_mul, value, score_scaled_numeric(1, -scale));
	return DatumGetInt64(DirectFunctionCall1(numeric_int8, value));
}

/* Return an interval's length as interval_cmp() sees it, clamped to 64 bits. */
static int64
interval_microseconds(const Interval *interval)
{
	INT128 span = int64_to_int128(interval->time);

	int128_add_int64_mul_int64(&span, (int64) interval->month * DAYS_PER_MONTH + interval->day,
							   USECS_PER_DAY);
	if (int128_compare(span, int64_to_int128(PG_INT64_MAX)) > 0)
		return PG_INT64_MAX;
	if (int128_compare(span, int64_to_int128(PG_INT64_MIN)) < 0)
		return PG_INT64_MIN;
	return int128_to_int64(span);
}

/* Return the key of a value of the column's own base type.  Every value has one. */
static inline BoardKey
datum_to_key(ScoreType type, int scale, bool ascending, Datum value)
{
	switch (type)
	{
		case SCORE_INT2:
			return board_key_from_int(DatumGetInt16(value), ascending);
		case SCORE_INT4:
		case SCORE_DATE:
			return board_key_from_int(DatumGetInt32(value), ascending);
		case SCORE_INT8:
		case SCORE_TIMESTAMP:
		case SCORE_TIMESTAMPTZ:
			return board_key_from_int(DatumGetInt64(value), ascending);
		case SCORE_FLOAT4:
			return board_key_from_float(DatumGetFloat4(value), ascending);
		case SCORE_FLOAT8:
			return board_key_from_float(DatumGetFloat8(value), ascending);
		case SCORE_DECIMAL:
			return board_key_from_int(decimal_units(value, scale), ascending);
		case SCORE_NUMERIC:
			value = DirectFunctionCall1(numeric_float8_no_overflow, value);
			return board_key_from_float(DatumGetFloat8(value), ascending);
		case SCORE_INTERVAL:
			return board_key_from_int(interval_microseconds(DatumGetIntervalP(value)), ascending);
		case SCORE_BOOL:
			return board_key_from_int(DatumGetBool(value), ascending);
	}
	pg_unreachable();
}

/* Return the key of a value of the score column. */
BoardKey
score_to_key(const Shape *shape, Datum score)
{
	return datum_to_key(shape->score_type, shape->scale, shape->spec.ascending, score);
}

/* Return the key of a value of a tie column.  The value that comes first has the smaller key. */
uint64
tie_to_key(const TieColumn *column, Datum value)
{
	return datum_to_key(column->type, column->scale, column->descending, value);
}

static int64
clamp(int64 value, int64 least, int64 most)
{
	return Max(least, Min(value, most));
}

/* Return the nearest real; only an infinity gives an infinity. */
static float
nearest_real(double value)
{
	return isfinite(value) ? (float) Max(-FLT_MAX, Min(value, FLT_MAX)) : (float) value;
}

/* Return the value of a float type that is nearest to a descending key. */
static Datum
nearest_float_datum(ScoreType type, BoardKey key)
{
	double value = board_key_to_float(key, false);
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];

	if (isnan(value) && key < board_key_from_float(NAN, false))
		value = key < BOARD_KEY_SIGN ? -INFINITY : INFINITY;
	if (type == SCORE_FLOAT4)
		return Float4GetDatum(nearest_real(value));
	if (type == SCORE_FLOAT8)
		return Float8GetDatum(value);
	double_to_shortest_decimal_buf(value, text);
	return score_parse(numeric_in, text);
}

/* Return the value of any other type that is nearest to a number of its units. */
static Datum
nearest_integer_datum(ScoreType type, int scale, int64 units)
{
	Interval *interval;

	switch (type)
	{
		case SCORE_INT2:
			return Int16GetDatum((int16) clamp(units, PG_INT16_MIN, PG_INT16_MAX));
		case SCORE_INT4:
			return Int32GetDatum((int32) clamp(units, PG_INT32_MIN, PG_INT32_MAX));
		case SCORE_DATE:
			units = clamp(units, PG_INT32_MIN, PG_INT32_MAX);
			if (!DATE_NOT_FINITE(units))
				units = clamp(units, DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
							  DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1);
			return DateADTGetDatum((DateADT) units);
		case SCORE_TIMESTAMP:
		case SCORE_TIMESTAMPTZ:
			if (!TIMESTAMP_NOT_FINITE(units))
				units = clamp(units, MIN_TIMESTAMP, END_TIMESTAMP - 1);
			return TimestampGetDatum(units);
		case SCORE_DECIMAL:
			return units == PG_INT64_MAX ? score_parse(numeric_in, "NaN")
										 : score_scaled_numeric(units, scale);
		case SCORE_INTERVAL:
			interval = palloc0(sizeof(Interval));
			interval->time = units;
			return IntervalPGetDatum(interval);
		case SCORE_BOOL:
			return BoolGetDatum(units > 0);
		default:
			return Int64GetDatum(units);
	}
}

/* The work of score_key_to_datum(), for a descending key. */
static Datum
key_to_datum(ScoreType type, int scale, BoardKey key, bool *exact)
{
	Datum value = has_float_keys(type)
					  ? nearest_float_datum(type, key)
					  : nearest_integer_datum(type, scale, board_key_to_int(key, false));
	bool shared = (type == SCORE_NUMERIC && key != board_key_from_float(NAN, false)) ||
				  (type == SCORE_INTERVAL && (key == 0 || key == PG_UINT64_MAX));

	*exact = !shared && datum_to_key(type, scale, false, value) == key;
	return value;
}

/*
 * Return the value of the score column's base type that is nearest to a key.
 *
 * *exact says that a row has this key if and only if its score equals the
 * value.  It is false for a key between or beyond the type's values, where
 * score_to_key() of the result tells on which side it lies.  It is also false
 * where unequal values share the key: numerics that are compared as double
 * precision, and intervals beyond 292,000 years.
 */
Datum
score_key_to_datum(const Shape *shape, BoardKey key, bool *exact)
{
	return key_to_datum(shape->score_type, shape->scale, board_key_flip(key, shape->spec.ascending),
						exact);
}

/* Likewise for a tie column's key. */
Datum
tie_key_to_datum(const TieColumn *column, uint64 key, bool *exact)
{
	return key_to_datum(column->type, column->scale, board_key_flip(key, column->descending),
						exact);
}

/* Return a float score as a numeric, by its shortest exact text: a cast would lose digits. */
static Datum
float_score(const Shape *shape, double value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];

	if (shape->score_type != SCORE_FLOAT4)
		double_to_shortest_decimal_buf(value, text);
	else
	{
		/* An estimate may lie between two reals: take the better one. */
		bool ascending = shape->spec.ascending;
		float narrow = nearest_real(value);

		if (ascending ? narrow > value : narrow < value)
			narrow = nextafterf(narrow, ascending ? -FLT_MAX : FLT_MAX);
		float_to_shortest_decimal_buf(narrow, text);
	}
	return score_parse(numeric_in, text);
}

/* Return the score that a key stands for as a numeric, an interval as its seconds. */
Datum
score_from_key(const Shape *shape, BoardKey key)
{
	int64 units = board_key_to_int(key, shape->spec.ascending);

	if (shape->spec.float_keys)
		return float_score(shape, board_key_to_float(key, shape->spec.ascending));
	if (shape->score_type == SCORE_INTERVAL)
		return DirectFunctionCall1(numeric_trim_scale, score_scaled_numeric(units, INTERVAL_SCALE));
	if (shape->score_type == SCORE_DECIMAL)
		return units == PG_INT64_MAX ? score_parse(numeric_in, "NaN")
									 : score_scaled_numeric(units, shape->scale);
	if (shape->score_type == SCORE_INT2)
		units = clamp(units, PG_INT16_MIN, PG_INT16_MAX);
	if (shape->score_type == SCORE_INT4)
		units = clamp(units, PG_INT32_MIN, PG_INT32_MAX);
	return NumericGetDatum(int64_to_numeric(units));
}
