/*-------------------------------------------------------------------------
 *
 * test_undo.c
 *	  Taking a copy back through changes that pushed entries off its list.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "tests.h"

#define CHANGES 600

typedef struct Change
{
	BoardEntry entry;
	bool added;
	void *note;	   /* or NULL */
	int64 listed;  /* before the change */
	uint64 digest; /* likewise */
} Change;

static uint32 longest_id = PG_UINT32_MAX;
static int notes_undone;
static int notes_refused;

static Change
add_with_note(Model *model, BoardEntry entry)
{
	Change change = {entry, true, NULL, board_listed(model->board), board_digest(model->board)};
	Size size = board_note_size(model->board, &entry);

	if (size > 0)
	{
		EXPECT(size == MAXALIGN(size));
		change.note = allocate(size);
		board_note_write(model->board, &entry, change.note);
	}
	model_add(model, entry);
	return change;
}

/* Adds one of "scores" scores, repeats the last listed entry, or removes one near the top. */
static Change
make_change(Model *model, int scores, int add_percent)
{
	Change change = {.listed = board_listed(model->board), .digest = board_digest(model->board)};
	int64 near_top = Min(model->count, board_list_capacity(&model->spec) + 50);

	if (change.listed > 0 && random_below(50) == 0)
		return add_with_note(model, model->entries[change.listed - 1]);
	if (model->count == 0 || random_below(100) < add_percent)
	{
		BoardEntry entry =
			model_entry(model, int_key((int64) random_below(scores)), (int64) random_below(5000));

		entry.id.length = Min(entry.id.length, longest_id);
		return add_with_note(model, entry);
	}
	change.entry = model_remove(model, (int) random_below(near_top));
	return change;
}

static void
undo(Model *copy, const Change *change)
{
	int place = 0;

	if (!change->added)
	{
		model_add(copy, change->entry);
		return;
	}
	while (board_entry_compare(&copy->entries[place], &change->entry) != 0)
		place++;
	model_remove(copy, place);
	if (change->note != NULL && board_note_undo(copy->board, change->note))
		notes_undone++;
	else if (change->note != NULL)
		notes_refused++;
}

/* Makes changes, with fits and refills among them if "upkeep", and takes a copy back. */
static void
go_and_return(Model *model, int scores, int add_percent, bool upkeep)
{
	Change changes[CHANGES];
	Model *copy;

	for (int i = 0; i < CHANGES; i++)
	{
		changes[i] = make_change(model, scores, add_percent);
		if (upkeep && random_below(300) == 0)
			model_fit(model);
		if (upkeep && random_below(300) == 0)
			model_refill(model, model->spec.top_size + (int) random_below(200), random_below(2));
	}
	copy = model_copy(model);
	for (int i = CHANGES - 1; i >= 0; i--)
	{
		undo(copy, &changes[i]);
		EXPECT(board_digest(copy->board) == changes[i].digest);
		EXPECT(upkeep || board_listed(copy->board) >= changes[i].listed);
		if (i % 300 == 0)
			model_check(copy);
		free(changes[i].note);
	}
	model_free(copy);
}

static void
exercise(bool upkeep)
{
	static const int scores[] = {1, 4, 60, 100000};

	for (int variant = 0; variant < 32; variant++)
	{
		BoardSpec spec = {.top_size = variant % 7 == 0 ? BOARD_MAX_ARRAY_TOP_SIZE + 1 : 20,
						  .low_max = variant & 16 ? 30 : BOARD_NO_LOW,
						  .byte_ids = variant & 4,
						  .tie_break = variant & 8};
		Model *model = model_new(&spec);

		for (int i = 0; i < spec.top_size; i++)
			make_change(model, scores[variant % 4], 100);
		for (int round = 0; round < 6; round++)
			go_and_return(model, scores[variant % 4] * (1 + round / 2), round % 3 == 2 ? 40 : 85,
						  upkeep);
		model_free(model);
	}
	EXPECT(nodes_live() == 0 && notes_undone > 5000);
}

static void
without_upkeep(void)
{
	/* The cut cannot tell longer ids apart, so a removed one may come back unlisted. */
	longest_id = BOARD_CUT_ID_BYTES;
	exercise(false);
	EXPECT(notes_refused == 0);
}

static void
with_upkeep(void)
{
	exercise(true);
	EXPECT(notes_refused < notes_undone / 20);
}

/* A board of the scores 1 to "count", with a full list. */
static Model *
ladder(int top_size, int count)
{
	Model *model = model_new(&(BoardSpec){.top_size = top_size, .low_max = 300});

	for (int i = 1; i <= count; i++)
		model_add(model, model_entry(model, int_key(i), i));
	return model;
}

static void
promotion(void)
{
	Model *model = ladder(1000, 5000);
	Change changes[2000];

	EXPECT(board_note_size(model->board, &(BoardEntry){int_key(10)}) == 0);
	for (int i = 0; i < lengthof(changes); i++)
		changes[i] = add_with_note(model, model_entry(model, int_key(20000 + i), i));
	model_fit(model);
	for (int i = lengthof(changes) - 1; i >= 0; i--)
	{
		undo(model, &changes[i]);
		free(changes[i].note);
	}
	EXPECT(notes_undone == lengthof(changes) && board_listed(model->board) == 1128);
	model_check(model);
	model_free(model);
}

static void
refusals(void)
{
	Model *model = ladder(3000, 4000);
	Change change = add_with_note(model, model_entry(model, int_key(9000), 1));
	Model *copy;

	EXPECT(!board_note_undo(model->board, change.note));
	model_remove(model, 0);

	copy = model_copy(model);
	nodes_limit(0, NULL);
	EXPECT(!board_note_undo(copy->board, change.note));
	nodes_unlimit();
	model_check(copy);
	EXPECT(board_note_undo(copy->board, change.note) && board_listed(copy->board) == 3128);
	model_check(copy);

	/* The same number of entries, but not the same entries. */
	model_remove(model, model->count - 1);
	model_add(model, model_entry(model, int_key(2), 0));
	EXPECT(!board_note_undo(model->board, change.note));
	model_check(model);
	model_free(copy);
	model_free(model);
	free(change.note);
}

const Test undo_tests[] = {{"undo: the list is as long as it was", without_upkeep},
						   {"undo: through fits and refills", with_upkeep},
						   {"undo: more newcomers than the list holds", promotion},
						   {"undo: other contents, and no memory", refusals},
						   {NULL}};
