/*-------------------------------------------------------------------------
 *
 * remote.c
 *	  Other servers' boards, decoded and cached.
 *
 * While approx_rank_images stays the same, a read does not touch it.  After a
 * change, one index scan finds every source's row for the board, and only the rows
 * that are new get decoded.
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
	const Shape *shape;
	const Source *sources;
	int nsources;
	Label label;
	LocalBoard **boards;
} Fetch;

static LocalBoard *
decode_row(const Shape *shape, const ImageRow *row)
{
	const LabelledBoard *decoded = linitial(codec_read_row(row, shape));
	LocalBoard *local = local_board_copy(decoded->board);

	local->origin.image.row_version = row->version;
	local->origin.image.as_of = row->as_of;
	return local;
}

static void
visit_row(const ImageRow *row, void *state)
{
	const Fetch *fetch = state;

	for (int i = 0; i < fetch->nsources; i++)
	{
		const Source *source = &fetch->sources[i];
		LocalBoard *local;

		if (fetch->boards[i] != NULL || !source_owns_row(source, row))
			continue;
		local = cache_find(CACHE_IMAGE, source->identity, fetch->label);
		if (local == NULL || local->origin.image.row_version != row->version)
			local = cache_store(CACHE_IMAGE, source->identity, fetch->label,
								decode_row(fetch->shape, row));
		fetch->boards[i] = local_board_retain(local);
	}
}

/* Look up the boards that are not known to be current.  One without a row is empty. */
static void
fetch_missing(const char *metric, Fetch fetch)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank image", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	uint64 epoch = store_epochs[STORE_IMAGES];
	Label part = store_part(fetch.label);

	store_visit(metric, &part, visit_row, &fetch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	for (int i = 0; i < fetch.nsources; i++)
	{
		if (fetch.boards[i] == NULL)
			fetch.boards[i] =
				local_board_retain(cache_store(CACHE_IMAGE, fetch.sources[i].identity, fetch.label,
											   local_board_empty(&fetch.shape->spec)));
		fetch.boards[i]->origin.image.epoch = epoch;
	}
}

/*
 * Put a reference to each source's board in "boards", which hold NULLs.  The
 * label is an image's.
 */
void
remote_boards(const char *metric, const Shape *shape, const Source *sources, int nsources,
			  Label label, LocalBoard **boards)
{
	bool missing = false;

	for (int i = 0; i < nsources; i++)
	{
		LocalBoard *local = cache_find(CACHE_IMAGE, sources[i].identity, label);

		if (local != NULL && local->origin.image.epoch == store_epochs[STORE_IMAGES])
			boards[i] = local_board_retain(local);
		else
			missing = true;
	}
	if (missing)
		fetch_missing(metric, (Fetch){shape, sources, nsources, label, boards});
}
