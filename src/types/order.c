/*-------------------------------------------------------------------------
 *
 * order.c
 *	  A metric's tie columns and id as the parts of an entry, and back.
 *
 * A board has one order: by key, then by BoardTie, then by id, the smallest first.
 * Any other order is encoded here so that it comes out as that one.
 *
 * The first tie column is the BoardTie.  The second and third stand in front of the
 * id, which is then a byte string even for an integer.  Each has a fixed width, so
 * that a board can tell where the columns that decide ranks end: one byte that
 * places NULL, then the key, most significant byte first.
 *
 * A descending id is complemented.  A text also gets 0xFF at its end, so that "ab"
 * comes before "a".  No other byte of it is 0xFF, as no text has a zero byte.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "types/order.h"

/* The first byte of a tie column in an id's prefix */
enum
{
	MARK_NULL_FIRST,
	MARK_VALUE,
	MARK_NULL_LAST
};

/* The first byte of an integer is this plus its length, or for a negative one, less. */
#define INTEGER_ZERO_MARK 0x80
#define MAX_INTEGER_BYTES 9

/* Return how many bytes tell a type's keys apart. */
static int
key_width(ScoreType type)
{
	switch (type)
	{
		case SCORE_BOOL:
			return 1;
		case SCORE_INT2:
			return sizeof(int16);
		case SCORE_INT4:
		case SCORE_DATE:
			return sizeof(int32);
		default:
			return sizeof(int64);
	}
}

/* Given the types of a shape's id and tie columns, work out how its entries hold them. */
void
order_complete(Shape *shape)
{
	int count = shape_tie_count(shape);

	Assert(shape->ranked_ties <= count);
	shape->id_prefix = 0;
	shape->spec.rank_bytes = 0;
	for (int i = 1; i < count; i++)
	{
		shape->id_prefix += 1 + key_width(shape->ties[i].type);
		if (i < shape->ranked_ties)
			shape->spec.rank_bytes = shape->id_prefix;
	}
	shape->spec.tie_break = count > 0;
	shape->spec.rank_tie = shape->ranked_ties > 0;
	shape->spec.byte_ids = shape->id_prefix > 0 || value_is_bytes(shape->id_type);
}

/* Write a number's lowest bytes, the most significant first, and return their end. */
static char *
put_bytes(char *out, uint64 value, int width)
{
	for (int i = width - 1; i >= 0; i--)
		*out++ = (char) (value >> (8 * i));
	return out;
}

/* Write one tie column of an id's prefix, and return its end. */
static char *
put_tie_column(char *out, const TieColumn *column, Datum value, bool is_null)
{
	int width = key_width(column->type);

	/* A narrow type's keys lie around the sign bit.  This makes the least of them zero. */
	uint64 least = BOARD_KEY_SIGN - (UINT64CONST(1) << (8 * width - 1));

	if (!is_null)
		*out = MARK_VALUE;
	else
		*out = column->nulls_first ? MARK_NULL_FIRST : MARK_NULL_LAST;
	return put_bytes(out + 1, is_null ? 0 : tie_to_key(column, value) - least, width);
}

/* Write an integer in as few bytes as it needs, such that bytes sort as integers do. */
static char *
put_integer(char *out, int64 number)
{
	uint64 magnitude = number < 0 ? ~(uint64) number : (uint64) number;
	int width = magnitude == 0 ? 0 : pg_leftmost_one_pos64(magnitude) / 8 + 1;

	*out = (char) (number < 0 ? INTEGER_ZERO_MARK - 1 - width : INTEGER_ZERO_MARK + width);
	return put_bytes(out + 1, (uint64) number, width);
}

/* Read what put_integer() wrote. */
static int64
get_integer(const char *bytes, uint32 length)
{
	uint64 number = (uint8) bytes[0] < INTEGER_ZERO_MARK ? PG_UINT64_MAX : 0;

	for (uint32 i = 1; i < length; i++)
		number = number << 8 | (uint8) bytes[i];
	return (int64) number;
}

/* Copy bytes, complemented if "flip", and return the copy's end. */
static char *
copy_bytes(char *out, const char *bytes, uint32 length, bool flip)
{
	for (uint32 i = 0; i < length; i++)
		*out++ = (char) (flip ? ~bytes[i] : bytes[i]);
	return out;
}

/* Does a shape's stored id end with DESCENDING_TEXT_END? */
static bool
has_text_end(const Shape *shape)
{
	return shape->id_descending && value_is_text(shape->id_type);
}

/*
 * Return an id as an entry holds it, in the buffer or else in the current context.
 * "values" and "nulls" are the tie columns from the second on.  If they are NULL,
 * the prefix is left out.
 */
BoardId
order_store_id(const Shape *shape, BoardId id, const Datum *values, const bool *nulls,
			   IdBuffer *buffer)
{
	Size most = (Size) shape->id_prefix + Max(id.length + 1, MAX_INTEGER_BYTES);
	int64 number = shape->id_descending ? ~id.number : id.number;
	char *start;
	char *next;

	if (!shape->spec.byte_ids)
		return (BoardId){.number = number};
	start = next = most <= sizeof(buffer->bytes) ? buffer->bytes : palloc(most);
	for (int i = 1; values != NULL && i < MAX_TIE_COLUMNS && shape->ties[i].type != 0; i++)
		next = put_tie_column(next, &shape->ties[i], values[i - 1], nulls[i - 1]);
	if (shape->id_type == VALUE_INT)
		next = put_integer(next, number);
	else
		next = copy_bytes(next, id.bytes, id.length, shape->id_descending);
	if (has_text_end(shape))
		*next++ = DESCENDING_TEXT_END;
	return (BoardId){.bytes = start, .length = (uint32) (next - start)};
}

/* Undo order_store_id().  The result's bytes are the argument's, or in the current context. */
BoardId
order_restore_id(const Shape *shape, BoardId stored)
{
	int64 number = stored.number;
	char *copy;

	if (shape->spec.byte_ids)
	{
		stored.bytes += shape->id_prefix;
		stored.length -= shape->id_prefix + has_text_end(shape);
	}
	if (shape->id_type == VALUE_INT)
	{
		if (shape->spec.byte_ids)
			number = get_integer(stored.bytes, stored.length);
		return (BoardId){.number = shape->id_descending ? ~number : number};
	}
	if (!shape->id_descending)
		return stored;
	copy = palloc(stored.length);
	copy_bytes(copy, stored.bytes, stored.length, true);
	return (BoardId){.bytes = copy, .length = stored.length};
}

/* Undo tie_from_datum() for a value that is not NULL.  *exact is as in score_key_to_datum(). */
Datum
tie_to_datum(const Shape *shape, BoardTie tie, bool *exact)
{
	Assert(shape->spec.tie_break && !tie_is_null(shape, tie));
	return tie_key_to_datum(&shape->ties[0], tie.value - shape->ties[0].nulls_first, exact);
}
