/*-------------------------------------------------------------------------
 *
 * test_image.c
 *	  Images: the bytes of the format, round trips and every refusal.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "image/format.h"
#include "tests.h"

/* A string that may hold zeros, as two arguments. */
#define BYTES(literal) (literal), sizeof(literal) - 1

/* Pieces of boards, spelt by hand from docs/image-format.md. */
#define DIGEST "\0\0\0\0\0\0\0\0"
#define DOWN_TO_9 "\xF6\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F"
#define KEY_9 "\x89\x80\x80\x80\x80\x80\x80\x80\x80\x01"
#define KEY_10 "\x8A\x80\x80\x80\x80\x80\x80\x80\x80\x01"
#define ALL_NEGATIVE "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F"

/* No label; 10 entries, 1 listed, no id bytes, 4 buckets; the id 1 has the score 9. */
#define HEAD_AND_LIST "\0\x0A\x01\0\x04" DOWN_TO_9 "\x02" DIGEST

/* Two more tie at 9; there are four from 8 to 3, and three from 2 to 0. */
#define CUT KEY_9 "\x02"
#define BUCKETS(middle) DOWN_TO_9 "\0" middle ALL_NEGATIVE "\0"
#define GOOD_BUCKETS BUCKETS("\x05\x04\x02\x03")
#define LOWS "\0\x01\x03"
#define GOOD_BOARD HEAD_AND_LIST CUT GOOD_BUCKETS LOWS

static const Shape small_shape = {
	.spec = {.top_size = 1, .low_max = 2}, .score_type = SCORE_INT4, .id_type = VALUE_INT};

static void
expect_verdict(const char *fault, const char *words)
{
	if (words == NULL ? fault == NULL : fault != NULL && strstr(fault, words) != NULL)
		return;
	printf("# wanted \"%s\", got \"%s\"\n", words ? words : "", fault ? fault : "");
	EXPECT(!"this verdict");
}

/* An image of one board with a true checksum; "image" must have room. */
static Size
wrap(char *image, const Shape *shape, const char *board, Size board_length)
{
	Size length = image_write_header(image, &(ImageHeader){.shape = *shape, .boards = 1});

	memcpy(image + length, board, board_length);
	length += board_length;
	return length + image_write_trailer(image, length);
}

/* "words" are part of the refusal, or NULL if there should be none. */
static void
expect_board(const Shape *shape, const char *board, Size board_length, const char *words)
{
	char image[256];

	expect_verdict(read_image(image, wrap(image, shape, board, board_length), NULL), words);
}

static void
header_bytes(void)
{
	static const char expected[] =
		"ARNK\x01\x03\x06\x02\x04\x06\xFE\xFF\xE8\x03\0\0\xFF\xFF\xFF\xFF"
		"\0\0\0\0\x08\x07\x06\x05\x04\x03\x02\x01";
	ImageHeader header = {.shape = {{1000, BOARD_NO_LOW, true, false, true},
									SCORE_DECIMAL,
									-2,
									VALUE_UUID,
									VALUE_DATE},
						  .encoding = 6,
						  .public_read = true,
						  .as_of = INT64CONST(0x0102030405060708)};
	char image[IMAGE_HEADER_BOUND + IMAGE_TRAILER_BOUND];
	Size length = image_write_header(image, &header);
	ImageReader reader;

	EXPECT(length == sizeof(expected) - 1 && memcmp(image, expected, length) == 0);
	EXPECT(image_open(&reader, image, length + image_write_trailer(image, length)) == NULL);
	EXPECT(reader.header.shape.spec.byte_ids && image_close(&reader) == NULL);
	image_write_header(image, &reader.header);
	EXPECT(memcmp(image, expected, length) == 0);

	/* The check value of CRC-32C is E3069283. */
	strcpy(image, "123456789");
	EXPECT(image_write_trailer(image, 9) == 4 && memcmp(image + 9, "\x83\x92\x06\xE3", 4) == 0);
}

static void
board_bytes(void)
{
	static const int64 better[] = {7, 7, 7, 6, 5, 5, 4, 4, 3, 0};
	char image[256];
	Size length = wrap(image, &small_shape, BYTES(GOOD_BOARD));
	Size rewritten_length;
	char *rewritten;
	Board *board;

	EXPECT(read_image(image, length, &board) == NULL);
	EXPECT(board_entries(board) == 10 && board_listed_entry(board, 0).id.number == 1);
	for (int score = 0; score < lengthof(better); score++)
		EXPECT(board_better(board, int_key(score)).estimate == better[score]);
	rewritten = write_one(&small_shape, board, &rewritten_length);
	EXPECT(rewritten_length == length && memcmp(rewritten, image, length) == 0);
	free(rewritten);
	free(board);
}

static void
full_board_is_compact(void)
{
	Shape shape = shape_of(&default_spec);
	BoardKey *keys = random_keys(&default_spec, LOG_NORMAL, 1000000);
	Board *board;
	Size length;

	sort_keys(keys, 1000000);
	board = fit_keys(&default_spec, keys, 1000000);
	for (int place = 0; place < board_listed(board); place++)
		board_array(board)[place].id.number = 500000 + place;
	free(write_one(&shape, board, &length));
	EXPECT(length < 10000);
	free(board);
	free(keys);
}

static void
damage(void)
{
	char image[256] = {0};
	Size length = wrap(image, &small_shape, BYTES(GOOD_BOARD));

	for (Size shorter = 0; shorter < length; shorter++)
		EXPECT(read_image(image, shorter, NULL) != NULL);
	for (Size bit = 0; bit < 8 * length; bit++)
	{
		((uint8 *) image)[bit / 8] ^= 1 << bit % 8;
		EXPECT(read_image(image, length, NULL) != NULL);
		((uint8 *) image)[bit / 8] ^= 1 << bit % 8;
	}
	expect_verdict(read_image(image, length + 1, NULL), "checksum");
	for (Size shorter = 0; shorter < sizeof(GOOD_BOARD) - 1; shorter++)
		expect_board(&small_shape, GOOD_BOARD, shorter, "ends too early");
	expect_board(&small_shape, BYTES(GOOD_BOARD "\0"), "after its last board");
}

static void
impossible_headers(void)
{
	static const struct
	{
		int offset;
		uint8 byte;
		const char *words;
	} cases[] = {{0, 'B', "not an approx_rank"},
				 {4, 4, "newer"},
				 {4, 0, "version"},
				 {5, 32, "flags"},
				 {6, 0, "score type"},
				 {6, 9, "score type"},
				 {6, SCORE_FLOAT8, "not integers"},
				 {7, VALUE_NONE, "id type"},
				 {7, VALUE_DATE, "id type"},
				 {7, VALUE_TIMESTAMP, "id type"},
				 {7, VALUE_CHAR, "version"},
				 {8, 7, "board type"},
				 {8, VALUE_TIMESTAMPTZ, "version"},
				 {8, VALUE_TIMESTAMPTZ + 1, "board type"},
				 {10, 1, "scale"},
				 {12, 0, "top_size"},
				 {14, 2, "top_size"},
				 {18, 2, "low_max"},
				 {19, 0x80, "low_max"},
				 {20, 2, "too many boards"},
				 {20, 0, "after its last"},
				 {12, 2, "too short"},
				 {18, 1, "ends too early"},
				 {16, 3, "no bucket for its low"}};

	for (int i = 0; i < lengthof(cases); i++)
	{
		char image[256];
		Size length = wrap(image, &small_shape, BYTES(GOOD_BOARD));

		image[cases[i].offset] = (char) cases[i].byte;
		image_write_trailer(image, length - IMAGE_CHECKSUM_SIZE);
		expect_verdict(read_image(image, length, NULL), cases[i].words);
	}
}

#define REFUSE(board, words) expect_board(&small_shape, BYTES(board), words)

static void
impossible_lists(void)
{
	REFUSE("\0\0\0\0\0" DIGEST, "is empty");
	REFUSE("\0\x80\x80\x80\x80\x10\x01\0\0", "too many entries");
	REFUSE("\0\x81\0\x01\0\0" DIGEST, "malformed");
	REFUSE("\0\x01\x01\0\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x02", "malformed");
	REFUSE("\0\x01\x02\0\0" DIGEST, "too long");
	REFUSE("\0\x82\x01\x82\x01\0\0", "too long");
	REFUSE("\0\x01\x01\x01\0" DIGEST, "ids are too long");
	REFUSE("\0\x02\x01\0\0" DIGEST, "do not add up");
	REFUSE("\0\x01\x01\0\x01" DIGEST, "do not add up");
	REFUSE("\0\x02\x01\0\x81\x08" DIGEST, "too many buckets");
	REFUSE("\0\x7F\x7F\0\0" DIGEST, "ends too early");
	REFUSE("\0\x02\x02\0\0" DOWN_TO_9 "\x04\0\x02", "out of order");
	REFUSE("\0\x02\x02\0\0" DOWN_TO_9 "\x02" KEY_10 "\x02", "out of order");
	expect_board(&small_shape, BYTES("\0\x02\x02\0\0" DOWN_TO_9 "\x02\0\x02"), NULL);
}

static void
impossible_counters(void)
{
	REFUSE(HEAD_AND_LIST KEY_10 "\x02" GOOD_BUCKETS LOWS, "belong in its top list");
	REFUSE(HEAD_AND_LIST KEY_9 "\x0A" GOOD_BUCKETS LOWS, "do not add up");
	REFUSE(HEAD_AND_LIST "\x01\x02" GOOD_BUCKETS LOWS, "impossible");
	REFUSE(HEAD_AND_LIST CUT BUCKETS("\x05\x03\x02\x03") LOWS, "do not add up");
	REFUSE(HEAD_AND_LIST CUT BUCKETS("\x05\x84\x80\x80\x80\x10\x02\x03") LOWS, "do not add up");
	REFUSE(HEAD_AND_LIST CUT BUCKETS(KEY_9 "\x04\x02\x03") LOWS, "edges are out of order");
	REFUSE(HEAD_AND_LIST CUT BUCKETS("\x04\x04\x02\x03") LOWS, "edges are out of order");
	REFUSE(HEAD_AND_LIST CUT BUCKETS("\x04\x04\x03\x03") LOWS, "no bucket for its low");
	REFUSE(HEAD_AND_LIST CUT DOWN_TO_9 "\x01\x05\x03\x02\x03" ALL_NEGATIVE "\0" LOWS, "belong in");
	REFUSE(HEAD_AND_LIST CUT DOWN_TO_9 "\0\x05\x03\x02\x03" ALL_NEGATIVE "\x01" LOWS, "impossible");
	REFUSE(HEAD_AND_LIST CUT GOOD_BUCKETS "\0\x01\x02", "do not add up");
	REFUSE(HEAD_AND_LIST CUT GOOD_BUCKETS "\0\x01\x04", "do not add up");
	REFUSE(HEAD_AND_LIST CUT GOOD_BUCKETS "\x03\0\x02", "too long");
}

static void
expect_key(ScoreType type, BoardKey key, bool possible)
{
	for (int ascending = 0; ascending <= 1; ascending++)
	{
		Shape shape = {{1, BOARD_NO_LOW, ascending}, type, 0, VALUE_INT};
		Board *board = fit_keys(&shape.spec, (BoardKey[]){board_key_flip(key, ascending)}, 1);
		Size length;
		char *image = write_one(&shape, board, &length);

		expect_verdict(read_image(image, length, NULL), possible ? NULL : "impossible");
		free(image);
		free(board);
	}
}

static void
impossible_scores(void)
{
	BoardKey nan = board_key_from_float(NAN, false);
	BoardKey least = board_key_from_float(-INFINITY, false);

	expect_key(SCORE_INT2, int_key(-32768), true);
	expect_key(SCORE_INT2, int_key(32768), false);
	expect_key(SCORE_INT4, int_key(PG_INT32_MAX), true);
	expect_key(SCORE_INT4, int_key(PG_INT32_MIN) - 1, false);
	expect_key(SCORE_INTERVAL, 0, true);
	expect_key(SCORE_DECIMAL, int_key(PG_INT64_MAX), true);
	expect_key(SCORE_DECIMAL, int_key(INT64CONST(-999999999999999999)), true);
	expect_key(SCORE_DECIMAL, int_key(INT64CONST(1000000000000000000)), false);
	expect_key(SCORE_FLOAT4, board_key_from_float(0.1F, false), true);
	expect_key(SCORE_FLOAT4, board_key_from_float(0.1, false), false);
	expect_key(SCORE_FLOAT4, board_key_from_float(0x1p200, false), false);
	expect_key(SCORE_FLOAT4, nan, true);
	expect_key(SCORE_FLOAT8, nan - 1, false);
	expect_key(SCORE_FLOAT8, board_key_from_float(0, false) - 1, false);
	expect_key(SCORE_NUMERIC, least, true);
	expect_key(SCORE_NUMERIC, least - 1, false);
}

static void
impossible_ids(void)
{
	Shape shape = small_shape;

	shape.id_type = VALUE_TEXT;
	expect_board(&shape, BYTES("\0\x01\x01\x02\0" DOWN_TO_9 "\x02zz"), NULL);
	expect_board(&shape, BYTES("\0\x01\x01\x02\0" DOWN_TO_9 "\x02z\0"), "zero byte");
	expect_board(&shape, BYTES("\0\x01\x01\x01\0" DOWN_TO_9 "\x02zz"), "stated length");
	expect_board(&shape, BYTES("\0\x01\x01\x03\0" DOWN_TO_9 "\x02zz"), "stated length");
	expect_board(&shape, BYTES("\0\x01\x01\xFF\xFF\xFF\x7F\0" DOWN_TO_9 "\x02zz"), "too early");
	shape.id_type = VALUE_CHAR;
	expect_board(&shape, BYTES("\0\x01\x01\x02\0" DOWN_TO_9 "\x02 z"), NULL);
	expect_board(&shape, BYTES("\0\x01\x01\x02\0" DOWN_TO_9 "\x02z "), "ends with a space");
	shape.id_type = VALUE_UUID;
	expect_board(&shape, BYTES("\0\x01\x01\x10\0" DOWN_TO_9 "\x10" DIGEST DIGEST), NULL);
	expect_board(&shape, BYTES("\0\x01\x01\x08\0" DOWN_TO_9 "\x08" DIGEST), "16 bytes");
}

static void
expect_labels(ValueType type, const Label *labels, uint32 count, const char *words)
{
	Shape shape = small_shape;
	Board *board = fit_keys(&shape.spec, (BoardKey[]){int_key(1)}, 1);
	Size length;
	char *image;

	shape.label_type = type;
	image = write_image(&shape, labels, (Board *[]){board, board, board}, count, &length);
	expect_verdict(read_image(image, length, NULL), words);
	free(image);
	free(board);
}

static void
impossible_labels(void)
{
	expect_labels(VALUE_TEXT, (Label[]){{"", 0}, {"a", 1}, {"ab", 2}}, 3, NULL);
	expect_labels(VALUE_TEXT, (Label[]){{"b", 1}, {"ab", 2}}, 2, "out of order");
	expect_labels(VALUE_TEXT, (Label[]){{"a", 1}, {"a", 1}}, 2, "repeated");
	expect_labels(VALUE_ENUM, &(Label){"a\0", 2}, 1, "zero byte");
	expect_labels(VALUE_CHAR, (Label[]){{"", 0}, {" a", 2}}, 2, NULL);
	expect_labels(VALUE_CHAR, &(Label){"a ", 2}, 1, "ends with a space");
	expect_labels(VALUE_TIMESTAMP, &(Label){DIGEST, 8}, 1, NULL);
	expect_labels(VALUE_TIMESTAMPTZ, &(Label){DIGEST, 7}, 1, "wrong length");
	expect_labels(VALUE_NONE, &(Label){"a", 1}, 1, "no board column");
	expect_labels(VALUE_UUID, &(Label){DIGEST, 8}, 1, "16 bytes");
	expect_labels(VALUE_INT, &(Label){DIGEST, 7}, 1, "wrong length");
	expect_labels(VALUE_BOOL, &(Label){"\0\0\0\0\0\0\0\1", 8}, 1, NULL);
	expect_labels(VALUE_BOOL, &(Label){"\0\0\0\0\0\0\0\2", 8}, 1, "out of range");
	expect_labels(VALUE_DATE, &(Label){"\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", 8}, 1, NULL);
	expect_labels(VALUE_DATE, &(Label){"\0\0\0\1\0\0\0\0", 8}, 1, "out of range");
}

static const Shape tied_shape = {.spec = {.top_size = 5, .low_max = 2, .tie_break = true},
								 .score_type = SCORE_INT4,
								 .id_type = VALUE_INT,
								 .ties[0].type = SCORE_INT2};

/* Three entries with the score 9: the ties -3, 5 and NULL, with the ids 3, 2 and 1. */
#define TIED_HEAD "\0\x03\x03\0\0" DOWN_TO_9
#define TIED_BOARD                                                                                 \
	TIED_HEAD "\0\x05\x06"                                                                         \
			  "\0\0\x10\x04"                                                                       \
			  "\0\x01\x02"

static void
ties(void)
{
	Board *board = new_board(&tied_shape.spec);
	char expected[256];
	Size length;
	char *image;

	add_entry(&board, &(BoardEntry){int_key(9), {1}, {.is_null = true}});
	add_entry(&board, &(BoardEntry){int_key(9), {2}, {int_key(5)}});
	add_entry(&board, &(BoardEntry){int_key(9), {3}, {int_key(-3)}});
	image = write_one(&tied_shape, board, &length);
	EXPECT(length == wrap(expected, &tied_shape, BYTES(TIED_BOARD)));
	EXPECT(memcmp(image, expected, length) == 0);
	free(image);
	free(board);

	expect_board(&tied_shape, BYTES(TIED_BOARD), NULL);
	expect_board(&tied_shape,
				 BYTES(TIED_HEAD "\x01\x02"
								 "\0\0\x10\x04"
								 "\0\x01\x02"),
				 "out of order");
	expect_board(&tied_shape,
				 BYTES(TIED_HEAD "\x02\x05\x06"
								 "\0\0\x10\x04"
								 "\0\x01\x02"),
				 "tie-break");
	expect_board(&tied_shape,
				 BYTES(TIED_HEAD "\0\x05\x06"
								 "\0\0\x80\x80\x08\x04"
								 "\0\x01\x02"),
				 "tie-break");
}

/* The head of a board with one entry, whose score is 9 and whose id has so many bytes */
#define LONE_HEAD(id_bytes) "\0\x01\x01" id_bytes "\0" DOWN_TO_9

static void
orders(void)
{
	Shape shape = tied_shape;

	/* A boolean's keys lie 0 and 1 from the first tie, or -1 and -2 if they are flipped. */
	shape.ties[0].type = SCORE_BOOL;
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\x02\x02"), NULL);
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\x04\x02"), "tie-break");
	shape.ties[0].descending = true;
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\x03\x02"), NULL);
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\0\x02"), "tie-break");

	/* NULLS FIRST moves them up by one.  Only a type that has the greatest key has the last tie. */
	shape.ties[0].nulls_first = true;
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\0\x02"), NULL);
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0\x03\x02"), "tie-break");
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\x01\x02"), "tie-break");
	shape.ties[0].type = SCORE_INT8;
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\x01\x02"), NULL);
	shape.ties[0].type = 0;
	shape.spec.tie_break = false;
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\x02"), "no tie-break");

	shape = (Shape){.spec = {.top_size = 5, .byte_ids = true},
					.score_type = SCORE_INT4,
					.id_type = VALUE_CHAR,
					.id_descending = true};
	expect_board(&shape, BYTES(LONE_HEAD("\x01") "\x01\xFF"), NULL);
	expect_board(&shape, BYTES(LONE_HEAD("\x02") "\x02\0\xFF"), NULL);
	expect_board(&shape, BYTES(LONE_HEAD("\0") "\0"), "end mark");
	expect_board(&shape, BYTES(LONE_HEAD("\x01") "\x01\x9E"), "end mark");
	expect_board(&shape, BYTES(LONE_HEAD("\x02") "\x02\xFF\xFF"), "zero byte");
	expect_board(&shape, BYTES(LONE_HEAD("\x02") "\x02\xDF\xFF"), "ends with a space");
}

static Shape
composite_shape(void)
{
	Shape shape = small_shape;

	shape.label_type = VALUE_ROW;
	shape.field_types[0] = VALUE_TEXT;
	shape.field_types[1] = VALUE_BOOL;
	shape.field_types[2] = VALUE_ENUM;
	return shape;
}

#define ONE_ENTRY "\x01\x01\0\0" DOWN_TO_9 "\x02"
#define SEVEN_ZEROS "\0\0\0\0\0\0\0"

static void
composite_labels(void)
{
	Shape shape = composite_shape();

	expect_board(&shape, BYTES("\x0Cgt\0" SEVEN_ZEROS "\x01\0" ONE_ENTRY), NULL);
	expect_board(&shape, BYTES("\x0Cgt\0" SEVEN_ZEROS "\x02\0" ONE_ENTRY), "out of range");
	expect_board(&shape, BYTES("\x0Cgt\0" SEVEN_ZEROS "\x01x" ONE_ENTRY), "fields");
	expect_board(&shape, BYTES("\x0Dgt\0" SEVEN_ZEROS "\x01\0\0" ONE_ENTRY), "fields");
	expect_board(&shape, BYTES("\x0Agt\0" SEVEN_ZEROS ONE_ENTRY), "fields");
	expect_board(&shape, BYTES("\0" ONE_ENTRY), "fields");
}

/* Reads an image without boards, one byte of whose header is changed. */
static void
expect_header(const Shape *shape, int offset, uint8 byte, const char *words)
{
	char image[IMAGE_HEADER_BOUND + IMAGE_TRAILER_BOUND];
	Size length = image_write_header(image, &(ImageHeader){.shape = *shape});

	image[offset] = (char) byte;
	expect_verdict(read_image(image, length + image_write_trailer(image, length), NULL), words);
}

static void
version_2_headers(void)
{
	Shape shape = composite_shape();
	char image[IMAGE_HEADER_BOUND];

	expect_header(&shape, 4, 2, NULL);
	expect_header(&shape, 4, 1, "board type");
	expect_header(&shape, 8, VALUE_TEXT, "board type");
	expect_header(&shape, 36, VALUE_NONE, "board type");
	expect_header(&shape, 38, VALUE_ROW, "board type");
	expect_header(&shape, 38, VALUE_TIMESTAMPTZ + 1, "board type");
	expect_header(&shape, 38, VALUE_TIMESTAMPTZ, "version");
	expect_header(&shape, 4, 3, "version");
	expect_header(&tied_shape, 32, SCORE_TIMESTAMPTZ, NULL);
	expect_header(&tied_shape, 32, SCORE_BOOL, "version");
	expect_header(&tied_shape, 32, SCORE_BOOL + 1, "tie-break type");
	expect_header(&tied_shape, 32, 0, "version");
	expect_header(&tied_shape, 33, 1, "scale");
	expect_header(&small_shape, 4, 2, "ends too early");

	shape.ties[0].type = SCORE_DECIMAL;
	shape.ties[0].scale = -2;
	EXPECT(image_write_header(image, &(ImageHeader){.shape = shape}) == 39);
	EXPECT(image[4] == 2 && memcmp(image + 32, "\x06\xFE\xFF\x03\x05\x06\0", 7) == 0);
}

const Test image_tests[] = {{"image: the header's bytes", header_bytes},
							{"image: a board's bytes", board_bytes},
							{"image: a full board takes under 10 kB", full_board_is_compact},
							{"image: truncated, altered or too long", damage},
							{"image: impossible headers", impossible_headers},
							{"image: impossible lists", impossible_lists},
							{"image: impossible counters", impossible_counters},
							{"image: impossible scores", impossible_scores},
							{"image: impossible ids", impossible_ids},
							{"image: impossible labels", impossible_labels},
							{"image: directions and NULLS FIRST", orders},
							{"image: ties", ties},
							{"image: composite labels", composite_labels},
							{"image: headers of version 2", version_2_headers},
							{NULL}};
