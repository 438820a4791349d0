/*-------------------------------------------------------------------------
 *
 * transfer.c
 *	  Bringing other servers' boards in by hand, and choosing which count.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/transfer.h"
#include "sources/codec.h"
#include "sources/store_triggers.h"
#include "util/sql.h"

/* Lock the metric's name, and become the owner of our tables until sql_end(). */
static SqlSession
begin_change(const char *metric)
{
	catalog_lock_name(metric);
	return store_begin_write();
}

/* Put back our tables' triggers, on which subscriptions and dumps depend. */
static void
restore_triggers(void)
{
	store_triggers_restore(store_table(STORE_IMAGES));
	store_triggers_restore(store_table(STORE_ATTACHMENTS));
}

/* Raise an error if the metric here is one that no image can count with. */
static void
check_takes_sources(const ResolvedMetric *resolved)
{
	if (resolved_is_sharded(resolved))
		problem_raise(resolved->metric->problem);
	if (resolved->metric != NULL && resolved->metric->defined && !shape_has_image(&resolved->shape))
		problem_raise(codec_no_image_problem(
			resolved->name,
			"To count other servers' entries, rank() by one score, with at most one tie-break."));
}

/*
 * Decode a source's image. Raise an error if it is damaged, or does not match
 * the metric here or, in a clone, the images that count.
 */
static ImageHeader
decode_for(const ResolvedMetric *resolved, const char *source, Datum image, List **boards)
{
	ImageHeader header = {0};

	codec_refuse(resolved->name, source, codec_decode(image, &header, boards));
	if (resolved->metric != NULL && !resolved->metric->defined)
		problem_raise(resolved->metric->problem);
	if (resolved->shape.score_type != 0)
		codec_refuse(resolved->name, source, codec_mismatch(&resolved->shape, &header.shape));
	return header;
}

/* Attach a source, noting the metric's table, whose readers may then see the source. */
static void
attach_to(const ResolvedMetric *resolved, const char *source)
{
	store_attach(
		&(Attachment){resolved->name, source,
					  resolved->metric != NULL ? resolved->metric->definition.relid : InvalidOid});
}

/* Store an imported image as one row for each board, and a head row with the totals. */
static void
insert_rows(ImageRow head, ImageHeader header, List *boards)
{
	ImageRow row = head;
	ListCell *cell;

	header.as_of = 0;
	row.boards = 1;
	foreach(cell, boards)
	{
		const LabelledBoard *board = lfirst(cell);

		row.part = store_part(board->label);
		row.entries = board_entries(board->board);
		row.image = PointerGetDatum(codec_encode(header, list_make1(lfirst(cell))));
		store_insert(&row);
		pfree(DatumGetPointer(row.image));
		head.entries += row.entries;
	}
	head.boards = list_length(boards);
	head.image = PointerGetDatum(codec_encode(header, NIL));
	store_insert(&head);
}

/*
 * Refuse an import under this server's own name, or over a source that a
 * subscription brings: its replicated updates would not find the imported rows.
 */
static void
check_importable(const ResolvedMetric *resolved, const char *source)
{
	if (resolved->metric != NULL && strcmp(source, source_own_name()) == 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("source \"%s\" is this server", source),
			errhint(
				"Its entries count already.  Import under the name of the server that exported the image."));
	for (int i = 0; i < resolved->nsources; i++)
		if (strcmp(resolved->sources[i].name, source) == 0 &&
			OidIsValid(resolved->sources[i].definition) &&
			catalog_is_subscribed(store_table(STORE_IMAGES)))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the images of source \"%s\" arrive by subscription", source),
					errdetail("After an import, the subscription's changes would be missed."),
					errhint("If that is intended, call approx_rank_detach() first."));
}

/* Replace a source's images of a metric by this one, and attach the source. */
void
transfer_import(const char *metric, const char *source, Datum image)
{
	SqlSession session = begin_change(metric);
	ResolvedMetric resolved;
	ImageHeader header;
	List *boards;

	resolve_metric(metric, &resolved);
	check_takes_sources(&resolved);
	check_importable(&resolved, source);
	header = decode_for(&resolved, source, image, &boards);
	restore_triggers();
	store_delete_received(metric, source);
	insert_rows((ImageRow){.metric = metric,
						   .part = HEAD_PART,
						   .source = source,
						   .created_at = GetCurrentTimestamp(),
						   .received = true,
						   .as_of = header.as_of},
				header, boards);
	attach_to(&resolved, source);
	sql_end(session);
}

typedef struct HeadCheck
{
	const ResolvedMetric *resolved;
	const char *source;
	bool found;
} HeadCheck;

/* If this is the source's head row, check that it matches the metric. */
static void
check_head(const ImageRow *row, void *state)
{
	HeadCheck *check = state;
	List *boards;

	if (!row->received || strcmp(row->source, check->source) != 0)
		return;
	decode_for(check->resolved, check->source, row->image, &boards);
	check->found = true;
}

/* Attach a source. Return false if its image has yet to arrive. */
bool
transfer_attach(const char *metric, const char *source)
{
	SqlSession session = begin_change(metric);
	ResolvedMetric resolved;
	HeadCheck check = {&resolved, source, false};

	resolve_metric(metric, &resolved);
	check_takes_sources(&resolved);
	restore_triggers();

	/* Every shard may run the same script, which attaches all of them. */
	if (resolved.metric != NULL && strcmp(source, source_own_name()) == 0)
		check.found = true;
	else
	{
		source_keep_inherited(metric);
		store_visit(metric, &HEAD_PART, check_head, &check);
		attach_to(&resolved, source);
	}
	sql_end(session);
	return check.found;
}

/* Detach a source. Return false if it was not attached. */
bool
transfer_detach(const char *metric, const char *source)
{
	SqlSession session = begin_change(metric);
	bool was_attached = store_detach(metric, source);

	sql_end(session);
	return was_attached;
}

/* Remove all of a metric's attachments and received images. */
void
transfer_drop_clone(const char *metric)
{
	SqlSession session = begin_change(metric);

	store_detach(metric, NULL);
	store_delete_received(metric, NULL);
	sql_end(session);
}
