/*-------------------------------------------------------------------------
 *
 * publish.c
 *	  Writing this server's boards to approx_rank_images.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "storage/lmgr.h"
#include "utils/datum.h"

#include "shared/registry.h"
#include "sources/codec.h"
#include "sources/publish.h"
#include "sources/schedule.h"
#include "sources/source.h"
#include "util/map.h"
#include "util/sql.h"

typedef struct PublishState
{
	const Metric *metric;
	ImageHeader header;
	ImageRow head; /* as it is to be */
	bool has_head;
	bool head_written;
	Map *live_parts;
	List *stale; /* ImageRow, to delete */
} PublishState;

typedef struct Lookup
{
	ImageRow *row;
	bool found;
	bool same; /* in image and definition */
	TimestampTz as_of;
} Lookup;

/* Keeps a metric that is being withdrawn from being published meanwhile. */
static void
lock_own_rows(void)
{
	LockDatabaseObject(TriggerRelationId, InvalidOid, PUBLISH_LOCK_SUBID, ExclusiveLock);
}

static void
compare_stored(const ImageRow *stored, void *state)
{
	Lookup *lookup = state;

	if (stored->received || strcmp(stored->source, lookup->row->source) != 0)
		return;
	lookup->found = true;
	lookup->same = stored->definition == lookup->row->definition &&
				   datum_image_eq(stored->image, lookup->row->image, false, -1);
	lookup->as_of = stored->as_of;
	lookup->row->created_at = stored->created_at;
}

static Lookup
look_up(ImageRow *row)
{
	Lookup lookup = {.row = row};

	store_visit(row->metric, &row->part, compare_stored, &lookup);
	return lookup;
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
 * Only when something else changes, and first: a subscriber that sends our
 * rows back locks them in our order, and the head keeps that from deadlocking.
 */
static void
write_head(PublishState *publishing)
{
	if (!publishing->head_written)
		write_row(&publishing->head, publishing->has_head);
	publishing->head_written = true;
}

/* A rebuild marks every board, though most small ones come out the same. */
static void
write_board(PublishState *publishing, LabelledBoard *board, TimestampTz as_of)
{
	ImageRow row = publishing->head;
	Lookup stored;

	board->label = label_to_image(&publishing->metric->definition.label_type, board->label);
	row.part = store_part(board->label);
	row.created_at = row.as_of = as_of;
	row.boards = 1;
	row.entries = board_entries(board->board);
	row.image = PointerGetDatum(codec_encode(publishing->header, list_make1(board)));
	stored = look_up(&row);
	if (!stored.same)
	{
		write_head(publishing);
		write_row(&row, stored.found);
	}
	pfree(DatumGetPointer(row.image));
}

static void
find_stale(const ImageRow *row, void *state)
{
	PublishState *publishing = state;

	if (!row->received &&
		(strcmp(row->source, publishing->head.source) != 0 ||
		 (row->part.length > 0 && map_get(publishing->live_parts, 0, row->part) == NULL)))
		publishing->stale =
			lappend(publishing->stale, memcpy(palloc(sizeof(ImageRow)), row, sizeof(ImageRow)));
}

/* Those of boards that are gone, and those under a former source name */
static void
delete_stale_rows(PublishState *publishing, List *labels)
{
	const LabelType *type = &publishing->metric->definition.label_type;
	ListCell *cell;

	publishing->live_parts = map_create(CurrentMemoryContext);
	foreach(cell, labels)
		map_put(publishing->live_parts, 0,
				store_part(label_to_image(type, *(Label *) lfirst(cell))), publishing);
	store_visit(publishing->head.metric, NULL, find_stale, publishing);
	foreach(cell, publishing->stale)
	{
		write_head(publishing);
		store_delete(lfirst(cell));
	}
}

static void
write_round(PublishState *publishing, const Round *round, Lookup head)
{
	SqlSession session = store_begin_write();
	ListCell *cell;

	publishing->has_head = head.found;
	if (!head.found)
		publishing->head.created_at = round->as_of;
	publishing->head.as_of = Max(round->all_as_of, head.as_of);
	publishing->head.boards = round->board_count;
	publishing->head.entries = round->entries;
	if (!head.same || round->catches_up)
		write_head(publishing);
	foreach(cell, round->boards)
		write_board(publishing, lfirst(cell), round->as_of);
	if (round->lists_all)
		delete_stale_rows(publishing, round->labels);
	sql_end(session);
}

/* Boards that do not match the table go back to the builder. */
static bool
take_round(MetricKey key, const Metric *metric, bool everything, Round *round)
{
	SharedMetric *shared = registry_lock(key);
	bool taken = false;

	if (shared == NULL)
		return false;
	if (metric != NULL && shared_serves(shared, metric->fingerprint))
		taken = schedule_take_round(shared, everything, round);
	else if (shared->has_boards && !shared->condemned)
		shared_invalidate(shared, REASON_TABLE_CHANGED);
	shared_unlock(shared);
	return taken;
}

bool
publish_metric(MetricKey key)
{
	PublishState publishing = {0};
	Lookup head = {0};
	Round round;
	bool exists;

	lock_own_rows();
	publishing.metric = metric_find_by_key(key, &exists);
	if (publishing.metric == NULL || publishing.metric->problem.sqlstate != 0)
		return take_round(key, NULL, false, &round);

	publishing.header = codec_header(&publishing.metric->definition);
	publishing.head = (ImageRow){.metric = publishing.metric->definition.name,
								 .part = HEAD_PART,
								 .source = source_own_name(),
								 .definition = metric_key_trigger(key),
								 .image = PointerGetDatum(codec_encode(publishing.header, NIL))};
	head = look_up(&publishing.head);
	if (!take_round(key, publishing.metric, !head.same, &round))
		return false;
	write_round(&publishing, &round, head);
	return true;
}

void
publish_confirm(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL)
		return;
	shared->publish_unfinished = false;
	shared_unlock(shared);
}

static void
find_dropped(const ImageRow *row, void *state)
{
	List **names = state;

	if (!row->received && row->part.length == 0 && metric_find(row->metric) == NULL)
		*names = lappend(*names, unconstify(char *, row->metric));
}

void
publish_withdraw_dropped(void)
{
	List *names = NIL;
	SqlSession session;
	ListCell *cell;

	lock_own_rows();
	store_visit(NULL, NULL, find_dropped, (void *) &names);
	if (names == NIL)
		return;
	session = store_begin_write();
	foreach(cell, names)
		store_delete_all(lfirst(cell), NULL, false);
	sql_end(session);
}
