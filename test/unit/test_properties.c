/*-------------------------------------------------------------------------
 *
 * test_properties.c
 *	  Random changes against the sorted array, checking the promises as they go.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tests.h"

#define ROUNDS 8
#define CHANGES_PER_ROUND 1000

/* Half of the time, a place near the top. */
static int
random_place(const Model *model)
{
	int64 top = 2 * board_list_capacity(&model->spec);

	return (int) random_below(random_below(2) ? model->count : Min(top, model->count));
}

/* An insert, a delete, or a rise or fall: to anywhere, or to a neighbour's score. */
static void
change(Model *model, Distribution distribution, int insert_percent)
{
	int dice = (int) random_below(100);
	BoardKey key = random_key(&model->spec, distribution);
	BoardEntry entry;
	int place;

	if (model->count < 2 || dice < insert_percent)
	{
		model_add(model, model_entry(model, key, (int64) random_below(3000) - 1500));
		return;
	}
	place = random_place(model);
	entry = model_remove(model, place);
	if (dice % 3 == 0)
		return;
	place += (int) random_below(101) - 50;
	entry.key = dice % 3 == 1 ? key : model->entries[Max(Min(place, model->count - 1), 0)].key;
	model_add(model, entry);
}

static void
exercise(const BoardSpec *spec, Distribution distribution)
{
	Model *model = model_new(spec);

	for (int round = 0; round < ROUNDS; round++)
	{
		for (int i = 0; i < CHANGES_PER_ROUND; i++)
			change(model, distribution, round % 4 == 3 ? 0 : 90);
		model_check(model);
		if (board_wants_refill(model->board))
		{
			model_refill(model, spec->top_size + (int) random_below(256), random_below(2));
			EXPECT(!board_is_short(model->board));
			model_check(model);
		}
		if (round == ROUNDS - 3)
		{
			model_fit(model);
			EXPECT(is_settled(model->board, 0.02, 0));
			model_check(model);
		}
	}
	while (model->count > 0)
		model_remove(model, model->count - 1 - (int) random_below(Min(model->count, 200)));
	model_check(model);
	model_free(model);
	EXPECT(nodes_live() == 0);
}

static void
exercise_all(BoardSpec spec)
{
	for (int distribution = 0; distribution < DISTRIBUTIONS; distribution++)
		for (int ascending = 0; ascending <= 1; ascending++)
		{
			spec.ascending = ascending;
			exercise(&spec, distribution);
		}
}

static void
defaults(void)
{
	exercise_all(default_spec);
}

static void
smallest_top(void)
{
	exercise_all((BoardSpec){.top_size = 1, .low_max = 0});
}

static void
floats(void)
{
	exercise_all((BoardSpec){.top_size = 20, .low_max = BOARD_NO_LOW, .float_keys = true});
}

static void
byte_ids(void)
{
	exercise_all((BoardSpec){.top_size = 100, .low_max = BOARD_NO_LOW, .byte_ids = true});
}

static void
tie_breaks(void)
{
	exercise_all((BoardSpec){.top_size = 50, .low_max = 3, .tie_break = true});
	exercise(&(BoardSpec){.top_size = 50, .byte_ids = true, .tie_break = true}, ALL_EQUAL);
}

static void
exact(void)
{
	exercise_all((BoardSpec){.top_size = 10, .low_max = 300, .exact = true});
	exercise(
		&(BoardSpec){.top_size = 1, .low_max = BOARD_NO_LOW, .float_keys = true, .exact = true},
		NORMAL);
}

static void
long_list(void)
{
	BoardSpec spec = {.top_size = BOARD_MAX_ARRAY_TOP_SIZE + 1, .low_max = 5, .tie_break = true};

	for (int distribution = 0; distribution < DISTRIBUTIONS; distribution++)
	{
		spec.byte_ids = distribution % 2;
		exercise(&spec, distribution);
	}
}

static void
many_low_scores(void)
{
	exercise(&(BoardSpec){.top_size = 5, .low_max = BOARD_MAX_LOW_MAX}, LOG_NORMAL);
}

const Test property_tests[] = {{"random changes: the defaults", defaults},
							   {"random changes: top_size 1 and low_max 0", smallest_top},
							   {"random changes: floats", floats},
							   {"random changes: byte ids", byte_ids},
							   {"random changes: the greatest low_max", many_low_scores},
							   {"random changes: tie-breaks", tie_breaks},
							   {"random changes: exact", exact},
							   {"random changes: a long list", long_list},
							   {NULL}};
