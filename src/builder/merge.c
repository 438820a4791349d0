/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Merging sorted runs into whole boards.
 *
 * One heap orders the runs by the label that each has reached.  The runs with
 * the least label hold the parts of the current board, and a second heap merges
 * their entries.  A board's listed entries are all among those that its parts
 * list, since each part lists a whole top list's worth if it has as many.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "builder/merge.h"

/* What reading one run takes, with its strings and the allocator's waste */
#define MEMORY_PER_RUN (sizeof(RunReader) + 4096)

struct Merge
{
	BoardSpec spec;
	MemoryContext context;
	binaryheap *by_label; /* readers that stand at a later board */
	binaryheap *by_entry;
	binaryheap *by_key;
	RunReader **parts; /* readers that stand at the current board */
	int part_count;
	int64 listed; /* of the current board */
};

/* Returns the reader that an element of the heap stands for. */
static inline RunReader *
as_reader(Datum datum)
{
	return (RunReader *) DatumGetPointer(datum);
}

/* A binaryheap gives its greatest element first, so these three compare in reverse. */
static int
compare_labels(Datum a, Datum b, void *unused)
{
	return board_bytes_compare(as_reader(b)->label.data, as_reader(b)->label.len,
							   as_reader(a)->label.data, as_reader(a)->label.len);
}

/* Orders the heap so that the reader with the best entry is on top. */
static int
compare_entries(Datum a, Datum b, void *unused)
{
	return board_entry_compare(&as_reader(b)->entry, &as_reader(a)->entry);
}

/* Orders the heap so that the reader with the best key is on top. */
static int
compare_keys(Datum a, Datum b, void *unused)
{
	BoardKey a_key = as_reader(a)->entry.key;
	BoardKey b_key = as_reader(b)->entry.key;

	return (a_key > b_key) - (a_key < b_key);
}

/* Starts to merge some consecutive runs of a file. */
Merge *
merge_begin(const BoardSpec *spec, RunFile *file, int first_run, int runs, MemoryContext parent)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "approx_rank build merge", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Merge *merge = palloc(sizeof(Merge));

	*merge = (Merge){.spec = *spec,
					 .context = context,
					 .by_label = binaryheap_allocate(runs, compare_labels, NULL),
					 .by_entry = binaryheap_allocate(runs, compare_entries, NULL),
					 .by_key = binaryheap_allocate(runs, compare_keys, NULL),
					 .parts = palloc(runs * sizeof(RunReader *)),
					 .part_count = runs};
	for (int i = 0; i < runs; i++)
		merge->parts[i] = run_reader_create(file, first_run + i);
	MemoryContextSwitchTo(caller);
	return merge;
}

/* Frees a merge, and leaves its file open. */
void
merge_end(Merge *merge)
{
	MemoryContextDelete(merge->context);
}

/* Fills a heap with the current board's parts, each at its first entry. */
static void
rewind_parts(Merge *merge, binaryheap *heap)
{
	binaryheap_reset(heap);
	for (int i = 0; i < merge->part_count; i++)
	{
		run_reader_rewind(merge->parts[i]);
		if (run_reader_next_entry(merge->parts[i], true))
			binaryheap_add_unordered(heap, PointerGetDatum(merge->parts[i]));
	}
	binaryheap_build(heap);
}

/* Moves the heap's first reader to its next entry, or drops it if it has none. */
static inline void
advance_first(binaryheap *heap, RunReader *first, bool listed_only)
{
	if (run_reader_next_entry(first, listed_only))
		binaryheap_replace_first(heap, PointerGetDatum(first));
	else
		binaryheap_remove_first(heap);
}

/* Passes on the current board's listed entries, best first, from all runs. */
static void
send_entries(void *source, EntryConsumer consume, void *state)
{
	Merge *merge = source;

	rewind_parts(merge, merge->by_entry);
	for (int64 i = 0; i < merge->listed; i++)
	{
		RunReader *first = as_reader(binaryheap_first(merge->by_entry));

		consume(state, &first->entry);
		advance_first(merge->by_entry, first, true);
	}
}

/* Passes on all of the current board's keys, best first, from all runs. */
static void
send_keys(void *source, KeyConsumer consume, void *state)
{
	Merge *merge = source;
	BoardKey keys[KEYS_PER_CALL];
	Size count = 0;

	rewind_parts(merge, merge->by_key);
	while (!binaryheap_empty(merge->by_key))
	{
		RunReader *first = as_reader(binaryheap_first(merge->by_key));

		keys[count++] = first->entry.key;
		advance_first(merge->by_key, first, false);
		if (count == KEYS_PER_CALL || binaryheap_empty(merge->by_key))
		{
			consume(state, keys, count);
			count = 0;
		}
	}
}

/* An EntryConsumer that adds up the lengths of the ids. */
static void
add_id_length(void *total, const BoardEntry *entry)
{
	*(Size *) total += entry->id.length;
}

/* Describes the board with the next label in *board, or returns false after the last. */
bool
merge_next(Merge *merge, SortedBoard *board)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < merge->part_count; i++)
		if (run_reader_next_board(merge->parts[i]))
			binaryheap_add(merge->by_label, PointerGetDatum(merge->parts[i]));
	merge->part_count = 0;
	if (binaryheap_empty(merge->by_label))
		return false;

	*board = (SortedBoard){.send_entries = send_entries, .send_keys = send_keys, .source = merge};
	do
	{
		RunReader *part = as_reader(binaryheap_remove_first(merge->by_label));

		merge->parts[merge->part_count++] = part;
		board->label = (Label){part->label.data, part->label.len};
		board->entries += part->header.entries;
		board->digest += part->header.digest;
		board->id_bytes += part->header.id_bytes;
	} while (!binaryheap_empty(merge->by_label) &&
			 compare_labels(binaryheap_first(merge->by_label), PointerGetDatum(merge->parts[0]),
							NULL) == 0);
	board->listed = merge->listed = Min(board->entries, board_list_capacity(&merge->spec));

	/* Unless every entry is listed, only a merge tells which ids count. */
	if (merge->spec.byte_ids && board->listed < board->entries)
	{
		board->id_bytes = 0;
		send_entries(merge, add_id_length, &board->id_bytes);
	}
	return true;
}

/*
 * Merges runs into longer ones until all of them can be read at once within
 * "memory".  Returns the file that has them; if that is a new one, in
 * "context", the old one has been closed.
 */
RunFile *
merge_reduce_runs(const BoardSpec *spec, RunFile *file, Size memory, MemoryContext context)
{
	int at_once = (int) Min(Max(memory / MEMORY_PER_RUN, 2), (Size) PG_INT16_MAX);

	while (run_file_runs(file) > at_once)
	{
		RunFile *longer = run_file_create(spec, context);
		int runs = run_file_runs(file);

		for (int first = 0; first < runs; first += at_once)
		{
			Merge *merge = merge_begin(spec, file, first, Min(runs - first, at_once), context);
			SortedBoard board;

			while (merge_next(merge, &board))
				run_file_write(longer, &board);
			run_file_end_run(longer);
			merge_end(merge);
		}
		run_file_close(file);
		file = longer;
	}
	return file;
}
