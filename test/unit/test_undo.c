/*-------------------------------------------------------------------------
 *
 * test_undo.c
 *	  Taking a copy of a board back, by applying the opposites of some changes.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "tests.h"

#define COMMITS 60
#define CHANGES_IN_COMMIT 8

typedef struct Change
{
	BoardEntry entry;
	bool added;
} Change;

/* What the commits that a reader must not see have done, less the pairs that cancel. */
typedef struct LateChanges
{
	Change changes[COMMITS * CHANGES_IN_COMMIT];
	int count;
} LateChanges;

/* How often the tests reached the cases that they are for */
static int lists_shortened;
static int commits_overtaking;

/* Returns where an entry is in the model's sorted array, or -1. */
static int
find_entry(const Model *model, const BoardEntry *entry)
{
	for (int place = 0; place < model->count; place++)
		if (board_entry_compare(&model->entries[place], entry) == 0)
			return place;
	return -1;
}

/* Returns the index of a late change that is the opposite of this one, or -1. */
static int
find_opposite(const LateChanges *late, const Change *change)
{
	for (int i = 0; i < late->count; i++)
		if (late->changes[i].added != change->added &&
			board_entry_compare(&late->changes[i].entry, &change->entry) == 0)
			return i;
	return -1;
}

/* Chooses to add one of "scores" scores, to repeat the last listed entry, or to remove an entry. */
static Change
choose_change(const Model *model, int scores, int add_percent)
{
	int64 listed = board_listed(model->board);
	int64 among = random_below(4) == 0 ? model->count : Min(model->count, listed + 50);

	if (listed > 0 && random_below(50) == 0)
		return (Change){.entry = model->entries[listed - 1], .added = true};
	if (model->count > 0 && random_below(100) >= add_percent)
		return (Change){.entry = model->entries[random_below(among)], .added = false};
	return (Change){.entry = model_entry(model, int_key((int64) random_below(scores)),
										 (int64) random_below(5000)),
					.added = true};
}

static void
apply(Model *model, Change change)
{
	if (change.added)
		model_add(model, change.entry);
	else
		model_remove(model, find_entry(model, &change.entry));
}

/*
 * Makes commits, of which a random half are late, with fits and refills among them.
 * "seen" gets only the others.  As with rows, a commit that the reader sees does not
 * remove what a late one added.
 */
static void
make_commits(Model *model, Model *seen, LateChanges *late, int scores, int add_percent)
{
	for (int commit = 0; commit < COMMITS; commit++)
	{
		bool is_late = random_below(2) == 0;

		commits_overtaking += !is_late && late->count > 0;
		for (int i = 0; i < CHANGES_IN_COMMIT; i++)
		{
			Change change = choose_change(model, scores, add_percent);
			int opposite = find_opposite(late, &change);

			if (!is_late && !change.added && opposite >= 0)
				continue;
			apply(model, change);
			if (!is_late)
				apply(seen, change);
			else if (opposite >= 0)
				late->changes[opposite] = late->changes[--late->count];
			else
				late->changes[late->count++] = change;
		}
		if (random_below(40) == 0)
			model_fit(model);
		if (random_below(40) == 0)
			model_refill(model, model->spec.top_size + (int) random_below(200), random_below(2));
	}
}

/* Applies the opposites in random order.  Only a removal shortens the list, and by one at most. */
static void
take_back(Model *copy, LateChanges *late)
{
	while (late->count > 0)
	{
		int chosen = (int) random_below(late->count);
		Change change = late->changes[chosen];
		int64 listed = board_listed(copy->board);

		late->changes[chosen] = late->changes[--late->count];
		change.added = !change.added;
		apply(copy, change);
		EXPECT(board_listed(copy->board) >= listed - !change.added);
	}
}

/* A copy that is taken back must keep every promise for the commits that the reader sees. */
static void
go_and_return(Model *model, int scores, int add_percent)
{
	LateChanges late = {.count = 0};
	Model *seen = model_copy(model);
	Model *copy;

	make_commits(model, seen, &late, scores, add_percent);
	copy = model_copy(model);
	take_back(copy, &late);

	expect_promises(seen, copy->board);
	model_check(copy);
	EXPECT(!model->spec.exact || board_listed(copy->board) == seen->count);
	lists_shortened += board_listed(copy->board) < board_listed(seen->board);
	model_free(copy);
	model_free(seen);
}

/* Runs a kind of list through heavy and light ties, with every kind of id and tie-break. */
static void
exercise(BoardSpec spec)
{
	static const int scores[] = {1, 4, 60, 100000};

	lists_shortened = commits_overtaking = 0;
	for (int variant = 0; variant < 16; variant++)
	{
		Model *model;

		spec.byte_ids = variant & 4;
		spec.tie_break = variant & 8;
		spec.low_max = variant % 3 == 0 ? 30 : BOARD_NO_LOW;
		model = model_new(&spec);
		for (int i = 0; i < spec.top_size; i++)
			apply(model, choose_change(model, scores[variant % 4], 100));
		for (int round = 0; round < 3; round++)
			go_and_return(model, scores[variant % 4] * (1 + round), round == 2 ? 40 : 85);

		/* The copies shared its nodes, and must not have written them. */
		model_check(model);
		model_free(model);
	}
	EXPECT(nodes_live() == 0 && commits_overtaking > 0);
	EXPECT(spec.exact ? lists_shortened == 0 : lists_shortened > 10);
}

static void
arrays(void)
{
	exercise((BoardSpec){.top_size = 20});
}

static void
trees(void)
{
	exercise((BoardSpec){.top_size = BOARD_MAX_ARRAY_TOP_SIZE + 1});
}

static void
exact_boards(void)
{
	exercise((BoardSpec){.top_size = 20, .exact = true});
}

const Test undo_tests[] = {{"undo: any commits in any order, on an array", arrays},
						   {"undo: any commits in any order, on a tree", trees},
						   {"undo: an exact board lists everything again", exact_boards},
						   {NULL}};
