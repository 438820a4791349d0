/*-------------------------------------------------------------------------
 *
 * overlay.c
 *	  A board with this transaction's own changes.
 *
 * A loop that writes and ranks in turn adds to its last result, for as long as
 * no other transaction changes the board beneath it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "table/cache.h"
#include "table/overlay.h"

typedef struct Selection
{
	const Change **changes;
	Size count;
	Size capacity;
	bool passed_over; /* a change of a command that is not visible yet */
	CommandId newest;
} Selection;

static void
select_change(Selection *selection, const Change *change, CommandId command)
{
	if (selection->count == selection->capacity)
	{
		Size size = (selection->capacity = Max(2 * selection->capacity, 16)) * sizeof(Change *);

		selection->changes =
			(const Change **) (selection->count > 0 ? repalloc((void *) selection->changes, size)
													: palloc(size));
	}
	selection->changes[selection->count++] = change;
	selection->newest = Max(selection->newest, command);
}

static Selection
select_changes(const Pending *pending, const CopyOrigin *start, Label label, CommandId from,
			   CommandId before)
{
	Selection selection = {.newest = start->overlay.newest};
	Size offset = start->overlay.log_offset;

	for (Size mark = start->overlay.log_mark; mark < pending->nmarks; mark++)
	{
		CommandId command = pending->marks[mark].command;
		Size end = mark + 1 < pending->nmarks ? pending->marks[mark + 1].offset : pending->length;

		selection.passed_over |= command >= before;
		while (command >= from && command < before && offset < end)
		{
			const Change *change = (const Change *) (pending->log + offset);

			if (label_equal(change_label(change), label))
				select_change(&selection, change, command);
			offset += change_size(change);
		}
		offset = end;
	}
	return selection;
}

static bool
apply_selection(BoardCopy *copy, const Selection *selection)
{
	Size count = change_coalesce(selection->changes, selection->count);

	for (int adds = 0; adds <= 1; adds++)
		for (Size i = 0; i < count; i++)
			if (selection->changes[i]->adds == adds && !copy_apply(copy, selection->changes[i]))
				return false;
	return !board_is_short(copy->board);
}

/*
 * "base" with the changes of the commands in [from, before), or NULL if the
 * result cannot be served.  Gives no reference.
 */
BoardCopy *
overlay_board(BoardCopy *base, const Pending *pending, Label label, CommandId from,
			  CommandId before)
{
	BoardCopy *copy = cache_find(CACHE_OVERLAY, pending->key, label);
	uint64 base_serial = base->serial;
	bool resumes = copy != NULL && copy->origin.overlay.base_serial == base_serial &&
				   copy->origin.overlay.log_identity == pending->log_identity &&
				   copy->origin.overlay.newest < before;
	CopyOrigin start = {.overlay = {0}};
	Selection selection;
	bool servable;

	if (resumes)
		start = copy->origin;
	else
		copy = base;
	selection = select_changes(pending, &start, label, from, before);
	if (selection.count == 0)
		return copy;

	/* Storing it again afterwards accounts for its growth. */
	copy = resumes && copy->references == 1
			   ? copy
			   : cache_store(CACHE_OVERLAY, pending->key, label, copy_of_board(copy->board));
	copy->origin.overlay.log_identity = 0;
	servable = apply_selection(copy, &selection);
	pfree((void *) selection.changes);
	cache_store(CACHE_OVERLAY, pending->key, label, copy_retain(copy));
	if (servable && !selection.passed_over)
		copy->origin = (CopyOrigin){.overlay = {base_serial, pending->log_identity, pending->length,
												pending->nmarks - 1, selection.newest}};
	return servable ? copy : NULL;
}
