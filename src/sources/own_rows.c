/*-------------------------------------------------------------------------
 *
 * own_rows.c
 *	  Writing this server's own rows of approx_rank_images, for one metric.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "sources/codec.h"
#include "sources/own_rows.h"
#include "sources/source.h"

typedef struct Lookup
{
	ImageRow *row; /* gets the stored row's time of creation */
	bool found;
	bool same; /* in image and definition */
	TimestampTz as_of;
	int32 boards;
	int64 entries;
} Lookup;

typedef struct Leftovers
{
	const OwnRows *rows;
	List *found; /* ImageRow */
} Leftovers;

static void
compare_stored(const ImageRow *stored, void *state)
{
	Lookup *lookup = state;

	if (stored->received || strcmp(stored->source, lookup->row->source) != 0)
		return;
	lookup->found = true;
	lookup->same = DatumGetPointer(lookup->row->image) != NULL &&
				   stored->definition == lookup->row->definition &&
				   datum_image_eq(stored->image, lookup->row->image, false, -1);
	lookup->as_of = stored->as_of;
	lookup->boards = stored->boards;
	lookup->entries = stored->entries;
	lookup->row->created_at = stored->created_at;
}

/* Find out what is stored in the place of a row that is to be written. */
static Lookup
look_up(ImageRow *row)
{
	Lookup lookup = {.row = row};

	store_visit(row->metric, &row->part, compare_stored, &lookup);
	return lookup;
}

/* Start from the head row that is stored, if there is one. */
void
own_rows_open(OwnRows *rows, const Metric *metric)
{
	Lookup stored;

	*rows = (OwnRows){.metric = metric, .header = codec_header(&metric->definition)};
	rows->head = (ImageRow){.metric = metric->definition.name,
							.part = HEAD_PART,
							.source = source_own_name(),
							.created_at = GetCurrentTimestamp(),
							.definition = metric_key_trigger(metric->key),
							.image = PointerGetDatum(codec_encode(rows->header, NIL))};
	stored = look_up(&rows->head);
	rows->head_exists = stored.found;
	rows->head_matches = stored.same;
	rows->head.as_of = stored.as_of;
	rows->head.boards = stored.boards;
	rows->head.entries = stored.entries;
}

static void
write_row(const ImageRow *row, bool exists)
{
	if (exists)
		store_update(row);
	else
		store_insert(row);
}

/*
 * Write the head row, unless that has been done.  It goes before any board: a
 * subscriber that sends our rows back locks them in our order, and the head keeps
 * that from deadlocking.
 */
void
own_rows_write_head(OwnRows *rows)
{
	if (rows->head_written)
		return;
	write_row(&rows->head, rows->head_exists);
	rows->head_written = rows->head_exists = true;
	rows->written = rows->head;
}

/* Note that a board's row is not to go with own_rows_delete_others(). */
void
own_rows_keep(OwnRows *rows, Label label)
{
	Label part = store_part(label_to_image(&rows->metric->definition.label_type, label));

	map_put(rows->live_parts, 0, part, rows);
	pfree(unconstify(char *, part.bytes));
}

/* Write a board's row if it differs from the stored one, or with NULL delete it. */
void
own_rows_write_board(OwnRows *rows, Label label, const Board *board, TimestampTz as_of)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank image", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	LabelledBoard labelled = {label_to_image(&rows->metric->definition.label_type, label),
							  board != NULL ? local_board_for_image(board) : NULL};
	ImageRow row = rows->head;
	Lookup stored;

	row.part = store_part(labelled.label);
	row.created_at = row.as_of = as_of;
	row.boards = board != NULL;
	row.entries = board != NULL ? board_entries(board) : 0;
	row.image =
		PointerGetDatum(board != NULL ? codec_encode(rows->header, list_make1(&labelled)) : NULL);
	stored = look_up(&row);
	if (board != NULL ? !stored.same : stored.found)
	{
		own_rows_write_head(rows);
		if (board != NULL)
			write_row(&row, stored.found);
		else
			store_delete(&row);
	}
	rows->added_boards += row.boards - stored.boards;
	rows->added_entries += row.entries - stored.entries;
	if (board != NULL && rows->live_parts != NULL)
		own_rows_keep(rows, label);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static void
find_leftover(const ImageRow *row, void *state)
{
	Leftovers *leftovers = state;

	if (!row->received &&
		(strcmp(row->source, leftovers->rows->head.source) != 0 ||
		 (row->part.length > 0 && map_get(leftovers->rows->live_parts, 0, row->part) == NULL)))
		leftovers->found =
			lappend(leftovers->found, memcpy(palloc(sizeof(ImageRow)), row, sizeof(ImageRow)));
}

/* Delete the rows of the boards that were neither written nor kept, and those of a former name. */
void
own_rows_delete_others(OwnRows *rows)
{
	Leftovers leftovers = {rows, NIL};
	ListCell *cell;

	store_visit(rows->head.metric, NULL, find_leftover, &leftovers);
	foreach(cell, leftovers.found)
	{
		const ImageRow *row = lfirst(cell);

		own_rows_write_head(rows);
		store_delete(row);
		if (strcmp(row->source, rows->head.source) == 0)
		{
			rows->added_boards -= row->boards;
			rows->added_entries -= row->entries;
		}
	}
}

/*
 * Write the head row again if it has changed since.  Its totals are those of the
 * stored boards, unless the caller has set the metric's own.
 */
void
own_rows_finish(OwnRows *rows)
{
	if (!rows->has_totals)
	{
		rows->head.boards += rows->added_boards;
		rows->head.entries += rows->added_entries;
	}
	if (rows->head_written &&
		(rows->head.boards != rows->written.boards || rows->head.entries != rows->written.entries ||
		 rows->head.as_of != rows->written.as_of))
		store_update(&rows->head);
}
