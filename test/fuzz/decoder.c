/*-------------------------------------------------------------------------
 *
 * decoder.c
 *	  Feeds the image reader, with a true checksum so that it reads on.
 *
 * Random bytes seldom get as far as a board's counters.  So unless its first
 * byte is odd, the input is a list of edits to one of several sound images.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "image/format.h"
#include "model.h"

#define SAMPLES 16
#define EDIT_BYTES 3

extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

static char *samples[SAMPLES];
static Size sample_lengths[SAMPLES];

/* Two boards: one with a short list and counters, and one that is only a list. */
static void
make_sample(int number)
{
	BoardSpec spec = {2,		 number & 2 ? BOARD_NO_LOW : 20, number & 1, number & 2, number & 4,
					  number & 8};
	Shape shape = shape_of(&spec);
	uint32 length = spec.tie_break ? 3 : 1;
	Model *large = model_new(&spec);
	Model *small = model_new(&spec);

	for (int i = 0; i < 400; i++)
	{
		int score = i < 20 ? i * i - 30 : i % 100;
		BoardKey key = spec.float_keys ? board_key_from_float(score / 4.0, spec.ascending)
									   : board_key_from_int(score, spec.ascending);

		model_add(large, model_entry(large, key, i % 5));
		if (i < 2)
			model_add(small, model_entry(small, key, i));
	}
	while (board_listed(large->board) > 3)
		model_remove(large, 0);

	shape.label_type = VALUE_TEXT;
	if (spec.tie_break)
	{
		shape.label_type = VALUE_ROW;
		shape.field_types[0] = shape.field_types[1] = VALUE_TEXT;
	}
	samples[number] =
		write_image(&shape, (Label[]){{"a\0", length}, {"b\0", length}},
					(Board *[]){large->board, small->board}, 2, &sample_lengths[number]);
	EXPECT(read_image(samples[number], sample_lengths[number], NULL) == NULL);
	model_free(large);
	model_free(small);
}

/* An edit has a place and a byte, which it inserts, adds or writes; or it deletes. */
static Size
edit(char *image, Size length, const uint8 *bytes)
{
	Size place = (bytes[0] + 256 * (bytes[1] / 4)) % length;

	switch (bytes[1] % 4)
	{
		case 0:
			memmove(image + place + 1, image + place, length++ - place);
			image[place] = (char) bytes[2];
			break;
		case 1:
			image[place] = (char) (image[place] + bytes[2]);
			break;
		case 2:
			image[place] = (char) bytes[2];
			break;
		default:
			if (length > 1)
				memmove(image + place, image + place + 1, --length - place);
	}
	return length;
}

/* What the reader accepts must be written again as the same boards. */
static void
read_and_rewrite(const char *image, Size length)
{
	Board *board;
	ImageReader reader;

	if (read_image(image, length, &board) == NULL && board != NULL)
	{
		char *again;

		image_open(&reader, image, length);
		reader.header.shape.label_type = VALUE_NONE;
		memset(reader.header.shape.field_types, 0, sizeof(reader.header.shape.field_types));
		again = write_one(&reader.header.shape, board, &length);
		EXPECT(read_image(again, length, NULL) == NULL);
		free(again);
	}
	free(board);
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	int number;
	Size length;
	char *image;

	if (size == 0)
		return 0;
	number = data[0] / 2 % SAMPLES;
	if (samples[number] == NULL)
		make_sample(number);
	image = allocate(sample_lengths[number] + size + IMAGE_TRAILER_BOUND);

	length = data[0] % 2 ? size - 1 : sample_lengths[number] - IMAGE_CHECKSUM_SIZE;
	memcpy(image, data[0] % 2 ? (const char *) data + 1 : samples[number], length);
	for (Size at = 1; data[0] % 2 == 0 && at + EDIT_BYTES <= size; at += EDIT_BYTES)
		length = edit(image, length, &data[at]);
	read_and_rewrite(image, length + image_write_trailer(image, length));
	free(image);
	return 0;
}
