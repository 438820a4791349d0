/*-------------------------------------------------------------------------
 *
 * decode.c
 *	  Reading images, which may hold anything at all.
 *
 * The cursor remembers the first fault and yields zeros after it, so a function
 * can read several fields and check once.  A board's size is checked against the
 * bytes that are left before any memory is set aside for it.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "image/format.h"

#define ENDS_EARLY "The image ends too early."
#define BAD_SCORE "A score is impossible for its type."
#define BAD_TOTAL "A board's counts do not add up."
#define ABOVE_CUT "A board counts entries that belong in its top list."

/* A label's length, four counts and one entry. */
#define LEAST_BOARD_SIZE 7

typedef struct Cursor
{
	const char *next;
	const char *end;
	const char *fault;
} Cursor;

/* The numbers that open a board. */
typedef struct Head
{
	uint32 entries;
	Size id_bytes;
	BoardRoom room;
} Head;

/* Records a fault, unless it is NULL or not the first. */
static void
refuse(Cursor *cursor, const char *fault)
{
	if (cursor->fault == NULL && fault != NULL)
	{
		cursor->fault = fault;
		cursor->next = cursor->end;
	}
}

/* Records a fault if the condition is false.  Returns whether the image is sound so far. */
static bool
require(Cursor *cursor, bool condition, const char *fault)
{
	if (!condition)
		refuse(cursor, fault);
	return cursor->fault == NULL;
}

static Size
bytes_left(const Cursor *cursor)
{
	return cursor->end - cursor->next;
}

/* Reads a number of "size" bytes, least significant first. */
static uint64
get_fixed(Cursor *cursor, Size size)
{
	uint64 value = 0;

	if (require(cursor, bytes_left(cursor) >= size, ENDS_EARLY))
		for (Size i = 0; i < size; i++)
			value |= (uint64) (uint8) *cursor->next++ << (8 * i);
	return value;
}

/* Reads a number of at most "most", which must have its shortest spelling. */
static uint64
get_varint(Cursor *cursor, uint64 most, const char *too_great)
{
	uint64 value = 0;
	uint64 byte = 0x80;

	for (int shift = 0; byte & 0x80; shift += 7)
	{
		byte = get_fixed(cursor, 1);
		if (!require(cursor, (shift == 0 || byte != 0) && (shift < 63 || byte == 1),
					 "A number is malformed."))
			return 0;
		value |= (byte & 0x7F) << shift;
	}
	return require(cursor, value <= most, too_great) ? value : 0;
}

/* Reads a varint whose lowest bit is the sign. */
static int64
get_signed(Cursor *cursor)
{
	uint64 value = get_varint(cursor, PG_UINT64_MAX, NULL);

	return (int64) ((value >> 1) ^ -(value & 1));
}

/* Reads a string, which stays in the image. */
static Label
get_string(Cursor *cursor)
{
	Label value = {.length = get_varint(cursor, PG_UINT32_MAX, ENDS_EARLY)};

	if (!require(cursor, value.length <= bytes_left(cursor), ENDS_EARLY))
		return (Label){.bytes = ""};
	value.bytes = cursor->next;
	cursor->next += value.length;
	return value;
}

/* Reads and checks the header, from the flags on. */
static void
get_header(Cursor *cursor, uint64 version, ImageHeader *header)
{
	Shape *shape = &header->shape;
	uint64 flags = get_fixed(cursor, 1);

	shape->score_type = (ScoreType) get_fixed(cursor, 1);
	shape->id_type = (ValueType) get_fixed(cursor, 1);
	shape->label_type = (ValueType) get_fixed(cursor, 1);
	header->encoding = (int32) get_fixed(cursor, 1);
	shape->scale = (int16) get_fixed(cursor, 2);
	shape->spec.top_size = (int32) get_fixed(cursor, 4);
	shape->spec.low_max = (int32) get_fixed(cursor, 4);
	header->boards = (uint32) get_fixed(cursor, 4);
	header->as_of = (int64) get_fixed(cursor, 8);
	if (version >= 2)
	{
		shape->ties[0].type = (ScoreType) get_fixed(cursor, 1);
		shape->ties[0].scale = (int16) get_fixed(cursor, 2);
		for (int field = 0; field < MAX_BOARD_COLUMNS; field++)
			shape->field_types[field] = (ValueType) get_fixed(cursor, 1);
	}

	header->public_read = (flags & IMAGE_PUBLIC_READ) != 0;
	shape->spec.ascending = (flags & IMAGE_ASCENDING) != 0;
	shape->ties[0].descending = (flags & IMAGE_TIE_DESCENDING) != 0;
	shape->ties[0].nulls_first = (flags & IMAGE_TIE_NULLS_FIRST) != 0;
	shape->id_descending = (flags & IMAGE_ID_DESCENDING) != 0;
	shape->spec.byte_ids = shape->id_type != VALUE_INT;
	shape->spec.tie_break = shape->ties[0].type != 0;
	shape->spec.float_keys = image_type_is_float(shape->score_type);

	require(cursor, flags <= IMAGE_ALL_FLAGS, "The image has unknown flags.");
	refuse(cursor, image_check_shape(shape));
	require(cursor, version == image_version_for(shape),
			"The image's version does not suit its contents.");
	require(cursor, header->boards <= (shape->label_type == VALUE_NONE ? 1 : IMAGE_MAX_BOARDS),
			"The image has too many boards.");
	require(cursor, header->boards <= bytes_left(cursor) / LEAST_BOARD_SIZE, ENDS_EARLY);
}

/* Checks an image's version and checksum, and reads its header. */
const char *
image_open(ImageReader *reader, const char *image, Size length)
{
	Cursor cursor = {image, image + length, NULL};
	Cursor trailer = cursor;
	uint64 version;

	memset(reader, 0, sizeof(*reader));
	require(&cursor, get_fixed(&cursor, 4) == IMAGE_MAGIC, "This is not an approx_rank image.");
	version = get_fixed(&cursor, 1);
	require(&cursor, version <= IMAGE_VERSION, "The image is from a newer version of approx_rank.");
	require(&cursor, version > 0, "The image's version is unknown.");
	if (!require(&cursor, length >= IMAGE_HEADER_SIZE + IMAGE_CHECKSUM_SIZE, ENDS_EARLY))
		return cursor.fault;

	length -= IMAGE_CHECKSUM_SIZE;
	trailer.next = cursor.end = image + length;
	if (get_fixed(&trailer, IMAGE_CHECKSUM_SIZE) != image_checksum(image, length))
		return "The checksum does not match: the image is truncated or altered.";

	get_header(&cursor, version, &reader->header);
	reader->next = cursor.next;
	reader->end = cursor.end;
	return cursor.fault;
}

/* Reads the numbers that size a board, and refuses any that the remaining bytes cannot fill. */
static Head
get_head(Cursor *cursor, const BoardSpec *spec)
{
	Head head = {0};
	Size least;

	head.entries = get_varint(cursor, BOARD_MAX_ENTRIES, "A board has too many entries.");
	head.room.listed = get_varint(cursor, Min(head.entries, (uint32) board_list_capacity(spec)),
								  "A top list is too long.");
	head.id_bytes =
		get_varint(cursor, spec->byte_ids ? BOARD_MAX_ID_BYTES : 0, "A board's ids are too long.");
	head.room.buckets = get_varint(cursor, BOARD_MAX_BUCKETS, "A board has too many buckets.");
	if (spec->byte_ids)
		head.room.heap = head.id_bytes + head.room.listed * BOARD_TAG_SIZE;

	require(cursor, head.entries > 0, "A board is empty.");
	require(cursor, head.room.listed >= Min(head.entries, (uint32) spec->top_size),
			"A top list is too short.");
	require(cursor, (head.room.buckets > 0) == (head.room.listed < head.entries), BAD_TOTAL);

	least = 2 * ((Size) head.room.listed + head.room.buckets) + head.id_bytes;
	if (head.room.buckets > 0)
		least += 2 * (Size) (spec->low_max + 1) / IMAGE_MAX_ZERO_RUN;
	require(cursor, least <= bytes_left(cursor), ENDS_EARLY);
	return head;
}

/* Reads the next board's label, and gives the size that image_read_board() needs. */
const char *
image_next_board(ImageReader *reader, Size *size)
{
	const Shape *shape = &reader->header.shape;
	Cursor cursor = {reader->next, reader->end, NULL};
	Label label = get_string(&cursor);

	refuse(&cursor, image_check_label(shape, label));
	require(&cursor, reader->boards_read == 0 || label_compare(reader->label, label) < 0,
			"The boards are out of order or repeated.");
	reader->label = label;

	/* image_read_board() reads the head again. */
	reader->next = cursor.next;
	*size = board_room_size(&shape->spec, get_head(&cursor, &shape->spec).room);
	return cursor.fault;
}

/* Reads a tie as its distance from *previous, the last one that was not NULL. */
static BoardTie
get_tie(Cursor *cursor, const Shape *shape, uint64 *previous)
{
	const char *impossible = "A tie-break is impossible for its type.";
	BoardTie tie = {.is_null = get_varint(cursor, 1, impossible) == 1};

	if (!tie.is_null)
	{
		*previous += (uint64) get_signed(cursor);
		tie.value = *previous;
	}
	require(cursor, image_tie_possible(&shape->ties[0], tie), impossible);
	return tie;
}

/* Reads the list into a board.  Its byte ids must add up to "id_bytes". */
static void
get_list(Cursor *cursor, const Shape *shape, Board *board, Size id_bytes)
{
	const char *disorder = "A top list is out of order.";
	const char *bad_length = "A board's ids do not have the stated length.";
	BoardEntry previous = {.key = PG_UINT64_MAX};
	uint64 previous_tie = IMAGE_FIRST_TIE;

	while (board->listed < board->room.listed)
	{
		BoardEntry entry = {.key = previous.key - get_varint(cursor, previous.key, disorder)};

		if (shape->spec.tie_break)
			entry.tie = get_tie(cursor, shape, &previous_tie);
		if (shape->spec.byte_ids)
		{
			Label id = get_string(cursor);

			refuse(cursor, image_check_id(shape, id.bytes, id.length));
			entry.id = (BoardId){.bytes = id.bytes, .length = id.length};
		}
		else
			entry.id.number = get_signed(cursor);

		require(cursor, image_keys_possible(shape, entry.key, entry.key), BAD_SCORE);
		require(cursor, board->listed == 0 || board_entry_compare(&previous, &entry) <= 0,
				disorder);
		if (!require(cursor, entry.id.length <= id_bytes, bad_length))
			return;
		id_bytes -= entry.id.length;
		board_array_append(board, &entry);
		board->digest += board_entry_digest(&entry);
		previous = entry;
	}
	require(cursor, id_bytes == 0, bad_length);
}

/* Checks that the histogram may count entries on the keys from "best" to "worst". */
static void
check_counted(Cursor *cursor, const Shape *shape, const Board *board, BoardKey best, BoardKey worst)
{
	require(cursor, best < board->cut_key, ABOVE_CUT);
	require(cursor, image_keys_possible(shape, best, worst), BAD_SCORE);
}

/* Reads the buckets, which must cover all keys and count every entry below the cut. */
static void
get_buckets(Cursor *cursor, const Shape *shape, Board *board)
{
	const char *disorder = "A board's bucket edges are out of order.";
	int64 left = board->entries - board_above_histogram(board);

	for (uint32 bucket = 0; bucket < board->room.buckets && cursor->fault == NULL; bucket++)
	{
		BoardKey ceiling = board_ceiling(board, bucket);
		BoardKey floor = ceiling - get_varint(cursor, ceiling, disorder);
		uint32 count = get_varint(cursor, left, BAD_TOTAL);

		require(cursor, (floor == 0) == (bucket + 1 == board->room.buckets), disorder);
		if (board->lows > 0 && ceiling == board->low_ceiling && floor == board_low_floor(board))
			board->low_bucket = bucket;
		else if (count > 0)
			check_counted(cursor, shape, board, ceiling, floor);
		board_floors(board)[board->buckets++] = floor;
		counters_add(board_counts(board), bucket, count);
		left -= count;
	}
	require(cursor, left == 0, BAD_TOTAL);
	require(cursor, board->lows == 0 || board->low_bucket != BOARD_NO_BUCKET,
			"A board has no bucket for its low scores.");
}

/* Reads the low counters, which must add up to their bucket's count. */
static void
get_lows(Cursor *cursor, const Shape *shape, Board *board)
{
	uint32 left = board_counts(board).counts[board->low_bucket];

	for (uint32 low = 0; low < board->lows && cursor->fault == NULL; low++)
	{
		uint32 count = get_varint(cursor, left, BAD_TOTAL);

		counters_add(board_lows(board), low, count);
		left -= count;
		if (count > 0)
			check_counted(cursor, shape, board, board->low_ceiling - low, board->low_ceiling - low);
		else
			low += get_varint(cursor, Min(board->lows - low, IMAGE_MAX_ZERO_RUN) - 1,
							  "A run of empty low counters is too long.");
	}
	require(cursor, left == 0, BAD_TOTAL);
}

/* Reads what a board has besides its list: the digest, the cut and the histogram. */
static void
get_unlisted(Cursor *cursor, const Shape *shape, Board *board)
{
	board->digest = get_fixed(cursor, sizeof(uint64));
	board->cut_key = get_varint(cursor, board_array(board)[board->listed - 1].key, ABOVE_CUT);
	board->cut_ties = get_varint(cursor, board->entries - board->listed, BAD_TOTAL);
	require(cursor,
			board->cut_ties == 0 || image_keys_possible(shape, board->cut_key, board->cut_key),
			BAD_SCORE);
	get_buckets(cursor, shape, board);
	if (cursor->fault == NULL && board->lows > 0)
		get_lows(cursor, shape, board);
}

/* Reads the board whose label image_next_board() has just read. */
const char *
image_read_board(ImageReader *reader, Board *board)
{
	const Shape *shape = &reader->header.shape;
	Cursor cursor = {reader->next, reader->end, NULL};
	Head head = get_head(&cursor, &shape->spec);

	if (cursor.fault != NULL)
		return cursor.fault;
	board_lay_out(board, &shape->spec, head.room);
	board->entries = head.entries;
	get_list(&cursor, shape, board, head.id_bytes);
	board->top_version = board->digest;
	if (cursor.fault == NULL && head.room.buckets > 0)
		get_unlisted(&cursor, shape, board);
	reader->next = cursor.next;
	reader->boards_read++;
	return cursor.fault;
}

/* Checks that the last board ended the image. */
const char *
image_close(const ImageReader *reader)
{
	return reader->next == reader->end ? NULL : "The image has bytes after its last board.";
}
