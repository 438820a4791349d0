/*-------------------------------------------------------------------------
 *
 * places.c
 *	  Exact places below a board's list, from its counts and its table.
 *
 * The board knows exactly how many entries lie above and below each of its
 * segments.  So only the entries between a place and the nearer edge of its
 * segment are read from the table: a fraction of a percent of the rank.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "read/places.h"

/* To bound its memory, a page that skips more entries than this gets there in steps. */
#define MAX_SKIP (1024 * 1024)

/* Without a board, all entries are one segment. */
static const BoardSegment whole_list = {PG_UINT64_MAX, 0, 0, 0};

/*
 * May we count up from a segment's floor?  Inside a trigger, the snapshot can see
 * rows of this transaction that the board does not count yet.  Counting down
 * from the ceiling is then still true to some of them.
 */
static bool
may_count_from_floor(const PlaceSource *source)
{
	return source->board != NULL && !TransactionIdIsValid(GetTopTransactionIdIfAny());
}

/* Put the entries of two sides in list order.  "before" tells how many precede "after". */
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
 * Unless "counted", the window's place is not worked out; nor is its rank, unless
 * "before" is at least 1.
 */
Window
places_around(const PlaceSource *source, const BoardEntry *entry, int before, int after,
			  bool counted, int64 *centre)
{
	BoardSegment segment =
		source->board != NULL ? board_segment_of(source->board, entry->key) : whole_list;
	bool from_floor =
		may_count_from_floor(source) &&
		board_better(source->board, entry->key).estimate - segment.before > segment.count / 2;
	Nearest sides[2] = {{.anchor = *entry,
						 .backwards = true,
						 .wanted = before,
						 .counts = counted && !from_floor,
						 .count_to = segment.ceiling,
						 .whole_ties = counted && before > 0,
						 .board = source->board},
						{.anchor = *entry,
						 .wanted = after + 1,
						 .counts = counted && from_floor,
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

/* Read a page by going down from a segment's ceiling. */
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

		/* The next step starts at the last entry, and so finds its exact repeats again. */
		while (repeats < step &&
			   board_entry_compare(&side.entries[step - 1], &side.entries[step - 1 - repeats]) == 0)
			repeats++;

		window_advance(&window, step - repeats);
		if (repeats == step)
			step *= 2;
		side = (Nearest){.anchor = window.entries[0], .board = source->board};
	}
}

/* Read a page by going up from a segment's floor. */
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
	if (may_count_from_floor(source) && from_floor < segment.count / 2 && from_floor <= MAX_SKIP)
		return page_from_floor(source, segment, before, count);
	return page_from_ceiling(source, segment, before, count);
}
