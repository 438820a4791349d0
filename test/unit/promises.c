/*-------------------------------------------------------------------------
 *
 * promises.c
 *	  What must be true of every board.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "model.h"

static int
best_first(const void *a, const void *b)
{
	BoardKey left = *(const BoardKey *) a;
	BoardKey right = *(const BoardKey *) b;

	return (left < right) - (left > right);
}

/* Some of the given keys with their neighbours, and keys around every edge, sorted. */
static BoardKey *
probes_for(const Board *board, const BoardKey *keys, Size count, Size *probe_count)
{
	BoardKey *probes = allocate((3 * count + 4 * board->buckets + 5) * sizeof(BoardKey));
	Size n = 0;

	for (Size i = 0; i < count; i += 1 + i / 128)
	{
		probes[n++] = keys[i] + 1;
		probes[n++] = keys[i];
		probes[n++] = keys[i] - 1;
	}
	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
	{
		BoardKey ceiling = board_ceiling(board, bucket);
		BoardKey floor = board_floors(board)[bucket];

		probes[n++] = ceiling;
		probes[n++] = ceiling - 1;
		probes[n++] = floor + (ceiling - floor) / 2;
		probes[n++] = floor;
	}
	probes[n++] = PG_UINT64_MAX;
	probes[n++] = board->cut_key;
	probes[n++] = board->cut_key - 1;
	probes[n++] = BOARD_KEY_SIGN;
	probes[n++] = 0;
	qsort(probes, n, sizeof(BoardKey), best_first);
	*probe_count = n;
	return probes;
}

/* Promise 3, by both ways of asking, around "keys" and the board's own edges. */
void
expect_ordered(const Board *board, const BoardKey *keys, Size count)
{
	BoardIndex *index = allocate(board_index_size(board));
	BoardKey *probes = probes_for(board, keys, count, &count);
	BoardBounds previous = {0};

	board_index_build(index, board);
	for (Size i = 0; i < count; i++)
	{
		BoardBounds bounds = board_better(board, probes[i]);

		EXPECT(bounds.least <= bounds.estimate && bounds.estimate <= bounds.most);
		EXPECT(bounds.estimate >= previous.estimate && bounds.least >= previous.least);
		EXPECT(bounds.most >= previous.most && bounds.most <= board_entries(board));
		EXPECT(board_index_better(index, probes[i]) == bounds.estimate);
		previous = bounds;
	}
	free(probes);
	free(index);
}

/* The second half of promise 4.  Bounds are widest at the floor of a bucket. */
bool
is_settled(const Board *board, double tolerance, int allowance)
{
	int64 widest = 0;

	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
	{
		BoardBounds bounds = board_better(board, board_floors(board)[bucket]);

		if (bounds.most - bounds.least > Max(tolerance * (bounds.least + 1), allowance))
			return false;
		widest = Max(widest, bounds.most - bounds.least);
	}
	EXPECT(board_widest_bound(board) == widest);
	return true;
}

static void
expect_list_before(const Model *model, const Board *board, const BoardEntry *entry)
{
	int listed = board_listed(board);
	bool found;
	int64 before = board_list_before(board, entry, &found);
	int order;

	EXPECT(before >= 0 && before <= listed);
	EXPECT(before == 0 || board_entry_compare(&model->entries[before - 1], entry) < 0);
	order = before < listed ? board_entry_compare(&model->entries[before], entry) : 1;
	EXPECT(order >= 0 && found == (order == 0));
}

static void
expect_list(const Model *model, const Board *board)
{
	int listed = board_listed(board);
	BoardEntry *read = allocate(listed * sizeof(BoardEntry));

	EXPECT(listed <= Min(model->count, board_list_capacity(&model->spec)));
	EXPECT(board_is_short(board) == (listed < Min(model->count, model->spec.top_size)));
	EXPECT(!board->spec.exact || listed == model->count);
	board_list_read(board, 0, listed, read);
	for (int place = 0; place < listed; place++)
		EXPECT(board_entry_compare(&read[place], &model->entries[place]) == 0);
	for (int place = 0; place < model->count; place += 1 + model->count / 300)
	{
		BoardEntry entry =
			place < listed ? board_listed_entry(board, place) : model->entries[place];

		EXPECT(board_entry_compare(&entry, &model->entries[place]) == 0);
		expect_list_before(model, board, &entry);
		entry.id = model_entry(model, 0, place).id;
		expect_list_before(model, board, &entry);
	}
	free(read);
}

static int64
true_better(const Model *model, BoardKey key)
{
	int first = 0;

	for (int end = model->count; first < end;)
	{
		if (model->entries[(first + end) / 2].key > key)
			first = (first + end) / 2 + 1;
		else
			end = (first + end) / 2;
	}
	return first;
}

static void
expect_segment(const Model *model, BoardSegment segment, BoardKey key)
{
	int64 end = segment.floor == 0 ? model->count : true_better(model, segment.floor - 1);

	EXPECT(segment.floor <= key && key <= segment.ceiling);
	EXPECT(segment.before == true_better(model, segment.ceiling));
	EXPECT(segment.before + segment.count == end);
}

static void
expect_bounds(const Model *model, const Board *board, BoardKey key, bool exact)
{
	BoardBounds bounds = board_better(board, key);
	BoardSegment segment = board_segment_of(board, key);
	int64 better = true_better(model, key);

	expect_segment(model, segment, key);
	EXPECT(segment.floor == segment.ceiling || (!exact && key < board->cut_key));
	EXPECT(bounds.least <= better && better <= bounds.most);
	if (exact || (better < model->spec.top_size && !board_is_short(board)))
		EXPECT(bounds.least == bounds.most);
	if (better < model->count && model->entries[better].key == key)
		EXPECT(bounds.estimate < model->count);
}

/* Compares entries by what decides their ranks, by clearing all else. */
int
compare_ranks(const BoardSpec *spec, const BoardEntry *a, const BoardEntry *b)
{
	BoardEntry pair[2] = {*a, *b};

	for (int i = 0; i < 2; i++)
	{
		pair[i].id.number = 0;
		pair[i].id.length = Min(pair[i].id.length, spec->rank_bytes);
		if (!spec->rank_tie && spec->rank_bytes == 0)
			pair[i].tie = (BoardTie){0};
	}
	return board_entry_compare(&pair[0], &pair[1]);
}

/* "ahead" has, for each place and for the end, what a rank that began there would count. */
static void
expect_rank(const Model *model, const Board *board, const int *ahead, const BoardEntry *entry)
{
	int first = 0;

	for (int end = model->count; first < end;)
	{
		if (compare_ranks(&model->spec, &model->entries[(first + end) / 2], entry) < 0)
			first = (first + end) / 2 + 1;
		else
			end = (first + end) / 2;
	}
	EXPECT(board_ahead_of(board, entry) == ahead[first]);
	EXPECT(board_ahead_of_key(board, entry->key) == ahead[true_better(model, entry->key)]);
}

/* The ranks of an exact board's entries, and of some that it does not have. */
static void
expect_ranks(const Model *model, const Board *board)
{
	int *ahead = allocate((model->count + 1) * sizeof(int));
	BoardEntry other;

	ahead[0] = 0;
	for (int place = 0; place < model->count; place++)
	{
		const BoardEntry *entry = &model->entries[place];
		bool same = place > 0 && compare_ranks(&model->spec, entry - 1, entry) == 0;

		EXPECT(place == 0 || board_same_rank(&model->spec, entry - 1, entry) == same);
		ahead[place + 1] = ahead[place] + !(same && model->spec.dense);
	}
	for (int place = 0; place < model->count; place += 1 + model->count / 200)
	{
		expect_rank(model, board, ahead, &model->entries[place]);
		other = model_entry(model, model->entries[place].key + place % 3 - 1, place);
		expect_rank(model, board, ahead, &other);
	}
	other = model_entry(model, 0, 1);
	expect_rank(model, board, ahead, &other);
	other.key = PG_UINT64_MAX;
	expect_rank(model, board, ahead, &other);
	free(ahead);
}

/* Promises 1 to 3 and the first half of 4. */
void
expect_promises(const Model *model, const Board *board)
{
	BoardKey *keys = model_keys(model);
	Size count;
	BoardKey *probes = probes_for(board, keys, model->count, &count);
	uint64 digest = 0;

	for (int place = 0; place < model->count; place++)
		digest += board_entry_digest(&model->entries[place]);
	EXPECT(board_digest(board) == digest);
	EXPECT(board_entries(board) == model->count);
	expect_list(model, board);
	if (board->spec.exact)
		expect_ranks(model, board);

	for (Size i = 0; i < count; i++)
		expect_bounds(model, board, probes[i], board->spec.exact);
	for (int place = 0; place < model->count; place += 1 + model->count / 300)
		expect_segment(model, board_segment_at(board, place), model->entries[place].key);
	for (int score = 0; score <= model->spec.low_max; score++)
		expect_bounds(model, board, board_key_from_int(score, model->spec.ascending), true);
	expect_ordered(board, keys, model->count);
	EXPECT(audit_keys(board, keys, model->count) == NULL);
	free(probes);
	free(keys);
}

/* Equal images mean equal answers, and are quicker to compare. */
void
expect_same_image(const Shape *shape, const Board *a, const Board *b)
{
	Size a_length;
	Size b_length;
	char *a_image = write_one(shape, a, &a_length);
	char *b_image = write_one(shape, b, &b_length);

	EXPECT(a_length == b_length && memcmp(a_image, b_image, a_length) == 0);
	free(a_image);
	free(b_image);
}

static void
expect_round_trip(const Model *model, const Board *board, const Shape *shape)
{
	Size length;
	char *image = write_one(shape, board, &length);
	Board *read;

	EXPECT(read_image(image, length, &read) == NULL);
	expect_promises(model, read);
	expect_same_image(shape, board, read);
	free(read);
	free(image);
}

/* An exact board condenses to what a fit gives, and any other to itself. */
static void
expect_condensed(const Model *model, const Shape *shape)
{
	BoardSpec inexact = model->spec;
	Board *condensed = condense(model->board);
	Board *fitted;

	inexact.exact = false;
	fitted = model->spec.exact ? fit_entries(&inexact, model->entries, model->count) : NULL;
	expect_same_image(shape, fitted != NULL ? fitted : model->board, condensed);
	expect_round_trip(model, condensed, shape);
	if (fitted != NULL)
		free_board(fitted);
	free(condensed);
}

/* Checks the board, its image, and a refreshed copy of it or its tree. */
void
model_check(Model *model)
{
	Shape shape = shape_of(&model->spec);
	bool has_image =
		model->count > 0 && !board_is_short(model->board) && board_ranks_by_key(&model->spec);

	EXPECT(is_settled(model->board, 0.02, 50) || board_wants_fit(model->board, 0.02, 50));
	EXPECT(is_settled(model->board, 0.02, 0) || board_wants_fit(model->board, 0.02, 0));
	if (board_has_tree(model->board))
	{
		expect_sound_tree(model->board);
		expect_promises(model, model->board);
		if (has_image)
			expect_condensed(model, &shape);
		return;
	}
	if (model->copy == NULL)
		model->copy = duplicate(model->board, board_size(model->board));
	board_refresh(model->copy, model->board);
	expect_same_image(&shape, model->board, model->copy);
	expect_promises(model, model->copy);
	if (has_image)
		expect_round_trip(model, model->board, &shape);
}
