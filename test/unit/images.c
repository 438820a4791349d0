/*-------------------------------------------------------------------------
 *
 * images.c
 *	  Whole images, written and read as the server does.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "model.h"

/* The widest types that a spec allows. */
Shape
shape_of(const BoardSpec *spec)
{
	return (Shape){.spec = *spec,
				   .score_type = spec->float_keys ? SCORE_FLOAT8 : SCORE_INT8,
				   .id_type = spec->byte_ids ? VALUE_TEXT : VALUE_INT,
				   .ties[0].type = spec->tie_break ? SCORE_INT8 : 0};
}

char *
write_image(const Shape *shape, const Label *labels, Board *const *boards, uint32 count,
			Size *length)
{
	ImageHeader header = {.shape = *shape, .boards = count};
	Size bound = IMAGE_HEADER_BOUND + IMAGE_TRAILER_BOUND;
	char *image;

	for (uint32 i = 0; i < count; i++)
		bound += image_board_bound(labels[i], boards[i]);
	image = allocate(bound);
	*length = image_write_header(image, &header);
	for (uint32 i = 0; i < count; i++)
	{
		Size written = image_write_board(image + *length, labels[i], boards[i]);

		EXPECT(written <= image_board_bound(labels[i], boards[i]));
		*length += written;
	}
	*length += image_write_trailer(image, *length);
	return image;
}

char *
write_one(const Shape *shape, const Board *board, Size *length)
{
	Label label = {0};
	Board *boards[] = {unconstify(Board *, board)};

	return write_image(shape, &label, boards, 1, length);
}

static const char *
read_board(ImageReader *reader, Size image_length, Board **board)
{
	Size size;
	const char *fault = image_next_board(reader, &size);

	if (fault != NULL)
		return fault;
	EXPECT(size <= 256 + 40 * image_length);
	free(*board);
	*board = allocate(size);
	fault = image_read_board(reader, *board);
	if (fault == NULL)
	{
		EXPECT(board_size(*board) == size && !board_is_short(*board));
		expect_ordered(*board, NULL, 0);
	}
	return fault;
}

/* Reads from a copy of the exact length.  "last" may ask for the last board. */
const char *
read_image(const char *image, Size length, Board **last)
{
	char *exact = duplicate(image, length);
	Board *board = NULL;
	ImageReader reader;
	const char *fault = image_open(&reader, exact, length);

	for (uint32 i = 0; fault == NULL && i < reader.header.boards; i++)
		fault = read_board(&reader, length, &board);
	if (fault == NULL)
		fault = image_close(&reader);
	if (last != NULL)
		*last = board;
	else
		free(board);
	free(exact);
	return fault;
}
