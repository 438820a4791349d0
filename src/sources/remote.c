/*-------------------------------------------------------------------------
 *
 * remote.c
 *	  Other servers' boards, decoded and cached.
 *
 * While approx_rank_images stays the same, a read does not touch it.  After a
 * change, one index scan finds every source's row for the board, and only the
 * rows that are new get decoded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "read/cache.h"
#include "sources/codec.h"
#include "sources/remote.h"

typedef struct Fetch
{
	const Subject *subject;
	Label label;
	BoardCopy **copies;
} Fetch;

static BoardCopy *
decode_row(const Subject *subject, const ImageRow *row)
{
	const LabelledBoard *decoded = linitial(codec_read_row(row, &subject->shape));
	BoardCopy *copy = copy_of_board(decoded->board);

	copy->origin.image.row_version = row->version;
	copy->origin.image.as_of = row->as_of;
	return copy;
}

static void
visit_row(const ImageRow *row, void *state)
{
	const Fetch *fetch = state;

	for (int i = 0; i < fetch->subject->nsources; i++)
	{
		const Source *source = &fetch->subject->sources[i];
		BoardCopy *copy;

		if (fetch->copies[i] != NULL || !source_owns_row(source, row))
			continue;
		copy = cache_find(CACHE_IMAGE, source->identity, fetch->label);
		if (copy == NULL || copy->origin.image.row_version != row->version)
			copy = cache_store(CACHE_IMAGE, source->identity, fetch->label,
							   decode_row(fetch->subject, row));
		fetch->copies[i] = copy_retain(copy);
	}
}

static void
fetch_missing(Fetch fetch)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank image", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	uint64 epoch = store_epochs[STORE_IMAGES];
	Label part = store_part(fetch.label);

	store_visit(fetch.subject->name, &part, visit_row, &fetch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	for (int i = 0; i < fetch.subject->nsources; i++)
	{
		if (fetch.copies[i] == NULL)
			fetch.copies[i] = copy_retain(
				cache_store(CACHE_IMAGE, fetch.subject->sources[i].identity, fetch.label,
							copy_of_empty_board(&fetch.subject->shape.spec)));
		fetch.copies[i]->origin.image.epoch = epoch;
	}
}

void
remote_boards(const Subject *subject, Label label, BoardCopy **copies)
{
	bool missing = false;

	label = codec_image_label(subject->label_type, label);
	for (int i = 0; i < subject->nsources; i++)
	{
		BoardCopy *copy = cache_find(CACHE_IMAGE, subject->sources[i].identity, label);

		if (copy != NULL && copy->origin.image.epoch == store_epochs[STORE_IMAGES])
			copies[i] = copy_retain(copy);
		else
			missing = true;
	}
	if (missing)
		fetch_missing((Fetch){subject, label, copies});
}
