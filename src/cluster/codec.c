/*-------------------------------------------------------------------------
 *
 * codec.c
 *	  Images as bytea values, with errors where the decoder has complaints.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "cluster/codec.h"

ImageHeader
codec_header(const Definition *definition)
{
	return (ImageHeader){.shape = definition->shape,
						 .encoding = GetDatabaseEncoding(),
						 .public_read = definition->public_read};
}

/* An enum's oids mean nothing on another server, so its names travel. */
Label
codec_image_label(ValueType kind, Label label)
{
	BoardId value;
	text *name;

	if (kind != VALUE_ENUM)
		return label;
	value = value_from_label(kind, label);
	name = value_to_text(kind, value);
	return (Label){VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name)};
}

int
codec_compare_boards(const ListCell *a, const ListCell *b)
{
	return label_compare(((const LabelledBoard *) lfirst(a))->label,
						 ((const LabelledBoard *) lfirst(b))->label);
}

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

static void
check(const char *problem)
{
	if (problem != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid approx_rank image"), errdetail("%s", problem),
			errhint(
				"Pass the result of approx_rank_export() unchanged, to the same or a newer version of approx_rank."));
}

static bool
has_text_labels(const Shape *shape)
{
	return shape->label_type == VALUE_TEXT || shape->label_type == VALUE_ENUM;
}

static void
check_text(const char *bytes, uint32 length)
{
	if (length > 0 && !pg_verifymbstr(bytes, (int) length, true))
		check("An id or a board is not valid text in the image's encoding.");
}

static LabelledBoard *
decode_board(ImageReader *reader)
{
	LabelledBoard *decoded = palloc(sizeof(LabelledBoard));
	const Shape *shape = &reader->header.shape;
	Size size = 0;

	check(image_next_board(reader, &size));
	decoded->label = reader->label;
	decoded->board = MemoryContextAllocHuge(CurrentMemoryContext, size);
	check(image_read_board(reader, decoded->board));
	if (has_text_labels(shape))
		check_text(decoded->label.bytes, decoded->label.length);
	for (int place = 0; shape->id_type == VALUE_TEXT && place < board_listed(decoded->board);
		 place++)
	{
		BoardId id = board_listed_entry(decoded->board, place).id;

		check_text(id.bytes, id.length);
	}
	return decoded;
}

/* Gives the boards as a list of LabelledBoard, in the current context. */
ImageHeader
codec_decode(Datum image, List **boards)
{
	const bytea *bytes = DatumGetByteaPCopy(image);
	ImageReader reader;

	check(image_open(&reader, VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ));
	if (reader.header.encoding != GetDatabaseEncoding() &&
		(reader.header.shape.id_type == VALUE_TEXT || has_text_labels(&reader.header.shape)))
		check("Its text is in another encoding than this database's.");
	if (reader.header.as_of != 0 && !IS_VALID_TIMESTAMP(reader.header.as_of))
		check("Its time is out of range.");
	*boards = NIL;
	for (uint32 i = 0; i < reader.header.boards; i++)
	{
		CHECK_FOR_INTERRUPTS();
		*boards = lappend(*boards, decode_board(&reader));
	}
	check(image_close(&reader));
	return reader.header;
}

/* What keeps the image's boards from counting with others, or NULL */
const char *
codec_mismatch(const Shape *expected, const ImageHeader *header)
{
	const Shape *shape = &header->shape;

	if (shape_equal(shape, expected))
		return NULL;
	if (shape->score_type != expected->score_type || shape->scale != expected->scale)
		return "score type";
	if (shape->spec.ascending != expected->spec.ascending)
		return "direction";
	if (shape->id_type != expected->id_type)
		return "id type";
	if (shape->label_type != expected->label_type)
		return "board column";
	return shape->spec.top_size != expected->spec.top_size ? "top_size" : "low_max";
}

void
codec_report_mismatch(const char *metric, const char *source, const char *mismatch)
{
	if (mismatch != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("the image of source \"%s\" does not match metric \"%s\"", source, metric),
				errdetail("They differ in the %s.", mismatch),
				errhint("Track the metric alike on every server, or detach the source."));
}
