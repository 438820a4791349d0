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
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "shared/control.h"
#include "sources/codec.h"
#include "statement/resolve.h"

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

/* In order, every name that has triggers, an image or an attachment here */
List *
subject_names(void)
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
		if (distinct == NIL || strcmp(llast(distinct), lfirst(cell)) != 0)
			distinct = lappend(distinct, lfirst(cell));
	return distinct;
}

/*
 * False if the name is neither a metric nor a clone.  A statement that locks
 * no table would not otherwise hear of a TRUNCATE, or of a new image.
 */
bool
subject_find(const char *name, Subject *subject)
{
	List *sources;
	ListCell *cell;

	AcceptInvalidationMessages();
	*subject =
		(Subject){.name = name, .metric = metric_find(name), .standby = RecoveryInProgress()};
	sources = source_list_counted(name, subject->standby);
	if (sources != NIL)
		subject->sources = palloc(list_length(sources) * sizeof(Source));
	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);

		/* The primary's images of an earlier metric of that name do not count. */
		if (source->present &&
			(!source->own || (subject->metric != NULL &&
							  source->definition == metric_key_trigger(subject->metric->key))))
			subject->sources[subject->nsources++] = *source;
	}

	if (subject->metric != NULL)
	{
		subject->shape = subject->metric->definition.shape;
		subject->enum_type = subject->metric->definition.types[ROLE_BOARD];
	}
	for (int i = 0; subject->metric == NULL && i < subject->nsources; i++)
		if (subject->sources[i].damage == NULL)
			subject->shape = subject->sources[i].header.shape;
	subject->label_type = subject->shape.label_type;
	if (subject->metric == NULL && subject->label_type == VALUE_ENUM)
		subject->label_type = VALUE_TEXT;
	return subject->metric != NULL || subject->nsources > 0;
}

static const Source *
own_source(const Subject *subject)
{
	for (int i = 0; i < subject->nsources; i++)
		if (subject->sources[i].own)
			return &subject->sources[i];
	return NULL;
}

/* Why this server's own boards cannot be served, if that is so */
Problem
subject_problem(const Subject *subject)
{
	if (subject->metric == NULL)
		return (Problem){0};
	if (subject->metric->problem.sqlstate == 0 && subject->standby && own_source(subject) == NULL)
		return (Problem){
			ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
			psprintf("the primary has not published metric \"%s\"", subject->name),
			"Try again shortly.  On the primary, approx_rank.publish must not be off, and "
			"approx_rank_info must show a running worker."};
	return subject->metric->problem;
}

/* Why a source's image cannot count, or NULL */
const char *
subject_fault_in(const Subject *subject, const Source *source)
{
	return source->damage != NULL ? source->damage
								  : codec_mismatch(&subject->shape, &source->header.shape);
}

void
subject_check(const Subject *subject)
{
	control_require();
	problem_raise(subject_problem(subject));
	for (int i = 0; i < subject->nsources; i++)
		codec_refuse(subject->name, subject->sources[i].name,
					 subject_fault_in(subject, &subject->sources[i]));
}

typedef struct Collection
{
	const Subject *subject;
	List *boards;
} Collection;

static void
collect_boards(const ImageRow *row, void *state)
{
	Collection *collection = state;
	const Subject *subject = collection->subject;

	for (int i = 0; i < subject->nsources; i++)
		if (source_owns_row(&subject->sources[i], row) &&
			(subject->metric == NULL || !row->received))
			collection->boards =
				list_concat(collection->boards, codec_read_row(row, &subject->shape));
}

/*
 * The table's boards, or a clone's sources', as LabelledBoard with image labels
 * and in their order.  Only a clone can have a label twice.
 */
List *
subject_boards(const Subject *subject, Reader reader, TimestampTz *as_of)
{
	Collection collection = {subject, NIL};
	ListCell *cell;

	*as_of = GetCurrentStatementStartTimestamp();
	if (subject->metric == NULL || subject->standby)
	{
		if (own_source(subject) != NULL)
			*as_of = own_source(subject)->as_of;
		store_visit(subject->name, NULL, collect_boards, &collection);
	}
	else
	{
		collection.boards = census_for_reader(subject->metric, reader);
		foreach(cell, collection.boards)
		{
			LabelledBoard *board = lfirst(cell);

			board->label = codec_image_label(subject->label_type, board->label);
		}
	}
	list_sort(collection.boards, codec_compare_boards);
	return collection.boards;
}
