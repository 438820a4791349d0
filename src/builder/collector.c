/*-------------------------------------------------------------------------
 *
 * collector.c
 *	  From scanned rows to fitted boards, in bounded memory.
 *
 * Entries gather in memory, grouped by board.  Whenever memory is full, all the
 * groups go to a temporary file as one sorted run, and at the end the runs are
 * merged.  That one method serves a huge board and millions of small ones.
 * tuplesort would too, but it takes ten times as long as a radix sort of bare
 * keys, and the sort is most of a build.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "builder/collector.h"
#include "builder/groups.h"
#include "builder/merge.h"
#include "builder/tree_size.h"
#include "shared/memory.h"

/* With less, runs would be so short that merging them takes longer than the scan. */
#define LEAST_MEMORY ((Size) 128 * 1024)

/* Up to half of the memory is left for a fit's scratch space and the files' buffers. */
#define MOST_SET_ASIDE ((Size) 1024 * 1024)

struct Collector
{
	BoardSpec spec;
	MemoryContext context;
	Size memory;	/* for the groups, and later for the merge */
	Groups *groups; /* NULL once the merge has begun */
	RunFile *file;	/* NULL until the first spill */
	Merge *merge;
	Size spilled; /* the memory that the spilled groups took */
	bool reading; /* collector_next() has been called */
	SortedBoard sorted;
	CollectedBoard current;
};

/* How far the listed entries of a board agree with the collected ones */
typedef struct ListCheck
{
	const Board *board;
	int64 place;
	bool differs;
} ListCheck;

/*
 * Makes an empty collector in a child of the current memory context.  It keeps
 * to "memory" bytes, or to about 1 MB if that is more, and otherwise uses
 * temporary files, which belong to the resource owner that is current then.
 */
Collector *
collector_create(const BoardSpec *spec, Size memory)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank build", ALLOCSET_SMALL_SIZES);
	Collector *collector = MemoryContextAllocZero(context, sizeof(Collector));

	collector->spec = *spec;
	collector->context = context;
	collector->memory = Max(memory - Min(memory / 2, MOST_SET_ASIDE), LEAST_MEMORY);
	collector->groups = groups_create(spec, collector->memory, context);
	return collector;
}

/* Frees a collector and its temporary file. */
void
collector_free(Collector *collector)
{
	if (collector->file != NULL)
		run_file_close(collector->file);
	MemoryContextDelete(collector->context);
}

/* Writes the groups to the file as one run, and frees them. */
static void
spill_groups(Collector *collector)
{
	SortedBoard board;

	if (collector->file == NULL)
		collector->file = run_file_create(&collector->spec, collector->context);
	groups_order_by_label(collector->groups);
	while (groups_next(collector->groups, &board))
		run_file_write(collector->file, &board);
	run_file_end_run(collector->file);
	collector->spilled += collector->memory;
	groups_free(collector->groups);
	collector->groups = NULL;
}

/* Adds an entry to a board, copying both.  The caller's loop checks for interrupts. */
void
collector_add(Collector *collector, Label label, const BoardEntry *entry)
{
	Assert(!collector->reading);
	while (unlikely(!groups_add(collector->groups, label, entry)))
	{
		spill_groups(collector);
		collector->groups = groups_create(&collector->spec, collector->memory, collector->context);
	}
}

/* Returns about how many bytes have been collected: a measure of the work that they cost. */
Size
collector_weight(const Collector *collector)
{
	return collector->spilled + MemoryContextMemAllocated(collector->context, true);
}

/* Spills what is left, and starts to merge all runs. */
static void
begin_merge(Collector *collector)
{
	const BoardSpec *spec = &collector->spec;

	spill_groups(collector);
	collector->file =
		merge_reduce_runs(spec, collector->file, collector->memory, collector->context);
	collector->merge =
		merge_begin(spec, collector->file, 0, run_file_runs(collector->file), collector->context);
}

/*
 * Returns each board once, in no particular order, and then NULL.  The result
 * is valid until the next call.  Nothing may be added afterwards.
 */
const CollectedBoard *
collector_next(Collector *collector)
{
	SortedBoard *sorted = &collector->sorted;

	if (!collector->reading && collector->file != NULL)
		begin_merge(collector);
	collector->reading = true;
	*sorted = (SortedBoard){0};
	if (collector->merge != NULL ? !merge_next(collector->merge, sorted)
								 : !groups_next(collector->groups, sorted))
		return NULL;
	collector->current =
		(CollectedBoard){.label = sorted->label,
						 .entries = sorted->entries,
						 .digest = sorted->digest,
						 .too_large = collector_fitted_size(collector) == BOARD_IMPOSSIBLE_SIZE};
	return &collector->current;
}

/* Returns the size of the block that collector_fit() fills. */
Size
collector_fitted_size(Collector *collector)
{
	Assert(collector->sorted.entries > 0);
	return board_fit_size(&collector->spec, collector->sorted.entries, collector->sorted.id_bytes);
}

/* Returns what the current board counts for in shared memory at most.  It reads no entry. */
Size
collector_most_memory(Collector *collector)
{
	return tree_size_at_most(&collector->spec, &collector->sorted) +
		   memory_charge(collector_fitted_size(collector));
}

/* Returns about what it will count for.  If its list is a tree, this reads the listed entries. */
Size
collector_memory(Collector *collector)
{
	return tree_size_measure(&collector->spec, &collector->sorted) +
		   memory_charge(collector_fitted_size(collector));
}

/* An EntryConsumer that passes a listed entry to a fit. */
static void
fit_entry(void *fit, const BoardEntry *entry)
{
	board_fit_list(fit, entry);
}

/* A KeyConsumer that passes keys to a fit. */
static void
fit_keys(void *fit, const BoardKey *keys, Size count)
{
	board_fit_keys(fit, keys, count);
}

/*
 * Makes the current board in "block".  "local" says where a tree's nodes go.
 *
 * Returns false if nodes could not be had.  Nothing is held then, *needed is
 * about what the whole board takes, and the call may be repeated.  To leak
 * nothing on an error, zero the block beforehand and board_release() it.
 */
bool
collector_fit(Collector *collector, Board *block, bool local, Size *needed)
{
	const SortedBoard *sorted = &collector->sorted;
	BoardFit *fit;
	bool fitted;

	Assert(sorted->entries > 0 && !collector->current.too_large);
	fit = MemoryContextAlloc(collector->context,
							 board_fit_scratch_for(&collector->spec, sorted->entries));
	board_fit_begin(fit, block, &collector->spec, sorted->entries, sorted->id_bytes, sorted->digest,
					local);
	sorted->send_entries(sorted->source, fit_entry, fit);
	if (!collector->spec.exact)
		sorted->send_keys(sorted->source, fit_keys, fit);
	fitted = board_fit_end(fit);
	if (!fitted)
		*needed = board_fit_needed(fit);
	pfree(fit);
	return fitted;
}

/* An EntryConsumer that compares each entry with the next one that the board lists. */
static void
audit_entry(void *state, const BoardEntry *entry)
{
	ListCheck *check = state;
	BoardEntry listed;

	if (check->place == board_listed(check->board))
		return;
	listed = board_listed_entry(check->board, check->place++);
	if (board_entry_compare(&listed, entry) != 0)
		check->differs = true;
}

/* A KeyConsumer that passes keys to an audit. */
static void
audit_keys(void *audit, const BoardKey *keys, Size count)
{
	board_audit_keys(audit, keys, count);
}

/*
 * Compares "board" with the current board's entries.  Returns NULL if it is
 * right, else what is wrong, in the caller's memory context.  Sets *error_sum
 * and *error_max to the errors of its estimates, as fractions of the rank.
 */
const char *
collector_audit(Collector *collector, const Board *board, double *error_sum, double *error_max)
{
	const SortedBoard *sorted = &collector->sorted;
	BoardAudit *audit = MemoryContextAlloc(collector->context, board_audit_size(board));
	ListCheck check = {.board = board};
	const char *problem;

	Assert(sorted->entries > 0);
	board_audit_begin(audit, board);
	sorted->send_keys(sorted->source, audit_keys, audit);
	problem = board_audit_end(audit, error_sum, error_max);
	pfree(audit);

	if (board_entries(board) != sorted->entries)
		return psprintf("it counts %lld entries, and the table has %lld",
						(long long) board_entries(board), (long long) sorted->entries);
	sorted->send_entries(sorted->source, audit_entry, &check);
	if (check.differs || check.place < board_listed(board))
		return "its top list differs from the table's";
	if (problem == NULL && board_digest(board) != sorted->digest)
		return "it holds other ids or scores than the table";
	return problem;
}
