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
#include "utils/builtins.h"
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
		case DATEOID:
			return VALUE_DATE;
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
								[VALUE_BOOL] = BOOLOID};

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

/* Return a value as a cast to text would. */
text *
value_to_text(ValueType kind, BoardId value)
{
	static const PGFunction outputs[] = {
		[VALUE_UUID] = uuid_out, [VALUE_DATE] = date_out, [VALUE_ENUM] = enum_out};
	char digits[MAXINT8LEN + 1];
	Datum datum = value_to_datum(kind, value);

	if (kind == VALUE_INT)
		return cstring_to_text_with_len(digits, pg_lltoa(value.number, digits));
	if (kind == VALUE_TEXT)
		return DatumGetTextPP(datum);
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
	Oid output;
	bool is_varlena;

	if (type == UNKNOWNOID)
		return value_from_text(kind, enum_type, DatumGetCString(datum), value);
	if (type == BPCHAROID)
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
	if (type != TEXTOID && kind != VALUE_TEXT)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("an id or board of type %s cannot be compared with this metric's",
					   format_type_be(type)),
				errhint("Pass a value of type %s, or its text.",
						format_type_be(value_sql_type(kind, enum_type))));
	getTypeOutputInfo(type, &output, &is_varlena);
	return value_from_text(kind, enum_type, OidOutputFunctionCall(output, datum), value);
}
