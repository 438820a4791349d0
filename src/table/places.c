/*-------------------------------------------------------------------------
 *
 * places.c
 *	  Exact places below a board's list, from its counts and its table.
 *
 * The board knows exactly how many entries lie above and below each of its
 * segments.  So only the entries between a place and the nearer edge of its
 * segment are read from the table: a fraction of a percent of the rank, unless
 * the segment is one big tie.  A segment's ceiling is its best key, and its floor
 * its worst.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "table/places.h"

/* To bound its memory, a page that skips more entries than this gets there in steps. */
#define MAX_SKIP (1024 * 1024)

/* Looking through the queue of triggers is not worth it to read fewer entries than this. */
#define MIN_SAVING 1000

/* The search for the nearer end of a tie: its first step, and its last as a part of the tie */
#define FIRST_PROBE 64
#define LAST_PROBE_DIVISOR 16

/* Without a board, all entries are one segment. */
static const BoardSegment whole_list = {.ceiling = PG_UINT64_MAX, .floor = 0};

/*
 * Should a place be counted up from its segment's floor?  "above" and "below" are
 * about how many of the segment's entries lie on either side of it.
 *
 * That needs the board and the table to agree on the segment's size.  They do not
 * while the snapshot sees rows of ours whose row trigger has yet to fire, as in a
 * user's trigger.  Each such new row below the place would then move it up, which
 * no state of the table does.  Counted from the ceiling, a place is that of a table
 * with some of those rows, which is all that is promised inside a write.
 *
 * AfterTriggerPendingOnRel() goes through all queued events, so it is asked last.
 */
static bool
should_count_from_floor(const PlaceSource *source, int64 above, int64 below)
{
	ListCell *cell;

	if (source->board == NULL || below >= above)
		return false;
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()) ||
		source->snapshot->curcid == FirstCommandId)
		return true;
	foreach(cell, source->tables->leaves)
	{
		Oid relid = ((const Table *) lfirst(cell))->relid;

		if (tables_written_here(relid) &&
			(above - below < MIN_SAVING || AfterTriggerPendingOnRel(relid)))
			return false;
	}
	return true;
}

/* Does an entry's tie end within so many entries of it, in one direction? */
static bool
tie_ends_within(const PlaceSource *source, const BoardEntry *entry, bool backwards, int64 count)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank tie", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Nearest side = {
		.anchor = *entry, .backwards = backwards, .wanted = count, .board = source->board};
	bool ends;

	search_sides(source->tables, source->label, source->snapshot, &side, 1);
	ends = side.count < count || side.entries[count - 1].key != entry->key;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return ends;
}

/*
 * Guess how many entries of its segment precede an entry.
 *
 * The board goes by scores, so it cannot tell inside a tie.  There we look both
 * ways, in growing steps, for an end.  If none is near, the guess is the middle.
 */
static int64
guess_above(const PlaceSource *source, const BoardEntry *entry, BoardSegment segment)
{
	int64 last_probe = Min(segment.count / LAST_PROBE_DIVISOR, MAX_SKIP);

	if (source->board == NULL)
		return 0;
	if (segment.ceiling != segment.floor)
		return board_better(source->board, entry->key).estimate - segment.before;
	if (last_probe < FIRST_PROBE || !search_stops_in_ties(source->tables, source->snapshot))
		return 0;
	for (int64 step = FIRST_PROBE; step <= last_probe; step *= 4)
	{
		if (tie_ends_within(source, entry, true, step))
			return step;
		if (tie_ends_within(source, entry, false, step))
			return segment.count - step;
	}
	return segment.count / 2;
}

/* Put the entries of two sides in list order.  "before" is how many precede the forward side. */
static Window
join_sides(const Nearest *backwards, const Nearest *forwards, int64 before)
{
	Window window = {.count = backwards->count + forwards->count,
					 .before = before - backwards->count};

	window.entries =
		MemoryContextAllocHuge(CurrentMemoryContext, window.count * sizeof(BoardEntry));
	for (int64 i = 0; i < backwards->count; i++)
		window.entries[i] = backwards->entries[backwards->count - 1 - i];
	for (int64 i = 0; i < forwards->count; i++)
		window.entries[backwards->count + i] = forwards->entries[i];

	/* Either the board knows where the first entry's tie begins, or the search has counted it. */
	window.better = window.before - backwards->more_ties;
	if (window.count > 0 && nearest_known_ties(backwards, window.entries[0].key) >= 0)
		window.better = board_segment_of(backwards->board, window.entries[0].key).before;
	return window;
}

/*
 * Return an entry with up to so many before and after it.  *centre gets its index.
 *
 * Window.before is valid only if "counted".  Window.better also needs "before" to
 * be at least 1, as only the backward side finds where a tie begins.
 */
Window
places_around(const PlaceSource *source, const BoardEntry *entry, int before, int after,
			  bool counted, int64 *centre)
{
	BoardSegment segment =
		source->board != NULL ? board_segment_of(source->board, entry->key) : whole_list;
	int64 above = counted ? guess_above(source, entry, segment) : 0;
	bool from_floor = counted && should_count_from_floor(source, above, segment.count - above);
	Nearest sides[2] = {{.anchor = *entry,
						 .backwards = true,
						 .wanted = before,
						 .counts = counted && !from_floor,
						 .count_to = segment.ceiling,
						 .whole_ties = counted && before > 0,
						 .board = source->board},
						{.anchor = *entry,
						 .wanted = after + 1,
						 .counts = from_floor,
						 .count_to = segment.floor,
						 .board = source->board}};

	search_sides(source->tables, source->label, source->snapshot, sides, 2);
	*centre = sides[0].count;
	return join_sides(&sides[0], &sides[1],
					  segment.before +
						  (from_floor ? segment.count - sides[1].counted : sides[0].counted));
}

/* Drop a window's first entries, keeping its place and rank right. */
void
window_advance(Window *window, int64 count)
{
	for (int64 i = 1; i <= count && i < window->count; i++)
		if (window->entries[i].key != window->entries[i - 1].key)
			window->better = window->before + i;
	count = Min(count, window->count);
	window->entries += count;
	window->count -= count;
	window->before += count;
}

/*
 * Read a page by going down from a segment's ceiling, and dropping the entries
 * before the page.  Each step keeps its entries in a memory context of its own.
 */
static Window
page_from_ceiling(const PlaceSource *source, BoardSegment segment, int64 before, int count)
{
	Nearest side = {.anchor.key = segment.ceiling, .at_edge = true, .board = source->board};
	Window window = {.before = segment.before, .better = segment.before};
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext step_context = NULL;

	for (int64 step = MAX_SKIP;;)
	{
		MemoryContext previous = step_context;
		int64 skip = before - window.before;
		int64 repeats = 1;

		step_context = AllocSetContextCreate(caller, "approx_rank page", ALLOCSET_DEFAULT_SIZES);
		MemoryContextSwitchTo(step_context);
		side.anchor = entry_copy(&side.anchor);
		if (previous != NULL)
			MemoryContextDelete(previous);
		side.wanted = skip > step ? step : skip + count;
		search_sides(source->tables, source->label, source->snapshot, &side, 1);
		MemoryContextSwitchTo(caller);
		window.entries = side.entries;
		window.count = side.count;
		if (skip <= step || side.count < step)
		{
			window_advance(&window, skip);
			return window;
		}

		/*
		 * The next step starts at this one's last entry.  It finds that entry again, with
		 * any duplicates of it, so those are not counted as passed.  If the whole step
		 * was duplicates, only a longer one gets past them.
		 */
		while (repeats < step &&
			   board_entry_compare(&side.entries[step - 1], &side.entries[step - 1 - repeats]) == 0)
			repeats++;

		window_advance(&window, step - repeats);
		if (repeats == step)
			step *= 2;
		side = (Nearest){.anchor = window.entries[0], .board = source->board};
	}
}

/*
 * Read a page by going up from a segment's floor to the page's first entry.  If
 * the page runs on past the floor, a second side reads the rest.
 */
static Window
page_from_floor(const PlaceSource *source, BoardSegment segment, int64 before, int count)
{
	int64 end = segment.before + segment.count;
	Nearest sides[2] = {{.anchor.key = segment.floor,
						 .at_edge = true,
						 .backwards = true,
						 .wanted = end - before,
						 .whole_ties = true,
						 .board = source->board},
						{.anchor.key = segment.floor - 1,
						 .at_edge = true,
						 .wanted = segment.floor > 0 ? Max(before + count - end, 0) : 0,
						 .board = source->board}};
	Window window;

	search_sides(source->tables, source->label, source->snapshot, sides, 2);
	window = join_sides(&sides[0], &sides[1], end);
	window.count = Min(window.count, count);
	return window;
}

/* Return up to "count" entries after the first so many. */
Window
places_page(const PlaceSource *source, int64 before, int count)
{
	BoardSegment segment = whole_list;
	int64 from_floor;

	if (source->board != NULL && before >= board_entries(source->board))
		return (Window){0};
	if (source->board != NULL)
		segment = board_segment_at(source->board, before);
	from_floor = segment.before + segment.count - before;
	if (from_floor <= MAX_SKIP &&
		should_count_from_floor(source, before - segment.before, from_floor))
		return page_from_floor(source, segment, before, count);
	return page_from_ceiling(source, segment, before, count);
}
