/*-------------------------------------------------------------------------
 *
 * codec.c
 *	  Images as bytea values, and errors for those that are not valid.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/memutils.h"

#include "sources/codec.h"

/* Return the error for what needs an image of a metric that fails shape_has_image(). */
Problem
codec_no_image_problem(const char *metric, const char *hint)
{
	return (Problem){
		.sqlstate = ERRCODE_FEATURE_NOT_SUPPORTED,
		.message = psprintf(
			"metric \"%s\" has no image, as it has dense ranks or several keys or tie-breaks",
			metric),
		.hint = hint};
}

/* Return the header of a metric's images, which are the same whether or not it is exact. */
ImageHeader
codec_header(const Definition *definition)
{
	ImageHeader header = {.shape = definition->shape,
						  .encoding = GetDatabaseEncoding(),
						  .public_read = definition->public_read};

	Assert(shape_has_image(&definition->shape));
	header.shape.spec.exact = false;
	return header;
}

/* Compare two LabelledBoards by label, for list_sort(). */
int
codec_compare_boards(const ListCell *a, const ListCell *b)
{
	return label_compare(((const LabelledBoard *) lfirst(a))->label,
						 ((const LabelledBoard *) lfirst(b))->label);
}

/* Return an image of LabelledBoards, which have image labels and are in label order. */
bytea *
codec_encode(ImageHeader header, List *boards)
{
	Size bound = VARHDRSZ + IMAGE_HEADER_BOUND + IMAGE_TRAILER_BOUND;
	Size length;
	bytea *image;
	ListCell *cell;

	foreach(cell, boards)
		bound += image_board_bound(((LabelledBoard *) lfirst(cell))->label,
								   ((LabelledBoard *) lfirst(cell))->board);
	if (list_length(boards) > IMAGE_MAX_BOARDS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("an image cannot have more than %d boards", IMAGE_MAX_BOARDS),
			errhint("Let replication carry approx_rank_images, which has a row for each board."));
	image = MemoryContextAllocHuge(CurrentMemoryContext, bound);
	header.boards = list_length(boards);
	length = image_write_header(VARDATA(image), &header);
	foreach(cell, boards)
	{
		const LabelledBoard *board = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		length += image_write_board(VARDATA(image) + length, board->label, board->board);
	}
	length += image_write_trailer(VARDATA(image), length);
	if (!AllocSizeIsValid(VARHDRSZ + length))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an image cannot be larger than 1 GB"),
				errhint("Track with a smaller top_size, or with fewer boards."));
	SET_VARSIZE(image, VARHDRSZ + length);
	return image;
}

/* Do images of this shape hold text, whose encoding matters? */
static bool
has_text(const Shape *shape)
{
	LabelType type = label_type_of_image(shape);

	for (int i = 0; i < type.nfields; i++)
		if (value_is_text(type.fields[i]))
			return true;
	return value_is_text(shape->id_type);
}

static bool
is_valid_text(const char *bytes, uint32 length)
{
	return length == 0 || pg_verifymbstr(bytes, (int) length, true);
}

/* Check what the decoder cannot: that texts and times are valid in this database. */
static const char *
check_values(const Shape *shape, const LabelledBoard *decoded)
{
	LabelType type = label_type_of_image(shape);
	bool valid = true;

	for (int i = 0; valid && i < type.nfields; i++)
	{
		BoardId value = label_field(&type, decoded->label, i);

		if (value_is_text(type.fields[i]))
			valid = is_valid_text(value.bytes, value.length);
		else if (type.fields[i] == VALUE_DATE)
			valid = IS_VALID_DATE(value.number) || DATE_NOT_FINITE(value.number);
		else if (value_is_timestamp(type.fields[i]))
			valid = IS_VALID_TIMESTAMP(value.number) || TIMESTAMP_NOT_FINITE(value.number);
	}
	for (int place = 0;
		 valid && value_is_text(shape->id_type) && place < board_listed(decoded->board); place++)
	{
		BoardEntry entry = board_listed_entry(decoded->board, place);
		BoardId id = entry_id(shape, &entry);

		valid = is_valid_text(id.bytes, id.length);
	}
	return valid ? NULL : "An id or a board is not a valid value of its type.";
}

/* Append the reader's next board to *boards.  Return NULL, or what is wrong. */
static const char *
decode_board(ImageReader *reader, List **boards)
{
	LabelledBoard *decoded = palloc(sizeof(LabelledBoard));
	Size size = 0;
	const char *why = image_next_board(reader, &size);

	CHECK_FOR_INTERRUPTS();
	if (why != NULL)
		return why;
	decoded->label = reader->label;
	decoded->board = MemoryContextAllocHuge(CurrentMemoryContext, size);
	*boards = lappend(*boards, decoded);
	why = image_read_board(reader, decoded->board);
	return why != NULL ? why : check_values(&reader->header.shape, decoded);
}

/*
 * Decode an image into a list of LabelledBoard in the current context.  Return
 * NULL, or a constant sentence that says what is wrong.
 */
const char *
codec_decode(Datum image, ImageHeader *header, List **boards)
{
	const bytea *bytes = DatumGetByteaPCopy(image);
	ImageReader reader;
	const char *why = image_open(&reader, VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ);

	*boards = NIL;
	if (why != NULL)
		return why;
	*header = reader.header;
	if (header->encoding != GetDatabaseEncoding() && has_text(&header->shape))
		return "Its text is in another encoding than this database's.";
	if (!IS_VALID_TIMESTAMP(header->as_of))
		return "Its time is out of range.";
	for (uint32 i = 0; why == NULL && i < header->boards; i++)
		why = decode_board(&reader, boards);
	return why != NULL ? why : image_close(&reader);
}

/* Return NULL, or a constant sentence on why this shape cannot count with the metric's. */
const char *
codec_mismatch(const Shape *expected, const Shape *shape)
{
	if (shape_equal(shape, expected))
		return NULL;
	if (shape->score_type != expected->score_type || shape->scale != expected->scale)
		return "It differs from the metric in the score type.";
	if (shape->spec.ascending != expected->spec.ascending)
		return "It differs from the metric in the direction.";
	if (!shape_has_image(expected))
		return "A metric with dense ranks, or several keys or tie-breaks, can have no sources.";
	if (shape->id_type != expected->id_type)
		return "It differs from the metric in the id type.";
	if (shape->id_descending != expected->id_descending)
		return "It differs from the metric in the order of ids.";
	if (shape->label_type != expected->label_type ||
		memcmp(shape->field_types, expected->field_types, sizeof(shape->field_types)) != 0)
		return "It differs from the metric in the board column.";
	if (memcmp(shape->ties, expected->ties, sizeof(shape->ties)) != 0)
		return "It differs from the metric in the tie-break column.";
	if (shape->spec.top_size != expected->spec.top_size)
		return "It differs from the metric in top_size.";
	return "It differs from the metric in low_max.";
}

/* Raise an error with a sentence from the functions above, unless it is NULL. */
void
codec_refuse(const char *metric, const char *source, const char *why)
{
	if (why != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("the image of source \"%s\" is not valid for metric \"%s\"", source, metric),
			errdetail("%s", why),
			errhint(
				"Import an unchanged approx_rank_export() of a metric that is tracked alike, from "
				"no newer version of approx_rank, or detach the source."));
}

/* Return a stored row's boards, or raise codec_refuse()'s error. */
List *
codec_read_row(const ImageRow *row, const Shape *expected)
{
	ImageHeader header = {0};
	List *boards;

	codec_refuse(row->metric, row->source, codec_decode(row->image, &header, &boards));
	codec_refuse(row->metric, row->source, codec_mismatch(expected, &header.shape));
	if (list_length(boards) != (row->part.length > 0 ? 1 : 0))
		codec_refuse(row->metric, row->source, "A stored row has the wrong number of boards.");
	return boards;
}
