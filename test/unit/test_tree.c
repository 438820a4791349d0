/*-------------------------------------------------------------------------
 *
 * test_tree.c
 *	  Boards with trees: pinned copies, refused allocations, sizes and leaks.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <pthread.h>

#include "tests.h"

#define PINS 4
#define MILLION 1000000

static const BoardSpec exact_spec = {.top_size = 10, .low_max = 3, .exact = true};

/* Exact and long lists, with either kind of id, with and without a tie-break. */
#define PLAIN_VARIANTS 8

/* Then exact boards whose ranks are dense, or take in more than the key. */
static const BoardSpec ranked_specs[] = {
	{.dense = true},
	{.dense = true, .tie_break = true, .rank_tie = true},
	{.dense = true, .tie_break = true, .byte_ids = true, .rank_bytes = 3},
	{.byte_ids = true, .rank_bytes = 12}};

#define VARIANTS (PLAIN_VARIANTS + (int) lengthof(ranked_specs))

static Model *
variant_model(int variant)
{
	BoardSpec spec = {.byte_ids = variant & 1, .tie_break = variant & 2};
	Model *model;

	if (variant >= PLAIN_VARIANTS)
		spec = ranked_specs[variant - PLAIN_VARIANTS];
	spec.exact = variant >= PLAIN_VARIANTS || !(variant & 4);
	spec.top_size = spec.exact ? 10 : 2500;
	spec.low_max = 3;
	model = model_new(&spec);
	model->long_ids = model->spec.byte_ids;
	return model;
}

/* A third of the entries are in three big ties, and some are repeated. */
static BoardEntry
random_entry(const Model *model)
{
	int64 score = (int64) random_below(random_below(3) ? UINT64CONST(1) << random_below(40) : 3);

	return model_entry(model, int_key(score), (int64) random_below(20000) - 10000);
}

static void
change(Model *model, int add_percent)
{
	if (model->count == 0 || random_below(100) < add_percent)
		model_add(model, random_entry(model));
	else
		model_remove(model, (int) random_below(model->count));
}

static void
finish(Model *model)
{
	model_check(model);
	model_free(model);
}

/* Replaces a pinned copy, after checking it, by one of "from", and may change the new one. */
static void
pin_again(Model **pin, const Model *from, int changes)
{
	Model *copy = model_copy(from);
	int64 shared = nodes_allocated(false);

	for (int i = 0; i < changes; i++)
		change(copy, 50);
	EXPECT(nodes_allocated(false) == shared);
	if (*pin != NULL)
		finish(*pin);
	*pin = copy;
}

static void
pinned_copies(void)
{
	for (int variant = 0; variant < VARIANTS; variant++)
	{
		Model *model = variant_model(variant);
		Model *pins[PINS] = {0};
		int levels = 0;

		for (int round = 0; round < 20; round++)
		{
			const Model *from = pins[random_below(PINS)];

			for (int i = 0; i < 700; i++)
				change(model, round < 9 ? 100 : 5);
			levels = Max(levels, expect_sound_tree(model->board));
			if (board_wants_refill(model->board) && round % 2)
				model_refill(model, 2600, random_below(2));
			pin_again(&pins[random_below(PINS)], from && round % 3 == 0 ? from : model,
					  round % 2 * 300);
		}
		EXPECT(levels == (model->spec.exact ? 3 : 2));
		finish(model);
		for (int pin = 0; pin < PINS; pin++)
			if (pins[pin] != NULL)
				finish(pins[pin]);
		EXPECT(nodes_live() == 0 && nodes_live_bytes() == 0 && nodes_allocated(true) > 0);
	}
}

/* One change with "granted" nodes; BOARD_NO_MEMORY also if the allocator jumped. */
static BoardResult
attempt(Board *board, const BoardEntry *entry, bool add, int granted, bool jump)
{
	volatile BoardResult result = BOARD_NO_MEMORY;
	jmp_buf escape;

	nodes_limit(granted, jump ? &escape : NULL);
	if (setjmp(escape) == 0)
		result = add ? board_add(board, entry) : board_remove(board, entry);
	nodes_unlimit();
	return result;
}

/* Tries a change with no node, then with one at a time, until it is done. */
static void
change_in_want(Model *model, int add_percent)
{
	bool add = model->count == 0 || random_below(100) < add_percent;
	int place = add ? 0 : (int) random_below(model->count);
	BoardEntry entry = add ? random_entry(model) : model->entries[place];
	uint64 digest = board_digest(model->board);
	BoardResult result = attempt(model->board, &entry, add, 0, random_below(2));

	while (result == BOARD_NO_MEMORY)
	{
		EXPECT(board_digest(model->board) == digest && board_entries(model->board) == model->count);
		if (random_below(100) == 0)
			expect_sound_tree(model->board);
		if (random_below(10) == 0)
			return;
		result = attempt(model->board, &entry, add, 1, random_below(2));
	}
	EXPECT(result == BOARD_OK || result == BOARD_NEEDS_ROOM);
	if (result == BOARD_NEEDS_ROOM)
		model_add(model, entry);
	else if (add)
		model_expect_added(model, entry);
	else
		model_expect_removed(model, place);
}

static void
refused_changes(void)
{
	for (int variant = 0; variant < VARIANTS; variant++)
	{
		Model *model = variant_model(variant);
		int64 refused = nodes_refused();

		for (int round = 0; round < 160; round++)
		{
			Model *pin = model_copy(model);

			for (int i = 0; i < 100; i++)
				change_in_want(model, round < 70 ? 100 : 0);
			change_in_want(pin, 50);
			if (round % 23 == 0)
			{
				model_check(model);
				model_check(pin);
			}
			model_free(pin);
			EXPECT(nodes_live_bytes() == board_memory(model->board) - board_size(model->board));
		}
		finish(model);
		EXPECT(nodes_live() == 0 && nodes_refused() > refused + 1000);
	}
}

/* Fits with "granted" nodes.  Returns zero on success, one after a jump, else the need. */
static Size
attempt_fit(const Model *model, BoardFit *fit, int granted, bool jump)
{
	Board *board = allocate(board_fit_size(&model->spec, model->count, 0));
	BoardKey *keys = model_keys(model);
	volatile Size needed = 1;
	jmp_buf escape;

	board_fit_begin(fit, board, &model->spec, model->count, 0, 0, false);
	nodes_limit(granted, jump ? &escape : NULL);
	if (setjmp(escape) == 0)
	{
		for (int i = 0; i < Min(model->count, board_list_capacity(&model->spec)); i++)
			board_fit_list(fit, &model->entries[i]);
		board_fit_keys(fit, keys, model->count);
		needed = board_fit_end(fit) ? 0 : board_fit_needed(fit);
	}
	nodes_unlimit();
	if (needed <= 1)
		board_release(board);
	free(board);
	free(keys);
	return needed;
}

static void
refused_fits(void)
{
	BoardFit *fit = allocate(board_fit_scratch_size());

	for (int variant = 0; variant < VARIANTS; variant++)
	{
		Model *model = variant_model(variant);
		int64 live;
		Size size;
		Size needed;
		int granted = 0;

		for (int i = 0; i < 6500; i++)
			change(model, 100);
		model_fit(model);
		model_check(model);
		live = nodes_live();
		size = board_memory(model->board);
		for (; (needed = attempt_fit(model, fit, granted, false)) > 0;
			 granted += 1 + granted / 70 * 300)
		{
			EXPECT(needed > size * 0.75 && needed < size * 1.25 && nodes_live() == live);
			EXPECT(attempt_fit(model, fit, granted, true) == 1 && nodes_live() == live);
		}
		EXPECT(granted >= live);
		model_free(model);
	}
	free(fit);
}

static void
huge_ids(void)
{
	Size length = 3 * MILLION;
	char *bytes = allocate(length);
	Model *model = variant_model(1);
	Model *pin;

	/* Each id is a prefix of the next, and the last comes twice. */
	for (int i = 0; i < 5; i++)
		model_add(model, (BoardEntry){int_key(7), {0, bytes, length - 3 + Min(i, 3)}});
	EXPECT(board_memory(model->board) > 5 * length &&
		   board_memory(model->board) < 5 * length + 1000);
	pin = model_copy(model);
	while (board_listed(model->board) > 0)
	{
		BoardEntry inside = board_listed_entry(model->board, 0);

		EXPECT(board_remove(model->board, &inside) == BOARD_OK);
		model_expect_removed(model, 0);
	}
	finish(model);
	model_fit(pin);
	finish(pin);
	EXPECT(nodes_live() == 0);
	free(bytes);
}

static void
repeated_and_missing(void)
{
	Model *model = model_new(&exact_spec);
	BoardEntry repeated = {int_key(5), {7}};
	bool found;

	EXPECT(board_remove(model->board, &repeated) == BOARD_MISSING);
	for (int i = 0; i < 9000; i++)
		model_add(model, i % 100 ? repeated : (BoardEntry){int_key(5), {i % 200 ? 6 : 8}});
	EXPECT(expect_sound_tree(model->board) == 3);
	EXPECT(board_list_before(model->board, &repeated, &found) == 45 && found);
	EXPECT(board_remove(model->board, &(BoardEntry){int_key(5), {9}}) == BOARD_MISSING);
	EXPECT(board_remove(model->board, &(BoardEntry){int_key(6), {7}}) == BOARD_MISSING);
	model_check(model);
	while (model->count > 90)
		model_remove(model, 45);
	EXPECT(board_remove(model->board, &repeated) == BOARD_MISSING);
	EXPECT(board_list_before(model->board, &repeated, &found) == 45 && !found);
	EXPECT(expect_sound_tree(model->board) == 1);
	model_add(model, (BoardEntry){int_key(5), {PG_INT64_MAX}});
	model_add(model, (BoardEntry){int_key(5), {PG_INT64_MIN}});
	model_check(model);
	model_remove(model, model->count - 1);
	model_remove(model, 0);
	finish(model);
}

static void
tiny_board(void)
{
	Model *model = model_new(&exact_spec);

	EXPECT(nodes_live() == 0);
	for (int i = 0; i < 3; i++)
		model_add(model, (BoardEntry){int_key(1000 * i), {100000 * i}});
	EXPECT(nodes_live() == 1 && nodes_live_bytes() <= 128 && board_size(model->board) <= 256);
	while (model->count > 0)
		model_remove(model, 0);
	EXPECT(nodes_live() == 0);
	finish(model);
}

static int
in_list_order(const void *a, const void *b)
{
	return board_entry_compare(a, b);
}

/* With ids of 64 bits, which packing cannot shorten. */
static void
large_board(void)
{
	Model model = {.spec = exact_spec, .count = 400000};

	model.entries = allocate(model.count * sizeof(BoardEntry));
	for (int i = 0; i < model.count; i++)
		model.entries[i] = (BoardEntry){random_key(&exact_spec, LOG_NORMAL), {random_bits()}};
	qsort(model.entries, model.count, sizeof(BoardEntry), in_list_order);
	model.board = fit_entries(&exact_spec, model.entries, model.count);
	EXPECT(expect_sound_tree(model.board) == 4 && board_memory(model.board) < 14 * model.count);
	model_check(&model);

	for (int i = 0; i < 2 * model.count; i++)
	{
		BoardEntry *entry = &model.entries[random_below(model.count)];

		EXPECT(board_remove(model.board, entry) == BOARD_OK);
		entry->key += random_below(500);
		EXPECT(board_add(model.board, entry) == BOARD_OK);
	}
	EXPECT(board_memory(model.board) < 21 * model.count);
	qsort(model.entries, model.count, sizeof(BoardEntry), in_list_order);
	model_check(&model);

	for (int64 i = 0; i < model.count; i++)
		EXPECT(board_remove(model.board, &model.entries[i * 7919 % model.count]) == BOARD_OK);
	EXPECT(nodes_live() == 0);
	free(model.board);
	free(model.entries);
}

static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;
static int readers_left;

/* Pins a model's board under the lock, then changes, reads and releases it without. */
static void *
read_beside_writer(void *argument)
{
	const Model *model = argument;

	for (int round = 0; round < 400; round++)
	{
		uint64 digest = 0;
		Board *copy;

		pthread_mutex_lock(&writer_lock);
		copy = duplicate(model->board, board_size(model->board));
		board_retain(copy);
		pthread_mutex_unlock(&writer_lock);

		if (round % 2)
			add_entry(&copy, &(BoardEntry){int_key(round), {0, "own", 3}});
		for (int64 place = 0; place < board_listed(copy); place++)
		{
			BoardEntry entry = board_listed_entry(copy, place);

			digest += board_entry_digest(&entry);
		}
		EXPECT(digest == board_digest(copy));
		free_board(copy);
	}
	__atomic_sub_fetch(&readers_left, 1, __ATOMIC_RELAXED);
	return NULL;
}

static void
concurrent_readers(void)
{
	Model *model = variant_model(1);
	pthread_t readers[2];

	for (int i = 0; i < 1000; i++)
		change(model, 100);
	readers_left = lengthof(readers);
	for (Size i = 0; i < lengthof(readers); i++)
		EXPECT(pthread_create(&readers[i], NULL, read_beside_writer, model) == 0);
	while (__atomic_load_n(&readers_left, __ATOMIC_RELAXED) > 0)
	{
		pthread_mutex_lock(&writer_lock);
		change(model, model->count < 1000 ? 60 : 40);
		pthread_mutex_unlock(&writer_lock);
		sched_yield();
	}
	for (Size i = 0; i < lengthof(readers); i++)
		EXPECT(pthread_join(readers[i], NULL) == 0);
	finish(model);
	EXPECT(nodes_live() == 0);
}

const Test tree_tests[] = {{"tree: pinned copies outlast later changes", pinned_copies},
						   {"tree: changes that are refused nodes", refused_changes},
						   {"tree: fits that are refused nodes", refused_fits},
						   {"tree: ids of megabytes", huge_ids},
						   {"tree: repeated and missing entries", repeated_and_missing},
						   {"tree: a tiny board has a tiny node", tiny_board},
						   {"tree: four levels, and their size", large_board},
						   {"tree: readers beside a writer", concurrent_readers},
						   {NULL}};
