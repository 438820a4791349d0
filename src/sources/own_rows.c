/*-------------------------------------------------------------------------
 *
 * own_rows.c
 *	  Writing this server's own rows of approx_rank_images, for one metric.
 *
 * The changes are first planned, and then written in pieces, a transaction each.
 * Readers count a source only if it has a head row, and then take a board without
 * a row for an empty one.  So a first image gets its head with its last board.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "executor/instrument.h"
#include "storage/lmgr.h"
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
	OwnRows *rows;
	List *former; /* ImageRow: boards under a former source name */
} Leftovers;

/* One transaction's writing */
typedef struct Piece
{
	OwnRows *rows;
	bool head_written;
	ImageRow written; /* the head as it was written */
} Piece;

/* Keep others from publishing or withdrawing under this name, until the transaction ends. */
void
own_rows_lock(const char *metric)
{
	LockDatabaseObject(TriggerRelationId,
					   hash_bytes((const unsigned char *) metric, (int) strlen(metric)),
					   PUBLISH_LOCK_SUBID, ExclusiveLock);
}

/* Fill in a Lookup from a stored row, if that is this server's under the wanted name. */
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

/*
 * Start from the head row that is stored, if there is one.  The current memory
 * context must last until the caller closes the backlog.
 */
void
own_rows_open(OwnRows *rows, const Metric *metric)
{
	Lookup stored;

	*rows = (OwnRows){.metric = metric, .header = codec_header(&metric->definition)};
	rows->head = (ImageRow){.metric = pstrdup(metric->definition.name),
							.part = HEAD_PART,
							.source = pstrdup(source_own_name()),
							.created_at = GetCurrentTimestamp(),
							.definition = metric_key_trigger(metric->key),
							.image = PointerGetDatum(codec_encode(rows->header, NIL))};
	stored = look_up(&rows->head);
	rows->head_exists = stored.found;
	rows->head_matches = stored.same;
	rows->as_of = rows->head.as_of = stored.as_of;
	rows->head.boards = stored.boards;
	rows->head.entries = stored.entries;
	backlog_open(&rows->backlog);
}

/* Note that a board's row is not to go with own_rows_drop_others(). */
void
own_rows_keep(OwnRows *rows, Label label)
{
	Label part = store_part(label_to_image(&rows->metric->definition.label_type, label));

	map_put(rows->live_parts, 0, part, rows);
	pfree(unconstify(char *, part.bytes));
}

/* Plan to write a board's row, or with NULL to delete it. */
void
own_rows_put_board(OwnRows *rows, Label label, const Board *board, TimestampTz as_of)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank image", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	LabelledBoard labelled = {.label = label_to_image(&rows->metric->definition.label_type, label)};
	ImageRow row = {
		.part = store_part(labelled.label), .source = rows->head.source, .as_of = as_of};

	if (board != NULL)
	{
		labelled.board = local_board_for_image(board);
		row.entries = board_entries(board);
		row.image = PointerGetDatum(codec_encode(rows->header, list_make1(&labelled)));
		if (rows->live_parts != NULL)
			own_rows_keep(rows, label);
	}
	backlog_add(&rows->backlog, &row);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Add a stored board to the head's totals, and plan to delete its row unless it is live. */
static void
find_leftover(const ImageRow *row, void *state)
{
	Leftovers *leftovers = state;
	OwnRows *rows = leftovers->rows;
	ImageRow deletion = {.part = row->part, .source = row->source};

	if (row->received || row->part.length == 0)
		return;
	if (strcmp(row->source, rows->head.source) != 0)
	{
		leftovers->former = lappend(leftovers->former,
									memcpy(palloc(sizeof(ImageRow)), &deletion, sizeof(ImageRow)));
		return;
	}
	rows->head.boards += row->boards;
	rows->head.entries += row->entries;
	if (map_get(rows->live_parts, 0, row->part) == NULL)
		backlog_add(&rows->backlog, &deletion);
}

/*
 * Plan to delete the rows of the boards that were neither put nor kept.  Those of
 * a former source name go last, as readers use them until the new head is there.
 * Nothing may be planned after this.
 */
void
own_rows_drop_others(OwnRows *rows)
{
	Leftovers leftovers = {.rows = rows};
	ListCell *cell;

	rows->head.boards = 0;
	rows->head.entries = 0;
	store_visit(rows->head.metric, NULL, find_leftover, &leftovers);
	foreach(cell, leftovers.former)
		backlog_add(&rows->backlog, lfirst(cell));
	rows->former_rows = list_length(leftovers.former);
}

/* Insert a row, or update the one that exists. */
static void
write_row(const ImageRow *row, bool exists)
{
	if (exists)
		store_update(row);
	else
		store_insert(row);
}

/* Write the head row, unless this piece has written it as it is now. */
static void
write_head(Piece *piece)
{
	const ImageRow *head = &piece->rows->head;

	if (piece->head_written && head->boards == piece->written.boards &&
		head->entries == piece->written.entries && head->as_of == piece->written.as_of)
		return;
	write_row(head, piece->rows->head_exists);
	piece->head_written = piece->rows->head_exists = true;
	piece->written = *head;
}

/* Make the backlog's next change, unless the stored row is like that already. */
static void
write_change(Piece *piece)
{
	OwnRows *rows = piece->rows;
	ImageRow row = rows->head;
	Lookup stored;

	backlog_take(&rows->backlog, &row);
	stored = look_up(&row);
	if (row.boards > 0 ? stored.same : !stored.found)
		return;

	/*
	 * Lock the head before any board.  A subscriber that sends our rows back locks
	 * them in our order, and the head keeps that from deadlocking.
	 */
	if (rows->head_exists && !piece->head_written)
		write_head(piece);
	if (row.boards > 0)
		write_row(&row, stored.found);
	else
		store_delete(&row);
	if (strcmp(row.source, rows->head.source) == 0)
	{
		rows->head.boards += row.boards - stored.boards;
		rows->head.entries += row.entries - stored.entries;
	}
}

/* Delete a head row if it is this server's under a former name. */
static void
delete_former_head(const ImageRow *row, void *state)
{
	const OwnRows *rows = state;

	if (!row->received && strcmp(row->source, rows->head.source) != 0)
		store_delete(row);
}

/* Put in the head what it is to say once every board's row is written. */
static void
update_head(OwnRows *rows)
{
	rows->head.as_of = rows->as_of;
	if (rows->has_totals)
	{
		rows->head.boards = rows->totals.boards;
		rows->head.entries = rows->totals.entries;
	}
}

/* Bring the head row up to date, now that every board's row is, and make it the only one. */
static void
finish_head(Piece *piece)
{
	OwnRows *rows = piece->rows;

	update_head(rows);
	if (!rows->head_matches)
		store_visit(rows->head.metric, &HEAD_PART, delete_former_head, rows);
	if (!rows->head_matches || rows->head_is_due || piece->head_written)
		write_head(piece);
	rows->head_matches = true;
	rows->head_is_due = false;
}

/*
 * Make planned changes until there have been so many, or they have taken so many
 * bytes of WAL.  Return the number that is left.
 */
int64
own_rows_write_piece(OwnRows *rows, int max_rows, int64 max_wal)
{
	Backlog *backlog = &rows->backlog;
	int64 end = Min(backlog->taken + max_rows, backlog->added);
	int64 whole_at = backlog->added - rows->former_rows;
	uint64 wal_before = pgWalUsage.wal_bytes;
	Piece piece = {.rows = rows};
	SqlSession session = store_begin_write();

	if (whole_at == 0)
		finish_head(&piece);
	else if (max_wal == PG_INT64_MAX && end >= whole_at)
		update_head(rows); /* so that the head need not be written twice */
	while (backlog->taken < end && (int64) (pgWalUsage.wal_bytes - wal_before) < Max(max_wal, 1))
	{
		write_change(&piece);
		if (backlog->taken == whole_at)
			finish_head(&piece);
	}
	if (!rows->head_matches && rows->head_exists)
	{
		/* The boards are now partly of an earlier definition, so they must not be read. */
		store_delete(&rows->head);
		rows->head_exists = false;
		rows->head.created_at = GetCurrentTimestamp();
	}
	else if (piece.head_written)
	{
		write_head(&piece);
		rows->head_is_due = backlog->taken < whole_at;
	}
	sql_end(session);
	return backlog->added - backlog->taken;
}
