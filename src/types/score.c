/*-------------------------------------------------------------------------
 *
 * score.c
 *	  A score column's values, to keys and back.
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
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "types/score.h"
#include "util/compat.h"

/* Every number of this many digits fits in 64 bits. */
#define EXACT_PRECISION 18

#define INTERVAL_SCALE 6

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

/* Fills in what a column's base type decides; false if it cannot be a score. */
bool
score_classify(Oid type, int32 typmod, Shape *shape)
{
	ScoreType score = type_of_score(type, typmod);

	shape->score_type = score;
	shape->scale = score == SCORE_DECIMAL ? compat_numeric_scale(typmod) : 0;
	shape->spec.float_keys =
		score == SCORE_FLOAT4 || score == SCORE_FLOAT8 || score == SCORE_NUMERIC;
	return score != 0;
}

static Datum
parse_numeric(const char *text)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

/* units / 10^scale, with that many decimals */
Datum
score_scaled_numeric(int64 units, int scale)
{
	char text[48];

	snprintf(text, sizeof(text), INT64_FORMAT "e%d", units, -scale);
	return parse_numeric(text);
}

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

/* As interval_cmp() sees it, held within 64 bits. */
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

/* The key of a value of the column's own type.  No value is an error. */
BoardKey
score_to_key(const Shape *shape, Datum score)
{
	bool ascending = shape->spec.ascending;

	switch (shape->score_type)
	{
		case SCORE_INT2:
			return board_key_from_int(DatumGetInt16(score), ascending);
		case SCORE_INT4:
			return board_key_from_int(DatumGetInt32(score), ascending);
		case SCORE_INT8:
			return board_key_from_int(DatumGetInt64(score), ascending);
		case SCORE_FLOAT4:
			return board_key_from_float(DatumGetFloat4(score), ascending);
		case SCORE_FLOAT8:
			return board_key_from_float(DatumGetFloat8(score), ascending);
		case SCORE_DECIMAL:
			return board_key_from_int(decimal_units(score, shape->scale), ascending);
		case SCORE_NUMERIC:
			score = DirectFunctionCall1(numeric_float8_no_overflow, score);
			return board_key_from_float(DatumGetFloat8(score), ascending);
		case SCORE_INTERVAL:
			return board_key_from_int(interval_microseconds(DatumGetIntervalP(score)), ascending);
	}
	pg_unreachable();
}

/* A cast to numeric would lose digits; the shortest exact text does not. */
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
		float narrow = isfinite(value) ? (float) Max(-FLT_MAX, Min(value, FLT_MAX)) : (float) value;

		if (ascending ? narrow > value : narrow < value)
			narrow = nextafterf(narrow, ascending ? -FLT_MAX : FLT_MAX);
		float_to_shortest_decimal_buf(narrow, text);
	}
	return parse_numeric(text);
}

/* The score that a key stands for, as a numeric. */
Datum
score_from_key(const Shape *shape, BoardKey key)
{
	int64 units = board_key_to_int(key, shape->spec.ascending);

	if (shape->spec.float_keys)
		return float_score(shape, board_key_to_float(key, shape->spec.ascending));
	if (shape->score_type == SCORE_INTERVAL)
		return DirectFunctionCall1(numeric_trim_scale, score_scaled_numeric(units, INTERVAL_SCALE));
	if (shape->score_type == SCORE_DECIMAL)
		return units == PG_INT64_MAX ? parse_numeric("NaN")
									 : score_scaled_numeric(units, shape->scale);
	if (shape->score_type == SCORE_INT2)
		units = Max(PG_INT16_MIN, Min(units, PG_INT16_MAX));
	if (shape->score_type == SCORE_INT4)
		units = Max(PG_INT32_MIN, Min(units, PG_INT32_MAX));
	return NumericGetDatum(int64_to_numeric(units));
}
