/*-------------------------------------------------------------------------
 *
 * test_list.c
 *	  The list, the cut behind it, and refills.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "tests.h"

#define CAPACITY 1128

/* Entry i has the id i and the score first - i * step. */
static Model *
ladder(const BoardSpec *spec, int count, int64 first, int64 step)
{
	Model *model = model_new(spec);

	for (int i = 0; i < count; i++)
		model_add(model, model_entry(model, int_key(first - i * step), i));
	return model;
}

static bool
is_exactly(const Board *board, int64 score, int64 better)
{
	BoardBounds bounds = board_better(board, int_key(score));

	return bounds.least == better && bounds.most == better;
}

static BoardResult
try_remove(Board *board, int64 score, int64 id)
{
	return board_remove(board, &(BoardEntry){.key = int_key(score), .id.number = id});
}

static void
empty_and_one_entry(void)
{
	Model *model = model_new(&default_spec);

	model_check(model);
	model_fit(model);
	model_check(model);
	EXPECT(try_remove(model->board, 7, 1) == BOARD_MISSING);
	EXPECT(!board_wants_refill(model->board) && board_widest_bound(model->board) == 0);
	model_add(model, model_entry(model, int_key(7), 1));
	EXPECT(is_exactly(model->board, 7, 0) && is_exactly(model->board, 6, 1));
	model_check(model);
	model_free(model);
}

static void
order_and_digest(void)
{
	BoardEntry ordered[] = {{2, {.bytes = "z", .length = 1}},
							{1, {.length = 0}},
							{1, {.bytes = "a", .length = 1}},
							{1, {.bytes = "ab", .length = 2}},
							{1, {.bytes = "\xC3", .length = 1}},
							{0, {.number = PG_INT64_MIN}},
							{0, {.number = 1}},
							{0, {.number = PG_INT64_MAX}}};

	for (int a = 0; a < lengthof(ordered); a++)
		for (int b = 0; b < lengthof(ordered); b++)
		{
			EXPECT(board_entry_compare(&ordered[a], &ordered[b]) == (a > b) - (a < b));
			EXPECT((board_entry_digest(&ordered[a]) == board_entry_digest(&ordered[b])) ==
				   (a == b));
		}

	/* Two players who swap scores must change the sum. */
	EXPECT(board_entry_digest(&(BoardEntry){1, {1}}) + board_entry_digest(&(BoardEntry){2, {2}}) !=
		   board_entry_digest(&(BoardEntry){1, {2}}) + board_entry_digest(&(BoardEntry){2, {1}}));
}

static void
missing_entries(void)
{
	Model *model = ladder(&default_spec, 2000, 100000, 10);
	Board *before = duplicate(model->board, board_size(model->board));

	EXPECT(try_remove(model->board, 100001, 0) == BOARD_MISSING);
	EXPECT(try_remove(model->board, 100000, 1) == BOARD_MISSING);
	EXPECT(try_remove(model->board, 100000 - 10 * CAPACITY, 0) == BOARD_MISSING);
	EXPECT(try_remove(model->board, 5000, 0) == BOARD_MISSING);
	EXPECT(try_remove(model->board, 5, 0) == BOARD_MISSING);
	EXPECT(memcmp(before, model->board, board_size(before)) == 0);
	free(before);
	model_free(model);
}

static void
ties_at_the_cut(void)
{
	Model *model = ladder(&default_spec, 100000, 5000, 0);

	for (int pass = 0; pass < 2; pass++)
	{
		for (int i = 0; i < 500; i++)
			model_add(model, model_entry(model, int_key(6000 + i), i));
		EXPECT(is_exactly(model->board, 5000, 500 + 500 * pass));
		EXPECT(is_exactly(model->board, 4999, model->count));
		model_check(model);
		model_fit(model);
	}

	/* The ties leave the cut for a bucket of their own. */
	for (int i = 0; i < 500; i++)
		model_add(model, model_entry(model, int_key(7000 + i), i));
	EXPECT(is_exactly(model->board, 5001, 1500) && is_exactly(model->board, 4999, model->count));
	model_free(model);
}

/* Removes the first entries and then adds them all again with other scores. */
static void
move_top(Model *model, int count, int64 change)
{
	BoardEntry *moved = allocate(count * sizeof(BoardEntry));

	for (int i = 0; i < count; i++)
		moved[i] = model_remove(model, 0);
	for (int i = count - 1; i >= 0; i--)
	{
		moved[i].key += change;
		model_add(model, moved[i]);
	}
	free(moved);
}

static void
batches_keep_the_list(void)
{
	for (int step = 0; step <= 3; step += 3)
	{
		Model *model = ladder(&default_spec, 5000, 100000, step);

		model_fit(model);
		move_top(model, 1000, 0);
		EXPECT(board_listed(model->board) == CAPACITY);
		move_top(model, 1000, 1);
		EXPECT(board_listed(model->board) == CAPACITY);
		move_top(model, 3000, 1);
		EXPECT(board_listed(model->board) == CAPACITY);
		model_check(model);
		model_free(model);
	}
}

static void
cut_sinks_past_empty_buckets(void)
{
	Model *model = ladder(&default_spec, 5000, 100000, 10);

	model_fit(model);
	for (int i = 0; i < 3000; i++)
		model_remove(model, 0);
	model_add(model, model_entry(model, int_key(71000), 1));
	EXPECT(board_listed(model->board) == 1);
	model_check(model);
	model_free(model);
}

static void
random_walk_keeps_the_slack(void)
{
	Model *model = ladder(&default_spec, 3000, 100000, 10);

	model_fit(model);
	for (int i = 0; i < 100000; i++)
	{
		BoardEntry entry = model_remove(model, (int) random_below(model->count));

		entry.key += random_below(201) - 100;
		model_add(model, entry);
		EXPECT(!board_wants_refill(model->board));
	}
	model_check(model);
	model_free(model);
}

static void
top_deleted_and_refilled(void)
{
	Model *model = ladder(&default_spec, 10000, 5000, 1);

	model_fit(model);
	for (int deleted = 1; deleted <= 2000; deleted++)
	{
		uint64 version = board_top_version(model->board);

		model_remove(model, 0);
		EXPECT(board_wants_refill(model->board) == (deleted >= 64));
		EXPECT(board_is_short(model->board) == (deleted > 128));
		EXPECT((board_top_version(model->board) != version) == (deleted <= CAPACITY));
	}
	model_check(model);

	/* The last of these reach the low scores, the negative ones and the end. */
	while (model->count > 0)
	{
		model_refill(model, model->count % 3 ? 1100 : 1200, model->count % 2);
		model_refill(model, 10, true);
		EXPECT(!board_wants_refill(model->board));
		model_check(model);
		for (int i = 0; i < 601 && model->count > 0; i++)
			model_remove(model, 0);
	}
	model_free(model);
}

static bool
refill_agrees(const Model *model, const BoardEntry *entries, int count)
{
	Board *part = fit_entries(&model->spec, entries, count);
	Board *to = allocate(board_refill_size(model->board, part));
	bool agrees = board_refill(to, model->board, part);

	free(to);
	free(part);
	return agrees;
}

static void
contradicting_refills(void)
{
	Model *model = ladder(&default_spec, 3000, 100000, 10);
	BoardEntry *part;

	model_fit(model);
	for (int i = 0; i < 100; i++)
		model_remove(model, 0);
	part = duplicate(model->entries, 1100 * sizeof(BoardEntry));
	EXPECT(refill_agrees(model, part, 1100));

	/* Another id in the list; a score that was never counted; entries left out. */
	part[5].id.number++;
	EXPECT(!refill_agrees(model, part, 1100));
	part[5].id.number--;
	part[1099].key = int_key(1000);
	EXPECT(!refill_agrees(model, part, 1100));
	part[1099] = model->entries[2000];
	EXPECT(!refill_agrees(model, part, 1100));
	free(part);
	model_free(model);
}

static void
id_heap_is_reused(void)
{
	Model *model = ladder(&(BoardSpec){.top_size = 100, .byte_ids = true}, 500, 0, -1);
	Size size = board_size(model->board);
	char *long_id = allocate(100000);

	for (int i = 500; i < 50000; i++)
	{
		model_remove(model, model->count - 1);
		model_add(model, model_entry(model, int_key(i), i));
	}
	EXPECT(board_size(model->board) < size + size / 4);
	model_add(model, (BoardEntry){int_key(50000), {.bytes = long_id, .length = 100000}});
	model_check(model);
	model_free(model);
	free(long_id);
}

static void
limits(void)
{
	BoardSpec spec = {.top_size = 1, .byte_ids = true};
	Board *board = new_board(&spec);

	EXPECT(board_add(board, &(BoardEntry){1, {.bytes = "", .length = 1 << 30}}) == BOARD_FULL);
	board->entries = BOARD_MAX_ENTRIES;
	EXPECT(board_add(board, &(BoardEntry){1}) == BOARD_FULL);
	EXPECT(board_fit_size(&spec, BOARD_MAX_ENTRIES + 1, 0) == BOARD_IMPOSSIBLE_SIZE);
	EXPECT(board_fit_size(&spec, 1, BOARD_MAX_ID_BYTES + 1) == BOARD_IMPOSSIBLE_SIZE);
	free(board);
}

static void
sizes(void)
{
	Model *model = ladder(&default_spec, 100, 1000, 1);
	Board *board = new_board(&default_spec);
	int moves = 0;

	EXPECT(board_size(model->board) < 3000 && board_fit_size(&default_spec, 100, 0) < 2048);
	for (int i = 0; i < 100000; i++)
		moves += add_entry(&board, &(BoardEntry){int_key(i)});
	EXPECT(moves < 16 && board_size(board) <= 28 * 1024 - 128);
	EXPECT(board_fit_size(&default_spec, 1000000, 0) <= 28 * 1024 - 128);
	EXPECT(board_fit_size(&default_spec, BOARD_MAX_ENTRIES, 0) <= 30 * 1024);
	free(board);
	model_free(model);
}

static void
refresh_skips_unchanged_sections(void)
{
	Model *model = ladder(&default_spec, 50000, 1000000, 10);

	model_fit(model);
	model_check(model);
	board_array(model->copy)[0].key = board_floors(model->copy)[0] = 42;
	model_remove(model, 40000);
	board_refresh(model->copy, model->board);
	EXPECT(board_array(model->copy)[0].key == 42 && board_floors(model->copy)[0] == 42);

	model_add(model, model_entry(model, int_key(2000000), 0));
	model_add(model, model_entry(model, int_key(1000), 0));
	model_check(model);
	model_free(model);
}

const Test list_tests[] = {
	{"an empty board, and one entry", empty_and_one_entry},
	{"entries have an order and a digest", order_and_digest},
	{"removing a missing entry changes nothing", missing_entries},
	{"100,000 ties at the cut", ties_at_the_cut},
	{"a batch that moves the whole top keeps the list full", batches_keep_the_list},
	{"the cut sinks past empty buckets", cut_sinks_past_empty_buckets},
	{"a random walk keeps the slack", random_walk_keeps_the_slack},
	{"the top 2,000 are deleted, and the list refilled", top_deleted_and_refilled},
	{"a refill that contradicts the board fails", contradicting_refills},
	{"the id heap is reused", id_heap_is_reused},
	{"fixed limits", limits},
	{"sizes of small and full boards", sizes},
	{"a refresh skips unchanged sections", refresh_skips_unchanged_sections},
	{NULL}};
