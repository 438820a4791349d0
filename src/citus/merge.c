/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Joining the shards' windows into one of the whole board.
 *
 * Sort the entries of all windows.  From the last of the windows' first entries to the
 * first of their last ones, no entry of any shard is missing.  There, an entry's place
 * is its position in the sort plus what precedes all windows.  A window that reaches
 * an end of its board sets no limit on that side.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "citus/merge.h"

/* An entry of a slice */
typedef struct SliceEntry
{
	const BoardEntry *entry;
	int slice;
} SliceEntry;

/* Order items as the list does.  Equal entries keep the order of their slices and windows. */
static int
compare_items(const void *a, const void *b)
{
	const SliceEntry *left = a;
	const SliceEntry *right = b;
	int order = board_entry_compare(left->entry, right->entry);

	if (order != 0)
		return order;
	if (left->slice != right->slice)
		return left->slice < right->slice ? -1 : 1;
	return (left->entry > right->entry) - (left->entry < right->entry);
}

/* Return the entries of all slices in order, and their number. */
static SliceEntry *
sort_items(const Slice *slices, int count, int64 *nitems)
{
	SliceEntry *items;

	*nitems = 0;
	for (int i = 0; i < count; i++)
		*nitems += slices[i].window.count;
	items = MemoryContextAllocHuge(CurrentMemoryContext, *nitems * sizeof(SliceEntry));
	*nitems = 0;
	for (int i = 0; i < count; i++)
		for (int64 j = 0; j < slices[i].window.count; j++)
			items[(*nitems)++] = (SliceEntry){.entry = &slices[i].window.entries[j], .slice = i};
	qsort(items, *nitems, sizeof(SliceEntry), compare_items);
	return items;
}

/* Might a shard have an entry outside its window that belongs among the items in [first, end)? */
static bool
misses_entries(const Slice *slices, const SliceEntry *items, int64 nitems, int64 first, int64 end)
{
	for (int64 i = 0; i < nitems; i++)
	{
		const Slice *slice = &slices[items[i].slice];
		const Window *window = &slice->window;

		if (i > first && items[i].entry == window->entries && window->before > 0)
			return true;
		if (i < end - 1 && items[i].entry == &window->entries[window->count - 1] &&
			window->before + window->count < slice->entries)
			return true;
	}
	return false;
}

/* Return what a shard adds to the rank of an entry, around which its window misses nothing. */
static int64
ahead_in_window(const BoardSpec *spec, const Window *window, const BoardEntry *entry)
{
	int64 ranks = 0;
	int64 i = 0;

	if (window->count > 0 && board_same_rank(spec, &window->entries[0], entry))
		return window->better;
	for (; i < window->count && board_entry_compare(&window->entries[i], entry) < 0 &&
		   !board_same_rank(spec, &window->entries[i], entry);
		 i++)
		ranks += i == 0 || !board_same_rank(spec, &window->entries[i - 1], &window->entries[i]);

	/* A board with dense ranks has only one shard. */
	return spec->dense ? window->better + ranks : window->before + i;
}

/* Return the number of entries on the whole board. */
int64
slices_entries(const Slice *slices, int count)
{
	int64 entries = 0;

	for (int i = 0; i < count; i++)
		entries += slices[i].entries;
	return entries;
}

/*
 * Get the places in [first, end), counted from 0, as far as the board has them.
 * Return false if the slices do not settle which entries those are.
 */
bool
slices_merge(const BoardSpec *spec, const Slice *slices, int count, int64 first, int64 end,
			 Window *window)
{
	int64 before = 0;
	int64 nitems;
	SliceEntry *items;

	end = Min(end, slices_entries(slices, count));
	*window = (Window){.before = first};
	if (first >= end)
		return true;
	for (int i = 0; i < count; i++)
	{
		if (slices[i].window.count == 0 && slices[i].entries > 0)
			return false;
		before += slices[i].window.before;
	}
	items = sort_items(slices, count, &nitems);
	if (first < before || end - before > nitems ||
		misses_entries(slices, items, nitems, first - before, end - before))
		return false;

	window->count = end - first;
	window->entries = palloc(window->count * sizeof(BoardEntry));
	for (int64 i = 0; i < window->count; i++)
		window->entries[i] = *items[first - before + i].entry;
	for (int i = 0; i < count; i++)
		window->better += ahead_in_window(spec, &slices[i].window, window->entries);
	return true;
}
