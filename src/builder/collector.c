/*-------------------------------------------------------------------------
 *
 * collector.c
 *	  What a scan collects, and the boards that are made from it.
 *
 * Keys take at most maintenance_work_mem, and spill to disk beyond it.  The
 * candidates for the top lists take a few times what the lists will.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "builder/collector.h"
#include "shared/memory.h"
#include "util/map.h"

/* Candidates are twice as many as a list holds, and twice as wide. */
#define CANDIDATE_FACTOR 4

#define FIRST_KEYS 64

static inline int
compare_entries(const BoardEntry *a, const BoardEntry *b)
{
	if (a->key != b->key)
		return a->key > b->key ? -1 : 1;
	return board_entry_compare(a, b);
}

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE BoardEntry
#define ST_COMPARE(a, b) compare_entries(a, b)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

Collector *
collector_create(const BoardSpec *spec)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank build", ALLOCSET_DEFAULT_SIZES);
	Collector *collector = MemoryContextAllocZero(context, sizeof(Collector));

	collector->spec = *spec;
	collector->context = context;
	collector->by_label = map_create(context);
	collector->list_capacity = board_list_capacity(spec);
	collector->fit = MemoryContextAlloc(context, board_fit_scratch_size());
	return collector;
}

void
collector_free(Collector *collector)
{
	if (collector->spill != NULL)
		BufFileClose(collector->spill);
	MemoryContextDelete(collector->context);
}

static void
spill_keys(Collector *collector)
{
	MemoryContext caller = MemoryContextSwitchTo(collector->context);
	ListCell *cell;

	if (collector->spill == NULL)
		collector->spill = BufFileCreateTemp(false);
	foreach(cell, collector->boards)
		keyset_spill(&((CollectedBoard *) lfirst(cell))->rest, collector->spill);
	collector->key_bytes = 0;
	MemoryContextSwitchTo(caller);
}

static void *
resize(Collector *collector, void *memory, Size size)
{
	return memory != NULL ? repalloc_huge(memory, size)
						  : MemoryContextAllocHuge(collector->context, size);
}

/* The sort needs as much again, and the fit a little. */
static pg_noinline void
grow_keys(Collector *collector, KeySet *set)
{
	Size allowed = (Size) maintenance_work_mem * 1024 / 16 * 7;
	Size more;

	if (collector->key_bytes + FIRST_KEYS * sizeof(BoardKey) > allowed)
		spill_keys(collector);
	more = Min(Max(set->capacity, FIRST_KEYS), (allowed - collector->key_bytes) / sizeof(BoardKey));
	set->keys = resize(collector, set->keys, (set->capacity + more) * sizeof(BoardKey));
	set->capacity += more;
	collector->key_bytes += more * sizeof(BoardKey);
}

static inline void
add_key(Collector *collector, KeySet *set, BoardKey key)
{
	if (unlikely(set->count == set->capacity))
		grow_keys(collector, set);
	set->keys[set->count++] = key;
}

/* Keeps a list's worth of candidates. */
static void
trim_best(Collector *collector, CollectedBoard *board)
{
	sort_entries(board->best, board->nbest);
	for (; board->nbest > collector->list_capacity; board->nbest--)
	{
		const BoardEntry *entry = &board->best[board->nbest - 1];

		add_key(collector, &board->rest, entry->key);
		collector->best_bytes -= sizeof(BoardEntry) + entry->id.length;
		if (entry->id.length > 0)
			pfree(unconstify(char *, entry->id.bytes));
		board->trimmed = true;
	}
}

static pg_noinline void
add_candidate(Collector *collector, CollectedBoard *board, BoardEntry entry)
{
	if (board->nbest == board->best_capacity)
	{
		board->best_capacity = Min(Max(2 * board->best_capacity, 2), 2 * collector->list_capacity);
		board->best = resize(collector, board->best, board->best_capacity * sizeof(BoardEntry));
	}
	entry.id.bytes = entry.id.length == 0 ? NULL
										  : memcpy(resize(collector, NULL, entry.id.length),
												   entry.id.bytes, entry.id.length);
	board->best[board->nbest++] = entry;
	collector->best_bytes += sizeof(BoardEntry) + entry.id.length;
	if (board->nbest == 2 * collector->list_capacity)
		trim_best(collector, board);
	if (collector->best_bytes > CANDIDATE_FACTOR * memory_allowed())
		collector->result = DIRECTORY_NO_MEMORY;
}

static pg_noinline CollectedBoard *
find_board(Collector *collector, Label label)
{
	CollectedBoard *board = map_get(collector->by_label, 0, label);
	MemoryContext caller;

	if (board != NULL)
		return board;
	caller = MemoryContextSwitchTo(collector->context);
	board = palloc0(sizeof(CollectedBoard));
	board->label = map_put(collector->by_label, 0, label, board);
	collector->boards = lappend(collector->boards, board);
	MemoryContextSwitchTo(caller);
	collector->best_bytes += sizeof(CollectedBoard) + label.length;
	if (list_length(collector->boards) > MAX_BOARDS)
		collector->result = DIRECTORY_TOO_MANY_BOARDS;
	return board;
}

void
collector_add(Collector *collector, const Row *row)
{
	CollectedBoard *board = collector->last;

	if (board == NULL || !label_equal(board->label, row->label))
		board = collector->last = find_board(collector, row->label);
	collector->entries++;
	board->digest += board_entry_digest(&row->entry);
	if (unlikely(++board->entries > BOARD_MAX_ENTRIES))
		collector->result = DIRECTORY_BOARD_FULL;
	if (board->trimmed &&
		compare_entries(&row->entry, &board->best[collector->list_capacity - 1]) >= 0)
		add_key(collector, &board->rest, row->entry.key);
	else
		add_candidate(collector, board, row->entry);
}

static Size
listed_id_bytes(const CollectedBoard *board)
{
	Size bytes = 0;

	for (int i = 0; i < board->nbest; i++)
		bytes += board->best[i].id.length;
	return bytes;
}

void
collector_finish(Collector *collector)
{
	ListCell *cell;

	if (collector->result != DIRECTORY_OK)
		return;
	foreach(cell, collector->boards)
	{
		CHECK_FOR_INTERRUPTS();
		trim_best(collector, lfirst(cell));
		if (listed_id_bytes(lfirst(cell)) > MaxAllocSize / 2)
			collector->result = DIRECTORY_BOARD_FULL;
	}
	if (collector->spill != NULL)
		spill_keys(collector);
}

/* Passes on all of a board's keys, best first. */
void
collector_drain(Collector *collector, CollectedBoard *board, KeyConsumer consume, void *state)
{
	BoardKey *keys = palloc(board->nbest * sizeof(BoardKey));

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < board->nbest; i++)
		keys[i] = board->best[i].key;
	consume(state, keys, board->nbest);
	pfree(keys);
	keyset_drain(&board->rest, collector->spill, consume, state);
}

Size
collector_fitted_size(const Collector *collector, const CollectedBoard *board)
{
	return board_fit_size(&collector->spec, board->entries, listed_id_bytes(board));
}

static void
fit_keys(void *fit, const BoardKey *keys, Size count)
{
	board_fit_keys(fit, keys, count);
}

void
collector_fit(Collector *collector, CollectedBoard *board, Board *fitted)
{
	board_fit_begin(collector->fit, fitted, &collector->spec, board->entries,
					listed_id_bytes(board), board->digest);
	for (int i = 0; i < board->nbest; i++)
		board_fit_list(collector->fit, &board->best[i]);
	collector_drain(collector, board, fit_keys, collector->fit);
	board_fit_end(collector->fit);
}
