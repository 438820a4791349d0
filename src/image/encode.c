/*-------------------------------------------------------------------------
 *
 * encode.c
 *	  Writing images.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "image/format.h"
#include "image/varint.h"

StaticAssertDecl(IMAGE_HEADER_SIZE + IMAGE_VERSION_2_FIELDS_SIZE <= IMAGE_HEADER_BOUND,
				 "the header must fit its bound");
StaticAssertDecl(IMAGE_CHECKSUM_SIZE <= IMAGE_TRAILER_BOUND, "the trailer must fit its bound");

/* Each put_ function returns the end of what it wrote. */

/* Writes a number in "size" bytes, least significant first. */
static char *
put_fixed(char *out, uint64 value, int size)
{
	for (int i = 0; i < size; i++)
		*out++ = (char) (value >> (8 * i));
	return out;
}

/* Writes a string's length and its bytes. */
static char *
put_bytes(char *out, const char *bytes, uint32 length)
{
	out = put_varint(out, length);
	if (length > 0)
		memcpy(out, bytes, length);
	return out + length;
}

/* Writes a tie as its distance from *previous, the last one that was not NULL. */
static char *
put_tie(char *out, BoardTie tie, uint64 *previous)
{
	out = put_fixed(out, tie.is_null, 1);
	if (tie.is_null)
		return out;
	out = put_signed(out, (int64) (tie.value - *previous));
	*previous = tie.value;
	return out;
}

/* Writes the listed entries, each key as its distance from the one before. */
static char *
put_list(char *out, const Board *board)
{
	BoardKey previous_key = PG_UINT64_MAX;
	uint64 previous_tie = IMAGE_FIRST_TIE;
	ListReader reader;

	board_list_start(&reader, board, 0);
	for (uint32 place = 0; place < board->listed; place++)
	{
		const BoardEntry *entry = board_list_next(&reader);

		out = put_varint(out, previous_key - entry->key);
		if (board->spec.tie_break)
			out = put_tie(out, entry->tie, &previous_tie);
		if (board->spec.byte_ids)
			out = put_bytes(out, entry->id.bytes, entry->id.length);
		else
			out = put_signed(out, entry->id.number);
		previous_key = entry->key;
	}
	return out;
}

/* Writes the low counters.  A zero is followed by the number of further zeros. */
static char *
put_lows(char *out, const Board *board)
{
	const uint32 *counts = board_lows(board).counts;

	for (uint32 low = 0; low < board->lows; low++)
	{
		uint32 more = 0;

		out = put_varint(out, counts[low]);
		if (counts[low] > 0)
			continue;
		for (; more + 1 < IMAGE_MAX_ZERO_RUN && low + 1 < board->lows && counts[low + 1] == 0;
			 low++)
			more++;
		out = put_varint(out, more);
	}
	return out;
}

/* Writes what a board has besides its list: the digest, the cut and the histogram. */
static char *
put_unlisted(char *out, const Board *board)
{
	out = put_fixed(out, board->digest, sizeof(uint64));
	out = put_varint(out, board->cut_key);
	out = put_varint(out, board->cut_ties);
	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
	{
		out = put_varint(out, board_ceiling(board, bucket) - board_floors(board)[bucket]);
		out = put_varint(out, board_counts(board).counts[bucket]);
	}
	return put_lows(out, board);
}

/* Returns the most bytes that image_write_board() can write. */
Size
image_board_bound(Label label, const Board *board)
{
	Size numbers = 8 + 2 * ((Size) board->listed + board->buckets);
	Size ties = board->spec.tie_break ? (Size) board->listed * (1 + IMAGE_VARINT_BOUND) : 0;

	/* A counter has 32 bits, so it takes half of the room of a key. */
	return label.length + ties + board_list_id_bytes(board) + numbers * IMAGE_VARINT_BOUND +
		   (Size) board->lows * (IMAGE_VARINT_BOUND / 2);
}

/* Writes the header, in the oldest version that can hold the shape. */
Size
image_write_header(char *out, const ImageHeader *header)
{
	const Shape *shape = &header->shape;
	char *next = put_fixed(out, IMAGE_MAGIC, 4);

	next = put_fixed(next, image_version_for(shape), 1);
	next = put_fixed(next,
					 (shape->spec.ascending ? IMAGE_ASCENDING : 0) |
						 (header->public_read ? IMAGE_PUBLIC_READ : 0) |
						 (shape->ties[0].descending ? IMAGE_TIE_DESCENDING : 0) |
						 (shape->ties[0].nulls_first ? IMAGE_TIE_NULLS_FIRST : 0) |
						 (shape->id_descending ? IMAGE_ID_DESCENDING : 0),
					 1);
	next = put_fixed(next, shape->score_type, 1);
	next = put_fixed(next, shape->id_type, 1);
	next = put_fixed(next, shape->label_type, 1);
	next = put_fixed(next, header->encoding, 1);
	next = put_fixed(next, shape->scale, 2);
	next = put_fixed(next, shape->spec.top_size, 4);
	next = put_fixed(next, shape->spec.low_max, 4);
	next = put_fixed(next, header->boards, 4);
	next = put_fixed(next, header->as_of, 8);
	if (image_version_for(shape) >= 2)
	{
		next = put_fixed(next, shape->ties[0].type, 1);
		next = put_fixed(next, shape->ties[0].scale, 2);
		for (int field = 0; field < MAX_BOARD_COLUMNS; field++)
			next = put_fixed(next, shape->field_types[field], 1);
	}
	return next - out;
}

/* Writes a board, which must not be exact, with its label. */
Size
image_write_board(char *out, Label label, const Board *board)
{
	char *next = put_bytes(out, label.bytes, label.length);
	bool has_unlisted = board->listed < board->entries;

	Assert(!board->spec.exact);
	next = put_varint(next, board->entries);
	next = put_varint(next, board->listed);
	next = put_varint(next, board_list_id_bytes(board));
	next = put_varint(next, has_unlisted ? board->buckets : 0);
	next = put_list(next, board);
	if (has_unlisted)
		next = put_unlisted(next, board);
	return next - out;
}

/* Ends an image with the checksum of all before it. */
Size
image_write_trailer(char *image, Size length_so_far)
{
	put_fixed(image + length_so_far, image_checksum(image, length_so_far), IMAGE_CHECKSUM_SIZE);
	return IMAGE_CHECKSUM_SIZE;
}
