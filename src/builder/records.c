/*-------------------------------------------------------------------------
 *
 * records.c
 *	  Sorting records, and bare keys, into list order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/records.h"
#include "entry/sort.h"

/* Lets a long sort be cancelled. */
static void
check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

/* Compares the byte ids of two records. */
static int
compare_ids(const void *a, const void *b, void *spec)
{
	const RecordId *a_id = record_id(spec, a);
	const RecordId *b_id = record_id(spec, b);

	return board_bytes_compare(a_id->bytes, a_id->length, b_id->bytes, b_id->length);
}

/* Do two records with byte ids have the same key and tie-break? */
static inline bool
differ_only_by_id(const BoardSpec *spec, const RecordWord *a, const RecordWord *b)
{
	return a[0] == b[0] && (!spec->tie_break || (a[1] == b[1] && a[2] == b[2]));
}

/* Finishes the sort of records with byte ids, which are in order but for those. */
static void
sort_by_byte_ids(const BoardSpec *spec, RecordWord *records, Size count)
{
	Size words = record_words(spec);

	for (Size start = 0, end = 1; start < count; start = end++)
	{
		RecordWord *first = records + start * words;

		while (end < count && differ_only_by_id(spec, first, records + end * words))
			end++;
		if (end - start > 1)
			qsort_interruptible(first, end - start, words * sizeof(RecordWord), compare_ids,
								unconstify(BoardSpec *, spec));
	}
}

/* Sorts records into list order.  "scratch" has room for as many. */
void
records_sort(const BoardSpec *spec, RecordWord *records, RecordWord *scratch, Size count)
{
	SortSpec sort = {.width = record_words(spec),
					 .sorted_words = record_words(spec) - (spec->byte_ids ? 1 : 0),
					 .check_interrupts = check_interrupts};

	sort_rows(&sort, records, scratch, count);
	if (spec->byte_ids)
		sort_by_byte_ids(spec, records, count);
}

/* Sorts keys, best first.  "scratch" has room for as many. */
void
records_sort_keys(BoardKey *keys, BoardKey *scratch, Size count)
{
	SortSpec sort = {.width = 1, .sorted_words = 1, .check_interrupts = check_interrupts};

	sort_rows(&sort, keys, scratch, count);
}
