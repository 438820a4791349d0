/*-------------------------------------------------------------------------
 *
 * test_ranks.c
 *	  Dense ranks, and ranks by further keys.
 *
 * test_tree.c also puts such boards through copies and shortages.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/dump.h"
#include "board/layout.h"
#include "tree/tree_node.h"
#include "tests.h"

static const BoardSpec dense_spec = {.top_size = 10, .exact = true, .dense = true};

/* By the score, the tie and the id's first letter, the ranks are 1, 1, 3, 4, 5, 5 and 7. */
static void
worked_example(void)
{
	const BoardEntry entries[] = {{9, {0, "a1", 2}, {4}},		{9, {0, "a2", 2}, {4}},
								  {9, {0, "b0", 2}, {4}},		{9, {0, "b0", 2}, {PG_UINT64_MAX}},
								  {9, {0, "b0", 2}, {0, true}}, {9, {0, "b7", 2}, {0, true}},
								  {5, {0, "b7", 2}, {0, true}}};
	const int ranks[2][lengthof(entries)] = {{1, 1, 3, 4, 5, 5, 7}, {1, 1, 2, 3, 4, 4, 5}};

	for (int dense = 0; dense < 2; dense++)
	{
		BoardSpec spec = dense_spec;
		Board *board;

		spec.dense = dense;
		spec.byte_ids = spec.tie_break = true;
		spec.rank_bytes = 1;
		board = new_board(&spec);
		EXPECT(board_ahead_of(board, &entries[0]) == 0 && board_ahead_of_key(board, 0) == 0);
		for (int i = lengthof(entries) - 1; i >= 0; i--)
			add_entry(&board, &entries[i]);
		for (Size i = 0; i < lengthof(entries); i++)
			EXPECT(board_ahead_of(board, &entries[i]) + 1 == ranks[dense][i]);
		EXPECT(board_ahead_of_key(board, 9) == 0);
		EXPECT(board_ahead_of_key(board, 8) == (dense ? 4 : 6));
		EXPECT(board_ahead_of_key(board, 4) == (dense ? 5 : 7));
		EXPECT(board_better(board, 4).estimate == 7);
		free_board(board);
	}
}

/* A model of "count" entries, of which each "tied" in a row share a score. */
static Model *
staircase(const BoardSpec *spec, int count, int tied)
{
	Model *model = model_new(spec);

	for (int i = 0; i < count; i++)
		model_expect_added(model, model_entry(model, int_key((int64) -2 * (i / tied)), i));
	model_fit(model);
	return model;
}

/* Takes out each entry around a border between nodes, adds one beside it, and goes back. */
static void
change_around(Model *model, int border)
{
	for (int place = border - 2; place < border + 2; place++)
	{
		BoardEntry entry = model_remove(model, place);

		expect_sound_tree(model->board);
		for (int step = -1; step <= 1; step++)
		{
			BoardEntry other = model_entry(model, entry.key + step, entry.id.number);

			model_add(model, other);
			expect_sound_tree(model->board);
			EXPECT(board_remove(model->board, &other) == BOARD_OK);
			for (int at = 0; at < model->count; at++)
				if (board_entry_compare(&model->entries[at], &other) == 0)
					model_expect_removed(model, at);
			expect_sound_tree(model->board);
		}
		model_add(model, entry);
	}
}

/* Ranks that end just before, at and just after the borders of leaves and of inner nodes. */
static void
borders(void)
{
	const int ties[] = {1, 2, 3, LEAF_LOADED - 1, LEAF_LOADED, LEAF_LOADED + 1, 5199, 5201, 9000};

	for (Size i = 0; i < lengthof(ties); i++)
	{
		Model *model = staircase(&dense_spec, 6500, ties[i]);
		const Inner *root = (const Inner *) node_at(board_root(model->board));

		EXPECT(expect_sound_tree(model->board) == 3 && root->ends[0] == 5200);
		EXPECT(board_ahead_of_key(model->board, 0) == (6500 + ties[i] - 1) / ties[i]);
		change_around(model, LEAF_LOADED);
		change_around(model, 5200);
		model_check(model);
		model_free(model);
	}
}

static int
in_list_order(const void *a, const void *b)
{
	return board_entry_compare(a, b);
}

/*
 * Three keys as a metric lays them out: the second in the tie, and the third, with its
 * NULL flag, in front of a bigint id.
 */
static void
four_levels(void)
{
	const int id_length = 9 + 8;
	Model model = {.spec = dense_spec, .count = 350000};
	char *ids = allocate(model.count * id_length);

	model.spec.byte_ids = model.spec.tie_break = true;
	model.spec.rank_bytes = 9;
	model.entries = allocate(model.count * sizeof(BoardEntry));
	memset(ids, 0, model.count * id_length);
	for (int i = 0; i < model.count; i++)
	{
		char *id = ids + i * id_length;

		id[8] = (char) random_below(3);
		memcpy(id + 9, &i, sizeof(i));
		model.entries[i] = (BoardEntry){random_key(&dense_spec, LOG_NORMAL),
										{0, id, id_length},
										{random_below(i % 2 ? 1000000 : 3)}};
	}
	qsort(model.entries, model.count, sizeof(BoardEntry), in_list_order);
	model.board = fit_entries(&model.spec, model.entries, model.count);
	EXPECT(expect_sound_tree(model.board) == 4 && board_memory(model.board) < 30 * model.count);

	for (int i = 0; i < 2 * model.count; i++)
	{
		BoardEntry *entry = &model.entries[random_below(model.count)];

		EXPECT(board_remove(model.board, entry) == BOARD_OK);
		entry->key += random_below(500);
		EXPECT(board_add(model.board, entry) == BOARD_OK);
	}
	EXPECT(board_memory(model.board) < 28 * model.count);
	qsort(model.entries, model.count, sizeof(BoardEntry), in_list_order);
	model_check(&model);

	for (int64 i = 0; i < model.count; i++)
	{
		EXPECT(board_remove(model.board, &model.entries[i * 7919 % model.count]) == BOARD_OK);
		if (i % 40000 == 0)
			expect_sound_tree(model.board);
	}
	EXPECT(nodes_live() == 0);
	free(model.board);
	free(model.entries);
	free(ids);
}

static void
write_file(void *file, const void *bytes, Size size)
{
	EXPECT(fwrite(bytes, 1, size, file) == size);
}

static bool
read_file(void *file, void *bytes, Size size)
{
	return fread(bytes, 1, size, file) == size;
}

/* Adds a tie that takes several leaves, and checks all. */
static void
grow_and_check(Model *model)
{
	for (int i = 0; i < 300; i++)
		model_add(model, model_entry(model, int_key(-7), i));
	model_check(model);
}

static void
copies_stay_dense(void)
{
	BoardSpec spec = dense_spec;
	FILE *file = tmpfile();
	Model *model;
	Model *copy;

	spec.byte_ids = spec.tie_break = true;
	spec.rank_bytes = 2;
	model = staircase(&spec, 7000, 500);
	board_dump(model->board, write_file, file);
	board_release(model->board);
	EXPECT(nodes_live() == 0);
	rewind(file);
	EXPECT(board_undump(model->board, board_size(model->board), read_file, file));
	fclose(file);
	grow_and_check(model);

	copy = model_copy(model);
	EXPECT(board_unshare(copy->board));
	grow_and_check(copy);
	model_free(copy);

	while (model->count > 0)
		model_remove(model, model->count - 1);
	grow_and_check(model);
	model_free(model);
	EXPECT(nodes_live() == 0);
}

static Size
at_face_value(Size size)
{
	return size;
}

/* Only a dense tree's inner nodes are larger, and measuring knows it. */
static void
sizes(void)
{
	Size memory[2];
	Size measured[2];

	for (int dense = 0; dense < 2; dense++)
	{
		BoardSpec spec = {.top_size = 10, .exact = true, .dense = dense};
		Model *model = staircase(&spec, 7000, 3);
		Tree tree = board_empty_tree(&spec);
		TreeMeasure measure;

		tree_measure_begin(&measure, &tree, at_face_value);
		for (int i = 0; i < model->count; i++)
			tree_measure_entry(&measure, &model->entries[i]);
		measured[dense] = tree_measure_end(&measure);
		memory[dense] = board_memory(model->board) - board_size(model->board);
		EXPECT(measured[dense] == memory[dense]);
		EXPECT(tree_measure_at_most(&tree, model->count, 0) >= memory[dense]);
		model_free(model);
	}
	EXPECT(memory[1] - memory[0] == 3 * (sizeof(DenseInner) - sizeof(Inner)));
	EXPECT(sizeof(Inner) <= 2048 && sizeof(Tree) <= 32 && sizeof(BoardSpec) <= 16);
}

static void
damaged_count(void)
{
	Model *model = staircase(&dense_spec, 1000, 3);
	BoardKey *keys = model_keys(model);
	const char *problem;

	EXPECT(audit_keys(model->board, keys, model->count) == NULL);
	((DenseInner *) node_at(board_root(model->board)))->ranks[4]++;
	problem = audit_keys(model->board, keys, model->count);
	EXPECT(problem != NULL && strstr(problem, "dense rank") != NULL);
	free(keys);
	model_free(model);
}

const Test rank_tests[] = {
	{"ranks: a worked example", worked_example},
	{"ranks: changes at the borders of nodes", borders},
	{"ranks: three keys on four levels, and their size", four_levels},
	{"ranks: saved, unshared and emptied boards stay dense", copies_stay_dense},
	{"ranks: sizes, and their estimates", sizes},
	{"ranks: the audit finds a damaged count", damaged_count},
	{NULL}};
