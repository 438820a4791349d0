/*-------------------------------------------------------------------------
 *
 * runs.c
 *	  Sorting one board's keys, on disk if need be.
 *
 * tuplesort would do, but takes ten times as long as a radix sort of bare keys,
 * and the sort is most of a build.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "builder/runs.h"

#define CHUNK_KEYS 1024

typedef struct Run
{
	int segment;
	off_t offset;
	Size unread;
} Run;

typedef struct RunReader
{
	Run *run;
	Size next;
	Size count;
	BoardKey keys[CHUNK_KEYS];
} RunReader;

static void
sort_keys(KeySet *set)
{
	BoardKey *scratch = MemoryContextAllocHuge(CurrentMemoryContext, set->count * sizeof(BoardKey));

	board_sort_keys(set->keys, scratch, set->count);
	pfree(scratch);
}

static void
free_keys(KeySet *set)
{
	pfree(set->keys);
	set->keys = NULL;
	set->count = set->capacity = 0;
}

/* Appends the keys in memory to the file, as a run. */
void
keyset_spill(KeySet *set, BufFile *file)
{
	Run *run;

	if (set->count == 0)
		return;
	run = palloc(sizeof(Run));
	run->unread = set->count;
	BufFileTell(file, &run->segment, &run->offset);
	set->runs = lappend(set->runs, run);
	sort_keys(set);
	BufFileWrite(file, set->keys, set->count * sizeof(BoardKey));
	free_keys(set);
}

static bool
read_chunk(RunReader *reader, BufFile *file)
{
	Run *run = reader->run;
	Size bytes = Min(run->unread, CHUNK_KEYS) * sizeof(BoardKey);

	CHECK_FOR_INTERRUPTS();
	if (bytes == 0)
		return false;
	if (BufFileSeek(file, run->segment, run->offset, SEEK_SET) != 0 ||
		BufFileRead(file, reader->keys, bytes) != bytes)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read from a build's temporary file"));
	BufFileTell(file, &run->segment, &run->offset);
	reader->next = 0;
	reader->count = bytes / sizeof(BoardKey);
	run->unread -= reader->count;
	return true;
}

static int
compare_readers(Datum left, Datum right, void *unused)
{
	const RunReader *a = (const RunReader *) DatumGetPointer(left);
	const RunReader *b = (const RunReader *) DatumGetPointer(right);

	return (a->keys[a->next] > b->keys[b->next]) - (a->keys[a->next] < b->keys[b->next]);
}

static void
merge_runs(List *runs, BufFile *file, KeyConsumer consume, void *state)
{
	RunReader *readers =
		MemoryContextAllocHuge(CurrentMemoryContext, list_length(runs) * sizeof(RunReader));
	binaryheap *heap = binaryheap_allocate(list_length(runs), compare_readers, NULL);
	BoardKey merged[CHUNK_KEYS];
	Size count = 0;

	for (int i = 0; i < list_length(runs); i++)
	{
		readers[i].run = list_nth(runs, i);
		read_chunk(&readers[i], file);
		binaryheap_add(heap, PointerGetDatum(&readers[i]));
	}
	while (!binaryheap_empty(heap))
	{
		RunReader *reader = (RunReader *) DatumGetPointer(binaryheap_first(heap));

		merged[count++] = reader->keys[reader->next++];
		if (reader->next < reader->count || read_chunk(reader, file))
			binaryheap_replace_first(heap, PointerGetDatum(reader));
		else
			binaryheap_remove_first(heap);
		if (count == CHUNK_KEYS || binaryheap_empty(heap))
		{
			consume(state, merged, count);
			count = 0;
		}
	}
	binaryheap_free(heap);
	pfree(readers);
}

/* Passes on all keys, best first.  They are all in memory, or all in the file. */
void
keyset_drain(KeySet *set, BufFile *file, KeyConsumer consume, void *state)
{
	Assert(set->runs == NIL || set->count == 0);
	if (set->runs != NIL)
		merge_runs(set->runs, file, consume, state);
	else if (set->count > 0)
	{
		sort_keys(set);
		consume(state, set->keys, set->count);
		free_keys(set);
	}
}
