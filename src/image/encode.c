/*-------------------------------------------------------------------------
 *
 * encode.c
 *	  Writing images.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "image/format.h"

StaticAssertDecl(IMAGE_HEADER_SIZE <= IMAGE_HEADER_BOUND, "the header must fit its bound");
StaticAssertDecl(IMAGE_CHECKSUM_SIZE <= IMAGE_TRAILER_BOUND, "the trailer must fit its bound");

/* Each of these gives the end of what it wrote. */

static char *
put_fixed(char *out, uint64 value, int size)
{
	for (int i = 0; i < size; i++)
		*out++ = (char) (value >> (8 * i));
	return out;
}

static char *
put_varint(char *out, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char) (value | 0x80);
	*out++ = (char) value;
	return out;
}

static char *
put_signed(char *out, int64 value)
{
	return put_varint(out, ((uint64) value << 1) ^ (value < 0 ? PG_UINT64_MAX : 0));
}

static char *
put_bytes(char *out, const char *bytes, uint32 length)
{
	out = put_varint(out, length);
	if (length > 0)
		memcpy(out, bytes, length);
	return out + length;
}

static char *
put_list(char *out, const Board *board)
{
	BoardKey previous = PG_UINT64_MAX;

	for (int place = 0; place < board_listed(board); place++)
	{
		BoardEntry entry = board_listed_entry(board, place);

		out = put_varint(out, previous - entry.key);
		if (board->spec.byte_ids)
			out = put_bytes(out, entry.id.bytes, entry.id.length);
		else
			out = put_signed(out, entry.id.number);
		previous = entry.key;
	}
	return out;
}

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

Size
image_board_bound(Label label, const Board *board)
{
	Size numbers = 8 + 2 * ((Size) board->listed + board->buckets);

	/* A counter has 32 bits, so it takes half of the room of a key. */
	return label.length + board_top_id_bytes(board) + numbers * IMAGE_VARINT_BOUND +
		   (Size) board->lows * (IMAGE_VARINT_BOUND / 2);
}

Size
image_write_header(char *out, const ImageHeader *header)
{
	const Shape *shape = &header->shape;
	char *next = put_fixed(out, IMAGE_MAGIC, 4);

	next = put_fixed(next, IMAGE_VERSION, 1);
	next = put_fixed(next,
					 (shape->spec.ascending ? IMAGE_ASCENDING : 0) |
						 (header->public_read ? IMAGE_PUBLIC_READ : 0),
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
	return next - out;
}

Size
image_write_board(char *out, Label label, const Board *board)
{
	char *next = put_bytes(out, label.bytes, label.length);
	bool has_unlisted = board->listed < board->entries;

	next = put_varint(next, board->entries);
	next = put_varint(next, board->listed);
	next = put_varint(next, board_top_id_bytes(board));
	next = put_varint(next, has_unlisted ? board->buckets : 0);
	next = put_list(next, board);
	if (has_unlisted)
		next = put_unlisted(next, board);
	return next - out;
}

Size
image_write_trailer(char *image, Size length_so_far)
{
	put_fixed(image + length_so_far, image_checksum(image, length_so_far), IMAGE_CHECKSUM_SIZE);
	return IMAGE_CHECKSUM_SIZE;
}
