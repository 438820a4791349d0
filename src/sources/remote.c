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
	const ResolvedMetric *resolved;
	Label label;
	LocalBoard **copies;
} Fetch;

static LocalBoard *
decode_row(const ResolvedMetric *resolved, const ImageRow *row)
{
	const LabelledBoard *decoded = linitial(codec_read_row(row, &resolved->shape));
	LocalBoard *copy = local_board_copy(decoded->board);

	copy->origin.image.row_version = row->version;
	copy->origin.image.as_of = row->as_of;
	return copy;
}

static void
visit_row(const ImageRow *row, void *state)
{
	const Fetch *fetch = state;

	for (int i = 0; i < fetch->resolved->nsources; i++)
	{
		const Source *source = &fetch->resolved->sources[i];
		LocalBoard *copy;

		if (fetch->copies[i] != NULL || !source_owns_row(source, row))
			continue;
		copy = cache_find(CACHE_IMAGE, source->identity, fetch->label);
		if (copy == NULL || copy->origin.image.row_version != row->version)
			copy = cache_store(CACHE_IMAGE, source->identity, fetch->label,
							   decode_row(fetch->resolved, row));
		fetch->copies[i] = local_board_retain(copy);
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

	store_visit(fetch.resolved->name, &part, visit_row, &fetch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	for (int i = 0; i < fetch.resolved->nsources; i++)
	{
		if (fetch.copies[i] == NULL)
			fetch.copies[i] = local_board_retain(
				cache_store(CACHE_IMAGE, fetch.resolved->sources[i].identity, fetch.label,
							local_board_empty(&fetch.resolved->shape.spec)));
		fetch.copies[i]->origin.image.epoch = epoch;
	}
}

void
remote_boards(const ResolvedMetric *resolved, Label label, LocalBoard **copies)
{
	bool missing = false;

	label = label_to_image(&resolved->label_type, label);
	for (int i = 0; i < resolved->nsources; i++)
	{
		LocalBoard *copy = cache_find(CACHE_IMAGE, resolved->sources[i].identity, label);

		if (copy != NULL && copy->origin.image.epoch == store_epochs[STORE_IMAGES])
			copies[i] = local_board_retain(copy);
		else
			missing = true;
	}
	if (missing)
		fetch_missing((Fetch){resolved, label, copies});
}
