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

Tally *
tally_create(const BoardSpec *spec)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank build", ALLOCSET_DEFAULT_SIZES);
	Tally *tally = MemoryContextAllocZero(context, sizeof(Tally));

	tally->spec = *spec;
	tally->context = context;
	tally->by_label = map_create(context);
	tally->list_capacity = board_list_capacity(spec);
	tally->fit = MemoryContextAlloc(context, board_fit_scratch_size());
	return tally;
}

void
tally_free(Tally *tally)
{
	if (tally->spill != NULL)
		BufFileClose(tally->spill);
	MemoryContextDelete(tally->context);
}

static void
spill_keys(Tally *tally)
{
	MemoryContext caller = MemoryContextSwitchTo(tally->context);
	ListCell *cell;

	if (tally->spill == NULL)
		tally->spill = BufFileCreateTemp(false);
	foreach(cell, tally->boards)
		keyset_spill(&((TallyBoard *) lfirst(cell))->rest, tally->spill);
	tally->key_bytes = 0;
	MemoryContextSwitchTo(caller);
}

static void *
resize(Tally *tally, void *memory, Size size)
{
	return memory != NULL ? repalloc_huge(memory, size)
						  : MemoryContextAllocHuge(tally->context, size);
}

/* The sort needs as much again, and the fit a little. */
static pg_noinline void
grow_keys(Tally *tally, KeySet *set)
{
	Size allowed = (Size) maintenance_work_mem * 1024 / 16 * 7;
	Size more;

	if (tally->key_bytes + FIRST_KEYS * sizeof(BoardKey) > allowed)
		spill_keys(tally);
	more = Min(Max(set->capacity, FIRST_KEYS), (allowed - tally->key_bytes) / sizeof(BoardKey));
	set->keys = resize(tally, set->keys, (set->capacity + more) * sizeof(BoardKey));
	set->capacity += more;
	tally->key_bytes += more * sizeof(BoardKey);
}

static inline void
add_key(Tally *tally, KeySet *set, BoardKey key)
{
	if (unlikely(set->count == set->capacity))
		grow_keys(tally, set);
	set->keys[set->count++] = key;
}

/* Keeps a list's worth of candidates. */
static void
trim_best(Tally *tally, TallyBoard *board)
{
	sort_entries(board->best, board->nbest);
	for (; board->nbest > tally->list_capacity; board->nbest--)
	{
		const BoardEntry *entry = &board->best[board->nbest - 1];

		add_key(tally, &board->rest, entry->key);
		tally->best_bytes -= sizeof(BoardEntry) + entry->id.length;
		if (entry->id.length > 0)
			pfree(unconstify(char *, entry->id.bytes));
		board->trimmed = true;
	}
}

static pg_noinline void
add_candidate(Tally *tally, TallyBoard *board, BoardEntry entry)
{
	if (board->nbest == board->best_capacity)
	{
		board->best_capacity = Min(Max(2 * board->best_capacity, 2), 2 * tally->list_capacity);
		board->best = resize(tally, board->best, board->best_capacity * sizeof(BoardEntry));
	}
	entry.id.bytes = entry.id.length == 0 ? NULL
										  : memcpy(resize(tally, NULL, entry.id.length),
												   entry.id.bytes, entry.id.length);
	board->best[board->nbest++] = entry;
	tally->best_bytes += sizeof(BoardEntry) + entry.id.length;
	if (board->nbest == 2 * tally->list_capacity)
		trim_best(tally, board);
	if (tally->best_bytes > CANDIDATE_FACTOR * memory_allowed())
		tally->result = DIRECTORY_NO_MEMORY;
}

static pg_noinline TallyBoard *
find_board(Tally *tally, Label label)
{
	TallyBoard *board = map_get(tally->by_label, 0, label);
	MemoryContext caller;

	if (board != NULL)
		return board;
	caller = MemoryContextSwitchTo(tally->context);
	board = palloc0(sizeof(TallyBoard));
	board->label = map_put(tally->by_label, 0, label, board);
	tally->boards = lappend(tally->boards, board);
	MemoryContextSwitchTo(caller);
	tally->best_bytes += sizeof(TallyBoard) + label.length;
	if (list_length(tally->boards) > MAX_BOARDS)
		tally->result = DIRECTORY_TOO_MANY_BOARDS;
	return board;
}

void
tally_add(Tally *tally, const Row *row)
{
	TallyBoard *board = tally->last;

	if (board == NULL || !label_equal(board->label, row->label))
		board = tally->last = find_board(tally, row->label);
	tally->entries++;
	board->digest += board_entry_digest(&row->entry);
	if (unlikely(++board->entries > BOARD_MAX_ENTRIES))
		tally->result = DIRECTORY_BOARD_FULL;
	if (board->trimmed && compare_entries(&row->entry, &board->best[tally->list_capacity - 1]) >= 0)
		add_key(tally, &board->rest, row->entry.key);
	else
		add_candidate(tally, board, row->entry);
}

static Size
listed_id_bytes(const TallyBoard *board)
{
	Size bytes = 0;

	for (int i = 0; i < board->nbest; i++)
		bytes += board->best[i].id.length;
	return bytes;
}

void
tally_finish(Tally *tally)
{
	ListCell *cell;

	if (tally->result != DIRECTORY_OK)
		return;
	foreach(cell, tally->boards)
	{
		CHECK_FOR_INTERRUPTS();
		trim_best(tally, lfirst(cell));
		if (listed_id_bytes(lfirst(cell)) > MaxAllocSize / 2)
			tally->result = DIRECTORY_BOARD_FULL;
	}
	if (tally->spill != NULL)
		spill_keys(tally);
}

/* Passes on all of a board's keys, best first. */
void
tally_drain(Tally *tally, TallyBoard *board, KeyConsumer consume, void *state)
{
	BoardKey *keys = palloc(board->nbest * sizeof(BoardKey));

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < board->nbest; i++)
		keys[i] = board->best[i].key;
	consume(state, keys, board->nbest);
	pfree(keys);
	keyset_drain(&board->rest, tally->spill, consume, state);
}

Size
tally_fitted_size(const Tally *tally, const TallyBoard *board)
{
	return board_fit_size(&tally->spec, board->entries, listed_id_bytes(board));
}

static void
fit_keys(void *fit, const BoardKey *keys, Size count)
{
	board_fit_keys(fit, keys, count);
}

void
tally_fit(Tally *tally, TallyBoard *board, Board *fitted)
{
	board_fit_begin(tally->fit, fitted, &tally->spec, board->entries, listed_id_bytes(board),
					board->digest);
	for (int i = 0; i < board->nbest; i++)
		board_fit_list(tally->fit, &board->best[i]);
	tally_drain(tally, board, fit_keys, tally->fit);
	board_fit_end(tally->fit);
}
