/*-------------------------------------------------------------------------
 *
 * overlay.c
 *	  A board with this transaction's own changes.
 *
 * A loop that writes and ranks in turn adds to its last result, for as long as
 * no other transaction changes the board beneath it and no savepoint of its own
 * is rolled back.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "read/cache.h"
#include "read/logindex.h"
#include "read/overlay.h"

/* The visible changes that "origin" lacks, which it then stands for. */
static const Change **
select_changes(Pending *pending, Label label, CommandId from, CommandId before, LocalOrigin *origin,
			   Size *count)
{
	Size nplaces;
	const LogPlace *places = logindex_places(pending, label, &nplaces);
	const Change **changes =
		(const Change **) palloc((nplaces - origin->overlay.places) * sizeof(Change *));

	*count = 0;
	for (Size i = origin->overlay.places; i < nplaces; i++)
	{
		if (places[i].command >= before)
			origin->overlay.log_identity = 0;
		else if (places[i].command >= from)
		{
			changes[(*count)++] = (const Change *) (pending->log + places[i].offset);
			origin->overlay.newest = Max(origin->overlay.newest, places[i].command);
		}
	}
	origin->overlay.places = nplaces;
	return changes;
}

/*
 * "base" with the changes of the commands in [from, before), or NULL if the
 * result cannot be served.  Gives no reference.
 */
LocalBoard *
overlay_board(LocalBoard *base, Pending *pending, Label label, CommandId from, CommandId before)
{
	LocalBoard *copy = cache_find(CACHE_OVERLAY, pending->key, label);
	LocalOrigin origin = {.overlay = {base->serial, pending->log_identity, 0, FirstCommandId}};
	bool resumes = copy != NULL && copy->origin.overlay.base_serial == base->serial &&
				   copy->origin.overlay.log_identity == pending->log_identity &&
				   copy->origin.overlay.newest < before;
	const Change **changes;
	Size count;
	bool servable = true;

	if (resumes)
		origin = copy->origin;
	else
		copy = base;
	changes = select_changes(pending, label, from, before, &origin, &count);
	if (count > 0)
	{
		if (!resumes || copy->references > 1)
			copy = cache_store(CACHE_OVERLAY, pending->key, label, local_board_copy(copy->board));
		copy->origin.overlay.log_identity = 0;
		servable = local_board_apply(copy, changes, count);
		if (servable)
			copy->origin = origin;

		/* Storing it again accounts for its growth. */
		cache_store(CACHE_OVERLAY, pending->key, label, local_board_retain(copy));
	}
	pfree((void *) changes);
	return servable ? copy : NULL;
}
