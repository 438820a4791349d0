/*-------------------------------------------------------------------------
 *
 * value.c
 *	  Ids and board columns' values, from and to SQL's types.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "types/score.h"
#include "types/value.h"

/* Return the kind of a base type, or VALUE_NONE if it can be neither id nor board. */
ValueType
value_classify(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return VALUE_INT;
		case UUIDOID:
			return VALUE_UUID;
		case TEXTOID:
		case VARCHAROID:
			return VALUE_TEXT;
		case BPCHAROID:
			return VALUE_CHAR;
		case DATEOID:
			return VALUE_DATE;
		case TIMESTAMPOID:
			return VALUE_TIMESTAMP;
		case TIMESTAMPTZOID:
			return VALUE_TIMESTAMPTZ;
		case BOOLOID:
			return VALUE_BOOL;
		default:
			return type_is_enum(type) ? VALUE_ENUM : VALUE_NONE;
	}
}

/* Return the type of value_to_datum()'s result. */
Oid
value_sql_type(ValueType kind, Oid enum_type)
{
	static const Oid types[] = {[VALUE_INT] = INT8OID,
								[VALUE_UUID] = UUIDOID,
								[VALUE_TEXT] = TEXTOID,
								[VALUE_DATE] = DATEOID,
								[VALUE_BOOL] = BOOLOID,
								[VALUE_CHAR] = BPCHAROID,
								[VALUE_TIMESTAMP] = TIMESTAMPOID,
								[VALUE_TIMESTAMPTZ] = TIMESTAMPTZOID};

	return kind == VALUE_ENUM ? enum_type : types[kind];
}

/* Return the type that an argument is read as: its base type, and text for varchar. */
Oid
value_argument_type(Oid type)
{
	if (type >= FirstGenbkiObjectId)
		type = getBaseType(type);
	return type == VARCHAROID ? TEXTOID : type;
}

/* Return a value as a datum of value_sql_type(), so any integer as a bigint. */
Datum
value_to_datum(ValueType kind, BoardId value)
{
	switch (kind)
	{
		case VALUE_UUID:
			return PointerGetDatum(memcpy(palloc(UUID_LEN), value.bytes, UUID_LEN));
		case VALUE_TEXT:
		case VALUE_CHAR:
			return PointerGetDatum(
				cstring_to_text_with_len(value.length > 0 ? value.bytes : "", (int) value.length));
		case VALUE_DATE:
			return Int32GetDatum((int32) value.number);
		case VALUE_BOOL:
			return BoolGetDatum(value.number != 0);
		case VALUE_ENUM:
			return ObjectIdGetDatum((Oid) value.number);
		default:
			return Int64GetDatum(value.number);
	}
}

/*
 * Return a value as a datum of a column's own base type, as an index scan needs
 * it.  *fits is false for an integer beyond the type, which gives the nearest.
 */
Datum
value_to_column_datum(Oid base_type, BoardId value, bool *fits)
{
	*fits = true;
	switch (base_type)
	{
		case INT2OID:
			*fits = value.number == (int16) value.number;
			return Int16GetDatum((int16) Max(PG_INT16_MIN, Min(value.number, PG_INT16_MAX)));
		case INT4OID:
			*fits = value.number == (int32) value.number;
			return Int32GetDatum((int32) Max(PG_INT32_MIN, Min(value.number, PG_INT32_MAX)));
		default:
			return value_to_datum(value_classify(base_type), value);
	}
}

/*
 * Spell a timestamp in ISO style, and a timestamptz in UTC with its offset.  Every
 * session then shows the same text, and reads it back as the same value.
 */
static text *
timestamp_to_text(ValueType kind, Timestamp value)
{
	char spelled[MAXDATELEN + 1];
	struct pg_tm fields;
	fsec_t fraction;

	if (TIMESTAMP_NOT_FINITE(value))
	{
		EncodeSpecialTimestamp(value, spelled);
		return cstring_to_text(spelled);
	}
	if (timestamp2tm(value, NULL, &fields, &fraction, NULL, NULL) != 0)
		elog(ERROR, "timestamp out of range");

	/* No zone was applied, so the fields are in UTC.  Its offset is printed only if this is set. */
	fields.tm_isdst = 0;
	EncodeDateTime(&fields, fraction, kind == VALUE_TIMESTAMPTZ, 0, NULL, USE_ISO_DATES, spelled);
	return cstring_to_text(spelled);
}

/* Return a value as a cast to text would, but a timestamp whatever the settings. */
text *
value_to_text(ValueType kind, BoardId value)
{
	static const PGFunction outputs[] = {
		[VALUE_UUID] = uuid_out, [VALUE_DATE] = date_out, [VALUE_ENUM] = enum_out};
	char digits[MAXINT8LEN + 1];
	Datum datum = value_to_datum(kind, value);

	if (kind == VALUE_INT)
		return cstring_to_text_with_len(digits, pg_lltoa(value.number, digits));
	if (value_is_text(kind))
		return DatumGetTextPP(datum);
	if (value_is_timestamp(kind))
		return timestamp_to_text(kind, value.number);
	if (kind == VALUE_BOOL)
		return cstring_to_text(value.number ? "true" : "false");
	return cstring_to_text(DatumGetCString(DirectFunctionCall1(outputs[kind], datum)));
}

/* Read a numeric or a float as an integer.  Return false unless one equals it. */
static bool
integer_from_number(Oid type, Datum datum, BoardId *value)
{
	static const Shape descending = {.score_type = SCORE_INT8};
	static const Shape ascending = {.score_type = SCORE_INT8, .spec.ascending = true};
	SearchKey below = score_search_key(&descending, type, datum);
	SearchKey above = score_search_key(&ascending, type, datum);

	*value = (BoardId){.number = board_key_to_int(below.key, false)};
	return !below.below_all && !above.below_all &&
		   value->number == board_key_to_int(above.key, true);
}

/*
 * Return the cast to a timestamp or timestamptz from another type of time, or NULL
 * if there is none.  It goes by the session's TimeZone, as an INSERT's cast does, so
 * the expression that wrote a row finds that row's board.
 */
static PGFunction
timestamp_cast(ValueType kind, Oid from)
{
	if (kind == VALUE_TIMESTAMP && from == DATEOID)
		return date_timestamp;
	if (kind == VALUE_TIMESTAMP && from == TIMESTAMPTZOID)
		return timestamptz_timestamp;
	if (kind == VALUE_TIMESTAMPTZ && from == DATEOID)
		return date_timestamptz;
	if (kind == VALUE_TIMESTAMPTZ && from == TIMESTAMPOID)
		return timestamp_timestamptz;
	return NULL;
}

/* Look up an enum's member.  Return false if it has none of that name. */
static bool
enum_from_name(Oid enum_type, const char *name, BoardId *value)
{
	Oid member = strlen(name) >= NAMEDATALEN
					 ? InvalidOid
					 : GetSysCacheOid2(ENUMTYPOIDNAME, Anum_pg_enum_oid,
									   ObjectIdGetDatum(enum_type), CStringGetDatum(name));

	*value = (BoardId){.number = member};
	return OidIsValid(member);
}

/* Parse a value's text.  Bytes may point into that text. */
static bool
value_from_text(ValueType kind, Oid enum_type, char *text, BoardId *value)
{
	Oid type = value_sql_type(kind, enum_type);
	Oid input;
	Oid parameter;

	if (kind == VALUE_TEXT)
	{
		*value = (BoardId){0, text, (uint32) strlen(text)};
		return true;
	}
	if (kind == VALUE_CHAR)
	{
		*value = value_trimmed(text, (uint32) strlen(text));
		return true;
	}
	if (kind == VALUE_ENUM)
		return enum_from_name(enum_type, text, value);
	getTypeInputInfo(type, &input, &parameter);
	*value = value_from_datum(type, OidInputFunctionCall(input, text, parameter, -1));
	return true;
}

/*
 * Read an id or a board column's value from an argument of any base type, or
 * from a C string if the type is unknown.  Return false if no row can have that
 * value, such as 1.5 for an integer or a name that the enum lacks.
 */
bool
value_from_argument(ValueType kind, Oid enum_type, Oid type, Datum datum, BoardId *value)
{
	PGFunction cast;
	Oid output;
	bool is_varlena;

	if (type == UNKNOWNOID)
		return value_from_text(kind, enum_type, DatumGetCString(datum), value);
	if (kind == VALUE_CHAR && type == TEXTOID)
		type = BPCHAROID;
	else if (kind != VALUE_CHAR && type == BPCHAROID)
	{
		datum = DirectFunctionCall1(rtrim1, datum);
		type = TEXTOID;
	}
	if (kind == VALUE_ENUM ? type == enum_type : value_classify(type) == kind)
	{
		*value = value_from_datum(type, datum);
		return true;
	}
	if (kind == VALUE_INT && (type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID))
		return integer_from_number(type, datum, value);
	cast = timestamp_cast(kind, type);
	if (cast != NULL)
	{
		*value = (BoardId){.number = DatumGetTimestamp(DirectFunctionCall1(cast, datum))};
		return true;
	}
	if (type != TEXTOID && !value_is_text(kind))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("an id or board of type %s cannot be compared with this metric's",
					   format_type_be(type)),
				errhint("Pass a value of type %s, or its text.",
						format_type_be(value_sql_type(kind, enum_type))));
	getTypeOutputInfo(type, &output, &is_varlena);
	return value_from_text(kind, enum_type, OidOutputFunctionCall(output, datum), value);
}
