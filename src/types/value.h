/*-------------------------------------------------------------------------
 *
 * value.h
 *	  Ids and labels, from and to SQL's types.
 *
 * Both are first a BoardId: a number or a byte string.  A label is its bytes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_VALUE_H
#define APPROX_RANK_VALUE_H

#include "port/pg_bswap.h"
#include "utils/uuid.h"

#include "image/image.h"
#include "catalog/pg_type.h"
#include "util/compat.h"
#include "fmgr.h"

/* Room for a number's label */
typedef struct LabelBuffer
{
	uint64 bytes;
} LabelBuffer;

/* "type" is a base type that value_classify() accepts. */
static inline BoardId
value_from_datum(Oid type, Datum datum)
{
	const text *string;

	switch (type)
	{
		case INT8OID:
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
		default:
			return (BoardId){.number = DatumGetObjectId(datum)};
	}
}

static inline bool
value_is_bytes(ValueType kind)
{
	return kind == VALUE_UUID || kind == VALUE_TEXT;
}

static inline Label
value_to_label(ValueType kind, BoardId value, LabelBuffer *buffer)
{
	if (value_is_bytes(kind))
		return (Label){value.bytes, value.length};
	buffer->bytes = pg_hton64((uint64) value.number);
	return (Label){(const char *) &buffer->bytes, sizeof(buffer->bytes)};
}

extern ValueType value_classify(Oid type);
extern BoardId value_from_label(ValueType kind, Label label);
extern bool value_from_argument(ValueType kind, Oid enum_type, Oid type, Datum datum,
								BoardId *value);
extern Oid value_sql_type(ValueType kind, Oid enum_type);
extern Datum value_to_datum(ValueType kind, BoardId value);
extern text *value_to_text(ValueType kind, BoardId value);

#endif
