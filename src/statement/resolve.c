/*-------------------------------------------------------------------------
 *
 * resolve.c
 *	  What a metric's name stands for on this server.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "lib/stringinfo.h"
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "metric/parts.h"
#include "shared/control.h"
#include "sources/codec.h"
#include "sources/publication.h"
#include "statement/resolve.h"
#include "wal/follow.h"

static void
collect_name(const ImageRow *row, void *state)
{
	List **names = state;

	if (row->part.length == 0)
		*names = lappend(*names, unconstify(char *, row->metric));
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

/* Return, in order, every name that has triggers, an image or an attachment here, but no part's. */
List *
resolve_all_names(void)
{
	List *attachments = store_attachments(NULL);
	List *names = metric_names();
	List *distinct = NIL;
	ListCell *cell;

	foreach(cell, attachments)
		names = lappend(names, unconstify(char *, ((const Attachment *) lfirst(cell))->metric));
	store_visit(NULL, NULL, collect_name, (void *) &names);
	list_sort(names, compare_names);
	foreach(cell, names)
		if (!part_is_name(lfirst(cell)) &&
			(distinct == NIL || strcmp(llast(distinct), lfirst(cell)) != 0))
			distinct = lappend(distinct, lfirst(cell));
	return distinct;
}

/*
 * Is this a standby that cannot keep boards of its own for a metric, or with NULL
 * for any?  If it can, all commits that have been replayed are then in the queues.
 */
bool
resolve_needs_images(const Metric *metric)
{
	if (control == NULL || (metric != NULL && metric->unlogged && RecoveryInProgress()))
		return RecoveryInProgress();
	return !follow_await();
}

/*
 * Find a name's metric and sources.  Return false if it is neither a metric nor
 * a clone.  This accepts invalidations, because a statement that locks no table
 * would not otherwise hear of a TRUNCATE or of a new image.
 */
bool
resolve_metric(const char *name, ResolvedMetric *resolved)
{
	List *sources;
	ListCell *cell;

	AcceptInvalidationMessages();
	*resolved = (ResolvedMetric){.name = name, .metric = metric_find(name)};
	resolved->standby = resolve_needs_images(resolved->metric);
	sources = source_list_counted(name, resolved->standby);
	if (sources != NIL)
		resolved->sources = palloc(list_length(sources) * sizeof(Source));
	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);

		/* The primary's images of an earlier metric of that name do not count. */
		if (!source->present)
			resolved->missing = lappend(resolved->missing, pstrdup(source->name));
		else if (!source->own || (resolved->metric != NULL &&
								  source->definition == metric_key_trigger(resolved->metric->key)))
			resolved->sources[resolved->nsources++] = *source;
	}

	if (resolved->metric != NULL)
		resolved->shape = resolved->metric->definition.shape;
	for (int i = 0; resolved->metric == NULL && i < resolved->nsources; i++)
		if (resolved->sources[i].damage == NULL)
			resolved->shape = resolved->sources[i].header.shape;
	resolved->label_type = resolved->metric != NULL ? resolved->metric->definition.label_type
													: label_type_of_image(&resolved->shape);
	return resolved->metric != NULL || resolved->nsources > 0;
}

static const Source *
own_source(const ResolvedMetric *resolved)
{
	for (int i = 0; i < resolved->nsources; i++)
		if (resolved->sources[i].own)
			return &resolved->sources[i];
	return NULL;
}

/* Return the reason why this server's own boards cannot be served, if there is one. */
Problem
resolved_problem(const ResolvedMetric *resolved)
{
	if (resolved->metric == NULL)
		return (Problem){0};
	if (resolved->metric->problem.sqlstate == 0 && resolved->standby &&
		!shape_has_image(&resolved->shape))
		return codec_no_image_problem(
			resolved->name,
			"Read it on the primary, or on a standby that follows the log.  The view approx_rank_status says why this one does not.");
	if (resolved->metric->problem.sqlstate == 0 && resolved->standby &&
		own_source(resolved) == NULL)
	{
		const char *obstacle = publication_obstacle();

		return (Problem){
			ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
			psprintf("the primary has not published metric \"%s\"", resolved->name),
			obstacle != NULL
				? psprintf("On the primary: %s", obstacle)
				: "Try again shortly.  On the primary, approx_rank.log_changes or approx_rank.publish must not be off, and "
				  "approx_rank_info must show a running worker."};
	}
	return resolved->metric->problem;
}

/* Return the reason why a source's image cannot count, or NULL. */
const char *
resolved_source_problem(const ResolvedMetric *resolved, const Source *source)
{
	return source->damage != NULL ? source->damage
								  : codec_mismatch(&resolved->shape, &source->header.shape);
}

/* Warn that attached sources count as empty, since they have sent no image. */
static void
warn_of_missing_sources(const ResolvedMetric *resolved)
{
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&names);
	foreach(cell, resolved->missing)
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? ", " : "",
						 (const char *) lfirst(cell));
	ereport(WARNING, errcode(ERRCODE_WARNING),
			errmsg_plural("metric \"%s\" lacks the entries of source %s, which has sent no image",
						  "metric \"%s\" lacks the entries of sources %s, which have sent no image",
						  list_length(resolved->missing), resolved->name, names.data),
			errhint("Check the name in approx_rank_sources, and the subscription.  Call "
					"approx_rank_detach() for a source that is not to count."));
}

/* Raise an error if a metric whose rows are in shards has sources, which would not count. */
static void
check_no_sources(const ResolvedMetric *resolved)
{
	bool attached = resolved->missing != NIL;

	for (int i = 0; i < resolved->nsources; i++)
		attached |= !resolved->sources[i].own;
	if (attached)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("metric \"%s\" has both shards and attached sources", resolved->name),
				errhint("Call approx_rank_detach() for each source in approx_rank_sources."));
}

/*
 * Raise an error unless the metric and all of its sources can be served, and warn
 * of those that are missing.  Call it once in a statement, after resolve_metric().
 */
void
resolved_check(const ResolvedMetric *resolved)
{
	control_require();
	if (unlikely(resolved_is_sharded(resolved)))
		check_no_sources(resolved);
	else
		problem_raise(resolved_problem(resolved));
	for (int i = 0; i < resolved->nsources; i++)
		codec_refuse(resolved->name, resolved->sources[i].name,
					 resolved_source_problem(resolved, &resolved->sources[i]));
	if (resolved->missing != NIL)
		warn_of_missing_sources(resolved);
}

typedef struct Collection
{
	const ResolvedMetric *resolved;
	List *boards;
} Collection;

static void
collect_boards(const ImageRow *row, void *state)
{
	Collection *collection = state;
	const ResolvedMetric *resolved = collection->resolved;

	for (int i = 0; i < resolved->nsources; i++)
		if (source_owns_row(&resolved->sources[i], row) &&
			(resolved->metric == NULL || !row->received))
			collection->boards =
				list_concat(collection->boards, codec_read_row(row, &resolved->shape));
}

/*
 * Return the table's boards, or those of a clone's sources, as LabelledBoards in
 * the order of their image labels.  Only a clone can have a label twice.
 */
List *
resolved_boards(const ResolvedMetric *resolved, CommandId command, TimestampTz *as_of)
{
	Collection collection = {resolved, NIL};
	ListCell *cell;

	*as_of = GetCurrentStatementStartTimestamp();
	if (resolved->metric == NULL || resolved->standby)
	{
		if (own_source(resolved) != NULL)
			*as_of = own_source(resolved)->as_of;
		store_visit(resolved->name, NULL, collect_boards, &collection);
	}
	else
	{
		collection.boards = all_boards_for_image(resolved->metric, command);
		foreach(cell, collection.boards)
		{
			LabelledBoard *board = lfirst(cell);

			board->label = label_to_image(&resolved->label_type, board->label);
		}
	}
	list_sort(collection.boards, codec_compare_boards);
	return collection.boards;
}
