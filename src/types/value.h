/*-------------------------------------------------------------------------
 *
 * value.h
 *	  Ids and board columns' values, from and to SQL's types.
 *
 * Either is held as a BoardId: a number or a byte string.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_VALUE_H
#define APPROX_RANK_VALUE_H

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/uuid.h"

#include "image/image.h"
#include "util/compat.h"

/* Return a string without the spaces at its end, which do not count in a char(n). */
static inline BoardId
value_trimmed(const char *bytes, uint32 length)
{
	while (length > 0 && bytes[length - 1] == ' ')
		length--;
	return (BoardId){.bytes = bytes, .length = length};
}

/*
 * Return a column's value.  "type" is a base type that value_classify()
 * accepts.  Bytes point into the datum, or into its detoasted copy.
 */
static inline BoardId
value_from_datum(Oid type, Datum datum)
{
	const text *string;

	switch (type)
	{
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return (BoardId){.number = DatumGetInt64(datum)};
		case INT4OID:
		case DATEOID:
			return (BoardId){.number = DatumGetInt32(datum)};
		case INT2OID:
			return (BoardId){.number = DatumGetInt16(datum)};
		case BOOLOID:
			return (BoardId){.number = DatumGetBool(datum)};
		case UUIDOID:
			return (BoardId){0, (const char *) DatumGetUUIDP(datum)->data, UUID_LEN};
		case TEXTOID:
		case VARCHAROID:
			string = DatumGetTextPP(datum);
			return (BoardId){0, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)};
		case BPCHAROID:
			string = DatumGetTextPP(datum);
			return value_trimmed(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
		default:
			return (BoardId){.number = DatumGetObjectId(datum)};
	}
}

static inline bool
value_equal(BoardId a, BoardId b)
{
	return a.number == b.number && a.length == b.length &&
		   (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

extern ValueType value_classify(Oid type);
extern Oid value_argument_type(Oid type);
extern bool value_from_argument(ValueType kind, Oid enum_type, Oid type, Datum datum,
								BoardId *value);
extern Oid value_sql_type(ValueType kind, Oid enum_type);
extern Datum value_to_datum(ValueType kind, BoardId value);
extern Datum value_to_column_datum(Oid base_type, BoardId value, bool *fits);
extern text *value_to_text(ValueType kind, BoardId value);

#endif
